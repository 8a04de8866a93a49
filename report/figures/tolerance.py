"""The plot of a fit to a tolerance: the largest error against the degree."""

import numpy as np

from leastwise.fitting.tolerance import ToleranceOutcome
from leastwise.report.figures.parts import Figure, Trace, axis, curve, figure, markers, with_legend
from leastwise.report.figures.scale import Scale
from leastwise.report.numbers import show
from leastwise.report.theme import PALETTE, Pen, Theme
from leastwise.study.axis import Axis

TITLE = "Largest error against degree"
LIMIT_DASHES = (6, 4)


def degrees_figure(outcome: ToleranceOutcome, unit: str, theme: Theme) -> Figure:
    tolerance, (degrees, errors, swings) = outcome.asked.error, map(np.array, zip(*outcome.trials, strict=True))
    # An exact fit has no place on a logarithmic axis, so it stands at the bottom.
    shown = np.maximum(errors, tolerance / 1000)
    hover: Trace = {"text": [*map(show, errors)], "hovertemplate": "Degree %{x}: %{text}<extra></extra>"}
    ends = [-0.5, len(degrees) - 0.5]
    traces = [
        curve(
            degrees, shown, Pen(PALETTE[0]), theme, width=2, mode="lines+markers", uid="errors", hoverinfo="y", **hover
        )
        | {"marker": {"color": PALETTE[0], "size": 6}},
        curve(ends, [tolerance] * 2, Pen(theme.muted, LIMIT_DASHES), theme, "Tolerance", 1.5, uid="tolerance"),
    ]
    if len(outcome.pieces) == 1:
        chosen, name = [outcome.pieces[0].degree], "Chosen" if outcome.met else "Closest"
        traces.append(markers(chosen, shown[chosen], PALETTE[1], theme, name, 15, "circle-open", hoverinfo="skip"))
    if swings.any():
        name = "Swings between rows"
        traces.append(markers(degrees[swings], shown[swings], theme.ink, theme, name, 9, "x", hoverinfo="skip"))
    label = f"Largest error ({unit})" if unit else "Largest error"
    up = Scale.around(Axis(label), True, np.append(shown, tolerance), margin=0.1).layout(theme)
    across = axis("Degree of one polynomial", theme, type="linear", range=ends, dtick=1 if len(degrees) < 14 else 5)
    return with_legend(figure(traces, theme, xaxis=across, yaxis=up), theme)
