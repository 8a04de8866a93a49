"""Tells the series and the curves of a printed figure apart without colour: by their markers and their dashes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leastwise.lazy import lazy
from leastwise.report.figures.parts import Trace
from leastwise.report.printing.paper import BLACK, GREY, PIXELS_IN_POINT, scale_of
from leastwise.report.theme import Pen, group_colour, nth_dashes, subfit_pen
from leastwise.study.figure import FigureSettings
from leastwise.study.subfits import StudyRun, Subfit

LEFT_OUT = "x-thin-open"
_SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down", "hexagon", "cross")
"""They are odd in number, so that each comes round again with the other filling."""
_EQUAL_AREAS = {"square": 0.9, "triangle-up": 1.15, "triangle-down": 1.15, "diamond": 0.9, "cross": 1.1}
_CLOUD, _MOST_CAPPED = 150, 100
"""More points than the first are grey, so that a curve shows on them. Up to the second, error bars have caps."""
_PER_POINT = ("x", "y", "customdata", "text", "hovertemplate")


@dataclass(frozen=True)
class Styles:
    """The pen of each curve and the marker of each series in one printed figure."""

    run: StudyRun

    @property
    def settings(self) -> FigureSettings:
        return self.run.study.view.figure

    @lazy
    def kinds(self) -> list[tuple[int, str]]:
        """The position and the norm of each way in which the series are fitted."""
        return list(dict.fromkeys((each.position, each.norm) for each in self.run.fitted))

    @lazy
    def colours(self) -> list[str]:
        """The colour of each series or, where there are none, of each curve."""
        if self.run.shown:
            return [group_colour(own) for own in self.run.shown.values()]
        return [subfit_pen(self.run, each).colour for each in self.run.fitted]

    def pen(self, subfit: Subfit) -> Pen:
        """Return a pen whose dashes tell the series or, if they are fitted in several ways, the way."""
        pen = subfit_pen(self.run, subfit)
        if len(self.kinds) == 1:
            return replace(pen, dashes=nth_dashes(self.colours.index(pen.colour)))
        if len(self.run.study.fits) == 1:
            return pen
        return replace(pen, dashes=nth_dashes(self.kinds.index((subfit.position, subfit.norm))))

    def marker(self, rank: int, colour: str, size: float) -> dict[str, Any]:
        """Return the marker of the series of this rank, counted from 0."""
        first = next((at for at, shape in enumerate(_SHAPES) if shape.startswith(self.settings.marker)), 0)
        shape = _SHAPES[(first + rank) % len(_SHAPES)]
        is_open = bool(rank % 2) != self.settings.open_markers
        return {
            "symbol": shape + "-open" * is_open,
            "color": colour,
            "size": size * _EQUAL_AREAS.get(shape, 1),
            "line": {"width": min(1.4, size / 4) * is_open},
        }

    def restyled(self, trace: Trace) -> Iterator[Trace]:
        """Yield what is printed in place of one trace of the study's plot."""
        role, number = role_of(trace)
        if role == "points" and self.run.points.bins and "error_y" not in trace:
            return  # The bars say it all.
        if role in ("points", "left-out"):
            yield from self._points(trace, role)
        elif role in ("fit", "at-zero", "slope"):
            subfit = self.run.fitted[number]
            line = trace["line"] | {"dash": self.pen(subfit).plotly_dash}
            yield trace | {"line": line, "legendgroup": subfit.group or subfit.name}
        elif role == "residuals":
            colour, size = trace["marker"]["color"], self.size(trace)
            yield trace | {"marker": self.marker(self.colours.index(colour), self._ink(colour, trace), size)}
        elif role == "bars" and self.run.shown:
            pen = Pen(colour := trace["line"]["color"], nth_dashes(self.colours.index(colour)))
            yield trace | {"line": trace["line"] | {"dash": pen.plotly_dash}}
        else:
            yield trace

    def _points(self, trace: Trace, role: str) -> Iterator[Trace]:
        if self.settings.marker == "none":
            return
        # On the screen, points with error bars are smaller than a shape can be told at on paper.
        size, colours = self.size(trace, 1.25 if "error_y" in trace else 1), np.array(trace["marker"]["color"])
        for rank, label in enumerate(self.run.shown or [""]):
            colour = self.colours[rank] if self.run.shown else BLACK
            own = _some(trace, np.flatnonzero(colours == colour)) if self.run.shown else dict(trace)
            if not len(own["y"]):
                continue
            colour = self._ink(colour, trace)
            if role == "points":
                marker = self.marker(rank, colour, size)
            else:
                colour = colour if self.run.shown else GREY
                marker = {"symbol": LEFT_OUT, "color": colour, "size": 0.9 * size, "line": {"width": 1.4}}
            is_capped = role == "points" and len(trace["y"]) <= _MOST_CAPPED  # Caps would hide a cross.
            for name in {"error_x", "error_y"} & own.keys():
                own[name] = own[name] | {"color": colour, "width": 3 * is_capped}
            yield own | {"marker": marker, "uid": f"{role}{rank}", "legendgroup": label or role}

    def size(self, trace: Trace, factor: float = 1) -> float:
        """Return the screen size that gives markers the size asked for on paper, or else a factor of their own."""
        if asked := self.settings.marker_size:
            return asked * PIXELS_IN_POINT / scale_of(self.settings)
        return factor * float(trace["marker"]["size"])

    def _ink(self, colour: str, trace: Trace) -> str:
        is_black = colour == BLACK or self.settings.black_and_white
        return GREY if is_black and len(trace["y"]) > _CLOUD else colour


def role_of(trace: Trace) -> tuple[str, int]:
    """Return what a trace of the study's plot shows, such as "fit" or "points", and which of those it is."""
    role, number = re.split(r"(?=\d|$)", trace["uid"], maxsplit=1)
    return role, int(number or 0)


def _some(trace: Trace, index: Any) -> Trace:
    """Return a trace that has only the points at these positions."""

    def taken(values: Any) -> Any:
        return [values[at] for at in index] if isinstance(values, list) else values[index]

    some = trace | {name: taken(trace[name]) for name in _PER_POINT if not isinstance(trace.get(name, ""), str)}
    bars = {"error_x", "error_y"} & trace.keys()
    return some | {name: trace[name] | {"array": taken(trace[name]["array"])} for name in bars}
