"""Joint fits against lmfit and scipy, which are given good starts, and how their time and memory grow.

Each series is a dose–response curve of 12 points. The two plateaus are shared, and EC50 and the slope are separate.
Times are the processor's.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial

import lmfit
import numpy as np
from scipy import optimize, sparse

import leastwise as lw
from benchmarks.measure import best_times, duration, peak_memory, print_table, verdict
from leastwise.fitting.sample import Array

DOSES = np.geomspace(0.01, 100, 12)
STARTS = {"y0": 0.0, "y1": 100.0, "EC50": 1.0, "n": 1.0}


def curve(y0: float, y1: float, ec50: Array, n: Array) -> Array:
    return y0 + (y1 - y0) / (1 + (ec50[:, None] / DOSES) ** n[:, None])


def responses(series: int) -> Array:
    random = np.random.default_rng(0)
    truth = curve(5, 100, 10 ** random.uniform(-0.7, 0.7, series), random.uniform(0.8, 2, series))
    return truth + random.normal(0, 3, truth.shape)


def ours(y: Array) -> float:
    x, groups = np.tile(DOSES, len(y)), np.arange(len(y)).repeat(len(DOSES))
    return float(lw.fit_groups(x, y.ravel(), groups, "dose-response", shared=["y0", "y1"]).table["rss"].sum())


def by_lmfit(y: Array) -> float:
    """Fit with one parameter for each shared value and no constraints, and with all series in one array."""
    params, names = lmfit.Parameters(), {name: [f"{name}_{k}" for k in range(len(y))] for name in ("EC50", "n")}
    params.add_many(("y0", STARTS["y0"] + 1), ("y1", STARTS["y1"]))
    params.add_many(*((each, STARTS[name]) for name, own in names.items() for each in own))

    def misses(params: lmfit.Parameters) -> Array:
        values = params.valuesdict()
        ec50, n = (np.array([values[each] for each in own]) for own in names.values())
        return (curve(values["y0"], values["y1"], np.abs(ec50), n) - y).ravel()

    return float(lmfit.minimize(misses, params).chisqr)


def by_lmfit_in_turn(y: Array) -> float:
    """Fit with all four parameters for each series, the plateaus tied by expressions, and a loop over the series."""
    params = lmfit.Parameters()
    for k in range(len(y)):
        for name, start in (STARTS | {"y0": STARTS["y0"] + 1}).items():
            params.add(f"{name}_{k}", start, expr=f"{name}_0" if k and name in ("y0", "y1") else None)

    def misses(params: lmfit.Parameters) -> Array:
        each = ([params[f"{name}_{k}"].value for name in STARTS] for k in range(len(y)))
        return (np.array([y0 + (y1 - y0) / (1 + (abs(ec50) / DOSES) ** n) for y0, y1, ec50, n in each]) - y).ravel()

    return float(lmfit.minimize(misses, params).chisqr)


def by_scipy(y: Array) -> float:
    """Fit with the pattern of the Jacobian given. It works out no standard errors."""
    own = sparse.kron(sparse.eye_array(len(y)), np.ones((len(DOSES), 2)))
    pattern = sparse.hstack([np.ones((y.size, 2)), own])
    start = np.r_[STARTS["y0"], STARTS["y1"], np.tile([STARTS["EC50"], STARTS["n"]], len(y))]

    def misses(p: Array) -> Array:
        return (curve(p[0], p[1], np.abs(p[2::2]), p[3::2]) - y).ravel()

    return float(2 * optimize.least_squares(misses, start, jac_sparsity=pattern, x_scale="jac").cost)


def _keep(sums: dict[object, float], fit: Callable[[Array], float], y: Array) -> None:
    sums[fit] = fit(y)


def _races() -> Iterator[list[str]]:
    races: list[tuple[int, str, Callable[[Array], float], float]] = [
        (50, "lmfit, series by series", by_lmfit_in_turn, 10),
        (50, "lmfit, in one array", by_lmfit, 10),
        (100, "lmfit, in one array", by_lmfit, 10),
        (1000, "scipy, sparse", by_scipy, 2),
        (10_000, "scipy, sparse", by_scipy, 2),
    ]
    for series, name, peer, goal in races:
        y, sums = responses(series), dict[object, float]()
        ours(y[:50])
        mine, theirs = best_times(
            [partial(_keep, sums, fit, y) for fit in (ours, peer)], seconds=2, clock=time.process_time
        )
        ratio, lower = theirs / mine, sums[ours] <= sums[peer] * (1 + 1e-7)
        times = [duration(mine), duration(theirs), f"{ratio:.1f}×"]
        yield [f"{series:,}", name, *times, f"{goal}×: {verdict(ratio >= goal)}", "yes" if lower else "**no**"]


def _growth() -> Iterator[list[str]]:
    for series in (50, 500, 1000, 10_000, 100_000):
        job = partial(ours, responses(series))
        (seconds,) = best_times([job], seconds=1, clock=time.process_time)
        yield [f"{series:,}", duration(seconds / series), f"{peak_memory(job) / series / 1e3:.1f} kB"]


if __name__ == "__main__":
    header = ["Series", "Peer", "Leastwise", "Peer's time", "Ratio", "Goal", "As low a minimum"]
    print_table("Two shared parameters against lmfit and scipy", header, _races())
    print_table("Growth of a joint fit, for each series", ["Series", "Time", "Peak memory"], _growth())
