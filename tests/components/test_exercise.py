"""An exercise as students get it, with no browser."""

import json
import re
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import segno
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.components.context import Effort, Request
from leastwise.components.pages import LIVE_PAGES
from leastwise.data.examples import load_example
from leastwise.errors import InputError
from leastwise.report.figures.parts import to_json
from leastwise.study.attempt import present, read_attempt
from leastwise.study.exercise import OFFERS
from leastwise.study.link import decode
from leastwise.study.model import Change, Study
from leastwise.study.presets import example_study
from leastwise.study.tables import store_source, table_store
from tests.pages import see

RELEASED = Path(__file__).parents[1] / "study" / "released"
X, Y = load_example("brunton-kutz").frame.to_numpy().T


def presented(study="brunton-kutz", *, controls=("parameters",), hide_fit=True):
    study = example_study(study).with_fit(norms=["2"]) if isinstance(study, str) else study
    return present(study.replace(exercise={"controls": controls, "hide_fit": hide_fit}))


def work(link, *edits, **request):
    return see("/exercise", *edits, link=link, **request)


def values(seen):
    """The parameters as the sliders' captions give them."""
    captions = {name: has["children"] for name, has in seen.controls.items() if re.match(r"by-hand-\d+-", name)}
    labels = {name.removesuffix("label"): text for name, text in captions.items() if name.endswith("label")}
    return {text: float(captions[f"{name}readout"].split()[0].replace("−", "-")) for name, text in labels.items()}


def numbers(markup):
    return [float(each.replace("−", "-")) for each in re.findall(r"<(?:dd|td)>([−\d.]+)", markup)]


def traces(seen):
    return {trace["uid"]: trace for trace in seen.figures["exercise-plot"]["data"]}


def test_a_student_sees_their_own_curve_residuals_and_error_and_then_the_best():
    moved = work(presented(), ("by-hand-0", 210), ("by-hand-1", 123))
    c0, c1 = values(moved).values()
    misses = Y - c0 - c1 * X
    assert traces(moved)["yours"]["y"] == approx(c0 + c1 * traces(moved)["yours"]["x"])
    assert traces(moved)["misses"]["y"] == approx(misses, abs=1e-6)
    assert numbers(moved.panels["score"]) == approx([np.sqrt(np.mean(misses**2))], rel=1e-3)
    revealed, line = work(moved.link, ("reveal", 1)), np.polyfit(X, Y, 1)
    least = np.std(Y - np.polyval(line, X))
    assert numbers(revealed.panels["score"] + revealed.panels["findings"])[1:] == approx(
        [least, c0, line[1], c1, line[0]], rel=1e-3
    )
    assert {"fit0", "yours"} <= set(traces(revealed))


def test_nothing_that_is_shown_before_reveal_depends_on_the_fit():
    study = example_study("brunton-kutz-outlier").with_view(band="prediction", extend_to=30, slope=True)

    def shown(norm, *edits):
        seen = work(presented(study.with_fit(norms=[norm]), controls=["leave-out"]), *edits)
        return to_json([seen.figures, seen.panels, seen.controls])

    assert shown("2") == shown("inf") == shown("huber")
    assert shown("2", ("reveal", 1)) != shown("inf", ("reveal", 1))


def test_one_students_changes_reach_no_other_and_start_again_undoes_them():
    link = presented(controls=list(OFFERS))
    before = work(link)
    edits = ("toggle", 3), ("move", [2, 2, 9]), ("degree", 2), ("by-hand-2", 7), ("log-x", True), ("reveal", 1)
    changed = work(link, *edits)
    assert (changed.problem, len(values(changed)), len(traces(changed)["left-out"]["y"])) == ("", 3, 1)
    assert work(changed.link).panels == changed.panels != before.panels
    assert work(link).panels == before.panels
    assert work(changed.link, ("restart", 1)).link == before.link == link


def test_students_get_only_the_controls_that_were_chosen():
    names = {"degree": "degree", "model": "model", "methods": "norms", "range": "window", "log-axes": "log-y"}
    names["parameters"] = "by-hand-0"
    for offer, name in names.items():
        assert set(work(presented(controls=[offer])).controls) & set(names.values()) == {name}
    dragged = work(presented(controls=["drag"]), ("toggle", 3), ("move", [2, 2, 9]))
    assert (read_attempt(dragged.link).excluded, traces(dragged)["points"]["y"][1]) == ((), 9)


def test_the_sliders_hold_still_when_a_point_is_left_out():
    link = presented(controls=["parameters", "leave-out"])
    ends = [("by-hand-0", 0), ("by-hand-1", 400)]
    assert values(work(link, ("toggle", 4), *ends)) == values(work(link, *ends))


def test_each_series_keeps_the_parameters_that_were_tried_on_it():
    link = presented("treated-control")
    first, second = (each["value"] for each in work(link).controls["focus"]["data"])
    moved = work(link, ("by-hand-2", 17))
    other = work(moved.link, ("focus", second), ("by-hand-2", 300))
    assert values(work(other.link, ("focus", first))) == values(moved) != values(other)
    move = Request(link=link, edits=[("by-hand-0", 3)], effort=Effort.MOVE)
    assert LIVE_PAGES["/exercise"].lane(move, {}) == "quick", "Only quick moves get frames ahead."


def test_the_qr_code_is_small_however_long_the_notes_and_the_typed_data_are():
    chance = np.random.default_rng(1)
    changes = [Change(row=row, column=side, value=chance.random()) for row in range(1, 201) for side in "xy"]
    study = Study(source={"kind": "typed", "columns": ["x", "y"]}, x=["x"], y="y", changes=changes)
    link = presented(study.replace(notes=chance.bytes(4000).hex()))
    seen = work(link, ("by-hand-0", 5), ("reveal", 1), ("share", "https://fit.physics.example.edu/exercise"))
    url = re.search('href="(.*?)"', seen.panels["share_code"])[1]
    code = segno.make_qr(url, error="L")
    assert (url.partition("#")[2], code.version <= 6) == (link, True)
    assert code.svg_data_uri(light="#fff", omitsize=True).replace("'", "&#39;") in seen.panels["share_code"]


def test_what_is_gone_from_the_store_is_said_to_be():
    source = store_source(lw.Table(pd.DataFrame({"x": X, "y": Y}), "Mine")).replace(upload="a" * 32)
    link = presented(Study(source=source, x=["x"], y="y"))
    assert read_attempt(link).source.upload == ""
    table_store()._storage.remove([f"{source.key}.table"])
    assert "no longer on this server" in work(link).figures["exercise-plot"]["layout"]["annotations"][0][
        "text"
    ].replace("<br>", " ")
    assert table_store().clear()
    gone = work(link)
    assert (gone.link, gone.figures) == (link, {})
    assert "exercise is no longer on this server" in gone.problem


def test_moves_read_the_stored_exercise_once_and_still_notice_its_removal(monkeypatch):
    link, storage = presented(example_study("brunton-kutz").with_view(title="Read once")), table_store()._storage
    monkeypatch.setattr(storage, "read", read := Mock(wraps=storage.read))
    for position in (10, 20):
        edit = "by-hand-0", position
        assert LIVE_PAGES["/exercise"].lane(Request(link=link, edits=[edit], effort=Effort.MOVE), {}) == "quick"
        before, link = link, work(link, edit, effort=Effort.MOVE).link
        assert link != before
    name = f"{read_attempt(link).key}.exercise"
    read.assert_called_once_with(name)
    storage.remove([name])
    assert "exercise is no longer on this server" in work(link, edit, effort=Effort.MOVE).problem


def test_a_study_that_cannot_be_an_exercise_is_refused():
    with pytest.raises(InputError, match="several x"):
        presented("yield")
    with pytest.raises(InputError, match="No points to fit"):
        presented(example_study("brunton-kutz").with_fit(window=(50, 60)))
    assert "Least squares" in work(presented("yield", controls=["degree"], hide_fit=False)).panels["findings"]


def test_the_workbench_edits_and_shows_the_title_and_the_notes():
    edits = ("study-title", "<b>Fall</b>"), ("study-notes", "Find $g$."), ("offers", ["drag"]), ("hide-fit", False)
    seen = see("/", ("tab", "export"), *edits, ("study-notes", "x" * 8001))
    study = decode(seen.link, Study)
    assert (study.notes, study.exercise.controls, study.exercise.hide_fit) == ("Find $g$.", ("drag",), False)
    assert "8,001" in seen.controls["study-notes"]["error"]
    assert "&lt;b&gt;Fall" in seen.panels["study-heading"]
    assert "<mi>g</mi>" in seen.panels["study-heading"]


def test_a_stored_exercise_and_its_links_of_format_2_open():
    """Never write these fixtures again."""
    links = json.loads((RELEASED / "format2-exercise.json").read_bytes())
    assert table_store().save_exercise((RELEASED / "format2.exercise").read_text()) == links["key"]
    opening, worked = read_attempt(links["opening"]), work(links["worked"])
    assert (opening.view.title, opening.notes, opening.is_hidden) == ("A line by eye", "Find $c_1$.", True)
    assert opening.exercise.controls == ("parameters", "leave-out")
    slope, intercept = np.polyfit(np.delete(X, 2), np.delete(Y, 2), 1)
    assert numbers(worked.panels["findings"]) == approx([-0.6, intercept, 0.25, slope], abs=1e-3)
