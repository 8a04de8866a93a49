import json
import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from leastwise.data.examples import EXAMPLES
from tests.oracles import MUST_SAY, TRAPS, trap_file


def typeset(me):
    return me.page.locator("#names math").text_content()


def test_a_formula_is_typeset_as_it_is_typed_and_a_mistake_is_pointed_at(visit):
    me = visit()
    me.choose("Model", "Own formula")
    assert "c" in typeset(me)
    me.type("Formula", "y = k x^gamma")
    assert "γ" in typeset(me)
    assert "Parameters: k, gamma" in me.text("names")
    me.type("Formula", "k*x^) + 1")
    assert me.page.locator("#names mark").inner_text() == ")"
    assert "character 5" in me.text("names")
    assert len(me.trace("points")["x"]) == 10
    me.click("Undo")
    me.field("Formula").press("End")
    me.field("Formula").press_sequentially("+c", delay=500)
    me.click("Undo")
    assert me.field("Formula").input_value() == "y = k x^gamma"


@pytest.mark.exhaustive
def test_other_answers_own_starts_fixed_values_and_bounds(visit):
    me = visit()
    me.choose("Table", EXAMPLES["aliased-sine"].title)
    assert me.result()["b"] == approx(3)
    assert "b = 3.283 and b = 9.283 fit equally" in me.text("notes")
    assert me.trace("other0")["opacity"] < 0.5
    me.press("b = 9.283", exact=False)
    assert me.result()["b"] == approx(3 + 2 * math.pi)

    me.unfold("Start, fix or bound")
    me.toggle("From my start only")
    assert me.result()["b"] == approx(1.45786, abs=1e-5)
    me.step("Slide the start of a", 100)
    start = me.trace("start")
    assert start["y"] == approx(2 * np.sin(start["x"]) + start["x"] + 1)
    me.type("Start of b", 2.8)
    assert me.result()["b"] == approx(3)

    me.toggle("From my start only")
    me.type("Least b", 8)
    me.type("Most b", 9.4)
    me.type("Fix d at", 1)
    assert (me.result()["b"], me.result()["d"]) == (approx(3 + 2 * math.pi), 1)
    me.type("Formula", "a*sin(w*x) + c*x + d")
    assert (me.result()["w"], me.result()["d"]) == (approx(3), 1)


@pytest.mark.exhaustive
def test_what_is_shown_after_a_drag_depends_on_the_study_alone(visit):
    me = visit()
    me.choose("Table", EXAMPLES["aliased-sine"].title)
    me.drag((5, 7.3), (5, 3), (5, 9))
    me.settle(400)
    assert visit(url=me.page.url).result()["equation"] == me.result()["equation"]


def test_find_a_model_ranks_the_catalogue(visit):
    me = visit()
    me.choose("Table", EXAMPLES["noisy-parabola"].title)
    me.step("Degree", -1)
    me.press("Find a model")
    cards = me.page.locator(".candidates button")
    gaps = [float(text.split("ΔAICc ")[1].split(",")[0]) for text in cards.all_inner_texts()]
    assert len(gaps) > 10
    assert gaps == sorted(gaps)
    assert cards.first.inner_text().startswith("Parabola")
    me.press("Parabola", exact=False)
    assert me.result()["c2"] == approx(0.53469996)


@pytest.mark.exhaustive
@pytest.mark.beyond_ci
def test_the_traps(visit, tmp_path):
    me = visit()
    me.unfold("Error bars")
    for case in TRAPS.values():
        me.choose("Table", EXAMPLES["falling-object"].title)
        me.upload(trap_file(case, tmp_path))
        me.choose("Model", "Own formula")
        if me.field("Formula").input_value() != case["formula"]:
            me.type("Formula", case["formula"])
        if "sigma" in case:
            me.choose("Error bars on y", "sigma")
        if case["norm"] == "l1":
            me.toggle("Least absolute")
        assert MUST_SAY.get(case["id"], "") in me.text("answer"), case["id"]
        shown = next(iter(me.results().values()))
        for name, value in case["expect"].get("params", {}).items():
            assert shown[name] == approx(value, rel=1e-6, abs=1e-25), case["id"]


@pytest.mark.exhaustive
def test_published_fits_by_filter_and_by_group(visit, reference):
    published = [
        case for case in json.loads((reference / "classic" / "published.json").read_text()) if "formula" in case
    ]
    me = visit()
    me.unfold("Error bars")
    me.upload(reference / "classic" / "puromycin.csv")
    me.choose("Model", "Own formula")
    me.type("Formula", published[0]["formula"])
    me.choose("One fit for each", "state")
    found = [[row["Vm"], row["K"]] for row in me.results().values()]
    assert found == [approx(case["published"], rel=3e-4) for case in published[:2]]

    me.upload(reference / "classic" / "dnase.csv")
    me.choose("Filter rows by", "Run")
    me.choose("Model", "Own formula")
    me.type("Formula", published[2]["formula"])
    assert [me.result()[name] for name in published[2]["parameters"]] == approx(published[2]["published"], rel=3e-4)


def test_several_predictors_are_drawn_as_observed_against_fitted(visit, tmp_path):
    a, b, noise = np.random.default_rng(2).normal(size=(3, 20)).round(3)
    y = (1 + 2 * a - 3 * b + noise / 10).round(3)
    np.savetxt(tmp_path / "air.csv", np.c_[a, y, b], "%g", ",", header="Air flow,loss,acid", comments="")
    me = visit()
    me.upload(tmp_path / "air.csv")
    me.unfold("Error bars")
    me.choose("More predictors", "acid")
    design = np.c_[np.ones(20), a, b]
    expected = np.linalg.lstsq(design, y)[0]
    assert [me.result()[f"c{j}"] for j in range(3)] == approx(expected)
    assert me.trace("points")["x"] == approx(design @ expected)
    me.page.keyboard.press("Escape")
    me.choose("Model", "Own formula")
    assert me.result()["c2"] == approx(expected[2])
