"""The flags of `leastwise fit`, and the study that they describe."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from leastwise.data.table import Table
from leastwise.report.exports.registry import EXPORTS
from leastwise.study.model import Study
from leastwise.study.preparing.table import prepare_table
from leastwise.study.saved import SUFFIX
from leastwise.study.tables import column_axis
from leastwise.terminal.data import add_data_flags, add_reading_flags, arrange_x, choose_points, open_study
from leastwise.terminal.exercise import add_exercise_flags, choose_exercise
from leastwise.terminal.figure import add_figure_flags, choose_figure
from leastwise.terminal.fits import add_fit_flags, choose_fits
from leastwise.terminal.histogram import add_histogram_flags
from leastwise.terminal.preparing import add_preparing_flags, choose_summaries
from leastwise.terminal.questions import add_question_flags, ask_questions
from leastwise.terminal.series import add_series_flags, choose_shown, share_and_compare
from leastwise.terminal.tolerance import add_tolerance_flags, choose_tolerance


def add_flags(parser: ArgumentParser) -> None:
    sources = f"a table, a saved {SUFFIX} study, example:NAME, or owid:CHART; several tables are a series each"
    parser.add_argument("files", nargs="+", metavar="FILE", help=sources)
    parser.add_argument("--json", action="store_true", help="print one JSON object")

    add_data_flags(parser)
    add_preparing_flags(parser)
    add_series_flags(parser)
    add_histogram_flags(parser)
    add_fit_flags(parser)
    add_tolerance_flags(parser)
    add_question_flags(parser)
    add_exercise_flags(parser)
    add_figure_flags(parser)

    flag = parser.add_argument_group("files to write").add_argument
    for kind, export in EXPORTS.items():
        if export.help:
            flag(f"--save-{kind}", type=Path, metavar="PATH", help=export.help)

    add_reading_flags(parser)


def build_study(flags: Namespace) -> tuple[Study, Table, list[str]]:
    """Return the study, its table, and notes on what was chosen for the person.

    Flags override what a saved study or an example has set up.
    """
    notes: list[str] = []
    study, table = open_study(flags, notes)
    study = choose_points(study, table, flags, notes)
    study = choose_summaries(study, table, flags, notes)
    study = choose_shown(study, table, flags)
    prepared = prepare_table(study, table)
    axis = column_axis(prepared, prepared.column(study.x[0]))
    study = arrange_x(study, table, flags, axis)
    study = choose_fits(study, table, flags, axis)
    study = choose_tolerance(study, flags)
    study = choose_figure(study, flags, axis)
    study = choose_exercise(study, flags)
    study = share_and_compare(study, flags)
    return ask_questions(study, flags, axis), table, notes
