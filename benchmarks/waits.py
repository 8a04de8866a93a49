"""What a person waits for: start-up, pages, each kind of heavy work, and each export.

`python -m benchmarks.waits commands` times only the commands.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import orjson
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.measure import best_times, duration, print_table, verdict
from benchmarks.tables import as_csv, series
from leastwise.components.pages import LIVE_PAGES
from leastwise.study.link import encode
from leastwise.study.presets import example_study
from tests.browser.visitor import PHONE
from tests.client import Client
from tests.server import Process, chromium_options, leastwise_server

SIZES = (100, 10**4, 10**6)
_EXPORTS = ("report", "workbook", "parameters", "data", "script", "code", "study", "figure-pdf", "figure-png")
"""Those that a plain line has."""
HALL = "hall.test"
_DRAWN = "() => document.querySelector('body.ready .plot .scatterlayer .trace') && performance.now() / 1000"
_SENT = "() => performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)"
_WORK = {
    "Move the degree to 10": [("degree", 10)],
    "Back to a line, in norms 1, 2 and ∞": [("degree", 1), ("norms", ["1", "2", "inf"])],
    "Zoom": [("plot-zoom", {"xaxis.range[0]": 2, "xaxis.range[1]": 3})],
    "Bootstrap in norm 1": [("norms", ["1"]), ("tab", "uncertainty")],
    "Type a formula": [("tab", None), ("norms", ["2"]), ("formula", "a*x^b + c")],
    "Profile intervals": [("method", "profile"), ("tab", "uncertainty")],
    "Checks": [("tab", "checks")],
    "Compare and backtest": [("tab", "compare")],
    "Find a model": [("tab", "find")],
}
_SCRIPT = """
import sys, pandas, scipy.optimize
table = pandas.read_csv(sys.argv[1])
values, covariance = scipy.optimize.curve_fit(lambda x, c0, c1: c0 + c1 * x, table.x, table.y)
print(values, covariance.diagonal() ** 0.5)
"""


def timed(work: Callable[..., object], *arguments: object) -> str:
    start = time.perf_counter()
    work(*arguments)
    return duration(time.perf_counter() - start)


def commands(folder: Path) -> Iterator[list[str]]:
    def python(*arguments: object) -> Callable[[], object]:
        return partial(subprocess.run, [sys.executable, "-c", *arguments], check=True, capture_output=True)

    (best,) = best_times([python("import leastwise; leastwise.fit([1, 2, 3], [1, 2, 4])")], 3, 5)
    yield ["Python: import and a first fit", duration(best), "–", "–", "–"]
    for size in (SIZES[0], SIZES[-1]):
        (path := folder / f"{size}.csv").write_bytes(as_csv(series(size)))
        jobs = python("from leastwise.cli import main; main()", "fit", path), python(_SCRIPT, path)
        ours, peer = best_times(jobs, 15, 9)
        goal = verdict(ours <= peer) if size == SIZES[0] else "–"
        yield [f"`leastwise fit`, {size:,} rows", duration(ours), duration(peer), f"{peer / ours:.2f}×", goal]


def _load(page: Page, url: str) -> list[str]:
    page.goto("about:blank")
    page.goto(url, wait_until="commit")
    took = page.wait_for_function(_DRAWN, timeout=120_000).json_value()
    page.wait_for_load_state("networkidle")
    return [duration(took), f"{page.evaluate(_SENT) / 1e3:,.0f} kB"]


def _cheap_phone(browser: Browser) -> Page:
    """A phone in a lecture hall. It has 100 ms of latency, 5 Mbit/s, and a quarter of this processor's speed."""
    page = browser.new_page(viewport=PHONE["viewport"], is_mobile=True, has_touch=True)
    tools, speed = page.context.new_cdp_session(page), 5e6 / 8
    network = {"offline": False, "latency": 100, "downloadThroughput": speed, "uploadThroughput": speed}
    tools.send("Network.enable")
    tools.send("Network.emulateNetworkConditions", network)
    tools.send("Emulation.setCPUThrottlingRate", {"rate": 4})
    return page


def pages(server: Process) -> None:
    presented = Client(server.port).post("exercise", {"link": encode(example_study())})
    links = {"/exercise": orjson.loads(presented)["link"]}
    with sync_playwright() as playwright:
        # Under a name, and not on loopback or https, a browser offers only gzip, as it does to a lecturer's laptop.
        browser = playwright.chromium.launch(**chromium_options(f"--host-resolver-rules=MAP {HALL} 127.0.0.1"))
        plain = server.url.replace("127.0.0.1", HALL)
        for site in (server.url, plain):
            _load(browser.new_page(), site)  # The first visitor of all has the scripts compressed.
        for title, site, device in [
            ("Pages, until drawn", server.url, Browser.new_page),
            ("Pages on a cheap phone, over plain http", plain, _cheap_phone),
        ]:
            rows = []
            for name in LIVE_PAGES:
                with device(browser) as page:
                    url = f"{site}{name}#{links.get(name, '')}"
                    rows.append([name, *_load(page, url), *_load(page, url)])
            print_table(title, ["Page", "First visit", "Sent", "Next visit", "Sent"], rows)


def work(server: Process, size: int) -> dict[str, str]:
    client, content = Client(server.port), as_csv(series(size))
    times = {"Upload, read and fit": timed(client.upload, content)}
    link = client.link
    times |= {name: timed(client.finish, *edits) for name, edits in _WORK.items()}
    return times | {f"Export: {kind}": timed(client.post, f"export/{kind}", {"link": link}) for kind in _EXPORTS}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        header = ["What", "Time", "A script with pandas and `curve_fit`", "Ratio", "Goal: 1×"]
        print_table("Commands", header, commands(Path(folder)))
        if "commands" in sys.argv:
            return
        server = leastwise_server(Path(folder, "store"), allowed_hosts=HALL)
        try:
            print_table("Starting", ["What", "Time"], [["`leastwise`, until it answers", timed(server.start)]])
            pages(server)
            columns = [work(server, size) for size in SIZES]
        finally:
            server.kill()
    rows = [[name, *(times[name] for times in columns)] for name in columns[0]]
    print_table("Work on the server, from request to last reply", ["What", *(f"{size:,} rows" for size in SIZES)], rows)


if __name__ == "__main__":
    main()
