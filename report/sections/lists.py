"""The tables that are read off a curve: the x of each unknown, and the y of each x in a list."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from leastwise.errors import InputError
from leastwise.fitting.equation import number
from leastwise.fitting.inference.intervals import Uncertainty
from leastwise.fitting.inference.unknowns import predictions, unknowns
from leastwise.report.numbers import percent
from leastwise.study.cache import digest, remember
from leastwise.study.dilution import log_base
from leastwise.study.readings import Readings, listed_x, measured_y
from leastwise.study.subfits import StudyRun

ListKind: TypeAlias = Literal["unknowns", "predictions"]
LIST_TITLES: dict[ListKind, str] = {"unknowns": "Unknowns", "predictions": "y at each x"}
_NOTHING = Readings()


class ReadOff(NamedTuple):
    """One list as it is read off one curve. `table` is that of `lw.unknowns` or of `lw.predictions`."""

    table: pd.DataFrame
    notes: Sequence[str] = ()
    problem: str = ""


def readings_of(run: StudyRun, kind: ListKind) -> Readings:
    view = run.study.view
    read, text = (measured_y, view.y_list) if kind == "unknowns" else (listed_x, view.x_list)
    if not (text or (kind == "unknowns" and run.points.unknowns)):
        return _NOTHING
    return remember(("readings", kind, digest(run.points.key, text, view.averaged)), lambda: read(run), 200 * len(text))


def read_off(run: StudyRun, kind: ListKind, readings: pd.DataFrame, found: Uncertainty) -> ReadOff:
    try:
        table = _READERS[kind](run, readings, found)
    except InputError as error:
        return ReadOff(pd.DataFrame(), problem=str(error))
    note = found.reason or found.band_reason or found.prediction_note
    # Where each reading brings its own n or error bar, nothing was assumed or is missing.
    own = kind == "unknowns" and (readings["sigma"].notna() | readings["trials"].notna()).all()
    notes = [note] if note and not (own and table["stderr"].notna().any()) else []
    if kind == "unknowns" and (base := base_of_dilutions(run, readings)):
        notes.append(f"x is taken as a logarithm to base {number(base, 4)}, so that of each dilution is added to it.")
    return ReadOff(table, notes)


def base_of_dilutions(run: StudyRun, samples: pd.DataFrame) -> float | None:
    """Return the base to which x is a logarithm, if it is one and some sample is diluted."""
    is_diluted = (samples["dilution"] != 1).any()
    return log_base(run.prepared.sheet, run.prepared.column(run.study.x[0])) if is_diluted else None


def _unknowns(run: StudyRun, readings: pd.DataFrame, found: Uncertainty) -> pd.DataFrame:
    study, points = run.study, run.points
    given = {name: readings[name] for name in ("sigma", "trials") if readings[name].notna().any()}
    # The error bar of a mean is that of one reading only if it is a standard deviation, and is taken as it stands.
    averaged = points.values is not None and not (study.means == "sd" and study.absolute_sigma)
    per_point = points.values.kept.sum() / points.kept.sum() if points.values and averaged else 1
    given |= {"dilution": readings["dilution"], "log_base": base_of_dilutions(run, readings)}
    table = unknowns(found, readings["y"], readings["sample"], per_point=per_point, **given)
    places = pd.MultiIndex.from_frame(table[["sample", "dilution"]])
    for sample, dilution, text in readings.loc[readings["text"] != "", ["sample", "dilution", "text"]].to_numpy():
        at = places.get_loc((sample, dilution))
        table.loc[at, "remark"] = f"“{text[:30]}” is not a number; {table['remark'][at]}".removesuffix("; ")
    return table


def _predictions(run: StudyRun, places: pd.DataFrame, found: Uncertainty) -> pd.DataFrame:
    return predictions(found, places["x"], places["sample"])


_READERS: dict[ListKind, Callable[[StudyRun, pd.DataFrame, Uncertainty], pd.DataFrame]] = {
    "unknowns": _unknowns,
    "predictions": _predictions,
}


def rows_of(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows with their dates as numpy's, and NaN for a date that is missing."""
    columns = [[np.nan if pd.isna(cell) else cell for cell in table[name].to_numpy()] for name in table]
    return [dict(zip(table, cells, strict=True)) for cells in zip(*columns, strict=True)]


def labelled(run: StudyRun, table: pd.DataFrame) -> pd.DataFrame:
    """Return a table that was read off with headings for a reader, and without the columns that say nothing."""
    level, x, y = percent(run.study.view.level), run.points.x_axis.label, run.points.y_axis.label
    headings = {"x": x, "y": y, "x_measured": f"{x} as diluted", "stderr": "standard error"}
    for end in ("low", "high"):
        headings |= {end: f"{level} {end}", f"prediction_{end}": f"{level} {end} for one new measurement"}
    idle = ["dilution", "x_measured"] if "dilution" in table and (table["dilution"] == 1).all() else []
    idle += ["sample"] if (table["sample"] == "").all() else []
    shown, names = table.drop(columns=idle).replace([-np.inf, np.inf], np.nan), list[str]()
    for name in shown:
        names.append(heading if (heading := headings.get(name, name)) not in names else f"{heading}′")
    return shown.set_axis(names, axis=1)
