import io
import json

import numpy as np
import pandas as pd
import pytest

import leastwise as lw
from leastwise.cli import main
from leastwise.fitting.losses.base import loss_kinds
from leastwise.report.exports.registry import export
from leastwise.study.fit import Fit
from leastwise.study.model import Study
from leastwise.study.presets import example_study
from leastwise.study.tables import describe
from leastwise.tests.studies import report_of

FALL, PENDULUM = example_study("falling-object"), example_study("pendulum")
CASES = {
    "held": (
        FALL.replace(sigma=0.2).with_fit(fixed={"v0": 0}, bounds={"g": (0, None)}),
        [
            "The model y = y0 + v0·x − g·x²/2",
            "by least squares, with v0 fixed at 0 and g at least 0",
            "without rescaling",
        ],
        ["equal prior"],
    ),
    "relative bars": (
        FALL.replace(sigma=0.2, absolute_sigma=False),
        ["scatter of the residuals", "Student"],
        ["rescal"],
    ),
    "errors on x": (FALL.replace(sigma=0.2, x_sigma=0.001), ["orthogonal distance", "on x were ±0.001"], []),
    "minimax": (example_study().with_fit(norms=["inf"]), ["straight line", "minimax"], ["±", "interval", "Start"]),
    "values": (
        PENDULUM,
        ["T2 = (time/10)²", "point of its own", "g was calculated as", "π", "Lack of fit"],
        ["averaged"],
    ),
    "means": (PENDULUM.replace(means="sd"), ["of time were averaged", "standard deviation as its error bar"], ["own."]),
    "k of n": (example_study("germination"), ["maximum likelihood", "binomial", "in Sown trials"], ["least squares"]),
    "joint": (
        example_study("treated-control"),
        ["jointly", "y0 and y1 shared", "in EC50 by the F test"],
        ["separately"],
    ),
    "filter": (example_study("seedlings"), ["Light = Window or Lamp were used", "separately"], ["jointly"]),
    "ln y": (example_study("world-population"), ["ln y", "x from 1700", "x from 1980", "autocorrelated"], ["Start"]),
    "spline": (example_study("heart-rate"), ["smoothing spline", "smoothness was chosen"], ["y = ", "Start"]),
    "unknowns": (
        example_study("standard-curve"),
        ["x of each unknown", "as the standards do."],
        ["excluded", "its own readings"],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_it_says_what_was_done_and_nothing_else(name):
    study, present, absent = CASES[name]
    text = report_of(study).methods
    assert ([each for each in present if each not in text], [each for each in absent if each in text]) == ([], []), text


def test_every_row_is_accounted_for():
    x = np.arange(30.0)
    table = lw.Table(pd.DataFrame({"x": x, "y": np.where(x < 2, np.nan, x + np.sin(x * x))}))
    study = Study(source=describe(table), x=("x",), y="y", excluded=[5], stretches=[(10, 12)]).with_fit(
        window=(None, 25)
    )
    text = report_of(study, table).methods
    assert "the 30 rows" in text
    assert "2 rows were excluded for a missing number, 1 point was excluded by hand (row " in text
    assert ") and 3 points were" in text
    assert "to 20 points with x up to 25" in text


def test_a_sentence_names_the_fit_that_it_holds_for():
    text = report_of(example_study("seedlings").replace(fits=[Fit(), Fit(model="spline", id=1)])).methods
    assert "smoothness was chosen from the data (for Spline)." in text


def test_a_result_in_python_tells_that_its_model_was_chosen():
    x = np.arange(30.0)
    assert "The number of pieces was" in lw.fit(x, 9 * (x > 12) + np.sin(x * x), "levels(auto)").methods


def test_each_loss_has_a_name_of_its_own():
    assert len({kind.of().estimator for kind in loss_kinds().values()}) == len(loss_kinds())


def test_every_front_end_has_it(capsys):
    main(["fit", "example:falling-object", "--model", FALL.fit.model, "--methods", "--json"])
    sheet = pd.read_excel(io.BytesIO(export(report_of(FALL), "workbook")[1]), "Methods", engine="openpyxl")
    # The last sentence has the date, which may change meanwhile.
    texts = json.loads(capsys.readouterr().out)["methods"], sheet["methods"][0], report_of(FALL).methods
    assert len({text.partition("The analysis")[0] for text in texts}) == 1
