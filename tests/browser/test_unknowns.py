"""From a standard curve to a table of unknowns, and to a named quantity."""

import io

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

pytestmark = pytest.mark.exhaustive

X = np.repeat([0.0, 2, 4, 6, 8, 10], 2)
Y = (0.05 + 0.08 * X + 0.004 * np.random.default_rng(1).normal(size=12)).round(3)


def test_a_standard_curve_leads_to_a_table_of_unknowns(visit, tmp_path):
    standards = "".join(f"Standard,{x},{y}\n" for x, y in zip(X, Y, strict=True))
    (path := tmp_path / "assay.csv").write_text(f"Sample,Protein (mg/L),A595\n{standards}Liver,,0.41\nLiver,,0.414\n")
    (slope, intercept), me = np.polyfit(X, Y, 1), visit()
    me.upload(path)
    me.press("See the unknowns, read off the curve")
    me.page.get_by_label("Measured y of the unknowns").click()
    me.paste("Sample\tA 1\tA 2\tDilution\nHeart\t0,300\t0,304\t1:10\nKidney\t1,2\t\t1:1")
    shown = me.text("unknowns-table")
    assert [word for word in ("Liver", "Heart", "mean of 2", "above the standards") if word not in shown] == []

    table = pd.read_csv(me.download("Download (CSV)", tmp_path))
    means, counts, dilutions = np.array([[0.412, 2, 1], [0.302, 2, 10], [1.2, 1, 1]]).T
    scatter = np.std(Y - intercept - slope * X, ddof=2)
    errors = scatter / slope * np.sqrt(1 / counts + 1 / 12 + (means - Y.mean()) ** 2 / (slope**2 * 12 * X.var()))
    assert list(table["Protein (mg/L)"]) == approx(dilutions * (means - intercept) / slope)
    assert list(table["standard error"]) == approx(dilutions * errors)
    me.click("a spreadsheet")
    copied = pd.read_csv(io.StringIO(me.page.evaluate("navigator.clipboard.readText()")), sep="\t")
    assert list(copied["95% interval, low"]) == approx(list(table["95% low"]))

    me.press("Work out a quantity from the fit…")
    me.type("Quantity 1", "response = 1000*slop")
    assert "Did you mean slope?" in me.text("quantities")
    me.type("Quantity 1", "response = 1000*slope")
    me.page.reload()
    assert float(me.page.locator(".asked .value .copy").get_attribute("data-copy")) == approx(1000 * slope)
