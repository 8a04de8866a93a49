"""This module turns cells into dates, with the order of day and month settled by the whole table."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leastwise.data.reading.cells.column import Cells
from leastwise.data.reading.cells.grid import Indices, Mask
from leastwise.data.reading.cells.shapes import DATE, ShapeMeaning
from leastwise.data.table import AmbiguousError
from leastwise.errors import join

Fields = dict[str, NDArray[np.int64]]

_ORDERS = {
    "dmy": {"day": "first", "month": "middle", "year": "last"},
    "mdy": {"month": "first", "day": "middle", "year": "last"},
    "ymd": {"year": "first", "month": "middle", "day": "last"},
}
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
WEEK_NAME = re.compile(
    r"(?<![a-z])(?:year|iso|epi|kalender)?(?:week|wk|woche|(?-i:KW)(?![)\]])|semaine|semana)(?![a-z])|yyyy.?ww",
    re.IGNORECASE,
)
NAT = np.datetime64("NaT", "us")
MINUTE, HOUR, DAY = 60 * 10**6, 3600 * 10**6, 86_400 * 10**6


@dataclass(frozen=True)
class Dates:
    values: dict[str, np.ndarray]
    order: str | None
    notes: list[str]


def read_dates(columns: Mapping[str, Cells], order: str | None, headings: Mapping[str, str] = {}) -> Dates:
    """Return the dates of these columns. Their `headings`, where not just the names, may declare an order."""
    readings, notes = {}, []
    for name, cells in columns.items():
        if (weeks := _read_weeks(headings.get(name, name), cells)) is not None:
            readings[name] = {"ymd": weeks}
            notes.append(f"{name!r} was read as years and weeks, each at its first day.")
            continue
        readings[name], remarks = _read_each_way(cells, [order] if order else list(_ORDERS))
        notes += [f"In {name!r}, {remark}." for remark in remarks]
    possible = {name: _possible(columns[name], ways) for name, ways in readings.items() if len(ways) > 1}
    proven = {orders[0] for orders in possible.values() if len(orders) == 1}
    values, used = {}, set()
    for name, ways in readings.items():
        orders = possible.get(name, list(ways))
        declared = "".join(re.findall("([dmy])\\1+", headings.get(name, name).lower()))[:3]  # as in DD/MM/YYYY
        orders = [declared] if declared in orders else [order for order in orders if order in proven] or orders
        differ = np.any([ways[order].view(int) != ways[orders[0]].view(int) for order in orders], axis=0)
        if differ.any():
            raise _question(name, columns[name], {order: ways[order] for order in orders}, differ)
        values[name] = ways[orders[0]]
        if name in possible:
            used.add(orders[0])
            notes.append(f"The dates in {name!r} were read {_ORDER_NAMES[orders[0]]}.")
    return Dates(values, order or (used.pop() if len(used) == 1 else None), notes)


def parse_periods(texts: Iterable[str]) -> np.ndarray:
    """Return the first day of each day, month (`2023-01`), week (`2023-W03`) or quarter (`2023-Q1`), or else NaT."""
    cells = Cells.of_texts(texts)
    return read_dates({"": cells}, "ymd").values[""] if len(cells) else np.zeros(0, NAT.dtype)


def parse_decades(texts: Iterable[str]) -> np.ndarray:
    """Return decades such as `1950s` or `100s BCE` as the years that name them, and NaN for any other text."""
    parts = pd.Series(list(texts), dtype="str").str.extract(r"^(-?[0-9]*0)'?s( BCE?)?$")
    return parts[0].to_numpy(float, na_value=np.nan) * np.where(parts[1].isna(), 1, -1)


def _read_weeks(heading: str, cells: Cells) -> np.ndarray | None:
    """Return cells such as 2021-05 as weeks if their heading says so or they count on past 12, or else None."""
    shapes = cells.present(DATE)
    has_days = cells.known is not None and cells.counts[0]
    if has_days or not shapes or not all("joint" in cells.meanings[index].words for index in shapes):
        return None
    parts = [(rows, fields) for _, rows, fields in fields_by_shape(cells, shapes)]
    year, week = (np.concatenate([fields[part] for _, fields in parts]) for part in ("year", "month"))
    # Some agencies call the whole year month 13.
    if not WEEK_NAME.search(heading) and (week.max() > 53 or len(np.unique(week[week > 12])) < 2):
        return None
    dates = np.full(len(cells), NAT)
    dates[np.concatenate([rows for rows, _ in parts])] = week_starts(year, week)
    return dates


def _read_each_way(cells: Cells, orders: list[str]) -> tuple[dict[str, np.ndarray], list[str]]:
    """Return the column as read in each order; in just one if no cell depends on the order."""
    shapes = cells.present(DATE)
    if not any("first" in cells.meanings[index].digits for index in shapes):
        orders = orders[:1]
    known = cells.known if cells.known is not None and cells.known.dtype == NAT.dtype else None
    ways = {order: np.full(len(cells), NAT) if known is None else known.copy() for order in orders}
    zones, remarks = np.zeros(len(cells), "m8[m]"), set()
    for meaning, rows, fields in fields_by_shape(cells, shapes):
        microseconds, valid = clock_time(fields, meaning)
        time = np.where(valid & (microseconds <= DAY), microseconds.astype("m8[us]"), np.timedelta64("NaT"))
        for order, dates in ways.items():
            dates[rows] = _days(fields, meaning, order) + time
        if "zone" in meaning.words:
            minutes = 60 * fields["zone_hour"] + fields.get("zone_minute", 0)
            zones[rows] = -minutes if meaning.words["zone"] == "-" else minutes
        if _length(meaning, "year" if "year" in fields else "last") == 2:
            remarks.add("years of two digits were taken to lie from 1969 to 2068, unless they run through 1969")
    if remarks:
        ways = {order: _join_centuries(dates) for order, dates in ways.items()}
    if zones.any() and len(np.unique(zones[cells.kinds == DATE])) > 1:
        ways = {order: dates - zones for order, dates in ways.items()}
        remarks.add("the times have several zones, and were converted to UTC")
    if len(periods := sorted({period_of(cells.meanings[index]) for index in shapes})) > 1:
        remarks.add(f"{join(periods)} are mixed, and each stands at its first day")
    return ways, sorted(remarks)


def period_of(meaning: ShapeMeaning) -> str:
    """Return how long a time a cell of this shape names."""
    if {"day", "first", "weekday"} & meaning.digits.keys():
        return "days"
    return next((f"{part}s" for part in ("week", "quarter") if part in meaning.digits), "months")


def _join_centuries(dates: np.ndarray) -> np.ndarray:
    """Return a series through 67, 68, 69 and 70 with no leap back by a century. It starts after its longest gap."""
    years = np.unique(dates[~np.isnat(dates)].astype("M8[Y]"))
    if len(years) < 2 or not 90 <= (years[-1] - years[0]).astype(int) < 100:
        return dates
    late = dates >= years[np.diff(years).argmax() + 1]
    months = dates.astype("M8[M]")
    return np.where(late, (months - np.timedelta64(100, "Y")).astype(dates.dtype) + (dates - months), dates)


def _length(meaning: ShapeMeaning, field: str) -> int:
    return meaning.digits[field].stop - meaning.digits[field].start


def fields_by_shape(cells: Cells, shapes: list[int]) -> Iterator[tuple[ShapeMeaning, Indices, Fields]]:
    """For each of these shapes, yield its meaning, its rows, and their year, month, hour and so on."""
    for index, rows, digits in cells.digits(shapes):
        fields = {name: np.zeros(len(rows), np.int64) for name in cells.meanings[index].digits}
        for name, places in cells.meanings[index].digits.items():
            for digit in digits.T[places]:
                fields[name] = 10 * fields[name] + (digit - ord("0"))
        yield cells.meanings[index], rows, fields


def _days(fields: Fields, meaning: ShapeMeaning, order: str) -> np.ndarray:
    source = _ORDERS[order] if "first" in fields else {"year": "year", "month": "month", "day": "day"}
    year = fields[source["year"]]
    if _length(meaning, source["year"]) <= 2:
        year = year + np.where(year < 69, 2000, 1900)
    if "week" in fields:
        return _week_days(year, fields["week"], fields.get("weekday", 1))
    month = 3 * fields["quarter"] - 2 if "quarter" in fields else fields.get(source["month"], meaning.month)
    return calendar_days(year, month, fields.get(source["day"], 1))


def calendar_days(year: np.ndarray, month: np.ndarray | int, day: np.ndarray | int) -> np.ndarray:
    """Return midnight of those days, and NaT where there is no such day."""
    months = (year - 1970) * 12 + month - 1
    # numpy is slow to turn months into days, so each month is turned once.
    firsts = np.arange(months.min(), months.max() + 2).astype("M8[M]").astype("M8[D]").view(int)
    months -= months.min()
    days = firsts[months] + day - 1
    valid = (year >= 1) & (month >= 1) & (month <= 12) & (day >= 1) & (days < firsts[months + 1])
    return np.where(valid, (days * DAY).view(NAT.dtype), NAT)


def week_starts(year: np.ndarray, week: np.ndarray) -> np.ndarray:
    """Return the Mondays of ISO weeks, or the Sundays of epidemiological ones if only those fit a week 53 here."""
    ways = (_week_days(year, week, 1, from_sunday) for from_sunday in (False, True))
    return min(ways, key=lambda dates: np.isnat(dates).sum())


def _week_days(year: np.ndarray, week: np.ndarray, weekday: np.ndarray | int, from_sunday: bool = False) -> np.ndarray:
    """Return these days of weeks, counted from 1. As in ISO 8601, a week belongs to the year of its fourth day."""
    fourth = calendar_days(year, 1, 4).astype("M8[D]")
    first = fourth - (fourth.view(int) + 3 + from_sunday) % 7 + 7 * (week - 1)
    valid = ((first + 3).astype("M8[Y]") == fourth.astype("M8[Y]")) & (weekday >= 1) & (weekday <= 7)
    return np.where(valid, first + (weekday - 1), NAT)


def clock_time(fields: Fields, meaning: ShapeMeaning) -> tuple[NDArray[np.int64], Mask]:
    """Return the microseconds since midnight, and whether each is a time at all."""
    zero = np.zeros_like(next(iter(fields.values())))
    hour, minute, second = (fields.get(name, zero) for name in ("hour", "minute", "second"))
    valid = (minute < 60) & (second <= 60)
    if "half" in meaning.words:
        valid &= hour <= 12
        hour = hour % 12 + 12 * (meaning.words["half"] == "p")
    fraction = zero
    if "fraction" in fields:
        fraction = fields["fraction"] * 10**6 // 10 ** _length(meaning, "fraction")
        if "second" not in fields:  # 12:34.5 is from a stopwatch
            hour, minute, second = zero, hour, minute
    return hour * HOUR + minute * MINUTE + second * 10**6 + fraction, valid


def _possible(cells: Cells, ways: Mapping[str, np.ndarray]) -> list[str]:
    """Return the orders that the column leaves open."""
    valid = {order: ~np.isnat(dates) for order, dates in ways.items()}
    best = max(valid, key=lambda order: valid[order].sum())
    # A slip or two cannot outweigh many dates, but a real mixture of orders is a question.
    orders = [
        order
        for order in ways
        if order == best or (valid[best] & ~valid[order]).sum() <= 10 * (valid[order] & ~valid[best]).sum()
    ]
    marks = {cells.meanings[index].words.get("mark") for index in cells.present(DATE)}
    if marks <= {".", None} and {"dmy", "mdy"} <= set(orders) and best != "mdy":
        orders.remove("mdy")  # no country writes the month first with dots
    if len(orders) > 1:
        orders = [order for order in orders if _evenly_spaced(ways[order][valid[order]])] or orders
    if "ymd" in orders and len(orders) > 1:
        # Nearly any 31/01/24 could be year first. It is in question only if that brings the dates closer.
        spans = {order: np.ptp(ways[order][valid[order]].view(int)) for order in orders if valid[order].any()}
        if "ymd" not in spans or spans.pop("ymd") >= min(spans.values(), default=np.inf):
            orders.remove("ymd")
    return orders


def _evenly_spaced(dates: np.ndarray) -> bool:
    """Return whether over 13 dates step evenly, as months do. In the wrong order they would crowd each January."""
    steps = np.diff(np.sort(pd.unique(dates.view(int) // DAY)))
    return bool(len(steps) > 12 and steps.max() < 1.2 * steps.min())


def _question(name: str, cells: Cells, ways: Mapping[str, np.ndarray], differ: Mask) -> AmbiguousError:
    both = differ & np.all([~np.isnat(dates) for dates in ways.values()], axis=0)
    row = int((both if both.any() else differ).argmax())
    cell = cells.example(row)
    choices = {}
    for order, dates in ways.items():
        day = pd.Timestamp(dates[row])
        meant = "no date" if pd.isna(day) else f"{day.day} {day.month_name()} {day.year}"
        choices[order] = f"{_ORDER_NAMES[order]} ({cell} is {meant})"
    question = f"Which comes first in dates such as {cell} (line {cells.line(row)}, column {name!r})?"
    return AmbiguousError("date_order", question, choices)
