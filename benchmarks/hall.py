"""A lecture hall: 300 phones arrive within half a minute, and each drags a slider for a few seconds in every ten.

`python -m benchmarks.hall RUNS PHONES` changes the numbers of runs and of phones. A third number says how many
phones in ten are in the exercise.
"""

import gc
import multiprocessing
import random
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path

import numpy as np
import orjson
from playwright.sync_api import sync_playwright

from benchmarks.measure import duration, print_table, verdict
from benchmarks.phone import LATENCY, PatientClient, Phone, Recording, Tally, record
from benchmarks.tables import as_csv, series
from leastwise.components.lessons.course import LESSONS
from leastwise.settings import load_settings
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.presets import example_study
from tests.client import Client
from tests.server import Process, launch_chromium, leastwise_server

ARRIVING_SECONDS, SPELL_SECONDS = 30, 20
SPELLS = ("Arriving", "All there", "Beside a model search and an upload", "Afterwards")
UPLOAD_BYTES = 100_000_000


class Analyst(Phone):
    """In the workbench with norms 1, 2 and ∞, on a table whose name and size are their own."""

    def set_up(self) -> None:
        self.name, rows = f"visitor-{self.rng.random()}.csv", self.rng.randrange(50, 350)
        self.client.upload(as_csv(series(rows).assign(x=np.arange(rows) / 10)), self.name)
        self.client.finish(("tab", "setup"))  # A phone opens on the answer, and has its sliders in the next tab.
        self.client.finish(("norms", ["1", "2", "inf"]))

    def is_own(self, name: str, value: object) -> bool:
        return super().is_own(name, value) and decode(self.client.link, Study).source.name == self.name


def _find_model(port: int, _: str) -> None:
    client = PatientClient(port)
    client.upload(as_csv(series(500)))
    assert "AICc" in client.finish(("tab", "find")).panel("ranking")


def _upload(port: int, path: str) -> None:
    assert not PatientClient(port).upload(Path(path).read_bytes()).problem


def _seats(server: Process, in_exercise: int) -> Callable[[int, Tally], Phone]:
    """Return who sits in each seat. So many in ten are in an exercise, and the others in the workbench or a lesson."""
    study = example_study("cooling").replace(notes="Fit $T(t)$ by hand, and then press Reveal.", exercise={})
    link = orjson.loads(Client(server.port).post("exercise", {"link": encode(study)}))["link"]
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        workbench = record(browser, server.url)
        exercise = record(browser, f"{server.url}/exercise#{link}")
        lessons: list[Recording] = [record(browser, f"{server.url}/lessons/{name}") for name in LESSONS]
    lessons = [each for each in lessons if each.sliders]

    def seat(number: int, tally: Tally) -> Phone:
        if number % 10 >= 10 - in_exercise:
            return Phone(server.port, exercise, number, tally)
        if number % 2:
            return Phone(server.port, lessons[number // 2 % len(lessons)], number, tally)
        return Analyst(server.port, workbench, number, tally)

    return seat


def _threads(phones: list[Phone], arrivals: list[float], until: float) -> list[threading.Thread]:
    threads = [
        threading.Thread(target=each.attend, args=(at, until)) for each, at in zip(phones, arrivals, strict=True)
    ]
    for thread in threads:
        thread.start()
    return threads


def _alone(seat: Callable[[int, Tally], Phone]) -> float:
    """Return the 95th percentile of a lone visitor's waits. One of each kind has the server to themselves in turn."""
    tally = Tally()
    for number in (0, 1, 2, 3, 4, 5, 6, 9):
        phone = seat(number, tally)
        phone.arrive()
        phone.drag()
    return float(np.percentile([wait for _, wait in tally.waits], 95))


def _lecture(server: Process, seat: Callable, size: int, run: int, heavy: Executor, large: str) -> tuple[Tally, list]:
    """Return what the phones met with, and for each spell their waits and lags and the peak memory in MB."""
    tally, start, rng = Tally(), time.monotonic(), random.Random(run)
    ends = start + ARRIVING_SECONDS + SPELL_SECONDS * np.arange(len(SPELLS))
    phones = [seat(run * size + number, tally) for number in range(size)]
    threads = _threads(phones, [start + rng.uniform(0, ARRIVING_SECONDS) for _ in phones], ends[-1])
    memory, jobs = [0.0] * len(SPELLS), []
    while (spell := int(ends.searchsorted(time.monotonic()))) < len(SPELLS):
        if spell == 2 and not jobs:
            jobs = [heavy.submit(work, server.port, large) for work in (_find_model, _upload)]
        memory[spell] = max(memory[spell], sum(process.memory_info().rss for process in server.family()) / 1e6)
        time.sleep(1)
    for thread in threads:
        thread.join()
    for job in jobs:
        job.result()

    def in_spell(timed: list[tuple[float, float]], spell: int) -> np.ndarray:
        starts, seconds = np.transpose(timed)
        return seconds[np.minimum(ends.searchsorted(starts), len(SPELLS) - 1) == spell]

    return tally, [(in_spell(tally.waits, at), in_spell(tally.lags, at), peak) for at, peak in enumerate(memory)]


def main(runs: int = 5, size: int = 300, in_exercise: int = 1) -> None:
    rows, totals = [], []
    with (
        tempfile.TemporaryDirectory() as store,
        tempfile.NamedTemporaryFile() as large,
        leastwise_server(store, workers=load_settings().workers) as server,
        ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as heavy,
    ):
        large.write(as_csv(series(UPLOAD_BYTES // 17))[:UPLOAD_BYTES].rpartition(b"\n")[0])
        large.flush()
        seat = _seats(server, in_exercise)
        list(heavy.map(_find_model, [server.port] * 2, [""] * 2))  # The scripts' own start-up is not the server's work.
        alone = _alone(seat)
        # All phones share this process, so a collection in it would stall them all and count as the server's delay.
        gc.disable()
        for run in range(1, runs + 1):
            gc.collect()
            tally, spells = _lecture(server, seat, size, run, heavy, large.name)
            for name, (waits, lags, peak) in zip(SPELLS, spells, strict=True):
                median, most = np.percentile(waits, [50, 95])
                ratio = (most + LATENCY) / (alone + LATENCY)
                ratios = [f"{most / alone:.1f}×", f"{ratio:.1f}×", verdict(ratio <= 3)]
                shown = " / ".join(map(duration, np.percentile(lags, [50, 95])))
                rows.append([run, name, len(waits), duration(median), duration(most), *ratios, shown, f"{peak:.0f}"])
            arrival = duration(np.percentile(tally.arrivals, 95))
            totals.append([run, arrival, tally.drawn_ahead, len(tally.failures), tally.foreign, *tally.failures[:1]])
        gc.enable()
    header = ["Run", "Spell", "Redraws", "Median", "95th", "Against alone", "With the latency", "Goal 3×"]
    header += ["A move shows after, median / 95th", "Peak MB"]
    print_table(f"{size} phones; a lone visitor's 95th percentile is {duration(alone)}", header, rows)
    print_table("Each run", ["Run", "Arriving, 95th", "Moves drawn ahead", "Failed", "Not their own"], totals)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
