"""An edit is one thing that a person can do to a page. Its value comes from the browser, so its type is checked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypeAlias

from pydantic import Field, TypeAdapter, ValidationError

from leastwise.components.context import Context
from leastwise.errors import InputError
from leastwise.lazy import lazy
from leastwise.server.lanes import Lane
from leastwise.study.record import Name

Number: TypeAlias = Annotated[float, Field(allow_inf_nan=False)]


@dataclass(frozen=True)
class Edit:
    """`change(state, value)` returns the page's new state."""

    change: Callable[[Any, Any], Any]
    value_type: Any = None
    """A control fills this in for its own edit."""
    lane: Lane | Callable[[Any], Lane] = "quick"
    """The queue that the edit needs at least, which may depend on its value."""
    shows_refusal: bool = False
    """Whether the panel that sends it shows its refusal, which it finds in the session's `refusals`."""

    @lazy
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.value_type)

    def read(self, name: str, sent: Any) -> Any:
        try:
            return self._adapter.validate_python(sent)
        except ValidationError:
            raise InputError(f"The control “{name}” cannot take that value.") from None

    def lane_for(self, name: str, sent: Any) -> Lane:
        return self.lane(self.read(name, sent)) if callable(self.lane) else self.lane

    def apply(self, context: Context[Any, Any], value: Any) -> None:
        context.state = self.change(context.state, value)


class Action(Edit):
    """An edit that does more than change the state: `change(context, value)` may change the session too."""

    def apply(self, context: Context[Any, Any], value: Any) -> None:
        self.change(context, value)


def remembering(field: str, value_type: Any = None) -> Action:
    """Return the action that sets one field of the session."""
    return Action(lambda context, value: context.remember(**{field: value}), value_type)


class TypedText(NamedTuple):
    """What a template's lone field sends. Each of several fields would say first which one it is."""

    field: None
    text: Name
