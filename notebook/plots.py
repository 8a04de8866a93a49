"""A result as a plotly Figure."""

from typing import Any

import plotly.graph_objects as go

from leastwise.errors import InputError, join
from leastwise.report.figures.parts import plain, with_legend
from leastwise.report.figures.study import plot_notes, study_figure
from leastwise.report.given import report_of
from leastwise.report.theme import Theme
from leastwise.study.given import Fitted

OPTIONS = (
    *("band", "level", "method", "log_x", "log_y", "reverse_x", "zoom_x", "zoom_y", "extend_to", "slope", "surface"),
    *("draw", "shown", "title", "x_label", "y_label"),
)


def plot(fitted: Fitted, dark: bool = False, **view: Any) -> go.Figure:
    if unknown := [name for name in view if name not in OPTIONS]:
        raise InputError(f"plot has no option {unknown[0]:.40}; it has {join(['dark', *OPTIONS])}.")
    report, theme = report_of(fitted, **view), Theme(dark=dark)
    drawn = with_legend(study_figure(report.run, theme, bands=report.bands), theme)
    figure = go.Figure(drawn["data"], drawn["layout"] | {"template": "none"})
    figure.update_layout(height=460, dragmode="zoom", paper_bgcolor="#242629" if dark else "white", margin_r=24)
    figure.update_xaxes(automargin=True).update_yaxes(automargin=True)
    title, notes = report.study.view.title, [*plot_notes(report.run), *report.band_notes]
    if report.run.hides_series:
        notes.append(
            f"{len(report.run.shown)} of {len(report.given.labels):,} series are drawn; choose with shown=[…]."
        )
    if title or notes:
        subtitle = {"text": "<br>".join(map(plain, notes)), "font": {"size": 12, "color": theme.muted}}
        top = {"x": 0, "xref": "paper", "y": 1, "yanchor": "top", "pad": {"t": 24}}
        figure.update_layout(title={"text": plain(title) or " ", "subtitle": subtitle, **top})
        figure.update_layout(margin_t=72 + 16 * len(notes), height=500 + 16 * len(notes))
    return figure
