"""The short cuts that fits take while a control moves.

They depend on what the request carries and never on what is cached, so every process gives a move the same answer.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

from leastwise.fitting.losses.robust import Reweighting
from leastwise.fitting.specification import Specification
from leastwise.study.subfits import StudyRun

# Beyond so many rows (ten times as many for least squares in one step) a fit cannot keep up with a moving control.
MOST_WHILE_MOVING, PREVIEW_ROWS = 200_000, 50_000
# How many times longer a row takes if it is reweighted: by a robust loss, by noise that follows the curve under a
# loss other than least squares, and by either if each round is a descent of its own, as a formula's is.
ROBUST_COST, FOLLOWING_COST, FORMULA_COST = 5, 4, 6
TOLERANCE_COST = 100
"""A tolerance takes a fit in norm ∞ for each degree."""
FEW_PARAMETERS = 6
"""With more, a reweighted fit slows down as the square of their number."""
FEWEST_PREVIEW_ROWS = 1_000
JOINT_ROWS = 10_000


@dataclass(frozen=True)
class Motion:
    """What a move takes over from the run before it."""

    minima: Mapping[str, Mapping[str, float]]
    """The parameters of each nonlinear or joint subfit by its name, to be polished in place of a search."""
    settled: Collection[str] = ()
    """The keys of slow subfits that were complete. A move that does not change one leaves it as it is."""
    joins: bool = True
    """Whether joint fits may be made. If not, each series is fitted alone, with what it shares held."""

    @classmethod
    def after(cls, run: StudyRun) -> Self:
        followed = (each for each in run.fitted if not each.result.curve.linear or each.shared)
        minima = {each.name: each.result.params for each in followed}
        slow = (
            each
            for each in run.fitted
            if each.name in minima or each.result.tolerance or _stride(each.result.specification, each.result.n) > 1
        )
        return cls(
            {name: params for name, params in minima.items() if all(map(math.isfinite, params.values()))},
            tuple(each.key for each in slow if not each.provisional),
        )

    def short_cut(self, name: str, specification: Specification, rows: int) -> tuple[Specification, int]:
        """Return a specification that is quick enough for a move, and an n such that every nth row is to be fitted."""
        if specification.shared:
            specification = self._holding_shared(name, specification)
        if specification.options.search and name in self.minima:
            specification = specification.with_options(follow=self.minima[name])
        return specification, _stride(specification, rows)

    def _holding_shared(self, name: str, specification: Specification) -> Specification:
        """Return a specification for one series alone, with what it shares held where the last joint fit had it."""
        last = self.minima.get(name, {})
        held = {each: last[each] for each in specification.shared if each in last}
        return replace(specification, shared=()).with_options(fixed={**specification.options.fixed, **held})


def keeps_up_jointly(specification: Specification, rows: int) -> bool:
    """Return whether a joint fit of so many rows can follow a moving control."""
    return rows * _cost(specification) <= JOINT_ROWS


def _stride(specification: Specification, rows: int) -> int:
    """Return an n such that a fit of every nth row keeps up with a moving control."""
    model, loss, noise = specification.model, specification.loss, specification.noise
    quick = model.direct and loss.quadratic and not noise.family and not noise.logarithmic
    if (work := rows * _cost(specification)) <= MOST_WHILE_MOVING * (10 if quick else 1):
        return 1
    return max(min(int(work) // PREVIEW_ROWS, rows // FEWEST_PREVIEW_ROWS), 1)


def _cost(specification: Specification) -> float:
    """Return about how many times longer a row takes than in a fit that is not reweighted."""
    model, loss = specification.model, specification.loss
    if model.tolerance:
        return TOLERANCE_COST
    cost = ROBUST_COST if isinstance(loss, Reweighting) else 1
    cost *= FOLLOWING_COST if specification.noise.family and not loss.quadratic else 1
    if cost == 1:
        return cost
    if not model.direct or specification.options.constrained or specification.noise.logarithmic:
        return cost * FORMULA_COST
    return cost * max(len(model.parameters(["x"])) / FEW_PARAMETERS, 1) ** 2
