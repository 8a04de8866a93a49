"""Timing and table printing shared by the benchmarks."""

import math
import time
import tracemalloc
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "data"


def best_times(
    jobs: Sequence[Callable[[], object]],
    seconds: float = 0.5,
    most: int = 200,
    clock: Callable[[], float] = time.perf_counter,
) -> list[float]:
    """Each job's best time. The jobs take turns, so that a busy moment cannot favour one."""
    best = [math.inf] * len(jobs)
    deadline = clock() + seconds
    for _ in range(most):
        for position, job in enumerate(jobs):
            start = clock()
            job()
            best[position] = min(best[position], clock() - start)
        if clock() > deadline:
            break
    return best


def peak_memory(job: Callable[[], object]) -> int:
    """The most bytes that Python and numpy held during the job, beyond what they held before."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def duration(seconds: float) -> str:
    value, unit = next(
        ((seconds / size, unit) for size, unit in [(1, "s"), (1e-3, "ms")] if seconds >= size),
        (seconds * 1e6, "µs"),
    )
    return f"{float(f'{value:.3g}'):g} {unit}"


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
