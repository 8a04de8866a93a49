"""What a study's plot looks at: its two scales, and the points that are drawn."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import count
from leastwise.fitting.sample import Array
from leastwise.report.figures.scale import Scale
from leastwise.report.figures.thinning import thin
from leastwise.study.axis import Axis
from leastwise.study.cache import remember
from leastwise.study.model import Study
from leastwise.study.preparing.point_set import Points
from leastwise.study.preparing.stretches import in_stretches
from leastwise.study.record import OPEN, Range, limits
from leastwise.study.subfits import StudyRun, Subfit

MOST_DRAWN = 12_000
_LEAST_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Scene:
    across: Array
    """Each point's x, or its fitted value where there are several predictors."""
    x: Scale
    y: Scale
    kept: NDArray[np.intp]
    """The positions of the points that are drawn filled."""
    left_out: NDArray[np.intp]
    notes: tuple[str, ...]


def study_scene(run: StudyRun, points: Points | None = None) -> Scene:
    """Return the scene of the points that are fitted, or of these."""
    view, points = run.study.view, points or run.points
    against = run.focus if len(points.predictors) > 1 else None
    shown = view.log_x, view.log_y, view.zoom_x, view.zoom_y, view.extend_to, run.hides_series and list(run.shown)
    followed = followed_range(run)
    key = "scene", points.key, repr(shown), followed, against and (against.key, against.pick)
    return remember(key, lambda: _scene(run, points, against, followed), points.y.nbytes)


def has_range(study: Study) -> bool:
    """Return whether the plot has some x, at one end or the other, that no fit's range takes in."""
    return len(study.x) == 1 and any(all(fit.window[end] is not None for fit in study.fits) for end in (0, 1))


def followed_range(run: StudyRun) -> Range:
    """Return the range of x that is fitted, if the plot keeps to it, or else an open one.

    Unless the view says otherwise, the plot does so once the range would be squeezed into a corner of it.
    """
    view, points = run.study.view, run.points
    if view.follow_window is False or not has_range(run.study) or not run.fitted:
        return OPEN
    low, high = min(each.extent[0] for each in run.fitted), max(each.extent[1] for each in run.fitted)
    within = np.concatenate([points.stops[(points.stops > low) & (points.stops < high)], [low, high]])
    whole, part = (Scale.with_zero(points.x_axis, view.log_x, each) for each in (points.stops, within))
    is_squeezed = part.high - part.low < _LEAST_SHARE * (whole.high - whole.low)
    return (low, high) if low < high and (view.follow_window or is_squeezed) else OPEN


def _scene(run: StudyRun, points: Points, against: Subfit | None, followed: Range) -> Scene:
    view, shown = run.study.view, points.among(run.shown)
    own = shown if run.hides_series else slice(None)
    if against is None:
        across, x_axis = points.x, points.x_axis
        extent = across[own]
    else:
        across = against.result.predict(points.arguments(slice(None)))
        extent = across[own]
        x_axis = Axis(f"Fitted {points.y_axis.label}")
    extent = np.append(extent, points.bins.edges) if points.bins else extent
    if followed != OPEN:
        extent = np.append(extent[in_stretches(extent, [followed])], limits(followed))
    if against is None and view.extend_to is not None:
        extent = np.append(extent, view.extend_to)
    has_place_for_zero = against is None and not points.bins
    x = (Scale.with_zero if has_place_for_zero else Scale.around)(x_axis, view.log_x, extent, view.zoom_x)
    in_view = x.holds(across) & shown
    # A stretch is often left out for a line that dwarfs the rest.
    scaled = in_view if points.in_stretch is None else in_view & ~points.in_stretch
    scaled = scaled if scaled.any() else in_view
    heights = np.append(points.y[scaled], 0) if points.bins else points.y[scaled]
    if points.sigma is not None:
        heights = np.concatenate([heights, heights - points.sigma[scaled], heights + points.sigma[scaled]])
    y = Scale.around(points.y_axis, view.log_y, heights, view.zoom_y, margin=0.07)
    notes = [
        f"{count(hidden, 'point')} with {name} {'<' if scale.zero else '≤'} 0 cannot be drawn on a log axis; "
        "the fit is not affected."
        for name, scale, values in [("x", x, across), ("y", y, points.y)]
        if scale.log and (hidden := int((scale.placed(values[own]) <= 0).sum()))
    ]
    if shown.sum() <= MOST_DRAWN:
        kept, left_out = np.flatnonzero(shown & points.kept), np.flatnonzero(shown & ~points.kept)
        return Scene(across, x, y, kept, left_out, tuple(notes))

    in_view &= y.holds(points.y)
    kept, left_out = (
        chosen[thin(x.screen(across[chosen]), y.screen(points.y[chosen]), most)]
        for chosen, most in [
            (np.flatnonzero(in_view & points.kept), MOST_DRAWN),
            (np.flatnonzero(in_view & ~points.kept), MOST_DRAWN // 4),
        ]
    )
    if (drawn := len(kept) + len(left_out)) < (visible := int(in_view.sum())):
        notes.append(
            f"The plot is thinned to {drawn:,} of {visible:,} points, extremes included; "
            "zoom in for more. The fit uses every row."
        )
    return Scene(across, x, y, kept, left_out, tuple(notes))
