"""Notes come with the gravest first, in Python, in a report and on the command line."""

import json
import pickle

import numpy as np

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
