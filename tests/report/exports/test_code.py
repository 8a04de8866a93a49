"""The script and the equations of a result draw its curve again."""

import math
import re
import runpy

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw

RNG = np.random.default_rng(5)
X = np.linspace(1, 9, 30)
Y = 6 * np.exp(-X / 3) + 1 + RNG.normal(0, 0.08, 30)
SIGMA = RNG.uniform(0.05, 0.2, 30)
DATES = np.datetime64("2024-03-01T06:00") + (X * 86400).astype("timedelta64[s]")
DECAY = "A*exp(-x/lambda) + c"

FITS = {
    **{f"cubic in norm {p}": (X, "poly3", {"norm": p}) for p in (1, 1.5, 2, 4, math.inf)},
    **{f"decay in norm {p}": (X, DECAY, {"norm": p}) for p in (1, 2, 3, math.inf)},
    "constant": (X, "poly0", {}),
    "quantile": (X, "poly2", {"quantile": 0.8, "sigma": SIGMA}),
    "curved quantile": (X, DECAY, {"quantile": 0.3}),
    "seconds": (X * 10 + 1.75e9, "poly4", {}),
    "typed polynomial": (X + 2000, "a + b*x - c*x^2/2", {}),
    "exponential in seconds": (X * 100 + 1.75e9, "exponential", {}),
    "dates": (DATES, DECAY, {"time_unit": "hour"}),
    "ln y": (X + 1990, "exponential", {"linearize": True, "sigma": SIGMA}),
    "power": (X, "power", {"linearize": True, "norm": 1}),
    "linear formula": (X, "a - x^2/100 + β*ln(x)", {"norm": 1}),
    "fixed and bounded": (X, DECAY, {"fixed": {"c": -0.5}, "bounds": {"lambda": (1, 4)}}),
    "errors on x": (X, DECAY, {"sigma": SIGMA, "x_sigma": 0.3}),
    "line with errors on x": (X, "poly1", {"sigma": SIGMA, "x_sigma": 0.5}),
    "erf": (X, "a + b*erf(x/w)", {}),
    "two predictors": ({"'); quit() #\n": X, "b c": np.cos(X)}, "poly1", {}),
}


@pytest.fixture(params=FITS, scope="module")
def fitted(request):
    x, model, options = FITS[request.param]
    result = lw.fit(x, Y, model, **options)
    return x, result, list(result.sample.predictors.values())


def run_script(path):
    return runpy.run_path(str(path))


def test_the_script_makes_the_same_curve(fitted, tmp_path):
    x, result, columns = fitted
    (tmp_path / "fit.py").write_text(text := lw.script(result))
    assert set(re.findall(r"^(?:import|from) (\w+)", text, re.M)) <= {"numpy", "scipy"}
    made = run_script(tmp_path / "fit.py")
    assert made["f"](*columns) == approx(result.predict(x), abs=2e-4)
    if chi := lw.chi_square(result):
        assert made["chi_square"] == approx(chi.chi2, rel=1e-6)


def test_the_python_function_draws_the_curve(fitted, tmp_path):
    x, result, columns = fitted
    (tmp_path / "f.py").write_text(lw.equation_as(result, "python"))
    assert run_script(tmp_path / "f.py")["f"](*columns) == approx(result.predict(x), rel=1e-8)


def spreadsheet_value(formula, cells):
    """As a spreadsheet reads it: a leading minus binds tighter than ^, which goes from left to right."""
    tokens = re.findall(r"[A-Z]+\d*|[\d.]+(?:[eE][+-]?\d+)?|\S", formula[1:])[::-1]
    functions = {"EXP": math.exp, "LN": math.log, "ERF": math.erf, "": float}
    levels = [{"+": float.__add__, "-": float.__sub__}, {"*": float.__mul__, "/": float.__truediv__}, {"^": pow}]

    def read(level=0):
        if level < len(levels):
            value = read(level + 1)
            while tokens and tokens[-1] in levels[level]:
                value = levels[level][tokens.pop()](value, read(level + 1))
            return value
        token = tokens.pop()
        if token == "-":
            return -read(level)
        if token == "(" or (token in functions and tokens.pop()):
            value, _ = read(), tokens.pop()
            return functions[token.strip("(")](value)
        return float(cells.get(token, token))

    return read()


def test_the_spreadsheet_formula_draws_the_curve(fitted):
    x, result, columns = fitted
    if x is DATES:
        columns = [(DATES - np.datetime64("1899-12-30")) / np.timedelta64(1, "D")]
    formula = lw.equation_as(result, "spreadsheet")
    values = [
        spreadsheet_value(formula, dict(zip(["A2", "B2"], row, strict=False))) for row in zip(*columns, strict=True)
    ]
    assert values == approx(result.predict(x), rel=1e-8)


def test_latex():
    assert lw.equation_as(lw.fit(X, 2 + 3 / X, "a + b/x"), "latex") == r"y = 2 + \frac{3}{x}"


def test_the_script_of_a_fit_with_errors_on_the_first_of_two_predictors():
    u = np.linspace(0, 5, 20)
    result = lw.fit({"u": u, "v": np.sin(u)}, 2 * u + np.sin(u) + np.cos(9 * u) / 9, sigma=0.1, x_sigma=0.05)
    names = {}
    exec(lw.script(result), names)
    assert names["p"].tolist() == pytest.approx(list(result.params.values()), abs=1e-5)


def test_a_script_from_python_holds_its_rows_however_many():
    x = np.arange(2001.0)
    exec(lw.script(lw.fit(x, 3 + 2 * x)), names := {})
    assert names["f"](np.array([10.0])) == pytest.approx([23])
