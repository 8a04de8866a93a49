"""A frame is all that a page shows for one state, in pieces that are each known by a digest of their content."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypedDict

import numpy as np

from leastwise.components.controls import Control
from leastwise.components.parts import Graph, Part, Properties
from leastwise.report.figures.parts import Figure, Trace, shortened, to_json

# Plotly can animate these properties of a plain scatter trace, which is several times as quick as drawing it afresh.
_ANIMATED = ("x", "y", "customdata", "name", "marker")
_BYTES_A_NUMBER = 10
"""About what a number of a trace takes in JSON."""

Axes: TypeAlias = dict[str, tuple[str, tuple[Any, Any]]]
"""The type and the range of each axis of a figure, by its name."""


class Piece(NamedTuple):
    """Something that is sent whole or not at all."""

    content: Any
    digest: str
    nbytes: int


class Update(TypedDict):
    """The content of a part's piece."""

    id: Any
    properties: Properties
    isControl: bool


@dataclass(frozen=True)
class FigureFrame:
    id: Any
    traces: tuple[Piece, ...]
    layout: Piece
    """Its digest leaves out the ranges of the axes, since those are held while a control moves."""
    axes: Axes
    style: str
    """Plotly can animate from one figure to another with the same style, unless that is empty."""

    @property
    def digests(self) -> dict[str, Any]:
        return {"traces": tuple(each.digest for each in self.traces), "layout": self.layout.digest, "style": self.style}


@dataclass(frozen=True)
class Frame:
    parts: dict[str, Piece]
    figures: dict[str, FigureFrame]

    @property
    def pieces(self) -> list[Piece]:
        drawn = (piece for figure in self.figures.values() for piece in (*figure.traces, figure.layout))
        return [*self.parts.values(), *drawn]

    @property
    def nbytes(self) -> int:
        return sum(piece.nbytes for piece in self.pieces)


def frame_of(view: Mapping[Part, Properties]) -> Frame:
    parts, figures = {}, {}
    for part, properties in view.items():
        if isinstance(part, Graph):
            figures[part.name] = _figure_frame(part, properties["figure"])
        elif properties:
            parts[part.name] = _piece(Update(id=part.id, properties=properties, isControl=isinstance(part, Control)))
    return Frame(parts, figures)


def _piece(content: Any, identity: Any = None) -> Piece:
    """Return a piece whose digest is that of its `identity`, or else of its content."""
    encoded = to_json(identity or content)
    return Piece(content, hashlib.sha256(encoded).hexdigest()[:10], len(encoded))


def _trace_piece(trace: Trace) -> Piece:
    """Most traces are not sent again, so their numbers are digested as bytes, which is quicker than writing them."""
    numbers = {key: each for key, each in trace.items() if isinstance(each, np.ndarray) and each.dtype.kind in "fiu"}
    encoded = to_json(trace | {key: (each.dtype.str, each.shape) for key, each in numbers.items()})
    digest = hashlib.sha256(encoded)
    for each in numbers.values():
        digest.update(np.ascontiguousarray(each).data)
    size = len(encoded) + _BYTES_A_NUMBER * sum(each.size for each in numbers.values())
    return Piece(trace, digest.hexdigest()[:10], size)


def _figure_frame(graph: Graph, figure: Figure) -> FigureFrame:
    traces, whole = tuple(_trace_piece(_to_send(trace)) for trace in figure["data"]), figure["layout"]
    ranged = {name: axis for name, axis in whole.items() if name[1:5] == "axis" and axis.keys() >= {"type", "range"}}
    layout = _piece(whole, whole | {name: axis | {"range": None} for name, axis in ranged.items()})
    # Animating leaves WebGL traces and the legend as they are, and erases other kinds of trace, such as contours.
    animates = not whole.get("showlegend") and {trace["type"] for trace in figure["data"]} <= {"scatter", "scattergl"}
    style = _piece([layout.digest, *(_still(each.content, each.digest) for each in traces)]).digest if animates else ""
    axes = {name: (axis["type"], tuple(axis["range"])) for name, axis in ranged.items()}
    return FigureFrame(graph.id, traces, layout, axes, style)


def _to_send(trace: Trace) -> Trace:
    """A line that cannot be pointed at needs no more digits than the eye can see."""
    is_only_seen = trace.get("mode") == "lines" and trace.get("hoverinfo") == "skip"
    return trace | {side: shortened(trace[side]) for side in "xy" if side in trace} if is_only_seen else trace


def _still(trace: Trace, digest: str) -> Any:
    """Return what cannot change in a trace while it is animated."""
    return digest if trace["type"] != "scatter" else {key: each for key, each in trace.items() if key not in _ANIMATED}
