"""The part of a study that makes it an exercise: what students may change, and whether they see the fit."""

from typing import Literal, TypeAlias

from pydantic import Field

from leastwise.study.record import FrozenRecord

MAX_NOTES_LENGTH = 8_000
Offer: TypeAlias = Literal["parameters", "degree", "model", "methods", "range", "leave-out", "drag", "log-axes"]
OFFERS: dict[str, str] = {
    "parameters": "Parameters by hand",
    "degree": "Degree",
    "model": "Model",
    "methods": "Methods",
    "range": "Range of x",
    "leave-out": "Leave out points",
    "drag": "Drag points",
    "log-axes": "Log axes",
}
"""The controls that students can be given, each with its name in the page."""


class Exercise(FrozenRecord):
    """What students get when the study is presented."""

    controls: tuple[Offer, ...] = Field(("parameters",), max_length=len(OFFERS))
    hide_fit: bool = True
    """Whether nothing of the fit is shown until a student presses Reveal."""
