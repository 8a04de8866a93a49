"""An exercise is made, edited again and served from the command line and from Python."""

import re
import subprocess
import sys

import numpy as np
import psutil
import pytest
import requests

import leastwise as lw
from leastwise.cli import main
from leastwise.study.attempt import read_attempt
from leastwise.study.exercise import Exercise
from leastwise.study.run import run_study
from leastwise.study.saved import read_study_file
from leastwise.study.tables import table_store
from tests.server import free_port

X = np.arange(8.0)
Y = 5 * np.exp(-X / 3) + np.sin(9 * X) / 20


def test_the_flags_make_an_exercise_and_edit_it_again(tmp_path):
    (notes := tmp_path / "notes.md").write_bytes("Find $τ$.\r\n\r\nThen rest.".encode("utf-8-sig"))
    saved = str(tmp_path / "decay.leastwise")
    flags = ["--title", "Decay", "--notes", str(notes), "--students", "drag, degree"]
    main(["fit", "example:brunton-kutz", *flags, "--save-study", saved])
    main(["fit", saved, "--no-hide-fit", "--save-study", saved])
    study, _ = read_study_file(saved)
    assert (study.view.title, study.notes) == ("Decay", "Find $τ$.\n\nThen rest.")
    assert study.exercise == Exercise(controls=["degree", "drag"], hide_fit=False)


@pytest.mark.parametrize(
    ("flags", "cause"), [(["--students", "sliders"], "There are parameters, degree"), (["--notes", "No."], "no file")]
)
def test_a_wrong_flag_is_named(flags, cause, capsys):
    with pytest.raises(SystemExit):
        main(["fit", "example:brunton-kutz", *flags])
    assert cause in capsys.readouterr().err


def test_python_makes_an_exercise_of_a_fit_and_edits_it_again(tmp_path):
    fitted, path = lw.fit(X, Y, "A*exp(-x/tau)", sigma=0.05), tmp_path / "decay.leastwise"
    lw.exercise(fitted, title="Decay", notes="Find $A$.").save(path)
    lw.exercise(path, controls=["parameters", "range"]).save(path)
    study, table = read_study_file(path)
    assert (study.view.title, study.notes, study.exercise.controls) == ("Decay", "Find $A$.", ("parameters", "range"))
    assert run_study(study, table).focus.result.stderr == pytest.approx(fitted.stderr)
    series = lw.exercise(lw.fit_groups(np.tile(X, 2), np.append(Y, -Y), np.repeat(["a", "b"], 8), "poly1"))
    assert len(run_study(series.study, series.table).fitted) == 2
    with pytest.raises(lw.InputError, match="cannot make this fit again"):
        lw.exercise(lw.fit(X, Y, "A*exp(-x/tau)", bin_width=1))


def test_a_function_whose_formula_is_traced_makes_an_exercise():
    def exponential(t, tau, size):
        return size * np.exp(-t / tau)

    made = lw.exercise(fitted := lw.fit(X, Y, exponential))
    assert made.study.fit.model == "size*exp(-x/tau)"
    assert run_study(made.study, made.table).focus.result.params == pytest.approx(fitted.params)
    with pytest.raises(lw.InputError, match="cannot make this fit again"):
        lw.exercise(lw.fit(X, Y, lambda t, a, b: float(a) * t + b))


@pytest.mark.exhaustive
def test_python_serves_an_exercise_by_the_command(monkeypatch):
    monkeypatch.setenv("LEASTWISE_WORKERS", "1")
    script = "import leastwise as lw; lw.exercise(lw.fit([1, 2, 3], [2, 5, 7], 'poly1'), title='Line')"
    script += f".present(port={free_port()}, open_browser=False)"
    with subprocess.Popen([sys.executable, "-P", "-c", script], stdout=subprocess.PIPE, text=True) as caller:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/exercise#\S+", caller.stdout.readline())[0]
            assert requests.get(url, timeout=30).ok
            table_store.cache_clear()
            assert read_attempt(url).view.title == "Line"
        finally:
            for server in psutil.Process(caller.pid).children():
                server.terminate()
    assert caller.returncode == 0


def test_a_study_is_saved_and_opened_under_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    lw.exercise(lw.fit(X, Y), title="Line").save("~/line.LEASTWISE")
    assert (tmp_path / "line.LEASTWISE").exists()
    assert lw.exercise("~/line.LEASTWISE").study.view.title == "Line"


def test_a_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~draft.csv").write_text("x,y\n1,2\n2,4\n3,7\n")
    lw.exercise(lw.fit(*lw.read_table("~draft.csv").frame.to_numpy().T)).save("~draft.leastwise")
    assert len(lw.exercise("~draft.leastwise").table.frame) == 3
