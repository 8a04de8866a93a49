"""The controls of a lesson, each bound to a field of its state. Several may show the same field."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from leastwise.components import controls
from leastwise.report.numbers import show


def nearest(stops: Sequence[float], value: float) -> float:
    return stops[controls.nearest_stop(stops, value)]


@dataclass(frozen=True)
class Input(ABC):
    field: str
    label: str
    _: KW_ONLY
    then: Callable[[Any], Any] = lambda state: state
    """What else a change of this control does to the state."""

    @abstractmethod
    def control(self, name: str) -> Any: ...

    def value(self, lesson: Any) -> Any:
        return getattr(lesson.state, self.field)

    def change(self, state: Any, value: Any) -> Any:
        return self.then(state.replace(**{self.field: value}))


@dataclass(frozen=True)
class Slider(Input):
    low: float
    high: float
    step: float = 1
    unit: str = ""
    targets: Callable[[Any], Sequence[float]] | None = None
    """The values that a student is to look for in a state. The slider grows to reach them."""

    def control(self, name: str) -> Any:
        def thumb(lesson: Any) -> float:
            low, high = self.ends(lesson.state)
            return min(max(self.value(lesson), low), high)

        return controls.slider(
            name,
            self.label,
            thumb,
            self.change,
            lambda lesson: f"{show(self.value(lesson))} {self.unit}".strip(),
            min=lambda lesson: self.ends(lesson.state)[0],
            max=lambda lesson: self.ends(lesson.state)[1],
            step=self.step,
        )

    def ends(self, state: Any) -> tuple[float, float]:
        """Return its own ends, or wider ones that leave some room beyond every target."""
        if self.targets is None:
            return self.low, self.high
        least, most = min(targets := self.targets(state)), max(targets)
        room, unit = 0.15 * (max(most, self.high) - min(least, self.low)), 10 * self.step
        low, high = unit * math.floor((least - room) / unit), unit * math.ceil((most + room) / unit)
        return min(self.low, round(low, 9)), max(self.high, round(high, 9))


@dataclass(frozen=True)
class Stops(Input):
    """A slider over unevenly spaced values. A link holds the value, so the stops can change between releases."""

    stops: Sequence[float]
    text: Callable[[Any], str] = show

    def control(self, name: str) -> Any:
        last = len(self.stops) - 1
        return controls.slider(
            name,
            self.label,
            lambda lesson: controls.nearest_stop(self.stops, self.value(lesson)),
            lambda state, position: self.change(state, self.stops[min(max(position, 0), last)]),
            lambda lesson: self.text(self.value(lesson)),
            min=0,
            max=last,
        )


@dataclass(frozen=True)
class Switch(Input):
    def control(self, name: str) -> Any:
        return controls.switch(name, self.label, self.value, self.change)


@dataclass(frozen=True)
class OneOf(Input):
    choices: Mapping[str, str]

    def control(self, name: str) -> Any:
        return controls.segments(name, self.label, self.value, self.change, self.choices)


@dataclass(frozen=True)
class AnyOf(Input):
    choices: Mapping[str, str]

    def control(self, name: str) -> Any:
        return controls.chips(name, self.label, self.value, self.change, self.choices)
