"""What the command line does when the disk, the memory, the terminal or the port lets it down."""

import errno
import io
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from unittest.mock import Mock

import pytest

from leastwise.cli import main
from leastwise.report.exports.registry import EXPORTS

FIT = ["fit", "example:gas-turbine"]
posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX's files and limits")


@pytest.fixture
def failure(capsys, monkeypatch):
    """Runs a command that must fail with one line, and returns its exit status and that line."""
    monkeypatch.setattr(os, "environ", os.environ.copy())

    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, words)))
        (line,) = capsys.readouterr().err.splitlines()
        return stop.value.code, line

    return run


@pytest.mark.parametrize("kind", [kind for kind, export in EXPORTS.items() if export.help])
@pytest.mark.parametrize(
    ("error", "status", "cause"),
    [(OSError(errno.ENOSPC, "No space left on device"), 2, "No space"), (KeyboardInterrupt(), 130, "Interrupted")],
)
def test_a_failed_save_leaves_the_old_file_and_no_other(failure, tmp_path, monkeypatch, kind, error, status, cause):
    kept = tmp_path / "keep.leastwise"
    kept.write_text("precious")
    monkeypatch.setattr(os, "fsync", Mock(side_effect=error))
    needs = ["--group=1", "--model=poly0"] * (kind == "table") + ["--model=peaks(1)"] * (
        kind in ("components", "curves")
    )
    code, line = failure(*FIT, *needs, "--unknowns=5", "--at-each=5", f"--save-{kind}", kept)
    assert (code, cause in line) == (status, True)
    assert {path: path.read_text() for path in tmp_path.iterdir()} == {kept: "precious"}


@posix
@pytest.mark.parametrize("kind", ["data", "workbook"])
def test_a_save_that_the_system_cuts_short_leaves_the_old_file(failure, tmp_path, kind):
    import resource

    kept = tmp_path / "keep.csv"
    kept.write_text("precious")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        said = failure(*FIT, f"--save-{kind}", kept)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert said == (2, f"leastwise: Cannot write {kept}: File too large.")
    assert {path: path.read_text() for path in tmp_path.iterdir()} == {kept: "precious"}


@posix
def test_a_save_keeps_links_permissions_and_pipes(tmp_path):
    real, link, pipe, new, usual = (tmp_path / name for name in ("real", "link", "pipe", "new", "usual"))
    real.touch(0o600)
    usual.touch()
    link.symlink_to(real)
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as thread:
        piped = thread.submit(pipe.read_bytes)
        for path in (link, pipe, new):
            main([*FIT, "--save-data", str(path)])
    assert b"residual" in piped.result() == real.read_bytes() == new.read_bytes()
    assert (link.is_symlink(), pipe.is_fifo()) == (True, True)
    assert (real.stat().st_mode & 0o777, new.stat().st_mode) == (0o600, usual.stat().st_mode)


@pytest.mark.parametrize(
    "step", ["data.reading.read.parse_table", "study.run.fit_specified", "report.sections.subfit.needed_digits"]
)
@pytest.mark.parametrize(
    ("error", "status", "cause"),
    [
        (MemoryError, 1, "memory"),
        (ImportError("sparse.so: failed to map segment from shared object"), 1, "memory"),
        (KeyboardInterrupt, 130, "Interrupted"),
    ],
)
def test_no_memory_and_ctrl_c_are_one_line(failure, monkeypatch, tmp_path, step, error, status, cause):
    (tmp_path / "a.csv").write_text(f"x,y\n1,{len(step)}\n2,{status}\n3,1\n")
    monkeypatch.setattr(f"leastwise.{step}", Mock(side_effect=error))
    code, line = failure("fit", tmp_path / "a.csv")
    assert (code, cause in line) == (status, True)


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_output_to_a_full_disk_is_one_line():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        command = [sys.executable, "-c", "from leastwise.cli import main; main()", "--version"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "leastwise: Cannot write the output: No space left on device.\n")


@pytest.mark.parametrize(
    ("words", "letters"),
    [(["--help"], "χ"), (["--model", "α*x + β"], "αβ"), (["--model", "α*x + β", "--fix", "γ=1"], "γ")],
)
def test_greek_letters_survive_a_windows_pipe(monkeypatch, words, letters):
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", pipe)
    monkeypatch.setattr(sys, "stderr", pipe)
    with suppress(SystemExit):
        main([*FIT, *words])
    pipe.flush()
    assert set(letters) <= set(pipe.buffer.getvalue().decode())


def test_a_taken_port_is_named_where_the_c_library_has_no_words_for_it(failure, monkeypatch):
    monkeypatch.setattr(os, "strerror", lambda code: "Unknown error")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, line = failure("--no-browser", "--port", taken.getsockname()[1])
    assert (status, "already in use" in line) == (2, True)


@pytest.mark.parametrize(("days", "reminded"), [("", True), ("30", False)])
def test_tending_a_store_tells_why_nothing_was_deleted(monkeypatch, capsys, tmp_path, days, reminded):
    monkeypatch.setattr(os, "environ", {**os.environ, "LEASTWISE_EXPIRY_DAYS": days})
    main(["store", "expire", "--store", str(tmp_path)])
    said = capsys.readouterr().out
    assert said.startswith(f"Deleted 0 stored files from {tmp_path}.")
    assert ("LEASTWISE_EXPIRY_DAYS is not set" in said) == reminded
