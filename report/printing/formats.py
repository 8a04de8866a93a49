"""The formats in which a figure is saved."""

from pathlib import PurePath
from typing import Literal, TypeAlias, get_args

from leastwise.errors import InputError

Format: TypeAlias = Literal["pdf", "svg", "png", "html"]
FORMATS: tuple[Format, ...] = get_args(Format)


def format_of(path: PurePath) -> Format:
    for format in FORMATS:
        if path.suffix.lower() == f".{format}":
            return format
    raise InputError(f"A figure's format follows from its name; end “{path.name}” with .pdf, .svg, .png or .html.")
