"""Fitting all of a study's series together, as shared parameters and the test of a difference need."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.specification import Specification
from leastwise.lazy import lazy
from leastwise.study.cache import digest, is_remembered, remember
from leastwise.study.preparing.point_set import Points
from leastwise.study.record import Range
from leastwise.study.workers import workers

if TYPE_CHECKING:
    from leastwise.fitting.groups.result import GroupedResult


@dataclass(frozen=True, eq=False)
class Together:
    """One model on every series that has points in a window, be it shown or not."""

    specification: Specification
    points: Points
    window: Range
    definitions: tuple[str, ...] = ()
    """The named quantities."""
    follow: Mapping[Any, Mapping[str, float]] | None = None
    """Earlier parameters by series, whose minimum is followed in place of a search."""

    @lazy
    def key(self) -> str:
        return digest(self.points.key, self.window, self.specification, self.definitions, self.follow)

    @property
    def is_ready(self) -> bool:
        """Whether this process has the `fits`, so that asking for them takes no time."""
        return is_remembered(("together", self.key))

    @property
    def fits(self) -> "GroupedResult":
        if isinstance(self._outcome, InputError):
            raise copy(self._outcome)
        return self._outcome

    @lazy
    def _outcome(self) -> "GroupedResult | InputError":
        """A refusal is cached as a result is, since every series asks and it may have taken a search."""
        return remember(("together", self.key), self._solve, self.points.y.nbytes * (len(self.points.predictors) + 12))

    def _solve(self) -> "GroupedResult | InputError":
        from leastwise.fitting.groups.fit import fit_groups_specified  # A study of one series need not wait for it.

        points = self.points
        assert points.groups is not None
        index = np.arange(len(points.y))[points.within(self.window)]
        try:
            return fit_groups_specified(
                self.specification,
                points.groups[index],
                definitions=self.definitions,
                follow=self.follow,
                **workers(),
                **points.columns(index),
            )
        except InputError as refusal:
            return copy(refusal)  # Without its traceback, which would keep all the work alive.
