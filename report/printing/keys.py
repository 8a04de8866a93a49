"""The entries of a printed figure's legend. Each is a trace without points, whose `meta` is its text before edits."""

import html
from collections.abc import Iterator
from dataclasses import replace

from leastwise.report.figures.parts import Figure, Trace, curve, plain
from leastwise.report.numbers import show_equation, show_numbers, show_share
from leastwise.report.printing.paper import BLACK, GREY
from leastwise.report.printing.series import Styles, role_of
from leastwise.report.theme import Pen, Theme
from leastwise.study.figure import FigureSettings
from leastwise.study.labels import curve_labels
from leastwise.study.subfits import StudyRun, Subfit
from leastwise.study.view import SPREADS

_LONGEST_EQUATION = 240
_SMALLEST_MARKER = 6


def study_keys(traces: list[Trace], styles: Styles) -> Iterator[Trace]:
    """Yield an entry for each series and each curve that is drawn, and then for each other trace that has a name."""
    run, settings = styles.run, styles.settings
    drawn = {role_of(trace): trace for trace in traces if len(trace["y"])}
    curves = {each: drawn["fit", number] for number, each in enumerate(run.fitted) if ("fit", number) in drawn}
    is_one_curve_each = bool(run.shown) and len(styles.kinds) == 1
    for rank, label in enumerate(run.shown or [_points_label(run)]):
        own = [each for each in curves if each.group == label and is_one_curve_each]
        points = drawn.get(("points", rank)) or (None if own else drawn.get(("bars", run.shown.get(label, 0))))
        parts = [*filter(None, [points]), *(curves[each] for each in own)]
        if parts:
            yield key(label, settings, *parts, equation=equation_of(own[0]) if own else "")
    if run.shown and not is_one_curve_each and not settings.equation:
        labels = curve_labels(run.study, run.points.x_axis)
        for kind, each in {(each.position, each.norm): each for each in curves}.items():
            yield key(labels[kind], settings, _line(replace(styles.pen(each), colour=BLACK)))
    elif not is_one_curve_each:
        for each, trace in curves.items():
            label = "Fit" if len(run.fitted) == 1 else each.label
            yield key(label, settings, trace, equation=equation_of(each))
    named = {trace["name"]: trace for (role, _), trace in drawn.items() if trace.get("name") and role != "fit"}
    for name, trace in named.items():
        yield key(html.unescape(name), settings, _neutral(trace) if run.shown else trace)


def legend_labels(figure: Figure) -> list[str]:
    """Return the entries of a printed figure's legend as they are before any edit."""
    return list(dict.fromkeys(trace["meta"] for trace in figure["data"] if trace.get("uid") == "key"))


def key(label: str, settings: FigureSettings, *parts: Trace, equation: str = "") -> Trace:
    """Return an entry that shows the markers, lines and fill of these traces."""
    text = "" if settings.legend == "none" else settings.legend_text.get(label, label)
    lines = [*filter(None, [text.strip(), equation if settings.equation else ""])]
    entry: Trace = {"type": "scatter", "x": [None], "y": [None], "meta": label, "uid": "key", "hoverinfo": "skip"}
    for part in parts:
        entry |= {name: part[name] for name in ("line", "marker", "fill", "fillcolor", "legendgroup") if name in part}
    if marker := entry.get("marker"):
        entry["marker"] = marker | {"size": max(marker["size"], _SMALLEST_MARKER)}
    mode = "+".join(sorted({part["mode"] for part in parts}))
    return entry | {"mode": mode, "name": plain("\n".join(lines)).replace("\n", "<br>"), "showlegend": bool(lines)}


def equation_of(subfit: Subfit) -> str:
    """Return a curve's equation, unless it is too long for a legend, and under it its R²."""
    equation = "" if is_too_long(subfit) else show_numbers(show_equation(subfit.result.equation))
    share = subfit.result.metrics["r2"]
    return "\n".join(filter(None, [equation, "" if share is None else f"R² = {show_share(share)}"]))


def is_too_long(subfit: Subfit) -> bool:
    return len(subfit.result.equation) > _LONGEST_EQUATION


def drawn_spread(run: StudyRun) -> str:
    """Return the name of what the error bars show, if the points that are drawn are means."""
    draw = run.study.view.draw
    spread = None if draw == "values" or run.drawn.values is None else draw or run.study.means
    return SPREADS[spread] if spread else ""


def _points_label(run: StudyRun) -> str:
    return f"Mean ± {spread}" if (spread := drawn_spread(run)) else "Counts" if run.points.bins else "Data"


def _line(pen: Pen) -> Trace:
    return curve([], [], pen, Theme())


def _neutral(trace: Trace) -> Trace:
    """Return a band or a mark that all series have, in the colour of none of them."""
    if trace.get("fill"):
        return trace | {"fillcolor": Pen(GREY).translucent(0.3 if "confidence" in trace["uid"] else 0.15)}
    part = "marker" if "marker" in trace else "line"
    return trace | {part: trace[part] | {"color": BLACK}, "legendgroup": trace["uid"]}
