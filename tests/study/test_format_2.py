"""Links and files of format 2 must open in every later release. Never regenerate the files in released/."""

import json
import math
import zipfile
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from leastwise.components.lessons.course import LESSONS
from leastwise.data.examples import load_example
from leastwise.study.link import decode
from leastwise.study.migrations import restore
from leastwise.study.model import FORMAT_VERSION, Study
from leastwise.study.run import run_study
from leastwise.study.saved import read_study_file
from leastwise.study.tables import adopt
from tests.components.reading import Screen

RELEASED = Path(__file__).with_name("released")
DEFAULTS, LESSON_LINKS, PREPARED, SERIES = (
    json.loads((RELEASED / f"format2-{name}.json").read_bytes())
    for name in ("defaults", "lessons", "prepared", "series")
)


def holds(today, stored):
    """Whether every stored field is still there with its value. Fields may have been added."""
    if isinstance(stored, list):
        return len(today) == len(stored) and all(map(holds, today, stored))
    if isinstance(stored, dict):
        return all(holds(today[name], value) for name, value in stored.items() if name != "version")
    return today == stored


def test_the_present_format_has_fixtures():
    endings = (".link", ".leastwise", "-lessons.json", "-defaults.json")
    assert [ending for ending in endings if not (RELEASED / f"format{FORMAT_VERSION}{ending}").exists()] == []


def test_a_link():
    study = decode((RELEASED / "format2.link").read_text().strip(), Study)
    run, people = run_study(study), load_example("world-population").frame.set_index("Year")["Population"].copy()
    growth, _, parabola = run.subfits
    people[1900] = 1.7e9
    kept, recent = people.loc[1900:].drop([1910, 1920]), people.loc[1950:]
    assert (growth.result.n, growth.result.params["b"]) == (122, approx(np.polyfit(kept.index, np.log(kept), 1)[0]))
    assert parabola.result.predict(2050) == approx(np.polyfit(recent.index - 2050, recent, 2)[-1])
    assert (run.focus.name, study.view.method, study.view.title) == (parabola.name, "classical", "Sample")


def test_a_file():
    study, table = read_study_file(RELEASED / "format2.leastwise")
    assert holds(
        study.model_dump(mode="json"),
        json.loads(zipfile.Path(RELEASED / "format2.leastwise", "study.json").read_text()),
    )
    assert (table.fingerprint, table.unreadable) == (study.source.fingerprint, {"level": {5: "<0.01"}})
    pinned, free = (subfit.result for subfit in run_study(adopt(study, table)).subfits)
    # The filter tells lot 1.10 from lot 1.1, and a lasso leaves out the level of 40.
    weeks, level, weights = np.array([0, 3, 7, 14]) / 7, np.array([10.1, 11.4, 13.6, 17.1]), np.array([10, 10, 5, 5])
    assert list(free.params.values()) == approx(np.polyfit(weeks, level, 1, w=weights)[::-1])
    assert pinned.params == approx({"a": 10, "b": (weights**2 * weeks) @ (level - 10) / (weights**2 @ weeks**2)})


@pytest.mark.parametrize("name", PREPARED | SERIES)
def test_a_link_that_prepares_its_table_names_its_noise_or_has_series(name):
    stored = (PREPARED | SERIES)[name]
    study = decode(stored["link"], Study)
    assert holds(study.model_dump(mode="json"), stored["study"])
    assert [subfit.result.params for subfit in run_study(study).subfits] == [
        approx(each, rel=1e-5) for each in stored["parameters"]
    ]


def test_the_defaults_that_a_workbench_link_leaves_out():
    region = {"x": "x", "y": "y", "corners": [[0, 0], [1, 0], [0, 1]]}
    bare = restore(Study, {"source": {}, "x": ["x"], "y": "y", "regions": [region]}, 2)
    assert holds(bare.model_dump(mode="json"), DEFAULTS["study"])
    assert bare == restore(Study, DEFAULTS["study"], 2)


@pytest.mark.parametrize("name", LESSON_LINKS)
def test_a_lessons_link_and_the_defaults_that_it_leaves_out(name):
    kind, stored = type(LESSONS[name].opening), LESSON_LINKS[name]
    assert holds(decode(stored["link"], kind).model_dump(mode="json"), stored["state"])
    assert holds(restore(kind, {}, 2).model_dump(mode="json"), DEFAULTS["lessons"][name])


def rising_powers(x, y, degree):
    return np.polyfit(x, y, degree)[::-1]


TIMES = np.linspace(0, 3, 31)
HEIGHTS = 50 + 2 * TIMES - 3.71 * TIMES**2 / 2 + np.random.RandomState(199).randn(31)
FUEL, POWER = [1.0, 2.3, 2.9, 4.0, 4.9, 5.8, 6.5, 7.7, 8.4], [2.0, 4.4, 5.4, 7.5, 9.1, 10.8, 12.3, 14.3, 15.8]
PARAMETERS = {
    "norms": rising_powers([1, *range(3, 11)], [0.2, 0.3, 5.5, 1.0, 1.5, 1.8, 2.0, 2.3, 2.2], 1),
    "least-squares": rising_powers(FUEL, POWER, 1),
    "falling-object": rising_powers(TIMES, HEIGHTS, 2) * [1, 1, -2],
    "overfitting": [1.87667304, 1.06067924, 0.53469996],
    "conditioning": [3.77890473 - 2000 * 1.10306532, 1.10306532],
    "growth": [math.exp(-6.180043411), 1.433474570e-02],
    "nonlinear": [2, 3 + 2 * math.pi, 1, 1],
}


@pytest.mark.parametrize("name", LESSON_LINKS)
def test_a_lessons_link_opens_its_fit_in_the_workbench(name):
    first, *_ = Screen(name, link=LESSON_LINKS[name]["link"]).workbench()
    assert list(first.result.params.values()) == approx(PARAMETERS[name])
