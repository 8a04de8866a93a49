"""Whether a more complex model fits better than the best of many would by luck.

AICc pays for fitting a model's parameters. It does not pay for choosing that model among thirty, nor its frequency or
centre among hundreds, so on noise the lowest AICc belongs to some curve in half of all tables. Here models are taken
from the simplest up, and each gives way only to one that has a lower AICc and also passes an F test. The tests' levels
are divided among all that was tried, as in Bonferroni's rule; `benchmarks/choosing.py` measures what they add up to.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from leastwise.errors import join
from leastwise.fitting.inference.counts import excess
from leastwise.fitting.inference.criteria import aicc, typical_error
from leastwise.fitting.means import p_mean
from leastwise.fitting.result import Result

# The levels of the tests. The curves are so alike that all together they pass only about five times as often as one.
LINE_OVER_CONSTANT = 0.015
CURVE_OVER_CONSTANT = 0.002
CURVE_OVER_LINE = 0.005
CURVE_OVER_CURVE = 0.02
KNOWN = 1e6
"""The degrees of freedom of a variance that is known."""
CLOSE = 2.0
"""Models whose AICc differ by less than this are about equally good."""


@dataclass(frozen=True, kw_only=True)
class Misfit:
    """All that an F test needs to know of a fit."""

    parameters: int
    dof: float
    log_misfit: float
    """The logarithm of the mean squared error, or of what stands for it in another norm."""
    counting: tuple[float, float] | None = None
    """For counts, the deviance that chance gives one degree of freedom, and how many of those tell that."""

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, result: Result) -> "Misfit":
        counting = (excess(result) or (1.0, KNOWN))[:2] if result.noise.counted else None
        return Misfit(parameters=len(result.params), dof=result.dof, log_misfit=_log_misfit(result), counting=counting)


@dataclass(frozen=True, kw_only=True)
class Standing(Misfit):
    """All that ranking needs to know of a fit. It is plain values, so a page can carry it between requests."""

    model: str
    aicc: float | None
    tries: float
    """How many frequencies or places a search went through to find a curve with such fine detail."""
    bends: bool = True
    """Whether the model can draw anything but a straight line."""

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, result: Result) -> "Standing":
        misfit, bends = vars(Misfit.of(result)), result.specification.model.bends
        return Standing(**misfit, model=result.model, aicc=aicc(result), tries=_tries(result), bends=bends)

    @property
    def is_constant(self) -> bool:
        return not self.bends and self.parameters == 1

    @property
    def complexity(self) -> float:
        """The number of parameters, except that a line is simpler than any curve with two."""
        return self.parameters if self.bends else min(self.parameters, 1.5)


def rank(standings: Iterable[Standing]) -> list[Standing]:
    """Put first the simplest model that no other clearly beats, then the rest by AICc, then any that have none."""
    # Rounded, so that one curve under two names is not ranked by rounding error.
    order = sorted(
        standings, key=lambda each: (math.inf if each.aicc is None else round(each.aicc, 4), each.complexity)
    )
    scored = [each for each in order if each.aicc is not None]
    for leader in sorted(scored, key=lambda each: each.complexity):
        if not any(_beats(rival, leader) for rival in scored[: scored.index(leader)]):
            return [leader, *(each for each in order if each is not leader)]
    return order


def why_first(ranked: Sequence[Standing], name: Callable[[str], str] = str) -> str:
    """Say in a sentence why the first of these leads, or nothing if it has no AICc. `name` gives a model's label."""
    scores = [(name(each.model), each.aicc) for each in ranked if each.aicc is not None]
    if not scores:
        return ""
    (leader, score), *others = scores
    lowest, least = min(scores, key=lambda pair: pair[1])
    if least < score - 0.05:
        return (
            f"{leader} leads because it is simpler. {lowest} has the lowest AICc, by {score - least:.1f}, "
            "but the best of so many models can gain that much from noise alone."
        )
    close = [other for other, value in others[:5] if value < score + CLOSE]
    ties = f"; {join(close)} fit{'s' * (len(close) == 1)} about as well" if close else ""
    return f"Of the models that apply, {leader} has the lowest AICc{ties}."


def _beats(rival: Standing, leader: Standing) -> bool:
    """Return whether a rival with a lower AICc should take the lead."""
    if rival.complexity <= leader.complexity:
        return True
    if leader.is_constant:
        level = CURVE_OVER_CONSTANT if rival.bends else LINE_OVER_CONSTANT
    else:
        level = CURVE_OVER_CURVE if leader.bends else CURVE_OVER_LINE
    return chance_of_gain(rival, leader) * rival.tries < level


def chance_of_gain(rival: Misfit, leader: Misfit, independent: float = 1.0) -> float:
    """Return the F test's chance that noise gains the rival so much. A share of the errors are `independent`."""
    # A curve with as many parameters as a line is tested as if it had one more, which is the freedom to bend.
    extra = max(rival.parameters - leader.parameters, 1)
    unexplained = math.exp(min(rival.log_misfit - leader.log_misfit, 0))
    dof: float = rival.dof
    if rival.counting:
        # The deviance of small counts says little of their variance, so only the gain is taken from it.
        variance, dof = rival.counting
        gain = (rival.dof + rival.parameters) * math.exp(leader.log_misfit) * (1 - unexplained)
        unexplained = 1 / (1 + gain / variance / dof)
    return float(betainc(independent * dof / 2, extra / 2, unexplained)) if dof else 1.0


def _log_misfit(result: Result) -> float:
    tangent, loss = result.tangent(), result.loss
    errors = tangent.deviances
    if result.solution.weighing:
        return 2 * math.log(typical_error(result, tangent))
    if loss.growth < 2:
        return 2 * math.log(max(loss.mean(errors), tangent.rounding)) / loss.chance_gain
    # A high norm rests on a few rows, which any curve can suit. So the errors first take one step of least squares.
    if loss.growth > 2 and (basis := tangent.basis) is not None:
        errors = errors - basis @ (basis.T @ errors)
    return 2 * math.log(max(p_mean(errors, 2), tangent.rounding))


def _tries(result: Result) -> float:
    """Return a wave's cycles across the data, or for a peak or a step how many of its kind fit side by side.

    Either number is how fast the curve's derivatives by its parameters vary along x. Charging each curve for its own
    detail, and not for the finest that the search can reach, leaves slow waves and broad peaks easy to find.
    """
    if result.curve.linear:
        return 1.0
    ((name, x),), step = result.sample.predictors.items(), 1e-6
    here, there = (result.curve.jacobian({name: x + shift}) for shift in (0, step * np.ptp(x)))
    size = np.abs(here).max(axis=0)
    turns = np.linalg.norm((there - here) / size, axis=0) / np.linalg.norm(here / size, axis=0) / step
    return float(np.max(turns[np.isfinite(turns)] / (2 * math.pi), initial=1))
