"""A student's own copy of an exercise, and its link.

Presenting a study puts it in the store. A link names it by its key, and adds only what the student has changed, so the
link that a class is given is short whatever the study holds. The stored study never changes.
"""

from functools import lru_cache
from typing import Annotated, Any, ClassVar

from pydantic import Field

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.study.link import MAX_LINK_LENGTH, decode, encode
from leastwise.study.model import Study
from leastwise.study.record import FrozenRecord, Key, Name
from leastwise.study.run import run_study
from leastwise.study.tables import table_store

MAX_GUESSES = 48


class Attempt(Study):
    """The exercise as one student has it. It is a study, so that every edit of a study applies to it."""

    key: Key = ""
    """The exercise in the store."""
    guesses: dict[Key, Annotated[dict[Name, float], Field(max_length=64)]] = Field({}, max_length=MAX_GUESSES)
    """The parameters that were moved by hand, for each model and series that was tried."""
    revealed: bool = False

    @property
    def is_hidden(self) -> bool:
        return self.exercise.hide_fit and not self.revealed

    @property
    def opening(self) -> "Attempt":
        return _opening(self.key) if self.key else self

    @property
    def as_study(self) -> Study:
        return Study.check({name: getattr(self, name) for name in Study.model_fields})


class AttemptLink(FrozenRecord):
    stored_as: ClassVar[str] = "attempt"

    key: Key = ""
    changed: dict[Key, Any] = {}
    """The fields of the `Attempt` that differ from those that it opened with."""


# One request needs it several times, and a class shares it. What is stored under a key never changes.
@lru_cache(maxsize=16)
def _opening(key: str) -> Attempt:
    return Attempt.check({**decode(table_store().load_exercise(key), Study).__dict__, "key": key})


def read_attempt(link: str) -> Attempt:
    named = decode(link, AttemptLink)
    table_store().require_exercise(named.key)  # It may have been removed since it was read.
    return Attempt.check({**_opening(named.key).__dict__, **named.changed, "key": named.key})


def attempt_link(attempt: Attempt) -> str:
    opening = attempt.opening
    differing = {name for name, value in attempt if value != getattr(opening, name)}
    return encode(AttemptLink(key=attempt.key, changed=attempt.model_dump(mode="json", include=differing)))


def why_not_presented(study: Study) -> str:
    """Return what must be changed in the exercise's settings before it can be presented, or "" if nothing must."""
    if len(study.x) > 1 and (study.exercise.hide_fit or "parameters" in study.exercise.controls):
        return "With several x the plot is drawn from the fit, so it can be neither hidden nor moved by hand."
    return ""


def check_exercise(study: Study, table: Table | None = None) -> None:
    """Refuse a study that students could not work."""
    if reason := why_not_presented(study):
        raise InputError(reason)
    if (run := run_study(study, table)).focus is None:
        raise InputError(run.why_unfitted)


def present(study: Study) -> str:
    """Put a study in the store as an exercise, and return the fragment of the address at which students open it."""
    check_exercise(study)
    # Students need the table, but not the file that it was read from, which may hold more.
    content = encode(study.replace(source=study.source.replace(upload="")).with_view(slope=False, sweep=None))
    if len(content) > MAX_LINK_LENGTH:
        raise InputError("This study is too large to present. Shorten its lists, or undo some typed changes.")
    return encode(AttemptLink(key=table_store().save_exercise(content)))
