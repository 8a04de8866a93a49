"""A step that calls a function whose inside is hidden. Only Python can make one, since no text is ever run."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol


class Hidden(Protocol):
    """A function of some predictors and then some parameters."""

    name: str
    key: str
    """It differs for each function, even for those of one name."""
    linear: tuple[int, ...]
    """The arguments in which it is linear, all together."""
    has_offset: bool
    """Whether anything is left of it when those are 0."""
    cost: float
    """About how many steps of a formula take as long."""

    def value(self, *arguments: Any) -> Any: ...
    def slope(self, side: int, *arguments: Any) -> Any: ...


class Call(str):
    """The `op` of a step that gives a hidden function's value or, with a `side`, its slope by that argument.

    It is written as the function's name, but equals no text, so a function called `exp` is not taken for that.
    """

    function: Hidden
    side: int | None

    def __new__(cls, function: Hidden, side: int | None = None) -> "Call":
        call = super().__new__(cls, function.name)
        call.function, call.side = function, side
        return call

    @property
    def compute(self) -> Callable[..., Any]:
        return self.function.value if self.side is None else partial(self.function.slope, self.side)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Call) and (other.function.key, other.side) == (self.function.key, self.side)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.function.key, self.side))

    def __repr__(self) -> str:
        return f"Call({self.function.key}, {self.side})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Call, (self.function, self.side)
