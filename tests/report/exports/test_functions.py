"""Exported functions are run in their own languages, and compared with `predict` and with scipy."""

import re
from functools import cache

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.fitting.formula.functions import FUNCTIONS
from leastwise.fitting.formula.parse import parse
from leastwise.report.exports.code.function import Names, named_code
from leastwise.report.exports.code.languages import LANGUAGES
from leastwise.report.exports.code.printer import Printer
from leastwise.report.exports.code.program import in_lines, prepared
from tests.report.exports.languages import run_code

SLOW = pytest.mark.exhaustive
EVERY_LANGUAGE = ["c", *(pytest.param(language, marks=SLOW) for language in ("javascript", "r", "matlab"))]
X = np.linspace(0.5, 10, 60)
NOISE = 0.01 * np.random.default_rng(16).normal(size=len(X))
Z = np.random.default_rng(17).uniform(-2, 3, len(X))
DATES = np.datetime64("2024-03-01") + np.arange(len(X)) * np.timedelta64(3, "D")


def held(model, y, **values):
    return lw.fit(X, y, model, start=values, search=False)


@cache
def fits():
    wave, peak = np.sin(X) + NOISE, 1 / (1 + (X - 5) ** 2) + NOISE / 10
    series = lw.fit_groups(
        np.tile(X, 2), np.r_[2 * X + NOISE, 2 * X + 1], np.repeat([1, 2], len(X)), "a*x + b", shared=["a"]
    )
    return [
        lw.fit(X, wave, "poly0"),
        lw.fit(X, -X + NOISE, "poly1"),
        lw.fit(X, wave, "poly12", norm=np.inf),
        lw.fit(X + 1.7e9, wave, "poly7"),
        lw.fit(np.geomspace(1e-3, 1e3, len(X)), X, "poly9"),
        lw.fit(DATES, wave, "poly4"),
        lw.fit(X, np.exp(X / 4 + NOISE), "poly2", linearize=True),
        lw.fit(X, np.exp(NOISE) / X**2, "power", linearize=True),
        lw.fit({"a b": X, "if": Z}, X * Z + NOISE, "a + b*x1*x2 - c*x2^3/7 + d*x1^2"),
        lw.fit(np.c_[X, Z], X - Z + NOISE),
        lw.fit(X, np.abs(np.sin(X)), tolerance=0.01, split=True, max_degree=3),
        lw.fit(X, wave, "spline"),
        lw.fit(X, np.exp(wave), "spline", linearize=True),
        lw.fit(
            X, np.random.default_rng(1).poisson(200 * np.exp(-X / 3)), "a*exp(-x/b)", loss="poisson", bin_width=0.16
        ),
        held(
            "a*step(x - 4)*sqrt(x - 4) + ifelse(x < 2 or not(x < 8), -b, b*(-2)^2) + c*(3 < x < 5)", wave, a=1, b=1, c=1
        ),
        held("h*voigt((x - c)/s, 0.7) + k*mod(-x, 0.73)", peak, h=1, c=5, s=1, k=0),
        series[2],
        lw.fit(X, np.sqrt(X), "poly30"),
        lw.fit(X, np.abs(X - 4) + NOISE, "segments(2)"),
        lw.fit(X, (X > 4) + NOISE, "levels(2)"),
        lw.fit(X, peak, "peaks(1, voigt, baseline=1)"),
        lw.fit({"a": X, "b": Z}, X * Z**2 + NOISE, "poly3"),
    ]


@pytest.mark.parametrize("language", EVERY_LANGUAGE)
def test_code_gives_what_predict_does(language, tmp_path):
    codes = [lw.code(result, language, name=f"fit{number}") for number, result in enumerate(fits())]
    cases = [
        (each.file_name, each.text, [*fit.sample.predictors.values()]) for each, fit in zip(codes, fits(), strict=True)
    ]
    for found, each, result in zip(run_code(language, tmp_path, cases), codes, fits(), strict=True):
        given = {name: result.conversion.as_given(x, name) for name, x in result.sample.predictors.items()}
        size = np.abs(result.sample.y).max()
        assert found == approx(result.predict(given), abs=1e-10 * size), each.text
        assert each.largest_error == approx(np.abs(found - result.sample.y).max(), abs=1e-13 * size)


def test_the_stated_error_is_that_of_the_compiled_floats(tmp_path):
    codes = [lw.code(result, precision="float", name=f"fit{number}") for number, result in enumerate(fits())]
    cases = [
        (each.file_name, each.text, [*fit.sample.predictors.values()]) for each, fit in zip(codes, fits(), strict=True)
    ]
    for found, each, result in zip(run_code("c", tmp_path, cases), codes, fits(), strict=True):
        # Arithmetic rounds alike everywhere; a library's functions may differ in the last bit.
        slack = 3e-7 * np.abs(found).max() if re.search(r"[a-z]f\(|\(float\)", each.text) else 0
        assert each.largest_error == approx(np.abs(found - result.sample.y).max(), rel=0, abs=slack), each.text
    assert "Rounding to float" in codes[3].warning
    assert not codes[2].warning


@SLOW
@pytest.mark.parametrize("language", LANGUAGES)
def test_every_function_of_the_formula_language_is_right(language, tmp_path):
    sizes = np.r_[
        1e-9, 1e-3, 0.04, 0.09, 0.11, 0.3, 0.36, 0.499, 0.77, 0.9999, 1.3, 2.6, 5.1, 6.3, 11.7, 25.2, 140.3, 900.1
    ]
    texts = [f"{name}(x)" for name, each in FUNCTIONS.items() if each.arguments == 1 and name != "gamma"]
    texts += ["Gamma(x)", *(f"bessel{kind}({order}, x)" for kind in "jyik" for order in (0, 1, 2.5, 5))]
    pairs = [name for name, each in FUNCTIONS.items() if each.arguments == 2 and "bessel" not in name]
    texts += [f"{name}(x, {v})" for name in pairs for v in (-4, 1.23457e-6, 0.713, 6.2, 6.4, 50)]
    cases, wanted = [], []
    for number, text in enumerate(texts):
        formula, x = parse(text), np.r_[-sizes, 0, sizes]
        y = formula.evaluate({"x": x})
        source = Printer(LANGUAGES[language], f"f{number}").source(in_lines(prepared(formula.steps)), ["x"], {})
        cases.append((f"f{number}{LANGUAGES[language].suffix}", source, [x[np.abs(y) < 1e290]]))
        wanted.append(y[np.abs(y) < 1e290])
    found = run_code(language, tmp_path, cases)
    assert [
        text for text, *two in zip(texts, found, wanted, strict=True) if two[0] != approx(two[1], rel=1e-9, abs=1e-13)
    ] == []


@pytest.mark.parametrize("language", EVERY_LANGUAGE)
def test_names_stay_text(language, tmp_path):
    result = lw.fit(X, 2 * X, x_unit="*/ \\", y_unit="??/")
    labels = [
        "*/ exit(1); /*",
        "a\nstop()\u2028throw 1\r",
        "end \\",
        "</script><!--",
        "%{",
        "温度",
        "9 °C",
        "_x__",
        "int",
    ]
    codes = [
        named_code(result, Names([text], text, f"{at} {text}"), language, "double", None)
        for at, text in enumerate(labels)
    ]
    for found in run_code(language, tmp_path, [(each.file_name, each.text, [X]) for each in codes]):
        assert found == approx(2 * X)
    assert not any("</" in each.text for each in codes)


def test_an_equation_too_long_to_type_is_still_code():
    fixed = {f"a{j}": np.pi * 1e-7 / j for j in range(1, 41)}
    result = lw.fit(X, X, "b*x + " + " + ".join(f"{a}*sin({a}*x + {a})/(1 + {a}*x)" for a in fixed), fixed=fixed)
    assert len(result.exact_equation) > 4000
    assert lw.code(result).rounding < 1e-13


def test_a_polynomial_is_in_horners_form_and_is_scaled_only_where_it_must_be():
    assert "double y = 3.0;\n    y = y*x - 2.0;\n    y = y*x + 1.0;" in str(
        lw.code(lw.fit([0, 1, 2, 3], [1, 2, 9, 22], "poly2"))
    )
    assert "double t = (x - 1700000005.0)/4.0;" in lw.code(fits()[3]).text
    assert "days since 2024-03-01, valid from 0 to 177 (2024-03-01 to 2024-08-25)" in lw.code(fits()[5]).text


def test_the_comment_has_the_units_and_the_range():
    text = lw.code(lw.fit({"Voltage": X}, X, x_unit="V", y_unit="°C")).text
    assert "returns y in °C.\n// x is Voltage in V, valid from 0.5 to 10." in text


def test_a_float_that_breaks_the_tolerance_is_told_and_what_is_offered_meets_it(tmp_path):
    y = 1000 + np.sin(X)
    tolerance = lw.fit(X, y, "poly9", norm=np.inf).metrics["einf"] * 1.0001
    result = lw.fit(X, y, tolerance=tolerance)
    single = lw.code(result, precision="float")
    assert single.largest_error > tolerance >= lw.code(result).largest_error
    assert "does not stay within" in single.warning
    assert "NOT within" in single.text
    double, other = single.remedies
    assert double.options == {"precision": "double"}
    better = lw.code(lw.fit(X, y, **other.options), precision="float")
    assert not better.warning
    assert np.abs(run_code("c", tmp_path, [(better.file_name, better.text, [X])])[0] - y).max() <= tolerance


def test_the_warning_tells_when_a_float_cannot_hold_x():
    counts = np.arange(0, 4000, 97)
    # Near 2e9 floats are 128 apart, so x moves by up to 64, and y by half of that.
    assert "alone moves y by up to 32;" in lw.code(lw.fit(2e9 + counts + 64, counts / 2), precision="float").warning
    assert not lw.code(lw.fit(counts + 64, counts / 2), precision="float").warning


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"language": "cobol"}, "c, javascript, matlab or r"),
        ({"language": "r", "precision": "float"}, "in C float"),
        ({"name": "a; b"}, "letters, digits"),
        ({"name": "for"}, "keyword"),
        ({"name": "y"}, "something else"),
        ({"name": "log"}, "C has a function"),
        ({"precision": "float"}, "cannot hold"),
    ],
)
def test_what_cannot_be_printed_is_refused(options, cause):
    with pytest.raises(lw.InputError, match=cause):
        lw.code(lw.fit(X, 1e60 * np.exp(X), "exponential", linearize=True), **options)
