"""Polynomial surfaces and the 2D Gaussian, against their terms written out and against known spots."""

import numpy as np
import pytest

import leastwise as lw

RANDOM = np.random.default_rng(16)
A, B = RANDOM.uniform(-1, 2, (2, 300))
NORMAL = RANDOM.standard_normal(300)
Z = 9 + A - 2 * A * B + B**2 + 0.1 * NORMAL
PLACES = {"a": A, "b": B}


def spot(a, b, centre, long, short, degrees):
    turned = (a + 1j * b - centre) * np.exp(-1j * np.radians(degrees))
    return np.exp(-((turned.real / long) ** 2 + (turned.imag / short) ** 2) / 2)


def test_a_surface_is_the_regression_on_its_terms():
    result = lw.fit(PLACES, Z, "poly2")
    design = np.c_[A**0, A, B, A**2, A * B, B**2]
    values, (rss,), *_ = np.linalg.lstsq(design, Z)
    assert result.curve.formula == "c0 + c1*a + c2*b + c3*a^2 + c4*a*b + c5*b^2"
    assert list(result.params.values()) == pytest.approx(values)
    assert list(result.stderr.values()) == pytest.approx(np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * rss / 294))
    assert lw.fit(PLACES, Z, "poly2", fixed={"c3": values[3]}).params == pytest.approx(result.params)
    assert lw.fit(PLACES, Z, "auto").model == "poly2"


@pytest.mark.parametrize(("kind", "bends"), [("max", (-1, -2)), ("min", (1, 2)), ("saddle", (1, -2))])
def test_a_surface_of_degree_2_tells_where_it_is_level(kind, bends):
    a, b = A - 0.3, B - 0.8
    z = 5 + bends[0] * a * a + bends[1] * b * b + a * b + 0.01 * NORMAL
    found = lw.fit(PLACES, z, "poly2").table[6:]
    assert list(found.index) == [f"{name}_{kind}" for name in ("x1", "x2", "y")]
    c = np.linalg.lstsq(np.c_[A**0, A, B, A**2, A * B, B**2], z)[0]
    place = np.linalg.solve([[2 * c[3], c[4]], [c[4], 2 * c[5]]], -c[1:3])
    assert list(found["value"]) == pytest.approx([*place, c[0] + place @ c[1:3] / 2])
    far = lw.fit({"a": A + 1.7e9, "b": B}, z, "poly2").table[6:]
    assert list(far["value"]) == pytest.approx([place[0] + 1.7e9, place[1]], abs=1e-5, rel=0)
    assert list(lw.fit_groups(PLACES, z, A * B > 0, "poly2").table.filter(regex="^x1.*[^r]$")) == [f"x1_{kind}"]


@pytest.mark.parametrize(
    ("model", "options"),
    [("poly9", {}), ("poly2", {"norm": 1}), ("poly2", {"loss": "robust"}), ("poly2", {"scatter": "relative"})],
)
def test_far_from_0_a_surface_keeps_its_digits_in_the_fit_and_the_code(model, options, capsys):
    far = {"x": 2000 + A, "y": 1e5 + 10 * B}
    result = lw.fit(far, Z, model, **options)
    assert result.predict(far) == pytest.approx(lw.fit(PLACES, Z, model, **options).predict(PLACES), abs=1e-6)
    for code in (lw.equation_as(result, "python"), lw.script(result)):
        exec(code, names := {})
        assert names["f"](*far.values()) == pytest.approx(result.predict(far), abs=1e-4)


@pytest.mark.parametrize(
    ("height", "centre", "long", "short", "degrees"),
    [(5, 0.5 + 0.5j, 0.6, 0.3, 30), (-4, -0.6 + 1.5j, 0.7, 0.15, -60), (8, 1.9 + 0.2j, 0.3, 0.2, 80)],
)
def test_a_spot_is_found_with_no_starts(height, centre, long, short, degrees):
    z = 2 + height * spot(A, B, centre, long, short, degrees) + 0.01 * NORMAL
    table = lw.fit({"x": A, "c": B}, z, "gaussian2d").table
    full = np.sqrt(8 * np.log(2))
    truth = {"mu1": centre.real, "mu2": centre.imag, "fwhm_long": full * long, "fwhm_short": full * short}
    for name, value in (truth | {"angle": degrees, "volume": 2 * np.pi * height * long * short, "c_fit": 2}).items():
        assert abs(table["value"][name] - value) < 4 * table["stderr"][name] < 0.1 * abs(value)


@pytest.mark.parametrize("loss", ["poisson", "robust"])
def test_a_spot_takes_other_losses(loss):
    z = np.random.default_rng(1).poisson(20 + 300 * spot(A, B, 0.5 + 0.4j, 0.6, 0.3, 30)).astype(float)
    z[::25] += 500 * (loss == "robust")
    params = lw.fit(PLACES, z, "gaussian2d", loss=loss).params
    assert [params["mu1"], params["mu2"]] == pytest.approx([0.5, 0.4], abs=0.03)


@pytest.mark.parametrize(
    ("x", "model", "message"),
    [
        (PLACES, "poly10", "from 0 to 9"),
        ({"a": A, "b": B > 0.5}, "poly2", "b has only 2 distinct values"),
        ({"a": A, "b": 2 * A}, "poly2", "too few lines"),
        (A, "gaussian2d", "takes two predictors"),
        ({"a": A, "b": 0 * B}, "gaussian2d", "b does not vary"),
    ],
)
def test_bad_input_is_refused_with_its_cause(x, model, message):
    with pytest.raises(lw.InputError, match=message):
        lw.fit(x, Z, model)
