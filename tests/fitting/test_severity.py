"""Notes come with the gravest first, in Python, in a report and on the command line."""

import json
import pickle

import numpy as np
import pytest

import leastwise as lw
from leastwise.cli import main
from leastwise.fitting.severity import Severity, severity
from leastwise.study.presets import typed_study
from tests.studies import report_of

X = np.linspace(-5, 5, 41)
# The derivative of a peak is the limit of two ever higher peaks that cancel.
WIGGLE = np.append(np.nan, (X * np.exp(-(X**2) / 2))[1:])
TWO_PEAKS = "A*exp(-(x - m)^2/2) + B*exp(-(x - n)^2/2)"


def test_a_fault_comes_before_a_fact_and_both_are_strings():
    result = lw.fit(X, WIGGLE, TWO_PEAKS)
    assert result.params["A"] * result.params["B"] < -1e4
    notes = pickle.loads(pickle.dumps(result)).notes
    assert (severity(notes[0]), severity(notes[-1])) == (Severity.FAULT, Severity.FACT)
    assert "1 row (row 1) left out because y is missing." in notes
    assert json.loads(json.dumps(notes)) == list(notes) == result.to_dict()["notes"]


def test_a_note_keeps_its_severity_under_the_name_of_its_curve():
    study = typed_study({"x": X[1:], "y": 1 + X[1:] + np.sin(9 * X[1:])}).replace(excluded=[3])
    study = study.replace(fits=[study.fit, study.fit.replace(model="a + b + c*x", id=1)])
    notes = report_of(study).ranked_notes
    assert ": a and b cannot be determined" in notes[0]
    assert severity(notes[0]) is Severity.FAULT
    assert notes[-1] == "1 point left out by hand (row 3)."


def test_the_command_line_warns_before_it_gives_the_numbers(capsys):
    main(["fit", "example:brunton-kutz-outlier", "--model", "a + b + c*x"])
    assert capsys.readouterr().out.splitlines()[1].startswith("  Warning: a and b cannot be determined")


@pytest.mark.parametrize(
    ("model", "names"),
    [
        ("A*exp(-(x - m)^2/(2*s^2)) + B*exp(-(x - n)^2/(2*t^2))", "A and B"),
        ("peaks(2, gaussian, mixed)", "height1 and height2"),
    ],
)
def test_peaks_that_cancel_are_a_fault_also_where_noise_keeps_them_finite(model, names):
    x = np.linspace(-5, 5, 60)
    result = lw.fit(x, x * np.exp(-(x**2) / 2) + np.random.default_rng(3).normal(0, 0.002, 60), model)
    (note,) = (each for each in result.notes if each.startswith(f"The terms of {names} are far larger than the data"))
    assert severity(note) is Severity.FAULT


def test_terms_that_cancel_and_are_known_or_harmless_are_no_fault():
    t, noise = np.arange(30.0), np.random.default_rng(0).normal(0, 1, 30)
    slow_decay = lw.fit(t, 100 * np.exp(-t / 200) - 99 + 1e-3 * noise, "A*exp(-k*x) + c")
    in_years = lw.fit(t + 1990, np.sin(t) + 0.3 * noise, "a + b*x + A*sin(w*(x - 1990))")
    assert abs(in_years.params["b"]) < 2 * in_years.stderr["b"]
    assert [note for each in (slow_decay, in_years) for note in each.notes if severity(note) is Severity.FAULT] == []
