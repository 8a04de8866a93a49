"""What a notebook shows of results: their HTML and their plots."""

import html
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import leastwise as lw
from tests.notebook.test_given import DAYS, FITS, SIGNAL, TIME, WELL, X, Y

HOSTILE = '<img src=x onerror="alert(1)"> data-a="b"'


def words(value):
    return " ".join(html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", value._repr_html_())).split())


def tags(value):
    found, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.add(tag)
    parser.feed(value._repr_html_())
    return found


def test_a_result_shows_its_numbers_with_units_and_intervals():
    (slope, _), covariance = np.polyfit(X, Y, 1, cov=True)
    said, error = words(lw.fit(TIME, SIGNAL)), covariance[0, 0] ** 0.5
    assert said.startswith("Signal (mV) against Time (s)")
    assert "(mV/s)" in said
    assert f"−{-slope:.3f} ± {error:.3f}" in said
    assert "95% interval" in said


@pytest.mark.parametrize("name", ["k of n", "dates", "ranges", "two predictors", "spline", "series", "shared"])
def test_a_fit_has_html_and_a_plot(name):
    fitted = FITS[name]()
    assert "table" in tags(fitted)
    assert not tags(fitted) & {"button", "script"}
    assert isinstance(fitted.plot(band="confidence"), go.Figure)


def test_a_function_with_no_formula_has_html_and_a_plot():
    result = lw.fit(TIME, SIGNAL, lambda t, size, life: size * np.exp(-t / float(life)))
    assert "life" in words(result)
    (curve,) = (trace for trace in result.plot().data if trace.uid.startswith("fit") and len(trace.x))
    assert curve.y == pytest.approx(result.predict(curve.x))


def test_many_series_get_a_row_each_with_problems_first():
    labels = np.arange(30).repeat(20)[:-19]
    said = words(lw.fit_groups(np.resize(X, len(labels)), np.resize(Y, len(labels)), labels))
    assert "Of 30 series, 1 could not be fitted. These are 20 of them" in said
    assert "Problem 29" in said


def test_users_text_stays_text():
    x, y = (pd.Series(values, name=HOSTILE + name) for name, values in {"x": X, "y": Y}.items())
    groups = lw.fit_groups(x, y, pd.Series([HOSTILE, "b"] * 10, name=HOSTILE), y_unit=HOSTILE)
    table = lw.read_table(f"x\t{HOSTILE}\n1\t2\n2\t3\n".encode(), name=HOSTILE)
    for value in (groups, groups["b"], groups.differ("c1"), lw.uncertainty(groups["b"]), table):
        assert "img" not in tags(value)
        assert "<img src=x" in words(value)
    assert HOSTILE in words(groups)
    assert "<img" not in groups.plot(title=HOSTILE).to_json().replace("\\u003c", "<")


def test_the_answers_to_questions_have_html():
    line, parabola = lw.fit(X, Y), lw.fit(X, Y, "poly2")
    scores = lw.compare([line, parabola])
    assert f"poly2 {scores[1].aicc:.2f}".replace("-", "−") in words(scores)
    assert "95% interval" in words(lw.uncertainty(parabola))
    assert str(lw.check(line).remarks[0])[:20] in words(lw.check(line))
    assert f"Degree {lw.degree_sweep(X, Y, 4).best} predicts best" in words(lw.degree_sweep(X, Y, 4))
    assert "forecast" in words(lw.backtest(lw.fit(DAYS, Y)))
    assert "20 events in 4 bins" in words(lw.histogram(Y, 4, (0, 5)))


def test_a_plot_has_the_points_and_the_columns_names():
    figure = lw.fit(TIME, SIGNAL).plot(title="Decay", log_x=True)
    assert (figure.layout.xaxis.title.text, figure.layout.yaxis.title.text) == ("Time (s)", "Signal (mV)")
    assert (figure.layout.title.text, figure.layout.xaxis.type) == ("Decay", "log")
    assert any(np.array_equal(trace.y, Y) for trace in figure.data)
    assert "a" not in {trace.name for trace in lw.fit_groups(X, Y, WELL).plot(shown="b").data}
    assert "2024-05" in str(lw.fit(DAYS, Y).plot(extend_to="2024-05-01").layout.xaxis.range[1])
    with pytest.raises(lw.InputError, match="plot has no option colour"):
        lw.fit(X, Y).plot(colour="red")
