"""Plots for choosing a model: error against degree, and forecasts against what happened."""

from typing import Any

import numpy as np

from leastwise.fitting.inference.sweep import DegreeSweep
from leastwise.report.figures.parts import Figure, axis, curve, figure, markers, with_legend
from leastwise.report.figures.scale import Scale
from leastwise.report.figures.thinning import thin
from leastwise.report.sections.subfit import SubfitReport
from leastwise.report.theme import PALETTE, Pen, Theme
from leastwise.study.axis import Axis


def sweep_figure(sweep: DegreeSweep, theme: Theme) -> Figure:
    pens = {"Training": Pen(theme.muted, (6, 4)), "Leave-one-out": Pen(PALETTE[0])}
    style: dict[str, Any] = {"width": 2, "mode": "lines+markers", "hoverinfo": "x+y", "customdata": sweep.degrees}
    traces = [
        curve(sweep.degrees, errors, pen, theme, name, **style)
        for (name, pen), errors in zip(pens.items(), (sweep.training, sweep.leave_one_out), strict=True)
    ]
    best = [sweep.best]
    traces.append(
        markers(best, sweep.leave_one_out[best], PALETTE[1], theme, "Best", 15, "circle-open", customdata=best)
    )
    errors = Scale.around(
        Axis("RMS error (E2)"), True, np.append(sweep.training, sweep.leave_one_out), margin=0.1
    ).layout(theme)
    return with_legend(figure(traces, theme, xaxis=axis("Degree", theme), yaxis=errors), theme)


def backtest_figure(each: SubfitReport, theme: Theme) -> Figure:
    subfit, points, view = each.subfit, each.run.points, each.run.study.view
    x, y = points.x[subfit.index], points.y[subfit.index]
    shown = thin(x, y, 1000)
    across = Scale.around(points.x_axis, view.log_x, x[shown])
    traces = [markers(across.plotted(x[shown]), y[shown], theme.muted, theme, "Data", 4)]
    pen = Pen(each.pen.colour)
    for number, fold in enumerate(each.backtest.folds):
        some = slice(None, None, len(fold.x) // 200 + 1)
        ahead = across.plotted(points.x_axis.positions(fold.x[some]))
        mode = "lines+markers" if len(fold.x) < 5 else "lines"
        traces.append(curve(ahead, fold.forecast[some], pen, theme, "" if number else "Forecasts", mode=mode))
    up = Scale.around(points.y_axis, view.log_y, y[shown], margin=0.25)
    return with_legend(figure(traces, theme, xaxis=across.layout(theme), yaxis=up.layout(theme)), theme)
