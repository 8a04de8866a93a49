"""Joined lines against pwlf, levels against a trial of every gap, long tables, `auto`, and the breaks' intervals.

`python -m benchmarks.pieces [SEED] [TABLE…]` takes another seed, or prints only some of the `TABLES`.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pwlf
from scipy.signal import lfilter

import leastwise as lw
from benchmarks.measure import duration, print_table, verdict
from leastwise.fitting.sample import Array

Row = list[object]
Random = np.random.Generator


class Case(NamedTuple):
    x: Array
    y: Array
    breaks: Array


def drawn(random: Random, word: str, pieces: int, rows: int, noise: float) -> Case:
    """Return rows at random x from 0 to 1. Each break changes the level, or the rise over a piece, by 1 to 2."""
    x, edges = np.sort(random.random(rows)), np.cumsum(random.uniform(1, 2.5, pieces))
    breaks, changes = edges[:-1] / edges[-1], random.uniform(1, 2, pieces - 1) * random.choice([-1, 1], pieces - 1)
    beyond = x[:, None] - breaks
    y = (beyond >= 0 if word == "levels" else pieces * np.maximum(beyond, 0)) @ changes
    return Case(x, y + random.normal(0, noise, rows), breaks)


def timed(job: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return job(), time.process_time() - start


def by_pwlf(case: Case, pieces: int, seed: int) -> float:
    model = pwlf.PiecewiseLinFit(case.x, case.y, seed=seed)
    model.fit(pieces)
    return float(model.ssr)


def by_every_gap(y: Array, pieces: int) -> float:
    """Return the least sum of squares of levels, by the textbook's dynamic programme over all gaps."""
    sums, ends = np.append(0, np.cumsum(y)), np.arange(len(y) + 1)
    lengths = ends - ends[:, None]
    costs = np.where(lengths > 0, -((sums - sums[:, None]) ** 2) / np.maximum(lengths, 1), np.inf)
    best = costs[0]
    for _ in range(pieces - 1):
        best = (best[:, None] + costs).min(axis=0)
    return float(y @ y + best[-1])


def against_pwlf(random: Random) -> Iterator[Row]:
    for pieces, rows, cases in ((2, 30, 12), (2, 1000, 6), (3, 100, 12), (4, 300, 6), (6, 200, 3)):
        ratios, ours, theirs = [], [], []
        for k in range(cases):
            # Every third case has a piece too few for the model, and so many minima.
            case = drawn(random, "segments", pieces - (k % 3 == 2), rows, (0.05, 0.3, 0.3)[k % 3])
            result, took = timed(partial(lw.fit, case.x, case.y, f"segments({pieces})"))
            rss, waited = timed(partial(by_pwlf, case, pieces, k))
            ratios, ours, theirs = [*ratios, result.metrics["rss"] / rss], [*ours, took], [*theirs, waited]
        low, lower = (int(np.sum(np.array(ratios) < limit)) for limit in (1 + 1e-9, 1 - 1e-4))
        times = [float(np.median(each)) for each in (ours, theirs)]
        met = verdict(low == cases and times[1] >= 10 * times[0])
        yield [pieces, rows, f"{low} of {cases}", lower, *map(duration, times), f"{times[1] / times[0]:.0f}×", met]


def against_every_gap(random: Random) -> Iterator[Row]:
    for pieces, true in ((3, 3), (8, 8), (3, 1), (6, 3)):
        cases = [drawn(random, "levels", true, 2000, 1.0) for _ in range(10)]
        ratios = [lw.fit(x, y, f"levels({pieces})").metrics["rss"] / by_every_gap(y, pieces) for x, y, _ in cases]
        yield [pieces, true, f"{np.sum(np.array(ratios) < 1 + 1e-9)} of {len(cases)}", f"{max(ratios) - 1:.1e}"]


def by_rows(random: Random) -> Iterator[Row]:
    for word in ("segments", "levels"):
        for rows in (100, 10_000, 1_000_000):
            x, y, breaks = drawn(random, word, 4, rows, 0.3)
            fit = partial(lw.fit, x, y, f"{word}(4)")
            result, first = timed(fit)
            _, dragged = timed(partial(fit, fixed={"break2": breaks[1] + 0.03}, follow=result.params))
            truth = fit(fixed={f"break{k}": place for k, place in enumerate(breaks, 1)})
            as_low = result.error(2) <= truth.error(2) * (1 + 1e-12)
            yield [f"{word}(4)", f"{rows:,}", *map(duration, (first, dragged)), "yes" if as_low else "**no**"]


def counts(random: Random, cases: int = 20) -> Iterator[Row]:
    for word, noise in (("segments", 0.1), ("levels", 0.3)):
        shares = []
        for pieces, rows, correlation in ((1, 20, 0), (1, 200, 0), (1, 200, 0.6), (4, 200, 0)):
            right = 0
            for _ in range(cases):
                x, y, _breaks = drawn(random, word, pieces, rows, 0)
                y = y + lfilter([1], [1, -correlation], random.normal(0, noise, rows))
                right += lw.fit(x, y, f"{word}(auto)").model == f"{word}({pieces})"
            shares.append(f"{right} of {cases}")
        yield [f"{word}(auto)", *shares]


def coverage(random: Random) -> Iterator[Row]:
    for word, pieces, rows, noise, cases in (
        ("segments", 2, 30, 0.2, 150),
        ("segments", 3, 100, 0.2, 40),
        ("levels", 2, 30, 0.6, 150),
        ("levels", 3, 100, 0.6, 75),
    ):
        held = []
        for _ in range(cases):
            x, y, breaks = drawn(random, word, pieces, rows, noise)
            found = lw.uncertainty(lw.fit(x, y, f"{word}({pieces})")).params
            ends = (found[f"break{k}"] for k in range(1, pieces))
            held += [each.has_interval and each.low <= at <= each.high for each, at in zip(ends, breaks, strict=True)]
        yield [f"{word}({pieces})", rows, noise, len(held), f"{np.mean(held):.1%}", verdict(np.mean(held) >= 0.92)]


TABLES: dict[str, tuple[str, list[str], Callable[[Random], Iterator[Row]]]] = {
    "pwlf": (
        "Joined lines against pwlf",
        ["Pieces", "Rows", "As low", "Lower", "Leastwise", "pwlf", "Ratio", "Goal"],
        against_pwlf,
    ),
    "gaps": (
        "Levels on 2,000 rows against a trial of every gap",
        ["Pieces", "True pieces", "As low", "Worst excess"],
        against_every_gap,
    ),
    "rows": ("Pieces on long tables", ["Model", "Rows", "Fit", "Drag", "As low as at the true breaks"], by_rows),
    "auto": (
        "The right number of pieces",
        ["Model", "Noise, 20 rows", "Noise, 200 rows", "Noise with ρ = 0.6", "4 pieces"],
        counts,
    ),
    "coverage": ("95% intervals of breaks", ["Model", "Rows", "Noise", "Breaks", "Covered", "Goal"], coverage),
}

if __name__ == "__main__":
    seed = next((int(word) for word in sys.argv[1:] if word.isdigit()), 0)
    for word in ("segments", "levels"):
        lw.fit(range(9), np.arange(9) ** 2, f"{word}(2)")  # Imports are not timed.
    for name in [word for word in sys.argv[1:] if word in TABLES] or TABLES:
        title, header, rows = TABLES[name]
        print_table(title, header, rows(np.random.default_rng(seed)))
