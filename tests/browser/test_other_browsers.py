"""The main paths in Firefox and WebKit, which Selenium drives."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from leastwise.components.lessons.course import LESSONS
from tests.browser.visitor import PIXEL, READ_RESULTS, SETTLE, TRACE, results_by_label
from tests.server import free_port, require

pytestmark = pytest.mark.exhaustive

# WebKit's driver reports no errors, so the page notes them itself, where they outlive a reload.
NOTE_ERRORS = """() => {
    const note = (error) => void (sessionStorage.errors = `${sessionStorage.errors ?? ""}${error}\\n`);
    window.onerror = console.error = note;
    window.onunhandledrejection = ({ reason }) => note(reason);
}"""
PASTE_HERE = """() => {
    const field = Object.assign(document.createElement("div"), { contentEditable: "true" });
    addEventListener("paste", (event) => {
        window.pasted = ["text/plain", "text/html"].map((type) => event.clipboardData.getData(type));
        event.stopImmediatePropagation();
    }, true);
    document.body.appendChild(field).focus();
}"""


@contextlib.contextmanager
def firefox(environment):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    require(program and shutil.which("geckodriver"), "Firefox and geckodriver are not on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.set_preference("network.proxy.type", 5)  # The proxy in the environment.
    options.set_preference("network.proxy.allow_bypass", False)
    service = webdriver.FirefoxService(shutil.which("geckodriver"), env=environment)
    with webdriver.Firefox(options, service) as driver:
        yield driver


@contextlib.contextmanager
def webkit(environment):
    program = next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"), None)
    require(program and shutil.which("WebKitWebDriver"), "WebKitGTK and its driver are not installed")
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(program)
    options.add_argument("--automation")
    service = webdriver.WebKitGTKService(shutil.which("WebKitWebDriver"), env=environment)
    with webdriver.WebKitGTK(options, service) as driver:
        yield driver


@pytest.fixture(scope="module")
def screen():
    """A virtual screen. Neither browser has WebGL without one."""
    require(shutil.which("Xvfb"), "Xvfb is not on PATH")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x1100x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as running:
        yield f":{running.stdout.readline().strip()}"
        running.terminate()


class Driver:
    def __init__(self, driver, url):
        self.driver, self.url = driver, url

    def call(self, function, *arguments):
        return self.driver.execute_script(f"return ({function})(...arguments)", *arguments)

    def wait(self, condition):
        return WebDriverWait(self.driver, 60, 0.05).until(lambda _: condition())

    def go(self, path):
        self.driver.get(self.url + path)
        self.settle()

    def settle(self):
        self.call(NOTE_ERRORS)
        self.wait(lambda: self.call("() => Boolean(document.querySelector('body.ready, main:not(.live *)'))"))
        self.call(SETTLE, 400)

    def find(self, xpath):
        return self.wait(lambda: [each for each in self.driver.find_elements("xpath", xpath) if each.is_displayed()])[0]

    def press(self, text):
        self.find(f"//*[self::button or self::a or self::label or @role='option'][normalize-space()='{text}']").click()
        self.settle()

    def field(self, label):
        return self.find(f"//*[@id=//label[normalize-space()='{label}']/@for]")

    def stroke(self, *path):
        pixels = [[round(side) for side in self.call(PIXEL, ["plot", *point])] for point in path]
        actions = ActionChains(self.driver, duration=50)
        pointer = actions.w3c_actions.pointer_action
        pointer.move_to_location(*pixels[0]).pointer_down()
        for at in pixels[1:]:
            pointer.move_to_location(*at).pause(0.05)
        pointer.pointer_up()
        actions.perform()
        self.settle()

    def keys(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()
        self.settle()

    def results(self):
        return results_by_label(self.call(READ_RESULTS, self.find("//div[@class='fit-table']")))

    def take_errors(self):
        return self.call("() => [sessionStorage.errors, sessionStorage.removeItem('errors')][0]")


@pytest.fixture(scope="module", params=[firefox, webkit])
def running(request, server, screen, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    # All that a browser asks of other hosts goes to a loopback port where nothing listens.
    nowhere = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), f"http://127.0.0.1:{free_port()}")
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "DISPLAY": screen, "no_proxy": "127.0.0.1,localhost"}
    with request.param(environment | nowhere) as driver:
        driver.set_window_size(1400, 1100)
        driver.set_script_timeout(120)
        yield Driver(driver, server.url)


@pytest.fixture
def me(running):
    running.driver.get("about:blank")
    yield running
    assert not running.take_errors()


def test_a_script_error_is_heard(me):
    me.go("/lessons")
    me.call("() => void setTimeout('missing()')")
    assert me.wait(me.take_errors)


def test_a_file_is_opened_slid_lassoed_and_kept_in_the_address(me, tmp_path):
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(0, 10, 1800), rng.uniform(4.5, 5.5, 200)).round(4)
    y = np.append(x[:1800] ** 2 / 3 + rng.normal(size=1800), rng.uniform(57, 63, 200)).round(4)
    np.savetxt(path := tmp_path / "clouds.csv", np.c_[x, y], "%.4f", ",", header="x,y", comments="")
    me.go("/")
    assert me.results()["Least squares"]["c1"] == approx(29 / 110)
    me.driver.find_element("css selector", "input[type=file]").send_keys(str(path))
    me.wait(lambda: len(me.results()) == 1)
    thumb = me.find("//*[@role='slider'][@aria-label='Degree']")
    ActionChains(me.driver).click_and_hold(thumb).move_by_offset(20, 0).pause(0.2).release().perform()
    me.settle()
    degree = int(thumb.get_attribute("aria-valuenow"))
    assert degree > 1
    me.press("Lasso")
    me.stroke((4, 50), (4, 65), (6, 65), (6, 50), (4.1, 50))
    me.driver.refresh()
    me.settle()
    found = [me.results()["Least squares"][f"c{power}"] for power in range(degree + 1)]
    assert found == approx(np.polyfit(x[:1800], y[:1800], degree)[::-1])


def test_a_point_is_clicked_and_dragged_and_a_formula_is_typed(me):
    me.go("/")
    me.stroke((4, 0.5))
    assert me.results()["Least squares"]["n"] == 9
    me.stroke((9, 2.3), (9, 1.5), (9, 1))
    points, _ = me.call(TRACE, ["plot", "points"])
    x, y = points["x"], points["y"]
    assert y[7] == approx(1, abs=0.05)
    me.field("Model").click()
    me.press("Own formula")
    me.field("Formula").send_keys(Keys.END, " + c2*x^2")
    me.settle()
    assert me.results()["Least squares"]["c2"] == approx(np.polyfit(x, y, 2)[0])
    assert me.call("() => document.querySelector('#names math').getBoundingClientRect().height") > 10


def test_a_table_is_typed(me):
    me.go("/")
    me.press("Open…")
    me.press("Type in a new table")
    me.wait(lambda: me.call("() => document.activeElement.matches('.ag-cell')"))
    me.keys("1\t2.1\t0.1\t2\t3.9\t0.2\t3\t6.2\t0.1\t4\t7.8\t0.3\t5\t10.1\t0.2\t6\t12.3\t0.4\t".replace("\t", Keys.TAB))
    assert me.results()["Least squares"]["c1"] == approx(2.014, abs=5e-4)


def test_a_table_is_copied_and_pasted(me):
    me.go("/")
    me.press("Copy as a table…")
    me.press("Word")
    me.call(PASTE_HERE)
    ActionChains(me.driver).key_down(Keys.CONTROL).send_keys("v").key_up(Keys.CONTROL).perform()
    cells, markup = me.wait(lambda: me.call("() => window.pasted"))
    assert f"\t{29 / 110:.12f}"[:-1] in cells
    assert "<table" in markup


@pytest.mark.parametrize(
    "lesson", [pytest.param(name, marks=[pytest.mark.beyond_ci] * (name != "norms")) for name in LESSONS]
)
def test_a_lesson_is_moved_and_opened_in_the_workbench(me, lesson):
    me.go(f"/lessons/{lesson}")
    before = me.driver.current_url
    me.find("//*[@role='slider']").send_keys(Keys.ARROW_RIGHT)
    me.settle()
    assert me.driver.current_url != before
    me.press("Open in the workbench")
    assert all(row["numbers"] for row in me.results().values())
