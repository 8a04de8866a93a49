"""What every page has around it: the document, the theme and the header."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import dash_mantine_components as dmc
from dash import get_relative_path, html, page_container
from dash.development.base_component import Component

from leastwise.components.controls import icon_button
from leastwise.components.parts import aria, own_component
from leastwise.report.theme import FONT

# The colour scheme is set before anything is painted, so that a dark page does not flash white.
SCHEME_SCRIPT = (
    "const scheme = localStorage.getItem('mantine-color-scheme-value') ?? 'auto';"
    "document.documentElement.dataset.mantineColorScheme = scheme !== 'auto' ? scheme"
    " : matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';"
)
_DOCUMENT = """<!DOCTYPE html>
<html lang="en">
<head>
{%metas%}
<title>{%title%}</title>
<link rel="icon" href="ASSETS/icon.svg">
<script>SCHEME</script>
{%css%}
<script type="module" src="ASSETS/main.js"></script>
</head>
<body>
<noscript>Leastwise needs JavaScript.</noscript>
{%app_entry%}
<div id="announcements" role="log"></div>
<input type="file" id="file" multiple hidden>
{%config%}{%scripts%}{%renderer%}
</body>
</html>"""
_THEME = {
    "fontFamily": FONT,
    "primaryColor": "blue",
    "primaryShade": 8,
    "defaultRadius": "md",
    "cursorType": "pointer",
    "components": {
        **{name: {"defaultProps": {"label": None}} for name in ("Slider", "RangeSlider")},
        # Under a finger this shows half of a further option, by which a list is seen to go on.
        **{name: {"defaultProps": {"maxDropdownHeight": 330}} for name in ("Select", "MultiSelect")},
    },
}


def document(assets: str) -> str:
    return _DOCUMENT.replace("SCHEME", SCHEME_SCRIPT).replace("ASSETS", assets)


def app_layout() -> Component:
    problem = [html.Span(id="problem-text"), icon_button("Dismiss", "close", "dismiss")]
    messages = [html.Div(problem, id="problem", role="alert", hidden=True), html.Div(id="toast", role="status")]
    return dmc.MantineProvider([page_container, *messages], theme=_THEME, defaultColorScheme="auto")


def frame(section: str, content: Any, tools: Sequence[Any] = (), skips: Mapping[str, str] = {}) -> list[Component]:
    """Return a page's content under the header, in which `section` is marked.

    `skips` names the places that the keyboard can skip to, by their ids.
    """
    current = {"className": "current", **aria(current="page")}
    links = [
        html.A(name, href=get_relative_path(path), **(current if name == section else {}))
        for name, path in [("Workbench", "/"), ("Lessons", "/lessons")]
    ]
    # The manual opens in a new tab, so that the study and its undo stay as they are.
    links.append(html.A("Help", href=get_relative_path("/manual/"), target="_blank"))
    scheme = dmc.ColorSchemeToggle(
        lightIcon=html.Span(className="icon icon-moon"),
        darkIcon=html.Span(className="icon icon-sun"),
        className="icon-button",
        variant="transparent",
        **aria(label="Switch between light and dark"),
    )
    brand = html.A(
        [html.Span(className="logo"), html.Span("Leastwise")], href=get_relative_path("/"), className="brand"
    )
    skipping = "".join(f'<a href="#{place}">Skip to {escape(name)}</a>' for place, name in skips.items())
    top = [
        own_component("Panel")(markup=skipping, className="skip-links"),
        brand,
        html.Nav(links, **aria(label="Site")),
        html.Div([*tools, scheme], className="tools"),
    ]
    return [html.Header(top, className="top"), content]
