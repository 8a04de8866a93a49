"""The flags of `leastwise fit` that describe the figure, and save it."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from leastwise.report.printing.formats import format_of
from leastwise.study.axis import Axis, parse_number
from leastwise.study.figure import WIDTHS, FigureSettings
from leastwise.study.model import Study
from leastwise.study.view import BANDS
from leastwise.terminal.values import only_given, read_range

_OF_THE_VIEW = ("title", "x_label", "y_label", "log_x", "log_y", "band")
_NUMBERS = ("width", "height", "dpi", "font_size", "marker_size", "line_width")
_SPECIAL: dict[str, dict[str, Any]] = {
    "legend_text": {"action": "append", "nargs": 2, "metavar": ("ENTRY", "TEXT")},
    "x_limits": {"metavar": "LOW..HIGH"},
    "y_limits": {"metavar": "LOW..HIGH"},
    "trend": {"metavar": "NAME"},
    "x_title": {"metavar": "TEXT"},
    "y_title": {"metavar": "TEXT"},
}


def add_figure_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument_group("the figure").add_argument
    flag("--save-figure", action="append", type=Path, metavar="PATH", help=".pdf, .svg, .png or .html; may be repeated")
    flag("--title", metavar="TEXT", help="of the study, its figure and its report")
    flag("--band", choices=list(BANDS), help="the bands around the curves; prediction gives both")
    for name in "xy":
        flag(f"--{name}-label", metavar="TEXT", help=f"the title of the {name} axis")
        flag(f"--log-{name}", action=BooleanOptionalAction, help=f"a logarithmic {name} axis; the fit is the same")
    for name, field in FigureSettings.model_fields.items():
        if name in _SPECIAL or name in _NUMBERS:
            kind = _SPECIAL.get(name, {"metavar": "N"})
        elif get_origin(field.annotation) is Literal:
            kind = {"choices": get_args(field.annotation)}
        else:
            kind = {"action": BooleanOptionalAction}
        flag(f"--figure-{name.replace('_', '-')}", help=field.description, **kind)


def choose_figure(study: Study, flags: Namespace, axis: Axis) -> Study:
    for path in flags.save_figure or ():
        format_of(path)  # A wrong name is refused before the fit is waited for.
    given = only_given({name: getattr(flags, f"figure_{name}") for name in FigureSettings.model_fields})
    given |= {name: parse_number(given[name]) for name in _NUMBERS if name in given and given[name] not in WIDTHS}
    is_along_x = len(study.x) == 1 and given.get("plot", study.view.figure.plot) != "trend"
    for name, along in [("x_limits", axis if is_along_x else Axis("")), ("y_limits", Axis(""))]:
        if name in given:
            given[name] = read_range(f"--figure-{name.replace('_', '-')}", given[name], along)
    if "legend_text" in given:
        given["legend_text"] = study.view.figure.legend_text | dict(given["legend_text"])
    return study.with_figure(**given).with_view(**only_given({name: getattr(flags, name) for name in _OF_THE_VIEW}))
