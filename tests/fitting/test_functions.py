"""A Python function as the model, against scipy started at the truth and against the typed formula."""

import math
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from scipy.integrate import odeint, solve_ivp
from scipy.optimize import curve_fit

import leastwise as lw

X = np.linspace(0.5, 12, 24)
NOISE = np.random.default_rng(3).normal(0, 0.02, 24)
Y = 5 * np.exp(-X / 4) + NOISE
TYPED = "size*exp(-x/life)"


def decay(t, size, life):
    return size * np.exp(-t / life)


def hidden(t, size, life):
    return size * np.exp(-t / float(life))


def changes_its_x(t, size, life):
    t /= -life
    return size * np.exp(t)


def masks(t, size, life):
    t[t < 0] = 0
    t /= life
    return size * np.exp(-t)


def refuses(t, size, life):
    if life < 1:
        raise ValueError("too short")
    return size * np.exp(-t / life)


def bends(t, size, corner):
    if t < corner:
        return size
    return size * math.exp(corner - t)


class Decay:
    def __call__(self, t, size, life=2.0, *, sign=-1):
        return size * np.exp(sign * t / life)


# Each has its true parameters, and whether its formula can be found.
FUNCTIONS = {
    "numpy": (decay, (5, 4), True),
    "math": (lambda t, size, life: size * math.exp(-t / life), (5, 4), True),
    "asarray": (lambda t, a, b: a * np.sin(b * np.asarray(t, dtype=float)), (2, 1.7), True),
    "in place": (changes_its_x, (5, 4), True),
    "if": (bends, (3, 6.1), True),
    "where": (lambda t, a, c: np.where((t > c) & (t < 99), a * (t - c), 0), (0.5, 4.2), True),
    "special": (lambda t, a, m, w: a * special.erf((t - m) / w), (2, 6, 1.5), True),
    "callable": (Decay(), (5, 4), True),
    "float": (hidden, (5, 4), False),
    "masks": (masks, (5, 4), False),
    "raises": (refuses, (5, 4), False),
    "by row": (lambda t, a, b: a * math.exp(-float(t) / b), (5, 4), False),
    "stats": (lambda t, a, m, w: a * stats.norm.pdf(t, m, w), (9, 7, 1.2), False),
    "normalised": (lambda t, a, b: a * (t / t.max()) ** b, (3, 1.6), False),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_finds_what_scipy_finds_from_the_truth(name):
    function, truth, is_traced = FUNCTIONS[name]
    whole = np.vectorize(function) if name in ("math", "if", "by row") else lambda t, *p: function(t.copy(), *p)
    x, y = X.copy(), whole(X, *map(float, truth)) + NOISE
    result = lw.fit(x, y, function)
    values, covariance = curve_fit(whole, X, y, truth, xtol=1e-13, ftol=1e-13)
    assert list(result.params.values()) == pytest.approx(values, rel=1e-6)
    assert list(result.stderr.values()) == pytest.approx(np.sqrt(covariance.diagonal()), rel=1e-4)
    assert result.specification.model.has_formula == is_traced
    assert result.predict(3.21) == pytest.approx(whole(np.array([3.21, 12]), *values)[0], rel=1e-5, abs=1e-9)
    assert (x == X).all()


@pytest.mark.parametrize(
    "options",
    [
        {"norm": 1},
        {"norm": math.inf},
        {"loss": "huber"},
        {"scatter": "relative"},
        {"linearize": True},
        {"sigma": 0.02, "x_sigma": 0.01},
        {"bounds": {"life": (1, 3.5)}},
        {"fixed": {"size": 5}},
        {"bin_width": 0.5},
        pytest.param({"loss": "robust"}, marks=pytest.mark.exhaustive),
    ],
    ids=str,
)
def test_a_hidden_function_takes_every_option(options):
    ours, typed = (lw.fit(X, Y, model, **options) for model in (hidden, TYPED))
    assert ours.params == pytest.approx(typed.params, rel=1e-6)
    assert ours.table["stderr"][:2].tolist() == pytest.approx(typed.table["stderr"][:2].tolist(), rel=1e-4, nan_ok=True)


def test_a_hidden_function_has_intervals_and_checks():
    ours, typed = (lw.fit(X, Y, model, quantities={"half": "life*ln(2)"}) for model in (hidden, TYPED))
    found, wanted = (lw.uncertainty(each, method="profile").params["life"] for each in (ours, typed))
    assert (found.low, found.high) == pytest.approx((wanted.low, wanted.high), rel=1e-6)
    assert ours.table.loc["half", "stderr"] == pytest.approx(typed.table.loc["half", "stderr"], rel=1e-6)
    assert not lw.check(ours).remarks
    assert ours.equation.startswith("y = hidden(x, ")
    for write in (lw.script, partial(lw.code, language="c"), partial(lw.equation_as, language="python")):
        with pytest.raises(lw.InputError, match="hidden has no formula"):
            write(ours)


@pytest.mark.parametrize("function", [decay, hidden])
@pytest.mark.parametrize("shared", [(), "life"])
def test_series_are_fitted_and_compared(function, shared):
    y, labels = Y * np.resize([1, 1.5], 24), ["a", "b"] * 12
    ours, typed = (lw.fit_groups(X, y, labels, model, shared=shared) for model in (function, TYPED))
    columns = ["size", "life", "life_stderr"]
    assert ours.table[columns].to_numpy() == pytest.approx(typed.table[columns].to_numpy(), rel=1e-5)
    assert ours.differ("life").p == pytest.approx(typed.differ("life").p, rel=1e-4)


def test_a_place_far_from_zero_has_its_error():
    x, y = 1.7e9 + 10 * X, 3e-9 * np.exp(-((X - 6) ** 2) / 4) + 1e-9 * NOISE
    ours = lw.fit(x, y, lambda t, a, m, w: a * np.exp(-((t - float(m)) ** 2) / w**2))
    assert ours.stderr == pytest.approx(lw.fit(x, y, "a*exp(-(x - m)^2/w^2)").stderr, rel=1e-3, abs=0)


def test_series_must_agree_on_a_curve_that_depends_on_its_rows():
    def from_first(t, a, b):
        return a * (t - t[0]) + b

    assert lw.fit_groups([*X, *X[:9]], [*X, *X[:9]], [0] * 24 + [1] * 9, from_first)[1].params["b"] == pytest.approx(
        0.5
    )
    with pytest.raises(lw.InputError, match="series have different x"):
        lw.fit_groups(X, Y, [0, 1] * 12, from_first)


def test_a_traced_function_is_its_formula():
    result = lw.fit(X, Y, lambda t, life, dx: dx * np.exp(-t / life), x_unit="s", y_unit="V")
    assert (list(result.params), result.model, result.notes) == (["life", "dx"], "dx*exp(-x/life)", ())
    assert result.units == {"life": "s", "dx": "V"}
    assert pickle.loads(pickle.dumps(result)).predict(2.0) == result.predict(2.0)
    assert pickle.loads(pickle.dumps(lw.fit(X, Y, hidden))).predict(2.0) == pytest.approx(result.predict(2.0))


def test_a_trace_that_differs_from_the_function_is_not_used():
    def aliased(t, a, b):
        first = second = t / 2
        first += 1  # With arrays, `second` changes too.
        return a * np.log(second) + b * first

    result = lw.fit(X, Y, aliased)
    assert result.predict(X) == pytest.approx(aliased(X, **result.params))


def test_parameters_are_read_off_the_signature():
    def wave(t, size, rate, phase=0.5, label=None, *, shift=0.0):
        return size * np.sin(rate * t + phase) + shift

    y = wave(X, 2, 1.3) + NOISE
    result = lw.fit(X, y, partial(wave, rate=1.3))
    assert (list(result.params), result.specification.options.start) == (["size", "phase"], {"phase": 0.5})
    line = lw.fit(X, Y, lambda t, *c: np.polyval(c, t), start=[None, None])
    assert line.params == pytest.approx(dict(zip(["c0", "c1"], np.polyfit(X, Y, 1), strict=True)))


@pytest.mark.parametrize("cast", [lambda value: value, float])
def test_several_predictors_arrive_as_they_were_given(cast):
    u, v = X, np.sin(X)
    y, frame = 2 * u + 3 * v + NOISE, pd.DataFrame({"u": u, "v": v})
    wanted = np.linalg.lstsq(frame, y)[0]
    for x, function in [
        ((u, v), lambda x, a, b: a * x[0] + cast(b) * x[1]),
        (frame.to_numpy(), lambda x, a, b: a * x[:, 0] + cast(b) * x[:, 1]),
        (frame, lambda x, a, b: a * x.u + cast(b) * x["v"]),
        ({"u": u, "v": v}, lambda u, v, a, b: a * u + cast(b) * v),
    ]:
        result = lw.fit(x, y, function)
        assert list(result.params.values()) == pytest.approx(wanted)
        assert result.predict(x) == pytest.approx(frame.to_numpy() @ wanted)


def by_odeint(t, first, rate, most):
    return odeint(lambda n, _: rate * n * (1 - n / most), first, t)


def by_solve_ivp(t, first, rate, most):
    return solve_ivp(lambda _, n: rate * n * (1 - n / most), t[[0, -1]], [first], t_eval=t, rtol=1e-6).y[0]


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("function", "options"), [(by_odeint, {}), (by_solve_ivp, {"start": [10, 1, 500], "search": False})]
)
def test_an_equation_that_is_solved_from_the_first_t(function, options):
    """The rows are shuffled and repeated, which the solvers themselves would refuse."""
    t = np.random.default_rng(0).permutation(np.repeat(X[::2], 2))
    y = 800 / (1 + 39 * np.exp(-0.9 * (t - 0.5))) + 200 * NOISE
    ours, exact = lw.fit(t, y, function, **options), lw.fit(t, y, "most/(1 + (most/first - 1)*exp(-rate*(x - 0.5)))")
    assert ours.params == pytest.approx(exact.params, rel=1e-4)
    assert ours.stderr == pytest.approx(exact.stderr, rel=1e-2)
    assert ours.predict([14, 3.3]) == pytest.approx(exact.predict([14, 3.3]), rel=1e-4)
    assert np.isnan(ours.predict(0))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda t: t, "no parameters"),
        (lambda t, *p: p[0] * t, r"takes \*p"),
        (lambda t, a, b: a * t, "does not use b"),
        (lambda t, a, x: a * t + x, "x names both"),
        (lambda t, a: None, "returns nothing"),
        (lambda t, a: np.array([a * t, t]), r"shape \(2, 24\)"),
        (lambda t, a: a * missing, "NameError: name 'missing'"),  # noqa: F821
        (lambda t, a, draw=np.random.default_rng(0).random: a * t + draw(24)[: len(t)], "other values each time"),  # noqa: B008
        (lambda t, a: a * t * np.nan, "undefined"),
        (lambda t, a, b: a * t + b * NOISE, "make that a predictor"),
    ],
)
def test_what_cannot_work_is_refused_by_its_cause(function, message):
    with pytest.raises(lw.InputError, match=message):
        lw.fit(X, Y, function)


@pytest.mark.parametrize("bounds", [(0, 4.5), ([0, 1], [np.inf, 3.5]), np.array([[5.5, 0], [9, 9]])])
def test_bounds_may_be_given_as_to_curve_fit(bounds):
    expected = curve_fit(decay, X, Y, bounds=tuple(bounds), xtol=1e-14, ftol=1e-14)[0]
    assert list(lw.fit(X, Y, decay, bounds=bounds).params.values()) == pytest.approx(expected, rel=1e-6)


def test_habits_of_curve_fit_that_cannot_be_read_are_named():
    with pytest.raises(lw.InputError, match="one for each of size and life"):
        lw.fit(X, Y, decay, bounds=([0, 0, 0], 9))
    with pytest.raises(lw.InputError, match="The data come first"):
        lw.fit(decay, X, Y)


def test_the_methods_give_the_formula_or_else_say_that_the_model_was_a_function():
    assert TYPED in lw.fit(X, Y, decay).methods.replace("·", "*").replace("−", "-")
    assert "Python function hidden" in lw.fit(X, Y, hidden).methods
