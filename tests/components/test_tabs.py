"""Which tabs and tools the workbench offers, and what its folds say while they are closed."""

import io

import pytest

from leastwise.components.context import Effort
from leastwise.study.link import encode
from leastwise.study.presets import example_study, typed_study
from leastwise.study.tables import table_store
from tests.pages import see

PHONE = {"theme": {"narrow": True}}


def open_tab(seen):
    return seen.controls["tab"]["className"].rpartition("shows-")[2]


def test_only_a_phone_has_the_answer_as_a_tab():
    assert (open_tab(see("/")), open_tab(see("/", **PHONE))) == ("setup", "answer")
    assert open_tab(see("/", ("tab", "answer"))) == "setup"


@pytest.mark.parametrize(("header", "tab"), [(b"mass,time", "setup"), (b"x,y", "answer")])
def test_a_phone_turns_to_the_set_up_for_a_file_with_other_columns(header, tab):
    upload = table_store().save_file(io.BytesIO(header + b"\n1,2\n2,5\n3,6\n"), "new.csv")
    assert open_tab(see("/", ("open", {"upload": upload, "name": "new.csv"}), effort=Effort.FULL, **PHONE)) == tab


@pytest.mark.parametrize("tab", ["answer", "setup"])
@pytest.mark.parametrize("narrow", [False, True])
def test_the_answer_follows_a_control_wherever_it_is_in_sight(tab, narrow):
    moving, resting = (
        see("/", ("degree", 3), session={"tab": tab}, theme={"narrow": narrow}, effort=effort).panels
        for effort in (Effort.MOVE, Effort.REST)
    )
    assert {"c3" in (each.get("results") or "") for each in (moving, resting)} == {tab == "answer" or not narrow}
    assert ("x³" in moving["legend"]) == narrow


def test_on_a_phone_the_checks_wait_for_their_tab_but_a_fault_does_not():
    study = example_study("brunton-kutz-outlier")
    hidden, opened = (see("/", ("tab", tab), link=encode(study), **PHONE).panels for tab in ("setup", "answer"))
    assert (hidden["faults"], hidden["notes"]) == (None, None)
    assert "⚠" in opened["faults"]
    assert "Fit robustly" in opened["notes"]
    loose = encode(study.with_fit(model="a*b*x", norms=("2",)))
    assert "fault" in see("/", ("tab", "setup"), link=loose, **PHONE).panels["faults"]


def test_a_hidden_answer_is_worked_out_if_it_has_a_failure_or_nothing_stands_in_for_it():
    failing = example_study().with_fit(model="poly3", window=(1, 2))
    assert "refusal" in see("/", link=encode(failing), session={"tab": "setup"}, **PHONE).panels["results"]
    groups = encode(example_study("treated-control"))
    assert "estimates" in see("/", link=groups, session={"tab": "setup"}, **PHONE).panels["results"]


def test_a_tab_in_a_group_keeps_its_own_name():
    seen = see("/", session={"tab": "checks"})
    assert seen.controls["tab"]["value"] == seen.controls["open-panel"]["value"] == "uncertainty"
    assert "qq" in seen.figures
    assert "intervals" not in seen.panels


def test_a_surface_is_offered_nothing_that_needs_one_x():
    link = encode(example_study("yield"))
    for tab in ("predict", "unknowns", "find"):
        assert open_tab(see("/", link=link, session={"tab": tab})) == "setup"
    seen = see("/", ("tab", "compare"), link=link)
    assert "Compare" in seen.panels["subtabs"]
    assert "Find a model" not in seen.panels["subtabs"]
    assert seen.controls["when-predict-offered"]["hidden"]


def test_the_tab_of_ranges_comes_and_goes_with_the_sweep():
    opened = see("/", ("windows", True))
    assert open_tab(opened) == open_tab(see("/", link=opened.link)) == "windows"
    assert open_tab(see("/", ("windows", False), link=opened.link, session=opened.session, **PHONE)) == "setup"


@pytest.mark.parametrize(
    ("name", "unit", "offered"),
    [("Dose", "", False), ("T", "K", False), ("x", "mm", False), ("Age", "days", True), ("fiscal_year", "", True)],
)
def test_only_a_time_gets_a_backtest(name, unit, offered):
    study = typed_study({name: list(range(8)), "y": [1, 3, 2, 5, 4, 7, 9, 8]})
    seen = see("/", ("unit", [name, unit]), ("tab", "compare"), link=encode(study), effort=Effort.FULL)
    assert ("backtest-text" in seen.panels) == offered


@pytest.mark.parametrize(
    ("changes", "tools"),
    [
        ({"fits": [{"model": "poly2"}]}, {"backtest-text", "sweep-text"}),
        ({"fits": [{"model": "exponential"}]}, {"backtest-text"}),
        ({"fits": [{"model": "hill"}]}, set()),
        ({"fits": [{"model": "exponential"}], "bins": {"width": 2}, "y": "x"}, set()),
    ],
)
def test_doses_and_histograms_get_no_backtest_and_only_a_polynomial_has_a_degree(changes, tools):
    study = typed_study({"x": list(range(1, 9)), "y": [1, 3, 2, 5, 4, 7, 9, 8]}).replace(**changes)
    panels = see("/", ("tab", "compare"), link=encode(study)).panels
    assert panels.keys() & {"scores", "backtest-text", "sweep-text"} == {"scores", *tools}


def test_a_closed_fold_names_the_settings_that_are_in_force():
    assert see("/").controls["columns-in-force"]["children"] == ""
    study = example_study().replace(sigma=0.5).with_fit(model="a*x^b + c", fixed={"c": 0}, bounds={"b": (0, 2)})
    said = see("/", link=encode(study)).controls
    assert said["columns-in-force"]["children"] == "error bars on y: 0.5"
    assert said["parameters-in-force"]["children"] == "c fixed; b bounded"
