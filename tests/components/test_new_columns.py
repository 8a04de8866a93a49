"""Computed columns and replicates in the workbench, with no browser."""

import re

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.optimize import curve_fit

import leastwise as lw
from leastwise.components.workbench.new_columns import NEW_COLUMN
from leastwise.study.edits.carrying import carry_over
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.presets import example_study, table_study
from leastwise.study.tables import store_source
from tests.pages import see

PENDULUM = encode(example_study("pendulum"))


def opened(text):
    table = lw.read_table(text.encode())
    return encode(table_study(table, store_source(table)))


def points(seen):
    return next(trace for trace in seen.figures["plot"]["data"] if trace["uid"] == "points")


def test_a_new_column_takes_over_the_error_bars_and_follows_the_grid():
    edits = ("sigma", "constant"), ("y", NEW_COLUMN), ("column", "2*V"), ("column", "P = V*I"), ("tab", "data")
    link = opened("t,V,I\n1,2,3\n2,3,5\n3,5,6\n4,,7\n")
    seen = see("/", *edits, ("input-error", ["I", "0,5"]), ("cell", [1, 1, "8"]), link=link)
    assert points(seen)["y"].tolist() == [24, 15, 30]
    assert points(seen)["error_y"]["array"] ** 2 == approx([9 + 16, 25 + 2.25, 36 + 6.25])
    columns = seen.controls["grid"]["table"]["options"]["columnDefs"]
    assert [each["headerName"] for each in columns if each.get("editable") is False] == ["Row", "P", "P error"]
    assert seen.controls["plot"]["data-points"] == "click"


@pytest.mark.parametrize(
    ("edit", "where", "message"),
    [
        (("column", "T2 = tme^2"), "column", "the nearest is “time”"),
        (("column", "T2 = T2 + 1"), "column", "“T2” uses itself"),
        (("input-error", ["time", "dt"]), "column-help", "There is no column"),
        (("remove-column", "time"), "new-columns", "is used by “T2”"),
    ],
)
def test_a_refusal_stands_beside_its_control_and_the_setup_stays(edit, where, message):
    seen = see("/", ("edit-column", "T2"), edit, link=PENDULUM)
    assert (seen.link, seen.problem) == (PENDULUM, "")
    assert message in (seen.panels.get(where) or seen.controls[where]["error"])


def test_a_column_can_be_made_before_its_table_is_typed():
    cells = [("cell", [row, column, str(row + column)]) for row in (1, 2, 3) for column in (0, 1)]
    seen = see("/", ("new-table", None), ("y", NEW_COLUMN), ("column", "y/max(y)"), *cells)
    assert points(seen)["y"].tolist() == [0.5, 0.75, 1]


def test_undefined_rows_are_named_in_the_list():
    seen = see("/", ("x", NEW_COLUMN), ("column", "ln(x - 2)"))
    assert "ln(x - 2) is undefined in rows 1 and 2." in seen.panels["new-columns"]


def test_repeated_x_can_be_drawn_as_means_while_every_value_is_fitted():
    assert see("/").controls["when-summaries"]["hidden"]
    link = opened("x,y\n1,1\n1,3\n2,4\n2,8\n3,7\n3,9\n")
    seen = see("/", ("draw", "se"), ("toggle", 3), link=link)
    assert (points(seen)["y"].tolist(), points(seen)["error_y"]["array"].tolist()) == ([2, 8], approx([1, 1]))
    assert "Every value of the replicates is fitted" in seen.panels["notes"]
    assert decode(seen.link, Study).excluded == (3, 4)


def test_the_button_for_an_outlier_leaves_out_only_that_value():
    seen = see("/", ("cell", [4, 2, "25"]), link=PENDULUM)
    assert 'data-edit="leave-out" data-value="[[4,2]]"' in seen.panels["notes"]
    assert len(points(see("/", ("leave-out", [[4, 2]]), link=seen.link))["y"]) == 31


def test_the_next_file_keeps_the_columns():
    first = see(
        "/", ("take-replicates", ["r1", "r2"]), ("toggle", [2, 1]), link=opened("x,r1,r2\n1,2,3\n2,4,5\n3,6,6\n")
    )
    study = decode(first.link, Study)
    for text, marks in [("x,r1,r2\n1,2,3\n2,4,5\n3,6,6\n4,8,9\n", 1), ("x,r1,r2\n1,2,3\n2,7,5\n3,6,6\n", 0)]:
        table = lw.read_table(text.encode())
        carried = carry_over(study, table, store_source(table)).study
        assert (carried.replicates, len(carried.marked_values)) == (study.replicates, marks)


RATES = "T (°C),k (1/s),k error (1/s)\n15,0.011,0.001\n25,0.023,0.001\n35,0.046,0.002\n45,0.091,0.004\n"


def test_columns_go_by_their_names_without_units():
    edits = ("x", NEW_COLUMN), ("column", "1/(T + 273.15)"), ("y", NEW_COLUMN), ("column", "L = ln(k)")
    seen = see("/", *edits, ("sigma", "column:L error"), link=opened(RATES))
    assert points(seen)["x"] == approx([1 / 288.15, 1 / 298.15, 1 / 308.15, 1 / 318.15])
    assert points(seen)["error_y"]["array"] == approx([1 / 11, 1 / 23, 2 / 46, 4 / 91])


@pytest.mark.parametrize("typed", [["T = 2*k"], ["U = 2*k", "T = 2*k"]], ids=["added", "renamed"])
def test_a_new_name_cannot_change_what_a_formula_means(typed):
    edits = ("x", NEW_COLUMN), ("column", "1/T"), ("y", NEW_COLUMN), *(("column", text) for text in typed)
    seen = see("/", *edits, link=opened(RATES))
    assert "“T” stands for another column" in seen.controls["column"]["error"]
    assert points(seen)["x"] == approx([1 / 15, 1 / 25, 1 / 35, 1 / 45])


def test_two_replicates_are_both():
    assert "Fit both as" in see("/", link=opened("x,OD 1,OD 2\n1,1.1,1.2\n2,2.1,2\n3,3.2,3.1\n")).panels["new-columns"]


def test_the_arrhenius_model_leads_from_celsius_to_kelvin():
    refused = see("/", ("model", "arrhenius"), link=opened(RATES))
    assert "needs x in kelvin" in refused.panels["results"]
    seen = see("/", ("x", NEW_COLUMN), ("column", "T + 273.15"), link=refused.link)
    (energy,) = re.findall(r'data-name="Ea">\s*<button class="copy" data-copy="([\d.]+)"', seen.panels["results"])
    kelvin, rates = np.array([15, 25, 35, 45]) + 273.15, [0.011, 0.023, 0.046, 0.091]
    (_, expected), _ = curve_fit(lambda t, a, e: np.exp(a - e / (8.314462618 * t)), kelvin, rates, [18, 5e4])
    assert float(energy) == approx(expected, rel=1e-5)
