"""Which page is at which address."""

from dash import get_relative_path, html
from dash.development.base_component import Component

from leastwise.components.lessons.course import LESSONS
from leastwise.components.lessons.layout import index_layout, lesson_layout
from leastwise.components.protocol import Page
from leastwise.components.shell import frame
from leastwise.components.workbench import layout, page

LIVE_PAGES: dict[str, Page] = {"workbench": page.PAGE} | {
    f"lessons/{name}": lesson.page for name, lesson in LESSONS.items()
}


def page_at(path: str) -> list[Component]:
    if not path:
        return layout.layout()
    if path == "lessons":
        return index_layout()
    if path.startswith("lessons/") and path in LIVE_PAGES:
        return lesson_layout(path.removeprefix("lessons/"))
    lost = [html.H1("There is no such page"), html.A("Go to the workbench", href=get_relative_path("/"))]
    return frame("", html.Main(lost, className="lost"), live=False)
