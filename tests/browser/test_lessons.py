"""Each lesson as a student moves it. The expected numbers are those of the worked examples, as the page rounds them."""

import numpy as np
import pytest

from leastwise.components.lessons.course import LESSONS
from tests.browser.visitor import PHONE
from tests.server import leastwise_server


def table(me, step):
    """A step's table, by the name of each row."""
    rows = me.page.locator(f"#{step}_results tbody tr").evaluate_all(
        "(rows) => rows.map((row) => [...row.cells].map((cell) => cell.innerText.trim()))"
    )
    return {name: cells for name, *cells in rows}


def tiles(me, step):
    return me.page.locator(f"#{step}_results dd").all_inner_texts()


def matrices(me, step):
    return me.page.locator(f"#{step}_results .matrix table").evaluate_all(
        "(tables) => tables.map(({ rows }) => [...rows].map(({ cells }) => [...cells].map((cell) => cell.innerText)))"
    )


def slide(me, control, key, times=1):
    thumb = me.page.locator(f'[data-slider="{control}"]').get_by_role("slider")
    me.acts(lambda: [thumb.press(key) for _ in range(times)])


def choose(me, step, label):
    me.acts(me.page.locator(f"section:has(#{step}_text) label").get_by_text(label, exact=True).click)


def pick(me, plot, x, y):
    """Plotly drops a click that comes within 50 ms of a move, so the pointer rests first."""
    me.page.mouse.move(*me.pixel(x, y, plot))
    me.settle()
    me.acts(lambda: (me.page.mouse.down(), me.page.mouse.up()))


def test_norms(visit):
    me = visit("/lessons/norms")
    spoiled = table(me, "fits")
    assert spoiled["1"][:3] == ["0.26", "−0.06", "0.364"]
    assert [spoiled["2"][k] for k in (0, 1, 3)] == ["0.2091", "0.38", "0.7896"]
    assert [spoiled["∞"][k] for k in (0, 1, 4)] == ["0.2714", "0.95", "1.464"]
    assert (me.trace("pins-1", "lines")["x"], me.trace("pins-inf", "lines")["x"]) == ([1, 6], [3, 4, 10])

    left_at = me.pixel(4, 4.7, "lines")
    me.drag((4, 3.5), (4, 4.7), plot="lines")
    assert me.pixel(4, 4.7, "lines") == pytest.approx(left_at, abs=1)
    assert me.trace("points", "hand")["y"][3] == pytest.approx(4.7, abs=0.05)
    dragged = table(me, "fits")
    assert dragged["1"][:2] == spoiled["1"][:2]
    assert dragged["2"][:2] != spoiled["2"][:2]

    me.toggle("Outlier")
    me.toggle("Pseudo-inverse")
    slide(me, "fits-p", "Home")
    clean = table(me, "fits")
    assert clean["p"][:3] == clean["1"][:3] == ["0.2571", "−0.05714", "0.1586"]
    assert clean["pinv"][:2] == clean["2"][:2] == ["0.2636", "−0.22"]
    assert [clean["∞"][k] for k in (0, 1, 4)] == ["0.26", "−0.28", "0.26"]

    choose(me, "search", "∞")
    pick(me, "contours", 0.26, -0.25)
    slide(me, "search-intercept", "ArrowLeft", 3)
    assert tiles(me, "search") == ["0.26", "0.26", "0%"]
    slide(me, "search-slope", "ArrowRight")
    assert tiles(me, "search")[0] == "0.3"

    me.page.get_by_role("link", name="Open in the workbench").click()
    me.page.wait_for_selector(".fit-table")
    assert [row["c1"] for row in me.results().values()] == pytest.approx([9 / 35, 29 / 110, 0.26, 9 / 35])


@pytest.mark.exhaustive
def test_norms_follows_the_points_that_a_student_changes(visit):
    me = visit("/lessons/norms")
    assert me.page.get_by_text("moves the norm ∞ line there by +1.28").is_visible()
    me.drag((4, 3.5), (4, 4.8), plot="lines")
    me.drag((4, 4.8), (4, 6.5), plot="lines")
    assert me.page.get_by_text("moves the norm ∞ line there by +2.").is_visible()
    best = float(table(me, "fits")["∞"][1])
    slide(me, "search-intercept", "End")
    assert 2 < best < float(me.text("search-intercept-readout"))

    me.press("Start again")
    me.click_point(10, 2.2, plot="lines")
    assert "other lines tie with it" in me.text("fits_results")


@pytest.mark.parametrize("width", [320, 360, 390])
def test_a_phone_shows_every_error_of_norms_and_can_undo(visit, width):
    me = visit("/lessons/norms", touch=True, viewport={"width": width, "height": 800})
    slide(me, "fits-p", "ArrowRight", 3)
    box = me.page.locator("#fits_results .scroll")
    assert "p" in table(me, "fits")
    assert box.evaluate("(box) => box.scrollWidth - box.clientWidth") == 0
    assert me.page.evaluate("document.documentElement.scrollWidth") == width
    me.toggle("Outlier")
    me.acts(me.page.get_by_role("button", name="Undo").tap)
    assert me.trace("points", "lines")["y"][3] == 3.5


def test_least_squares(visit):
    me = visit("/lessons/least-squares")
    design, _, _, gram, _, moments = matrices(me, "normal")
    assert design[:2] == [["1", "1"], ["2.3", "1"]]
    assert (gram, moments) == ([["341.45", "52.5"], ["52.5", "10"]], [["638.99"], ["98.4"]])
    routes = np.array(list(table(me, "routes").values()), float)
    assert routes == pytest.approx(np.tile([1.85932397, 0.07854918], (5, 1)), abs=1e-7)

    squares = me.trace("squares", "squares")
    (left, top), (right, bottom) = (me.pixel(squares["x"][k], squares["y"][k], "squares") for k in (0, 2))
    assert right - left == pytest.approx(bottom - top, abs=0.5)
    slide(me, "area-slope", "ArrowRight", 2)
    slide(me, "area-intercept", "ArrowLeft")
    assert me.trace("squares", "squares")["y"][0] == pytest.approx(1.12 + 4.48)
    me.press("Go to the best line")
    choose(me, "area", "×25")
    assert tiles(me, "area") == ["0.06134", "0.06134"]

    _, swing, where = map(float, tiles(me, "grid"))
    assert swing > 0.5
    assert 1 < where < 2.3
    slide(me, "grid-degree", "End")
    assert tiles(me, "grid")[0] == "0"
    me.click_point(9, 16.8, plot="solved")
    assert matrices(me, "normal")[3][1] == ["43.5", "9"]
    me.press("Start again")
    assert tiles(me, "normal") == ["1.85932", "0.0785492"]


@pytest.mark.exhaustive
def test_falling_object(visit):
    me = visit("/lessons/falling-object")
    assert matrices(me, "design")[0][:3] == [["1", "0", "0"], ["1", "0.1", "−0.005"], ["1", "0.2", "−0.02"]]
    first = table(me, "drop")
    me.press("Draw again")
    assert table(me, "drop") != first
    me.press("100 more")
    assert sum(me.trace("counts", "histogram")["y"]) == 102
    draws, mean, spread, theory = map(float, tiles(me, "again")[:4])
    assert (draws, mean, spread) == pytest.approx((102, 9.81, theory), abs=0.03)

    ticks = me.page.get_by_role("img", name="A histogram of the estimates of g").locator(".xtick")
    before = ticks.all_text_contents()
    slide(me, "again-noise", "End")
    assert ticks.all_text_contents() == before
    assert "draws fell outside the plot" in me.text("again_results")
    choose(me, "again", "±16")
    assert "outside the plot" not in me.text("again_results")

    slide(me, "again-noise", "Home")
    assert me.text("drop-noise-readout") == "0 m"
    assert [row[1] for row in table(me, "drop").values()] == ["50 ± 0", "2 ± 0", "9.81 ± 0"]
    for control in ("drop-y0", "drop-v0", "drop-g", "design-samples"):
        slide(me, control, "ArrowRight")
    assert [row[1] for row in table(me, "drop").values()] == ["51 ± 0", "2.5 ± 0", "9.82 ± 0"]
    assert len(me.trace("measured", "fall")["x"]) == 32


@pytest.mark.exhaustive
def test_overfitting(visit):
    me = visit("/lessons/overfitting")
    assert [table(me, "degrees")[degree][0] for degree in ("1", "2", "15")] == ["1.737", "0.875", "0.8197"]
    pick(me, "errors", 2, 0.14)
    slide(me, "beyond-at", "End")
    assert float(tiles(me, "beyond")[0]) == pytest.approx(1.87667304 + 1.06067924 * 5 + 0.53469996 * 25, abs=0.005)

    # A drag with the pointer, which the other step's slider follows without sending edits of its own.
    track = me.page.locator('[data-slider="degrees-degree"] .mantine-Slider-track')
    track.scroll_into_view_if_needed()
    box, mouse = track.bounding_box(), me.page.mouse
    mouse.move(box["x"] + 30, box["y"] + 3)
    me.acts(lambda: (mouse.down(), mouse.move(box["x"] + box["width"] + 5, box["y"], steps=15), mouse.up()))
    assert me.text("degrees-degree-readout") == me.text("beyond-degree-readout") == "300"
    assert "The data do not determine this fit" in me.text("degrees_results")
    assert "numpy.polyfit" in me.text("degrees_legend")


@pytest.mark.exhaustive
def test_conditioning(visit):
    me = visit("/lessons/conditioning")
    powers, chebyshev = zip(*table(me, "kappa").values(), strict=True)
    assert powers == ("7.59", "19.8", "249", "198,000", "2.03×10⁸", "1.88×10¹¹")
    assert max(map(float, chebyshev)) < 4
    assert min(float(row[0] or 16) for row in table(me, "kept").values()) > 10

    pick(me, "condition", 15, 2.03e8)
    slide(me, "kept-shift", "End")
    kept = table(me, "kept")
    assert [kept[name][0] for name in ("Pseudo-inverse", "Normal equations")] == ["0.0", "0.0"]
    assert kept["Leastwise"][1:] == [kept["Exact"][1], "0.8197"]
    assert me.layout("curves")["xaxis"]["ticktext"] == ["1998", "2000", "2002"]


@pytest.mark.exhaustive
def test_growth(visit):
    me = visit("/lessons/growth")
    eras = list(table(me, "eras").values())[:5]
    assert [row[0] for row in eras] == ["261", "251", "234", "124", "44"]
    assert [row[2] for row in eras] == ["1084.7", "374.6", "79.3", "48.4", "50.0"]
    assert me.layout("logarithmic")["xaxis"]["range"] == pytest.approx([1700, 2023], abs=15)
    assert "Our World in Data" in me.text("credit")

    me.press("1900")
    assert "Y = −6.18004 + 0.0143347 t" in me.text("steps_results")
    slide(me, "eras-start", "Home")
    choose(me, "eras", "All")
    choose(me, "eras", "1980")
    assert "From 1980" not in table(me, "eras")
    assert me.layout("linear")["xaxis"]["range"][0] < -10000
    assert [row[1] for row in table(me, "direct").values()] == ["1084.7", "53.8"]
    slide(me, "sampling-every", "End")
    assert table(me, "sampling")["Rows kept"][0] == "13"
    pick(me, "rates", 261 - 234, 0.874)  # The years are spaced by rank.
    assert tiles(me, "forecast")[0] == f"{np.exp(4.804449303 + 8.739951800e-03 * 2100) / 1e9:.1f} billion"


@pytest.mark.exhaustive
def test_nonlinear(visit):
    me = visit("/lessons/nonlinear")
    assert table(me, "descent")["Yours"] == ["0.3266", "1.458", "1.085", "0.6764", "15.05"]
    me.press("(2, 9.2, 1, 1)")
    assert table(me, "descent")["Yours"] == ["2", "9.283", "1", "1", "0"]
    pick(me, "valleys", 3.28319, 0)
    assert table(me, "descent")["Yours"] == ["−2", "3.283", "1", "1", "0"]
    slide(me, "descent-b", "End")
    assert float(table(me, "descent")["Yours"][-1]) > 10

    assert [row[1:] for row in table(me, "alias").values()] == [["3", "0"], ["3.28319", "0"], ["9.28319", "0"]]
    slide(me, "alias-jitter", "ArrowRight", 5)
    assert [float(row[-1]) > 0.1 for row in table(me, "alias").values()] == [False, True, True]

    me.press("Start again")
    slide(me, "descent-b", "Home")
    assert table(me, "descent")["Yours gave up"][-1] == "14.69"
    me.page.get_by_role("link", name="Open in the workbench").click()
    me.page.wait_for_selector(".fit-table")
    assert 9 * me.result()["e2"] ** 2 == pytest.approx(14.69, abs=0.005)


@pytest.mark.exhaustive
def test_a_lecturer_shares_a_state_and_a_student_changes_only_their_own(visit):
    lecturer = visit("/lessons")
    assert lecturer.page.locator(".course a").count() == len(LESSONS)
    lecturer.click("Projector")
    lecturer.page.get_by_role("link", name=LESSONS["least-squares"].title).click()
    lecturer.page.get_by_role("link", name="Previous lesson").click()
    lecturer.page.wait_for_selector("body.ready #lines")
    assert lecturer.layout("lines")["font"]["size"] > 20
    lecturer.toggle("Outlier")
    lecturer.press("Share")
    assert "Phones cannot open this link" in lecturer.text("share")
    assert lecturer.page.locator(".qr").evaluate("(image) => image.complete && image.naturalWidth > 0")
    link = lecturer.page.locator(".url a").get_attribute("href")
    assert link == lecturer.page.url

    student = visit(url=link, **PHONE)
    assert table(student, "fits") == table(lecturer, "fits")
    student.acts(lambda: student.page.touchscreen.tap(*student.pixel(8, 2, "lines")))
    assert student.trace("left-out", "lines")["x"] == [8]
    student.acts(lambda: student.page.touchscreen.tap(*student.pixel(0.3, 0, "contours")))
    assert float(student.text("search-slope-readout")) == pytest.approx(0.3, abs=0.011)
    assert student.page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    lecturer.acts(lambda: lecturer.page.keyboard.press("Escape"))
    assert lecturer.trace("left-out", "lines")["x"] == []


@pytest.mark.exhaustive
def test_under_a_prefix(visit, tmp_path):
    with leastwise_server(tmp_path, prefix="/class") as server:
        me = visit(url=f"{server.url}/class/lessons/norms/")
        assert me.page.locator("math:visible").count() == 4
        links = me.page.locator("main a").evaluate_all("(links) => links.map((link) => link.pathname)")
        assert set(links) == {"/class/", "/class/lessons", "/class/lessons/least-squares"}
        me.page.goto("about:blank")


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", LESSONS)
def test_no_control_or_equation_is_cut_off_on_a_phone(visit, name):
    me = visit(f"/lessons/{name}", **PHONE)
    for width in (320, 360, 390, 430):
        me.page.set_viewport_size({"width": width, "height": 800})
        cut_off = me.page.locator(".formulas, .mantine-SegmentedControl-root").evaluate_all(
            "(all) => all.filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.textContent)"
        )
        assert (width, cut_off) == (width, [])
