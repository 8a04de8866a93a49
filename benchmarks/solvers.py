"""Polynomial fits in every norm, beside the usual tools.

    python -m benchmarks.solvers [WORK ...] [--rows N ...] [--seed N]

Leastwise is timed through `fit`, reading the parameters and one metric. Each peer is timed from the same
x and y, so it builds its own design matrix, and is given x mapped to [-1, 1] and a Chebyshev basis wherever
it takes a matrix. Times are the best of interleaved runs. R times itself, without start-up or reading data.

A cell counts only if Leastwise's answer passes a check of optimality that is made here, from its residuals.
A peer that stopped short of the optimum is marked †; its time is still used, which favours it. One that gave
no answer has no ratio.

A slow peer runs once, in a child process that is stopped when it has taken a quarter longer than the goal
asks (or PATIENCE seconds, if that is more). Its ratio is then a lower bound, marked >.
"""

import argparse
import math
import multiprocessing
import shutil
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import scipy.linalg
from numpy.polynomial import Polynomial
from numpy.polynomial.chebyshev import chebvander
from scipy.optimize import linprog, minimize
from statsmodels.regression.quantile_regression import QuantReg

from benchmarks.measure import best_times, duration, print_table, verdict
from leastwise.fitting.fit import fit
from leastwise.fitting.inference.sweep import degree_sweep

SIZES = (100, 10_000, 1_000_000)
DEGREES = (1, 3, 10)
KINDS = ("smooth", "heavy-tailed", "tied", "skewed")
PATIENCE = 0.3

R_PROGRAM = """
suppressMessages(library(quantreg)); options(warn = -1); requests <- file("stdin", "r")
design <- function(x, k) {
  ends <- range(x); t <- (x - mean(ends)) * (2 / diff(ends)); columns <- list(1, t)
  for (j in seq_len(k - 2)) columns[[j + 2]] <- 2 * t * columns[[j + 1]] - columns[[j]]
  do.call(cbind, columns)
}
while (length(request <- scan(requests, "", nlines = 1, quiet = TRUE))) {
  n <- as.integer(request[2]); k <- as.integer(request[3])
  table <- matrix(readBin(request[1], "double", 2 * n), n); x <- table[, 1]; y <- table[, 2]
  best <- Inf; spent <- 0; b <- rep(NaN, k)
  while (spent < 0.1) {
    start <- Sys.time(); setTimeLimit(elapsed = as.double(request[4]), transient = TRUE)
    found <- tryCatch(rq.fit(design(x, k), y, method = "pfn")$coefficients, error = function(e) NULL); setTimeLimit()
    took <- as.double(Sys.time() - start, units = "secs"); spent <- spent + took
    # It draws rows at random, and some draws end in an error at once. Those have no time to count.
    if (!is.null(found)) { b <- found; best <- min(best, took) }
  }
  cat(if (is.finite(best)) best else took, sprintf("%.17g", b), "\\n"); flush(stdout())
}
"""


def make_data(kind, size, rng):
    x = rng.lognormal(0, 1, size) if kind == "skewed" else rng.uniform(0, 10, size)
    if kind == "tied":
        x = np.round(3 * x) / 3
    noise = rng.standard_t(1.5, size) if kind == "heavy-tailed" else rng.normal(size=size)
    y = 2 + 0.5 * x + 2 * np.sin(x / 2) + noise
    return x, np.round(y) if kind == "tied" else y


def design(x, degree):
    low, high = x.min(), x.max()
    return chebvander((x - (low + high) / 2) * (2 / (high - low)), degree)


def error(residuals, p):
    return np.linalg.norm(residuals, p)


# Each peer returns a function that gives its fitted values, so that checking it is not timed.


def polyfit(x, y, degree):
    return partial(np.polyval, np.polyfit(x, y, degree), x)


def polynomial_fit(x, y, degree):
    return partial(Polynomial.fit(x, y, degree), x)


def lstsq(x, y, degree):
    matrix = np.polynomial.polynomial.polyvander(x, degree) if degree < 4 else design(x, degree)
    return partial(np.dot, matrix, scipy.linalg.lstsq(matrix, y)[0])


def quantreg(x, y, degree):
    matrix = design(x, degree)
    return partial(np.dot, matrix, QuantReg(y, matrix).fit(0.5).params)


def highs(x, y, degree):
    matrix = design(x, degree)
    limits = np.column_stack([np.vstack([matrix, -matrix]), -np.ones(2 * len(y))])
    answer = linprog(np.eye(degree + 2)[-1], limits, np.append(y, -y), bounds=(None, None))
    return partial(np.dot, matrix, answer.x[:-1] if answer.success else np.full(degree + 1, np.nan))


def bfgs(x, y, degree, p):
    matrix = design(x, degree)

    def mean_power(coefficients):
        residuals = y - matrix @ coefficients
        pulls = np.copysign(np.abs(residuals) ** (p - 1), residuals)
        return pulls @ residuals / len(y), -p / len(y) * (pulls @ matrix)

    start = scipy.linalg.lstsq(matrix, y)[0]
    return partial(np.dot, matrix, minimize(mean_power, start, jac=True, method="BFGS").x)


def polyfits(x, y):
    return [np.polyfit(x, y, degree) for degree in range(21)]


@dataclass(frozen=True)
class Timing:
    seconds: float
    error: float = math.nan
    stopped: bool = False


def is_optimal(result, p):
    """The first-order conditions, in an orthonormal basis made here."""
    residuals = result.residuals
    basis = scipy.linalg.qr(result.curve.jacobian(result.sample.predictors), mode="economic")[0]
    sizes = np.abs(residuals) / np.abs(residuals).max()
    if 1 < p < math.inf:
        pulls = np.copysign(sizes ** (p - 1), residuals)
        return np.linalg.norm(pulls @ basis) <= 1e-6 * np.linalg.norm(pulls)
    # Otherwise some weights on the rows at a kink must balance the rest. Equal rows share one weight.
    kinks = np.abs(residuals) < 1e-10 if p == 1 else sizes > 1 - 1e-9
    signed = result.sample.x[kinks] + 1j * (0 if p == 1 else np.sign(residuals[kinks]))
    _, first, counts = np.unique(signed, return_index=True, return_counts=True)
    rows = basis[kinks][first].T * math.sqrt(len(sizes))
    if p == 1:
        rest = np.where(kinks, 0, np.sign(residuals)) @ basis * math.sqrt(len(sizes))
        return linprog(0 * counts, A_eq=rows, b_eq=rest, bounds=np.column_stack([-counts, counts])).success
    balance = np.vstack([rows * np.sign(residuals[kinks][first]), np.ones(len(first))])
    return linprog(0 * counts, A_eq=balance, b_eq=np.eye(len(balance))[-1]).success


def time_here(peers, ours, x, y, degree, p, limit):
    answers = {}
    jobs = [lambda peer=peer: answers.update({peer: peer(x, y, degree)}) for peer in peers]
    # Twice, because a first run on a long table also pays for fresh memory.
    mine, *seconds = np.min([best_times([ours, *jobs], seconds=0.08) for _ in range(2)], axis=0)
    return mine, Timing(min(seconds), min(error(y - fitted(), p) for fitted in answers.values()))


def time_in_child(peer, ours, x, y, degree, p, limit):
    if len(x) == SIZES[0]:
        return time_here([peer], ours, x, y, degree, p, limit)
    [mine] = best_times([ours], seconds=0.1)
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def run():
        sender.send("started")
        start = time.perf_counter()
        fitted = peer(x, y, degree)
        sender.send(time.perf_counter() - start)
        sender.send(error(y - fitted(), p))

    peer(x[:100], y[:100], 1)  # The child inherits whatever a first call loads.
    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    receiver.recv()
    finished = receiver.poll(limit(mine))
    timing = Timing(receiver.recv(), receiver.recv()) if finished else Timing(limit(mine), stopped=True)
    child.kill()
    child.join()
    # A peer that turns out to be quick gets the same best of several runs as Leastwise.
    if timing.seconds < 0.1:
        again, timing = time_here([peer], ours, x, y, degree, p, limit)
        mine = min(mine, again)
    return mine, timing


class R:
    """One R process that times quantreg's `pfn` on each table that it is sent."""

    def __init__(self, folder):
        self.table, self.process = Path(folder, "table"), None
        self.program = Path(folder, "pfn.R")
        self.program.write_text(R_PROGRAM)

    @staticmethod
    def is_installed():
        check = ["Rscript", "-e", "library(quantreg)"]
        return shutil.which("Rscript") and not subprocess.run(check, capture_output=True).returncode

    def time(self, ours, x, y, degree, p, limit):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = self.process or subprocess.Popen(["Rscript", self.program], **pipes)
        [mine] = best_times([ours], seconds=0.1)
        matrix = design(x, degree)
        np.vstack([x, y]).tofile(self.table)
        print(self.table, len(y), degree + 1, limit(mine), file=self.process.stdin, flush=True)
        seconds, *coefficients = map(float, self.process.stdout.readline().replace("NA", "nan").split())
        stopped = math.isnan(coefficients[0]) and seconds >= limit(mine)
        return mine, Timing(seconds, error(y - matrix @ coefficients, p), stopped)

    def close(self):
        if self.process:
            self.process.communicate()


def cell(mine, peer, optimal, ours_error=math.nan):
    """The text of one cell, and its ratio: 0 if the answer does not count."""
    if not optimal:
        return "not optimal", 0.0
    if math.isnan(peer.error) and not math.isnan(ours_error) and not peer.stopped:
        return f"{duration(mine)}, peer failed", math.inf
    short = bool(peer.error > ours_error * (1 + 1e-6))
    ratio = peer.seconds / mine
    return f"{duration(mine)}, {'>' * peer.stopped}{ratio:.1f}×{'†' * short}", ratio


def line(size, degree, goal, cells):
    texts, ratios = zip(*cells, strict=True)
    met = verdict(min(ratios) >= goal) if goal else "–" if min(ratios) else verdict(False)
    return f"{size:,}", degree, *texts, f"{goal}×" if goal else "–", met


def fit_lines(p: float, timer: Callable, goals: tuple[float, ...], sizes, rng) -> Iterator[tuple]:
    def measure(kind, size, degree, goal):
        x, y = make_data(kind, size, rng)

        def ours():
            result = fit(x, y, f"poly{degree}", norm=p)
            return result, result.params, result.metrics["ep"]

        result = ours()[0]
        mine, peer = timer(ours, x, y, degree, p, lambda mine: max(PATIENCE, 1.25 * goal * mine))
        return cell(mine, peer, is_optimal(result, p), error(result.residuals, p))

    for size, goal in zip(SIZES, goals, strict=True):
        for degree in DEGREES if size in sizes else ():
            yield line(size, degree, goal, [measure(kind, size, degree, goal) for kind in KINDS])


def sweep_lines(sizes, rng) -> Iterator[tuple]:
    def measure(kind, size):
        x, y = make_data(kind, size, rng)
        training = degree_sweep(x, y).training
        right = all(math.isclose(training[d], fit(x, y, f"poly{d}").metrics["e2"]) for d in (*DEGREES, 20))
        jobs = [lambda: degree_sweep(x, y), lambda: polyfits(x, y)]
        mine, peer = best_times(jobs, seconds=0.2)
        return cell(min(mine, *best_times(jobs[:1], seconds=0.2)), Timing(peer), right)

    for size, goal in zip(SIZES, (0, 10, 10), strict=True):
        if size in sizes:
            yield line(size, "0–20", goal, [measure(kind, size) for kind in KINDS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", nargs="*", help="any of: 2 1 pfn inf 1.5 4 sweep (default: all)")
    parser.add_argument("--rows", type=int, nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--seed", type=int, default=time.time_ns() % 10**6)
    arguments, _ = parser.parse_known_args()
    rng, sizes = np.random.default_rng(arguments.seed), arguments.rows
    print(f"Seed {arguments.seed}. Each cell: Leastwise's time, and how many times longer the peer takes.")
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        r = R(folder)
        squares = partial(time_here, [polyfit, polynomial_fit, lstsq])
        works = {
            "2": ("Norm 2 against the fastest of polyfit, Polynomial.fit and lstsq", 2, squares, (0.5, 2, 3)),
            "1": ("Norm 1 against statsmodels QuantReg", 1, partial(time_in_child, quantreg), (0, 5, 10)),
            "pfn": ("Norm 1 against R quantreg pfn", 1, r.time, (1.5, 3, 3)),
            "inf": ("Norm ∞ against scipy HiGHS", math.inf, partial(time_in_child, highs), (0, 50, 50)),
        }
        for p in (1.5, 4):
            timer = partial(time_in_child, partial(bfgs, p=p))
            works[str(p)] = (f"p = {p} against scipy BFGS with a gradient", p, timer, (0, 2, 2))
        header = ["Rows", "Degree", *KINDS, "Goal", "Verdict"]
        for name in [name for name in (*works, "sweep") if name in arguments.work or not arguments.work]:
            if name == "sweep":
                print_table("Degrees 0–20 with leave-one-out against 21 polyfits", header, sweep_lines(sizes, rng))
            elif name == "pfn" and not R.is_installed():
                print(f"\n{works[name][0]}: skipped, as R with quantreg is not installed.")
            else:
                print_table(works[name][0], header, fit_lines(*works[name][1:], sizes, rng))
        r.close()


if __name__ == "__main__":
    main()
