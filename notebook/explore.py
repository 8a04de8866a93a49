"""The workbench on a frame, beside a notebook or a script, and the way back from it to Python."""

import atexit
import html
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import pandas as pd
from platformdirs import user_state_path

from leastwise.data.paths import as_path
from leastwise.data.reading.read import read_table
from leastwise.data.store import TableStore
from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.groups.fit import fit_groups_specified
from leastwise.fitting.groups.result import GroupedResult
from leastwise.fitting.headings import Headings
from leastwise.fitting.result import Result
from leastwise.notebook import server
from leastwise.notebook.frames import table_of
from leastwise.settings import load_settings
from leastwise.study.cache import digest
from leastwise.study.edits.choices import choose_x, choose_y
from leastwise.study.edits.series import choose_group
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.presets import table_study
from leastwise.study.run import run_study, specify_subfit
from leastwise.study.saved import is_study_name, read_study_file, save_study
from leastwise.study.subfits import StudyRun, Subfit
from leastwise.study.tables import describe, load_source

MOST_RUNNING = 4
"""Each server takes some hundred megabytes, so the one that was shown longest ago is stopped for another."""
_FRAME = (
    '<iframe src="{url}" title="Leastwise" allow="clipboard-write" referrerpolicy="no-referrer" '
    'style="width: 100%; height: {height:d}px; border: 1px solid #8885; border-radius: 8px"></iframe>'
    '<p><a href="{url}" target="_blank" rel="noreferrer">Open in a tab</a>. {remark}</p>'
)
_RESUMED = "This is the study as you left it; fresh=True starts again."
_explorations: dict[str, "Exploration"] = {}
"""This process's explorations, by their data and first study. The one that was shown last is last."""


def explore(
    data: Any,
    x: str | Sequence[str] | None = None,
    y: str | None = None,
    model: str | None = None,
    *,
    group: str | None = None,
    fresh: bool = False,
    height: int = 720,
    wait: bool | None = None,
) -> "Exploration":
    """Open the workbench on some data: under the cell in a notebook, and otherwise in a browser's tab.

    The same call on the same data goes on with the study as it was left, also after Python has been restarted.

    Args:
        data: A DataFrame, a Series, a dict of columns, a table, or the path of a table or of a saved study.
        x, y, model, group: The columns and the model to open with, if not the likeliest.
        fresh: Start again, and forget the study that was left.
        height: The height under a cell, in pixels.
        wait: Return only once Enter is pressed, with the server stopped. By default a script waits.
    """
    study, table = _first_study(data, [x] if isinstance(x, str) else x, y, model, group)
    key = digest(table.identity, encode(study))
    if fresh and key in _explorations:
        _explorations.pop(key).stop()
    exploration = _explorations.get(key) or Exploration(study, table, key, fresh)
    exploration.show(height)
    is_interactive = hasattr(sys, "ps1") or ("IPython" in sys.modules and sys.modules["IPython"].get_ipython())
    if wait or (wait is None and not is_interactive):
        exploration.wait()
    return exploration


def _first_study(data: Any, x: Any, y: Any, model: Any, group: Any) -> tuple[Study, Table]:
    if model is not None and not isinstance(model, str):
        raise InputError("The workbench runs no Python, so its model is a name or a formula; fit a function with fit.")
    if isinstance(data, str | os.PathLike) and is_study_name(data):
        study, table = read_study_file(as_path(data))
    else:
        table = read_table(data) if isinstance(data, str | os.PathLike) else data
        table = table if isinstance(table, Table) else table_of(table)
        study = table_study(table, describe(table))
    if x is not None:
        study = choose_x(study, table, [table.column(name) for name in x])
    if y is not None:
        study = choose_y(study, table, table.column(y))
    if group is not None:
        study = choose_group(study, table, table.column(group))
    return study if model is None else study.with_fit(model=model), table


def _in_notebook() -> bool:
    return "ipykernel" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


class _Server:
    """A running server. Its secret path and its folder travel in the environment, which other users cannot read."""

    def __init__(self, study: Study, table: Table, kept: Path) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="leastwise-explore-", ignore_cleanup_errors=True)
        self.folder, prefix = Path(self._folder.name), secrets.token_urlsafe(24)
        self.store = TableStore(load_settings().model_copy(update={"store": str(self.folder)}))
        if study.source.kind == "stored":
            study = study.replace(source=study.source.replace(key=self.store.save_table(table), upload=""))
        (self.folder / server.LATEST).write_text(encode(study))
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        own = {"HOST": "127.0.0.1", "PORT": port, "PREFIX": prefix, "STORE": self.folder, "WORKERS": 1}
        own |= {"ALLOWED_HOSTS": "", "EXPIRY_DAYS": "", "BACKGROUND_PROCESSES": 1}
        variables = {f"LEASTWISE_{name}": str(value) for name, value in own.items()}
        variables |= {server.KEPT: str(kept), server.FRAMED: "1" * _in_notebook()}
        self.url = f"http://127.0.0.1:{port}/{prefix}/{server.LATEST}"
        with (log := self.folder / "log").open("wb") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {server.__name__} import main; main()"],
                env=os.environ | variables | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,  # Interrupting a cell must not reach it.
            )
        assert self.process.stdout
        if not any(prefix.encode() in line for line in self.process.stdout):  # It says its address once it answers.
            cause = log.read_text(errors="replace").strip().rpartition("\n")[2]
            self.stop()
            raise InputError(f"The workbench could not start. {cause}")

    def latest(self) -> tuple[Study, Table]:
        study = decode((self.folder / server.LATEST).read_text(), Study)
        source = study.source
        return study, self.store.load_table(source.key) if source.kind == "stored" else load_source(source)

    def stop(self) -> None:
        try:
            self.process.communicate(b"\n", timeout=60)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.communicate()
        self._folder.cleanup()


class Exploration:
    """A workbench that Python has opened. All that is read from it is as the page has it at that moment."""

    def __init__(self, study: Study, table: Table, key: str, fresh: bool) -> None:
        self._key, self._remark = key, ""
        self._server: _Server | None = None
        self._kept = user_state_path("leastwise", appauthor=False) / "explored" / key
        self._kept.parent.mkdir(0o700, parents=True, exist_ok=True)
        if fresh:
            self._kept.unlink(missing_ok=True)
        with suppress(OSError, InputError):
            study, self._remark = decode(self._kept.read_text(), Study), _RESUMED
        self._left = study, table

    @property
    def result(self) -> Result | GroupedResult:
        """The fit that the page gives details of: as `fit` returns it or, of series, as `fit_groups` does."""
        run = self._run()
        if (focus := run.focus) is None:
            raise InputError(f"The workbench has no fit. {run.why_unfitted}")
        if (groups := run.points.groups) is None:
            return _named(run, focus)
        index = run.points.within(focus.fit.window)
        columns = run.points.columns(index)
        columns["y"] = pd.Series(columns["y"], name=run.study.y_name)
        specification = specify_subfit(run.study, run.points, focus.fit, focus.norm)
        labels = pd.Series(groups[index], name=run.study.group)
        return fit_groups_specified(specification, labels, definitions=run.study.view.quantities, **columns)

    @property
    def results(self) -> dict[str, Result]:
        """The result of each curve on the plot, by its label."""
        run = self._run()
        return {subfit.label: _named(run, subfit) for subfit in run.fitted}

    @property
    def frame(self) -> pd.DataFrame:
        """The table with the cells that were changed and the columns that were computed. Its rows count from 0."""
        return self._run().prepared.frame.copy()

    @property
    def left_out(self) -> list[int]:
        """The rows that were left out by hand or in a stretch of x, as positions from 0 for `frame.iloc`."""
        points = self._run().points
        return sorted({row - 1 for row in (points.values or points).left_out.tolist()})

    @property
    def url(self) -> str:
        """The page's address. It is a secret: whoever has it on this machine can read the data."""
        return self._running().url

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the study with its data to a file, which `explore`, the page and the command line open."""
        save_study(path, *self._latest())

    def show(self, height: int = 720) -> None:
        """Show the workbench as it was left, and start its server again if that has stopped."""
        running = self._running()
        if _in_notebook():
            page = _FRAME.format(url=html.escape(running.url), height=int(height), remark=self._remark)
            shown = {"text/html": page, "text/plain": f"Leastwise is at {running.url}"}
            sys.modules["IPython.display"].display(shown, raw=True)
            return
        print(f"Leastwise is at {running.url} {self._remark}".strip(), flush=True)
        # Other users can read a browser's command line, so that names a private file and not the address.
        (opener := running.folder / "open.html").write_text(server.leading_to(running.url))
        webbrowser.open(opener.as_uri())

    def wait(self) -> None:
        """Wait for Enter or Ctrl+C, and then stop the server."""
        with self, suppress(KeyboardInterrupt):
            try:
                input("Press Enter here when you have finished. ")
            except EOFError:  # Nothing can be typed.
                self._running().process.wait()

    def stop(self) -> None:
        """Stop the server and remove its copy of the data. The study can still be read, saved and shown again."""
        if self._server:
            self._left, running, self._server = self._latest(), self._server, None
            atexit.unregister(self.stop)
            running.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<Leastwise workbench, {'running' if self._server else 'stopped'}: see .result, .frame and .save(path)>"

    def _running(self) -> _Server:
        if self._server and self._server.process.poll() is not None:
            self.stop()
        _explorations.pop(self._key, None)
        for old in [each for each in _explorations.values() if each._server][: 1 - MOST_RUNNING]:
            old.stop()
        _explorations[self._key] = self
        if self._server is None:
            self._server = _Server(*self._left, self._kept)
            atexit.register(self.stop)
        return self._server

    def _latest(self) -> tuple[Study, Table]:
        return self._server.latest() if self._server else self._left

    def _run(self) -> StudyRun:
        return run_study(*self._latest())


def _named(run: StudyRun, subfit: Subfit) -> Result:
    """Return a curve's result with the names of the study's columns, and its named quantities."""
    result, headings = subfit.result, Headings(run.study.x, run.study.y_name)
    conversion = replace(result.conversion, headings=headings)
    return replace(result, conversion=conversion, definitions=run.study.view.quantities)
