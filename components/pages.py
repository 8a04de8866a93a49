"""Which page is at which address."""

from collections.abc import Callable
from functools import cache
from typing import Any

import orjson
from dash import dcc, get_relative_path, html, register_page

from leastwise.components.exercise.layout import EXERCISE
from leastwise.components.lessons.layout import LESSON_PAGES, index_layout
from leastwise.components.page import Page
from leastwise.components.shell import frame
from leastwise.components.workbench.layout import WORKBENCH
from leastwise.report.figures.parts import to_json

LIVE_PAGES = {page.path: page for page in (WORKBENCH, EXERCISE, *LESSON_PAGES.values())}


def register_pages() -> None:
    _register("not_found_404", "/404", "Leastwise", _not_found)
    _register("lessons", "/lessons", "Lessons · Leastwise", index_layout)
    for path, page in LIVE_PAGES.items():
        _register(path, path, page.title, _with_stores(page))


def _register(name: str, path: str, title: str, layout: Callable[[], Any]) -> None:
    @cache
    def as_plain_data() -> Any:
        """Dash would walk through all of a page's components again for each visitor."""
        return orjson.loads(to_json(layout()))

    # Dash passes a layout the address's query, for which no page has a use.
    register_page(name, path=path, title=title, layout=lambda **query: as_plain_data())


def _with_stores(page: Page) -> Callable[[], Any]:
    stores = [dcc.Store("page", data=page.path), *map(dcc.Store, ["opened", "request", "reply", "hand", "ahead"])]
    return lambda: html.Div([*page.layout(), *stores], className="live")


def _not_found() -> Any:
    lost = [html.H1("There is no such page"), html.A("Go to the workbench", href=get_relative_path("/"))]
    return frame("", html.Main(lost, className="lost"))
