"""Drives a page as a person would, and reads the numbers that it shows."""

import contextlib
import re
from urllib.parse import urlsplit

from leastwise.components.workbench.tabs import GROUPS, TABS
from tests.browser.hands import Finger, Mouse
from tests.client import AHEAD

PHONE = {"viewport": {"width": 390, "height": 844}, "touch": True}
LAPTOP = {"viewport": {"width": 1366, "height": 768}}
_PLACES = {TABS[name].title: heading for heading, names in GROUPS.items() for name in names}

READ_RESULTS = """(answer) => {
    const all = (selector) => [...answer.querySelectorAll(selector)];
    const copied = (each) => [each.dataset.name, each.querySelector(".copy").dataset.copy];
    function stated(each) {
        const headed = each.closest(".listed tbody") ?? each.closest("tr");
        const said = (selector) => headed?.querySelector(selector)?.textContent ?? "";
        return `${said("th b")} = ${each.textContent.trim().replace(/\\s+/g, " ")} ${said(".unit")}`;
    }
    return [...new Set(all("[data-curve]:not(.lead-equation)").map((each) => each.dataset.curve))].map((label) => {
        const own = (selector) => all(selector).filter((each) => each.dataset.curve === label);
        return {
            label,
            text: own(".value, .error, .refusal").map(stated).join("; "),
            equation: own(".lead-equation")[0]?.querySelector(".equation").dataset.copy,
            numbers: own(".value, .error").map(copied),
            rows: own(".error")[0]?.dataset.rows,
            best: own(".best").map((each) => each.dataset.name),
        };
    });
}"""
PIXEL = """([id, x, y]) => {
    const plot = document.querySelector(`#${id} .js-plotly-plot`), box = plot.getBoundingClientRect();
    const { xaxis, yaxis } = plot._fullLayout;
    return [box.left + xaxis._offset + xaxis.d2p(x), box.top + yaxis._offset + yaxis.d2p(y)];
}"""

TRACE = """([id, uid]) => {
    const plot = document.querySelector(`#${id} .js-plotly-plot`), at = plot.data.findIndex((each) => each.uid === uid);
    const { type, y } = plot.data[at] ?? {};
    const isPlain = type === "scatter" && y.length && !y.includes(null);
    return [plot.data[at], isPlain ? plot.calcdata[at].map((each) => each.y) : null];
}"""
_DARKEST = """async (png) => {
    const picture = await createImageBitmap(new Blob([new Uint8Array(png)]));
    const canvas = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
    canvas.drawImage(picture, 0, 0);
    return Math.min(...canvas.getImageData(0, 0, picture.width, picture.height).data);
}"""
_DELAY_REPLIES = """{
    const fetchAtOnce = fetch;
    window.fetch = async (...asked) => {
        const reply = await fetchAtOnce(...asked);
        if (asked[1]?.method === "POST") await new Promise((resume) => setTimeout(resume, DELAY));
        return reply;
    };
}"""
SETTLE = """async (quiet) => {
    for (let calm = 0, waited = 0; calm < quiet; waited += 20) {
        if (waited > 90_000) throw new Error("the page never came to rest");
        await new Promise((resume) => setTimeout(resume, 20));
        const undrawn = document.querySelector(
            ".plot:not(:has(.js-plotly-plot)), .dash-graph--pending:not([hidden] *)");
        // A plot in 3D waits for more code, and shows its last figure meanwhile.
        const awaits3d = document.querySelector("script[src$='?whole']")
            && dash_component_api.getLayout({ kind: "graph", name: "plot" }).props.figure.layout.scene
            && !document.querySelector("#plot .js-plotly-plot")?._fullLayout?.scene;
        calm = document.body.ariaBusy === "true" || undrawn || awaits3d ? 0 : calm + 20;
    }
}"""


def _is_awaited(request):
    """Whether it is a request that the person waits for, as against one for frames ahead."""
    return request.method == "POST" and AHEAD.encode() not in (request.post_data_buffer or b"")[:30]


def results_by_label(rows):
    """Each curve's parameters, quantities and errors by name, with its rows as `n`. Dates are left out."""
    return {
        row["label"]: {
            **row,
            **{name: float(value) for name, value in row["numbers"] if re.fullmatch(r"-?[\d.]+(e.\d+)?", value)},
            "n": row["rows"] and int(row["rows"]),
        }
        for row in rows
    }


class Visitor:
    def __init__(self, page, touch=False, delay=0, viewport=None, timezone_id=None):
        """`delay` holds each of the server's replies back for so many milliseconds, as a slow network does."""
        page.set_viewport_size(viewport or {"width": 1280, "height": 900})
        if timezone_id:
            page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": timezone_id})
        if delay:
            page.add_init_script(_DELAY_REPLIES.replace("DELAY", str(delay)))
        self.page, self.hand = page, (Finger if touch else Mouse)(page)
        self.faults, self.requests = [], []
        page.set_default_timeout(90_000)  # The limit only keeps a broken test from hanging.
        page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(error.stack or error.message))
        page.on("request", self._note)

    def leave(self):
        """Close the tab, and leave nothing in the profile for the next test but its cache."""
        if not self.page.is_closed():
            self.page.evaluate("() => { if (location.protocol === 'http:') localStorage.clear(); }")
            self.page.close()

    def _note(self, request):
        self.requests.append(request.url)
        if request.url.startswith("http") and urlsplit(request.url).hostname != "127.0.0.1":
            self.faults.append(f"asked another host: {request.url}")

    def go(self, url):
        self.page.goto(url)
        try:
            self.page.wait_for_selector("body.ready, main:not(.live *)", state="attached")
        finally:
            assert self.faults == []
        self.settle()

    def settle(self, quiet=120):
        """Wait until the page has had nothing to do for `quiet` milliseconds."""
        self.page.evaluate(SETTLE, quiet)

    def acts(self, act):
        """Do something that reaches the server, and wait for all that follows from it."""
        with self.page.expect_request_finished(_is_awaited):
            act()
        self.settle()

    def reach(self, target):
        """Bring a control into sight, if it is behind the tab of the set-up or of the answer, or in a closed fold."""
        if target.filter(visible=True).count():
            return
        for tab, panel in (("Set up", ".setup"), ("Answer", ".answer-panel")):
            if self.page.locator(panel).filter(has=target, visible=False).count():
                self.tab(tab)
        if not target.filter(visible=True).count():
            for holder in self.page.locator(".setup :is(details, .chips)").filter(has=target).all():
                holder.locator("summary:not([open] > *)").first.click()

    @contextlib.contextmanager
    def reaching(self, target):
        """Reach a control, and afterwards go back to the tab of results that was left for it."""
        left = self.open_tab()
        self.reach(target)
        held = self.open_tab()
        yield
        if left not in (held, "Set up") and self.open_tab() == held:
            self.tab(left)

    def _labelled(self, label):
        return self.page.get_by_label(label, exact=True).and_(self.page.locator("input, select, textarea"))

    def field(self, label):
        """A field, whose tab is opened if need be, and left open."""
        self.reach(fields := self._labelled(label))
        return fields.filter(visible=True)

    def button(self, name):
        """A button, whose tab is opened if need be, and left open."""
        self.reach(buttons := self.page.get_by_role("button", name=name, exact=True, include_hidden=True))
        return buttons.filter(visible=True)

    def choose(self, label, option):
        with self.reaching(self._labelled(label)):
            self.field(label).click()
            self.acts(self.page.get_by_role("option", name=option, exact=True).click)

    def type(self, label, text):
        with self.reaching(self._labelled(label)):
            field = self.field(label)
            self.acts(lambda: (field.fill(str(text)), field.blur()))

    def toggle(self, label):
        """A switch, a chip or a segment, by its text."""
        target = self.page.locator("label").filter(has=self.page.get_by_text(label, exact=True))
        with self.reaching(target):
            self.acts(target.filter(visible=True).last.click)

    def press(self, name, role="button", exact=True):
        with self.reaching(self.page.get_by_role(role, name=name, exact=exact, include_hidden=True)):
            self.acts(self.page.get_by_role(role, name=name, exact=exact).first.click)

    def click(self, name):
        """A button that need not reach the server."""
        self.button(name).click()
        self.settle()

    def open_tab(self):
        """The name of the open tab, which in a group is that of the button that is pressed."""
        names = self.page.locator("#tabs [aria-selected=true], .subtabs [aria-pressed=true]").all_inner_texts()
        return names[-1] if names else None

    def tab(self, name, press=lambda element: element.click()):
        """Open a tab, by way of its group if it is in one."""
        in_strip = self.page.get_by_role("tab", name=_PLACES.get(name, name), exact=True, selected=False)
        for way in (in_strip, self.page.locator(".subtabs").get_by_role("button", name=name, pressed=False)):
            if way.count():
                self.acts(lambda way=way: press(way))
        assert name in (self.open_tab(), _PLACES.get(self.open_tab()))

    def unfold(self, summary):
        target = self.page.locator("summary", has_text=summary)
        with self.reaching(target):
            target.click()

    def step(self, slider, steps):
        """Move a slider with the arrow keys."""
        thumb = self.page.get_by_role("slider", name=slider, exact=True, include_hidden=True)
        with self.reaching(thumb):
            self.acts(lambda: [thumb.press("ArrowRight" if steps > 0 else "ArrowLeft") for _ in range(abs(steps))])

    def upload(self, path):
        self.acts(lambda: self.page.locator("#file").set_input_files(path))

    def download(self, name, folder):
        with self.page.expect_download() as started:
            self.button(name).click()
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def pixel(self, x, y, plot="plot"):
        self.page.locator(f"#{plot}").scroll_into_view_if_needed()
        return self.page.evaluate(PIXEL, [plot, x, y])

    def click_point(self, x, y, plot="plot"):
        at = self.pixel(x, y, plot)
        self.page.mouse.move(*at, steps=2)
        if self.page.locator(f"#{plot}[data-gestures~=pick]").count():
            # Plotly takes a click only where it has noticed the pointer, and any move makes it look again.
            self.page.wait_for_function(
                "(plot) => document.querySelector(plot)._hoverdata", arg=f"#{plot} .js-plotly-plot"
            )
        self.acts(lambda: (self.page.mouse.down(), self.page.mouse.up()))

    def drag(self, *path, plot="plot"):
        """Press at the first point, move through the others, and let go."""
        pixels = [self.pixel(*point, plot) for point in path]
        self.acts(lambda: self.hand.stroke(pixels))

    def cell(self, row, column):
        """A cell of the grid, by its row from 1 and its column of data from 0."""
        return self.page.locator(f'.ag-row[row-id="{row}"] [col-id="{column}"]')

    def new_table(self):
        self.click("Open…")
        self.press("Type in a new table")
        self.cell(1, 0).wait_for()

    def paste(self, text):
        self.page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
        self.acts(lambda: self.page.keyboard.press("Control+v"))

    def points(self, uid="points"):
        drawn = self.trace(uid)
        return list(zip(drawn["x"], drawn["y"], strict=True))

    def is_inked(self, x, y, plot="plot"):
        """Whether anything is drawn at this place, by what is on the screen."""
        left, top = self.pixel(x, y, plot)
        picture = self.page.screenshot(clip={"x": left - 5, "y": top - 5, "width": 10, "height": 10})
        return self.page.evaluate(_DARKEST, list(picture)) < 200

    def text(self, element):
        return self.page.locator(f"#{element}").inner_text()

    def trace(self, uid, plot="plot"):
        """A trace of the figure, which must also be the one that plotly has drawn."""
        trace, drawn = self.page.evaluate(TRACE, [plot, uid])
        assert drawn is None or drawn == trace["y"]
        return trace

    def layout(self, plot="plot"):
        return self.page.evaluate("(id) => document.querySelector(`#${id} .js-plotly-plot`).layout", plot)

    def results(self):
        """The table of results by label, with the full digits that a click would copy."""
        return results_by_label(self.page.locator(".fit-table").first.evaluate(READ_RESULTS))

    def result(self):
        (only,) = self.results().values()
        return only
