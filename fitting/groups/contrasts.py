"""Differences and ratios between series, from the covariance of their fits."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from leastwise.errors import InputError
from leastwise.fitting.groups.joint.fits import JointFits
from leastwise.fitting.inference.quantities import Scope
from leastwise.fitting.inference.spread import Spread, critical, lengths
from leastwise.fitting.inference.uncertainty import find_spread
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Positions

PAIR_COLUMNS = [
    "group",
    "against",
    *(f"{name}{end}" for name in ("difference", "ratio") for end in ("", "_low", "_high")),
    "p",
]


class Widening(NamedTuple):
    """How a test changes under a covariance other than the plain one (Rao and Scott's corrections)."""

    factor: float
    """The mean ratio of the two variances of a difference."""
    share: float
    """The share of the differences that count, since those ratios are unequal."""
    dof: float


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Some quantities in each of a few series. The first axis of an array is for the series, and the next for those."""

    labels: pd.Index
    values: Array
    gradients: Array
    """The derivatives by the coordinates that `spread` is for; NaN where the data do not determine a value."""
    spread: Spread | str
    is_linear: bool
    """Whether the curves are linear in their parameters."""

    @classmethod
    def of(cls, fits: JointFits, series: Positions, names: Sequence[str]) -> Self:
        together, size = fits.result_among(series), len(fits.joint.model.names)
        values, slopes = np.full((len(series), len(names)), np.nan), np.full((len(series), len(names), size), np.nan)
        for k in range(len(series)):
            scope = Scope(fits.result_among(series[k : k + 1]), fits.definitions)
            for j, name in enumerate(names):
                with suppress(InputError):
                    found = scope.expression(name)
                    values[k, j] = found.value
                    slopes[k, j] = found.fitted_slopes if found.is_determined(scope.result) else np.nan
        gradients = np.array([together.curve.widened(each, k) for k, each in enumerate(slopes)])
        labels, is_linear = fits.rows.labels[fits.used[series]], bool(fits.joint.model.is_linear.all())
        return cls(labels, values, gradients, find_spread(together, "auto"), is_linear)

    @classmethod
    def of_separate(
        cls, labels: pd.Index, results: Sequence[Result], read: Callable[[Result], tuple[Array, Array]]
    ) -> Self:
        """Set fits side by side that have nothing in common. `read` gives a fit's quantities and their derivatives.

        The quantities themselves are the coordinates, and all have the degrees of freedom of the least sure.
        """
        from scipy.linalg import block_diag

        values, blocks, dofs, finding = [], [], [], ""
        for label, result in zip(labels, results, strict=True):
            try:
                own, gradients = read(result)
                if isinstance(spread := find_spread(result, "auto"), str):
                    raise InputError(f"This test rests on the intervals. {spread}")
            except InputError as refusal:
                raise InputError(f"{label!s:.40} cannot be compared. {refusal}") from None
            values.append(own)
            blocks.append(_rows(spread, gradients))
            dofs.append(spread.dofs(gradients).mean())
            finding = finding or spread.finding
        table = np.array(values)
        together = Spread("separate", block_diag(*blocks), float(min(dofs)), finding=finding)
        return cls(labels, table, np.eye(table.size).reshape(*table.shape, -1), together, is_linear=True)

    @property
    def finding(self) -> str:
        """What in the residuals the spread allows for, as a clause."""
        return "" if isinstance(self.spread, str) else self.spread.finding

    def pairs(self, level: float) -> pd.DataFrame:
        """Return each series' first quantity against that of each earlier one.

        Šidák's correction makes all intervals hold together.
        """
        from scipy.special import stdtr

        first, second = np.triu_indices(len(self.values), 1)
        a, b, count = self.values[second, 0], self.values[first, 0], len(first)
        columns = {"group": self.labels[second], "against": self.labels[first], "difference": a - b, "ratio": a / b}
        if isinstance(self.spread, Spread):
            is_scale = self._is_scale(self.spread)
            slopes = self.gradients[:, 0] / (self.values[:, :1] if is_scale else 1)
            above, below = slopes[second], slopes[first]
            errors = [self.spread.stderr(each) for each in (above, below, above - below)]
            dofs, gap = self.spread.dofs(np.nan_to_num(above - below)), np.log(a / b) if is_scale else a - b
            reaches = critical(level ** (1 / count), dofs) * np.array(errors)
            columns |= (_ends_by_logarithms if is_scale else _ends)(a, b, *reaches)
            columns["p"] = -np.expm1(count * np.log1p(-2 * stdtr(dofs, -np.abs(gap) / errors[2])))
        return pd.DataFrame(columns).reindex(columns=PAIR_COLUMNS)

    def wald(self) -> tuple[float, int, float]:
        """Return Wald's F for all series having the same values, and its degrees of freedom."""
        if isinstance(self.spread, str):
            raise InputError(f"This test rests on the intervals. {self.spread}")
        changes, gradients = self._from_first()
        if not len(changes) or len(changes) < self.values[1:].size:
            raise InputError("The data do not determine this in every series, so it cannot be tested.")
        whitening = _whitening(self.spread, gradients)
        return float(np.mean((whitening @ changes) ** 2)), len(whitening), float(self.spread.dofs(gradients).mean())

    def widening(self) -> Widening | None:
        """Return what runs, unequal scatter or overdispersion do to a test, if the residuals show any."""
        spread, gradients = self.spread, self._from_first()[1]
        if isinstance(spread, str) or not (spread.finding and spread.plain and len(gradients)):
            return None
        ratios = np.linalg.svd(_whitening(spread.plain, gradients) @ _rows(spread, gradients), compute_uv=False) ** 2
        share = float(ratios.mean() ** 2 / np.mean(ratios**2))
        # Each series' own rows tell its variance, so the test has those of as many series as count.
        dof = spread.dofs(gradients).mean() * max(share * len(self.values) / 2, 1)
        return Widening(float(ratios.mean()), share, min(float(dof), spread.dof))

    def _is_scale(self, spread: Spread) -> bool:
        """Return whether the first quantity's error goes with its size, as an EC50's does."""
        values, errors = self.values[:, 0], spread.stderr(self.gradients[:, 0])
        values, errors = values[errors > 0], errors[errors > 0]
        if self.is_linear or len(values) < 2 or not (values > 0).all():
            return False
        return bool(np.log(errors / values).std() < np.log(errors).std())

    def _from_first(self) -> tuple[Array, Array]:
        """Return the differences from the first series that has all its values, and their derivatives."""
        known = np.isfinite(self.gradients).all(axis=(1, 2))
        values, gradients = self.values[known], self.gradients[known]
        return (values[1:] - values[:1]).ravel(), (gradients[1:] - gradients[:1]).reshape(-1, gradients.shape[2])


def _ends(a: Array, b: Array, of_a: Array, of_b: Array, of_gap: Array) -> dict[str, Array]:
    """Return the intervals of a - b and, by Fieller's method, of a / b, from the half-widths for a, b and a - b."""
    square, middle = b * b - of_b**2, a * b - (of_a**2 + of_b**2 - of_gap**2) / 2
    half = np.where(square > 0, np.sqrt(middle * middle - square * (a * a - of_a**2)), np.nan)
    differences = {"difference_low": a - b - of_gap, "difference_high": a - b + of_gap}
    return differences | {"ratio_low": (middle - half) / square, "ratio_high": (middle + half) / square}


def _ends_by_logarithms(a: Array, b: Array, of_a: Array, of_b: Array, of_gap: Array) -> dict[str, Array]:
    """Return the same from the half-widths for ln a, ln b and their difference.

    Each end of a - b joins the lopsided margins of a and b on that side, as independent errors would be joined but
    for their correlation.
    """
    correlation, ends = (of_a**2 + of_b**2 - of_gap**2) / (2 * of_a * of_b), {}
    for end, sign in (("low", -1), ("high", 1)):
        first, second = np.abs(a * np.expm1(sign * of_a)), np.abs(b * np.expm1(-sign * of_b))
        ends[f"difference_{end}"] = a - b + sign * np.sqrt(first**2 + second**2 - 2 * correlation * first * second)
        ends[f"ratio_{end}"] = a / b * np.exp(sign * of_gap)
    return ends


def _rows(spread: Spread, gradients: Array) -> Array:
    """Return F such that F @ F.T is the covariance of the quantities."""
    rows = gradients @ spread.factor
    return rows * (spread.stderr(gradients) / np.maximum(lengths(rows), math.ulp(0)))[:, None]


def _whitening(spread: Spread, gradients: Array) -> Array:
    """Return the mixes of the quantities that are independent, and have a variance of 1."""
    scales = np.maximum(spread.stderr(gradients), 1e-300)
    left, singular, _ = np.linalg.svd(_rows(spread, gradients) / scales[:, None], full_matrices=False)
    return (left / singular).T[singular > 1e-10] / scales
