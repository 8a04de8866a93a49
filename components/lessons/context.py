"""A lesson during one request: its figures and its words for the present state."""

from typing import Any, ClassVar

from leastwise.components.context import Context
from leastwise.components.lessons.lesson import Lesson, Shown
from leastwise.components.lessons.sharing import SharingSession
from leastwise.components.markup import render_parts
from leastwise.lazy import lazy
from leastwise.report.figures.parts import Figure
from leastwise.server.lanes import Lane


class LessonContext(Context[Any, SharingSession]):
    """Each lesson has a subclass that names it."""

    session_type = SharingSession
    lesson: ClassVar[Lesson[Any]]

    @property
    def is_common(self) -> bool:
        return not (self.session.address or self.session.refusals or self.session.notice)

    def lane(self) -> Lane:
        """Only a QR code takes more than a few milliseconds."""
        return "slow" if self.session.address else "quick"

    @lazy
    def _shown(self) -> Shown:
        return self.lesson.show(self.state, self.request.theme)

    @property
    def figures(self) -> dict[str, Figure]:
        return self._shown[0]

    @lazy
    def panels(self) -> dict[str, str]:
        return render_parts(f"lessons/{self.lesson.name}", state=self.state, **self._shown[1])
