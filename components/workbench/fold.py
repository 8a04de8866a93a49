"""A fold of the set-up, which keeps rare controls out of the way and yet hides no setting that is in force."""

from collections.abc import Callable, Iterable
from typing import Any

from dash import html
from dash.development.base_component import Component

from leastwise.components.parts import Part
from leastwise.study.model import Study


def fold(name: str, title: str, in_force: Callable[[Study], Iterable[str]], *children: Any) -> Component:
    """Return a fold that, while it is closed, lists under its title the phrases that `in_force` gives."""
    said = Part(
        f"{name}-in-force",
        html.Span,
        children=lambda workbench: "; ".join(in_force(workbench.study)),
        className="in-force",
        at_rest=True,
    )
    return html.Details([html.Summary([title, said]), html.Div(children, className="stack")])
