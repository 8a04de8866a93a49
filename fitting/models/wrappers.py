"""Models that wrap any other: its mean over each bin of a histogram, and its fit to ln y."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from leastwise.errors import InputError
from leastwise.fitting.curve import Solution
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.families import Family
from leastwise.fitting.models.base import Model
from leastwise.fitting.models.log_line import NOTE
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Sample

# The descent loads the formula language, so it is imported on first use, as the search is.


@dataclass(frozen=True, kw_only=True)
class _Wrapper(Model):
    """No text names it. It stands in for its `inner` model while that is solved."""

    inner: Model

    def expression(self, predictors: Sequence[str]) -> str:
        return self.inner.expression(predictors)

    def parameters(self, predictors: Sequence[str]) -> Sequence[str]:
        return self.inner.parameters(predictors)

    def solve_linked(self, sample: Sample, family: Family, options: ParameterOptions) -> None:
        """Return None, since its values are not those of its expression."""


@dataclass(frozen=True, kw_only=True)
class OverBins(_Wrapper):
    """A model of the counts in bins of one `width`. It starts from the fit at the bins' centres."""

    width: float

    def solve(self, sample: Sample, loss: Loss, options: ParameterOptions) -> Solution:
        from leastwise.fitting.solvers.local.wrapped import Averaged, carried_on

        at_centres = self.inner.solve(sample, loss, options)
        return carried_on(at_centres, partial(Averaged, width=self.width), sample, loss)[0]


class OfLog(_Wrapper):
    """A model of ln y. It starts from direct fits of relative errors, which keep all that the search knows.

    The first takes them relative to the points. That trusts a point more for being low, and may mislead the search, so
    a second takes them relative to the curve found. At the optimum that is the same problem, so its notes hold too.
    """

    def solve(self, sample: Sample, loss: Loss, options: ParameterOptions) -> Solution:
        from leastwise.fitting.solvers.local.wrapped import FittedToLog, as_direct, carried_on

        best, size = carried_on(self.inner.solve(as_direct(sample), loss, options), FittedToLog, sample, loss)
        if options.search and not options.follow:
            with suppress(InputError):
                start = self.inner.solve(as_direct(sample, best.curve), loss, options)
                second, second_size = carried_on(start, FittedToLog, sample, loss)
                best = second if second_size <= size * (1 + 1e-6) else best
        return best.with_notes([NOTE])


def wrapped(model: Model, bin_width: float | None, logarithmic: bool, options: ParameterOptions) -> Model:
    """Return the model that solves for this one's parameters, on bins of this width and on this scale of y."""
    if bin_width is not None:
        model = OverBins(model.name, model.title, inner=model, width=bin_width)
    if not logarithmic:
        return model
    exact = None if options.constrained else model.linearized
    return exact or OfLog(model.name, model.title, inner=model)
