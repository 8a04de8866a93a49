"""The descent to the nearest minimum of a deviance."""

import numpy as np
from scipy.special import kl_div

import leastwise as lw
from leastwise.fitting.solvers.likelihood.newton import minimise


def test_a_descent_follows_a_curved_valley_to_its_end():
    """The top of a wide bell is nearly a parabola, so its height, width and baseline can only move together."""
    x = np.linspace(-12, 12, 40)
    narrow, wide = (8e3 + 60 * width**2 * np.expm1(-(x**2) / (2 * width**2)) for width in (10, 150))
    start = lw.fit(x, narrow.round(), "gaussian", loss="poisson")
    with np.errstate(all="ignore"):
        sample = lw.fit(x, wide.round(), "poly2", loss="poisson").sample
        found = minimise(start.noise.family, start.curve, sample)
    assert found.converged
    assert found.deviance <= 2 * kl_div(wide.round(), wide).sum()
