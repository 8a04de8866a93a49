"""Every refusal, and the wording that refusals and notes share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the row, column or character."""


class NoiseError(InputError):
    """The rows or the curve cannot be what y was said to be, such as counts."""


class UnavailableError(Exception):
    """Nothing is wrong with the input, but it cannot be dealt with now. The same request may work later."""


@contextmanager
def refusing(message: str, *failures: type[Exception]) -> Iterator[None]:
    """Turn these failures of the block into an `InputError` with this message. A refusal of its own passes through."""
    try:
        yield
    except InputError:
        raise
    except failures as error:
        raise InputError(message) from error


def count(number: float, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{round(number, 1):,} {noun}{'' if number == 1 else 's'}"


def join(words: Sequence[str]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def join_some(items: "Sequence[object] | NDArray[Any]", most: int = 8, name: Callable[[Any], str] = str) -> str:
    """`1, 2, … and 40 more`. One more takes no longer to name than to count, so it is named."""
    named = [name(item) for item in items[: most + 1]]
    return join(named if len(items) <= most + 1 else [*named[:most], f"{len(items) - most:,} more"])


def name_rows(rows: "Sequence[int | str] | NDArray[Any]", noun: str = "row", most: int = 8) -> str:
    """`row 3`, `rows 6 and 7`, `rows 1, 2, … and 40 more`."""
    return f"{noun}{'' if len(rows) == 1 else 's'} {join_some(rows, most)}"


def printable(text: str) -> str:
    """Replace line breaks and control characters by spaces, so that users' text cannot steer a terminal or a script."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
