"""The first tab, in which the table, the columns, the model, the method and the range of x are chosen."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from leastwise.components.parts import aria
from leastwise.components.workbench.columns import MAIN_COLUMNS, MORE_COLUMNS
from leastwise.components.workbench.fits import ADD_FIT, FIT_CONTROLS
from leastwise.components.workbench.noise import NOISE_CONTROLS
from leastwise.components.workbench.sources import SOURCE_CONTROLS
from leastwise.components.workbench.stretches import NEW_STRETCH, STRETCHES
from leastwise.components.workbench.sweep import SWEEP_LINK
from leastwise.components.workbench.window import FOLLOW, RANGE_ENDS, RANGE_SLIDER


def _group(name: str, *children: Any) -> Component:
    return html.Div(children, className="stack", role="group", **aria(label=name))


# The slider's readout and the list of stretches show what has been set in here.
_MORE_RANGE = html.Details(
    [html.Summary("Type the range, or leave out a stretch"), html.Div([RANGE_ENDS, NEW_STRETCH], className="stack")]
)
CONTENT = [
    _group("Table and columns", *SOURCE_CONTROLS, *MAIN_COLUMNS, NOISE_CONTROLS, *MORE_COLUMNS),
    _group("Model and method", *FIT_CONTROLS),
    _group("Rows to fit", RANGE_SLIDER, FOLLOW, STRETCHES, _MORE_RANGE, SWEEP_LINK, ADD_FIT),
]
