"""Named quantities on the page and the command line."""

import html
import json
import re

import pytest
from pytest import approx  # noqa: PT013

from leastwise.cli import main
from leastwise.study.fit import Fit
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.presets import example_study
from tests.pages import see

TWO_MODELS = example_study("gas-turbine").replace(fits=[Fit(), Fit(model="power", id=1)])


def refusals(seen):
    return [html.unescape(text) for text in re.findall(r'role="alert">(.*?)</p>', seen.panels["quantities"])]


def test_the_results_lead_to_the_fields_and_show_what_is_typed():
    assert "<input" not in see("/").panels["quantities"]
    assert "slope, intercept" in see("/", ("define", None)).panels["quantities"]
    edits = ("quantity", [0, "a (m) = 2*b"]), ("quantity", [1, "b = slope"]), ("add-quantity", "AUC = area(1, 10)")
    seen = see("/", *edits, session={"tab": "uncertainty"})
    assert (seen.panels["results"].count('data-name="AUC"'), refusals(seen)) == (3, [])
    assert re.search(r"(?s)<b>a</b> <span class=.unit.>\(m\).*>0\.52\d ± 0\.0\d\d<", seen.panels["results"])
    assert "a (m)" in seen.panels["intervals"]
    assert re.search(r"= 0\.52\d ± 0\.0\d\d m ", seen.panels["quantities"])
    seen = see("/", ("remove-quantity", 1), link=seen.link)
    assert decode(seen.link, Study).view.definitions == ["a (m) = 2*b", "AUC = area(1, 10)"]
    assert refusals(seen)[0].startswith("b is not a parameter")


def test_a_quantity_that_one_curve_lacks_names_that_curve():
    seen = see("/", ("quantity", [0, "<i>k = 1/slope"]), ("quantity", [0, "k = 1/slope"]), link=encode(TWO_MODELS))
    (refusal,) = refusals(seen)
    assert refusal.startswith("Power law: This curve is not a line")
    assert seen.panels["results"].count('data-name="k"') == 1


def test_the_command_line_refuses_only_what_no_curve_has(capsys):
    words = ["fit", "example:gas-turbine", "--model=poly1", "--model=power", "--derive=k=1/slope", "--json"]
    main([*words, "--derive", "twice = 2*k"])
    line, power = json.loads(capsys.readouterr().out)["fits"]
    assert [each["value"] * line["params"]["c1"] for each in line["quantities"]] == approx([1, 2])
    assert line["derived"]["estimates"][0]["low"] == line["quantities"][1]["low"]
    assert "not a line" in power["quantities"][0]["problem"]
    with pytest.raises(SystemExit):
        main([*words, "--derive", "twice = 2*kk"])
    assert "twice: kk is not a parameter" in capsys.readouterr().err
