"""Panels are HTML from templates. Everything put into one is escaped, so users' text stays text."""

from typing import Any

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined

from leastwise.components import numbers
from leastwise.errors import count, name_rows

_environment = Environment(
    loader=PackageLoader("leastwise.components"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.filters.update(
    show=numbers.show,
    show_share=numbers.show_share,
    show_to=numbers.show_to,
    show_with_error=numbers.show_with_error,
    show_equation=numbers.show_equation,
    counted=count,
    name_rows=name_rows,
    json=lambda value: orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode(),
)
_environment.globals.update(zip=zip)


def render(template: str, **context: Any) -> str:
    return _environment.get_template(f"{template}.html").render(context)


def render_parts(template: str, **context: Any) -> dict[str, str]:
    """Several panels from one template: each `{% set NAME %}` block at its top level, by name."""
    module = _environment.get_template(f"{template}.html").make_module(context)
    return {name: str(part).strip() for name, part in vars(module).items() if isinstance(part, str) and name[0] != "_"}
