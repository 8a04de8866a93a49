"""What the gestures on the plot do to the study: a click, a drag, a lasso, a stretch, a zoom and a turn."""

import math
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from leastwise.components.edits import Action, Edit, Number
from leastwise.components.workbench.context import Workbench, table_of, x_axis_of
from leastwise.fitting.sample import Mask
from leastwise.report.figures.scene import study_scene
from leastwise.study.axis import Axis
from leastwise.study.edits import marks
from leastwise.study.edits.moving import move_point
from leastwise.study.edits.stretches import leave_out_stretch
from leastwise.study.model import MAX_CORNERS, Region, Study
from leastwise.study.preparing.point_set import PointName, Points
from leastwise.study.preparing.points import drawn_points
from leastwise.study.preparing.regions import inside
from leastwise.study.preparing.series import shown_series
from leastwise.study.run import run_study
from leastwise.study.view import Eye


class Lasso(BaseModel):
    """The `lassoPoints` of plotly's selection. Dates are text."""

    x: list[Number | str]
    y: list[Number]


class Move(NamedTuple):
    """Where a point has been dragged to."""

    point: PointName
    x: Number
    y: Number


class Zoom(BaseModel):
    """Plotly's `relayoutData`, in which a logarithmic axis has powers of ten. A double click sets no range."""

    left: Number | str | None = Field(None, alias="xaxis.range[0]")
    right: Number | str | None = Field(None, alias="xaxis.range[1]")
    bottom: Number | None = Field(None, alias="yaxis.range[0]")
    top: Number | None = Field(None, alias="yaxis.range[1]")


def _points(study: Study) -> Points:
    return drawn_points(study, table_of(study))


def _plotted_axis(study: Study) -> Axis:
    return x_axis_of(study) if len(study.x) == 1 else Axis("")


def _lasso(workbench: Workbench, lasso: Lasso) -> None:
    study = workbench.study
    points, axis = _points(study), _plotted_axis(study)
    corners = [(axis.parse(x), y) for x, y in zip(lasso.x, lasso.y, strict=False)][:: len(lasso.x) // MAX_CORNERS + 1]
    if len(corners) < 3:
        return
    log = study.view.log_x and not axis.dates, study.view.log_y
    region = Region.check({"x": study.x[0], "y": study.y, "corners": corners, "log": log})
    chosen = _caught_off_their_x(workbench, points, region)
    workbench.state = (
        marks.toggle_region(study, points, region) if chosen is None else marks.toggle_points(study, points, chosen)
    )


def _caught_off_their_x(workbench: Workbench, points: Points, region: Region) -> Mask | None:
    """Return the points in a lasso if any is not drawn at its own x, so that the region cannot stand for them.

    That is so of fitted values, which the lasso itself will change, and of x = 0 on a logarithmic axis.
    """
    study, zero = workbench.study, workbench.session.drawn_zero
    if len(study.x) > 1:
        across = study_scene(run_study(study), points).across
    elif zero:
        across = np.where(points.x == 0, zero, points.x)
    else:
        return None
    chosen = inside(region, across, points.y) & points.among(shown_series(study.view, points))
    return None if len(study.x) == 1 and points.x[chosen].all() else chosen


def _stretch(workbench: Workbench, dragged: tuple[Number | str, Number | str]) -> None:
    """Leave out what was dragged across. Its ends get no more digits than a hand can give them."""
    study, zero = workbench.study, workbench.session.drawn_zero
    axis = _plotted_axis(study)
    low, high = sorted(axis.parse(end) or 0.0 for end in dragged)
    if len(study.x) > 1 or not 0 < (width := high - low) < math.inf:
        return
    step = (min(width, low) if study.view.log_x and low > 0 else width) / 30
    low = 0 if zero and low <= zero <= high else low
    workbench.state = leave_out_stretch(study, (axis.rounded(low, step), axis.rounded(high, step)))


def _zoom(study: Study, zoom: Zoom) -> Study:
    def ends(axis: Axis, log: bool, *plotted: float | str | None) -> list[float | None]:
        values = sorted((axis.parse(end) for end in plotted), key=lambda end: end or 0)  # The axis may be reversed.
        return [10 ** min(end, 300) if end is not None and log and not axis.dates else end for end in values]

    x = ends(_plotted_axis(study), study.view.log_x, zoom.left, zoom.right)
    y = ends(Axis(""), study.view.log_y, zoom.bottom, zoom.top)
    return study.with_view(zoom_x=study.view.zoom_x if zoom.left is None and zoom.top is not None else x, zoom_y=y)


def _move(study: Study, move: Move) -> Study:
    return move_point(study, table_of(study), *move)


POINT_EDITS = {
    "toggle": Edit(lambda study, name: marks.toggle_row(study, _points(study), name), PointName),
    "move": Edit(_move, Move),
}
GESTURES: dict[str, Edit] = {
    "lasso": Action(_lasso, Lasso),
    "stretch": Action(_stretch, tuple[Number | str, Number | str]),
    "zoom": Edit(_zoom, Zoom),
    "turn": Edit(lambda study, eye: study.with_view(eye=eye), Eye),
}
