"""Series from several y columns and from several files: on the command line, in Python and in the page."""

import io
import runpy

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.study.link import decode
from leastwise.study.model import Study
from leastwise.study.preparing.repeats import group_names, likely_series
from leastwise.study.run import run_study
from leastwise.study.tables import table_store
from tests.pages import see
from tests.terminal.test_cli import fit, refusal  # noqa: F401

ROWS = "1,,2.1,2.3,3,3.1,,a\n2,3,3.1,3.2,5,5.4,5.2,a\n3,4,4.4,4.2,7,,7.2,a\n"
ROWS += "4,5.1,5,5.4,9.1,9,9.4,b\n5,6,6.3,6.1,11,11.5,11.1,b\n6,7,7.1,7.3,13,13.1,13.4,b\n"
WIDE = "x,Control 1,Control 2,Control 3,Treated 1,Treated 2,Treated 3,day\n" + ROWS
FRAME = pd.read_csv(io.StringIO(WIDE))
LONG = FRAME.melt(["x", "day"]).dropna().assign(name=lambda long: long["variable"].str[:-2])


def lines(found):
    return {each["group"]: [each["params"]["c1"], each["params"]["c0"]] for each in found["fits"]}


def expected(long, by):
    return {name: approx(np.polyfit(own["x"], own["value"], 1)) for name, own in long.groupby(by)}


@pytest.fixture
def wide(tmp_path):
    (path := tmp_path / "wide.csv").write_text(WIDE)
    return path


def test_y_columns_are_series(fit, wide):  # noqa: F811
    assert "--series fits them all" in " ".join(fit(wide)["notes"])
    assert lines(fit(wide, "--series")) == expected(LONG, "name")
    assert lines(fit(wide, "--series", "each")) == expected(LONG, "variable")
    two = LONG[LONG["variable"].str.endswith("2")]
    assert lines(fit(wide, "--y", "Control 2", "--y", "Treated 2")) == expected(two, "variable")
    assert lines(fit(wide, "--series", "--group", "day")) == expected(LONG, LONG["name"] + ", " + LONG["day"])


def test_columns_filters_marks_and_means_in_series(fit, refusal, wide, tmp_path):  # noqa: F811
    flags = "--series", "--column", "z=ln(y)", "--where", "x=2..", "--leave-out-value", "4:Treated 2"
    kept = LONG.query("x >= 2 and not (x == 4 and variable == 'Treated 2')").assign(
        value=lambda own: np.log(own["value"])
    )
    assert lines(fit(wide, *flags, "--save-script", tmp_path / "fit.py")) == expected(kept, "name")
    means = LONG.groupby(["name", "x"])["value"].agg(["mean", "sem"]).loc["Treated"]
    assert lines(fit(wide, "--means"))["Treated"] == approx(
        np.polyfit(means.index, means["mean"], 1, w=1 / means["sem"])
    )
    assert "would mix the series" in refusal("fit", wide, "--series", "--column", "m=mean(y)")
    curves = runpy.run_path(tmp_path / "fit.py")["curves"]
    assert {name: [f(1) - f(0), f(0)] for name, f in curves.items()} == expected(kept, "name")


def test_an_unknown_is_read_off_its_own_series(fit, wide):  # noqa: F811
    wide.write_text(WIDE + ",,,,8,,,b\n")
    control, treated = (found := fit(wide, "--series"))["fits"]
    slope, intercept = lines(found)["Treated"]
    assert "unknowns" not in control
    assert [each["x"] for each in treated["unknowns"]] == [approx((8 - intercept) / slope)]


def test_names_that_stand_over_their_replicates():
    table = lw.read_table(("x,Control,,,Treated,,\n" + ROWS.replace(",a", "").replace(",b", "")).encode())
    points = lw.series(table, "x")
    assert points[["series", "x", "y"]].to_numpy().tolist() == (
        LONG.sort_values(["name", "x"], kind="stable")[["name", "x", "value"]].to_numpy().tolist()
    )


@pytest.mark.parametrize(
    ("header", "groups"),
    [
        ("WT_a,WT_b,KO_a,KO_b", "WT WT KO KO"),
        ("A:Y1,A:Y2,B:Y1,B:Y2", "A A B B"),
        ("A rep 1 (g),B rep 1 (g),A rep 2 (g),B rep 2 (g)", "A B A B"),
        ("5mM,5mM,10mM,10mM", "5mM 5mM 10mM 10mM"),
        ("A,,B,", "A A B B"),
        ("height,mass,age,price", ""),
        ("Run 1,Run 2,Run 3,Run 4", ""),
    ],
)
def test_groups_by_their_names(header, groups):
    table = lw.read_table(f"x,{header}\n1.5,2.5,2.1,3,3.2\n2.5,3.5,3.1,4,4.4\n4,5.5,5,7,7.1\n".encode())
    assert group_names(likely_series(table, "x", table.frame.columns[1])) == groups.split()


def test_the_wells_of_a_plate_are_a_series_each():
    wells = [f"{row}{column}" for row in "BCD" for column in range(2, 12)]
    plate = pd.DataFrame(np.random.default_rng(0).random((4, 30)), columns=wells)
    plate.insert(0, "Time", [0.5, 1, 2, 4])
    points = lw.series(lw.read_table(plate.assign(Temperature=37.1).to_csv(index=False).encode()), "Time")
    assert points["series"].unique().tolist() == wells


def upload(name, text):
    return {"upload": table_store().save_file(io.BytesIO(text.encode()), name), "name": name}


def test_the_page_offers_groups_and_follows_y():
    opened = see("/", ("open", upload("wide.csv", WIDE)))
    assert "Fit 2 groups of 3 replicates" in opened.panels["new-columns"]

    def curves(*edits):
        seen = see("/", ("take-series", "groups"), *edits, link=opened.link)
        return {each.group: each.result.n for each in run_study(decode(seen.link, Study)).subfits}

    assert curves() == curves(("y", "Control 2"), ("y", "y")) == {"Control": 17, "Treated": 16}
    assert curves(("toggle", [2, 5])) == {"Control": 17, "Treated": 15}
    assert curves(("y", "Control 2")) == curves(("remove-column", "y"), ("y", "Control 2")) == {None: 6}
    assert curves(("layout", "replicates")) == {None: 33}
    assert curves(("toggle-series", "Control"), ("only-shown", None)) == {"Treated": 16}


def test_each_file_is_a_series(fit, tmp_path):  # noqa: F811
    texts = {name: own[["x", "value"]].to_csv(index=False) for name, own in LONG.groupby("name")}
    texts["Treated"] = texts["Treated"].replace(",", ";").replace(".", ",") + "7;n.d.\n"
    for name, text in texts.items():
        (tmp_path / f"{name}.csv").write_text(text)
    assert lines(fit(*sorted(tmp_path.glob("*.csv")))) == expected(LONG, "name")
    first, *others = (upload(f"{name}.csv", text) for name, text in texts.items())
    run = run_study(decode(see("/", ("open", first | {"others": others})).link, Study))
    assert {each.group: list(each.result.params.values())[::-1] for each in run.subfits} == expected(LONG, "name")


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("t,mass\n1,2\n2,3\n", "only “a.csv” has “y”, and only “b.csv” has “mass”"),
        ("t,y\ns,g\n1,low\n2,high\n", "“y” holds numbers in “a.csv”, but holds text in “b.csv”"),
        ("t,y\nmin,g\n1,2\n2,3\n", "“t” is in s in “a.csv”, but is in min in “b.csv”"),
        ("", "In “b.csv”: The file is empty."),
    ],
)
def test_files_that_do_not_go_together(refusal, tmp_path, second, message):  # noqa: F811
    (tmp_path / "a.csv").write_text("t,y\ns,g\n1,2\n2,4\n")
    (tmp_path / "b.csv").write_text(second)
    assert message in refusal("fit", tmp_path / "a.csv", tmp_path / "b.csv")
