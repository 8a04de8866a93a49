"""Parameters that noise keeps finite, and that the data do not determine, are named in a fit and in tables of fits."""

import numpy as np
import pytest

import leastwise as lw
from leastwise.fitting.severity import Severity, of_severity

X, DOSES, YEARS = np.linspace(0, 10, 20), np.geomspace(1e-3, 1e3, 20), np.arange(1990.0, 2010)
RISE = "a*(1-exp(-b*x))+c"


def noise(seed, size=20):
    return np.random.default_rng(seed).normal(0, 1, size)


def faults(result):
    return " ".join(of_severity(result.notes, Severity.FAULT))


@pytest.mark.parametrize(
    ("x", "y", "model", "names"),
    [
        (X, 2 * X + 1 + 0.5 * noise(1), RISE, "a and b"),
        (X, 2 * X + 0.5 * noise(11), "V*x/(K+x)", "V and K"),
        (DOSES, 100 * np.exp(-(DOSES**-0.5)) + 2 * noise(12), "5pl", "s"),
        (DOSES, 100 * np.exp(-(DOSES**-0.5)) + 2 * noise(1), "5pl", "s"),
        (DOSES, 100 * np.exp(-(DOSES**-0.5)) + 2 * noise(29), "5pl", "s"),
    ],
)
def test_a_parameter_on_its_way_to_a_limit_of_the_model_is_named(x, y, model, names):
    assert faults(lw.fit(x, y, model)).count(f"{names} cannot be determined") == 1


@pytest.mark.parametrize(
    ("x", "y", "model", "name"),
    [
        (YEARS, 5 + 0.5 * noise(3), "exp(a + b*x)", "b"),
        (X + 10, 5 + 0.5 * noise(3), "a*x^b", "b"),
        (X + 1, np.log(X + 1) + 0.05 * noise(3), "(x^p - 1)/p", "p"),
        (X - 5, np.exp(-((X - 5) ** 2) / 8) + 0.1 * noise(3), "A*exp(-(x - m)^2/w)", "m"),
    ],
)
def test_a_parameter_that_is_merely_near_zero_is_sound(x, y, model, name):
    result = lw.fit(x, y, model)
    assert abs(result.params[name]) < result.stderr[name]
    assert faults(result) == ""


@pytest.mark.parametrize("options", [{}, {"shared": ["c"]}])
def test_a_table_of_series_has_the_faults_of_each_result(options):
    ys = [(2 * X if k % 2 else 20 * (1 - np.exp(-X / 2))) + 1 + 0.5 * noise(k) for k in range(16)]
    fits = lw.fit_groups(np.tile(X, 16), np.concatenate(ys), np.arange(16).repeat(20), RISE, **options)
    problems = list(fits.table.problem)
    assert problems == [faults(fits[k]) for k in range(16)]
    assert not any(problems[::2])
    assert any("far different values" in each for each in problems)


def test_terms_that_cancel_are_a_problem_of_a_series_and_of_a_window():
    x, model = np.linspace(-5, 5, 60), "A*exp(-(x - m)^2/(2*s^2)) + B*exp(-(x - n)^2/(2*t^2))"
    y = x * np.exp(-(x**2) / 2) + 0.002 * noise(3, 60)
    assert "nearly cancel" in lw.fit_groups(x, y, np.zeros(60), model).table.problem.iloc[0]
    assert "nearly cancel" in lw.window_sweep(x, y, model, most=2).problem[0]
