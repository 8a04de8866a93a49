"""The controls of the active fit's window on x: a slider over the data's own values, and a field for each end."""

from typing import Any

import numpy as np
from dash import html

from leastwise.components.controls import slider, switch, text
from leastwise.components.parts import when
from leastwise.components.workbench.context import Workbench, points_of, x_axis_of
from leastwise.report.figures.scene import has_range
from leastwise.study.edits.choices import without_zoom
from leastwise.study.labels import window_label
from leastwise.study.model import Study
from leastwise.study.preparing.points import Points


def _thumbs(study: Study, points: Points) -> list[int]:
    low, high = study.fit.window
    last = len(points.stops) - 1
    first = 0 if low is None else min(int(np.searchsorted(points.stops, low)), last)
    return [first, last if high is None else max(int(np.searchsorted(points.stops, high, "right")) - 1, first)]


def _slide(study: Study, thumbs: tuple[int, int]) -> Study:
    """An end that was typed between two stops stays as it is until its own thumb moves."""
    points = points_of(study)
    limits = 0, len(points.stops) - 1
    moved = [min(max(thumb, 0), limits[1]) for thumb in thumbs]
    ends = [
        end if new == old else None if new == limit else float(points.stops[new])
        for new, old, end, limit in zip(moved, _thumbs(study, points), study.fit.window, limits, strict=True)
    ]
    return study.with_fit(window=ends)


def _end_field(name: str, label: str, end: int) -> Any:
    """`end` is 0 for the start of the window, and -1 for its end."""

    def type_end(study: Study, typed: str) -> Study:
        ends = list(study.fit.window)
        ends[end] = x_axis_of(study).parse(typed)
        return study.with_fit(window=ends)

    def limit(workbench: Workbench) -> str:
        return "" if workbench.refusal else workbench.x_axis.text(workbench.run.points.stops[end], 7)

    return text(
        name,
        label,
        lambda workbench: workbench.x_axis.text(workbench.study.fit.window[end]),
        type_end,
        placeholder=limit,
    )


def _follow(study: Study, on: bool) -> Study:
    return (without_zoom(study) if on else study).with_view(follow_window=on)


RANGE_SLIDER = slider(
    "window",
    "Range of x",
    lambda workbench: _thumbs(workbench.study, workbench.run.points),
    _slide,
    lambda workbench: window_label(workbench.run.points.x_axis, workbench.study.fit.window),
    ends=True,
    min=0,
    max=lambda workbench: max(len(workbench.run.points.stops) - 1, 1),
    disabled=lambda workbench: len(workbench.run.points.stops) < 2,
)
RANGE_ENDS = html.Div([_end_field("from", "From", 0), _end_field("to", "To", -1)], className="pair")
FOLLOW = when(
    "ranged",
    lambda workbench: has_range(workbench.study),
    switch(
        "follow-window", "Zoom the plot to this range", lambda workbench: workbench.is_following, _follow, size="xs"
    ),
)
