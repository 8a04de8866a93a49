"""What every page has around it: the document, the theme and the header."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import get_relative_path, html, page_container
from dash.development.base_component import Component

from leastwise.components.controls import icon_button
from leastwise.components.parts import aria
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
<input type="file" id="file" multiple hidden>
<footer>{%config%}{%scripts%}{%renderer%}</footer>
</body>
</html>"""
_THEME = {
    "fontFamily": FONT,
    "primaryColor": "blue",
    "primaryShade": 8,
    "defaultRadius": "md",
    "cursorType": "pointer",
    "components": {name: {"defaultProps": {"label": None}} for name in ("Slider", "RangeSlider")},
}


def document(assets: str) -> str:
    return _DOCUMENT.replace("SCHEME", SCHEME_SCRIPT).replace("ASSETS", assets)


def app_layout() -> Component:
    problem = [html.Span(id="problem-text"), icon_button("Dismiss", "close", "dismiss")]
    messages = [html.Div(problem, id="problem", role="alert", hidden=True), html.Div(id="toast", role="status")]
    return dmc.MantineProvider([page_container, *messages], theme=_THEME, defaultColorScheme="auto")


def help_link(page: str = "", label: str = "Help", **properties: Any) -> Component:
    """Return a link to a page of the manual. It opens in a new tab, so that the study and its undo stay as they are."""
    return html.A(label, href=get_relative_path(f"/manual/{page}"), target="_blank", **properties)


def frame(section: str, content: Any, tools: Sequence[Any] = ()) -> list[Component]:
    """Return a page's content under the header, in which `section` is marked."""
    links = [
        html.A(name, href=get_relative_path(path), className="current" if name == section else None)
        for name, path in [("Workbench", "/"), ("Lessons", "/lessons")]
    ]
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
    header = html.Header(
        [brand, html.Nav([*links, help_link()]), html.Div([*tools, scheme], className="tools")], className="top"
    )
    return [header, content]
