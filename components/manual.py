"""Serves the manual: the Markdown files of docs/, as plain pages that need neither Dash nor the internet."""

import html
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from flask import Blueprint, Response, abort, send_from_directory
from markupsafe import Markup, escape

from leastwise.components.markup import render
from leastwise.components.shell import SCHEME_SCRIPT
from leastwise.report.prose import ProseRenderer, to_html
from leastwise.report.theme import FONT

DOCS = Path(__file__).parents[1] / "docs"
INDEX = "README"
IMAGE_SCALE = 1.5
"""The screenshots have this many pixels for each of the page's, so that they are sharp on a dense screen."""


class Entry(NamedTuple):
    """A page of the manual, or a section of one, as a list of contents names it."""

    title: str
    address: str


class _Renderer(ProseRenderer):
    """Keeps the manual's own links and images, and gives its headings the anchors that GitHub gives them."""

    def __init__(self) -> None:
        super().__init__()
        self.headings: dict[int, list[Entry]] = {1: [], 2: []}

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        title = Markup(text).striptags()
        anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        self.headings.setdefault(level, []).append(Entry(title, f"#{anchor}"))
        return super().heading(text, level, id=anchor)

    def link(self, text: str, url: str, title: str | None = None) -> str:
        if ":" in url:
            return super().link(text, url)
        address = re.sub(r"\.md(?=#|$)", "", html.unescape(url).replace(f"{INDEX}.md", "./"))
        return f'<a href="{escape(address)}">{text}</a>'

    def image(self, text: str, url: str, title: str | None = None) -> str:
        """An image links to itself, since a phone shows it too small to be read."""
        source, description = escape(url), escape(Markup(text).striptags())
        return f'<a class="picture" href="{source}"><img srcset="{source} {IMAGE_SCALE}x" alt="{description}"></a>'


def _text(page: str) -> str:
    return (DOCS / f"{page}.md").read_text("utf-8")


@cache
def contents() -> dict[str, list[Entry]]:
    """Return the pages under each heading of the index, whose tables have a row for each."""
    sections = [section.partition("\n") for section in _text(INDEX).split("\n## ")[1:]]
    row = re.compile(r"^\| \[(.+?)\]\(([\w-]+)\.md\)", re.MULTILINE)
    return {heading: [Entry(*found) for found in row.findall(table)] for heading, _, table in sections}


def _pages() -> list[Entry]:
    return [Entry("The manual", "./"), *(page for pages in contents().values() for page in pages)]


@cache
def _document(address: str, base: str) -> str:
    pages, renderer = _pages(), _Renderer()
    place = [page.address for page in pages].index(address)
    body = str(to_html(_text(address if place else INDEX), renderer))
    # What may scroll sideways must take the focus, or a keyboard could not scroll it.
    body = body.replace("<table>", '<div class="scroll" tabindex="0"><table>').replace("</table>", "</table></div>")
    return render(
        "manual",
        base=base,
        address=address,
        title=renderer.headings[1][0].title,
        body=Markup(body.replace("<pre>", '<pre tabindex="0">')),
        sections=renderer.headings[2],
        contents=contents(),
        before=pages[:place][-1:],
        after=pages[place + 1 :][:1],
        scheme_script=Markup(SCHEME_SCRIPT),
        font=FONT,
    )


def manual_routes(base: str) -> Blueprint:
    routes = Blueprint("manual", __name__, url_prefix=f"{base}manual")

    @routes.get("/")
    def index() -> str:
        return _document("./", base)

    @routes.get("/<name>")
    def page(name: str) -> str:
        if name not in [page.address for page in _pages()]:
            abort(404, "The manual has no such page.")
        return _document(name, base)

    @routes.get("/<any(images, samples):folder>/<name>")
    def file(folder: str, name: str) -> Response:
        return send_from_directory(DOCS / folder, name, as_attachment=folder == "samples")

    return routes
