"""From the example of a reaction to its rate, fitted against temperature."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy.optimize import curve_fit

from leastwise.data.examples import EXAMPLES

pytestmark = pytest.mark.exhaustive


def test_a_rate_is_fitted_against_temperature_and_undo_leads_back(visit, tmp_path):
    me = visit()
    labels = me.page.locator("#batch .opens").all_inner_texts
    assert me.page.get_by_role("tab", name="All series").count() == 0
    me.choose("Table", EXAMPLES["reaction"].title)
    me.press("See all 10 series in one table")
    me.press("Only problems (1)")
    assert labels() == ["35 °C"]
    me.press("Only problems (1)")
    me.type("Search the table", "5")
    for _ in range(2):
        me.press("k (min⁻¹)")
    assert labels() == ["50 °C", "45 °C", "25 °C", "15 °C", "5 °C", "35 °C"]
    me.acts(lambda: me.page.locator("#batch tbody tr").nth(2).click(position={"x": 500, "y": 10}))
    assert me.page.get_by_role("img", name="The points and the curve of 25 °C").is_visible()
    rates = pd.read_csv(me.download("Download (CSV)", tmp_path)).dropna(subset="k")

    me.press("A parameter against Temperature")
    me.click_point(10, rates.k.iloc[1], "trend")
    assert me.page.get_by_role("img", name="The points and the curve of 10 °C").is_visible()
    me.press("Fit k against Temperature")
    me.choose("Model", "Exponential")
    expected, _ = curve_fit(
        lambda t, a, b: a * np.exp(b * t), rates.Temperature_value, rates.k, [0.01, 0.06], rates.k_stderr
    )
    assert me.result()["b"] == approx(expected[1], rel=1e-5) == approx(0.06, rel=0.02)

    for _ in range(2):
        me.press("Undo")
    assert "Of 10 series, 1 could not be fitted" in me.text("batch")
