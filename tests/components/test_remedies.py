"""A remark's button does what the remark advises, and so do the flags that the text names."""

import html
import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from leastwise.cli import main
from leastwise.study.link import encode
from leastwise.study.presets import example_study, typed_study
from tests.pages import see

X = np.linspace(1, 10, 60)
NOISE = np.random.default_rng(5).normal(size=60)
CASES = {
    "Let the scatter grow": ((X - 0.5) * (1 + NOISE / 10), {}, "scatter grows"),
    "Use that model": (X**2 / 2 + NOISE, {}, "residuals curve"),
    "Treat them as relative": (X + NOISE, {"sigma": 0.2}, "error bars say"),
}


def buttons(seen):
    found = re.findall(r'data-edit="remedy" data-value="(.*?)">(.*?)<', seen.panels["notes"])
    return {label: json.loads(html.unescape(value)) for value, label in found}


@pytest.mark.parametrize("label", CASES)
def test_a_button_ends_its_remark(label):
    y, fields, words = CASES[label]
    before = see("/", link=encode(typed_study({"x": X, "y": y}).replace(**fields)))
    after = see("/", ("remedy", buttons(before)[label]), link=before.link)
    assert words in before.panels["notes"]
    assert (after.problem, words in after.panels["notes"]) == ("", False)


@pytest.mark.parametrize("label", CASES)
def test_the_named_flags_end_the_remark(label, tmp_path, capsys):
    y, fields, words = CASES[label]
    pd.DataFrame({"x": X, "y": y}).to_csv(file := tmp_path / "points.csv", index=False)
    command = ["fit", str(file), "--check", *(f"--{name}-value={value}" for name, value in fields.items())]
    main(command)
    main([*command, *shlex.split(re.search(f"{label}: (.*)", capsys.readouterr().out)[1])])
    assert words not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("example", "offered"), [("brunton-kutz-outlier", ["Fit robustly"]), ("cooling", ["Fit by least absolute"])]
)
def test_outliers_have_one_box_which_offers_no_loss_that_is_on(example, offered):
    seen = see("/", link=encode(example_study(example)))
    assert (
        len(re.findall(r'class="remark">[^<]*(?:outlier|far from)', seen.panels["notes"])),
        list(buttons(seen)),
    ) == (1, offered)
    assert 'data-edit="leave-out"' in seen.panels["notes"]
