"""The base of every value that arrives in a link or a file, and the bounded types that their fields share."""

import math
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from leastwise.errors import InputError

Name: TypeAlias = Annotated[str, Field(max_length=500)]
Key: TypeAlias = Annotated[str, Field(max_length=64)]
Row: TypeAlias = Annotated[int, Field(ge=1, le=2**31)]
Range: TypeAlias = tuple[float | None, float | None]
OPEN: Range = (None, None)


def limits(ends: Range) -> tuple[float, float]:
    """Return the ends of a range, with an open one at infinity."""
    low, high = ends
    return -math.inf if low is None else low, math.inf if high is None else high


def open_ended(ends: Iterable[float]) -> Range:
    """Return two limits as a range, in which an infinite one is open."""
    low, high = (float(end) if math.isfinite(end) else None for end in ends)
    return low, high


class FrozenRecord(BaseModel):
    """An immutable, validated value whose refusals are plain sentences."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    stored_as: ClassVar[str] = ""
    """A record that people keep in links or files has its migrations listed under this name."""

    @classmethod
    def check(cls, fields: Any) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            # A number in a field that takes a column's name or a number is refused as a number.
            first = min(error.errors()[:2], key=lambda each: each["loc"][-1:] == ("constrained-str",))
            parts = (str(part) for part in first["loc"][:3])
            where = " ".join(part[:40] for part in parts if "[" not in part and not part.startswith("constrained-"))
            problem = first["msg"].removeprefix("Value error, ").rstrip(".")
            raise InputError(f"{where.replace('_', ' ')}: {problem}.".removeprefix(": ")) from None

    def __deepcopy__(self, memo: Any = None) -> Self:
        """Pydantic copies every default that holds a dict, which an immutable value does not need."""
        return self

    def replace(self, **changes: Any) -> Self:
        return self.check({**self.__dict__, **changes})
