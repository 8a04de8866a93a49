"""Giving a study its title and its notes, and saying what students get of it."""

from collections.abc import Sequence

from leastwise.errors import InputError, join
from leastwise.study.exercise import MAX_NOTES_LENGTH, OFFERS
from leastwise.study.model import Study


def set_exercise(
    study: Study,
    *,
    title: str | None = None,
    notes: str | None = None,
    controls: Sequence[str] | None = None,
    hide_fit: bool | None = None,
) -> Study:
    """Return the study with these settings. One that is None stays as it is."""
    if isinstance(notes, str) and len(notes) > MAX_NOTES_LENGTH:
        raise InputError(f"Notes can have {MAX_NOTES_LENGTH:,} characters, and these have {len(notes):,}.")
    controls = [controls] if isinstance(controls, str) else controls
    if unknown := [name for name in controls or () if name not in OFFERS]:
        raise InputError(f"There is no control {unknown[0]!r:.40} for students. There are {join(list(OFFERS))}.")
    settings = {"controls": None if controls is None else [name for name in OFFERS if name in controls]}
    given = {name: value for name, value in (settings | {"hide_fit": hide_fit}).items() if value is not None}
    study = study.replace(exercise=study.exercise.replace(**given), notes=study.notes if notes is None else notes)
    return study if title is None else study.with_view(title=title)
