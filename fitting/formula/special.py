"""Special functions of real arguments, from scipy.special, which is imported only when one is used."""

import math
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np


def special(name: str) -> Callable[..., Any]:
    """Return the function of this name in scipy.special."""
    return lambda *args: getattr(import_module("scipy.special"), name)(*args)


def lambert_w(u: Any) -> Any:
    """Return the principal branch, which is real from -1/e on."""
    w = special("lambertw")(u)
    return np.where(w.imag == 0, w.real, np.nan)


def sinc_slope(u: Any) -> Any:
    """Return the derivative of sin(πu)/(πu). As a spherical Bessel function it loses no digits near 0."""
    return -np.pi * np.sign(u) * special("spherical_jn")(1, np.pi * np.abs(u))


def voigt(u: Any, v: Any) -> Any:
    """Return the real part of the Faddeeva function w(u + i|v|)."""
    return special("wofz")(u + 1j * np.abs(v)).real


def voigt_slope_by_damping(u: Any, v: Any) -> Any:
    """Return the derivative of `voigt` by v. At 0 it is the one from above, so that a fit can leave a pure Gaussian."""
    return np.where(v < 0, 1, -1) * faddeeva_slope(u, np.abs(v)).imag


def faddeeva_slope(u: Any, v: Any) -> Any:
    """Return w′(z) at z = u + iv.

    It is 2i/√π - 2z·w(z). Far from 0 those terms cancel, and the asymptotic series is the more exact.
    """
    z = u + 1j * np.asarray(v)
    slope, far = np.asarray(2j / math.sqrt(math.pi) - 2 * z * special("wofz")(z)), (np.abs(z) > 30) & (z.imag >= 0)
    if far.any():
        series = np.polyval([10395 / 32, 945 / 16, 105 / 8, 15 / 4, 3 / 2, 1, 0], np.asarray(z)[far] ** -2)
        slope[far] = -1j / math.sqrt(math.pi) * series
    return slope[()]


def emg(u: Any, v: Any) -> Any:
    """Return the exponentially modified Gaussian with its top of 1 at u = 0: exp(-k·u)·Φ(u + v)/Φ(v), k = φ(v)/Φ(v).

    The Gaussian has standard deviation 1, and the tail has the time constant 1/k, which grows with v.
    """
    return np.exp(special("log_ndtr")(u + v) - special("log_ndtr")(v) - _tail_rate(v) * u)


def emg_slope(u: Any, v: Any) -> Any:
    """Return the derivative of `emg` by u."""
    rate = _tail_rate(v)
    return rate * (np.exp(-u * (u / 2 + v + rate)) - emg(u, v))


def emg_slope_by_tail(u: Any, v: Any) -> Any:
    """Return the derivative of `emg` by v."""
    rate = _tail_rate(v)
    return rate * (np.exp(-u * (u / 2 + v + rate)) - emg(u, v) * (1 - u * (v + rate)))


def _tail_rate(v: Any) -> Any:
    return math.sqrt(2 / math.pi) / special("erfcx")(-v / math.sqrt(2))
