"""A lecture hall: a hundred visitors move a control twice a second, with and without two who do heavy work."""

import multiprocessing
import random
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from benchmarks.measure import duration, print_table, verdict
from benchmarks.tables import as_csv, series
from tests.client import Client, RefusedError
from tests.server import Process, leastwise_server

VISITORS, SECONDS, PERIOD = 100, 60, 0.5
UPLOAD_BYTES = 100_000_000


@dataclass
class Tally:
    waits: list[float] = field(default_factory=list)
    failed: int = 0
    foreign: int = 0
    memory: list[float] = field(default_factory=list)


def _own_table(port: int, number: int) -> Client:
    """Each visitor's table has a name and a size of its own, to be recognised in every reply."""
    client = Client(port)
    client.upload(as_csv(series(50 + number, number)), f"visitor-{number}.csv")
    client.edit(("norms", ["1", "2", "inf"]))
    return client


def _attend(client: Client, number: int, start: float, tally: Tally) -> None:
    rng, rows = random.Random(), 50 + number
    client.connection.close()  # It has been idle for longer than the server waits.
    for due in np.arange(start + rng.uniform(0, PERIOD), start + SECONDS, PERIOD):
        time.sleep(max(due - time.monotonic(), 0))
        first, last = rng.randrange(20), rows - 1 - rng.randrange(20)
        try:
            reply = client.edit(("window", [first, last]), effort=0)
        except (OSError, RefusedError):
            tally.failed += 1
            client.connection.close()
            continue
        # Counted from when the move was due, so that a slow reply cannot hide the ones that it delays.
        tally.waits.append(time.monotonic() - due)
        own = reply["controls"]["example"]["data"][0]["label"] == f"visitor-{number}.csv"
        tally.foreign += not (own and f'data-label="n">{last - first + 1}<' in reply["panels"]["results"])


def _find_models(port: int, until: float) -> int:
    done = 0
    while time.monotonic() < until:
        client = Client(port)
        client.upload(as_csv(series(500)))
        client.finish(("tab", "find"))
        done += 1
    return done


def _upload(port: int, path: str, until: float) -> int:
    with open(path, "rb") as file:  # noqa: PTH123
        content, done = file.read(), 0
    while time.monotonic() < until:
        assert 'class="equation"' in Client(port).upload(content)["panels"]["results"]
        done += 1
    return done


def _minute(server: Process, clients: list[Client]) -> Tally:
    tally, start = Tally(), time.monotonic() + 0.5
    threads = [
        threading.Thread(target=_attend, args=(client, number, start, tally)) for number, client in enumerate(clients)
    ]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        tally.memory.append(sum(process.memory_info().rss for process in server.family()) / 1e6)
        time.sleep(1)
    return tally


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as store,
        tempfile.NamedTemporaryFile() as large,
        leastwise_server(store) as server,
        ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as heavy,
    ):
        large.write(as_csv(series(UPLOAD_BYTES // 17))[:UPLOAD_BYTES].rpartition(b"\n")[0])
        large.flush()
        with ThreadPoolExecutor(4) as threads:
            clients = list(threads.map(lambda number: _own_table(server.port, number), range(VISITORS)))
        alone = _minute(server, clients)
        until = time.monotonic() + SECONDS
        work = heavy.submit(_find_models, server.port, until), heavy.submit(_upload, server.port, large.name, until)
        beside = _minute(server, clients)
        searches, uploads = (job.result() for job in work)
        after = _minute(server, clients)
    minutes = {"Alone": alone, f"Beside {searches} model searches and {uploads} uploads": beside, "Alone again": after}
    rows = [
        [
            name,
            len(tally.waits),
            tally.failed,
            tally.foreign,
            *map(duration, np.percentile(tally.waits, [50, 95, 99])),
            ", ".join(f"{max(quarter):.0f}" for quarter in np.array_split(tally.memory, 4)),
        ]
        for name, tally in minutes.items()
    ]
    header = ["Minute", "Moves", "Failed", "Not their own", "Median", "95th", "99th", "Peak MB in each quarter"]
    print_table("A lecture hall", header, rows)
    ratio = np.percentile(beside.waits, 95) / np.percentile(alone.waits, 95)
    print(
        f"\nHeavy work makes the 95th percentile {ratio:.2f}× as long; the goal is at most 3×: {verdict(ratio <= 3)}."
    )


if __name__ == "__main__":
    main()
