"""Controls that are bound to a field of a lesson's state. Several may show the same field."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dash import html
from dash.development.base_component import Component

from leastwise.components import controls
from leastwise.components.numbers import show


def nearest(stops: Sequence[float], value: float) -> int:
    return min(range(len(stops)), key=lambda position: abs(stops[position] - value))


@dataclass(frozen=True)
class Input(ABC):
    field: str
    label: str

    @abstractmethod
    def component(self, name: str) -> Component: ...

    def read(self, sent: Any) -> Any:
        """The field's value, from what the browser sent."""
        return sent

    def properties(self, value: Any) -> dict[str, Any]:
        return {"value": value}


@dataclass(frozen=True)
class Slider(Input):
    low: float
    high: float
    step: float = 1
    unit: str = ""

    def component(self, name: str) -> Component:
        return controls.slider(name, self.label, self.low, self.high, self.step)

    def properties(self, value: float) -> dict[str, Any]:
        return {"value": min(max(value, self.low), self.high), "readout": f"{show(value)} {self.unit}".strip()}


@dataclass(frozen=True)
class Stops(Input):
    """A slider over unevenly spaced values. A link holds the value, so the stops can change between releases."""

    stops: Sequence[float]
    text: Callable[[Any], str] = show

    def component(self, name: str) -> Component:
        return controls.slider(name, self.label, 0, len(self.stops) - 1)

    def read(self, sent: Any) -> float:
        return self.stops[nearest(range(len(self.stops)), sent)]

    def properties(self, value: float) -> dict[str, Any]:
        return {"value": nearest(self.stops, value), "readout": self.text(value)}


@dataclass(frozen=True)
class Switch(Input):
    def component(self, name: str) -> Component:
        return controls.switch(name, self.label)

    def properties(self, value: bool) -> dict[str, Any]:
        return {"checked": value}


@dataclass(frozen=True)
class OneOf(Input):
    choices: Mapping[str, str]

    def component(self, name: str) -> Component:
        return html.Div([self.label, controls.segments(name, self.label, self.choices)], className="field")


@dataclass(frozen=True)
class AnyOf(Input):
    choices: Mapping[str, str]

    def component(self, name: str) -> Component:
        return controls.chips(name, self.label, self.choices)
