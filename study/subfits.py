"""What comes of running a study: a subfit for each fit, norm and series that is shown."""

from dataclasses import dataclass

import numpy as np

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array, Index
from leastwise.lazy import lazy
from leastwise.study.fit import DEFAULT_NORM, Fit, Norm
from leastwise.study.joint import Together
from leastwise.study.model import Study
from leastwise.study.preparing.points import Points, drawn_points
from leastwise.study.preparing.series import shown_series
from leastwise.study.preparing.table import PreparedTable, prepare_table


@dataclass(frozen=True, eq=False)
class Subfit:
    """One fit in one norm on one group: its answers, or why it has none."""

    fit: Fit
    position: int
    """The fit's position in the study."""
    norm: Norm
    group: str | None
    label: str
    index: Index
    """The positions of the points that were fitted."""
    key: str
    """A cache key, which is the same for the same answer in any process."""
    answers: tuple[Result, ...] = ()
    """The best answer, then the others."""
    extent: tuple[float, float] = (0.0, 0.0)
    """The least and greatest x that was fitted."""
    problem: str = ""
    problem_kind: type[InputError] | None = None
    """It tells which control the problem should stand beside."""
    provisional: bool = False
    """Whether it only follows an earlier minimum, or takes some of the rows, and is to be replaced."""
    together: Together | None = None
    """The joint fit that the answer is part of, if it is."""

    @property
    def name(self) -> str:
        """A name that stays the same while the fit is edited."""
        return subfit_name(self.fit, self.norm, self.group)

    @property
    def kind(self) -> tuple[int, Norm]:
        """Its fit's position and its norm, which it has in common with the subfits of the other series."""
        return self.position, self.norm

    @property
    def shared(self) -> tuple[str, ...]:
        """The parameters that have one value for this series and all others."""
        return () if self.group is None else self.fit.shares

    @property
    def pick(self) -> int:
        pick = self.fit.picks.get(self.norm, 0)
        return pick if pick < len(self.answers) and self.group is None else 0

    @property
    def result(self) -> Result:
        if not self.answers:
            raise InputError(self.problem)
        return self.answers[self.pick]

    def weights(self, points: int) -> Array | None:
        """Return a robust fit's weight for each of so many points, with NaN for those that it was not given."""
        weights = np.full(points, np.nan) if self.answers and self.result.solution.weighing else None
        # A preview of a long table has only some of the rows.
        if weights is not None and len(weights[self.index]) == self.result.n:
            weights[self.index] = self.result.weights
        return weights


@dataclass(frozen=True, eq=False)
class StudyRun:
    study: Study
    table: Table
    """The table as it is stored, without the study's changes."""
    points: Points
    """The points of all series, be they shown or not."""
    subfits: tuple[Subfit, ...]

    @lazy
    def shown(self) -> dict[str, int]:
        """The series that are drawn and have subfits, each with the number of its colour."""
        return shown_series(self.study.view, self.points)

    @property
    def hides_series(self) -> bool:
        return self.points.series is not None and len(self.shown) < len(self.points.series)

    @lazy
    def prepared(self) -> PreparedTable:
        """The table that has every column which the study names."""
        return prepare_table(self.study, self.table)

    @lazy
    def drawn(self) -> Points:
        return drawn_points(self.study, self.table) if self.study.view.draw else self.points

    @lazy
    def fitted(self) -> tuple[Subfit, ...]:
        return tuple(subfit for subfit in self.subfits if subfit.answers)

    @property
    def why_unfitted(self) -> str:
        """The reason that nothing is `fitted`, if nothing is."""
        return self.subfits[0].problem if self.subfits else "The study has no method switched on."

    @lazy
    def focus(self) -> Subfit | None:
        """The subfit to give details of: the chosen one, or else least squares of the active fit."""
        view = self.study.view
        return min(
            self.fitted,
            key=lambda subfit: (subfit.name != view.focus, subfit.position != view.active, subfit.norm != DEFAULT_NORM),
            default=None,
        )


def subfit_name(fit: Fit, norm: Norm, group: str | None) -> str:
    return f"{fit.id}:{norm}" + ("" if group is None else f":{group[:200]}")
