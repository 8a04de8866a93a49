"""Polynomials side by side, each fitted to the rows of its own stretch of x.

The rows at a break are fitted by the pieces on both sides. So no x lies between the rows of two pieces, and the step
at a break is no larger than their two errors together.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.curve import Solution
from leastwise.fitting.equation import number, round_centre, shifted
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.piecewise import PolynomialPieces
from leastwise.fitting.sample import Array, Positions, Predictors, Sample
from leastwise.fitting.solvers.linear.polynomial import Polynomial, fit_polynomial
from leastwise.fitting.solvers.linear.solve import LinearCurve
from leastwise.lazy import lazy


@dataclass(frozen=True)
class Layout:
    """Where the pieces lie, and their degrees. The `edges` are the breaks and the two ends."""

    edges: tuple[float, ...]
    degrees: tuple[int, ...]

    @property
    def breaks(self) -> Array:
        return np.array(self.edges[1:-1])

    @lazy
    def centres(self) -> list[float]:
        """The x from which each piece's coefficients count."""
        return [round_centre(low, high) for low, high in pairwise(self.edges)]

    @property
    def names(self) -> list[list[str]]:
        return [[f"p{piece}_c{j}" for j in range(degree + 1)] for piece, degree in enumerate(self.degrees, 1)]

    @property
    def formula(self) -> str:
        def polynomial(names: Sequence[str], base: str) -> str:
            factors = ["", f"*{base}", *(f"*{base}^{j}" for j in range(2, len(names)))]
            return " + ".join(name + factor for name, factor in zip(names, factors, strict=False))

        return self.joined([polynomial(names, shifted(at)) for names, at in zip(self.names, self.centres, strict=True)])

    def joined(self, formulas: Sequence[str]) -> str:
        """Return one formula from that of each piece."""
        cases = "".join(f"x < {number(end)}, {text}, " for end, text in zip(self.breaks, formulas, strict=False))
        return f"ifelse({cases}{formulas[-1]})"

    def rows(self, x: Array) -> Iterator[Positions]:
        """Yield the positions of the rows that each piece is fitted to."""
        for low, high in pairwise([-np.inf, *self.breaks, np.inf]):
            yield np.flatnonzero((x >= low) & (x <= high))


@dataclass(frozen=True, eq=False)
class SplitPolynomial(LinearCurve):
    layout: Layout
    pieces: tuple[Polynomial, ...]

    @property
    def coefficients(self) -> Array:  # type: ignore[override]
        return np.concatenate([piece.coefficients for piece in self.pieces])

    @property
    def params(self) -> dict[str, float]:
        parts = zip(self.layout.names, self.pieces, self.layout.centres, strict=True)
        return {name: value for names, piece, at in parts for name, value in zip(names, piece.powers(at), strict=True)}

    @property
    def formula(self) -> str:
        return self.layout.formula

    def equation(self, digits: int | None = None) -> str:
        return self.layout.joined([piece.equation(digits) for piece in self.pieces])

    def at(self, coordinates: Array) -> Self:
        pieces = (piece.at(coordinates[own]) for piece, own in zip(self.pieces, self._columns, strict=True))
        return replace(self, pieces=tuple(pieces))

    def evaluate(self, predictors: Predictors) -> Array:
        x = next(iter(predictors.values()))
        y, owners = np.empty(len(x)), self._owners(x)
        for position, piece in enumerate(self.pieces):
            y[owners == position] = piece.evaluate({"x": x[owners == position]})
        return y

    def jacobian(self, predictors: Predictors) -> Array:
        x = next(iter(predictors.values()))
        jacobian, owners = np.zeros((len(x), self._columns[-1].stop)), self._owners(x)
        for position, (piece, own) in enumerate(zip(self.pieces, self._columns, strict=True)):
            jacobian[owners == position, own] = piece.jacobian({"x": x[owners == position]})
        return jacobian

    def params_jacobian(self) -> Array:
        jacobian = np.zeros((self._columns[-1].stop,) * 2)
        for piece, own, centre in zip(self.pieces, self._columns, self.layout.centres, strict=True):
            jacobian[own, own] = piece.basis.power_matrix(centre)
        return jacobian

    def refit(self, sample: Sample, loss: Loss) -> Self:
        parts = zip(self.pieces, self.layout.rows(sample.x), strict=True)
        return replace(self, pieces=tuple(piece.refit(_rows_for(rows, sample), loss) for piece, rows in parts))

    def as_pieces(self) -> PolynomialPieces:
        # A power of two scales x without rounding it.
        units: Array = np.exp2(np.round(np.log2(np.diff(self.layout.edges) / 2)))
        powers = np.zeros((len(self.pieces), max(self.layout.degrees) + 1))
        for row, piece, centre, unit in zip(powers, self.pieces, self.layout.centres, units.tolist(), strict=True):
            row[: len(piece.coefficients)] = piece.powers(centre, unit)
        return PolynomialPieces(self.layout.breaks, np.array(self.layout.centres), units, powers)

    @lazy
    def _columns(self) -> list[slice]:
        """The positions of each piece's coordinates."""
        return [slice(*ends) for ends in pairwise(np.cumsum([0, *np.add(self.layout.degrees, 1)]).tolist())]

    def _owners(self, x: Array) -> Positions:
        return np.searchsorted(self.layout.breaks, x, "right")


def fit_split(sample: Sample, layout: Layout, loss: Loss) -> Solution:
    """Return the best polynomial for each piece."""
    pieces, pinned = [], set[int]()
    for piece, (rows, degree) in enumerate(zip(layout.rows(sample.x), layout.degrees, strict=True), 1):
        if len(np.unique(sample.x[rows])) <= degree:
            raise InputError(
                f"Piece {piece} has too few of these rows for its degree of {degree}. The pieces were chosen on all "
                "rows, and stay in place; to fit a part of the range, make that the fit's range of x."
            )
        solution = fit_polynomial(sample.take(rows), degree, loss)
        assert isinstance(solution.curve, Polynomial)
        pieces.append(solution.curve)
        pinned.update(rows[list(solution.pinned)].tolist())
    return Solution(SplitPolynomial(layout, tuple(pieces)), pinned=tuple(sorted(pinned)))


def _rows_for(rows: Positions, sample: Sample) -> Sample:
    if not len(rows):
        raise InputError("One of the pieces has no rows.")
    return sample.take(rows)
