"""Does the manual's jobs in a browser, and takes its pictures: `python -m docs.screenshots [PAGE...]`.

A job fails if its page sets a word in bold that never was on the screen, or quotes a wrong number.
"""

import io
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from leastwise.components.manual import DOCS, IMAGE_SCALE
from tests.browser.visitor import LAPTOP, PHONE, Visitor
from tests.server import chromium_options, leastwise_server

_WORDS_IN_SIGHT = """() => [document.body.innerText, ...[...document.querySelectorAll("input, textarea")]
    .filter((field) => field.checkVisibility()).map((field) => field.value)].join(" ")"""


def _plain(text: str) -> str:
    return " ".join(text.replace("’", "'").split())


class Reader(Visitor):
    """Someone who follows one page of the manual, and remembers all that has been on the screen."""

    def __init__(self, page: Page, job: str, scratch: Path) -> None:
        super().__init__(page, **LAPTOP)
        page.set_default_timeout(30_000)
        self.job, self.scratch, self.seen = job, scratch, ""
        self.instructions = _plain((DOCS / f"{job}.md").read_text("utf-8"))

    def settle(self, quiet: int = 120) -> None:
        super().settle(quiet)
        self.seen += _plain(self.page.evaluate(_WORDS_IN_SIGHT))

    def choose(self, label: str, option: str) -> None:
        super().choose(label, option)
        self.seen += option

    def unfold(self, summary: str) -> None:
        super().unfold(summary)
        self.settle()

    def open_sample(self, name: str) -> None:
        assert f"(samples/{name})" in self.instructions
        self.upload(DOCS / "samples" / name)

    def finds(self, *quoted: str) -> None:
        self.settle()
        for words in quoted:
            assert words in self.instructions, f"{self.job}.md does not say {words}"
            assert words in self.seen, f"the screen does not show {words}"

    def unseen_words(self) -> list[str]:
        bold = re.findall(r"\*\*(.+?)\*\*", self.instructions)
        return [words for words in bold if words not in self.seen]

    def picture(self, name: str) -> None:
        assert f"(images/{name}.webp)" in self.instructions, f"{self.job}.md does not show {name}.webp"
        self.page.mouse.move(0, 0)
        self.page.evaluate("document.activeElement.blur()")
        self.page.locator("#answer").evaluate_all("(answers) => answers.forEach((each) => each.scrollTo(0, 0))")
        self.settle(400)
        taken = Image.open(io.BytesIO(self.page.screenshot(animations="disabled")))
        taken.save(DOCS / "images" / f"{name}.webp", quality=80)

    def work_out(self, quantity: str) -> None:
        assert f"`{quantity}`" in self.instructions
        self.press("Work out a quantity from the fit…")
        self.type("Quantity 1", quantity)


def first_fit(me: Reader) -> None:
    me.open_sample("tea.csv")
    me.press("Find a model")
    me.press("Exponential with offset", exact=False)
    me.picture("find-a-model")
    me.press("Leave it out")
    me.tab("Set up")
    me.picture("first-fit")
    me.finds("12.04 ± 0.17", "20.94", "11.68 to 12.40")
    me.tab("Export")
    me.download("Figure as PNG", me.scratch)
    me.download("Save", me.scratch)


def lab_report(me: Reader) -> None:
    me.open_sample("pendulum.csv")
    me.press("Fit all 3 as replicates")
    me.choose("y", "New column…")
    me.type("Computed column", "T2 = (time/10)^2")
    me.press("Done")
    me.choose("and draw", "Means ± SE")
    me.work_out("g = 4*pi^2/slope")
    me.picture("lab-report")
    me.finds("9.94 ± 0.22", "9.51 to 10.41")
    me.tab("Export")
    me.unfold("Notes and exercise")
    me.type("Title", "Measuring g with a pendulum")
    me.press("Copy tables and methods")
    me.page.goto(me.download("Report (HTML)", me.scratch).as_uri())
    me.page.set_viewport_size({"width": 820, "height": 1000})
    me.picture("report")


def comparing_groups(me: Reader) -> None:
    me.open_sample("doses.csv")
    me.press("Fit 2 groups of 3 replicates")
    me.press("y: 2 groups of 3 replicates")
    me.type("Name of their values", "Response")
    me.press("Done")
    me.choose("Model", "Dose–response (four parameters)")
    me.toggle("Log x")
    for name in ("y0", "y1"):
        me.acts(lambda name=name: me.field(f"{name} across the series").select_option("Shared"))
    me.press("Enlarge the answer")
    me.press("In EC50")
    me.picture("groups")
    me.finds("p < 0.0001", "5.33", "4.51 to 6.29")
    me.press("Enlarge the answer")
    me.tab("Export")
    me.press("Preview and settings")
    me.choose("Bands", "Confidence")
    me.toggle("Black and white")
    me.picture("figure")
    me.download("Figure as PDF", me.scratch)


def measuring_peaks(me: Reader) -> None:
    me.open_sample("raman.txt")
    me.unfold("Type the range, or leave out a stretch")
    me.press("Leave out a stretch of x")
    me.drag((1119, 400), (1135, 400), (1151, 400))
    me.choose("Model", "Peaks")
    me.choose("Shape", "Lorentzian")
    me.work_out("ratio = area1/area2")
    me.picture("peaks")
    me.finds("1.236 ± 0.013")
    me.download("Download the table (CSV)", me.scratch)
    me.tab("Export")


def calibration(me: Reader) -> None:
    me.open_sample("assay.csv")
    me.choose("Model", "Dose–response (four parameters)")
    me.toggle("Log x")
    me.tab("Unknowns")
    me.page.locator("#unknowns-table table").evaluate("(table) => table.scrollIntoView()")
    me.picture("calibration")
    me.finds("above the standards")
    me.download("Download (CSV)", me.scratch)


def teaching(me: Reader) -> None:
    me.open_sample("capacitor.csv")
    me.choose("Model", "Own formula")
    me.type("Formula", "V0*exp(-x/tau)")
    me.tab("Export")
    me.unfold("Notes and exercise")
    me.type("Title", "A capacitor discharges")
    me.type("Notes", re.findall(r"```markdown (.*?) ```", me.instructions)[0])
    me.page.get_by_role("button", name="Present").click()
    me.page.locator(".exercise .prose math").first.wait_for()
    me.picture("projector")
    me.click("Share")
    address = me.page.locator("#share .url a").get_attribute("href")
    me.page.evaluate("sessionStorage.clear()")
    me.page.goto("about:blank")
    me.page.set_viewport_size(PHONE["viewport"])
    me.go(address)
    me.picture("student")


JOBS: dict[str, Callable[[Reader], None]] = {
    job.__name__.replace("_", "-"): job
    for job in (first_fit, lab_report, comparing_groups, measuring_peaks, calibration, teaching)
}


def follow(job: str, browser: Browser, url: str, scratch: Path) -> None:
    with browser.new_context(device_scale_factor=IMAGE_SCALE, reduced_motion="reduce") as context:
        me = Reader(context.new_page(), job, scratch)
        me.go(url)
        JOBS[job](me)
        assert not me.unseen_words(), f"{job}.md names what was never on the screen: {me.unseen_words()}"
        assert not me.faults, me.faults


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, leastwise_server(folder) as server, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(**chromium_options("--font-render-hinting=none"))
        for name in sys.argv[1:] or JOBS:
            print(name, flush=True)
            follow(name, chromium, server.url, Path(folder))
