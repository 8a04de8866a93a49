"""Profile intervals: how far one parameter can go, with the others refitted, before the fit is clearly worse.

With S the sum of squares and s² the variance of an error, τ = √((S - S_min) / s²) is |t| for a linear model.
The interval ends where τ reaches the critical t (Bates and Watts); that is the F test of lmfit too.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.inference.spread import Spread
from leastwise.fitting.inference.tangent import Tangent, refit, sigma_is_known, thinned
from leastwise.fitting.metrics import p_mean
from leastwise.fitting.result import Result

MOST_REFITS = 25
"""For one end of one interval."""
MOST_WORK = 2e7
BENT = 0.35
"""Standard errors by which the ends of a 95% interval may be off before it loses a point of coverage."""


def work(result: Result) -> int:
    """Rows × parameters², counting a refit's fixed cost as rows too."""
    rows = (result.n + 2000) * (1 if result.sample.x_sigma is None else 20)
    return rows * len(result.curve.coordinates) ** 2


def is_bent(result: Result, spread: Spread) -> bool:
    """Whether the model is so far from linear in some parameter that value ± t · stderr would mislead.

    Along a parameter's step, the curve's second difference, regressed on the design, is how far the
    parameter has to move again to make up for it.
    """
    curve = result.curve
    if curve.linear:
        return False
    tangent = Tangent(curve, thinned(result.sample, 2000))
    if (whitening := tangent.whitening(bool(result.solution.undetermined))) is None:
        return False
    fitted, sigma = curve.evaluate(tangent.predictors), 1.0 if tangent.sigma is None else tangent.sigma
    for error, gradient in zip(result.stderr.values(), curve.params_jacobian(), strict=True):
        step = 0.05 * spread.step(gradient)
        if not error or np.abs(tangent.design @ step).max() < 1e4 * tangent.rounding:
            continue
        up, down = (curve.at(curve.coordinates + s).evaluate(tangent.predictors) for s in (step, -step))
        bend = ((up + down) / 2 - fitted) / sigma * (1.96 / 0.05) ** 2
        if not abs(gradient @ whitening @ (bend @ tangent.design @ whitening)) <= BENT * error:
            return True
    return False


def profile_interval(result: Result, name: str, reach: float) -> tuple[float | None, float | None]:
    """The values of a parameter at which τ = `reach`; None on a side where the data set no limit."""
    value, error = result.params[name], result.stderr[name]
    assert error is not None
    tangent = Tangent(result.curve, result.sample)
    best = p_mean(tangent.errors, 2)
    known = sigma_is_known(result)
    if not known and best < 1e3 * tangent.rounding:
        return value - reach * error, value + reach * error
    unit = 1 / math.sqrt(result.n) if known else best / math.sqrt(result.dof)

    def end(sign: int) -> float | None:
        inside: Any = result.curve

        def tau(distance: float) -> float:
            nonlocal inside
            try:
                held = refit(inside.holding(name, value + sign * distance), result.sample, result.objective)
            except InputError:
                return math.nan
            if held is None:
                return math.nan
            scatter = p_mean(Tangent(held, result.sample).errors, 2)
            found = math.sqrt(max((scatter - best) / unit * ((scatter + best) / unit), 0))
            inside = held if found < reach else inside
            return found

        distance = _solve(tau, reach, reach * error)
        return None if distance is None else value + sign * distance

    return end(-1), end(1)


def _solve(tau: Callable[[float], float], reach: float, guess: float) -> float | None:
    """Where τ, which starts at 0 and is nearly straight, gets to `reach`: by secants, kept in a bracket."""
    near, far, last, last_tau, distance = 0.0, math.inf, 0.0, 0.0, guess
    for _ in range(MOST_REFITS):
        found = tau(distance)
        near, far = (distance, far) if found < reach else (near, distance)
        slope = (found - last_tau) / (distance - last)
        secant = distance + (reach - found) / slope if 0 < slope < math.inf else math.inf
        if abs(found - reach) < 1e-3 * reach and near <= secant <= far:
            return secant
        if far - near < 1e-5 * near:
            break
        if math.isfinite(found):
            last, last_tau = distance, found
        if far == math.inf:
            distance = min(secant, 4 * distance)
            if distance > 1e6 * guess:
                break
        else:
            distance = secant if near < secant < far else (near + far) / 2
    return None if far == math.inf else (near + far) / 2
