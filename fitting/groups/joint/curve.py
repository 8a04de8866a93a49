"""One series' curve as a part of a joint fit, so that intervals, profiles and resampling serve it as they serve any.

Its parameters and its equation are that series' own. Given rows that name their `SERIES`, it is the curve of each row's
series. Its coordinates are those of a few series and the shared ones. The other series are absorbed: their parameters
follow the shared ones as a refit would to first order, so the work stays in proportion to the rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.curve import UNDEFINED
from leastwise.fitting.groups.joint.minimum import drawn, nearest, settled
from leastwise.fitting.groups.joint.objective import Objective, ordinary
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import Noise
from leastwise.fitting.options import OPEN
from leastwise.fitting.sample import SERIES, Array, Mask, Positions, Predictors, Sample
from leastwise.fitting.solvers.local.wrapped import Wrapped
from leastwise.lazy import lazy


@dataclass(frozen=True, eq=False)
class JointCurve(Wrapped):
    """The curve of one series, which is the `inner` one, with the values of all series."""

    objective: Objective
    values: Array
    explicit: Positions
    """The series that have coordinates. The last is the one whose curve this is."""
    response: Array
    """For each series, how its own coordinates follow the shared ones."""
    held: frozenset[str] = frozenset()

    @property
    def linear(self) -> bool:  # type: ignore[override]
        return self.inner.linear and not self.objective.noise.logarithmic

    @property
    def nonlinear(self) -> Mapping[str, float]:
        return {name: size for name, size in self.inner.nonlinear.items() if name not in self.held}

    @lazy
    def slots(self) -> Positions:
        """For each explicit series, where each of its values stands among the coordinates; -1 if it is held."""
        is_shared = self.objective.model.is_shared
        fresh = np.tile(~is_shared, (len(self.explicit), 1))
        fresh[-1] = ~self._is_held
        slots = np.where(fresh, fresh.cumsum().reshape(fresh.shape) - 1, -1)
        return np.where(is_shared, slots[-1], slots)

    @property
    def coordinates(self) -> Array:
        coordinates = np.empty(self.slots.max(initial=-1) + 2)
        coordinates[self.slots] = self.values[self.explicit]
        return coordinates[:-1]

    @np.errstate(all="ignore")
    def at(self, coordinates: Array) -> Self:
        moved = np.where(self.slots < 0, self.values[self.explicit], np.append(coordinates, 0)[self.slots])
        return self._with(self.explicit, moved)

    @np.errstate(all="ignore")
    def evaluate(self, predictors: Predictors) -> Array:
        return (self.objective.model.curves(self.values) if SERIES in predictors else self.inner).evaluate(predictors)

    @np.errstate(all="ignore")
    def jacobian(self, predictors: Predictors) -> Array:
        if SERIES not in predictors:
            return self.widened(self.inner.jacobian(predictors))
        model, series = self.objective.model, np.asarray(predictors[SERIES], np.intp)
        narrow = model.curves(self.values).jacobian(predictors)
        slots = np.tile(np.where(model.is_shared, self.slots[-1], -1), (len(self.values), 1))
        slots[self.explicit] = self.slots
        if (absorbed := ~np.isin(series, self.explicit)).any():
            followed = np.einsum("ij,ijk->ik", narrow[:, ~model.is_shared], self.response[series])
            narrow[:, model.is_shared] += np.where(absorbed[:, None], followed, 0)
        return self._spread(narrow, slots[series])

    def of_all_series(self) -> dict[str, Array]:
        """Return each parameter's value in every series."""
        return self.objective.model.params(self.values)

    def params_jacobian(self) -> Array:
        return self.widened(self.inner.params_jacobian())

    def widened(self, narrow: Array, which: int | Positions = -1) -> Array:
        """Return rows of derivatives by the values of one explicit series, or of one each, as by the coordinates."""
        return self._spread(narrow, np.broadcast_to(self.slots[which], narrow.shape))

    @np.errstate(all="ignore")
    def holding(self, name: str, value: float) -> Self:
        curve, model = self, self.objective.model
        low, high = self.bounds.get(name, OPEN)
        if name not in model.names or not low <= value <= high:
            raise InputError(f"{name} cannot be held at {value:g}; choose a parameter, within its bounds.")
        if (plain := model.with_plain([name])) is not model:
            objective, values = replace(self.objective, model=plain), plain.values(model.params(self.values))
            blocks = objective.blocks(objective.linearised(values).columns)
            inner = plain.curve(values[self.explicit[-1]], objective.of_series(self.explicit[-1:]).sample)
            curve = replace(self, inner=inner, objective=objective, values=values, response=blocks.response)
        # No other value follows, since over a long way the response of the minimum would lead it astray.
        column, values = plain.names.index(name), curve.values.copy()
        values[slice(None) if plain.is_shared[column] else self.explicit[-1], column] = value
        return replace(curve, inner=curve.inner.at(values[self.explicit[-1]]), values=values, held=self.held | {name})

    @np.errstate(all="ignore")
    def redrawn(self) -> Self:
        """Return the best of some curves of quite other shapes, with the same values held."""
        objective, every = self.objective, np.arange(len(self.values))
        starts = np.array(drawn(objective, self.values, self._held_among(every), 16))
        if not self._is_held[objective.model.is_shared].all():
            return self._with(every, starts[0])
        # Nothing ties the series together now, so each takes the shape that suits it.
        return self._with(every, starts[np.argmin([objective.misfits(start) for start in starts], axis=0), every])

    def crossings(self, name: str, sample: Sample) -> Array:
        if SERIES in sample.predictors and name not in self.objective.model.shared:
            sample = sample.take(sample.predictors[SERIES] == self.explicit[-1])
        return self.inner.crossings(name, ordinary(sample))

    @np.errstate(all="ignore")
    def refit(self, sample: Sample, loss: Loss) -> Self:
        """Return the nearest joint minimum on rows that are in order of their series."""
        model, noise = self.objective.model, Noise(logarithmic=self.objective.noise.logarithmic)
        if noise.logarithmic:
            y = np.exp(sample.y)
            sample = replace(sample, y=y, sigma=None if sample.sigma is None else sample.sigma * y)
        present: Any = np.unique(sample.predictors[SERIES])
        objective = Objective(model, sample, noise, loss).of_series(present)
        held = self._held_among(present)
        starts = self.values[present], settled(objective, self.values[present], held)
        start = min(starts, key=lambda values: np.fmin(objective.size(values), np.inf))
        values = nearest(objective, start, held, 1e-10).values
        if not objective.size(values) < np.inf:
            raise InputError(UNDEFINED)
        return self._with(present, values)

    @property
    def _is_held(self) -> Mask:
        return np.array([name in self.held for name in self.objective.model.names], dtype=bool)

    def _held_among(self, series: Positions) -> Mask:
        return np.asarray(self._is_held & (self.objective.model.is_shared | (series == self.explicit[-1])[:, None]))

    def _spread(self, narrow: Array, slots: Positions) -> Array:
        wide = np.zeros((len(narrow), self.slots.max(initial=-1) + 2))
        np.put_along_axis(wide, slots, narrow, axis=1)
        return wide[:, :-1]

    def _with(self, series: Positions, moved: Array) -> Self:
        """Return the curve with these values for some series. The others follow the shared ones."""
        model, values = self.objective.model, self.values.copy()
        moved, is_shared = np.clip(moved, model.problem.low, model.problem.high), model.is_shared
        values[:, ~is_shared] += self.response @ (moved[0] - values[0])[is_shared]
        values[:, is_shared], values[series] = moved[0, is_shared], moved
        values = np.clip(values, model.problem.low, model.problem.high)
        return replace(self, inner=self.inner.at(values[self.explicit[-1]]), values=values)
