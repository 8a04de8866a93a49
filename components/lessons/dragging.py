"""An example's ten points, which a student can drag up and down or click to leave out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from leastwise.components.edits import Edit, Number
from leastwise.data.examples import load_example
from leastwise.fitting.sample import Array
from leastwise.report.figures.parts import Trace
from leastwise.report.figures.points import point_trace
from leastwise.report.theme import Theme
from leastwise.study.edits import marks
from leastwise.study.model import Change, Study
from leastwise.study.preparing.points import select_points
from leastwise.study.presets import example_study
from leastwise.study.record import FrozenRecord
from leastwise.study.tables import load_source

ROWS, FEWEST = 10, 3
Row: TypeAlias = Annotated[int, Field(ge=1, le=ROWS)]
# A line placed by hand must be able to reach the best line through any points that a link can hold.
Slope: TypeAlias = Annotated[float, Field(ge=-500, le=500)]
Intercept: TypeAlias = Annotated[float, Field(ge=-5000, le=5000)]


class PointMove(NamedTuple):
    """Where a point has been dragged to."""

    row: Row
    x: Number
    y: Number


@cache
def example_columns(name: str) -> tuple[Array, Array]:
    x, y = (column.to_numpy() for _, column in load_example(name).frame.items())
    return x, y


@dataclass(frozen=True)
class Dragged:
    """The points as the student has left them. `x` and `y` are those that are kept."""

    every_x: Array
    every_y: Array
    kept: NDArray[np.bool_]

    @property
    def x(self) -> Array:
        return self.every_x[self.kept]

    @property
    def y(self) -> Array:
        return self.every_y[self.kept]

    def traces(self, theme: Theme) -> list[Trace]:
        rows = np.arange(1, ROWS + 1)
        return [
            point_trace(self.every_x[chosen], self.every_y[chosen], rows[chosen], kept, theme.ink, 10, theme)
            for kept, chosen in [(True, self.kept), (False, ~self.kept)]
        ]


class Draggable(FrozenRecord):
    """The part of a lesson's state that says what was done to its points."""

    heights: tuple[tuple[Row, Annotated[float, Field(ge=-100, le=100)]], ...] = Field((), max_length=ROWS)
    """The new y of each point that was dragged."""
    left_out: tuple[Row, ...] = ()

    @model_validator(mode="after")
    def _some_remain(self) -> Self:
        if len(self.left_out) > ROWS - FEWEST:
            raise ValueError(f"At least {FEWEST} points have to stay; click a hollow one to bring it back")
        return self

    def marked_study(self, example: str) -> Study:
        study = example_study(example)
        changes = [Change(row=row, column=study.y, value=height) for row, height in self.heights]
        return study.replace(changes=changes, excluded=self.left_out)

    def with_marks_of(self, study: Study) -> Self:
        heights = sorted((change.row, change.value) for change in study.changes)
        return self.replace(heights=heights, left_out=study.excluded)

    def points(self, example: str) -> Dragged:
        (x, y), heights, rows = example_columns(example), dict(self.heights), range(1, ROWS + 1)
        dragged = [heights.get(row, y[row - 1]) for row in rows]
        return Dragged(x, np.array(dragged), np.array([row not in self.left_out for row in rows]))


def dragging_edits(example: Callable[[Any], str], low: float, high: float) -> dict[str, Edit]:
    """Return the edits of a state's points, which are the workbench's, but for y staying between low and high."""

    def toggle(state: Draggable, row: int) -> Draggable:
        study = state.marked_study(example(state))
        return state.with_marks_of(marks.toggle_row(study, select_points(study, load_source(study.source)), row))

    def move(state: Draggable, to: PointMove) -> Draggable:
        study = state.marked_study(example(state))
        height = round(min(max(to.y, low), high), 2)
        return state.with_marks_of(marks.set_cells(study, load_source(study.source), {(to.row, study.y): height}))

    return {"toggle": Edit(toggle, Row), "move": Edit(move, PointMove)}
