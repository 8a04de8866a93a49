"""How long a move takes to be painted with 100 ms to the server and 5 Mbit/s, in round trips."""

import statistics
import tempfile
from collections.abc import Iterator

from playwright.sync_api import Browser, sync_playwright

from benchmarks.measure import print_table, verdict
from benchmarks.moves import with_table
from benchmarks.phone import LATENCY
from leastwise.components.lessons.course import LESSONS
from tests.server import Process, launch_chromium, leastwise_server

GOAL, MOVES = 0.6, 24
_NETWORK = {"offline": False, "latency": LATENCY * 1000, "downloadThroughput": 625_000, "uploadThroughput": 625_000}

# The slider is moved as soon as it is taken hold of, with no hovering first, and again soon after each painting.
# It goes towards its further end, and turns round there.
_TIME_MOVES = """async (thumb, [manner, moves]) => {
    const slider = thumb.closest("[data-slider]");
    const { min = 0, max, step } = dash_component_api.getLayout({ kind: "slider", name: slider.dataset.slider }).props;
    const track = slider.querySelector(".mantine-Slider-trackContainer, .mantine-RangeSlider-trackContainer");
    const box = track.getBoundingClientRect();
    const stride = manner === "key" ? step : step * Math.ceil((max - min) / step / 32);
    let value = Number(thumb.ariaValueNow), way = value - min < max - value ? 1 : -1;
    const at = () => ({ bubbles: true, cancelable: true, buttons: 1, clientY: box.top + box.height / 2,
                        clientX: box.left + (box.width * (value - min)) / (max - min) });
    const fire = (...types) => types.forEach((type) => thumb.dispatchEvent(new PointerEvent(type, at())));
    manner === "key" ? thumb.focus() : fire("pointerdown", "mousedown");
    const times = [];
    while (times.length < moves) {
        await new Promise((resume) => setTimeout(resume, 40 + 17 * Math.random()));
        if (value + way * stride > max + 1e-9 || value + way * stride < min - 1e-9) way = -way;
        value += way * stride;
        const drawn = new Promise((done) => {
            for (const plot of document.querySelectorAll(".js-plotly-plot")) {
                for (const event of ["plotly_afterplot", "plotly_transitioned"]) plot.once(event, done);
            }
            setTimeout(done, 1000);  // A move that changes no plot counts as this slow.
        });
        const start = performance.now();
        if (manner === "drag") fire("mousemove");
        else thumb.dispatchEvent(new KeyboardEvent("keydown", { ...at(), key: way > 0 ? "ArrowRight" : "ArrowLeft" }));
        await drawn;
        await new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
        times.push((performance.now() - start) / 1000);
    }
    return times;
}"""


def round_trips(browser: Browser, url: str, slider: str, manner: str) -> float | None:
    """Return the median time of a slider's moves on a page that has just been opened, if it has such a slider."""
    with browser.new_page(viewport={"width": 1366, "height": 768}) as page:
        page.goto(url)
        page.wait_for_selector("body.ready[aria-busy=false] .plot .scatterlayer .trace", state="attached")
        page.wait_for_timeout(700)
        if not (thumbs := page.locator(f"{slider} [role=slider]")).count():
            return None
        thumbs.first.scroll_into_view_if_needed()
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        network.send("Network.emulateNetworkConditions", _NETWORK)
        return statistics.median(thumbs.first.evaluate(_TIME_MOVES, [manner, MOVES])) / LATENCY


def _cases(server: Process) -> Iterator[tuple[str, str, str]]:
    for name in LESSONS:
        yield f"Lesson {name}", f"{server.url}/lessons/{name}", "[data-slider]"
    for rows in (100, 10**4):
        url = f"{server.url}/#{with_table(server, rows).link}"
        for slider, label in [("window", "range"), ("degree", "degree")]:
            yield f"Workbench, {rows:,} rows, {label}", url, f"[data-slider={slider}]"


def main() -> None:
    with tempfile.TemporaryDirectory() as store, leastwise_server(store) as server, sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        timed = (
            (name, [round_trips(browser, url, slider, manner) for manner in ("key", "drag")])
            for name, url, slider in _cases(server)
        )
        rows = (
            [name, *(f"{each:.2f}" for each in trips), verdict(max(trips) <= GOAL)]
            for name, trips in timed
            if None not in trips
        )
        print_table("Slider move to painted plot, in round trips", ["Page", "By key", "By drag", f"Goal {GOAL}"], rows)


if __name__ == "__main__":
    main()
