"""The controls of a histogram: the offer of one, and its bins' width and outer edges."""

from typing import Any

from dash import html

from leastwise.components.context import NothingToShowError
from leastwise.components.controls import nearest_stop, slider, text
from leastwise.components.edits import Edit
from leastwise.components.markup import render
from leastwise.components.parts import Panel, when
from leastwise.components.workbench.context import Workbench, table_of
from leastwise.data.suggest import lone_column, suggest_columns
from leastwise.errors import InputError, count
from leastwise.fitting.binning import Bins, Events
from leastwise.fitting.sample import Array
from leastwise.study.axis import parse_number
from leastwise.study.edits.choices import choose_histogram, choose_x, choose_y, without_histogram
from leastwise.study.model import Study
from leastwise.study.preparing.histogram import events_of, study_of_events
from leastwise.study.preparing.points import select_points
from leastwise.study.record import Name

COUNTS = "\ncounts"
"""The entry of the y chooser that stands for a histogram. No column has such a name."""


def choose_y_or_counts(study: Study, choice: str) -> Study:
    """A histogram counts the column that was y, which goes to x. If that becomes y again, it needs another x."""
    table = table_of(study)
    if choice == COUNTS:
        return study if study.bins else choose_histogram(study, table, study.y)
    chosen = choose_y(without_histogram(study), table, choice)
    return choose_x(chosen, table, [suggest_columns(table).x]) if study.bins and choice == study.x[0] else chosen


def _events(study: Study) -> Events:
    table = table_of(study)
    return events_of(select_points(study_of_events(study, table), table))


def _bins(workbench: Workbench) -> Bins:
    assert workbench.run.points.bins
    return workbench.run.points.bins


def _with_bins(study: Study, **changes: Any) -> Study:
    """Change the bins, unless that leaves none. An edit may arrive after the histogram was switched off."""
    if study.bins is None:
        return study
    changed = study.replace(bins=study.bins.replace(**changes))
    select_points(changed, table_of(study))
    return changed


def _binned(workbench: Workbench) -> Events:
    """Return the events, whose round widths and edges are the sliders' stops, unless the study is refused."""
    if workbench.refusal:
        raise NothingToShowError
    return _events(workbench.study)


def _slide_width(study: Study, thumb: int) -> Study:
    return _with_bins(study, count=None, width=float(_events(study).round_widths.take(thumb, mode="clip")))


def _type_width(study: Study, typed: str) -> Study:
    if (width := parse_number(typed)) is not None and width <= 0:
        raise InputError("A bin's width must be above 0.")
    return _with_bins(study, count=None, width=width)


def _thumbs(study: Study, stops: Array) -> list[int]:
    low, high = study.bins.edges if study.bins else (None, None)
    return [
        0 if low is None else nearest_stop(stops, low),
        len(stops) - 1 if high is None else nearest_stop(stops, high),
    ]


def _slide_edges(study: Study, thumbs: tuple[int, int]) -> Study:
    """A thumb at the end of the track leaves its edge to be chosen. One that has not moved leaves it as typed."""
    if study.bins is None or thumbs[0] >= thumbs[1]:
        return study
    stops = _events(study).round_edges
    edges = [
        edge if new == old else float(stops[new]) if 0 < new < len(stops) - 1 else None
        for new, old, edge in zip(thumbs, _thumbs(study, stops), study.bins.edges, strict=True)
    ]
    return _with_bins(study, edges=edges)


def _edge_field(name: str, label: str, end: int) -> Any:
    """`end` is 0 for the lowest edge, and -1 for the highest."""

    def type_edge(study: Study, typed: str) -> Study:
        edges = list(study.bins.edges if study.bins else (None, None))
        edges[end] = parse_number(typed)
        return _with_bins(study, edges=edges)

    return text(
        name,
        label,
        lambda workbench: workbench.x_axis.text(workbench.study.bins.edges[end]),
        type_edge,
        placeholder=lambda workbench: "" if workbench.refusal else f"{_bins(workbench).edges[end]:.12g}",
    )


def _offer(workbench: Workbench) -> str:
    column = lone_column(workbench.stored_table)
    return render("histogram", column=column) if column == workbench.study.y and not workbench.study.bins else ""


_WIDTH = slider(
    "bin-width",
    "Bin width",
    lambda workbench: nearest_stop(_binned(workbench).round_widths, _bins(workbench).width),
    _slide_width,
    lambda workbench: f"{_bins(workbench).width:.4g} ({count(_bins(workbench).size, 'bin')})",
    min=0,
    max=lambda workbench: max(len(_binned(workbench).round_widths) - 1, 1),
)
_EDGES = slider(
    "edges",
    "Outer edges",
    lambda workbench: _thumbs(workbench.study, _binned(workbench).round_edges),
    _slide_edges,
    lambda workbench: "{:.9g} to {:.9g}".format(*_bins(workbench).edges[[0, -1]]),
    ends=True,
    min=0,
    max=lambda workbench: len(_binned(workbench).round_edges) - 1,
)
_TYPED = [
    _edge_field("lowest-edge", "Lowest", 0),
    _edge_field("highest-edge", "Highest", -1),
    text(
        "typed-width",
        "Width",
        lambda workbench: workbench.x_axis.text(workbench.study.bins.width),
        _type_width,
        placeholder=lambda workbench: "" if workbench.refusal else f"{_bins(workbench).width:.6g}",
    ),
]
HISTOGRAM = [
    Panel(
        "histogram-offer",
        _offer,
        edits={"count-events": Edit(lambda study, name: choose_histogram(study, table_of(study), name), Name)},
        at_rest=True,
    ),
    when("bins", lambda workbench: workbench.study.bins, _WIDTH, _EDGES, html.Div(_TYPED, className="pair trio")),
]
