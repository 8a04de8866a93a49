"""A pharmacologist's work: from replicates side by side to whether two EC50s differ. And several files at once."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy.optimize import least_squares

REFERENCE = Path(__file__).resolve().parents[3] / "shared" / "data" / "reference" / "s_alba_wide.csv"
pytestmark = pytest.mark.exhaustive


@pytest.fixture
def herbicides(tmp_path):
    """The reference file or, where that is absent, simulated masses in its layout."""
    if REFERENCE.exists():
        return REFERENCE
    dose, random = np.array([0, 0, 10, 20, 40, 80, 160, 320, 640]), np.random.default_rng(1)
    frame = pd.DataFrame({"Dose": dose})
    for name, half in [("Glyphosate", 70), ("Bentazone", 30)]:
        for number in range(1, 5):
            frame[f"{name} {number}"] = (0.7 + 3.2 / (1 + (dose / half) ** 3) + random.normal(0, 0.3, 9)).round(1)
    frame.iloc[-1, 1:5] = np.nan
    frame.to_csv(path := tmp_path / "herbicides.csv", index=False)
    return path


def by_scipy(path):
    """Return the two EC50s with shared plateaus, and the F of one EC50 against two."""
    long = pd.read_csv(path).melt("Dose").dropna()
    second = long["variable"].str.startswith("Bentazone").to_numpy(int)

    def residuals(p):
        half = p[4:][second * (len(p) - 5)]
        return p[1] + (p[0] - p[1]) / (1 + (long["Dose"] / half) ** p[2:4][second]) - long["value"]

    two, one = (least_squares(residuals, [4, 0.7, 2, 2, *halves], bounds=(0, np.inf)) for halves in ([60, 30], [40]))
    return two.x[4:], (one.cost / two.cost - 1) * (len(long) - 6)


def test_from_the_file_to_whether_the_ec50s_differ(visit, herbicides):
    halves, statistic = by_scipy(herbicides)
    me = visit()
    me.upload(herbicides)
    me.press("Fit 2 groups of 4 replicates")
    me.choose("Model", "Dose–response (four parameters)")
    for name in ("y0", "y1"):
        me.acts(lambda name=name: me.field(f"{name} across the series").select_option("Shared"))
    assert me.text("results").count("(shared)") == 2
    assert [each["EC50"] for each in me.results().values()] == approx(halves, abs=0.06)
    me.press("In EC50")
    assert me.text("differences").startswith("EC50 differs between Glyphosate and Bentazone")
    assert float(re.search(r"F.*? = ([\d.]+)", me.text("differences"))[1]) == approx(statistic, rel=0.01)


DROP = """(files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def test_files_that_come_together_are_series_if_their_columns_agree(visit, tmp_path):
    for number in (9, 10):
        (tmp_path / f"run {number}.csv").write_text(f"t,v\n0,0.5\n1,{number}.5\n2,{2 * number}.5\n")
    me = visit()
    me.upload(sorted(tmp_path.glob("run*")))
    assert {label: each["c1"] for label, each in me.results().items()} == approx({"run 9": 9, "run 10": 10})
    me.page.evaluate(DROP, {"a.csv": "t,v\n0,1\n1,2\n", "b.csv": "t,w\n0,1\n1,3\n"})
    me.page.get_by_text("only “b.csv” has “w”").wait_for()
    assert list(me.results()) == ["run 9", "run 10"]
    me.page.evaluate(DROP, {"a.csv": "t,v\n0,1\n1,2\n", "b.csv": "v;t\n1;0\n3;1\n"})
    me.page.get_by_role("columnheader", name="b", exact=True).wait_for()
    assert [each["c1"] for each in me.results().values()] == approx([1, 2])
