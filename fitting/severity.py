"""How much harm a note tells of. A note is a string, and its type is its severity; a plain one states a fact."""

from collections.abc import Iterable
from enum import IntEnum


class Severity(IntEnum):
    FAULT = 0
    CAUTION = 1
    FACT = 2


class Fault(str):
    """A note that some of a fit's numbers cannot be used as they stand."""

    __slots__ = ()


class Caution(str):
    """A note that a fit's numbers can be used, but may mislead."""

    __slots__ = ()


def severity(note: str) -> Severity:
    return (
        Severity.FAULT if isinstance(note, Fault) else Severity.CAUTION if isinstance(note, Caution) else Severity.FACT
    )


def ranked(notes: Iterable[str]) -> list[str]:
    """Return the notes with the gravest first. Those of one severity keep their order."""
    return sorted(notes, key=severity)


def of_severity(notes: Iterable[str], wanted: Severity) -> list[str]:
    return [note for note in notes if severity(note) is wanted]


def prefixed(prefix: str, note: str) -> str:
    """Return a note with some words before it, and with the same severity."""
    return type(note)(prefix + note)
