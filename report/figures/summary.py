"""What a figure shows, in words, for people who cannot see it. It is read off the figure, so the two agree."""

import html
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from leastwise.errors import count
from leastwise.fitting.sample import Array
from leastwise.report.figures.parts import Figure, Trace
from leastwise.report.numbers import show
from leastwise.study.axis import Axis, milliseconds

_MOST_SENTENCES = 9
_BENEATH = ("residuals", "slope")


@dataclass(frozen=True)
class _Side:
    """One axis of a figure. `zero` is the place that stands for 0 on a logarithmic one."""

    settings: dict[str, Any]
    zero: float | None = None

    @property
    def title(self) -> str:
        return _words(self.settings.get("title", {}).get("text", ""))

    def numbers(self, values: Any) -> Array:
        return milliseconds(values) if self.settings.get("type") == "date" else np.asarray(values, float)

    @np.errstate(all="ignore")
    def holds(self, values: Array) -> Any:
        low, high = sorted(self.numbers(self.settings["range"])) if "range" in self.settings else (-np.inf, np.inf)
        places = np.log10(values) if self.settings.get("type") == "log" else values
        slack = 1e-6 * (high - low)
        return np.isfinite(places) & (places >= low - slack) & (places <= high + slack)

    def text(self, value: float, among: Array) -> str:
        """Write a value with the digits that tell it from the others."""
        spread = float(among.max() - among.min())
        if self.settings.get("type") == "date":
            return Axis("", dates=True).text(value - value % (864e5 if spread > 864e6 else 1e3), digits=9)
        if "ticktext" in self.settings and self.settings.get("type") != "log":
            ticks = np.asarray(self.settings["tickvals"])
            at = int(np.abs(ticks - value).argmin())
            beside = "" if ticks[at] == value else "above " if value > ticks[at] else "below "
            return beside + _words(self.settings["ticktext"][at])
        if value == self.zero or (self.settings.get("type") != "log" and abs(value) < 1e-9 * spread):
            return "0"
        times = min(abs(float(value)) / spread, 1e9) if spread else 0
        return show(value, 3 + math.ceil(math.log10(max(times, 1))))

    def span(self, values: Array) -> str:
        low, high = (self.text(end, values) for end in (values.min(), values.max()))
        return f"{self.title} {low if low == high else f'from {low} to {high}'}".strip()


def figure_summary(figure: Figure) -> str:
    """Return a few sentences on the axes, the points and the curves that are in view."""
    layout, traces = figure["layout"], figure["data"]
    if not traces:
        return " ".join(_words(note["text"]) for note in layout.get("annotations", ()))
    if "scene" in layout:
        x, y, z = (_Side(layout["scene"][f"{name}axis"]).title for name in "xyz")
        drawn = sum(len(trace["x"]) for trace in traces if trace.get("mode") == "markers")
        return f"A surface of {z} over {x} and {y}, with {count(drawn, 'point')} drawn."
    across, up = _Side(layout.get("xaxis", {}), layout.get("meta", {}).get("zero")), _Side(layout.get("yaxis", {}))
    names = [side.title + " (log scale)" * (side.settings.get("type") == "log") for side in (up, across)]
    main = [trace for trace in traces if "yaxis" not in trace]
    sentences = [*_marks(main, across, up), *_curves(main, across, up)]
    if len(sentences) > _MOST_SENTENCES:
        sentences[_MOST_SENTENCES - 1 :] = [f"And {len(sentences) - _MOST_SENTENCES + 1} more"]
    beneath = _Side(layout.get("yaxis2", {}))
    lower = [trace for trace in traces if "yaxis" in trace and trace.get("uid", "").rstrip("0123456789") in _BENEATH]
    if len(heights := _in_view(lower, across, beneath)[1]):
        sentences.append(f"Beneath, {beneath.span(heights)}")
    return " ".join(f"{each}." for each in [" against ".join(filter(None, names)), *sentences] if each)


def _words(text: str) -> str:
    return html.unescape(text.replace("<br>", " "))


def _in_view(traces: list[Trace], across: _Side, up: _Side) -> tuple[Array, Array]:
    x = np.concatenate([[], *(across.numbers(trace["x"]) for trace in traces)])
    y = np.concatenate([[], *(up.numbers(trace["y"]) for trace in traces)])
    shown = across.holds(x) & up.holds(y)
    return x[shown], y[shown]


def _marks(traces: list[Trace], across: _Side, up: _Side) -> Iterator[str]:
    """Describe contours, bars and points. Marks that only adorn other points cannot be pointed at, and have no name."""
    by_name: dict[str, list[Trace]] = {}
    for trace in traces:
        if trace["type"] == "contour":
            yield "A contour map"
        elif trace["type"] == "bar":
            x, y = _in_view([trace], across, up)
            if len(y):
                yield f"{count(len(y), 'bar')}, the tallest at {across.text(x[y.argmax()], x)}"
        elif trace["mode"] == "markers" and (trace.get("name") or trace.get("hoverinfo") != "skip"):
            by_name.setdefault(_words(trace.get("name", "")), []).append(trace)
    for name, alike in by_name.items():
        x, y = _in_view(alike, across, up)
        if len(y):
            yield f"{name}{': ' * bool(name)}{count(len(y), 'point')} drawn, with {across.span(x)} and {up.span(y)}"


def _curves(traces: list[Trace], across: _Side, up: _Side) -> Iterator[str]:
    """Describe the course of each named curve or, if none has a name, of the only one."""
    curves = [trace for trace in traces if "lines" in trace.get("mode", "") and "fill" not in trace]
    named = [each for each in curves if each.get("name")]
    if not named and len(curves) > 1:
        yield count(len(curves), "line")
        return
    for trace in named or curves:
        x, y = _in_view([trace], across, up)
        order = x.argsort(kind="stable")
        if len(y) > 1:
            yield f"{_words(trace.get('name', '')) or 'A line'} {_course(x[order], y[order], across, up)}"


def _course(x: Array, y: Array, across: _Side, up: _Side) -> str:
    def place(at: Any) -> str:
        return f"{up.text(y[at], y)} at {across.text(x[at], x)}"

    slack = 1e-9 * np.abs(y).max()
    if np.ptp(y) <= slack:
        return f"is level at {up.text(y[0], y[:1])}, for {across.span(x)}"
    steps, ends = np.diff(y), y[[0, -1]]
    verb = "rises" if (steps >= -slack).all() else "falls" if (steps <= slack).all() else "runs"
    highest = f"; its highest is {place(y.argmax())}" if y.max() > ends.max() + slack else ""
    lowest = f"; its lowest is {place(y.argmin())}" if y.min() < ends.min() - slack else ""
    return f"{verb} from {place(0)} to {place(-1)}{highest}{lowest}"
