"""Every start of a window, against a loop of polyfit."""

import time
from functools import partial

import numpy as np

import leastwise as lw
from benchmarks.measure import best_times, duration, peak_memory, print_table, verdict

GOAL = 100
MOST_LOOPED = 10_000
"""Of more starts than this the loop takes an even sample, and its time is scaled up."""


def main() -> None:
    header = [
        "Rows",
        "Degree",
        "Loop of `polyfit`",
        "`window_sweep`",
        "With classical intervals",
        "Most memory",
        f"Goal: {GOAL}×",
    ]
    cases = [(10_000, 1), (100_000, 1), (10_000, 5)]
    print_table("Every start of a window", header, (row(*case) for case in cases))


def row(rows: int, degree: int) -> list[str]:
    x = np.linspace(0, 10, rows)
    y = 2 + 0.5 * x + np.random.default_rng(0).normal(size=rows)
    step, model = (1 if rows <= MOST_LOOPED else 100), f"poly{degree}"
    starts = np.arange(0, rows - degree - 1, step)

    def loop() -> list[float]:
        # With `full` it gives no warning in the last windows, where it loses its digits.
        return [np.polyfit(x[start:], y[start:], degree, full=True)[0][0] for start in starts]

    early = starts < rows / 2
    np.testing.assert_allclose(lw.window_sweep(x, y, model)[f"c{degree}"][starts[early]], np.array(loop())[early], 1e-3)
    (theirs,) = best_times([loop], seconds=4, clock=time.process_time)
    jobs = [partial(lw.window_sweep, x, y, model, **asked) for asked in ({}, {"level": 0.95, "method": "classical"})]
    ours = best_times(jobs, seconds=2, clock=time.process_time)
    ratios = [f"{duration(each)}, {theirs * step / each:,.0f}×" for each in ours]
    goal = verdict(theirs * step >= GOAL * ours[0]) if degree == 1 else "none"
    return [f"{rows:,}", str(degree), duration(theirs * step), *ratios, f"{peak_memory(jobs[0]) / 1e6:.1f} MB", goal]


if __name__ == "__main__":
    main()
