"""An example on the command line is what the workbench shows, until flags choose other points."""

import pytest

from leastwise.data.examples import EXAMPLES
from leastwise.study.fit import Fit
from leastwise.study.presets import example_study
from leastwise.terminal.flags import add_flags, build_study
from leastwise.terminal.running import Parser

RELEASED = [*list(EXAMPLES)[:6], "world-population"]


def study_of(name, *flags):
    add_flags(parser := Parser("fit", ""))
    return build_study(parser.parse_args([f"example:{name}", *flags]))[0]


def test_an_example_opens_as_in_the_workbench():
    for name in EXAMPLES.keys() - RELEASED:
        assert study_of(name) == example_study(name)


def test_flags_change_what_an_example_has_set_up():
    study = study_of("treated-control", "--model", "hill")
    assert (study.group, study.fit.model) == ("Series", "hill")


@pytest.mark.parametrize("words", [*([name] for name in RELEASED), ["treated-control", "--y", "Control 1"]])
def test_a_released_example_or_a_choice_of_columns_starts_from_the_bare_table(words):
    study = study_of(*words)
    assert (study.fits, study.group) == ((Fit(),), None)
