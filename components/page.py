"""A live page: it opens a link, applies the edits, and says what each of its parts is to show."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from leastwise.components.context import Context, Effort, Request
from leastwise.components.controls import LabelledControl
from leastwise.components.edits import Edit
from leastwise.components.frames import Frame, frame_of
from leastwise.components.parts import Part, Properties, parts_in
from leastwise.errors import InputError
from leastwise.lazy import lazy
from leastwise.report.numbers import show_numbers
from leastwise.server.lanes import Lane
from leastwise.study.cache import remember
from leastwise.study.link import decode, encode
from leastwise.study.record import FrozenRecord

_HEAVIEST_FIRST: tuple[Lane, ...] = ("background", "network", "large", "slow", "quick")


@dataclass(frozen=True)
class Shown:
    """A page after a request's edits. Working out its view or its frame may still change the session."""

    context: Context[Any, Any]
    link: str
    parts: Sequence[Part]

    @lazy
    def view(self) -> dict[Part, Properties]:
        return dict(each for part in self.parts for each in part.view(self.context))

    @lazy
    def frame(self) -> Frame:
        context, request = self.context, self.context.request
        if not context.is_common:
            return frame_of(self.view)
        key: tuple[object, ...] = type(context), self.link, request.effort, request.theme, request.touch
        return remember(key, lambda: frame_of(self.view))


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    layout: Callable[[], Any]
    """Returns the page's components, with its parts among them."""
    content: Sequence[Any]
    """The pieces of that layout which hold parts."""
    context: type[Context[Any, Any]]
    opening: FrozenRecord
    """The state of the page when it is opened with no link."""
    edits: Mapping[str, Edit] = field(default_factory=dict)
    """The edits that belong to no single part."""

    @lazy
    def parts(self) -> list[Part]:
        def with_inner(parts: Sequence[Part]) -> Iterator[Part]:
            for part in parts:
                yield part
                yield from with_inner(part.inner)

        return list(with_inner(self._outermost))

    @lazy
    def _outermost(self) -> list[Part]:
        return list(parts_in(self.content))

    @lazy
    def all_edits(self) -> dict[str, Edit]:
        return {**self.edits, **{name: edit for part in self.parts for name, edit in part.edits.items()}}

    @lazy
    def _showing_refusals(self) -> set[str]:
        controls = {part.name for part in self.parts if isinstance(part, LabelledControl)}
        return controls | {name for name, edit in self.all_edits.items() if edit.shows_refusal}

    def state_of(self, link: str) -> FrozenRecord:
        return decode(link, type(self.opening))

    def link_of(self, state: Any) -> str:
        return encode(state)

    def lane(self, request: Request, session: Any) -> Lane:
        """Return the queue in which a request is to wait: the heaviest that its edits or its state need."""
        needed = {self._edit(name).lane_for(name, sent) for name, sent in request.edits}
        if request.effort == Effort.FULL or "background" in needed:
            return "background"
        return min({*needed, self._open(request, session).lane()}, key=_HEAVIEST_FIRST.index)

    def show(self, request: Request, session: Any) -> Shown:
        context = self._open(request, session)
        opened, damage = context.state, context.problem
        context.problem = ""
        # Messages stay until the person does something else.
        if context.session.link and (request.edits or request.link != context.session.link):
            context.remember(link="", refusals={}, notice="")
        refusals = dict(context.session.refusals)
        for name, sent in request.edits:
            edit = self._edit(name)
            value = edit.read(name, sent)
            refusals.pop(name, None)
            try:
                edit.apply(context, value)
            except InputError as error:
                if name in self._showing_refusals:
                    refusals[name] = show_numbers(error)
                else:
                    context.problem = show_numbers(error)
            context = context.without_results()
        link = self.link_of(context.state)
        if damage and context.state == opened:
            # A link that cannot be opened here stays in the address until the person moves on.
            link, context.problem = request.link, damage
        if refusals or context.session.notice:
            context.remember(refusals=refusals, link=link)
        return Shown(context, link, self._outermost)

    def _open(self, request: Request, session: Any) -> Context[Any, Any]:
        context = self.context(request, self.opening, self.context.session_type.check(session))
        try:
            context.state = self.state_of(request.link) if request.link else self.opening
        except InputError as error:
            context.problem = str(error)
        return context

    def _edit(self, name: str) -> Edit:
        if name not in self.all_edits:
            raise InputError(f"This page has no control “{name[:40]}”. Load it again.")
        return self.all_edits[name]
