"""An estimate's value and its interval as HTML, which a click copies with all digits.

These are functions and not macros, since a moving control redraws them by the hundred and a macro is slow to call.
"""

import html
from typing import Any

import numpy as np
from markupsafe import Markup

from leastwise.fitting.inference.estimates import Estimate
from leastwise.report.numbers import UNDEFINED, show, show_interval, show_to, show_with_error
from leastwise.report.sections.predictions import days_in_unit
from leastwise.study.subfits import StudyRun


def copyable(text: str, value: object, error: float | None = None) -> Markup:
    """Return a button that shows the text and copies the value. A copy of its table has the standard `error` too."""
    carried = f'data-copy="{html.escape(str(value))}"' + ("" if error is None else f' data-error="{error}"')
    return Markup(f'<button class="copy" {carried} title="Click to copy with all digits">{html.escape(text)}</button>')


def interval(low: Any, high: Any, error: float | None) -> str:
    """Return an interval to the digits that the error supports, or else its width. An end that is None is open."""
    return UNDEFINED if low is None and high is None else copyable(show_interval(low, high, error), f"{low}\t{high}")


def value_of(estimate: Estimate, run: StudyRun, digits: int = 0, fixed: bool = False) -> Markup:
    """Return the value and its error. The value keeps at least so many `digits`, and all of them if it is `fixed`."""
    value, error = estimate.value, estimate.stderr
    if isinstance(value, np.datetime64):
        date = copyable(show_to(value, _shown_error(estimate, run)), value)
        return date + Markup(" ±&nbsp;{}&nbsp;{}s").format(show(error, 2), run.study.time_unit) if error else date
    if error is None:
        return copyable(show(value, 15 if fixed else max(digits, 4)), "" if value is None else value)
    return copyable(show_with_error(value, error, digits), value, error)


def ends_of(estimate: Estimate, run: StudyRun, waits: bool = False) -> str:
    """Return the interval, or nothing if there is none. While it `waits`, one that is to come keeps its place."""
    if estimate.low is not None or estimate.high is not None:
        return interval(estimate.low, estimate.high, _shown_error(estimate, run))
    if waits and estimate.stderr:
        end = show_to(estimate.value, estimate.stderr)
        return Markup(f'<span class="pending" data-room="{end} to {end}">…</span>')
    return ""


def _shown_error(estimate: Estimate, run: StudyRun) -> float | None:
    """Return the error that decides the digits. For a date it is in days."""
    is_date = isinstance(estimate.value, np.datetime64)
    return estimate.stderr * days_in_unit(run) if is_date and estimate.stderr else estimate.stderr
