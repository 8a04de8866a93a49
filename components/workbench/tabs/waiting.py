"""A panel whose content takes seconds."""

from collections.abc import Callable

from leastwise.components.context import NotYetError
from leastwise.components.markup import render
from leastwise.components.parts import Panel
from leastwise.components.workbench.context import Workbench


def slow_panel(name: str, markup: Callable[[Workbench], str], message: str, opener: str = "tab") -> Panel:
    """Until its work is done it shows its old content dimmed, or the message if its tab or `opener` just showed it."""

    def markup_or_message(workbench: Workbench) -> str:
        try:
            return markup(workbench)
        except NotYetError:
            if not {"tab", opener} & dict(workbench.request.edits).keys():
                raise
            return render("working", message=message)

    return Panel(name, markup_or_message)
