"""Pasted lists of measured y or of x, which the reader of files splits into columns, and what each column is."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from leastwise.data.reading.layout.survey import NoTable
from leastwise.data.reading.read import read_table
from leastwise.data.suggest import error_column
from leastwise.data.table import AmbiguousError, Table
from leastwise.errors import InputError, join
from leastwise.fitting.sample import Array
from leastwise.study.axis import parse_number
from leastwise.study.preparing.repeats import are_named_alike

_NAME = re.compile(r"(?<![a-z])(sample|name|id|label|specimen|patient|unknown|probe)s?(?![a-z])", re.IGNORECASE)
_DILUTION = re.compile(r"dilu|verdünn|^(df|dil|factor)\b", re.IGNORECASE)
_SUMMARY = re.compile(r"(?<![a-z])(mean|average|avg|cv|sd|stdev)(?![a-z])", re.IGNORECASE)
_ONE_IN = re.compile(r"1\s*(?:[:/]|in)\s*([\d.,]+)|([\d.,]+)[\s-]*(?:x|×|fold)|[x×]\s*([\d.,]+)", re.IGNORECASE)
_UNDILUTED = re.compile(r"|-|neat|none|undiluted", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[^,]*|\s*[-−]?\d+,\d+(e[-+]?\d+)?\s*", re.IGNORECASE)
_PLAIN_NUMBER, _GAP = r"-?\d+(\.\d+)?", r"[,;]? +|\t"
_LONG_ROW = re.compile(rf"{_PLAIN_NUMBER}(({_GAP}){_PLAIN_NUMBER}){{12,}}")
_ADVICE = {
    "decimal": "Write decimals with a point, and no mark of thousands.",
    "date_order": "Write dates as 2030-12-31.",
    "period": "List only one of them.",
    "times": "Write times as plain numbers.",
}


class Roles(NamedTuple):
    """The columns of a list."""

    values: list[str]
    name: str | None = None
    dilution: str | None = None
    sigma: str | None = None

    def described(self, table: Table, noun: str, used: Sequence[str]) -> list[str]:
        """Return a sentence on how the columns were taken, unless there is only one way."""
        parts: dict[str, Sequence[str | None]]
        parts = {"names": [self.name], noun: self.values, "dilutions": [self.dilution], "error bars": [self.sigma]}
        parts["nothing"] = [name for name in table.frame if name not in (*self.values, *self[1:], *used)]
        said = [f"{role} from {_quoted(names)}" for role, names in parts.items() if any(names)]
        return [f"Taken from the list: {'; '.join(said)}."] if table.frame.shape[1] > 1 or table.reading.header else []


def read_list(text: str, decimal: str | None, *, dates: bool = False) -> Table:
    """Return the cells of a list. No line is taken for a footer, and no number for the code of a gap.

    `decimal` is the mark that settles a number such as 1,250.
    """
    if _LONG_ROW.fullmatch(text.strip()):
        text = re.sub(_GAP, "\n", text.strip())  # The reader takes a millisecond or so for each column.
    lines = text.rstrip().splitlines()
    one_column = all(map(_DECIMAL_COMMA.fullmatch, lines)) and not re.search(r"\d +[-−\d]", text)
    separator = "tab" if "\t" in text else ";" if ";" in text else "none" if one_column and "," in text else None
    options: dict[str, Any] = {"separator": separator, "last_line": len(lines), "wide": False, "missing": "none"}
    options |= {"encoding": "utf-8", "numbered_dates": None if dates else False}
    table = _read("\n".join(lines).encode(errors="replace"), options, decimal)
    added = ["Row"] if "Row" in table.frame and "Row" not in text else []
    frame = table.frame.drop(columns=added)
    if len(frame) == 1 and not table.reading.header and not table.names("text"):
        # One line of numbers is a list, and not one sample.
        return Table(pd.DataFrame({frame.columns[0]: frame.to_numpy()[0]}))
    notes = tuple(note for note in table.notes if note.startswith(("Skipped", "Line")))
    return replace(table, frame=frame, notes=notes)


def _read(content: bytes, options: dict[str, Any], decimal: str | None) -> Table:
    """A list takes no options, so the reader's question becomes advice on how to write it."""
    try:
        return read_table(content, **options)
    except AmbiguousError as doubt:
        if doubt.option in ("decimal", "separator") and decimal == ",":
            return _read(content, options | {"decimal": decimal}, None)
        raise InputError(f"{doubt.question} {_ADVICE.get(doubt.option, _ADVICE['decimal'])}") from None
    except NoTable:
        raise InputError("The list has no numbers. Paste one on each line, or cells of a sheet.") from None


def find_roles(table: Table, wanted: Sequence[str], others: Sequence[str] = ()) -> Roles:
    """Tell a list's columns apart. Its values may be headed by a `wanted` name, and `others` have another use."""
    columns = [name for name in table.frame if name not in others]
    dilution = dilution_column(table, [name for name in columns if name not in wanted])
    named = [name for name in columns if name != dilution and name not in wanted]
    values = [name for name in columns if name != dilution and table.kind(name) != "text"]
    name = name_column(named) if len(columns) > 1 else None
    name = None if [name] == values else name
    name = name or next((each for each in named if table.kind(each) == "text"), None)
    values = [each for each in values if each != name]
    if not values:
        raise InputError("The list has no column of values beside its names and dilutions.")
    if not table.reading.header:
        return _by_position(table, Roles(values, name, dilution))
    own = [each for each in values if each in wanted]
    plain = own or [each for each in values if not _SUMMARY.search(each)] or values[:1]
    sigma = error_column(table, plain[0])
    plain = [each for each in plain if each != sigma]
    if not own and not are_named_alike(plain):
        raise InputError(
            f"It is not clear which of {_quoted(plain)} to read. Call that column “{wanted[0]}”, or number "
            f"replicates, as “{wanted[0]} 1” and “{wanted[0]} 2”."
        )
    return Roles(plain, name, dilution, sigma if len(plain) == 1 else None)


def _by_position(table: Table, roles: Roles) -> Roles:
    """With no header, whole numbers before the readings are names, and those after them are dilutions."""
    values = roles.values
    whole = [each for each in values if "".join(texts_of(table, each)).isdecimal()]
    for column in whole if len(whole) < len(values) else ():
        if column == table.frame.columns[0] and roles.name is None:
            roles = roles._replace(name=column)
        elif column == table.frame.columns[-1] and roles.dilution is None:
            roles = roles._replace(dilution=column)
        else:
            raise InputError(f"It is not clear what {column.lower()} is. Add a header, such as Sample, y, Dilution.")
    return roles._replace(values=[each for each in values if each not in roles[1:]])


def name_column(columns: Sequence[str]) -> str | None:
    """Return the column whose header says that it names the samples."""
    return next((name for name in columns if _NAME.search(name) and not re.search("type|vol", name.lower())), None)


def dilution_column(table: Table, columns: Sequence[str]) -> str | None:
    """Return the column that is headed as dilutions or, in a table with no header, is written as they are."""
    if table.reading.header != 0:
        return next((name for name in columns if _DILUTION.search(name)), None)
    return next((name for name in columns if any(map(_ONE_IN.fullmatch, texts_of(table, name)[:20]))), None)


def texts_of(table: Table, name: str | None, positions: Any = slice(None)) -> list[str]:
    """Return cells as they were written. Those that are empty, or of no column, are empty texts."""
    cells = np.full(len(table.frame), None) if name is None else table.as_written(name)
    return [cell if isinstance(cell, str) else "" for cell in cells[positions]]


def read_dilutions(table: Table, name: str | None, positions: Any = slice(None)) -> tuple[Array, list[str]]:
    """Return the factors that cells such as 10, 1:10, 1/10 and 10x stand for, and a note if they were fractions."""
    factors = []
    numbers = table.frame[name].to_numpy()[positions] if name and table.kind(name) == "number" else None
    for at, text in enumerate(texts_of(table, name, positions)):
        factor, ratio = 1.0 if _UNDILUTED.fullmatch(text) else None, _ONE_IN.fullmatch(text)
        with suppress(InputError):
            factor = factor or parse_number(ratio[ratio.lastindex or 0] if ratio else text)
        factor = factor or (None if numbers is None or ratio else numbers[at])
        if not (factor and factor > 0):
            raise InputError(f"“{text[:30]}” in “{name}” is no dilution. Write a tenfold one as 10 or 1:10.")
        factors.append(factor)
    if min(factors, default=1) < 1 and max(factors) <= 1:
        return 1 / np.array(factors), [f"“{name}” has fractions, so 0.1 is taken as a tenfold dilution."]
    return np.array(factors, float), []


def _quoted(names: Sequence[str | None]) -> str:
    return join([f"“{name}”" for name in names[:6]] + ["more"] * (len(names) > 6))
