"""A batch's table, opened as a study of its own: a rate against temperature, with its errors as error bars."""

import numpy as np
import pandas as pd

from leastwise.data.table import Table, unique_names
from leastwise.errors import InputError, join_some
from leastwise.study.batches.batch import PROBLEM, Batch, estimate_names
from leastwise.study.batches.places import series_places
from leastwise.study.edits.carrying import Carried
from leastwise.study.labels import model_label
from leastwise.study.model import MAX_MARKED_ROWS, Study
from leastwise.study.tables import store_source


def onward_study(batch: Batch, rows: Table, name: str) -> Carried:
    """Return a study of one parameter or quantity against the number in each series' label.

    Its table has the other parameters too. Doubtful series are left out, unless all are, and can be brought back.
    """
    places, frame, names = series_places(batch), rows.frame, estimate_names(rows.frame)
    if places is None:
        raise InputError("The series' labels are names. To fit against them, they must be numbers such as 25 °C.")
    if name not in names:
        raise InputError(f"The table of all series has no {name[:40]}.")
    heading, source = batch.heading, batch.run.table
    estimates = {column: each for each in names for column in (each, f"{each}_stderr")}
    columns = [*(frame[column] for column in estimates), places.axis.values(places.positions), frame[PROBLEM]]
    # A parameter keeps its name if the series' column is called the same.
    *own, x, problem = unique_names([*estimates, heading, "problem"])
    units = {column: rows.units.get(each, "") for column, each in zip(own, estimates.values(), strict=True)}
    table = Table(
        pd.DataFrame(dict(zip([*own, x, problem], columns, strict=True)))[[x, *own, problem]],
        name=f"{name} by {heading}"[:200],
        notes=(f"Each row is the fit of “{model_label(batch.fit)[:200]}” to one series of “{source.name[:200]}”.",),
        credit=source.credit,
        units={column: unit for column, unit in (units | {x: places.axis.unit}).items() if unit},
    )
    y, sigma = own[2 * names.index(name) :][:2]
    valued, errors = np.isfinite(table.frame[y].to_numpy() + places.positions), table.frame[sigma].to_numpy()
    if not valued.any():
        raise InputError(f"No series with a number in its label has a value of {name[:40]}.")
    sound = valued & (frame[PROBLEM] == "").to_numpy()
    kept = sound if sound.any() else valued
    doubtful, has_errors = np.flatnonzero(valued & ~kept), bool((errors[kept] > 0).all())
    if len(doubtful) > MAX_MARKED_ROWS:
        raise InputError(f"{len(doubtful):,} series are doubtful, which is too many to leave out. Filter them first.")
    study = Study(source=store_source(table), x=(x,), y=y, sigma=sigma if has_errors else None)
    said = ["Each point is one series" + (", with its standard error as the error bar." if has_errors else ".")]
    if not sound.any():
        said.append(f"All are doubtful, the first because: {frame[PROBLEM].iloc[valued.argmax()]}")
    if len(doubtful):
        said.append(f"Left out as doubtful: {join_some(batch.series[doubtful].tolist(), 5)}.")
    return Carried(study.replace(excluded=(doubtful + 1).tolist()), " ".join([*said, "Undo leads back."]))
