"""Smoothing splines: time and distance from the truth beside scipy's `make_smoothing_spline`, and the band's coverage.

`python -m benchmarks.splines time`, `accuracy`, `coverage` or `steepest` prints one of the four tables.
"""

import sys
import time
from functools import partial

import numpy as np
from scipy.interpolate import make_smoothing_spline

import leastwise as lw
from benchmarks.measure import best_times, duration, print_table

TRUTHS = {
    "wave": lambda x: np.sin(2 * np.pi * x),
    "five waves": lambda x: np.sin(10 * np.pi * x),
    "bump on a slope": lambda x: x + 2 * np.exp(-(((x - 0.5) / 0.06) ** 2)),
    "rise": lambda x: 2 * (1 - np.exp(-6 * x)),
    "line": lambda x: 2 * x,
}


def points(truth, rows, random):
    """Return x that are uneven, but never tied or out of order, which scipy refuses; and y with normal noise."""
    x = np.cumsum(random.uniform(0.2, 1.8, rows))
    x = (x - x[0]) / np.ptp(x)
    return x, truth(x) + 0.3 * random.standard_normal(rows)


def timing(random):
    for rows in (30, 150, 1000, 10_000, 100_000, 1_000_000):
        x, y = points(TRUTHS["five waves"], rows, random)
        x *= rows  # On x from 0 to 1, scipy fails at 10,000 rows.
        jobs = [partial(lw.fit, x, y, "spline"), partial(make_smoothing_spline, x, y)][: 1 + (rows <= 10_000)]
        ours, *theirs = best_times(jobs, clock=time.process_time)
        against = [duration(theirs[0]), f"{theirs[0] / ours:.0f}×"] if theirs else ["", ""]
        yield f"{rows:,}", duration(ours), duration(ours / rows), *against


def accuracy(random, trials=20):
    for name, truth in TRUTHS.items():
        for rows in (12, 40, 300):
            squares = np.zeros(2)
            for _ in range(trials):
                x, y = points(truth, rows, random)
                # scipy looks for λ from 0 to the number of rows, and on this scale of x that holds the best one.
                curves = lw.fit(x, y, "spline").predict(x), make_smoothing_spline(10 * x, y)(10 * x)
                squares += np.mean((curves - truth(x)) ** 2, axis=1)
            ours, theirs = np.sqrt(squares / trials)
            yield name, rows, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f}"


def noises(random, x, curve):
    """Yield the name of each kind of noise, the true curve, y, and the options of the fit."""
    normal = random.standard_normal(len(x))
    yield "even", curve, curve + 0.3 * normal, {}
    yield "fan", curve, curve + (0.05 + 0.5 * x) * normal, {}
    wrong = 5 * (random.random(len(x)) < 0.08)
    yield "8% wrong, robust", curve, curve + 0.3 * normal + wrong, {"loss": "robust"}
    yield "counts", 5 * np.exp(curve), random.poisson(5 * np.exp(curve)), {"loss": "poisson"}


def coverage(random, trials=30):
    for name, truth in TRUTHS.items():
        for rows in (60, 400):
            held = {}
            for _ in range(trials):
                x = np.sort(random.random(rows))
                step = (truth(x + 1e-6) - truth(x - 1e-6)) / 2e-6
                for noise, curve, y, options in noises(random, x, truth(x)):
                    found = lw.uncertainty(lw.fit(x, y, "spline", **options))
                    bands = (found.band(x), curve), (found.slope_band(x), step * (curve if noise == "counts" else 1))
                    shares = [np.mean((band.low <= true) & (true <= band.high)) for band, true in bands]
                    held.setdefault(noise, []).append(shares)
            yield name, rows, *("{:.0%}, {:.0%}".format(*np.mean(shares, axis=0)) for shares in held.values())


def steepest(random, trials=50):
    """Two series have the same truth, so every difference that is found between them is false."""
    truths = [
        ("logistic", lambda x: 1 / (1 + np.exp(-16 * (x - 0.4))), {"x_slope_max": 0.4, "slope_max": 4}),
        ("wave", lambda x: np.sin(2 * np.pi * x) / -2, {"x_slope_max": 0.5, "slope_max": np.pi}),
    ]
    for name, truth, answers in truths:
        for rows, noise in [(50, 0.03), (200, 0.15)]:
            held, differed = [], []
            for _ in range(trials):
                x = random.random(2 * rows)
                fits = lw.fit_groups(x, truth(x) + random.normal(0, noise, 2 * rows), np.arange(2 * rows) % 2, "spline")
                for found in map(lw.uncertainty, fits.values()):
                    held.append([_holds(found, *answer) for answer in answers.items()])
                differed.append([fits.differ(asked).differs for asked in (None, "area(0.2, 0.8)", "slope_max")])
            yield name, rows, noise, *(f"{share:.0%}" for share in [*np.mean(held, axis=0), *np.mean(differed, axis=0)])


def _holds(found, quantity, truth):
    try:
        estimate = found.derived(quantity)
    except lw.InputError:
        return False
    return estimate.low <= truth <= estimate.high


TABLES = {
    "time": (timing, "Rows", "Leastwise", "For each row", "scipy", "Ratio"),
    "accuracy": (accuracy, "Truth", "Rows", "RMS distance from it", "scipy's", "Ratio"),
    "coverage": (coverage, "Truth", "Rows", "Even noise", "A fan", "8% wrong, robust", "Counts"),
    "steepest": (steepest, "Truth", "Rows", "Noise", "Place held", "Slope held", "Curves differ", "Areas", "Slopes"),
}

if __name__ == "__main__":
    for title in sys.argv[1:] or TABLES:
        table, *header = TABLES[title]
        print_table(title, header, table(np.random.default_rng(2027)))
