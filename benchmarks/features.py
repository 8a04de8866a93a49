"""Each feature through the page, the command line and Python, on a small and a large table.

`python -m benchmarks.features histogram report` times only the features whose names hold one of these words.
"""

import argparse
import contextlib
import secrets
import shlex
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
from numpy.random import Generator
from scipy.special import expit

import leastwise as lw
from benchmarks.measure import duration, print_table
from benchmarks.tables import as_csv
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.terminal.flags import add_flags, build_study
from tests.client import Client
from tests.server import leastwise_server

Data = Callable[[Generator, int], pd.DataFrame]


def curve(truth: Callable, noise: float) -> Data:
    """Return a maker of noisy rows along a curve of x, from 0 to 10, and of a random number near 1."""

    def rows(random: Generator, size: int) -> pd.DataFrame:
        x = np.sort(random.uniform(0, 10, size))
        return pd.DataFrame({"x": x, "y": random.normal(truth(x, random.uniform(0.8, 1.25)), noise)})

    return rows


def _bands(x: np.ndarray, k: float) -> np.ndarray:
    """Five Lorentzian lines, two of which overlap, on a sloping baseline."""
    lines = (1.5, 3, 0.1), (3.5 * k, 9, 0.08), (3.5 * k + 0.25, 4, 0.12), (6, 2, 0.3), (8.4, 5, 0.15)
    return 2 - 0.1 * x + sum(height / (1 + ((x - centre) / width) ** 2) for centre, height, width in lines)


line = curve(lambda x, k: 1 + 2 * k * x, 1)
decay = curve(lambda x, k: 2 + 10 * np.exp(-x / (3 * k)), 0.2)
sigmoid = curve(lambda x, k: 0.1 + 2 / (1 + (3 * k / x) ** 2), 0.03)
sensor = curve(lambda x, k: 30 * np.log(x + k), 0.002)
spectrum = curve(_bands, 0.1)
corners = curve(lambda x, k: np.interp(x, [0, 3 * k, 7, 10], [0, 4, 3, 8]), 0.3)
steps = curve(lambda x, k: 2.0 * (x > 3 * k) - (x > 7), 0.3)
wave = curve(lambda x, k: np.sin(k * x) + x / 5, 0.3)
square = curve(lambda x, k: np.sign(np.sin(2 * k * x + 1)), 0.2)


def drawn(observe: Callable) -> Data:
    """Return a maker of rows along a decay, whose y `observe` draws from the generator and the decay's height."""
    return lambda random, size: decay(random, size).assign(y=lambda d: observe(random, 2 + 10 * np.exp(-d.x / 3)))


counts = drawn(lambda random, mean: random.poisson(mean))
successes = drawn(lambda random, mean: random.binomial(20, expit(mean / 2 - 3)))
fanning = drawn(lambda random, mean: mean * random.lognormal(0, 0.1, len(mean)))
spoilt = drawn(lambda random, mean: random.normal(mean, 0.2) + 6 * (random.random(len(mean)) < 0.1))


def events(random: Generator, size: int) -> pd.DataFrame:
    return pd.DataFrame({"x": random.normal(50, 4, size)})


def flat_top(random: Generator, size: int) -> pd.DataFrame:
    return pd.DataFrame({"x": random.uniform(40, 60, size) + random.normal(0, 0.2, size)})


def sites(random: Generator, size: int) -> pd.DataFrame:
    return line(random, size).assign(site=pd.Categorical(random.choice(list("ABCD"), size)))


def repeats(random: Generator, size: int) -> pd.DataFrame:
    rows = line(random, size)
    return pd.DataFrame({"x": rows.x, **{f"Run {run}": random.normal(rows.y, 1) for run in (1, 2, 3)}})


def spot(random: Generator, size: int) -> pd.DataFrame:
    u, v = random.uniform(0, 10, (2, size))
    return pd.DataFrame({"u": u, "v": v, "y": random.normal(9 * np.exp(-((u - 4) ** 2) / 5 - (v - 6) ** 2 / 9), 0.3)})


def wells(random: Generator, size: int, noise: float = 0.03) -> pd.DataFrame:
    """Return dose–response curves of 10 rows each, which have the same plateaus."""
    dose, halfway = np.geomspace(0.01, 100, 10), random.lognormal(0, 0.7, (size // 10, 1))
    y = random.normal(1 / (1 + halfway / dose), noise)
    labels = np.repeat([f"well {number}" for number in range(len(y))], len(dose))
    return pd.DataFrame({"x": np.tile(dose, len(y)), "y": y.ravel(), "well": labels})


class Feature(NamedTuple):
    data: Data
    flags: str
    """Those of `leastwise fit`. The page opens the study that they describe."""
    python: Callable[[pd.DataFrame], object]
    tab: str | None = None
    """The tab that the page has open."""
    route: str | None = None
    """Where the page posts the finished study, to save it. The page's time is then for that alone."""
    sizes: tuple[int, int] = (100, 10**5)


def fitted(data: Data, model: str, sizes: tuple[int, int] = (100, 10**5), **options: object) -> Feature:
    """Return the feature that is one fit, whose options have the same names as flags and in Python."""
    flags = shlex.join(["--model", model, *(f"--{name}={value}" for name, value in options.items())])
    return Feature(data, flags, lambda d: lw.fit(d.x, d.y, model, **options), sizes=sizes)


def saved(route: str, flags: str, python: Callable[[lw.Result], object]) -> Feature:
    """Return the feature that saves a file of a fitted decay."""
    return Feature(decay, f"--model decay {flags}", lambda d: python(lw.fit(d.x, d.y, "decay")), route=route)


def histogram(data: Data) -> Feature:
    flags = "--x x --bins auto --model gaussian"
    return Feature(data, flags, lambda d: lw.histogram(d.x).fit("gaussian"), sizes=(500, 10**6))


def batch(noise: float, sizes: tuple[int, int]) -> Feature:
    flags = f"{DOSES} --save-table wells.csv"
    return Feature(partial(wells, noise=noise), flags, lambda d: fit_wells(d).table, "batch", sizes=sizes)


def sweep(data: Data, model: str) -> Feature:
    """The page and the command take up to 400 ranges, and fewer if they are slow. Python is asked for 100."""
    return Feature(data, f"--model {model} --sweep start", lambda d: lw.window_sweep(d.x, d.y, model, most=100))


def fit_wells(d: pd.DataFrame, **options: object) -> lw.GroupedResult:
    return lw.fit_groups(d.x, d.y, d.well, "dose-response", **options)


def fit_series(points: pd.DataFrame) -> lw.GroupedResult:
    return lw.fit_groups(points["x"], points["y"], points["series"])


def save_exercise(fit: lw.Result) -> None:
    lw.exercise(fit, controls=["parameters"]).save("fit.leastwise")


def fit_columns(frame: pd.DataFrame, y: str = "y", sigma: str | None = None) -> lw.Result:
    return lw.fit(frame["x"], frame[y], sigma=frame.get(sigma))


DOSES = "--x x --y y --group well --model dose-response"
READINGS = np.linspace(0.3, 1.8, 96).round(3).tolist()
QUANTITIES = ["half=tau*ln(2)", "total=area(0, 10)"]
FEATURES = {
    "Parabola, for comparison": fitted(line, "poly2"),
    "Tolerance, in pieces": Feature(
        sensor,
        "--tolerance 0.02 --max-degree 3 --split",
        lambda d: lw.fit(d.x, d.y, tolerance=0.02, max_degree=3, split=True),
    ),
    "Computed column with errors": Feature(
        line,
        "--x x --column P=x*y --error y=0.5",
        lambda d: fit_columns(lw.add_columns(d, "P=x*y", errors={"y": 0.5}), "P", "P error"),
    ),
    "Means of replicates": Feature(
        repeats,
        "--x x --replicates --means",
        lambda d: fit_columns(lw.replicates(d, "x", list(d)[1:], means="se"), sigma="sigma"),
    ),
    "Filters and units": Feature(
        sites,
        "--x x --y y --where site=A,B --where x=1..9 --unit x=s",
        lambda d: fit_columns(lw.filter_table(lw.Table(d), {"site": ["A", "B"], "x": slice(1, 9)}).frame),
    ),
    "Histogram": histogram(events),
    "Histogram with a flat top": histogram(flat_top),
    "Counts": fitted(counts, "decay", loss="poisson"),
    "k of n": Feature(
        successes,
        "--model logit --loss binomial --trials-value 20",
        lambda d: lw.fit(d.x, d.y, "logit", loss="binomial", trials=20),
    ),
    "Relative scatter": fitted(fanning, "decay", scatter="relative"),
    "Fit of ln y": Feature(fanning, "--model decay --linearize", lambda d: lw.fit(d.x, d.y, "decay", linearize=True)),
    "Robust": fitted(spoilt, "decay", loss="robust"),
    "Huber": fitted(spoilt, "poly3", loss="huber"),
    "Errors on x": Feature(
        decay,
        "--model decay --sigma-value 0.2 --x-sigma-value 0.05",
        lambda d: lw.fit(d.x, d.y, "decay", sigma=0.2, x_sigma=0.05),
    ),
    "Quantities": Feature(
        decay,
        shlex.join(["--model", "decay", *(f"--derive={each}" for each in QUANTITIES)]),
        lambda d: lw.uncertainty(lw.fit(d.x, d.y, "decay", quantities=QUANTITIES)).table,
    ),
    "96 unknowns": Feature(
        sigmoid,
        f"--model 4pl --unknowns '{' '.join(map(str, READINGS))}'",
        lambda d: lw.unknowns(lw.fit(d.x, d.y, "4pl"), READINGS),
        "unknowns",
    ),
    "Series side by side": Feature(
        repeats, "--x x --series each", lambda d: fit_series(lw.series(d, "x", each=True)).table
    ),
    "Series, 3% noise": batch(0.03, (960, 10**5)),
    "Series, 15% noise": batch(0.15, (960, 10**4)),
    "Series that share, and differ": Feature(
        wells,
        f"{DOSES} --share y0 --share y1 --differ EC50",
        lambda d: fit_wells(d, shared=["y0", "y1"]).differ("EC50"),
        sizes=(30, 10**4),
    ),
    "Sweep of a line": sweep(line, "poly1"),
    "Sweep of a decay": sweep(decay, "decay"),
    "Five peaks": fitted(spectrum, "peaks(5, lorentzian)", (500, 10**5)),
    "Peaks, counted": fitted(spectrum, "peaks(auto, lorentzian)", (500, 10**5)),
    "Segments, counted": fitted(corners, "segments(auto)"),
    "Levels, counted": fitted(steps, "levels(auto)"),
    "Spline and its slope": Feature(
        wave, "--model spline --slope", lambda d: lw.uncertainty(lw.fit(d.x, d.y, "spline")).slope_band(range(11))
    ),
    "Surface": Feature(
        spot,
        "--x u --x v --y y --model gaussian2d --surface contour",
        lambda d: lw.fit(d[["u", "v"]], d.y, "gaussian2d"),
    ),
    "Square wave": fitted(square, "a*sign(sin(w*x + p)) + c"),
    "Export: report": saved("export/report", "--save-report fit.html", lambda fit: fit.save_report("fit.html")),
    "Export: figure": saved("export/figure-pdf", "--save-figure fit.pdf", lambda fit: fit.save_figure("fit.pdf")),
    "Export: LaTeX": saved("export/latex", "--save-latex fit.tex", lambda fit: fit.to_latex()),
    "Export: C": saved("export/code", "--save-code fit.c", lambda fit: lw.code(fit, "c")),
    "Exercise": saved("exercise", "--students parameters --save-study fit.leastwise", save_exercise),
}


def processor_time() -> float:
    """Return the seconds of work of this process and of all that it has started, which include the server."""
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def page(feature: Feature, path: Path, port: int) -> Callable[[], object]:
    """Upload the file, and return the work that follows until the page has its whole answer, or the export."""
    parser = argparse.ArgumentParser()
    add_flags(parser)
    study = build_study(parser.parse_args([str(path), *shlex.split(feature.flags)]))[0]
    client = Client(port).upload(path.read_bytes()).finish()
    client.link = encode(study.replace(source=decode(client.link, Study).source))

    def answer() -> None:
        client.finish(("tab", feature.tab))
        assert not client.problem, client.problem

    if not feature.route:
        return answer
    answer()
    return partial(client.post, feature.route, {"link": client.link})


def times(feature: Feature, size: int, seed: int, port: int, clock: Callable[[], float]) -> list[str]:
    frame, path = feature.data(np.random.default_rng([seed, size]), size).round(6), Path("table.csv")
    path.write_bytes(as_csv(frame))
    program = [sys.executable, "-c", "from leastwise.cli import main; main()", "fit", path, *shlex.split(feature.flags)]
    command = partial(subprocess.run, program, check=True, capture_output=True)
    taken = []
    for work in (page(feature, path, port), command, lambda: str(feature.python(frame))):
        start = clock()
        work()
        taken.append(duration(clock() - start))
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="a new one unless it is given")
    parser.add_argument("--processor", action="store_true", help="count processor time, in steps of 10 ms")
    asked = parser.parse_args()
    warnings.filterwarnings("ignore", "The plot is thinned")
    clock = processor_time if asked.processor else time.perf_counter
    names = [name for name in FEATURES if any(word.lower() in name.lower() for word in asked.words)]

    def row(name: str) -> list[str]:
        feature = FEATURES[name]
        small, large = (times(feature, size, asked.seed, server.port, clock) for size in feature.sizes)
        return [name, "{:,} / {:,}".format(*feature.sizes), *map(" / ".join, zip(small, large, strict=True))]

    with tempfile.TemporaryDirectory() as folder, leastwise_server(folder) as server, contextlib.chdir(folder):
        times(FEATURES["Parabola, for comparison"], 50, asked.seed, server.port, clock)  # All has started after this.
        title = f"Features in {'processor' if asked.processor else 'elapsed'} time, small / large (seed {asked.seed})"
        print_table(title, ["Feature", "Rows", "Page", "Command", "Python"], map(row, names))


if __name__ == "__main__":
    main()
