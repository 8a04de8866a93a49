"""The simulated experiments of the coverage benchmark, and the share of them in which each interval holds."""

import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import stats

from leastwise.fitting.fit import fit
from leastwise.fitting.inference.uncertainty import uncertainty


@dataclass(frozen=True)
class Law:
    model: str
    truth: Mapping[str, float]
    curve: Callable[..., Any]
    span: tuple[float, float]
    noise: float
    expression: str
    derived: Callable[..., float]


LINE = Law(
    "poly1", {"c0": 2, "c1": 0.5}, lambda x, c0, c1: c0 + c1 * x, (1, 10), 0.4, "-c0/c1", lambda c0, c1: -c0 / c1
)
PARABOLA = Law(
    "poly2",
    {"c0": 1, "c1": 2, "c2": 0.5},
    lambda x, c0, c1, c2: c0 + c1 * x + c2 * x**2,
    (-1, 5),
    0.5,
    "-c1/(2*c2)",
    lambda c0, c1, c2: -c1 / (2 * c2),
)
GROWTH = Law(
    "a*exp(b*x)",
    {"a": 3, "b": 0.3},
    lambda x, a, b: a * np.exp(b * x),
    (0, 8),
    0.2,
    "ln(2)/b",
    lambda a, b: math.log(2) / b,
)
YEARS = Law(
    "a*exp(b*x)",
    {"a": 1e-15, "b": 0.02},
    lambda x, a, b: a * np.exp(b * x),
    (1950, 2020),
    8,
    "a*exp(2000*b)",
    lambda a, b: a * math.exp(2000 * b),
)
DECAY = Law(
    "A*exp(-x/tau) + c",
    {"A": 5, "tau": 3, "c": 1},
    lambda x, A, tau, c: A * np.exp(-x / tau) + c,
    (0, 10),
    0.15,
    "A*tau",
    lambda A, tau, c: A * tau,
)
SATURATION = Law(
    "V*x/(K + x)", {"V": 10, "K": 3}, lambda x, V, K: V * x / (K + x), (0.5, 10), 0.7, "V/K", lambda V, K: V / K
)
NOISES = {"normal": stats.norm, "fanning": stats.norm, "Laplace": stats.laplace, "uniform": stats.uniform(-2, 4)}
KINDS = ("Parameters", "Band, middle", "Band, end", "Prediction", "x at y", "Derived")


@dataclass(frozen=True)
class Case:
    name: str
    law: Law
    n: int
    options: Mapping[str, Any] = field(default_factory=dict)
    noise: str = "normal"
    method: str = "auto"
    bars: str | None = None
    """Error bars: `y`, `y×3` (three times too large) or `xy`."""
    crowded: bool = False
    """Most x lie at the low end, as in a dilution series."""


def coverage(case: Case, sets: int, level: float = 0.95) -> tuple[float, dict[str, list[float]]]:
    """The share of sets that get a band, and the share of each interval, where offered, that holds."""
    random = np.random.default_rng(zlib.crc32(f"{case.name} {case.n} {case.noise}".encode()))
    held = defaultdict(list)
    for _ in range(sets):
        for kind, outcome in _trial(case, random, level).items():
            held[kind].append(outcome)
    shares = {kind: np.atleast_1d(np.nanmean(outcomes, axis=0)).tolist() for kind, outcomes in held.items()}
    return len(held["Band, end"]) / sets, shares


def _trial(case: Case, random: np.random.Generator, level: float) -> dict[str, Any]:
    law, options = case.law, dict(case.options)
    low, high = law.span
    steps = np.linspace(0, 1, case.n)
    x = low + (high - low) * ((30**steps - 1) / 29 if case.crowded else steps)
    middle = low + 0.45 * (high - low)
    noise = NOISES[case.noise]
    centre = noise.ppf(options["quantile"]) if "quantile" in options else 0

    def sigma(x: Any) -> Any:
        return law.noise * (0.5 + (x - low) / (high - low) if case.bars or case.noise == "fanning" else 1)

    def measure(x: Any) -> Any:
        y, errors = law.curve(x, **law.truth), sigma(x) * (noise.rvs(size=np.shape(x), random_state=random) - centre)
        return y * np.exp(errors) if options.get("linearize") and not case.bars else y + errors

    y, stated = measure(x), None
    if case.bars:
        factor = 3 if case.bars == "y×3" else 1
        options["sigma"], stated = factor * sigma(x), factor * sigma(middle)
    if case.bars == "xy":
        options["x_sigma"] = 0.03 * (high - low)
        x = x + options["x_sigma"] * random.normal(size=case.n)
    if not law.model.startswith("poly") and not options.get("linearize"):
        options |= {"start": law.truth, "search": False}
    found = uncertainty(fit(x, y, law.model, **options), level, case.method)
    if found.reason:
        return {}

    inside, at_end = found.y_at(middle, stated), found.y_at(high)
    true_y = law.curve(middle, **law.truth)
    outcomes = {
        "Parameters": [_holds(found.params[name], value) for name, value in law.truth.items()],
        "Derived": _holds(found.derived(law.expression), law.derived(**law.truth)),
    }
    if not found.band_reason:
        outcomes["Band, middle"] = _holds(inside, true_y)
        outcomes["Band, end"] = _holds(at_end, law.curve(high, **law.truth))
        outcomes["x at y"] = any(_holds(crossing, middle) for crossing in found.x_at(true_y))
    if inside.prediction_low is not None:
        outcomes["Prediction"] = inside.prediction_low <= measure(middle) <= inside.prediction_high
    return outcomes


def _holds(estimate: Any, truth: float) -> float:
    """NaN where the product says that there is no interval."""
    if estimate.stderr is None:
        return math.nan
    return (estimate.low is None or estimate.low <= truth) and (estimate.high is None or truth <= estimate.high)


CASES = [
    *(Case("line", LINE, n) for n in (4, 10, 1000)),
    Case("parabola", PARABOLA, 12),
    Case("line, absolute sigma", LINE, 6, bars="y"),
    Case("line, relative sigma", LINE, 10, {"absolute_sigma": False}, bars="y×3"),
    *(Case("exponential, linearized", GROWTH, n, {"linearize": True}) for n in (8, 100)),
    *(Case("decay", DECAY, n) for n in (10, 100)),
    Case("decay, absolute sigma", DECAY, 15, bars="y"),
    Case("exponential, linearized, absolute sigma", GROWTH, 12, {"linearize": True}, bars="y"),
    Case("saturation", SATURATION, 8),
    Case("exponential in calendar years", YEARS, 15),
    *(Case("saturation, profile", SATURATION, n, method="profile") for n in (8, 50)),
    *(Case("line, errors on x", LINE, n, bars="xy") for n in (10, 100)),
    Case("growth, errors on x", GROWTH, 20, bars="xy"),
    *(Case("line, norm 1", LINE, n, {"norm": 1}) for n in (10, 15, 30, 200, 3000)),
    *(Case("line, norm 1", LINE, 20, {"norm": 1}, noise) for noise in ("Laplace", "fanning")),
    Case("line, norm 1, crowded x", LINE, 20, {"norm": 1}, crowded=True),
    Case("parabola, norm 1", PARABOLA, 25, {"norm": 1}),
    Case("decay, norm 1", DECAY, 30, {"norm": 1}),
    *(Case("line, norm 1.5", LINE, n, {"norm": 1.5}) for n in (10, 100, 3000)),
    Case("line, norm 1.5", LINE, 20, {"norm": 1.5}, "Laplace"),
    *(Case("line, norm 2", LINE, n, noise="fanning", method="bootstrap") for n in (10, 100)),
    *(Case("line, norm 4", LINE, n, {"norm": 4}) for n in (10, 100, 3000)),
    Case("line, norm 4", LINE, 30, {"norm": 4}, "uniform"),
    Case("line, quantile 0.25", LINE, 32, {"quantile": 0.25}),
    *(Case("line, quantile 0.9", LINE, n, {"quantile": 0.9}, "fanning") for n in (100, 3000)),
    Case("line, norm 1", LINE, 8, {"norm": 1}),
    Case("line, norm ∞", LINE, 30, {"norm": math.inf}),
]
