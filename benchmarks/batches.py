"""Many series through `fit_groups(...).table`, with no starts, against a loop of `curve_fit` that has good ones.

Each series has parameters of its own, and normal noise of 3% of its height. The loop is given a Python function, each
series' arrays ready made, and starts within 20% of the truth. Times are processor time.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import curve_fit

from benchmarks.measure import duration, peak_memory, print_table, verdict
from leastwise.fitting.fit import fit
from leastwise.fitting.groups.fit import fit_groups

GOAL, AS_LOW = 10, 0.999
NOISE = 0.03


class Case(NamedTuple):
    model: str
    function: Callable
    ranges: list[tuple[float, float]]
    """Those of the function's parameters."""
    place: Callable = lambda share: 10 * share
    """x, from a share of the way through its range."""


GOALS = [
    Case("decay", lambda x, a, tau, c: a * np.exp(-x / tau) + c, [(1, 10), (1, 4), (-1, 1)]),
    Case(
        "dose-response",
        lambda x, y0, y1, half, n: y0 + (y1 - y0) / (1 + (half / x) ** n),
        [(0, 20), (80, 120), (0.3, 3), (0.7, 2)],
        lambda share: 10 ** (4 * share - 2),
    ),
    Case(
        "gaussian",
        lambda x, a, mu, sigma, c: a * np.exp(-((x - mu) ** 2) / (2 * sigma**2)) + c,
        [(1, 10), (3.5, 6.5), (1, 2), (-1, 1)],
    ),
    Case("a*x*exp(-b*x) + c", lambda x, a, b, c: a * x * np.exp(-b * x) + c, [(1, 10), (0.3, 1), (-1, 1)]),
]
OTHERS = [
    Case("michaelis-menten", lambda x, v, k: v * x / (k + x), [(1, 100), (0.5, 4)]),
    Case("gompertz", lambda x, a, k, x0: a * np.exp(-np.exp(-k * (x - x0))), [(1, 10), (0.5, 1.5), (3, 6)]),
    Case("a*tanh(b*x) + c*x", lambda x, a, b, c: a * np.tanh(b * x) + c * x, [(3, 9), (0.3, 0.8), (-0.2, 0.2)]),
    Case("a/(1 + b*x^2)^n", lambda x, a, b, n: a / (1 + b * x**2) ** n, [(1, 10), (0.2, 0.6), (0.4, 0.9)]),
    Case(
        "a*(exp(-k1*x) - exp(-k2*x))",
        lambda x, a, k1, k2: a * (np.exp(-k1 * x) - np.exp(-k2 * x)),
        [(1, 10), (0.1, 0.3), (1, 2)],
    ),
    Case(
        "a*exp(-k*x)*cos(w*x + p)",
        lambda x, a, k, w, p: a * np.exp(-k * x) * np.cos(w * x + p),
        [(1, 10), (0.1, 0.3), (1, 2), (-3, 3)],
    ),
    Case("poly2", lambda x, a, b, c: a + b * x + c * x**2, [(-5, 5), (-2, 2), (-1, 1)]),
]
LAYOUTS = {"8, equal": (8, 8, False), "50, equal": (50, 50, False), "8 to 50, ragged": (8, 50, True)}
"""The fewest and the most points, and whether each point lies anywhere within its share of the range."""


class Batch(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    starts: np.ndarray
    edges: np.ndarray

    def series(self, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
        return [(self.x[a:b], self.y[a:b]) for a, b in zip(self.edges[:count], self.edges[1:], strict=False)]


def simulate(case: Case, layout: str, count: int, noise: float = NOISE) -> Batch:
    random, (fewest, most, ragged) = np.random.default_rng(count), LAYOUTS[layout]
    sizes = random.integers(fewest, most + 1, count)
    edges, groups = np.append(0, sizes.cumsum()), np.arange(count).repeat(sizes)
    steps = np.arange(len(groups)) - edges[groups]
    x = case.place((steps + random.random(len(steps))) / sizes[groups] if ragged else steps / (most - 1))
    truth = random.uniform(*np.transpose(case.ranges), (count, len(case.ranges)))
    y = case.function(x, *truth[groups].T)
    heights = np.maximum.reduceat(y, edges[:-1]) - np.minimum.reduceat(y, edges[:-1])
    y += noise * heights[groups] * random.standard_normal(len(y))
    return Batch(x, y, groups, truth * random.uniform(0.8, 1.2, truth.shape), edges)


def timed(job: Callable) -> tuple[float, object]:
    start = time.process_time()
    outcome = job()
    return time.process_time() - start, outcome


def peer(case: Case, series: list, starts: np.ndarray) -> list:
    found = []
    for (x, y), start in zip(series, starts, strict=False):
        try:
            found.append(curve_fit(case.function, x, y, start)[0])
        except RuntimeError:
            found.append(start)
    return found


def squares_at(case: Case, batch: Batch, params: list) -> np.ndarray:
    return np.add.reduceat((batch.y - case.function(batch.x, *np.array(params)[batch.groups].T)) ** 2, batch.edges[:-1])


def against_curve_fit(case: Case, layout: str, count: int = 10_000, noise: float = NOISE) -> list[object]:
    batch = simulate(case, layout, count, noise)
    series = batch.series(count)
    ours, table = timed(lambda: fit_groups(*batch[:3], case.model).table)
    theirs, found = timed(lambda: peer(case, series, batch.starts))
    ours = (ours + timed(lambda: fit_groups(*batch[:3], case.model).table)[0]) / 2
    squares = squares_at(case, batch, found)
    as_low, lower = np.mean(table.rss <= squares * (1 + 1e-6)), np.mean(table.rss < squares * (1 - 1e-3))
    times = [duration(ours), duration(theirs), f"{theirs / ours:.1f}×"]
    shares = [f"{share:.2%}" for share in (as_low, lower, np.mean(table.problem != ""))]
    return [f"`{case.model}`", layout, *times, *shares, verdict(theirs >= GOAL * ours and as_low >= AS_LOW)]


def when_noisy(case: Case, noise: float, count: int = 1000, alone: int = 200) -> list[object]:
    """Compare with the loop of `curve_fit`, and for the first few series with a loop of `fit`."""
    batch = simulate(case, "8 to 50, ragged", count, noise)
    ours, table = timed(lambda: fit_groups(*batch[:3], case.model).table)
    theirs, found = timed(lambda: peer(case, batch.series(count), batch.starts))
    looped, squares = timed(lambda: [fit(x, y, case.model).metrics["rss"] for x, y in batch.series(alone)])
    cells = []
    for seconds, least in ((theirs, squares_at(case, batch, found)), (looped * count / alone, np.array(squares))):
        cells += [
            f"{float(f'{seconds / ours:.2g}'):g}×",
            f"{np.mean(table.rss[: len(least)] <= least * (1 + 1e-6)):.1%}",
        ]
    return [f"`{case.model}`", f"{noise:.0%}", *cells, f"{np.mean(table.problem != ''):.1%}"]


def with_options(count: int = 10_000) -> Iterator[list[object]]:
    """Time decays whose level is from 1 to 3 under each option. The bound holds a quarter of them."""
    case = GOALS[0]._replace(ranges=[(1, 10), (1, 4), (1, 3)])
    x, y, groups, *_ = simulate(case, "8 to 50, ragged", count, noise=0.02)
    counts = np.random.default_rng(0).poisson(100 * simulate(case, "8 to 50, ragged", count, noise=0).y)
    for options in (
        {},
        {"sigma": 0.1 + 0.01 * x},
        {"fixed": {"tau": 2}},
        {"bounds": {"c": (1.5, None)}},
        {"loss": "poisson"},
        {"scatter": "relative"},
        {"linearize": True},
    ):
        seconds, fits = timed(partial(fit_groups, x, counts if "loss" in options else y, groups, "decay", **options))
        name = ", ".join(
            f"`{key}={value!r}`" if isinstance(value, str) else f"`{key}`" for key, value in options.items()
        )
        yield [name or "None", duration(seconds), f"{fits.table.e2.notna().mean():.2%}"]


def growth(case: Case, count: int) -> list[object]:
    batch = simulate(case, "8 to 50, ragged", count)
    seconds, _ = timed(lambda: fit_groups(*batch[:3], case.model).table)
    peak = peak_memory(lambda: fit_groups(*batch[:3], case.model).table)
    return [f"`{case.model}`", f"{count:,}", duration(seconds), duration(seconds / count), f"{peak / 1e6:.0f} MB"]


def main(parts: list[str]) -> None:
    warnings.simplefilter("ignore")
    fit_groups(*simulate(GOALS[0], "8, equal", 100)[:3], "decay").table  # noqa: B018
    header = ["Model", "Points", "Leastwise", "`curve_fit`", "Ratio", "As low", "Lower", "With a problem", "Goal"]
    if "goals" in parts:
        rows = (against_curve_fit(case, layout) for case in GOALS for layout in LAYOUTS)
        print_table("10,000 series against a loop of `curve_fit`", header, rows)
    if "others" in parts:
        print_table("Other models", header, (against_curve_fit(case, "8 to 50, ragged") for case in OTHERS))
    if "noisy" in parts:
        header = ["Model", "Noise", "Against `curve_fit`", "As low", "Against `fit`", "As low", "With a problem"]
        rows = (when_noisy(case, noise) for case in GOALS[:3] for noise in (0.1, 0.3))
        print_table("1,000 noisy series", header, rows)
    if "options" in parts:
        print_table("10,000 decays with options", ["Option", "Time", "Fitted"], with_options())
    if "growth" in parts:
        header = ["Model", "Series", "Time", "For each", "Most memory"]
        print_table("Growth", header, (growth(case, count) for case in GOALS[:2] for count in (10_000, 100_000)))


if __name__ == "__main__":
    main(sys.argv[1:] or ["goals", "others", "noisy", "options", "growth"])
