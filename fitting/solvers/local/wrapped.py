"""Curves that wrap any other curve: its mean over bins, and its fit to ln y.

Neither is what the model's own solver minimises. So that solver gives a start, and a descent on the curve's
coordinates goes on from there. It needs only values and derivatives, and so serves every model and every loss.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import InputError, name_rows
from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import Noise, unweigh
from leastwise.fitting.sample import Array, Predictors, Sample
from leastwise.fitting.solvers.local.curve import FormulaCurve
from leastwise.fitting.solvers.local.descent import Descent, Minimum
from leastwise.fitting.solvers.local.diagnosis import UNSETTLED

C = TypeVar("C", bound=Curve)
NODES = 7
"""Gauss–Legendre nodes in each bin. They give the mean of a polynomial of degree 13 exactly."""
MOST_LIFTS = 16


@dataclass(frozen=True, eq=False)
class Wrapped(Curve):
    """A curve with the parameters and the equation of its `inner` one."""

    inner: Curve

    scale: ClassVar[Noise] = Noise()
    """It gives the scale of y on which `refit` takes its rows."""

    @property
    def origin(self) -> float:  # type: ignore[override]
        return self.inner.origin

    @property
    def linear(self) -> bool:  # type: ignore[override]
        return self.inner.linear and not self.scale.logarithmic

    @property
    def jumps(self) -> frozenset[str]:  # type: ignore[override]
        return self.inner.jumps

    @property
    def coordinates(self) -> Array:
        return self.inner.coordinates

    @property
    def params(self) -> dict[str, float]:
        return self.inner.params

    @property
    def formula(self) -> str:
        return self.inner.formula

    @property
    def bounds(self) -> Mapping[str, tuple[float, float]]:
        return self.inner.bounds

    @property
    def nonlinear(self) -> Mapping[str, float]:
        return self.inner.nonlinear

    def equation(self, digits: int | None = None) -> str:
        return self.inner.equation(digits)

    def at(self, coordinates: Array) -> Self:
        return replace(self, inner=self.inner.at(coordinates))

    def evaluate(self, predictors: Predictors) -> Array:
        return self.inner.evaluate(predictors)

    def jacobian(self, predictors: Predictors) -> Array:
        return self.inner.jacobian(predictors)

    def params_jacobian(self) -> Array:
        return self.inner.params_jacobian()

    def holding(self, name: str, value: float) -> Curve:
        inner = self.inner
        holds = isinstance(inner, Wrapped | FormulaCurve) or not inner.linear
        return replace(self, inner=inner.holding(name, value) if holds else Held.of(inner, {name: value}))

    def crossings(self, name: str, sample: Sample) -> Array:
        return self.inner.crossings(name, sample)

    def centre_of(self, name: str) -> float:
        return self.inner.centre_of(name)

    def pole(self) -> float | None:
        return self.inner.pole()

    def refit(self, sample: Sample, loss: Loss) -> Self:
        return self.descend(sample, loss, tolerance=1e-12)[0]

    @np.errstate(all="ignore")
    def descend(self, sample: Sample, loss: Loss, tolerance: float = 1e-19) -> tuple[Self, Minimum]:
        """Return the nearest optimum, and how the descent ended."""
        problem = _Coordinates(self)
        # A coordinate that scales the curve has the size at which it would change ln y by about 1.
        scaling = self.scale.gradient(self, sample.predictors).T[problem.split : problem.heights]
        sizes = np.append(np.nan_to_num(np.mean(scaling**2, axis=1) ** -0.5, posinf=1), [*self.nonlinear.values()])
        found = Descent(problem, sample, loss, sizes).run(self.coordinates, tolerance=tolerance)
        if found.loss == np.inf:
            undefined = ~np.isfinite(self.jacobian(sample.predictors).sum(axis=1) + self.evaluate(sample.predictors))
            where = f"around x = {sample.x[undefined.argmax()]:g}"
            raise InputError(f"The model is undefined {where}; leave that part of the range out.")
        return self.at(found.point), found


@dataclass(frozen=True, eq=False)
class Averaged(Wrapped):
    """The mean of a curve over the bin of this `width` around each x."""

    width: float

    def evaluate(self, predictors: Predictors) -> Array:
        return self._mean(self.inner.evaluate, predictors)

    def jacobian(self, predictors: Predictors) -> Array:
        return self._mean(self.inner.jacobian, predictors)

    def crossings(self, name: str, sample: Sample) -> Array:
        return self.inner.crossings(name, Sample(predictors=self._nodes(sample.predictors), y=np.tile(sample.y, NODES)))

    def _mean(self, function: Callable[[Predictors], Array], predictors: Predictors) -> Array:
        values = function(self._nodes(predictors))
        # A Jacobian is stored column by column, so its transpose takes this shape with no copy.
        return (_WEIGHTS / 2 @ values.T.reshape(*values.shape[1:], NODES, len(values) // NODES)).T

    def _nodes(self, predictors: Predictors) -> Predictors:
        first, centres = next(iter(predictors.items()))
        nodes = (centres + self.width / 2 * _NODES[:, None]).ravel()
        return {name: nodes if name == first else np.tile(column, NODES) for name, column in predictors.items()}


@dataclass(frozen=True, eq=False)
class FittedToLog(Wrapped):
    """A curve that is fitted to ln y. Its values and derivatives are those of y."""

    scale = Noise(logarithmic=True)

    @np.errstate(all="ignore")
    def descend(self, sample: Sample, loss: Loss, tolerance: float = 1e-19) -> tuple[Self, Minimum]:
        """First lift the curve above 0, by direct fits in which the rows where it is not count for ever more."""
        curve, direct = self, as_direct(sample)
        for _ in range(MOST_LIFTS):
            if not (sunk := ~(curve.evaluate(sample.predictors) > 0)).any():
                return super(FittedToLog, curve).descend(sample, loss, tolerance)
            direct = replace(direct, sigma=unweigh(np.where(sunk, 0.1, 1), direct.sigma))
            curve = replace(curve, inner=curve.inner.refit(direct, loss))
        raise InputError(
            f"The model does not rise above 0 at {name_rows(sample.rows[sunk])}, so it has no logarithm there; "
            "leave those rows out, choose another model, or fit y directly."
        )


@dataclass(frozen=True, eq=False)
class Held(Wrapped):
    """A linear curve that moves only in the `directions` which leave some of its parameters at their `values`."""

    values: Mapping[str, float]
    directions: Array

    @classmethod
    def of(cls, curve: Curve, values: Mapping[str, float]) -> "Held":
        params = curve.params
        slopes = curve.params_jacobian()[[list(params).index(name) for name in values]]
        step = np.linalg.lstsq(slopes, np.array([value - params[name] for name, value in values.items()]))[0]
        return cls(curve.at(curve.coordinates + step), values, np.linalg.svd(slopes)[2][len(values) :].T)

    def holding(self, name: str, value: float) -> Curve:
        return self.of(self.inner, {**self.values, name: value})

    @property
    def coordinates(self) -> Array:
        return self.inner.coordinates @ self.directions

    def at(self, coordinates: Array) -> Self:
        return super().at(self.inner.coordinates + self.directions @ (coordinates - self.coordinates))

    def jacobian(self, predictors: Predictors) -> Array:
        return self.inner.jacobian(predictors) @ self.directions

    def params_jacobian(self) -> Array:
        return self.inner.params_jacobian() @ self.directions


class _Coordinates:
    """A wrapped curve as a descent takes it. On the scale of ln y no coordinate is linear."""

    length = 100  # A curve does not tell its own, so it counts as a long formula.

    def __init__(self, curve: Wrapped) -> None:
        self.curve, point = curve, curve.coordinates
        self.heights = len(point) - len(curve.nonlinear)
        self.split = 0 if curve.scale.logarithmic else self.heights
        self.low, self.high = curve.limits

    def padded(self, nonlinear: NDArray[Any]) -> NDArray[Any]:
        return np.append(np.zeros(self.split, nonlinear.dtype), nonlinear)

    def linearisations(self, point: Array, predictors: Predictors) -> Iterator[tuple[slice, Array]]:
        curve, scale = self.curve.at(point), self.curve.scale
        yield slice(None), np.vstack([scale.gradient(curve, predictors).T, scale.scaled(curve.evaluate(predictors))])


def as_direct(sample: Sample, near: Curve | None = None) -> Sample:
    """Return the rows of a direct fit that is, to first order `near` a curve or else the points, the fit of ln y."""
    heights = np.exp(sample.y) if near is None else near.evaluate(sample.predictors)
    return replace(sample, y=heights * (1 + sample.y - np.log(heights)), sigma=unweigh(heights, sample.sigma))


def carried_on(start: Solution, wrap: Callable[[Curve], Wrapped], sample: Sample, loss: Loss) -> tuple[Solution, float]:
    """Descend from a solution and its alternatives with each curve wrapped. Return the best, and its loss."""

    def descended(solution: Solution) -> tuple[Solution, float]:
        curve, minimum = wrap(solution.curve).descend(sample, loss)
        for name in sorted(solution.jumps):
            for moved in in_nearby_gaps(curve, name, sample):
                with suppress(InputError):
                    curve, minimum = min((curve, minimum), moved.descend(sample, loss), key=lambda end: end[1].loss)
        pinned = () if loss.quadratic else loss.pinned(minimum.residuals, len(minimum.point))
        # Where a parameter is not determined, the solver has already said why no descent comes to rest.
        converged = solution.converged if solution.undetermined else minimum.converged
        notes = [note for note in solution.notes if note != UNSETTLED or not converged]
        notes += [UNSETTLED] * (solution.converged and not converged)
        changes: dict[str, Any] = {"notes": tuple(notes), "converged": converged, "pinned": pinned, "alternatives": ()}
        return replace(solution, **changes).with_curve(curve), minimum.loss

    found = [descended(start)]
    for other in start.alternatives:
        with suppress(InputError):
            found.append(descended(other))
    # Aliases fit equally well, and the solver has put the plainest first.
    lowest = min(size for _, size in found)
    best = next(solution for solution, size in found if size <= lowest * (1 + 1e-6))
    return replace(best, alternatives=tuple(other for other, _ in found if other is not best)), lowest


def in_nearby_gaps(curve: C, name: str, sample: Sample) -> list[C]:
    """Return the curve with a jump moved, which no descent does, into each nearby gap, as far as a bin's width away."""
    crossings, value = curve.crossings(name, sample), curve.params[name]
    moves = (crossings[1:] + crossings[:-1]) / 2 - value
    own = np.eye(len(curve.coordinates))[list(curve.nonlinear).index(name) - len(curve.nonlinear)]
    return [curve.at(curve.coordinates + move * own) for move in moves[np.argsort(np.abs(moves))[: 2 * NODES + 1]]]


_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(NODES)
