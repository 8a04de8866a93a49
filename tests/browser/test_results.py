"""Uncertainty, checks, comparison, export, and work that is never lost."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx  # noqa: PT013
from scipy.signal import lfilter

from leastwise.data.examples import EXAMPLES
from tests.server import leastwise_server

_COPIED = "(values) => values.map((each) => each.dataset.copy)"
X = np.arange(1.0, 21)
SIGMA = np.linspace(0.2, 0.6, 20).round(2)
Y = (3 + 0.5 * X + SIGMA * np.random.default_rng(3).normal(size=20)).round(3)


@pytest.fixture
def lab(tmp_path):
    path = tmp_path / "lab.xlsx"
    pd.DataFrame({"load": X, "length": Y, "error": SIGMA}).to_excel(path, index=False)
    return path


def copied(me, panel):
    """Each row's numbers, with all their digits."""
    rows = me.page.locator(f"#{panel} table").first.locator("tbody tr")
    texts = rows.evaluate_all(
        "(rows) => rows.map((row) => [...row.querySelectorAll('.copy')].map((c) => c.dataset.copy))"
    )
    return [[float(number) for text in row for number in text.split()] for row in texts]


def test_intervals_bands_and_predictions_agree_with_statsmodels(visit, lab):
    peer = sm.OLS(Y, sm.add_constant(X)).fit()
    me = visit()
    me.upload(lab)
    me.tab("Uncertainty")
    me.type("Level (%)", 90)
    assert np.array(copied(me, "intervals")) == approx(np.c_[peer.params, peer.conf_int(0.1)])
    me.choose("Bands on the plot", "Prediction too")
    me.tab("Predict")
    me.type("Extend the curve to x", 30)
    band = me.trace("prediction")
    assert max(band["x"]) > 30
    edge = peer.get_prediction(sm.add_constant(band["x"][:300])).conf_int(obs=True, alpha=0.1)
    assert band["y"][:300] == approx(edge[:, 0])
    me.type("y at this x", 25)
    me.type("x at this y", 8)
    at = peer.get_prediction([1, 25]).summary_frame(0.1).drop(columns="mean_se").iloc[0].tolist()
    y_at, x_at = copied(me, "predictions")
    assert y_at == approx(at)
    assert x_at[0] == approx((8 - peer.params[0]) / peer.params[1])


@pytest.mark.exhaustive
def test_other_norms_get_their_own_intervals_or_none(visit):
    me = visit()
    me.choose("Table", EXAMPLES["noisy-parabola"].title)
    me.toggle("Least absolute")
    me.toggle("Minimax")
    me.tab("Uncertainty")
    least_squares = copied(me, "intervals")
    me.choose("Details of", "Least absolute")
    assert "bootstrap" in me.text("intervals")
    assert copied(me, "intervals")[2][1] < 0.5 < copied(me, "intervals")[2][2] != least_squares[2][2]
    me.choose("Details of", "Minimax")
    assert "no reliable interval" in me.text("intervals")


@pytest.mark.exhaustive
def test_errors_on_both_axes_and_profile_intervals(visit, lab):
    me = visit()
    me.upload(lab)
    me.unfold("Error bars")
    me.choose("Error bars on y", "A constant")
    me.choose("Error bars on x", "A constant")
    # With equal errors the orthogonal line is the first principal axis.
    run, rise = np.linalg.eigh(np.cov(X, Y))[1][:, -1]
    assert me.result()["c1"] == approx(rise / run)
    me.choose("Error bars on x", "None")
    me.type("Standard deviation of y", 0.4)
    me.toggle("Relative weights only")
    me.choose("Model", "Power law")
    me.tab("Uncertainty")
    me.choose("Intervals", "Profile")
    (value, low, high), _ = copied(me, "intervals")
    assert "profile" in me.text("intervals")
    assert high - value > 1.02 * (value - low) > 0


def test_a_standard_error_that_is_too_small_has_its_interval_beside_it(visit, tmp_path):
    x = np.arange(100.0)
    y = 0.1 * x + lfilter([1], [1, -0.7], np.random.default_rng(2).normal(size=100))
    pd.DataFrame({"x": x, "y": y}).to_csv(tmp_path / "drift.csv", index=False)
    classical = np.ptp(sm.OLS(y, sm.add_constant(x)).fit().conf_int()[1])
    me = visit()
    assert "not the whole uncertainty" not in me.text("results")
    me.upload(tmp_path / "drift.csv")
    assert "neighbouring errors are correlated" in me.text("results")
    beside = me.page.locator("#results .ends .copy").last.get_attribute("data-copy")
    me.tab("Uncertainty")
    _, low, high = copied(me, "intervals")[1]
    assert [low, high] == approx([float(end) for end in beside.split()])
    assert high - low > 1.8 * classical
    me.choose("Intervals", "Classical")
    assert np.ptp(copied(me, "intervals")[1][1:]) == approx(classical)
    assert "not the whole uncertainty" in me.text("results")


def test_an_outlier_is_suggested_and_left_out_only_when_asked(visit):
    me = visit()
    me.toggle("Outlier at x = 4")
    assert "Row 4 lies far from the rest" in me.text("notes")
    assert me.results()["Least squares"]["n"] == 10
    me.tab("Residuals")
    assert (
        me.page.evaluate("document.querySelector('#histogram .js-plotly-plot').data[0].y.reduce((a, b) => a + b)") == 10
    )
    me.press("Leave it out")
    assert me.trace("left-out")["customdata"] == [4]


@pytest.mark.exhaustive
def test_fits_are_compared_and_the_best_degree_is_offered(visit):
    me = visit()
    me.choose("Table", EXAMPLES["noisy-parabola"].title)
    me.press("Keep this fit and add another")
    me.step("Degree", 3)
    me.tab("Compare")
    assert me.page.locator("#scores tr:has(.best) th").all_inner_texts() == ["Parabola"]
    assert "repeating the last value" in me.text("backtest-text")
    me.press("degree 2")
    me.tab("Set up")
    assert me.page.get_by_role("slider", name="Degree").get_attribute("aria-valuenow") == "2"


@pytest.mark.exhaustive
def test_from_a_file_with_error_bars_to_a_report_and_back_after_a_restart(visit, lab, tmp_path):
    with leastwise_server(tmp_path / "store") as server:
        me = visit(url=server.url)
        me.upload(lab)
        me.unfold("Error bars")
        me.choose("Error bars on y", "error")
        me.click_point(X[4], Y[4])
        used = X != 5
        assert me.result()["c1"] == approx(np.polyfit(X[used], Y[used], 1, w=1 / SIGMA[used])[0])
        me.tab("Uncertainty")
        assert "17 degrees of freedom" in me.text("intervals")
        me.tab("Export")
        assert me.download("Figure as PNG", tmp_path).read_bytes().startswith(b"\x89PNG")
        me.press("Preview and settings")
        me.field("Figure title").fill("Spring <b>A</b>")
        assert "Spring <b>A</b>" in ElementTree.parse(me.download("Figure as SVG", tmp_path)).getroot().itertext()
        report, saved = me.download("Report (HTML)", tmp_path), me.download("Save", tmp_path)
        me.click("Copy link")
        link, before = me.page.evaluate("navigator.clipboard.readText()"), me.result()

        server.kill()
        server.start()
        assert visit(url=link).result() == before

    elsewhere = visit(url=visit().page.url.partition("#")[0] + link[link.index("#") :])
    assert "“lab.xlsx” is not on this server" in elsewhere.text("results")
    elsewhere.upload(lab)
    assert elsewhere.result() == before

    fresh = visit()
    fresh.upload(saved)
    assert fresh.result() == before

    fresh.page.goto(report.as_uri())
    assert before["c1"] in map(float, fresh.page.locator("[data-error]").evaluate_all(_COPIED))
    assert fresh.page.locator("figure img.wide").evaluate("(figure) => figure.naturalWidth") > 0
    assert f"5\t5\t{Y[4]}" in fresh.page.inner_text("body")


@pytest.mark.exhaustive
def test_edits_made_while_the_server_is_down_are_not_lost(visit, tmp_path):
    with leastwise_server(tmp_path) as server:
        me = visit(url=server.url)
        server.kill()
        me.page.get_by_role("switch", name="Outlier at x = 4").click()
        me.page.get_by_text("The server does not answer").wait_for()
        server.start()
        me.page.locator("#problem").wait_for(state="hidden")
        me.settle()
        assert me.results()["Least squares"]["c0"] == approx(0.38)
    me.faults = [fault for fault in me.faults if "ERR_CONNECTION" not in fault]
