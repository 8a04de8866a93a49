"""The flags of `leastwise fit` that ask for the answer against the window."""

from argparse import ArgumentParser, Namespace

from leastwise.errors import InputError, join
from leastwise.fitting.windows.answers import FORECAST
from leastwise.fitting.windows.choice import VARIED
from leastwise.report.report import Report
from leastwise.study.axis import parse_number
from leastwise.study.model import Study
from leastwise.study.view import Sweep
from leastwise.terminal.values import only_given


def add_window_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument_group("the answer against the range of x").add_argument
    flag("--sweep", choices=VARIED, help="fit again for each start or end of the range, or in a moving one")
    flag("--sweep-of", metavar="NAME", help="the parameter or quantity to list and plot, or forecast for y at --at")
    flag("--sweep-width", metavar="W", help="the width of the moving range; among dates, in the time unit")


def ask_for_windows(study: Study, flags: Namespace) -> Study:
    """Any of the flags asks for a sweep, and so does saving one."""
    if (width := parse_number(flags.sweep_width)) is not None and (width <= 0 or flags.sweep not in (None, "moving")):
        raise InputError("--sweep-width takes a number above 0, and goes with --sweep moving.")
    if flags.sweep_of == "forecast" and study.view.at_x is None:
        raise InputError("A forecast needs its x; give --at X.")
    of = FORECAST if flags.sweep_of == "forecast" else flags.sweep_of
    given = only_given({"vary": "moving" if width else flags.sweep, "of": of, "width": width})
    return study.with_view(sweep=(study.view.sweep or Sweep()).replace(**given)) if given or flags.save_sweep else study


def check_windows(report: Report, flags: Namespace) -> None:
    """Refuse a sweep that the flags ask for and that cannot be had."""
    if not (flags.sweep or flags.sweep_of or flags.sweep_width) or not (sweep := report.windows):
        return
    if sweep.problem:
        raise InputError(sweep.problem)
    if flags.sweep_of and sweep.asked.of not in sweep.headings:
        names = ["forecast" if name == FORECAST else name for name in sweep.headings]
        raise InputError(f"No range has “{flags.sweep_of[:40]}”; --sweep-of takes {join(names)}.")
