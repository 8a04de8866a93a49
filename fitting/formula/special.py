"""Special functions of real arguments, from scipy.special, which is imported only when one is used."""

import math
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np


def special(name: str) -> Callable[..., Any]:
    """Return the function of this name in scipy.special."""
    return lambda *args: getattr(_module(), name)(*args)


@cache
def _module() -> Any:
    return import_module("scipy.special")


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


def voigt_and_slopes(u: Any, v: Any) -> tuple[Any, Any, Any]:
    """Return `voigt` and its derivatives. At v = 0 they are those from above, so a fit can leave a pure Gaussian."""
    w, slope = faddeeva_and_slope(u + 1j * np.abs(v))
    return w.real, slope.real, np.where(v < 0, 1, -1) * slope.imag


def faddeeva_and_slope(z: Any) -> tuple[Any, Any]:
    """Return w(z) and w′(z).

    The slope is 2i/√π - 2z·w(z). Far from 0 those terms cancel, and the asymptotic series is the more exact.
    """
    z, w = np.asarray(z), special("wofz")(z)
    slope, far = np.asarray(2j / math.sqrt(math.pi) - 2 * z * w), (np.abs(z) > 30) & (z.imag >= 0)
    if far.any():
        series = np.polyval([10395 / 32, 945 / 16, 105 / 8, 15 / 4, 3 / 2, 1, 0], 1 / np.square(z[far]))
        slope[far] = -1j / math.sqrt(math.pi) * series
    return w, slope[()]


def emg(u: Any, v: Any) -> Any:
    """Return the exponentially modified Gaussian with its top of 1 at u = 0: exp(-k·u)·Φ(u + v)/Φ(v), k = φ(v)/Φ(v).

    The Gaussian has standard deviation 1, and the tail has the time constant 1/k, which grows with v.
    """
    return _emg_parts(u, v)[0]


def emg_and_slopes(u: Any, v: Any) -> tuple[Any, Any, Any]:
    """Return `emg` and its derivatives by u and by v."""
    value, bell, rate = _emg_parts(u, v)
    by_u = rate * (bell - value)
    return value, by_u, by_u + rate * (v + rate) * u * value


def _emg_parts(u: Any, v: Any) -> tuple[Any, Any, Any]:
    """Return `emg`, the Gaussian that it smears, and k.

    Φ is written with erfcx of a positive number, which is quick and cannot overflow. Past its middle it is 1 less that.
    """
    rate, z = math.sqrt(2 / math.pi) / special("erfcx")(-v / math.sqrt(2)), u + v
    bell, past = np.exp(u * (-0.5 * u - (v + rate))), z > 0
    side = bell * special("erfcx")(np.abs(z) / math.sqrt(2)) * (rate * math.sqrt(math.pi / 2))
    decay = np.exp(np.where(past, -rate * u - special("log_ndtr")(v), 0))
    return np.where(past, decay - side, side)[()], bell, rate
