"""What a page knows while it answers one request: the request, the page's state, and the visitor's session.

The browser keeps all three, so any process can answer.
"""

from enum import IntEnum
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import Field

from leastwise.report.theme import Theme
from leastwise.server.lanes import Lane
from leastwise.study.link import MAX_LINK_LENGTH
from leastwise.study.record import FrozenRecord, Name


class Effort(IntEnum):
    """How much work a request may do."""

    MOVE = 0
    """A control is moving, so only what keeps up with it."""
    REST = 1
    """It has stopped, so searches and checks too."""
    FULL = 2
    """Also work that takes seconds. The next edit aborts such a request, so it never holds up the plot."""


class Request(FrozenRecord):
    """What the browser asks of a page; assets/gate.js writes it."""

    link: str = Field("", max_length=MAX_LINK_LENGTH)
    """The page's state before the edits."""
    edits: tuple[tuple[Name, Any], ...] = Field((), max_length=100)
    """Each is an edit's name and its value."""
    effort: Effort = Effort.REST
    holds_axes: bool = False
    resend: tuple[Name, ...] = Field((), max_length=500)
    """The parts that may no longer show what was sent to them, because the person has worked them."""
    theme: Theme = Theme()
    touch: bool = False


class Session(FrozenRecord):
    """What a page keeps from one request to the next that is no part of its link. A page may add fields."""

    link: str = Field("", max_length=MAX_LINK_LENGTH)
    """The link at which there were refusals or a notice, since they hold for no other."""
    notice: str = ""
    """Tells the person of a side effect of their last edit."""
    refusals: dict[Name, str] = {}
    """Why each control could not take its last value."""


class NotYetError(Exception):
    """What a part shows needs more effort than this request has. The part keeps what it has, and is dimmed."""


class NothingToShowError(Exception):
    """What a part shows does not exist, such as the fit of a table that is missing."""


State = TypeVar("State", bound=FrozenRecord)
PageSession = TypeVar("PageSession", bound=Session)


class Context(Generic[State, PageSession]):
    """Each kind of page has a subclass, whose cached properties hold the results that several parts show."""

    session_type: ClassVar[type[Session]] = Session

    def __init__(self, request: Request, state: State, session: PageSession) -> None:
        self.request, self.state, self.session = request, state, session
        self.problem = ""
        """A refusal that belongs to no single control."""
        self.has_slow_work = False
        """Whether a request with full effort would have more to show."""

    def remember(self, **changes: Any) -> None:
        if any(getattr(self.session, name) != value for name, value in changes.items()):
            self.session = self.session.replace(**changes)

    def without_results(self) -> Self:
        """Return a context that has yet to work anything out, since what an edit has read is out of date after it."""
        fresh = type(self)(self.request, self.state, self.session)
        fresh.problem = self.problem
        return fresh

    def allows(self, effort: Effort) -> bool:
        """Return whether work of this effort may be done now. If not, the browser will ask again."""
        self.has_slow_work |= self.request.effort < effort == Effort.FULL
        return effort <= self.request.effort

    def require(self, effort: Effort) -> None:
        if not self.allows(effort):
            raise NotYetError

    @property
    def is_common(self) -> bool:
        """Whether everyone with this link is shown the same, so that it need be worked out only once."""
        return False

    def lane(self) -> Lane:
        """Return the queue that suits showing this state."""
        return "quick"
