"""From a table with wrong points to its robust fit, in the page and in what it exports."""

import io

import numpy as np
import pandas as pd
import pytest

from leastwise.fitting.arguments import specify
from leastwise.report.exports.registry import export
from leastwise.report.printing.figure import print_figure
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.motion import Motion
from leastwise.study.presets import example_study, typed_study
from tests.components.test_remedies import buttons
from tests.pages import see
from tests.studies import report_of

X = np.arange(1.0, 25)
Y = X + np.random.default_rng(0).normal(0, 0.3, 24) + 20 * np.isin(X, [4, 21, 23])
STUDY = typed_study({"x": X, "y": Y, "lot": X % 2})


def marks(figure):
    return {trace["name"]: list(trace["x"]) for trace in figure["data"] if trace["uid"].startswith("light")}


def test_the_outliers_button_gives_a_robust_fit_that_marks_and_lists_them():
    before = see("/", link=encode(STUDY))
    after = see("/", ("remedy", buttons(before)["Fit robustly"]), link=before.link)
    assert decode(after.link, Study).fit.norms == ("robust",)
    assert (marks(before.figures["plot"]), marks(after.figures["plot"])) == ({}, {"Little weight": [4, 21, 23]})
    assert "Little weight" in after.panels["legend"]
    assert "Little weight was given to rows 4, 21 and 23." in after.panels["notes"]
    assert "outlier" not in after.panels["notes"]
    assert "Robust scale" in after.panels["results"]


def test_the_exports_have_the_points_of_little_weight_of_each_group():
    report = report_of(STUDY.replace(group="lot", excluded=(1,)).with_fit(norms=["2", "robust"]))
    sheets = pd.read_excel(io.BytesIO(export(report, "workbook")[1]), sheet_name=None, engine="openpyxl")
    assert sorted(sheets["Little weight"]["row"]) == [4, 21, 23]
    weights = sheets["Data"].set_index("row")["weight (Robust)"]
    assert (list(weights.index[weights == 0]), list(weights.index[weights.isna()])) == ([4, 21, 23], [1])
    assert sorted(marks(print_figure(report)).values()) == [[4], [21, 23]]


def test_too_few_rows_are_refused_beside_the_chips_and_the_setup_stays():
    seen = see("/", ("norms", ["2", "robust"]), link=encode(typed_study({"x": X[:4], "y": Y[:4]})))
    assert "needs at least 5 rows" in seen.panels["norms-refusal"]
    assert seen.controls["norms"]["value"] == ("2", "robust")
    assert see("/", ("norms", ["2"]), link=seen.link).panels["norms-refusal"] == ""


def test_the_example_has_its_law_and_its_faults_found():
    squares, robust = (each.result for each in report_of(example_study("cooling")).fitted)
    assert list(robust.params.values()) == pytest.approx([64, 12, 21], rel=0.02)
    assert robust.light_rows == (4, 9, 10, 11, 12, 13, 14, 25, 34)
    assert squares.params["tau"] != pytest.approx(12, rel=0.1)


def test_only_the_dragged_fit_of_the_example_has_its_errors_corrected():
    squares, robust = report_of(example_study("cooling")).fitted
    assert (squares.correction is None, robust.correction is None) == (False, True)


def test_a_move_on_a_long_table_fits_some_of_the_rows():
    specification = specify("poly1", loss="robust")
    assert [Motion({}).short_cut("", specification, rows)[1] for rows in (40_000, 100_000)] == [1, 10]


@pytest.mark.parametrize(
    ("model", "options"),
    [("decay", {"loss": "robust"}), ("poly30", {"loss": "robust"}), ("decay", {"norm": 1, "scatter": "relative"})],
)
def test_a_costlier_fit_is_previewed_sooner_but_from_a_thousand_rows_at_least(model, options):
    steps = [Motion({}).short_cut("", specify(model, **options), rows)[1] for rows in (1_000, 10_000, 10**6)]
    assert steps[0] == 1 < steps[1] <= 10
    assert 1_000 <= 10**6 / steps[2] <= 2_500
