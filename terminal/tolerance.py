"""The flags of `leastwise fit` for a fit to a tolerance, the range of y, and code."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from leastwise.errors import InputError
from leastwise.fitting.models.within import Within
from leastwise.study.axis import parse_number
from leastwise.study.edits.choices import choose_model
from leastwise.study.edits.tolerance import change_tolerance, filter_with_y_range
from leastwise.study.model import Study
from leastwise.study.view import CODE_LANGUAGES
from leastwise.terminal.values import INFINITY, only_given

_BY_SUFFIX = {".c": "c", ".h": "c", ".js": "javascript", ".m": "matlab", ".r": "r"}


def add_tolerance_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument_group("a tolerance, and code").add_argument
    flag("--tolerance", metavar="E", help="find the polynomial with the fewest terms that is within ±E of every row")
    flag("--split", action="store_true", help="if none is, split the range into pieces that are")
    flag("--max-degree", type=int, metavar="N", help="the highest degree to try (30, or 8 in a piece)")
    flag("--y-from", metavar="Y", help="only rows with at least this y")
    flag("--y-to", metavar="Y", help="only rows with at most this y")
    flag("--code", type=str.lower, choices=list(CODE_LANGUAGES), help="print the curve as a function")
    flag("--precision", choices=["double", "float"], help="of C code (double)")
    flag("--code-name", metavar="NAME", help="the function's name (Y_from_X)")


def choose_tolerance(study: Study, flags: Namespace) -> Study:
    """Return the study with the tolerance, the range of y and the code that the flags ask for."""
    error = parse_number(flags.tolerance and flags.tolerance.removeprefix("±"))
    if flags.tolerance is not None and flags.model:
        raise InputError("--tolerance chooses the polynomial; leave out --model, or limit it with --max-degree.")
    if flags.tolerance is not None and not study.fit.resolved.tolerance:
        if flags.fix or flags.bound or flags.start:
            raise InputError("--tolerance chooses the terms, so none can be started, fixed or bounded.")
        study = choose_model(study, Within.of(error).name)
    if changes := only_given({"error": error, "split": flags.split or None, "max_degree": flags.max_degree}):
        if not study.fit.resolved.tolerance:
            raise InputError("--split and --max-degree are for a fit to a tolerance; give --tolerance E.")
        study = change_tolerance(study, **changes)
    other_loss = flags.quantile or (flags.loss or flags.norm or "inf").lower() not in INFINITY
    if other_loss and all(fit.resolved.tolerance for fit in study.fits):
        raise InputError("A fit to a tolerance minimises the largest error (norm ∞); leave the other loss out.")
    if ends := only_given({"low": flags.y_from, "high": flags.y_to}):
        study = study.replace(where=filter_with_y_range(study, **ends))
    return _choose_code(study, flags)


def _choose_code(study: Study, flags: Namespace) -> Study:
    """A file's ending tells its language, and in MATLAB its name is the function's."""
    path: Path = flags.save_code or Path()
    language = flags.code or _BY_SUFFIX.get(path.suffix.lower())
    name = flags.code_name or (path.stem if language == "matlab" and path.stem.isidentifier() else None)
    code = study.view.code.replace(**only_given({"language": language, "precision": flags.precision, "name": name}))
    if flags.precision == "float" and code.language != "c":
        raise InputError(f"Only C has float; {CODE_LANGUAGES[code.language]} works in double.")
    return study.with_view(code=code)


def wants_code(flags: Namespace) -> bool:
    return bool(flags.code or flags.save_code or flags.precision or flags.code_name)
