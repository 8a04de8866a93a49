"""An exercise that is made in Python, to be saved as a study or served to a class."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leastwise.data.paths import as_path
from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.result import Result
from leastwise.report.given import report_of
from leastwise.study.attempt import check_exercise
from leastwise.study.edits.teaching import set_exercise
from leastwise.study.given import Fitted
from leastwise.study.model import Study
from leastwise.study.run import run_study
from leastwise.study.saved import SUFFIX, read_study_file, save_study
from leastwise.study.tables import describe


@dataclass(frozen=True, eq=False, repr=False)
class PreparedExercise:
    """What `exercise` returns."""

    study: Study
    table: Table

    def __repr__(self) -> str:
        return f"<Exercise “{self.study.view.title}”: call save(path) or present()>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as a study file, which the workbench and `leastwise present` open."""
        save_study(path, self.study, self.table)

    def present(self, *, host: str | None = None, port: int | None = None, open_browser: bool = True) -> None:
        """Serve it as `leastwise present` does, until interrupted. Only a `host` lets other machines in."""
        flags = [f"--{name}={value}" for name, value in [("host", host), ("port", port)] if value is not None]
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := Path(folder, f"exercise{SUFFIX}"))
            # In a process of its own, since the server's workers would import the caller's script again.
            command = [sys.executable, "-P", "-c", "from leastwise.cli import main; main()", "present", str(path)]
            command += flags + ["--no-browser"] * (not open_browser)
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
            ) as server:
                try:
                    _pass_on(server)
                finally:
                    server.terminate()


def _pass_on(server: "subprocess.Popen[str]") -> None:
    """Print what the server says, which a notebook would not show by itself, and raise its last line if it fails."""
    line = ""
    with suppress(KeyboardInterrupt):
        for line in server.stdout or ():
            print(line, end="", flush=True)
        if server.wait():
            raise InputError(line.removeprefix("leastwise: ").strip())


def exercise(
    source: "Fitted | str | os.PathLike[str]",
    *,
    title: str | None = None,
    notes: str | None = None,
    controls: Sequence[str] | None = None,
    hide_fit: bool | None = None,
) -> PreparedExercise:
    """Make an exercise of a fit, with its data. What is not given stays as a saved study has it.

    Args:
        source: What `fit` or `fit_groups` returned, or the path of a saved study.
        title: Its heading.
        notes: Markdown, with LaTeX between `$` signs.
        controls: What students get, of "parameters" (the default), "degree", "model", "methods", "range",
            "leave-out", "drag" and "log-axes".
        hide_fit: Whether the fit is hidden until a student presses Reveal, as it is by default.
    """
    if isinstance(source, str | os.PathLike):
        study, table = read_study_file(as_path(source))
    else:
        study, table = _study_of(source)
    study = set_exercise(study, title=title, notes=notes, controls=controls, hide_fit=hide_fit)
    check_exercise(study, table)
    return PreparedExercise(study, table)


def _study_of(fitted: Fitted) -> tuple[Study, Table]:
    """Return a study that makes the same fit from its own fields, as the server will have to."""
    report = report_of(fitted)
    fields, given = report.study.model_dump() | {"source": describe(report.table)}, report.run.focus
    # A function's name means nothing to the server, but its formula may have been traced.
    for model in (report.study.fit.model, report.study.fit.formula(report.study.x)):
        with suppress(InputError):
            study = Study.check(fields).with_fit(model=model)
            again = run_study(study, report.table).focus
            if given and again and _are_alike(given.result, again.result):
                return study, report.table
    raise InputError(
        "The page cannot make this fit again. Give the model by its name or as a formula, "
        "and fit without a range of y or a bin width."
    )


def _are_alike(one: Result, other: Result) -> bool:
    if len({(each.n, each.specification.bin_width, *sorted(each.params)) for each in (one, other)}) > 1:
        return False
    curves = [each.curve.evaluate(one.sample.predictors) for each in (one, other)]
    return np.allclose(curves[0], curves[1], rtol=1e-12, atol=1e-5 * np.ptp(one.sample.y))
