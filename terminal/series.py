"""The flags of `leastwise fit` for series, and what they do to a study."""

from argparse import ArgumentParser, Namespace

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.study.edits.defining import Layout, likely_layout
from leastwise.study.edits.series import show_series
from leastwise.study.edits.sharing import why_not_shared
from leastwise.study.model import Study
from leastwise.study.view import MAX_SHOWN, SPREADS


def add_series_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument_group("series (from --group, several --y, or several files)").add_argument
    flag(
        "--series",
        nargs="?",
        const="named",
        choices=["named", "each"],
        help="the --y columns, or else those that look so, are series: those named alike together, or one each",
    )
    flag("--share", action="append", metavar="NAME", help="a parameter that has one value for all series")
    flag(
        "--differ",
        action="append",
        nargs="?",
        const="",
        metavar="NAME",
        help="test whether the series differ in this parameter or quantity, or without one as whole curves",
    )
    flag("--cluster", metavar="ADDRESS", help="divide the series among the workers of this Dask scheduler")
    flag("--show", action="append", metavar="SERIES", help=f"one to give in full and to plot; up to {MAX_SHOWN}")


def layout_asked(flags: Namespace, columns: list[str]) -> Layout:
    """Return what several y columns are. With --means they are replicates, unless their names make groups."""
    if flags.series and flags.replicates:
        raise InputError("--replicates makes one series of all the columns, and --series several. Leave one out.")
    layout = "series" if flags.series == "each" else likely_layout(columns)
    averaged = flags.means in SPREADS and not flags.series and layout == "series"
    return "replicates" if flags.replicates or averaged else layout


def share_and_compare(study: Study, flags: Namespace) -> Study:
    """Return the study with the flags' shared parameters, each in the fits that have it, and their comparisons."""
    for flag, given in [("--share", flags.share), ("--differ", flags.differ)]:
        if given and study.group is None:
            raise InputError(f"{flag} needs several series: give --group, several --y, --series, or several files.")
    fits = list(study.fits)
    if flags.share:
        fits = [
            fit.replace(shared=[name for name in flags.share if not why_not_shared(fit, study.x, name)]) for fit in fits
        ]
        if refused := [name for name in flags.share if not any(name in fit.shared for fit in fits)]:
            raise InputError(why_not_shared(fits[0], study.x, refused[0]))
    return study.replace(fits=fits).with_view(differ=list(dict.fromkeys(flags.differ or study.view.differ)))


def choose_shown(study: Study, table: Table, flags: Namespace) -> Study:
    return show_series(study, table, flags.show).with_view(colours={}) if flags.show else study
