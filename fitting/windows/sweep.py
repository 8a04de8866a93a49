"""The way in: one model, fitted to every window of a kind."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from leastwise.errors import InputError, join
from leastwise.fitting.arguments import OF_THE_ROWS, specify_for, with_dates_counted
from leastwise.fitting.columns import read_column, split_predictors
from leastwise.fitting.conversion import Conversion
from leastwise.fitting.dates import in_units
from leastwise.fitting.fit import read_given
from leastwise.fitting.inference.quantities import read_definitions
from leastwise.fitting.inference.uncertainty import read_level
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Index, Sample
from leastwise.fitting.solve import solve
from leastwise.fitting.specification import Specification
from leastwise.fitting.windows.answers import Answers, Questions
from leastwise.fitting.windows.choice import VARIED, Varied, Windows, every_window
from leastwise.fitting.windows.together import fit_together


def window_sweep(
    x: Any,
    y: Any,
    model: str | Callable[..., Any] = "poly1",
    *,
    vary: Varied = "start",
    width: Any = None,
    most: int | None = None,
    at: Any = None,
    level: float | None = None,
    method: str = "auto",
    quantities: Mapping[str, str] | Sequence[str] | str = (),
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Return a row for each window of x, with what `fit` gives on its rows.

    The columns are the window's `start`, `end` and `rows`; each parameter, named quantity and `forecast`, with its
    NAME_stderr; and `problem`, which is empty unless the window allows no fit or a doubtful one.

    Args:
        x, y, model, quantities, options: As for `fit`. Every window counts dates from one origin, and `auto` chooses
            its model on all rows. With `follow`, each window goes on from the minimum of the one before.
        vary: `start` or `end` puts that end at each distinct x in turn. `moving` does so with a window of one `width`.
        width: A stretch of x. Among dates it is a timedelta, or a number in the time unit.
        most: Try only so many windows, evenly spaced by rank.
        at: The x at which y is forecast.
        level, method: With a level, NAME_low and NAME_high hold the intervals of `uncertainty`, and `interval` names
            their method or says why there are none.
        progress: It is called with the windows done and the windows in all. An exception from it ends the work.

    Raises:
        InputError: The input cannot be used, or no window allows a fit.
    """
    columns = {name: options.pop(name, None) for name in OF_THE_ROWS}
    specification = specify_for(x, y, model, **options)
    sample, conversion = read_given(specification, x=x, y=y, **columns)
    specification = with_dates_counted(specification, sample, conversion)
    if not isinstance(vary, str) or vary not in VARIED:
        raise InputError(f"vary must be one of {join(VARIED)}, not {vary!r:.40}.")
    if most is not None and not (isinstance(most, Integral) and int(most) > 0):
        raise InputError(f"most must be a whole number above 0, not {most!r:.40}.")
    if level is None and method != "auto":
        raise InputError("A method is for intervals; give their level too, such as level=0.95.")
    place = None if at is None else conversion.predictors(at, list(sample.predictors))
    if place and not all(len(each) == 1 and np.isfinite(each[0]) for each in place.values()):
        raise InputError(f"at must be one x, not {at!r:.40}.")
    windows = every_window(sample.x, vary, _read_width(width, vary, conversion.time_unit)).thinned(most)
    questions = Questions(read_definitions(quantities), place, None if level is None else read_level(level), method)
    answers = sweep_windows(specification, sample, conversion, sample.x, windows, questions, progress)
    answers.require_some()
    for name in (name for name in answers.refusals if name not in answers.numbers):
        raise InputError(f"{name:.60}: {answers.refusals[name]}")
    ascending = _ascending_as_given(specification.model.read_x(x), sample, conversion)
    starts, stops = windows.spans(np.sort(sample.x))
    return answers.table(ascending[starts], ascending[stops - 1], conversion.as_given(answers.origins, sample.x_name))


def sweep_windows(
    specification: Specification,
    sample: Sample,
    conversion: Conversion,
    x: Array,
    windows: Windows,
    questions: Questions,
    progress: Callable[[int, int], object] | None = None,
) -> Answers:
    """Fit each window of rows that `read_given` has read. `x` places the rows in the units of the windows."""
    conversion = replace(conversion, kept=None, notes=())
    if specification.model.chooses:
        from leastwise.fitting.inference.selection import best_model  # It loads every solver.

        specification = best_model(specification, specification.noise.read(sample), conversion).specification

    def fit(rows: Index) -> Result | str:
        try:
            return solve(specification, specification.noise.read(sample.take(rows)), conversion)
        except InputError as refusal:
            return str(refusal)

    order = np.argsort(x, kind="stable")
    starts, stops = windows.spans(x[order])
    answers = Answers(questions, stops - starts)
    left = fit_together(lambda start, stop: fit(order[start:stop]), starts, stops, answers)
    left = np.union1d(np.array(left, int), np.flatnonzero(answers.wants_intervals & (answers.methods == ""))).tolist()
    for done, window in enumerate(left, len(starts) - len(left) + 1):
        # The rows keep the order in which they were given, since the automatic intervals look for runs in it.
        answers.add(window, result := fit(np.sort(order[starts[window] : stops[window]])))
        if specification.options.follow and isinstance(result, Result):
            specification = specification.with_options(follow=result.params)
        if progress:
            progress(done, len(starts))
    return answers


def _read_width(width: Any, vary: Varied, time_unit: str) -> float | None:
    if (width is None) == (vary == "moving"):
        raise InputError("A moving range needs a width, and no other has one; give vary='moving' with width.")
    if isinstance(width, timedelta | np.timedelta64):
        width = float(in_units(read_column([width], "width"), time_unit)[0])
    if width is not None and not (isinstance(width, Real) and 0 < float(width) < math.inf):
        raise InputError(f"width must be one number above 0, not {width!r:.40}.")
    return None if width is None else float(width)


def _ascending_as_given(x: Any, sample: Sample, conversion: Conversion) -> Any:
    """Return the sample's x in order. Dates are those that were given, since counting them in days rounds them."""
    name = sample.x_name
    column = read_column(split_predictors(x)[name], name)
    ascending = np.sort(column if conversion.kept is None else column[conversion.kept])
    calendar = conversion.calendars.get(name)
    return pd.DatetimeIndex(ascending, tz="UTC") if calendar and calendar.zone else ascending
