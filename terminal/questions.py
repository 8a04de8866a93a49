"""The flags of `leastwise fit` that ask questions of the curves, and what they do to a study."""

import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import get_args

import pandas as pd

from leastwise.data.reading.formats.delimited import decode
from leastwise.data.reading.formats.workbook import is_workbook
from leastwise.data.reading.read import read_path, read_table
from leastwise.errors import InputError
from leastwise.report.exports.equations import LANGUAGES
from leastwise.settings import load_settings
from leastwise.study.axis import Axis, parse_number
from leastwise.study.model import EmptyRows, Study
from leastwise.study.tables import cell_texts
from leastwise.study.view import METHODS, SurfacePlot
from leastwise.terminal.values import only_given
from leastwise.terminal.windows import add_window_flags, ask_for_windows


def add_question_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument_group("questions").add_argument
    flag("--intervals", action="store_true", help="intervals, correlations and χ²")
    flag("--interval-method", choices=METHODS, help="how intervals are found (auto)")
    flag("--profile", action="store_const", const="profile", dest="interval_method", help="profile intervals")
    flag("--level", metavar="L", help="of every interval (0.95)")
    flag("--at", metavar="X", help="y at this x")
    flag("--solve", metavar="Y", help="x at this y")
    flag("--unknowns", metavar="LIST", help="x for each measured y in a file, or in a list such as '0.31 0.52'")
    flag("--empty-x", choices=get_args(EmptyRows), help="what a row with a y and no x is (auto)")
    flag("--each-reading", action="store_true", help="do not average the replicates of an unknown")
    flag("--at-each", metavar="LIST", help="y for each x in a file or a list")
    flag("--extend", metavar="X", help="follow the curve as far as this x, for --solve and the report")
    flag("--derive", action="append", metavar="[NAME=]EXPR", help="a quantity, as in 'g=4*pi^2/slope' or 'area(0, 5)'")
    flag("--slope", action="store_true", help="list the derivative along the curve, or at each x of --at-each")
    flag("--surface", choices=get_args(SurfacePlot), help="with two predictors, the plot in the report (fitted)")
    flag("--check", action="store_true", help="remarks on the residuals, and suspected outliers")
    flag("--compare", action="store_true", help="AICc, BIC and cross-validated error")
    flag("--backtest", action="store_true", help="forecast later rows from earlier ones")
    flag("--methods", action="store_true", help="a methods paragraph to paste into a paper, and the intervals")
    flag("--equation", choices=list(LANGUAGES), help="the equation in this form too")
    add_window_flags(parser)


def ask_questions(study: Study, flags: Namespace, axis: Axis) -> Study:
    if flags.surface and len(study.x) != 2:
        raise InputError(f"--surface needs two predictors, and there are {len(study.x)}; give --x twice.")
    if flags.slope and len(study.x) > 1:
        raise InputError("With several predictors a fit has no one slope; give --x once.")
    view = {
        "slope": flags.slope or None,
        "surface": flags.surface,
        "level": _level(flags.level),
        "method": flags.interval_method,
        "at_x": axis.parse(flags.at),
        "at_y": parse_number(flags.solve),
        "extend_to": axis.parse(flags.extend),
        "y_list": _list_text(flags.unknowns),
        "x_list": _list_text(flags.at_each),
        "averaged": False if flags.each_reading else None,
        "derived": flags.derive and "\n".join(flags.derive),
    }
    return ask_for_windows(study.with_view(**only_given(view)), flags)


def _list_text(given: str | None) -> str | None:
    """Return a list as it would be pasted. What has no digit or ends as a file's name does is the name of a file."""
    if given is None or not (os.path.isfile(given) or re.search(r"^\D*$|\.[A-Za-z]{2,4}$|^/", given)):  # noqa: PTH113
        return given
    content = read_path(Path(given), load_settings())
    if not is_workbook(content):
        return decode(content, None)[0].decode()
    table = read_table(content, wide=False, missing="none")
    sheet = pd.DataFrame(
        {name: cell_texts(table, name, range(len(table.frame)), as_labels=True) for name in table.frame}
    )
    return str(
        sheet.drop(columns="Row", errors="ignore").to_csv(sep="\t", index=False, header=bool(table.reading.header))
    )


def _level(text: str | None) -> float | None:
    level = parse_number(text and text.removesuffix("%"))
    share = level and (level / 100 if level > 1 else level)
    if share is not None and not 0.5 <= share <= 0.9999:
        raise InputError(f"The level must be from 0.5 to 0.9999, or a percentage such as 95, not {text}.")
    return share
