"""Where the classes of additions.py must arrive. test_extending.py runs this after importing them.

The answers to compare with come from scipy's general minimiser, on a likelihood that is written out here.
"""

import json
import math
import re

import numpy as np
import pytest
from plotly.io.json import to_json_plotly
from pytest import approx  # noqa: PT013
from scipy import optimize, special

import leastwise as lw
from leastwise.cli import main
from leastwise.components.context import Effort
from leastwise.components.workbench.fits import FIT_CONTROLS
from leastwise.report.theme import norm_pen
from leastwise.study.fit import NORMS
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.presets import typed_study
from tests.pages import see

X = np.linspace(0.2, 10, 50)
NOISE = 0.05 * np.random.default_rng(3).standard_t(3, len(X))
SIGMA = 0.05 + X / 100
Y = 3 * X * np.exp(-X / 2) + NOISE


def surge(x, a, tau):
    return a * x * np.exp(-x / tau)


def line(x, c0, c1):
    return c0 + c1 * x


def likeliest(curve, x, y, start, k=1.5, sigma=1.0):
    """Return the parameters and -2 ln L. The density's integral is a Bessel function."""

    def deviance(p):
        scale = math.exp(p[-1]) * sigma
        u = (y - curve(x, *p[:-1])) / scale
        return 2 * np.sum(k * np.hypot(k, u) + np.log(2 * k * special.k1(k * k) * scale))

    best = optimize.minimize(deviance, [*start, -2], jac="3-point", tol=1e-10)
    return best.x[:-1], best.fun


def values(result):
    return list(result.params.values())


@pytest.mark.parametrize("sigma", [None, SIGMA], ids=["even", "error bars"])
@pytest.mark.parametrize(("model", "curve"), [("poly1", line), ("Rise and fall", surge)])
def test_the_solvers_and_aicc(model, curve, sigma):
    result = lw.fit(X, Y, model, loss="soft", sigma=sigma)
    params, deviance = likeliest(curve, X, Y, [3, 2] if curve is surge else [2, 0], sigma=1 if sigma is None else sigma)
    assert values(result) == approx(params, rel=1e-5)
    assert values(result) != approx(values(lw.fit(X, Y, model, sigma=sigma)), rel=1e-4)
    assert lw.compare([result])[0].aicc == approx(deviance + 2 * 3 * 50 / 46)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_of_y_does_not_matter(unit):
    a, tau = values(lw.fit(X, Y, "surge", loss="soft"))
    assert values(lw.fit(X, unit * Y, "surge", loss="soft")) == approx([a * unit, tau], rel=1e-6, abs=0)


def test_exact_data_a_jump_a_bound_and_ln_y():
    assert values(lw.fit(X, 1 + 2 * X, loss="soft")) == approx([1, 2])
    assert values(lw.fit(X, surge(X, 3, 2), "surge", loss="soft")) == approx([3, 2])
    assert lw.fit(X, (X > 6.1) + NOISE, "h*step(x - t)", loss="soft").params["t"] == approx(6.1)
    bounded = lw.fit(X, Y, "surge", loss="soft", bounds={"a": (0, 2.9)})
    assert values(bounded) == approx([2.9, *likeliest(lambda x, tau: surge(x, 2.9, tau), X, Y, [2])[0]], rel=1e-5)
    a, b = values(lw.fit(X, np.exp(X / 3 + NOISE), "exponential", loss="soft", linearize=True))
    assert [math.log(a), b] == approx(likeliest(line, X, X / 3 + NOISE, [0, 0.3])[0], abs=1e-6)


def fairest(curve, x, y, start):
    """Return the parameters at which Fair's slopes balance, in units of the median absolute error."""
    p = start
    for _ in range(200):
        errors = np.abs(y - curve(x, *p))
        p = optimize.curve_fit(curve, x, y, p, np.sqrt(1 + errors / (1.4 * np.median(errors) / 0.6745)))[0]
    return p


REFERENCES = {"soft": lambda *problem: likeliest(*problem)[0], "fair": fairest}
TWO = {"x": np.r_[X, X], "y": np.r_[Y, surge(X, 5, 2) + NOISE[::-1]], "groups": ["low"] * 50 + ["high"] * 50}


def test_a_reweighting_loss_has_a_scale_and_standard_errors():
    result = lw.fit(X, Y, "surge", loss="fair")
    assert values(result) == approx(best := fairest(surge, X, Y, [3, 2]), rel=1e-5)
    assert result.metrics["scale"] == approx(np.median(np.abs(Y - surge(X, *best))) / 0.6745, rel=1e-3)
    tau = lw.uncertainty(result).params["tau"]
    assert 1.9 < tau.low < 2 < tau.high < 2.1


@pytest.mark.parametrize("loss", REFERENCES)
def test_many_series_apart_and_together(loss):
    apart = lw.fit_groups(**TWO, model="surge", loss=loss)
    assert values(apart["low"]) == approx(REFERENCES[loss](surge, X, Y, [3, 2]), rel=1e-4)

    def both(x, low, high, tau):
        return surge(x, np.repeat([low, high], 50), tau)

    joint = lw.fit_groups(**TWO, model="surge", loss=loss, shared=["tau"])
    found = [*joint.table["a"], joint["low"].params["tau"]]
    assert found == approx(REFERENCES[loss](both, TWO["x"], TWO["y"], [3, 5, 2]), rel=1e-4)


def test_a_reweighting_loss_tests_differences():
    fits = lw.fit_groups(**TWO, model="surge", loss="fair")
    assert fits.differ("a").p < 1e-10 < 0.05 < fits.differ("tau").p


@pytest.mark.parametrize("loss", REFERENCES)
def test_a_sweep_of_windows(loss):
    sweep = lw.window_sweep(X, Y, "surge", loss=loss)
    row = sweep.reset_index().iloc[5]
    kept = row["start"] <= X
    assert list(row[["a", "tau"]]) == approx(REFERENCES[loss](surge, X[kept], Y[kept], [3, 2]), rel=1e-4)


@pytest.mark.parametrize("loss", REFERENCES)
@pytest.mark.parametrize("model", ["spline", "segments(2)", "peaks(1)"])
def test_built_shapes_withstand_a_wrong_point_and_have_scripts(model, loss):
    wrong = Y + 4 * (np.arange(50) == 30)
    moved, moved_in_squares = (
        np.ptp([lw.fit(X, y, model, **options).predict(X[30:31]) for y in (Y, wrong)])
        for options in ({"loss": loss}, {})
    )
    assert moved < moved_in_squares / 2
    result, names = lw.fit(X, wrong, model, loss=loss), {}
    exec(lw.script(result), names)
    assert names["fitted"] == approx(result.predict(X), abs=5e-3)


def test_auto_finds_the_model():
    assert lw.fit(X, Y, "auto").model == "surge"


def test_intervals_are_about_as_wide_as_fits_of_fresh_noise_vary():
    random = np.random.default_rng(0)
    fits = [lw.fit(X, X + random.standard_t(3, len(X)), loss="soft") for _ in range(60)]
    errors = [lw.uncertainty(result, method="bootstrap").params["c1"].stderr for result in fits[:8]]
    assert np.mean(errors) == approx(np.std([result.params["c1"] for result in fits]), rel=0.25)
    tau = lw.uncertainty(lw.fit(X, Y, "surge", loss="soft")).params["tau"]
    assert 1.9 < tau.low < 2 < tau.high < 2.1


def test_cross_validation_refits_by_the_loss():
    x, y = X[::5], Y[::5]
    result = lw.fit(x, y, "surge", loss="soft")
    left_out = [
        y[j] - surge(x[j], *likeliest(surge, np.delete(x, j), np.delete(y, j), [3, 2])[0]) for j in range(len(x))
    ]
    soft, squares = lw.compare([result, lw.fit(x, y, "surge")])
    # The error is the standard deviation of the normal noise that is as likely.
    deviance = likeliest(lambda x: 0, x, np.array(left_out), [])[1] / len(x)
    assert soft.cv_error == approx(math.exp(deviance / 2) / math.sqrt(2 * math.pi * math.e), rel=1e-4)
    assert "its loss" in squares.reason


@pytest.mark.parametrize("loss", REFERENCES)
@pytest.mark.parametrize("model", ["poly2", "surge"])
def test_the_script_makes_the_fit_again(model, loss):
    result, names = lw.fit(X, Y, model, loss=loss), {}
    # From a start that is off, only the right loss leads back.
    exec(lw.script(result).replace("start = np", "start = 1.02 * np"), names)
    assert names["fitted"] == approx(result.predict(X), abs=5e-4)


def test_the_command_line(tmp_path, capsys):
    path = tmp_path / "table.csv"
    np.savetxt(path, np.c_[X, Y], delimiter=",", header="x,y", comments="")
    main(["fit", str(path), "--model", "Surge", "--loss", "soft=0.5", "--json"])
    assert list(json.loads(capsys.readouterr().out)["params"].values()) == approx(
        likeliest(surge, X, Y, [3, 2], k=0.5)[0], rel=1e-5
    )
    with pytest.raises(SystemExit):
        main(["fit", "--help"])
    assert {"soft", "fair"} <= set(re.findall(r"\w+", capsys.readouterr().out))


def test_the_page():
    assert all(shown in to_json_plotly(FIT_CONTROLS) for shown in ('"Soft"', "Softness", "Pulses", "Rise and fall"))
    edits = ("model", "surge"), ("norms", ["2", "soft", "fair"]), ("softness", 0.5)
    seen = see("/", *edits, link=encode(typed_study({"x": X, "y": Y})), effort=Effort.FULL)
    assert not seen.problem
    assert seen.controls["model"]["value"] == "surge"
    assert "x at the top" in seen.panels["names"]
    assert all(title in seen.panels["results"] for title in ("Soft, k = 0.5", "Fair"))
    assert decode(seen.link, Study).fit.softness == 0.5
    pens = [norm_pen(norm) for norm in NORMS]
    assert len({pen.colour for pen in pens}) == len({pen.dashes for pen in pens}) == len(NORMS)
    assert norm_pen("soft").colour in repr(seen.figures)


def test_a_family_gets_its_slider():
    link = encode(typed_study({"x": X, "y": np.sin(X) + 0.5 * np.sin(2 * X)}))
    seen = see("/", ("model", "harmonics"), ("harmonics", 2), link=link)
    assert (decode(seen.link, Study).fit.model, seen.controls["harmonics"]["value"]) == ("harmonics(2)", 2)
    assert seen.session["minima"]["0:2"] == approx({"a1": 1, "w": 1, "a2": 0.5})
