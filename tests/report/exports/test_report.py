import re

import numpy as np
import pytest

import leastwise as lw
from leastwise.fitting.inference.estimates import Correlation
from leastwise.report.copying.cells import read_tables
from leastwise.report.exports.registry import export
from leastwise.report.given import report_of as given
from leastwise.report.sections.correlations import strongest_pairs
from leastwise.report.sections.headline import headline, other_answers
from leastwise.study.presets import example_study
from leastwise.tests.studies import report_of

X = np.arange(12.0)
Y = 1 + 2 * X + np.sin(X * X)


def test_the_answer_comes_first_and_nothing_is_loaded():
    study = example_study("pendulum").replace(notes="With $T^2$ <b>").with_view(title="Swings")
    page = export(report_of(study), "report")[1].decode()
    body = page.partition("<body>")[2]
    order = ["<h1>Swings", "&lt;b&gt;", "by least squares", "<math", "<figure", "<table", ">Checks<", ">Methods<"]
    places = [body.rindex(mark, 0, body.index("<figure")) if mark == "<math" else body.index(mark) for mark in order]
    assert places == sorted(places)
    assert re.findall(r"<h2>(.*?)<", body) == ["Parameters", "Errors of the fit", "Checks", "Methods"]
    assert not re.search(r'(src|srcset|href)="(?!data:)|url\(|@import', page)
    assert len(page) < 300_000


def test_the_sentence_has_the_slope_and_never_rounds_up_to_everything():
    said = headline(given(lw.fit(X, Y)).focus)
    assert float(re.search(r"slope = ([\d.]+)", said)[1]) == pytest.approx(np.polyfit(X, Y, 1)[0], abs=1e-3)
    assert 0 <= 100 * np.corrcoef(X, Y)[0, 1] ** 2 - float(re.search(r"explains ([\d.]+)%", said)[1]) < 0.1


def test_the_sentence_gives_the_interval_where_the_error_would_mislead():
    said = headline(report_of(example_study("world-population")).focus)
    assert ("doubling time = " in said, "95% interval" in said, "±" in said) == (True, True, False)


def test_the_sentence_is_of_all_series_and_not_only_of_those_shown():
    slopes = np.repeat(np.arange(1, 41), 12)
    report = given(lw.fit_groups(np.tile(X, 40), slopes * np.tile(X, 40) + np.tile(Y - 2 * X, 40) / 1e6, slopes))
    assert "slope from 1 (1) to 40 (40)" in headline(report.focus, report.batches[0])


def test_rows_that_python_dropped_are_in_the_methods():
    text = lw.fit(X, np.where(X < 2, np.nan, Y)).methods
    assert all(part in text for part in ["were 12 rows", "2 rows were excluded for a missing number", "to 10 points"])


def test_a_robust_fit_has_its_say_beside_least_squares():
    (said,) = other_answers(report_of(example_study("cooling")).fitted[1:])
    # The example was made with a time constant of 12.
    assert float(re.search(r"“Robust” gives half-life = ([\d.]+)", said)[1]) == pytest.approx(12 * np.log(2), abs=0.2)


def test_only_the_strongest_of_many_correlations_are_listed():
    matrix = np.eye(26)
    matrix[3, 20] = matrix[20, 3] = -0.9
    pairs = strongest_pairs(Correlation(tuple("abcdefghijklmnopqrstuvwxyz"), matrix))
    assert (pairs[0], len(pairs)) == (("d", "u", -0.9), 6)


def test_python_writes_latex():
    text = lw.fit_groups(np.tile(X, 2), np.r_[Y, 2 * Y], ["a_1"] * 12 + ["50%"] * 12).to_latex(level=0.9)
    assert all(part in text for part in [r"Parameter & a\_1 & 50\% \\", r"$\displaystyle y = ", r"90\% confidence"])


@pytest.mark.exhaustive
def test_python_writes_the_report(tmp_path):
    (result := lw.fit(X, Y)).save_report(tmp_path / "r.html", title="A line")
    parameters = read_tables((tmp_path / "r.html").read_text("utf-8"))[0]
    found = lw.uncertainty(result).params.values()
    assert [float(row[2].exact["low"]) for row in parameters.body] == pytest.approx([each.low for each in found])
