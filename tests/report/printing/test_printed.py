"""The files are read back as a journal's software would read them, and compared with the data."""

import io
import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.data.examples import EXAMPLES
from leastwise.report.printing.figure import print_figure
from leastwise.report.printing.files import study_figure_file
from leastwise.study.edits.choices import choose_x, choose_y
from leastwise.study.figure import FigureSettings
from leastwise.study.model import Study
from leastwise.study.presets import example_study
from leastwise.study.tables import describe, load_source
from tests.studies import ranges, report_of, some, studies

X, Y = np.array([1.0, 3, 10, 30, 100]), np.array([2.0, 5, 7, 12, 19])


def study_of(x=X, y=Y, **columns):
    table = lw.Table(pd.DataFrame({"x": x, "y": y, **columns}))
    return Study(source=describe(table), x=("x",), y="y", group="group" if "group" in columns else None), table


def saved(study, table=None, format="svg"):
    return study_figure_file(report_of(study, table), format)


def svg(study, table=None):
    return ElementTree.fromstring(saved(study, table).content)


def texts(root):
    return ["".join(each.itertext()) for each in root.findall(".//{*}text")]


def ticks(root, axis):
    """Each labelled tick's place, by its label."""
    groups = [each for each in root.findall(".//{*}g") if each.get("id", "").startswith(f"{axis}tick")]
    return {"".join(texts(each)[0].split()): float(each.find(".//{*}use").get(axis)) for each in groups if texts(each)}


def pixels(study, table=None):
    return np.asarray(Image.open(io.BytesIO(saved(study.with_figure(dpi=120), table, "png").content)).convert("RGB"))


def keys(study, table=None):
    return [trace for trace in print_figure(report_of(study, table))["data"] if trace["showlegend"]]


@pytest.mark.parametrize(("log", "falls"), [(False, False), (True, True)])
def test_points_can_be_read_back_off_the_ticks(log, falls):
    study, table = study_of()
    root = svg(study.with_view(log_x=log, log_y=log, reverse_x=falls), table)
    (dots,) = (uses for each in root.findall(".//{*}g") if len(uses := each.findall("{*}use")) == len(X))
    screen = np.log if log else np.asarray
    for axis, values in [("x", X), ("y", Y)]:
        marks = ticks(root, axis)
        line = np.polyfit(list(marks.values()), screen([float(label) for label in marks]), 1)
        assert np.polyval(line, [float(dot.get(axis)) for dot in dots]) == approx(screen(values), abs=1e-4)
        assert (line[0] < 0) == (axis == "y" or falls)


@pytest.mark.parametrize(
    ("x", "wanted"),
    [
        (X * 1e7, {"0", "1.0×109"}),
        (X * 1e-9, {"0", "1.0×10−7"}),
        (2e6 + X, {"2000000", "2000100"}),
        (np.datetime64("2023-11-20") + X.astype(int), {"Dec", "2024", "Feb"}),
    ],
)
def test_ticks_say_where_they_are(x, wanted):
    assert wanted <= ticks(svg(*study_of(x)), "x").keys()


def test_each_file_has_the_size_that_was_asked_for():
    study, table = study_of()
    study = study.with_view(title="A title").with_figure(width=101.6, height=50.8, dpi=200, font_size=7)
    picture = Image.open(io.BytesIO(saved(study, table, "png").content))
    assert (picture.size, picture.info["dpi"]) == ((800, 400), approx((200, 200), abs=0.01))
    root = svg(study, table)
    assert (root.get("width"), root.get("height")) == ("288pt", "144pt")
    assert "font-size: 7px" in root.findall(".//{*}text")[-1].get("style")
    document = saved(study, table, "pdf").content
    assert b"/MediaBox [ 0 0 288 144 ]" in document
    assert (b"/FontFile2" in document, b"/Type3" in document, b"/Subtype /Image" in document) == (True, False, False)


def test_a_png_that_would_fill_the_memory_is_refused():
    study, table = study_of()
    with pytest.raises(lw.InputError, match="at most 491 dpi"):
        saved(study.with_figure(width=400, height=400, dpi=1200), table, "png")


def test_text_stays_text_and_a_missing_letter_is_named():
    odd = ["$a^2$ <b>x_1</b>", "_Δμ &amp; \\frac"]
    study, table = study_of(np.tile(X, 2), np.r_[Y, 2 * Y], group=pd.Categorical(np.repeat(odd, 5)))
    study = study.with_view(title="10<sup>3</sup>\x00\U0010fffd", x_label="$ and $", y_label="<br>").with_figure(
        width=175
    )
    drawn = saved(study, table)
    assert {*odd, "10<sup>3</sup> \U0010fffd", "$ and $", "<br>"} <= set(texts(ElementTree.fromstring(drawn.content)))
    assert [note.partition(",")[0] for note in drawn.notes] == ["No installed font has “\U0010fffd”"]
    page = saved(study.with_view(title="</title><script>"), table, "html").content.decode()
    assert "<title>&lt;/title&gt;&lt;script&gt;</title>" in page


def test_long_titles_are_whole_and_within_the_sheet():
    study, table = study_of()
    title = "Growth of the cultures & <their> mass WWWW " * 5
    study = study.with_view(title=title, x_label="W" * 90, y_label=title[:80])
    assert "".join(title.split()) in "".join("".join(texts(svg(study, table))).split())
    picture = pixels(study, table)
    assert min(picture[[0, -1]].min(), picture[:, [0, -1]].min()) == 255


def test_series_differ_without_colour_and_each_has_a_band():
    study = example_study("treated-control").with_view(band="confidence").with_figure(black_and_white=True)
    control, treated, band = keys(study)
    assert control["marker"]["symbol"] != treated["marker"]["symbol"]
    assert control["line"]["dash"] != treated["line"]["dash"]
    assert band["name"] == "95% confidence band"
    assert sum(trace["uid"].startswith("confidence") for trace in print_figure(report_of(study))["data"]) == 2
    assert np.ptp(pixels(study), axis=2).max() == 0


def test_every_one_of_many_series_has_its_own_look():
    study, table = study_of(
        np.tile(X, 24), np.tile(Y, 24), group=pd.Categorical(np.arange(120) // 5).rename_categories(str)
    )
    assert len({(each["marker"]["symbol"], each["line"]["dash"]) for each in keys(study, table)}) == 24


@pytest.mark.parametrize("y", [Y, -Y])
def test_the_legend_covers_nothing(y):
    study, table = study_of(y=y)
    bare, full = pixels(study.with_figure(legend="none"), table), pixels(study, table)
    is_inked = (bare < 255).any(axis=2)
    assert (full[is_inked] == bare[is_inked]).all()
    assert (full != bare).any()


def test_the_legend_can_be_reworded_and_have_the_equation():
    study, table = study_of(y=2 * X + 1)
    study = study.with_figure(legend_text={"Data": "", "Fit": "Ohm's <law>"}, equation=True)
    assert [each["name"] for each in keys(study, table)] == ["Ohm's &lt;law&gt;<br>y = 1 + 2·x<br>R² = 1"]


def test_curves_and_bands_end_with_the_data_unless_extended():
    def reach(study):
        traces = print_figure(report_of(study, table))["data"]
        return [max(trace["x"]) for trace in traces if re.match("fit|beyond|confidence", trace["uid"])]

    study, table = study_of()
    study = study.with_view(band="confidence").with_figure(x_limits=(None, 150))
    assert reach(study) == [100, 100]
    assert reach(study.with_figure(extrapolation=True)) == reach(study.with_view(extend_to=120)) == [150, 100, 150]


def test_limits_keep_the_other_end_and_go_with_their_column():
    study, table = study_of(other=Y)
    own = print_figure(report_of(study, table))["layout"]["yaxis"]["range"]
    study = study.with_figure(y_limits=(-5, None), x_limits=(500, None))
    layout = print_figure(report_of(study, table))["layout"]
    assert list(layout["yaxis"]["range"]) == [-5, own[1]]
    assert layout["meta"]["notes"] == ["The limits of x would leave nothing to see, and are not used."]
    assert choose_y(choose_x(study, table, ["other"]), table, "x").view.figure == FigureSettings()


def test_unknowns_stand_on_the_curve():
    study, table = study_of(y=2 * X + 1)
    traces = print_figure(report_of(study.with_view(y_list="21\n41"), table))["data"]
    assert [list(each["x"]) for each in traces if each["uid"] == "unknowns0"] == [approx([10, 20])]


def test_threads_draw_the_same_file():
    study, table = study_of()
    with ThreadPoolExecutor(3) as pool:
        first, _, again = pool.map(lambda size: saved(study.with_figure(font_size=size), table), [8, 12, 8])
    assert first == again


@pytest.mark.exhaustive
def test_a_million_points_make_a_small_file():
    rng = np.random.default_rng(0)
    drawn = saved(*study_of(rng.random(10**6), rng.normal(size=10**6)), "pdf")
    assert len(drawn.content) < 500_000
    assert "of 1,000,000 points" in drawn.notes[0]


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_prints_in_black_and_white(name):
    study = example_study(name).with_figure(black_and_white=True, residuals=True, equation=True)
    picture = pixels(study, load_source(study.source))
    assert b'<main aria-label="' in saved(study, format="html").content
    assert np.ptp(picture, axis=2).max() == 0
    assert min(picture[[0, -1]].min(), picture[:, [0, -1]].min()) == 255


@pytest.mark.parametrize("plot", ["sweep", "trend"])
def test_a_sweep_or_a_trend_has_its_own_titles_and_limits(plot):
    x, group = np.tile(np.arange(12.0), 3), np.repeat([1.0, 2, 4], 12)
    study, table = study_of(x, group * x + np.sin(x * x), group=group)
    study = study.with_view(sweep={}, y_label="Mass").with_figure(x_limits=(5, 6))
    assert study.with_figure(plot=plot).view.figure.x_limits == (None, None)
    study = study.with_figure(plot=plot, x_title="From <when>", y_title="Rate", x_limits=(0, 9), y_limits=(-7, None))
    layout = print_figure(report_of(study, table))["layout"]
    assert (list(layout["xaxis"]["range"]), layout["yaxis"]["range"][0]) == ([0, 9], -7)
    assert {"From <when>", "Rate"} <= set(texts(svg(study, table)))


def test_an_unknown_beyond_the_axes_is_noted():
    study, table = study_of()
    (note,) = saved(study.with_view(y_list="10\n50"), table).notes
    assert "leaves out 1 unknown" in note


FIGURES = some(
    FigureSettings,
    plot=st.sampled_from(["sweep", "trend"]),
    width=st.floats(40, 400),
    height=st.floats(30, 400),
    font_size=st.floats(4, 36),
    marker=st.sampled_from(["diamond", "none"]),
    legend=st.sampled_from(["right", "above", "top-left", "none"]),
    x_limits=ranges.filter(lambda ends: None in ends or ends[0] < ends[1]),
    y_limits=ranges.filter(lambda ends: None in ends or ends[0] < ends[1]),
    **dict.fromkeys(["residuals", "extrapolation", "equation", "grid", "black_and_white"], st.just(True)),
)


@pytest.mark.exhaustive
@settings(max_examples=40, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(studies(), FIGURES, st.sampled_from(["fitted", "contour", "3d"]))
def test_any_study_is_printed_or_refused(study, figure, surface):
    try:
        drawn = saved(study.with_view(figure=figure, surface=surface))
    except lw.InputError:
        return
    assert float(ElementTree.fromstring(drawn.content).get("width")[:-2]) == approx(figure.width * 72 / 25.4)


def test_unicode_superscripts_and_subscripts_have_their_letters():
    study, table = study_of()
    raised, lowered = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱ", "₀₁₂₃₄₅₆₇₈₉₊₋ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ"
    drawn = saved(study.with_view(x_label=lowered, y_label=raised), table)
    assert ({raised, lowered} <= set(texts(ElementTree.fromstring(drawn.content))), drawn.notes) == (True, ())
