"""The fits of one model to many series."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from leastwise.errors import InputError, join, join_some
from leastwise.fitting.equation import finite
from leastwise.fitting.extensions import FitExtensions
from leastwise.fitting.groups.differ import Fitted, differ
from leastwise.fitting.groups.difference import Difference
from leastwise.fitting.groups.fits import ERRORS, Fits, Progress
from leastwise.fitting.groups.joint.fits import JointFits
from leastwise.fitting.groups.rows import GroupedRows
from leastwise.fitting.inference.criteria import aicc
from leastwise.fitting.inference.quantities import Scope
from leastwise.fitting.inference.uncertainty import read_level
from leastwise.fitting.losses.families import trials_of
from leastwise.fitting.means import p_mean
from leastwise.fitting.metrics import NORMS, r_squared
from leastwise.fitting.result import Result
from leastwise.fitting.specification import Specification
from leastwise.lazy import lazy


class UnknownGroupError(InputError, KeyError):
    """A label that no series has."""

    __str__ = InputError.__str__


@dataclass(frozen=True, eq=False, repr=False)
class GroupedResult(FitExtensions, Mapping[Hashable, Result]):
    """What `fit_groups` returns: each series' result by its label, in order of appearance."""

    specification: Specification
    rows: GroupedRows
    fits: Fits
    definitions: tuple[str, ...] = ()

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __getitem__(self, label: Hashable) -> Result:
        """Return one series' result. If it could not be fitted, an `InputError` says why."""
        return self.fits.result(self._position(label))

    def __contains__(self, label: object) -> bool:
        return isinstance(label, Hashable) and label in self.rows.labels

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.rows.labels)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def shared(self) -> tuple[str, ...]:
        return self.specification.shared

    @property
    def table(self) -> pd.DataFrame:
        """A row for each series: each parameter and named quantity, NAME_stderr, rows, errors and problem."""
        return self._table.copy()

    @lazy
    def units(self) -> dict[str, str]:
        """The unit of each parameter and named quantity of the table; "" where none is known."""
        units = {name: "" for name in self._table if f"{name}_stderr" in self._table}
        # The first series that has each column tells its unit.
        for position in np.unique(self._table[list(units)].notna().to_numpy().argmax(axis=0)).tolist():
            with suppress(InputError):
                result = self.fits.result(position)
                named = {each.name: each.unit for each in Scope(result, self.definitions).quantities()}
                units |= {name: unit for name, unit in (named | result.units).items() if unit and name in units}
        return units

    @lazy
    def metrics(self) -> dict[str, float | None]:
        """The errors of all series that have a fit, taken together, and their rows as `n`.

        A joint fit also has its `dof` and `aicc`, and whatever else its loss and noise give one fit.
        """
        if isinstance(self.fits, JointFits):
            whole = self.fits.result_among(np.zeros(1, np.intp)).whole
            return {"n": whole.n, **whole.metrics, "dof": self.fits.joint.dof, "aicc": aicc(whole)}
        residuals = self.fits.residuals()
        if not (fitted := ~np.isnan(residuals)).any():
            return {"n": 0, **dict.fromkeys(ERRORS)}
        y, residuals = (self.rows.sample.y / trials_of(self.rows.sample))[fitted], residuals[fitted]
        sizes = {name: p_mean(residuals, p) for name, p in NORMS.items()}
        return {"n": len(y), **sizes, "rss": float(residuals @ residuals), "r2": finite(r_squared(residuals, y))}

    def differ(
        self,
        name: str | Sequence[str] | None = None,
        level: float = 0.95,
        among: Sequence[Hashable] | None = None,
        *,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> Difference:
        """Test one value for all series against one for each, with all else shared or separate as it is here.

        Args:
            name: A parameter, a list of them, or a named quantity. With none, the test is of the whole curve.
            level: The chance with which the intervals of the differences and ratios hold.
            among: The labels of the series to compare in pairs, if not the first 24. The test is always of all.
            executor, progress: As for `fit_groups`, for the joint fits that the test makes.

        Raises:
            InputError: There is no such test; the message says why.
        """
        if among is not None and (isinstance(among, str) or not isinstance(among, Iterable)):
            raise InputError(f"among must be a list of labels, not {among!r:.40}.")
        positions = None if among is None else list(dict.fromkeys(map(self._position, among)))
        fitted = Fitted(self.specification, self.rows, self.fits, self.definitions, executor, progress)
        return differ(fitted, read_names(name or None, "What is compared"), read_level(level), positions)

    def __repr__(self) -> str:
        sharing = f", sharing {join(self.shared)}" if self.shared else ""
        title = f"{self.specification.model.name} by {self.specification.method}, on {len(self):,} series{sharing}"
        return "\n".join([title, repr(self._table), *self.rows.conversion.notes])

    def _position(self, label: Hashable) -> int:
        if label not in self:
            known = join_some(self.rows.labels.to_numpy(object), name=lambda each: f"{each!r:.40}")
            raise UnknownGroupError(f"There is no group {label!r:.40}; there are {known}.")
        return self.rows.position(label)

    @lazy
    def _table(self) -> pd.DataFrame:
        return self.fits.table().set_axis(self.rows.labels)


def read_names(given: Any, role: str) -> tuple[str, ...]:
    """Return one name, several or none, each once."""
    names = [given] if isinstance(given, str) else () if given is None else given
    if not isinstance(names, Collection) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{role} must be a name or a list of names, such as ['y0', 'y1'], not {given!r:.40}.")
    return tuple(dict.fromkeys(names))
