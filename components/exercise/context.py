"""An exercise during one request. It is a workbench, so the workbench's controls and edits work in it."""

from leastwise.components.context import Effort, NothingToShowError
from leastwise.components.lessons.sharing import SharingSession
from leastwise.components.workbench.context import Workbench
from leastwise.components.workbench.session import WorkbenchSession
from leastwise.lazy import lazy
from leastwise.server.lanes import Lane
from leastwise.study.attempt import Attempt
from leastwise.study.by_hand import ByHand, why_not_by_hand

SLIDER = "by-hand-"
"""The names of the parameters' sliders begin so."""


class ExerciseSession(WorkbenchSession, SharingSession):
    pass


class ExerciseContext(Workbench):
    session_type = ExerciseSession
    state: Attempt
    session: ExerciseSession

    def offers(self, control: str) -> bool:
        return control in self.state.exercise.controls

    def lane(self) -> Lane:
        """Moving a parameter by hand fits nothing, so it is quick even where the fits were slow."""
        lane, request = super().lane(), self.request
        by_hand = request.effort == Effort.MOVE and all(name.startswith(SLIDER) for name, _ in request.edits)
        return "quick" if lane == "slow" and by_hand else lane

    @property
    def has_sliders(self) -> bool:
        focus = self.offers("parameters") and not self.refusal and self.run.focus
        return bool(focus and not why_not_by_hand(focus))

    @lazy
    def by_hand(self) -> ByHand:
        if not self.has_sliders:
            raise NothingToShowError
        return ByHand.of(self.state, self.run)
