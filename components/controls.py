"""The controls. Each is declared once, where it stands in its page: its label, what it shows, and what it changes.

    switch("log-x", "Log x", lambda workbench: workbench.study.view.log_x, lambda study, on: study.with_view(log_x=on))

Any further property, such as a select's `data`, may be a constant or a function of the page's context.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, TypeAlias

import dash_mantine_components as dmc
import numpy as np
import orjson
from dash import html
from dash.development.base_component import Component

from leastwise.components.edits import Edit, Number
from leastwise.components.parts import Part, Properties, aria, data
from leastwise.fitting.sample import Array
from leastwise.report.numbers import show_numbers

Getter: TypeAlias = Callable[[Any], Any]
Change: TypeAlias = Edit | Callable[[Any, Any], Any]

INPUTS = {"slider": "value", "field": "value", "choice": "value", "switch": "checked", "button": "n_clicks"}
"""For each kind of control, the property that the person changes."""
_COMBOBOX = {"role": "combobox"}
_LIST: dict[str, Any] = {
    "data": [],
    "comboboxProps": {"portalProps": {"target": "main"}, "floatingStrategy": "fixed"},
    "withScrollArea": False,
    "styles": {"options": {"maxHeight": "min(24rem, 42dvh)", "overflowY": "auto"}},
}


class Control(Part):
    """A part that sends the edit of its own name when the person changes its property."""

    def __init__(
        self, kind: str, name: str, make: Callable[..., Any], value_type: Any, change: Change, **properties: Any
    ) -> None:
        self.kind = kind
        edit = change if isinstance(change, Edit) else Edit(change)
        super().__init__(name, make, edits={name: replace(edit, value_type=value_type)}, **properties)


class LabelledControl(Control):
    """A control that shows its own refusal beneath itself."""

    def properties(self, context: Any) -> Properties:
        properties = {"error": None, **super().properties(context)}
        if refusal := context.session.refusals.get(self.name):
            properties["error"] = refusal
            if self.kind == "field":
                del properties["value"]  # The text that was refused stays, to be put right.
        return properties


def slider(
    name: str, label: str | Getter, value: Getter, change: Change, readout: Getter, *, ends: bool = False, **more: Any
) -> Component:
    """Return a slider with its caption. With `ends` it has two thumbs."""
    number = int if isinstance(more.setdefault("step", 1), int) else Number
    make: Callable[..., Any] = dmc.Slider
    if ends:
        labels = {"thumbFromLabel": f"{label} start", "thumbToLabel": f"{label} end"}
        make = partial(dmc.RangeSlider, value=[0, 1], minRange=0, **labels)
    else:
        more["thumbLabel"] = label
    value_type = tuple[int, int] if ends else number
    track = Control("slider", name, make, value_type, change, value=value, updatemode="drag", **more)
    caption = [
        Part(f"{name}-label", html.Span, children=label) if callable(label) else html.Span(label),
        Part(
            f"{name}-readout", html.Output, children=lambda context: show_numbers(readout(context)), **aria(live="off")
        ),
    ]
    return html.Div([html.Div(caption, className="slider-caption"), track], className="slider", **data(slider=name))


def nearest_stop(stops: Sequence[float] | Array, value: float) -> int:
    """Return the position of the thumb on a slider that moves over these values."""
    return int(np.abs(np.subtract(stops, value)).argmin())


def options(choices: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"value": value, "label": label} for value, label in choices.items()]


def select(name: str, label: str | Getter, value: Getter, change: Change, **more: Any) -> Control:
    make = partial(dmc.Select, allowDeselect=False, attributes={"input": _COMBOBOX}, **_LIST)
    return LabelledControl("choice", name, make, str, change, label=label, value=value, at_rest=True, **more)


def multi_select(name: str, label: str, value: Getter, change: Change, **more: Any) -> Control:
    make = partial(dmc.MultiSelect, value=[], label=label, attributes={"inputField": _COMBOBOX}, **_LIST)
    return LabelledControl("choice", name, make, list[str], change, value=value, at_rest=True, **more)


def segments(name: str, label: str, value: Getter, change: Change, choices: Mapping[str, str]) -> Component:
    make = partial(dmc.SegmentedControl, data=options(choices), fullWidth=True, **aria(label=label))
    return html.Div([label, Control("choice", name, make, str, change, value=value)], className="field")


def chips(
    name: str, label: str, value: Getter, change: Change, choices: Mapping[str, str], usual: int | None = None
) -> Component:
    """Return a row of chips, any number of which can be on. Those after the `usual` ones show on request, or if on."""
    each = [dmc.Chip(text, value=choice, size="sm", variant="light") for choice, text in choices.items()]
    if usual is not None:
        each.insert(usual, html.Details(html.Summary("More choices")))
    make = partial(dmc.ChipGroup, each, multiple=True, value=[])
    group = Control("choice", name, make, list[str], change, value=value)
    return html.Fieldset([html.Legend(label), html.Div(group, className="row")], className="chips")


def switch(name: str, label: str, checked: Getter, change: Change, **more: Any) -> Control:
    make = partial(dmc.Switch, label=label, checked=False)
    return Control("switch", name, make, bool, change, checked=checked, **more)


def text(name: str, label: str, value: Getter, change: Change, *, wraps: bool = False, **more: Any) -> Control:
    """Return a field for one line. If it `wraps`, it grows to show all of a long one."""
    plain = {"spellCheck": False, "autoComplete": "off", "inputProps": {"autoCapitalize": "off"}}
    field = partial(dmc.Textarea, autosize=True, minRows=1, maxRows=8, **data(line="")) if wraps else dmc.TextInput
    make = partial(field, label=label, value="", **plain, **data(field=name))
    return LabelledControl("field", name, make, str, change, value=value, at_rest=True, **more)


def text_box(name: str, label: str, value: Getter, change: Change, **more: Any) -> Control:
    """Return a field for several lines, which grows with them."""
    make = partial(dmc.Textarea, label=label, value="", autosize=True, **data(field=name))
    return LabelledControl("field", name, make, str, change, value=value, at_rest=True, **more)


def button(name: str, label: str, change: Change, **more: Any) -> Control:
    return Control("button", name, partial(plain_button, label), Any, change, **more)


def unstyled_button(name: str, change: Change, **more: Any) -> Control:
    """Return a button that is not Mantine's, so that the style sheets alone give it its look."""
    return Control("button", name, html.Button, Any, change, **more)


def plain_button(label: str, icon: str = "", action: str | None = None, value: Any = None, **more: Any) -> Component:
    """Return a button that needs no server. It may run an `action` of assets/actions.js with the value."""
    marks = data(action=action, value=None if value is None else orjson.dumps(value).decode())
    picture = html.Span(className=f"icon icon-{icon}") if icon else None
    return dmc.Button(label, leftSection=picture, **{"variant": "default", "size": "xs", **marks, **more})


def history_button(action: Literal["undo", "redo"]) -> Component:
    """Return Undo or Redo, which assets/gate.js enables once it has a step to go to."""
    return plain_button(action.capitalize(), action, action, className="compact quiet", **aria(disabled="true"))


def icon_button(label: str, icon: str, action: str) -> Component:
    marks = aria(label=label) | data(action=action)
    return html.Button(html.Span(className=f"icon icon-{icon}"), title=label, className="icon-button", **marks)


def dialog(name: str, title: str, *children: Any) -> Component:
    """Return a dialog, which the action `dialog` opens when its value is this name."""
    top = html.Header([html.H2(title), icon_button("Close", "close", "closeDialog")])
    content = html.Div([top, *children], className="stack")
    return html.Dialog(content, id=name, disable_n_clicks=True, **aria(label=title))
