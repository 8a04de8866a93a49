"""Profile intervals: how far one parameter can go, with the others refitted, before the fit is clearly worse.

With S the sum of squares and s² the variance of an error, τ = √((S - S_min) / s²) is |t| for a linear model.
The interval ends where τ reaches the critical t (Bates and Watts); that is the F test of lmfit too.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from leastwise.errors import InputError
from leastwise.fitting.inference.estimates import finite
from leastwise.fitting.inference.tangent import Tangent, bounds_of, refit, sigma_is_known
from leastwise.fitting.metrics import p_mean
from leastwise.fitting.result import Result

MOST_REFITS = 25
"""For one end of one interval."""
MOST_WORK = 2e7
QUICK_WORK = 2e4


def work(result: Result) -> int:
    """Rows × parameters², counting a refit's fixed cost as rows too."""
    rows = (result.n + 2000) * (1 if result.sample.x_sigma is None else 20)
    return rows * len(result.curve.coordinates) ** 2


def profile_interval(result: Result, name: str, reach: float) -> tuple[float | None, float | None]:
    """The values of a parameter at which τ = `reach`; None on a side where the data set no limit."""
    value, half = result.params[name], reach * (result.stderr[name] or 0)
    tangent = Tangent(result.curve, result.sample)
    best = p_mean(tangent.errors, 2)
    unit = 1 / math.sqrt(result.n) if sigma_is_known(result) else best / math.sqrt(result.dof)
    if unit < 1e3 * tangent.rounding:
        return value - half, value + half

    def end(bound: float, logarithmic: bool) -> float | None:
        walk, sign = _Walk(result, name, best, unit, reach, result.curve), 1 if bound > value else -1

        def place(distance: float) -> float:
            if logarithmic:
                return value * math.exp(math.copysign(distance, sign * value))
            return value + sign * distance

        def tau(distance: float) -> float:
            return walk.tau(sign * min(sign * place(distance), sign * bound))

        if logarithmic:
            distance = _solve(tau, reach, min(half / abs(value), 1), stride=4, limit=300)
        else:
            distance = _solve(tau, reach, half, stride=math.inf, limit=1e6 * half)
        return finite(bound) if distance is None else sign * min(sign * place(distance), sign * bound)

    # A factor such as a in a·exp(b·x) can be unsure by many decades and yet certainly not 0.
    logarithmic = 0 < abs(value) < 2 * half and not _Walk(result, name, best, unit, reach, result.curve).tau(0) < reach
    low, high = bounds_of(result.curve).get(name, (-math.inf, math.inf))
    lower, upper = end(low, logarithmic), end(high, logarithmic)
    if logarithmic:
        return (0.0 if lower is None and value > 0 else lower), (0.0 if upper is None and value < 0 else upper)
    return lower, upper


@dataclass
class _Walk:
    """Refits with one parameter held. Each starts from the last that was inside the interval."""

    result: Result
    name: str
    best: float
    unit: float
    reach: float
    inside: Any

    def tau(self, value: float) -> float:
        """NaN where the model is undefined."""
        sample = self.result.sample
        try:
            held = refit(self.inside.holding(self.name, value), sample, self.result.objective)
        except InputError:
            held = None
        if held is None:
            return math.nan
        scatter = p_mean(Tangent(held, sample).errors, 2)
        tau = math.sqrt(max((scatter - self.best) / self.unit * ((scatter + self.best) / self.unit), 0))
        if tau < self.reach:
            self.inside = held
        return tau


def _solve(tau: Callable[[float], float], reach: float, guess: float, *, stride: float, limit: float) -> float | None:
    """Where τ, which starts at 0 and is nearly straight, gets to `reach`: by secants, kept in a bracket."""
    near, far, last, last_tau, distance = 0.0, math.inf, 0.0, 0.0, guess
    for _ in range(MOST_REFITS):
        found = tau(distance)
        near, far = (distance, far) if found < reach else (near, distance)
        slope = (found - last_tau) / (distance - last)
        secant = distance + (reach - found) / slope if 0 < slope < math.inf else math.inf
        if abs(found - reach) < 1e-3 * reach and near <= secant <= far:
            return secant
        # Once τ has levelled off, going further would only find where the arithmetic breaks down.
        level = far == math.inf and distance > 5 * guess and abs(found - last_tau) < 3e-3 * (reach - found)
        if level or far - near < 1e-5 * near or near >= limit:
            break
        if math.isfinite(found):
            last, last_tau = distance, found
        if far == math.inf:
            distance = min(secant if secant < 3 * distance else min(3 * distance, distance + stride), limit)
        else:
            distance = secant if near < secant < far else (near + far) / 2
    return None if far == math.inf else (near + far) / 2
