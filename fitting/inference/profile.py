"""Profile intervals: how far one parameter can go, with the others refitted, before the fit is clearly worse.

With S the sum of squares and s² the variance of an error, τ = √((S - S_min) / s²) is |t| for a linear model.
The interval ends where τ reaches the critical t (Bates and Watts); that is the F test of lmfit too. Where the noise
follows the curve, S is the deviance, which makes this the interval of the likelihood ratio.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.covariance import inverse_factor
from leastwise.fitting.curve import Curve
from leastwise.fitting.equation import finite
from leastwise.fitting.inference.propagation import Interval
from leastwise.fitting.inference.spread import Spread
from leastwise.fitting.losses.noise import weigh
from leastwise.fitting.means import p_mean
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Array
from leastwise.fitting.solve import as_weighted, fit_afresh, refit
from leastwise.fitting.tangent import Tangent
from leastwise.lazy import lazy

MOST_REFITS = 40
"""The most refits for one end of one interval."""
MOST_WORK = 2e7
QUICK_WORK = 2e4
MOST_SEARCHED_WORK = 2e5


def work(result: Result) -> int:
    """Return a profile's cost as rows × parameters², counting a refit's fixed cost as rows too."""
    rows = (result.n + 2000) * (1 if result.sample.x_sigma is None else 20)
    return rows * len(result.curve.coordinates) ** 2


@dataclass(frozen=True, eq=False)
class Profile:
    """Refits of one least-squares fit with a parameter held, and how much worse they are."""

    result: Result

    @lazy
    def least_noise(self) -> float:
        """The noise or, for an exact fit, a size that rounding cannot pass for."""
        return max(self.result.noise_size, 1e3 * self._tangent.rounding * math.sqrt(self.result.n))

    @lazy
    def start(self) -> Curve:
        """The fitted curve, in a form that can hold a parameter."""
        from leastwise.fitting.solvers.local.wrapped import Wrapped  # It loads the formula language.

        return Wrapped(self.result.curve) if self.result.curve.linear else self.result.curve

    def hold(self, start: Curve, name: str, value: float, settle: bool = False) -> Curve | None:
        """Return the optimum nearest to the curve `start` with this parameter held; None where the model is undefined.

        `settle` first solves for the linear parameters, which a long step may have left wrong by many decades.
        """
        # The refit of a joint fit solves for them by itself.
        settle &= self.result.sample.absorbed is None
        try:
            held = start.holding(name, value)
            return refit(self.result, self._settled(held) if settle else held, self.result.sample)
        except InputError:
            return None

    def tau(self, errors: Array) -> float:
        scatter, unit = p_mean(errors, 2), self.least_noise / math.sqrt(self.result.n)
        return math.sqrt(max((scatter - self._best) / unit * ((scatter + self._best) / unit), 0))

    def flattened(self, name: str, reach: float) -> Iterator[Curve]:
        """Yield curves with another nonlinear parameter held at an extreme, if a mere constant is within `reach`.

        Such a curve may be flat whatever this parameter is, and no walk from the minimum need lead to it.
        """
        rows, params = self._weighted.sample, self.result.params
        level = np.average(rows.y, weights=None if rows.sigma is None else (rows.sigma.min() / rows.sigma) ** 2)
        if self.result.noise.logarithmic or not self.tau(weigh(rows.y - level, rows.sigma)) < reach:
            return
        for other, factor in product(self.start.nonlinear, (1e30, 1e-30)):
            if other != name and (curve := self.hold(self.start, other, params[other] * factor, settle=True)):
                yield curve

    def searched(self, name: str, value: float) -> Curve | None:
        """Return the best curve of any shape with this parameter held, if the fit is in doubt and a search is quick.

        Such a fit may lie in a long valley that a walk never leaves, though curves of another shape fit as well.
        """
        result = self.result
        if not result.doubts or result.sample.absorbed is not None or work(result) > MOST_SEARCHED_WORK:
            return None
        options = replace(result.specification.options.holding(name, value), follow={})
        found = fit_afresh(result, result.sample, replace(result.specification, options=options))
        return found.curve if found else None

    def _settled(self, curve: Curve) -> Curve:
        linear, rows = curve.is_linear_in, replace(self._weighted.sample, x_sigma=None)
        bare = self._weighted.tangent(curve.at(np.where(linear, 0, curve.coordinates)), rows)
        columns = bare.design * linear
        if not linear.any() or not np.isfinite(columns).all():
            return curve
        whitening = inverse_factor(columns, True)[0]
        return curve.at(bare.curve.coordinates + whitening @ (bare.errors @ (columns @ whitening)))

    @lazy
    def _weighted(self) -> Result:
        return as_weighted(self.result)

    @lazy
    def _tangent(self) -> Tangent:
        return self.result.tangent()

    @lazy
    def _best(self) -> float:
        return p_mean(self._tangent.deviances, 2)


def profile_intervals(result: Result, spread: Spread, level: float) -> dict[str, Interval]:
    """Return the interval of each parameter that has a standard error, stretched as `spread` stretches it."""
    profile, reaches = Profile(result), spread.plain_reach(level, result.curve.params_jacobian())
    return {
        name: _interval(profile, name, float(reach))
        for (name, error), reach in zip(result.stderr.items(), reaches, strict=True)
        if error is not None
    }


def _interval(profile: Profile, name: str, reach: float) -> Interval:
    """Return the values of a parameter at which τ = `reach`; None on a side where the data set no limit."""
    result = profile.result
    value, half = result.params[name], reach * (result.stderr[name] or 0)
    if result.noise_size < profile.least_noise:
        return value - half, value + half

    low, high = result.curve.bounds.get(name, (-math.inf, math.inf))
    everywhere = np.clip(value + half * np.array([-1, 1, -1e3, 1e3]), low, high)
    for flat in profile.flattened(name, reach):
        if all(_Walk(profile, name, reach, flat).tau(each) < reach for each in everywhere):
            return finite(low), finite(high)

    def end(bound: float, logarithmic: bool) -> float | None:
        walk, sign = _Walk(profile, name, reach, profile.start), 1 if bound > value else -1

        def place(distance: float) -> float:
            if logarithmic:
                return value * math.exp(math.copysign(distance, sign * value))
            return value + sign * distance

        def tau(distance: float) -> float:
            return walk.tau(sign * min(sign * place(distance), sign * bound))

        guess, stride, limit = (min(half / abs(value), 1), 4, 300) if logarithmic else (half, math.inf, 1e6 * half)
        distance = _solve(tau, reach, guess, stride=stride, limit=limit)
        if distance and walk.finds_way_on(place(distance)):
            distance = _solve(tau, reach, distance, stride=stride, limit=limit)
        return finite(bound) if distance is None else sign * min(sign * place(distance), sign * bound)

    # A factor such as a in a·exp(b·x) can be unsure by many decades and yet certainly not 0.
    logarithmic = 0 < abs(value) < 2 * half and not _Walk(profile, name, reach, profile.start).tau(0) < reach
    lower, upper = end(low, logarithmic), end(high, logarithmic)
    if logarithmic:
        return (0.0 if lower is None and value > 0 else lower), (0.0 if upper is None and value < 0 else upper)
    return lower, upper


@dataclass
class _Walk:
    """Refits with one parameter held. Each starts from the last that was inside the interval."""

    profile: Profile
    name: str
    reach: float
    inside: Curve

    def tau(self, value: float) -> float:
        """Return τ with the parameter held at this value; NaN where the model is undefined."""
        if (held := self.profile.hold(self.inside, self.name, value)) is None:
            return math.nan
        result, tau = self.profile.result, self._tau_of(held)
        # Where an interval lets the sum of squares double, quite another shape may fit better than the nearest.
        if tau > 0.999 * self.reach and self.reach**2 > result.dof and (redrawn := held.redrawn()):
            held = min(held, refit(result, redrawn, result.sample) or held, key=self._tau_of)
            tau = self._tau_of(held)
        if tau < self.reach:
            self.inside = held
        return tau

    def finds_way_on(self, value: float) -> bool:
        """Return whether a search finds this value well inside the interval. The walk then goes on from its curve."""
        found = self.profile.searched(self.name, value)
        if found is None or not self._tau_of(found) < 0.95 * self.reach:
            return False
        self.inside = found
        return True

    def _tau_of(self, curve: Curve) -> float:
        return self.profile.tau(self.profile.result.tangent(curve).deviances)


def _solve(tau: Callable[[float], float], reach: float, guess: float, *, stride: float, limit: float) -> float | None:
    """Return the distance at which τ gets to `reach`, by bracketed secants. τ starts at 0 and is nearly straight.

    A refit after a long step may miss its minimum, which can only make τ too large. So where the values inside do not
    lead up to the one that was found outside, that one is tried again from nearer by.
    """
    near, far, last, last_tau, distance = 0.0, math.inf, 0.0, 0.0, guess
    close, leap = 1e-3, 0.0  # The leap is the length of the step that found `far` to be outside.
    for _ in range(MOST_REFITS):
        found = tau(distance)
        if math.isnan(found) and distance == guess and math.isnan(tau(1e-5 * guess)):
            return 0.0  # The fit is at the very edge of the values that are possible.
        if found < reach:
            close = close if distance < far else 2e-2  # Refits that have been overturned are good to no more.
            near, far = distance, far if distance < far else math.inf
        else:
            far, leap = distance, distance - near if math.isfinite(found) else 0.0
        slope = (found - last_tau) / (distance - last)
        secant = distance + (reach - found) / slope if 0 < slope < math.inf else math.inf
        if abs(found - reach) < close * reach and near <= secant <= far and secant <= limit:
            return secant
        # Once τ has levelled off, going further would only find where the arithmetic breaks down.
        level = far == math.inf and distance > 5 * guess and -reach < (found - last_tau) / 3e-3 < reach - found
        if level or far - near < 1e-5 * near or near >= limit:
            break
        if found < 3 * reach:
            last, last_tau = distance, found
        else:
            secant = math.inf  # So wild a value says little of where the end is.
        if far == math.inf:
            distance = min(secant if secant < 3 * distance else min(3 * distance, distance + stride), limit)
        elif found < reach and secant >= far and far - near < 0.6 * leap:
            distance = far
        else:
            distance = secant if near < secant < far else (near + far) / 2
    return None if far == math.inf else (near + far) / 2
