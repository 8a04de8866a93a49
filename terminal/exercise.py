"""The flags of `leastwise fit` that give a study its notes, and make it an exercise."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

from leastwise.data.reading.formats.delimited import decode
from leastwise.errors import InputError
from leastwise.study.edits.teaching import set_exercise
from leastwise.study.exercise import OFFERS
from leastwise.study.model import Study


def add_exercise_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument_group("notes, and an exercise for --save-study and `leastwise present`").add_argument
    flag("--notes", type=Path, metavar="FILE", help="a file of Markdown, with LaTeX between $ signs")
    flag("--students", metavar="A,B", help=f"the controls that students get, of: {', '.join(OFFERS)}; or none")
    flag("--hide-fit", action=BooleanOptionalAction, help="hide the fit until Reveal (yes)")


def choose_exercise(study: Study, flags: Namespace) -> Study:
    controls = None if flags.students is None else [name.strip() for name in flags.students.split(",")]
    controls = [] if controls in (["none"], [""]) else controls
    notes = flags.notes and _read(flags.notes)
    return set_exercise(study, notes=notes, controls=controls, hide_fit=flags.hide_fit)


def _read(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"--notes takes a file, and there is no file {str(path)[:80]}.")
    return decode(path.read_bytes(), None)[0].decode()
