"""Every rendering has the table of components that Python gives."""

import io

import numpy as np
import pandas as pd
import pytest

from leastwise.errors import InputError
from leastwise.report.exports.records import Extras, as_json
from leastwise.report.exports.registry import export
from leastwise.report.exports.text import as_text
from leastwise.report.markup import render
from leastwise.report.numbers import show_with_error
from leastwise.report.report import Report
from leastwise.study.presets import example_study, typed_study
from leastwise.study.tables import load_source


def report_of(study):
    return Report(study, load_source(study.source))


@pytest.fixture(scope="module")
def report():
    return report_of(example_study("spectrum").with_fit(model="peaks(2, lorentzian)", window=(1500, 1800)))


def test_the_example_has_its_five_lines():
    table = report_of(example_study("spectrum")).focus.result.components
    assert (np.abs(table.centre - [1002, 1330, 1378, 1585, 1622]) < 3 * table.centre_stderr).all()


def test_tables_agree(report):
    expected = report.focus.result.components.drop(columns="kind")
    name, content = export(report, "components")
    saved = pd.read_csv(io.BytesIO(content))
    for table in (saved, pd.DataFrame(as_json(report, Extras())["components"])):
        assert table[expected.columns].to_numpy() == pytest.approx(expected.to_numpy())
    assert name == "spectrum-components.csv"
    assert (saved.area_high - saved.area_low).tolist() == pytest.approx(
        2 * 1.98 * expected.area_stderr.to_numpy(), 0.02
    )
    text, page = (
        as_text(report, Extras()),
        render("results", report=report, corrected=True, editable=True, moving=False),
    )
    for row in expected.itertuples():
        assert f"{row.area:.7g} ± {row.area_stderr:.3g}" in text
        assert show_with_error(row.share, row.share_stderr) in page


def test_the_curves_add_up(report):
    curves = pd.read_csv(io.BytesIO(export(report, "curves")[1]))
    assert curves[["Peak 1", "Peak 2", "Baseline"]].sum(axis=1).tolist() == pytest.approx(curves.fitted.tolist())
    assert curves["Raman shift"].tolist() == list(range(1500, 1800, 2))


@pytest.mark.exhaustive
@pytest.mark.parametrize("shapes", ["voigt, emg", "gaussian, pseudo-voigt"])
def test_the_script_and_the_workbook_give_the_same_shares(shapes):
    report = report_of(example_study("spectrum").with_fit(model=f"peaks({shapes}, baseline=2)", window=(1500, 1800)))
    shares, made = report.focus.result.components.share.tolist(), {}
    exec(export(report, "script")[1].decode(), made)
    assert [made["quantities"][f"share of Peak {k}"] for k in (1, 2)] == pytest.approx(shares, 1e-3)
    assert pd.read_excel(
        io.BytesIO(export(report, "workbook")[1]), "Components", engine="calamine"
    ).share.tolist() == pytest.approx(shares)


@pytest.mark.parametrize("kind", ["components", "curves"])
def test_a_line_has_none(kind):
    with pytest.raises(InputError, match="peaks"):
        export(report_of(example_study()), kind)


def test_the_table_has_profile_intervals_even_where_the_page_needs_none():
    x = np.linspace(0, 10, 60)
    y = np.random.default_rng(1).poisson(20 + 300 * np.exp(-((x - 4) ** 2)))
    report = report_of(typed_study({"x": x, "y": y}).replace(noise="poisson").with_fit(model="peaks(1, gaussian)"))
    assert not report.focus.intervals_are_quick
    assert report.focus.correction is None
    (saved,) = pd.read_csv(io.BytesIO(export(report, "components")[1])).itertuples()
    full = report.focus.intervals.derived("area1")
    assert (saved.area_low, saved.area_high) == pytest.approx((full.low, full.high))


def test_series_with_different_numbers_of_peaks_are_noted_and_folded():
    x = np.tile(np.linspace(0, 10, 50), 4)
    y = np.exp(-((x - 7) ** 2)) + np.repeat([0, 1, 1, 1], 50) * np.exp(-((x - 3) ** 2))
    table = {"x": x, "y": y + np.random.default_rng(0).normal(0, 0.01, 200), "run": np.repeat([1.0, 2, 3, 4], 50)}
    report = report_of(typed_study(table).replace(group="run").with_fit(model="peaks(auto, gaussian)"))
    assert "different numbers of peaks" in report.notes.fits[-1]
    for editable, folded in (True, 3), (False, 0):
        page = render("results", report=report, corrected=False, editable=editable, moving=False)
        assert page.count("<details><summary>") == folded
