"""A slider's move: the time until the plot is painted in Chromium, and the moves that one core can serve."""

import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import orjson
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.measure import duration, print_table, verdict
from benchmarks.tables import as_csv, series
from tests.client import Client
from tests.server import Process, free_port, launch_chromium, leastwise_server

ROUNDS, MOVES = 5, 8

# From the key press until the frame that holds the new plot is done. Reading a pixel back makes WebGL finish.
_TIME_A_MOVE = """async (thumb) => {
    await new Promise((resume) => setTimeout(resume, 40 + 17 * Math.random()));
    const plots = [...document.querySelectorAll(".js-plotly-plot")];
    const drawn = Promise.any(plots.map((plot) => new Promise((done) => {
        for (const event of ["plotly_afterplot", "plotly_transitioned"]) plot.once(event, done);
    })));
    const start = performance.now();
    thumb.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true, cancelable: true }));
    await drawn;
    await new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
    for (const canvas of document.querySelectorAll(".gl-canvas-context")) {
        const gl = canvas.getContext("webgl");
        gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
    }
    return (performance.now() - start) / 1000;
}"""

# With this in the page no frames arrive ahead, as on a server that is too busy for them.
_NO_FRAMES = """{
    const fetchAnything = fetch;
    window.fetch = (url, options) =>
        options?.body?.startsWith?.('{"output":"ahead.data"') ? Promise.reject() : fetchAnything(url, options);
}"""


def peer(rows: int, fits: bool = True) -> Process:
    """Under the same server as Leastwise."""
    port = free_port()
    variables = {"PEER_ROWS": str(rows), "PEER_FIT": "yes" if fits else "no", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "benchmarks.peer_app", str(port)]
    return Process(command, port, "/", variables, cwd=Path(__file__).parents[1])


def with_table(server: Process, rows: int) -> Client:
    client = Client(server.port)
    client.upload(as_csv(series(rows)))
    return client


def _open(browser: Browser, url: str, script: str = "") -> Page:
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.add_init_script(script)
    page.goto(url)
    page.locator(".js-plotly-plot .scatterlayer .trace, .gl-canvas").first.wait_for(state="attached")
    page.wait_for_timeout(1000)
    return page


def painted(browser: Browser, server: Process, rows: int, fits: bool) -> list[float]:
    """The median time of ours, ours with no frames ahead, and the peer's, taking turns. Each has its own table."""
    with peer(rows, fits) as other:
        pages = [_open(browser, f"{server.url}/#{with_table(server, rows).link}", each) for each in ("", _NO_FRAMES)]
        thumbs = [page.get_by_role("slider", name="Range of x start") for page in pages]
        pages.append(_open(browser, other.url))
        thumbs.append(pages[-1].get_by_role("slider"))
        times: list[list[float]] = [[], [], []]
        for _ in range(ROUNDS):
            for page, thumb, taken in zip(pages, thumbs, times, strict=True):
                thumb.focus()
                taken += [thumb.evaluate(_TIME_A_MOVE) for _ in range(MOVES)]
                page.wait_for_timeout(1000)  # What follows a pause must not run in the other's turn.
        for page in pages:
            page.close()
    return [statistics.median(taken) for taken in times]


def _processor_time(server: Process, move: Callable[[int], object], steps: range) -> float:
    def used() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in server.family())

    before = used()
    for step in steps:
        move(step)
    return used() - before


def served(server: Process, rows: int) -> list[float]:
    """Moves a second of ours and of the peer, which take turns. Each is to a new window, so no cache holds its fit."""
    ours, last = with_table(server, rows), min(rows, 400) - 1
    with peer(rows) as other:
        theirs = Client(other.port)

        def callback(step: int) -> object:
            inputs = [{"id": "start", "property": "value", "value": step}]
            asked = {"output": "plot.figure", "outputs": {"id": "plot", "property": "figure"}, "inputs": inputs}
            return theirs.request(
                "POST", "/_dash-update-component", orjson.dumps(asked), {"Content-Type": "application/json"}
            )

        def move(step: int) -> object:
            return ours.edit(("window", [step % 60, last - step // 60]), effort=0)

        sides = (server, move, 60), (other, callback, 12)
        turns = [
            [
                _processor_time(process, work, range(turn * moves, (turn + 1) * moves)) / moves
                for process, work, moves in sides
            ]
            for turn in range(8)
        ]
        return [1 / statistics.mean(seconds) for seconds in zip(*turns[1:], strict=True)]  # The first turn warms up.


def main() -> None:
    cases = [(100, False, 1 / 1.15), (100, True, None), (10**4, True, 3), (10**6, True, 3)]
    with tempfile.TemporaryDirectory() as store, leastwise_server(store) as server, sync_playwright() as playwright:
        browser, rows = launch_chromium(playwright), []
        for size, fits, goal in cases:
            ours, unforeseen, theirs = painted(browser, server, size, fits)
            aim = ["", ""] if goal is None else [f"{goal:.2g}×", verdict(theirs / ours >= goal)]
            name = "trendline" if fits else "no fit"
            without = f"{duration(unforeseen)} ({theirs / unforeseen:.2f}×)"
            rows.append([f"{size:,}", name, duration(ours), duration(theirs), f"{theirs / ours:.2f}×", *aim, without])
        browser.close()
        header = ["Rows", "Peer", "Leastwise", "Peer", "Ratio", "Goal", "", "With no frames ahead"]
        print_table("Slider move to painted plot", header, rows)
        rates = {size: served(server, size) for size in (100, 10**4, 10**6)}
    print_table(
        "Moves served per second per core",
        ["Rows", "Leastwise", "Peer", "Ratio", "Goal", ""],
        (
            [f"{size:,}", f"{a:.0f}", f"{b:.0f}", f"{a / b:.1f}×", "5×", verdict(a >= 5 * b)]
            for size, (a, b) in rates.items()
        ),
    )


if __name__ == "__main__":
    main()
