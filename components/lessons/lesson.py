"""What a lesson is made of.

A lesson's state is its link, and links end up in slides. So a field may be added to a state, with
a default that changes nothing, but any other change, to its data too, needs a migration (study/migrations.py).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeAlias, TypeVar

from leastwise.components.edits import Edit
from leastwise.components.lessons.inputs import Input
from leastwise.components.parts import Plot
from leastwise.report.figures.parts import Figure
from leastwise.report.theme import Theme
from leastwise.study.model import Study
from leastwise.study.record import FrozenRecord

S = TypeVar("S", bound=FrozenRecord)
Shown: TypeAlias = tuple[dict[str, Figure], dict[str, Any]]
"""Figures by the id of their plot, and what the lesson's template needs besides `state`."""


@dataclass(frozen=True)
class Step:
    """A few paragraphs beside one stage.

    The template may set these panels, given here in reading order: KEY_text, then after the formulas KEY_more,
    after the plots, their legend and the inputs KEY_buttons, and KEY_results. What changes as a control
    moves belongs in the last, where it cannot push the control from under a finger.
    """

    key: str
    title: str
    formulas: Sequence[str] = ()
    """Each is in LaTeX."""
    plots: Sequence[Plot] = ()
    inputs: Sequence[Input] = ()


def plot(name: str, description: str, className: str = "", *, points: bool = False, **gestures: Edit) -> Plot:
    """Return the place of the lesson's figure of this name. With `points`, its points can be clicked and dragged."""
    return Plot(
        name, description, lambda lesson: lesson.figures[name], className, points="drag" if points else None, **gestures
    )


def picking(field: str) -> Edit:
    """Return the edit by which a click on a plot sets a field to the `customdata` of the nearest point."""
    return Edit(lambda state, value: state.replace(**{field: value}), int)


@dataclass(frozen=True)
class Lesson(Generic[S]):
    name: str
    title: str
    summary: str
    opening: S
    steps: Sequence[Step]
    show: Callable[[S, Theme], Shown]
    study: Callable[[S], Study]
    """What "Open in the workbench" opens."""
    cover: str
    """The plot that stands for the lesson in the index."""
    edits: Mapping[str, Edit] = field(default_factory=dict)
    """What its points and its template's buttons send."""
