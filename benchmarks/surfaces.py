"""Surfaces: how often the 2D Gaussian is found with no starts, and how long many rows take.

`python -m benchmarks.surfaces search` or `time` prints one of the two tables.
"""

import sys
import time
from functools import partial

import numpy as np

import leastwise as lw
from benchmarks.measure import best_times, duration, print_table


def spot(random, rows):
    """Return scattered points of a peak or a dip of any size, shape and place, and its true parameters."""
    a, b = random.random((2, rows))
    widths = np.exp(random.uniform(np.log(0.04), np.log(0.3), 2))
    centre, rho, height = random.uniform(0.05, 0.95, 2), random.uniform(-0.9, 0.9), random.choice([-1, 1])
    u, v = (a - centre[0]) / widths[0], (b - centre[1]) / widths[1]
    z = 3 + height * np.exp(-(u * u + v * v - 2 * rho * u * v) / (2 * (1 - rho**2)))
    truth = dict(
        zip(["A", "mu1", "mu2", "sigma1", "sigma2", "rho", "c"], [height, *centre, *widths, rho, 3], strict=True)
    )
    return {"a": a, "b": b}, z + 0.05 * random.standard_normal(rows), truth


def search(random, trials=50):
    for rows in (400, 5000):
        found = 0
        for _ in range(trials):
            x, z, truth = spot(random, rows)
            polished = lw.fit(x, z, "gaussian2d", start=truth, search=False)
            found += lw.fit(x, z, "gaussian2d").metrics["rss"] <= polished.metrics["rss"] * (1 + 1e-6)
        yield f"{rows:,}", f"{found} of {trials}"


def timing(random):
    for rows in (1000, 1_000_000):
        x, z, _ = spot(random, rows)
        jobs = [partial(lw.fit, x, z, model) for model in ("poly2", "poly5", "gaussian2d")]
        yield f"{rows:,}", *map(duration, best_times(jobs, clock=time.process_time))


TABLES = {
    "search": (search, "Rows", "As low as a polish from the truth"),
    "time": (timing, "Rows", "poly2", "poly5", "gaussian2d"),
}

if __name__ == "__main__":
    for title in sys.argv[1:] or TABLES:
        table, *header = TABLES[title]
        print_table(title, header, table(np.random.default_rng(2027)))
