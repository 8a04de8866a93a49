"""The lack-of-fit test: where x repeats, whether the curve misses the replicates' means by more than they scatter.

The weighted sum of squares is that of the rows about their own mean (pure error), plus that of the means about the
curve. Under a right model each estimates the same variance, so their ratio is F. Where
the variance follows the curve, as that of counts does, the squares are Pearson's, and F holds approximately.
"""

from dataclasses import asdict, dataclass

import numpy as np

from leastwise.fitting.equation import number
from leastwise.fitting.losses.noise import relative_weights
from leastwise.fitting.sample import Positions, Predictors
from leastwise.fitting.tangent import Tangent

ALPHA = 0.05


@dataclass(frozen=True)
class LackOfFit:
    statistic: float
    dof: float
    """The distinct x, less the parameters."""
    pure_dof: int
    """The rows, less the distinct x."""
    p_value: float
    """The chance of a statistic at least this large, if the model is right."""

    @property
    def significant(self) -> bool:
        return self.p_value < ALPHA

    def to_dict(self) -> dict[str, float | str]:
        return asdict(self) | {"text": str(self)}

    def __str__(self) -> str:
        return self.sentence()

    def sentence(self, tested: str = "") -> str:
        """Return the verdict. `tested` names the fit, where there are several."""
        where = f" in {tested}" if tested else ""
        chance, dof = chance_in_words(self.p_value), round(self.dof, 1)
        if not self.significant:
            return f"No sign of lack of fit{where}: F({dof}, {self.pure_dof}) = {number(self.statistic, 3)}, {chance}."
        return (
            f"Lack of fit{where}: where x repeats, the curve misses the mean y by more than the repeats' scatter "
            f"explains (F = {number(self.statistic, 3)} on {dof:,} and {self.pure_dof:,} degrees of freedom, {chance})."
        )


def chance_in_words(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {number(p, 2)}"


def find_lack_of_fit(tangent: Tangent, dof: float) -> LackOfFit | None:
    """Test a least-squares fit with `dof` degrees of freedom. None if no repeats differ, or the x are too few."""
    if (groups := _groups(tangent.sample.predictors)) is None:
        return None
    y, one_of_each = tangent.sample.y, np.empty(groups.max() + 1)
    one_of_each[groups] = y
    if (y == one_of_each[groups]).all():
        return None
    pure_dof = len(groups) - len(one_of_each)
    errors, weights = tangent.errors, relative_weights(tangent.sigma)
    weights = np.ones(len(errors)) if weights is None else weights
    shared = weights * (np.bincount(groups, errors * weights) / np.bincount(groups, weights**2))[groups]
    missed, pure = np.linalg.norm(shared), np.linalg.norm(errors - shared)
    if dof <= pure_dof or not pure > tangent.rounding * np.sqrt(len(errors)):
        return None
    from scipy.special import fdtrc

    statistic = float((missed / pure) ** 2 * pure_dof / (dof - pure_dof))
    return LackOfFit(statistic, dof - pure_dof, pure_dof, float(fdtrc(dof - pure_dof, pure_dof, statistic)))


def _groups(predictors: Predictors) -> Positions | None:
    """Return a number from 0 for each row, which rows with the same predictors share; None if no two do."""
    first, *others = predictors.values()
    if (first[1:] > first[:-1]).all() or np.diff(np.sort(first)).all():
        return None
    groups = np.unique(first, return_inverse=True)[1]
    for column in others:
        groups = np.unique(groups * len(first) + np.unique(column, return_inverse=True)[1], return_inverse=True)[1]
    return groups if groups.max() + 1 < len(groups) else None
