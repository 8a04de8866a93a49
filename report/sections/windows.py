"""The answer against the window: what the active fit's curves give on other windows of x."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from leastwise.errors import InputError, count, join_some
from leastwise.fitting.sample import Array, Mask
from leastwise.fitting.windows.answers import FORECAST, RATE, Answers, Heading
from leastwise.lazy import lazy
from leastwise.report.numbers import percent
from leastwise.report.theme import Pen, subfit_pen
from leastwise.study.labels import window_label
from leastwise.study.places import Ruler
from leastwise.study.subfits import StudyRun, Subfit
from leastwise.study.view import Sweep
from leastwise.study.windows import Swept, sweep_subfit, swept_subfits, usual_width

TITLE = "The answer against the range"
TIMES = {"doubling_time": "doubles in", "half_life": "halves in"}
ROWS_TO_SHOW_CORRELATION = 30


class SweptCurve(NamedTuple):
    subfit: Subfit
    pen: Pen
    swept: Swept

    def numbers(self, name: str) -> Array:
        """Return the values, errors, and low and high ends of one answer; NaN in the windows that have a problem."""
        answers = self.swept.answers
        numbers = np.where(answers.problems == "", answers.numbers.get(name, np.full((4, 1), np.nan)), np.nan)
        numbers[2:, self.too_short] = np.nan
        return numbers

    @property
    def too_short(self) -> Mask:
        """Which windows have too few rows to show the correlated errors that most of the longer ones have.

        Their intervals take the errors as independent, and would make the least sure answers look like the surest.
        """
        methods, rows = self.swept.answers.methods, self.swept.answers.rows
        tried, serial = methods != "", np.array(["serial" in method for method in methods], bool)
        if 2 * serial.sum() <= tried.sum():
            return np.zeros(len(rows), bool)
        return tried & (rows < min(rows[serial].min(), ROWS_TO_SHOW_CORRELATION))

    def present(self, name: str) -> float:
        """Return the answer in the study's own window."""
        answers = Answers(replace(self.swept.answers.questions, level=None), np.zeros(1, int))
        answers.add(0, self.subfit.problem or self.subfit.result)
        return float(answers.numbers[name][0, 0]) if name in answers.numbers else np.nan


@dataclass(frozen=True, eq=False)
class WindowSweep:
    run: StudyRun
    asked: Sweep
    with_intervals: bool = True

    @lazy
    def _outcomes(self) -> tuple[list[SweptCurve], dict[str, list[str]]]:
        """The curves that have answers, and the labels of the others by the reason why they have none."""
        curves, refused = [], dict[str, list[str]]()
        for subfit in swept_subfits(self.run):
            try:
                swept = sweep_subfit(self.run, subfit, self.asked, self.with_intervals)
                swept.answers.require_some()
            except InputError as refusal:
                refused.setdefault(str(refusal), []).append(subfit.label)
            else:
                curves.append(SweptCurve(subfit, subfit_pen(self.run, subfit), swept))
        return curves, refused

    @property
    def curves(self) -> list[SweptCurve]:
        return self._outcomes[0]

    @property
    def problem(self) -> str:
        """Why there is nothing to show, if there is nothing."""
        return "" if self.curves else next(iter(self._outcomes[1]), "Switch a norm on to see a fit.")

    @property
    def width(self) -> float | None:
        """The width of a moving window, in units of x."""
        return self.asked.width or usual_width(self.run) if self.asked.vary == "moving" else None

    @lazy
    def headings(self) -> dict[str, Heading]:
        """The title and the unit of each answer that some window has."""
        found = {name: each.swept.answers.headings[name] for each in self.curves for name in each.swept.answers.names}
        if FORECAST in found:
            points = self.run.points
            title = f"{points.y_axis.label} at {points.x_axis.text(self.run.study.view.at_x, 7)}"
            found[FORECAST] = Heading(title, "")
        return found

    @lazy
    def choices(self) -> list[str]:
        """The answers that can be plotted. A time that passes through infinity cannot, and its rate stands for it."""
        unfit = {*self.run.study.fit.fixed, *(TIMES if self._growth_stops else ())}
        return [name for name in self.headings if name not in unfit] or list(self.headings)

    @lazy
    def plotted(self) -> str:
        """The answer that was asked for, or else the likeliest one."""
        if self.asked.of in self.choices:
            return self.asked.of
        defined = [name for name in self.choices if self.headings[name].asked][::-1]
        likely = [RATE] * (self.asked.of in TIMES) + [*defined, FORECAST, RATE]
        parameters = [name for name in self.choices if self.headings[name].is_parameter][::-1]
        return next(name for name in [*likely, *parameters, *self.choices] if name in self.choices)

    @property
    def _growth_stops(self) -> bool:
        return {RATE, *TIMES} <= set(self.headings)

    def label(self, low: float, high: float) -> str:
        """Return the name of a window by the ends that vary."""
        ends = None if self.asked.vary == "end" else low, None if self.asked.vary == "start" else high
        return window_label(self.run.points.x_axis, ends)

    def table(self, curve: SweptCurve) -> pd.DataFrame:
        """Return one curve's windows as `window_sweep` gives them."""
        points, answers = self.run.points, curve.swept.answers
        origins = Ruler.of(self.run.study, points).position(answers.origins)
        return answers.table(*map(points.x_axis.values, (*curve.swept.windows, origins)))

    @lazy
    def notes(self) -> list[str]:
        """How the picture was made, and what it leaves out."""
        refused = [f"{join_some(labels)}: {reason}" for reason, labels in self._outcomes[1].items()]
        return [*self._on_answer(), *self._on_windows(), *self._on_intervals(), *refused] if self.curves else []

    def _on_answer(self) -> Iterator[str]:
        if self.plotted == RATE and self._growth_stops:
            yield "Above 0 a curve doubles, and below 0 it halves. At 0 either takes for ever, so the rate is plotted."
        if self.headings[self.plotted].is_parameter and any(np.ptp(each.swept.answers.origins) for each in self.curves):
            yield "The ranges count x from different origins, which changes any parameter that is a place or a factor."
        if any(each.subfit.pick for each in self.curves):
            yield "Each range has its best answer, which need not be like the other answer that was picked."

    def _on_windows(self) -> Iterator[str]:
        problems = np.concatenate([each.swept.answers.problems for each in self.curves])
        if len(problems) < (possible := sum(each.swept.possible for each in self.curves)):
            yield f"To save time, {len(problems):,} of the {possible:,} possible ranges are fitted."
        # No reader needs to be told that the very shortest windows allow no fit.
        telling = np.concatenate([each.swept.answers.rows > len(self.headings) for each in self.curves])
        if len(failed := problems[telling & (problems != "")]):
            yield f"The fit fails or is doubtful in {count(len(failed), 'range')}, left as gaps. In one: {failed[0]}"

    def _on_intervals(self) -> Iterator[str]:
        methods = np.concatenate([each.swept.answers.methods for each in self.curves])
        if not self.with_intervals or not len(found := methods[methods != ""]):
            return
        if all(np.isnan(each.numbers(self.plotted)[2]).all() for each in self.curves):
            yield f"There is no interval. {next((reason for reason in found if reason.endswith('.')), '')}".strip()
            return
        note = f"The {percent(self.run.study.view.level)} intervals are those that a fit of each range reports."
        thinned = any((each.swept.answers.wants_intervals == 0).any() for each in self.curves)
        some = f" They are worked out for {len(found):,} of the {len(methods):,} fits, and joined by straight lines."
        yield note + some * thinned
        if any(each.too_short.any() for each in self.curves):
            yield "The shortest ranges get none: they have too few rows to show the correlation that the others have."
