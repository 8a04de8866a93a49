"""Each plot's words, against the numbers that they should tell."""

import re

import numpy as np
import pytest

from leastwise.components.lessons.course import LESSONS
from leastwise.report.figures.parts import axis, curve, figure, markers, message_figure
from leastwise.report.figures.summary import figure_summary
from leastwise.report.theme import BLUE, Theme
from leastwise.study.link import encode
from leastwise.study.presets import example_study
from tests.pages import see

THEME = Theme()


def summary(*traces, **across):
    return figure_summary(figure(list(traces), THEME, xaxis=axis("t", THEME, **across), yaxis=axis("h & m", THEME)))


def words(seen, plot="plot"):
    return seen.controls[f"{plot}-words"]["aria-label"]


def test_the_opening_plot_tells_its_points_and_its_lines():
    told = words(see("/", ("toggle", 10)))
    assert "9 points drawn, with x from 1 to 9 and y from 0.2 to 2.3. Left out: 1 point drawn, with x 10" in told
    ends = np.polyval(np.polyfit(range(1, 10), [0.2, 0.5, 0.3, 0.5, 1.0, 1.5, 1.8, 2.0, 2.3], 1), [1, 9])
    found = re.search(r"Least squares[^.]* rises from (\S+) at 1 to (\S+) at 9\.", told.replace("−", "-"))
    assert [float(each) for each in found.groups()] == pytest.approx(ends, rel=5e-3)


def test_a_curve_tells_its_top_and_only_what_is_in_view():
    x = np.linspace(0, 4, 41)
    arch = curve(x, x * (4 - x), BLUE, THEME, "Arch")
    assert summary(arch) == "h & m against t. Arch runs from 0 at 0 to 0 at 4; its highest is 4 at 2."
    assert summary(arch, range=[3, 5]).endswith("Arch falls from 3 at 3 to 0 at 4.")
    assert summary(arch, range=[5, 6]) == "h & m against t."


@pytest.mark.parametrize(
    ("x", "across", "told"),
    [
        ([1950, 2021], {}, "t from 1950 to 2021"),
        (["2024-03-01T00:00:00.000000", "2024-05-02T00:00:00.000000"], {"type": "date"}, "2024-03-01 to 2024-05-02"),
        ([1, 2], {"tickvals": [1, 2], "ticktext": ["A1", "B7"]}, "t from A1 to B7"),
    ],
)
def test_places_are_told_as_the_axis_shows_them(x, across, told):
    assert told in summary(markers(x, [1, 2], "red", THEME), **across)


def test_a_message_in_place_of_a_plot_is_read_out():
    assert figure_summary(message_figure("x < 0 " * 20, THEME)) == ("x < 0 " * 20).strip()


def test_a_move_does_without_words():
    assert "plot-words" not in see("/", ("degree", 2), effort=0).controls


@pytest.mark.parametrize("name", LESSONS)
def test_every_plot_of_a_lesson_has_numbers_or_is_a_map(name):
    seen = see(f"/lessons/{name}")
    assert all(re.search(r"against .*(\d|contour map)", words(seen, plot)) for plot in seen.figures)


@pytest.mark.parametrize(("surface", "told"), [("contour", "A contour map"), ("3d", "A surface of")])
def test_a_surface(surface, told):
    assert told in words(see("/", link=encode(example_study("yield").with_view(surface=surface))))
