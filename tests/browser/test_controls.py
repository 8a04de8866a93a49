"""Every control of every page, by touch, by mouse and by keyboard.

Each is worked while the server's replies are held back. A control that holds a value must give the page a new address,
and still hold that value when all replies are in. A button must do something.
"""

import re
from itertools import chain
from typing import NamedTuple

import numpy as np
import pytest
import requests

from leastwise.components.controls import LabelledControl
from leastwise.components.lessons.course import LESSONS
from leastwise.components.workbench.layout import WORKBENCH
from leastwise.study.exercise import OFFERS
from leastwise.study.link import decode, encode
from leastwise.study.model import Between, Fit, Study
from leastwise.study.presets import example_study
from tests.browser.hands import HANDS, Finger
from tests.browser.visitor import PHONE

DELAY = 120
# The grid draws its own controls in its own time, which would shift the positions of the others.
# The rows of peaks and breaks have tests of their own, with all three hands.
_ANY_CONTROL = "button, select, textarea, input:not([type=hidden], [type=file]), [role=slider]"
CONTROLS = f":is({_ANY_CONTROL}):not(.ag-root *, .assembly *, #faults *)"
TABS = ["Data", "Uncertainty", "Compare", "Values", "Unknowns", "Find a model", "Export"]
FIGURE, TABLES = "Preview and settings", "Copy tables and methods"
# What is typed into a field, by the start of its name.
TEXTS = {
    "Formula": "a*x + b + c*x^2",
    "Computed": "T2 = time^2",
    "Name of": "swings",
    "Quantity": "twice = 2*slope",
    "Function name": "to_celsius",
    "Up to y": "80",
    "Highest degree": "9",
    "Trials": "50",
    "Level": "90",
    "Font size": "9",
    "Width (mm)": "100",
    "Height (mm)": "70",
    "PNG resolution": "300",
    "Encoding": "cp1252",
    "Last line": "20",
    "From": "2024-03-04",
    "To": "2024-03-20",
    "Extend": "2024-05-01",
    "y at": "2024-03-09",
    "": "3",
}
# These need an earlier step, a file chooser or another server, and have tests of their own.
ELSEWHERE = {"Undo", "Redo", "Dismiss", "Close", "Start again", "Present", "Point", "See all 10 series in one table"}
ELSEWHERE |= {"Copy as a table…"}
NOT_ON_A_PHONE = {"Enlarge the answer"}
DOWNLOADS = re.compile(r"^Save$|^Download |^Figure as |script$|\((HTML|xlsx|CSV|LaTeX)\)$")
# What is typed into these is no part of the study, so the address stays as it is.
UNSTORED = ("Search the", "Leave out")

_DESCRIBE = """(controls) => controls.map((control) => {
    const ticked = control.matches("[type=checkbox], [type=radio]");
    const label = control.labels?.[0];
    const name = control.ariaLabel || (label ?? control).textContent || control.title;
    const kind = ticked ? "box" : control.matches("[type=range]") ? "slider" : control.role ?? control.localName;
    const inert = control.matches(":disabled, :checked[type=radio], [aria-pressed=true]:not(.series *), dialog *")
        || control.ariaHidden === "true" || control.ariaSelected === "true"
        || control.closest("[role=tabpanel]")?.checkVisibility() === false;
    const family = ["copy", "equation", "curve", "candidates", "answers", "series-list", "sort", "opens", "differ"]
        .find((each) => control.closest(`.${each}`))
        ?? (control.matches(".parameter-table :is(input, select), [data-edit=unit]")
            ? `${control.type} ${control.dataset.edit}` : null);
    return [kind, family ?? name.trim().split("\\n")[0], (ticked && label || control).checkVisibility(), inert];
})"""
_VALUE = """(control) => control.ariaValueNow ?? control.ariaSelected
    ?? (control.matches("[type=checkbox], [type=radio]") ? control.checked : control.value)"""
_OUTWARDS = """() => JSON.stringify([
    location.href, document.querySelector("dialog[open]")?.id, document.documentElement.className,
    document.documentElement.dataset.mantineColorScheme, document.getElementById("toast").textContent,
    document.querySelectorAll("[role=alert], .refusal").length,
    [...document.querySelectorAll("button, th")].map((each) => [each.ariaPressed, each.ariaSelected, each.ariaSort]),
])"""


class Control(NamedTuple):
    kind: str
    name: str
    position: int


def survey(me):
    """The page's controls that can be worked now, and the names of those that are out of sight."""
    found = me.page.locator(CONTROLS).evaluate_all(_DESCRIBE)
    usable = [Control(kind, name, at) for at, (kind, name, shown, inert) in enumerate(found) if shown and not inert]
    hidden = {name for _, name, shown, inert in found if not shown and not inert}
    return [control for control in usable if control.name not in ELSEWHERE], hidden - ELSEWHERE


def load(me, hand, url, tab=None, *, afresh=True):
    """Open a state: in a new document, or as a link that is pasted into the address bar. `tab` may be an editor."""
    if afresh or me.page.locator("dialog[open]").count():
        me.page.evaluate("sessionStorage.clear(), localStorage.clear()")
        me.page.goto("about:blank")
    me.page.evaluate("document.activeElement.blur()")
    me.go(url)
    is_tab = tab in (*TABS, "Answer", "All series", "Ranges")
    if me.page.locator("#tabs").count():
        me.tab(tab if is_tab else "Export" if tab in (FIGURE, TABLES) else "Set up", hand.press)
    me.page.locator("details").evaluate_all("(all) => all.forEach((details) => (details.open = true))")
    if (
        not is_tab
        and tab not in (None, "Answer")
        and (opener := me.page.get_by_role("button", name=tab, pressed=False)).count()
    ):
        me.acts(lambda: hand.press(opener))


def find(me, control):
    """The control's element, if it can be worked now."""
    alike = [each.position for each in survey(me)[0] if (each.kind, each.name) == (control.kind, control.name)]
    if not alike or me.page.locator("dialog[open]").count():
        return None
    return me.page.locator(CONTROLS).nth(min(alike, key=lambda at: abs(at - control.position))).element_handle()


def is_refusing(me):
    return me.page.locator("[role=alert]:visible").count() > 0


def work(me, hand, control, element):
    me.page.evaluate("document.getElementById('toast').textContent = ''")
    address, value, outwards = me.page.url, element.evaluate(_VALUE), me.page.evaluate(_OUTWARDS)
    if DOWNLOADS.search(control.name):
        with me.page.expect_download():
            return hand.press(element)
    wanted = None
    if control.kind in ("button", "tab"):
        hand.press(element)
    elif control.kind == "slider":
        ends = [
            float(element.get_attribute(f"aria-value{end}") or element.get_attribute(end)) for end in ("min", "max")
        ]
        pixels = 45 if isinstance(hand, Finger) else 80
        hand.slide(element, pixels if float(value) < np.mean(ends) else -pixels)
    elif control.kind == "box":
        hand.tick(element)
    elif control.kind == "combobox":
        hand.choose_another(element)
    elif control.kind == "select":  # The browser draws its list, so only the keyboard reaches that here.
        element.press("ArrowDown")
    else:
        hand.enter(element, wanted := next(text for start, text in TEXTS.items() if control.name.startswith(start)))
        if element.evaluate("(field) => field.matches('.panel input:not([data-at-pause])')"):
            me.page.keyboard.press("Enter")  # These do not apply at every pause.
    me.settle(200)
    if control.kind in ("button", "tab"):
        assert me.page.evaluate(_OUTWARDS) != outwards
    else:
        assert me.page.url != address or is_refusing(me) or control.name.startswith(UNSTORED)
        if control.kind not in ("select", "combobox"):
            assert element.evaluate(_VALUE) == wanted if wanted else element.evaluate(_VALUE) != value
    return None


def walk(me, hand, controls, tab=None, *, each_kind_first=False, goes_back=True):
    """Work the controls of a state that has just been loaded afresh. Returns those that failed, and how.

    A new document takes seconds, so few controls are worked as the first thing in one, and each hand takes others:
    one control, or with `each_kind_first` one of each kind. The finger does so with every slider. With `goes_back`,
    each of the others is the first thing after the state is opened again. Otherwise it follows on the one before.
    """
    url, turn, failures = me.page.url, list(HANDS.values()).index(type(hand)), {}
    kinds = [[each for each in controls if each.kind == kind] for kind in dict.fromkeys(each.kind for each in controls)]
    firsts = [alike[turn % len(alike)] for alike in kinds[turn:] + kinds[:turn]][: None if each_kind_first else 1]
    firsts += [each for each in controls if each.kind == "slider" and isinstance(hand, Finger)]
    for count, control in enumerate(dict.fromkeys(firsts + controls)):
        # A refusal that stayed in sight would pass for the answer to the next control.
        afresh = control in firsts or is_refusing(me)
        if count and (goes_back or afresh):
            load(me, hand, url, tab, afresh=afresh)
        for afresh in (False, True):
            if element := find(me, control):
                break
            load(me, hand, url, tab, afresh=afresh)
        try:
            work(me, hand, control, element or find(me, control))
        except Exception as error:
            failures[control] = str(error)[:150]
    return failures


def arrive(visit, hand, path="/"):
    me = visit(path, delay=DELAY, **(PHONE if hand == "touch" else {}))
    return me, HANDS[hand](me.page)


def first_of_each(controls, known=()):
    """One control for each name, such as one of the numbers that can be copied."""
    return list({control.name: control for control in reversed(controls) if control.name not in known}.values())


def dated_file(me, folder):
    rng = np.random.default_rng(0)
    rows = [
        f"2024-03-{1 + at // 2:02},{at + rng.normal():.3f},0.{at % 3 + 5},{'ab'[at % 2]},{at % 7}" for at in range(50)
    ]
    (path := folder / "gauge.csv").write_text("\n".join(["Gauge", "day,level,error,site,wind", *rows]))
    me.upload(path)
    study = decode(me.page.url, Study).replace(where=[("site", "a")], sigma=0.5, x_sigma=0.1)
    fit = Fit(model="a*x + b", search=False, start={"a": 1, "b": 1})
    return study.replace(fits=[fit, Fit(model="poly2", id=1)])


def scenes(dated):
    """The states that between them show every control, each with its open tab or editor, in parts of like length."""
    norms = [Fit(norms=("2", "p", "quantile")), Fit(model="exponential", id=1)]
    formulas = [Fit(model="exponential"), Fit(model="a*sin(b*x) + c*x + d", id=1)]
    pendulum, germination = example_study("pendulum"), example_study("germination")
    pendulum = pendulum.replace(replicates=pendulum.replicates.replace(columns=pendulum.replicates.columns[:3]))
    treated, reaction = example_study("treated-control"), example_study("reaction")
    five = treated.replicates.replace(columns=treated.replicates.columns[:5], series=treated.replicates.series[:5])
    return {
        "main": [
            (dated, None),
            (example_study("brunton-kutz-outlier").replace(fits=norms, excluded=[2]).with_view(zoom_x=(0, 12)), None),
            (example_study("aliased-sine").replace(fits=formulas), None),
        ],
        "tabs": [(dated, tab) for tab in TABS],
        "special": [
            (pendulum, None),
            (pendulum, "T2 = (time/10)^2"),
            (pendulum, "time: 3 replicates"),
            (example_study("lifetimes"), None),
            (germination.replace(trials=60.0), None),
            (germination.replace(where=[("Soaking", Between(low="1"))]), None),
            (germination.replace(where=[("Soaking", ("1", "2", "4", "6"))]), None),
            (example_study("standard-curve"), None),
            (example_study("standard-curve"), "Unknowns"),
        ],
        "series": [
            (treated, None),
            (treated.replace(replicates=five), "Response: 2 groups"),
            (reaction, "All series"),
            (example_study().with_view(sweep={"vary": "moving"}, at_x=12), "Ranges"),
        ],
        "figure": [
            (example_study("standard-curve").with_fit(model="segments(2)"), FIGURE),
            (treated.with_figure(plot="trend"), FIGURE),
        ],
        "tables": [
            (example_study(), TABLES),
        ],
        "shapes": [
            (example_study().with_fit(window=(2, None)), "Leave out a stretch of x"),
            (example_study("gas-turbine").with_fit(model="peaks(1, gaussian)"), None),
            (example_study("heart-rate").with_fit(model="spline(6)"), None),
            (example_study("yield"), None),
            (example_study("thermistor"), None),
        ],
    }


def views(shown, hand):
    """A phone has the answer behind a tab, so there each scene of the set-up is also one of the answer."""
    has_tab = isinstance(hand, Finger)
    return [(study, each) for study, tab in shown for each in ([None, "Answer"] if has_tab and not tab else [tab])]


def with_each_hand(in_ci):
    """Each case with each hand. `in_ci` has the hands by which CI works it."""
    return [
        pytest.param(case, hand, marks=() if hand in hands else pytest.mark.beyond_ci)
        for case, hands in in_ci.items()
        for hand in HANDS
    ]


PARTS = {
    "main": ["touch"],
    "tabs": ["keyboard"],
    "special": [],
    "series": [],
    "shapes": [],
    "figure": [],
    "tables": [],
}
LESSON_HANDS = {name: ["touch"] for name in LESSONS} | {"norms": ["touch", "keyboard"]}


@pytest.mark.exhaustive
@pytest.mark.parametrize(("part", "hand"), with_each_hand(PARTS))
def test_the_workbench(visit, server, tmp_path, part, hand):
    """A control is worked in the first scene that shows it. Those of the main part are in sight in all the others."""
    me, hand = arrive(visit, hand)
    parts, known, failures = scenes(dated_file(me, tmp_path)), set(), {}
    for name in dict.fromkeys(["main", part]):
        for study, tab in views(parts[name], hand):
            load(me, hand, f"{server.url}/#{encode(study)}", tab, afresh=name == part)
            controls = first_of_each(survey(me)[0], known)
            known |= {control.name for control in controls}
            if name == part:
                failures |= walk(me, hand, controls, tab, each_kind_first=part == "main")
    assert not failures, "\n".join(map(str, failures.items()))


@pytest.mark.exhaustive
@pytest.mark.parametrize("hand", [pytest.param("touch", marks=pytest.mark.beyond_ci), "mouse"])
def test_the_scenes_show_every_control(visit, server, tmp_path, hand):
    me, hand = arrive(visit, hand)
    declared = [part.to_plotly_json()["props"] for part in WORKBENCH.parts if isinstance(part, LabelledControl)]
    wanted, shown = {part["label"] for part in declared if "label" in part}, set()
    for study, tab in views(chain(*scenes(dated_file(me, tmp_path)).values()), hand):
        load(me, hand, f"{server.url}/#{encode(study)}", tab, afresh=False)
        controls, hidden = survey(me)
        wanted, shown = wanted | hidden, shown | {control.name for control in controls}
    assert wanted - shown == (NOT_ON_A_PHONE if isinstance(hand, Finger) else set())


@pytest.mark.exhaustive
@pytest.mark.parametrize(("lesson", "hand"), with_each_hand(LESSON_HANDS))
def test_a_lesson(visit, lesson, hand):
    me, hand = arrive(visit, hand, f"/lessons/{lesson}")
    shared = () if lesson == "norms" else ("Projector", "Share", "Switch between light and dark")
    controls = [control for control in survey(me)[0] if control.name not in shared]
    assert controls
    assert walk(me, hand, controls, each_kind_first=lesson == "norms", goes_back=False) == {}


@pytest.mark.exhaustive
@pytest.mark.parametrize(("example", "hand"), with_each_hand({"pendulum": ["touch"]}))
def test_an_exercise(visit, server, example, hand):
    study = example_study(example).replace(exercise={"controls": list(OFFERS)})
    link = requests.post(f"{server.url}/api/exercise", json={"link": encode(study)}, timeout=60).json()["link"]
    me, hand = arrive(visit, hand, f"/exercise#{link}")
    controls = [control for control in survey(me)[0] if control.name in ("c0", "Reveal", "Minimax", "Log y", "Degree")]
    assert len(controls) == 5
    assert walk(me, hand, controls, goes_back=False) == {}
