"""Series in the workbench, with no browser."""

import html
import io
import json
import re

import numpy as np
import pytest

from leastwise.components.context import Effort
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.presets import example_study
from leastwise.study.run import run_study
from leastwise.study.tables import table_store
from tests.components.test_new_columns import opened
from tests.pages import see


def long_table(labels, heading="Strain"):
    rows = (f"{label},{x},{at + x * x / 7:.2f}\n" for at, label in enumerate(labels) for x in range(4))
    return opened(f"{heading},x,y\n{''.join(rows)}")


def test_series_that_are_fitted_as_one_are_offered_and_repeats_are_not():
    assert "one series for each Strain" in see("/", link=long_table(["wild", "mutant"])).panels["series"]
    assert "one series for each pH" in see("/", link=long_table([6.5, 7.5], "pH")).panels["series"]
    assert see("/", link=long_table([1, 2], "Replicate")).panels["series"] == ""


def test_enter_shows_the_first_series_that_is_found_and_never_hides_it():
    link = long_table([*(f"s{number}" for number in range(30)), "Nigeria", "Niger"])
    edits = ("compare-series", "Strain"), ("search-series", [None, "niger"]), *[("show-found", None)] * 2
    assert decode(see("/", *edits, link=link).link, Study).view.shown[6:] == ("Niger",)


def test_a_joint_fit_has_one_test_of_lack_of_fit():
    study = example_study("treated-control").with_view(differ=())
    assert see("/", link=encode(study)).panels["results"].lower().count("lack of fit") == 1
    assert see("/", link=encode(study.with_fit(shared=()))).panels["results"].lower().count("lack of fit") == 2


def test_a_long_joint_fit_waits_for_a_request_that_can_be_aborted():
    link = see("/", ("compare-series", "Strain"), link=long_table([f"well {number}" for number in range(25)])).link
    study = decode(link, Study).with_fit(norms=["huber"], shared=["c1"])
    waiting = see("/", link=encode(study))
    assert waiting.has_slow_work
    assert "Fitting 25 series together" in waiting.panels["joining"]
    assert waiting.panels["results"] is None

    key = json.loads(html.unescape(re.search('data-value="(.*?)"', waiting.panels["joining"])[1]))
    stopped = see("/", ("stop-joint", key), ("tab", "batch"), link=waiting.link, session=waiting.session)
    assert "Go on" in stopped.panels["joining"]
    assert not stopped.has_slow_work
    assert see("/", ("stop-joint", ""), link=stopped.link, session=stopped.session).has_slow_work

    for effort in (Effort.FULL, Effort.REST):
        done = see("/", link=waiting.link, session=waiting.session, effort=effort)
        assert (done.panels["joining"], done.panels["results"].count("(shared)")) == ("", 1)


def test_the_button_beside_the_note_leaves_flagged_numbers_out():
    upload = table_store().save_file(io.BytesIO(b"x,y\n1,2.5\n2,88.8*\n3,4.5\n4,5.5\n"), "prism.csv")
    link = see("/", ("open", {"upload": upload, "name": "prism.csv"}), effort=Effort.FULL).link
    assert "Leave out the flagged numbers" in see("/", link=link).panels["source"]
    seen = see("/", ("reading", ["flagged_missing", "True"]), ("tab", "data"), link=link, effort=Effort.FULL)
    assert "1 number with a flag" in seen.panels["source"]
    assert "Keep the flagged numbers" in seen.panels["reading"]
    assert run_study(decode(seen.link, Study)).focus.result.params == pytest.approx({"c0": 1.5, "c1": 1})


def test_quantities_are_named_in_words():
    study = example_study("reaction").with_view(differ=("half_life",))
    panels = see("/", ("tab", "batch"), link=encode(study), effort=Effort.FULL).panels
    text = re.sub("<[^>]*>", "", "".join(filter(None, panels.values())))
    assert "In half-life" in text
    assert "Half-life differs" in text
    assert "half_life" not in text


def test_a_star_in_the_grid_leaves_one_value_out():
    def typed(*texts):
        edits = [("cell", [1, 1, text]) for text in texts]
        seen = see("/", ("tab", "data"), *edits, link=encode(example_study("treated-control").with_view(differ=())))
        study = decode(seen.link, Study)
        return seen.controls["grid"]["table"]["options"]["rowData"][0]["1"], study.marked_values, len(study.changes)

    (value, *_), out = typed(), ((1, "Control 1", False),)
    assert typed("*") == typed(f"{value}*") == (f"{value}*", out, 0)
    assert typed("*", "*") == typed("*", value) == (value, (), 0)
    assert typed("7*") == typed("*", "7") == ("7*", out, 1)


def test_the_table_of_all_series_does_not_wait_for_the_slow_intervals_of_the_answer():
    doses, noise = np.geomspace(0.01, 100, 10), np.random.default_rng(8).normal(0, 0.2, (6, 10))
    rows = (f"w{well},{x:.4g},{x / (1 + x) + e:.3f}\n" for well in range(6) for x, e in np.c_[doses, noise[well]])
    link = see("/", ("compare-series", "Well"), link=opened(f"Well,x,y\n{''.join(rows)}")).link
    seen = see("/", ("tab", "batch"), link=encode(decode(link, Study).with_fit(model="dose-response")))
    brief = seen.panels["results"]

    seen = see("/", link=seen.link, session=seen.session, effort=Effort.FULL)
    assert "w5" in seen.panels["batch"]
    assert (seen.panels["results"], seen.has_slow_work) == (brief, True)

    seen = see("/", link=seen.link, session=seen.session, effort=Effort.FULL)
    assert seen.panels["results"] not in (None, brief)
    assert not seen.has_slow_work
