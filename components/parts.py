"""A part is a Dash component some of whose properties are functions of the page's context.

Parts stand in a layout among ordinary components. On each request the page calls the functions of the parts that are
in sight, and sends the properties that have changed.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, TypeAlias

from dash import dcc, html
from dash.development.base_component import Component

from leastwise.components.context import Context, Effort, NothingToShowError, NotYetError
from leastwise.components.edits import Edit
from leastwise.report.figures.parts import Figure, message_figure
from leastwise.report.figures.summary import figure_summary
from leastwise.report.theme import Theme

Properties: TypeAlias = dict[str, Any]
View: TypeAlias = Iterator[tuple["Part", Properties]]


def data(**values: Any) -> Properties:
    """Return `data-` attributes, by which the page's scripts know an element."""
    return {f"data-{name}": value for name, value in values.items() if value is not None}


def aria(**values: Any) -> Properties:
    return {f"aria-{name}": value for name, value in values.items()}


def own_component(name: str) -> Callable[..., Any]:
    """Return the constructor of a Dash component that a script in assets/ defines."""
    return lambda **properties: {"namespace": "leastwise", "type": name, "props": properties}


class Part(Component):
    """It stands in for its component, which is all that Dash gets to see."""

    kind = ""
    """Parts with a kind have a pattern-matching id, by which the callbacks find them."""

    def __init__(
        self,
        name: str,
        make: Callable[..., Any],
        *,
        edits: Mapping[str, Edit] | None = None,
        at_rest: bool | Callable[[Any], bool] = False,
        **properties: Any,
    ) -> None:
        """`edits` are those that the part sends.

        With `at_rest`, which may be a function of the context, it is left as it is while a control moves.
        """
        self.name, self.edits, self.at_rest = name, edits or {}, at_rest
        self.id = {"kind": self.kind, "name": name} if self.kind else name
        self.functions = {key: value for key, value in properties.items() if callable(value)}
        fixed = {key: value for key, value in properties.items() if not callable(value)}
        self.component = make(id=self.id, **fixed)
        self.inner = list(parts_in(fixed.get("children")))

    def to_plotly_json(self) -> Any:
        return self.component if isinstance(self.component, dict) else self.component.to_plotly_json()

    def properties(self, context: Any) -> Properties:
        return {key: function(context) for key, function in self.functions.items()}

    def view(self, context: Context[Any, Any]) -> View:
        """Yield this part and those inside it, each with the properties that it is to have."""
        if context.request.effort == Effort.MOVE and (
            self.at_rest(context) if callable(self.at_rest) else self.at_rest
        ):
            return
        try:
            properties = self.properties(context)
        except (NotYetError, NothingToShowError):
            return
        yield self, properties
        if not properties.get("hidden"):
            for part in self.inner:
                yield from part.view(context)


def parts_in(layout: Any) -> Iterator[Part]:
    """Yield the outermost parts of a layout."""
    if isinstance(layout, Part):
        yield layout
    elif isinstance(layout, list | tuple):
        for child in layout:
            yield from parts_in(child)
    elif isinstance(layout, Component):
        yield from parts_in(getattr(layout, "children", None))


def when(name: str, condition: Callable[[Any], object], *children: Any, className: str = "stack") -> Part:
    """Return a section that is shown, and worked out, only while the condition holds."""

    def hidden(context: Any) -> bool:
        try:
            return not condition(context)
        except NothingToShowError:
            return True

    make = partial(own_component("Section"), hidden=True)
    return Part(f"when-{name}", make, children=list(children), className=className, hidden=hidden)


class Panel(Part):
    """HTML from a template. Its buttons and inputs send the `edits`; see `send` in the templates' macros."""

    def __init__(self, name: str, markup: Callable[[Any], str | None], className: str = "", **options: Any) -> None:
        """Where `markup` returns None, the panel keeps what it has."""
        self.markup, self.classes = markup, f"panel {className}"
        super().__init__(name, own_component("Panel"), className=self.classes, **options)

    def properties(self, context: Any) -> Properties:
        try:
            markup = self.markup(context)
            return {"className": self.classes} | ({} if markup is None else {"markup": markup})
        except NothingToShowError:
            return {"markup": "", "className": self.classes}
        except NotYetError:
            return {"className": f"{self.classes} stale"}


class Graph(Part):
    kind = "graph"


_CONFIG = {"displayModeBar": False, "showTips": False, "showAxisDragHandles": False}
_KEYS: dict[object, str] = {
    "pick": "← and → go from point to point, and Enter chooses one.",
    "click": "← and → go from point to point, and Enter leaves one out or brings it back.",
    "drag": "← and → go from point to point. Enter leaves one out or brings it back, and ↑ and ↓ move it.",
    "parts": "← and → go from point to point, and Enter adds a peak or a break there.",
}


class Plot(Part):
    """A `dcc.Graph`, in a frame that sums it up in words and that is dimmed while the figure is out of date.

    If the pointer can do something on it, so can the keyboard; see assets/keys.js.
    """

    def __init__(
        self,
        name: str,
        description: str,
        draw: Callable[[Any], Figure],
        className: str = "",
        *,
        points: str | Callable[[Any], str | None] | None = None,
        **gestures: Edit,
    ) -> None:
        """`gestures` are any of `pick`, `lasso`, `stretch`, `zoom` and `turn`.

        `points` says what assets/points.js does with a press: "click" or "drag" a point, or place "parts" of the model.
        """
        self.draw, self.classes = draw, f"plot {className}"
        self.graph = Graph(
            name,
            dcc.Graph,
            figure=message_figure("", Theme()),
            config={**_CONFIG, "doubleClick": "zoom" in gestures and "autosize"},
            animation_options={"transition": {"duration": 0}, "frame": {"duration": 0, "redraw": False}},
            responsive=True,
        )
        self.description, self.points, self.gestures = description, points, gestures
        # The words change only at rest. As a part with a name of their own, they cost a move nothing.
        self.words = Part(f"{name}-words", html.Div)
        self.words.id = name
        roles = {"role": "application", "tabIndex": 0, **aria(roledescription="plot")}
        super().__init__(
            name,
            html.Div,
            edits={f"{name}-{gesture}": edit for gesture, edit in gestures.items()},
            children=self.graph,
            className=self.classes,
            disable_n_clicks=True,
            **(roles if points or gestures else {"role": "img"}),
            **aria(label=description),
            **data(points=points, gestures=" ".join(gestures)),
        )

    def view(self, context: Context[Any, Any]) -> View:
        try:
            figure = self.draw(context)
        except (NotYetError, NothingToShowError):
            yield self, {"className": f"{self.classes} stale"}
        else:
            properties = self.properties(context)
            yield self, {"className": self.classes, **properties}
            yield self.graph, {"figure": figure}
            if context.request.effort > Effort.MOVE:
                keys = self._keys(figure, properties.get("data-points", self.points))
                yield self.words, aria(label=f"{self.description}. {figure_summary(figure)}", description=keys)

    def _keys(self, figure: Figure, points: object) -> str:
        """Say what the keys do on this plot."""
        if "scene" in figure["layout"]:
            return "The arrow keys turn it."
        is_map = any(trace["type"] == "contour" for trace in figure["data"])
        if not points and (is_map or "pick" not in self.gestures):
            return ""
        return _KEYS.get(points, _KEYS["pick"]) + " + and − zoom, and 0 shows all." * ("zoom" in self.gestures)
