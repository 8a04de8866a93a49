"""Renders the sections of a report as HTML. Everything put into a template is escaped, so users' text stays text."""

from collections.abc import MutableMapping
from typing import Any

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from leastwise.errors import count, name_rows
from leastwise.fitting.inference.description import NOT_THE_WHOLE
from leastwise.fitting.inference.unknowns import OUTSIDE
from leastwise.fitting.models.words import in_words
from leastwise.fitting.severity import severity
from leastwise.report import estimates, numbers
from leastwise.report.copying.cells import read_tables
from leastwise.report.copying.latex import escaped, for_latex
from leastwise.report.copying.office import for_spreadsheet, for_word
from leastwise.report.equation import typeset_equation
from leastwise.report.sections.answer import answers_by_model
from leastwise.report.sections.correlations import LARGEST_MATRIX, strongest_pairs
from leastwise.report.sections.lists import LIST_TITLES, rows_of
from leastwise.report.sections.predictions import MOST_CROSSINGS, days_in_unit
from leastwise.report.sections.settings import point_noun, settings_in_brief


@pass_context
def _copy_table(context: Context, copied: Markup, name: str, shown: Markup | None = None) -> Markup:
    """Put buttons that copy a table under it, or under a form of it with controls that is `shown` in its place.

    While a control moves they are empty, since nothing can be copied.
    """
    shown = shown or copied
    forms = {"cells": for_spreadsheet, "word": for_word, "latex": for_latex}
    if (report := context.get("report")) and report.motion:
        return Markup(render("copy-table", shown=shown, name=name, **dict.fromkeys(forms, "")))
    (table,) = read_tables(copied)
    table.name = name
    return Markup(render("copy-table", shown=shown, name=name, **{form: write(table) for form, write in forms.items()}))


class _Environment(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Give each template a plain dict. Jinja copies it for every rendering, which is slow for its own ChainMap."""
        return {**self.globals, **(d or {})}


ENVIRONMENT = _Environment(
    loader=PackageLoader("leastwise.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
ENVIRONMENT.filters.update(
    show=numbers.show,
    show_interval=numbers.show_interval,
    show_numbers=numbers.show_numbers,
    severity=lambda note: severity(note).name.lower(),
    show_share=numbers.show_share,
    show_to=numbers.show_to,
    show_with_error=numbers.show_with_error,
    show_equation=numbers.show_equation,
    value_of=estimates.value_of,
    ends_of=estimates.ends_of,
    typeset_equation=typeset_equation,
    percent=numbers.percent,
    copy_table=_copy_table,
    latex=escaped,
    counted=count,
    in_words=in_words,
    name_rows=name_rows,
    json=lambda value: orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode(),
)
ENVIRONMENT.globals.update(zip=zip, MOST_CROSSINGS=MOST_CROSSINGS, OUTSIDE=OUTSIDE, NOT_THE_WHOLE=NOT_THE_WHOLE)
ENVIRONMENT.globals.update(LIST_TITLES=LIST_TITLES, days_in_unit=days_in_unit, rows_of=rows_of)
ENVIRONMENT.globals.update(answers_by_model=answers_by_model, copyable=estimates.copyable, interval=estimates.interval)
ENVIRONMENT.globals.update(point_noun=point_noun, settings_in_brief=settings_in_brief)
ENVIRONMENT.globals.update(LARGEST_MATRIX=LARGEST_MATRIX, strongest_pairs=strongest_pairs)


def render(template: str, **context: Any) -> str:
    return ENVIRONMENT.get_template(f"{template}.html").render(context)
