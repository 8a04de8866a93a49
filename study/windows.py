"""Fitting one of a study's curves again on many windows, as many as a few seconds allow."""

from dataclasses import dataclass, replace

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.fit import read_given
from leastwise.fitting.result import Result
from leastwise.fitting.specification import Specification
from leastwise.fitting.windows.answers import Answers, Questions
from leastwise.fitting.windows.choice import Windows, every_window
from leastwise.fitting.windows.sweep import sweep_windows
from leastwise.study.cache import digest, remember
from leastwise.study.cancelling import stop_if_cancelled
from leastwise.study.joint import Together
from leastwise.study.places import Ruler
from leastwise.study.preparing.point_set import Points
from leastwise.study.record import OPEN
from leastwise.study.run import specify_subfit
from leastwise.study.subfits import StudyRun, Subfit
from leastwise.study.view import Sweep

WORK = 2500
"""About the milliseconds that the fits of all curves may take, and their intervals too. No clock is read, so that the
same study always has the same windows."""
FEWEST_WINDOWS, MOST_WINDOWS, FEWEST_INTERVALS = 12, 400, 6


@dataclass(frozen=True, eq=False)
class Swept:
    """One curve's answers in each of its windows, whose ends are positions on the x axis."""

    windows: Windows
    possible: int
    """The number of windows that these were chosen from."""
    answers: Answers


def swept_subfits(run: StudyRun) -> list[Subfit]:
    """Return the curves whose window the controls set."""
    return [subfit for subfit in run.subfits if subfit.position == run.study.view.active]


def usual_width(run: StudyRun) -> float:
    """Return a round width, in units of x, that mostly holds about a fifth of the distinct x."""
    stops, unit = run.points.stops, Ruler.of(run.study, run.points).unit
    step = min(max(len(stops) // 5, 3), len(stops) - 1)
    return float(f"{np.median(stops[step:] - stops[:-step]) / unit:.2g}") if step else 1.0


def is_quick(subfit: Subfit) -> bool:
    """Return whether the curve is a least-squares fit of a linear model, whose windows are fitted all at once."""
    return bool(subfit.answers) and not subfit.shared and subfit.result.is_linear_squares


def sweep_subfit(run: StudyRun, subfit: Subfit, sweep: Sweep, with_intervals: bool) -> Swept:
    """Fit a curve on the windows that a sweep asks for. An end that does not vary stays where the study has it."""
    points, view, (low, high) = run.points, run.study.view, subfit.fit.window
    kept = {"start": (None, high), "end": (low, None), "moving": OPEN}[sweep.vary]
    # Series that share parameters are fitted together, so they have the same windows.
    index = points.within(kept, None if subfit.shared else subfit.group)
    if not len(x := points.x[index]):
        raise InputError(subfit.problem)
    specification = specify_subfit(run.study, points, subfit.fit, subfit.norm)
    if specification.model.chooses:
        specification = replace(specification, model=subfit.result.specification.model)
    width = (sweep.width or usual_width(run)) * Ruler.of(run.study, points).unit if sweep.vary == "moving" else None
    most, most_intervals = _affordable(run, subfit, specification, len(x))
    level = view.level if with_intervals else None
    method = "auto" if view.method == "profile" and not specification.loss.quadratic else view.method
    at = view.at_x if len(points.predictors) == 1 else None

    def work() -> Swept:
        sample, conversion = read_given(specification, **points.columns(index))
        possible = every_window(x, sweep.vary, width)
        windows = possible.thinned(most)
        place = None if at is None else conversion.predictors(points.x_axis.values([at]), list(sample.predictors))
        questions = Questions(tuple(view.definitions), place, level, method, most_intervals)
        if subfit.shared:
            answers = _sweep_jointly(specification, points, subfit.group, windows, questions)
        else:
            answers = sweep_windows(specification, sample, conversion, x, windows, questions, _go_on)
        return Swept(windows, len(possible.low), answers)

    asked = sweep.vary, width, most, most_intervals, view.derived, at, level, method
    return remember(("windows", digest(points.key, kept, subfit.group, specification, asked)), work)


def _go_on(_done: int, _total: int) -> None:
    stop_if_cancelled()


def _sweep_jointly(
    specification: Specification, points: Points, group: str | None, windows: Windows, questions: Questions
) -> Answers:
    """Return one series' part of the joint fit of each window. The other series find those fits in the cache."""
    starts, stops = windows.spans(np.sort(points.x[points.within(OPEN, group)]))
    answers = Answers(questions, stops - starts)
    for position, (low, high) in enumerate(zip(*windows, strict=True)):
        stop_if_cancelled()
        outcome: Result | str = "The series has no point in this range."
        try:
            if answers.rows[position]:
                outcome = Together(specification, points, (float(low), float(high))).fits[group]
        except InputError as refusal:
            outcome = str(refusal)
        answers.add(position, outcome)
    return answers


def _affordable(run: StudyRun, subfit: Subfit, specification: Specification, rows: int) -> tuple[int, int]:
    """Return how many windows are fitted, and in how many of them intervals are found."""
    share, slowing = WORK / len(swept_subfits(run)), 1 + rows / 5000
    if is_quick(subfit):
        fit, intervals = 1 + rows / 20_000, 15 * slowing
    else:
        size = len(specification.model.parameters(run.study.x))
        fit = (5 if subfit.fit.is_direct else 4 * size**2) * slowing * (1 if specification.loss.quadratic else 2)
        intervals = 30 * slowing + fit
        if subfit.shared and run.points.series is not None:  # Those that are not shown are fitted too.
            fit *= len(run.points.series) / len(run.shown)
    return min(max(int(share / fit), FEWEST_WINDOWS), MOST_WINDOWS), max(int(share / intervals), FEWEST_INTERVALS)
