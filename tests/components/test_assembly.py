"""Peaks and breaks that are added, dragged, pinned and removed in the page."""

from functools import cache

import numpy as np
import pandas as pd
from pytest import approx  # noqa: PT013
from scipy.optimize import curve_fit

import leastwise as lw
from leastwise.components.context import Effort
from leastwise.report.printing.figure import print_figure
from leastwise.study.edits.choices import choose_filter
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.presets import typed_study
from leastwise.study.run import run_study
from leastwise.study.tables import adopt, describe
from tests.pages import see
from tests.studies import report_of

X = np.linspace(0, 100, 101)


def gaussians(x, c0, c1, *peaks):
    triples = np.reshape(peaks, (-1, 3))
    return c0 + c1 * x + sum(height * 2 ** (-4 * ((x - centre) / width) ** 2) for height, centre, width in triples)


TRUTH = 1, 0.01, 3, 20, 6, 10, 50, 8, 6, 75, 10
Y = gaussians(X, *TRUTH) + np.random.default_rng(0).normal(0, 0.05, len(X))


class Page:
    def __init__(self, study):
        self.link, self.session = encode(study), {}

    def do(self, *edits, **request):
        self.seen = see("/", *edits, link=self.link, session=self.session, **request)
        self.link, self.session, self.study = self.seen.link, self.seen.session, decode(self.seen.link, Study)
        if not request:  # An edit must not leave the results from before it on show.
            assert self.seen.panels["results"] == see("/", link=self.link).panels["results"]
        return self

    @property
    def params(self):
        return run_study(self.study).focus.result.params

    def trace(self, uid):
        return next((each for each in self.seen.figures["plot"]["data"] if each["uid"] == uid), None)


@cache
def two_peaks():
    return typed_study({"x": X, "y": Y}).with_fit(model="peaks(2, gaussian)").with_view(derived="r = area2/area1")


def test_an_added_peak_settles_and_named_quantities_keep_to_their_peaks():
    page = Page(two_peaks()).do(("add-part", 21.5))
    best, _ = curve_fit(gaussians, X, Y, TRUTH)
    assert [page.params[f"{name}{k}"] for k in "123" for name in ("height", "centre", "fwhm")] == approx(best[2:], 1e-4)
    assert (page.study.fit.fixed, page.study.view.derived) == ({}, "r = area3/area2")
    assert page.trace("handles")["y"] == approx(best[0] + best[1] * best[3::3] + best[2::3], 1e-4)
    page.do(("pin-part", 2), ("remove-part", 1))
    assert page.study.fit.fixed == {"centre2": approx(best[9], 1e-4)}
    assert page.study.view.derived == "r = area2/former_area2"


def test_a_peak_follows_a_drag_and_stays_where_it_is_put():
    page = Page(two_peaks()).do()
    for x in (55, 35, 22):
        assert page.do(("move-part", [[0, False], x, False]), effort=Effort.MOVE).trace("handles")["x"][0] == x
    page.do(("move-part", [[0, False], 22, True]))
    # A search would take it back to the far greater peak at 50.
    assert page.params["centre1"] == approx(22, abs=3)
    page.do(("move-part", [[0, True], 200, True]))
    assert (page.study.fit.fixed, page.trace("handles")["marker"]["symbol"]) == ({"centre2": 100}, ["circle", "square"])
    assert Page(two_peaks()).do(("pin-part", 0), ("pin-part", 0), ("search-again", None)).link == encode(two_peaks())


def test_a_row_holds_bounds_shares_and_reshapes():
    page = Page(two_peaks()).do(("type-part", [[1, "width", "held"], "9"]), ("part-width", [0, "2"]))
    assert (page.study.fit.fixed, "fwhm2" in page.params) == ({"fwhm1": 9}, False)
    page.do(("part-shape", [1, "lorentzian"]), ("type-part", [[0, "place", "most"], "49"]), ("peak-baseline", "0"))
    assert page.study.fit.model == "peaks(2, gaussian, lorentzian, baseline=0, same_width=all)"
    assert page.params["centre1"] == approx(49)
    assert "as wide as all" in page.seen.panels["assembly"]
    assert "centre ≤ 49" in page.seen.panels["assembly"]
    link = page.link
    for edit, refusal in [
        (("type-part", [[0, "place", "held"], "60"]), "outside its bounds"),
        (("type-part", [[0, "width", "held"], "-1"]), "above 0"),
        (("add-part-at", [None, "500"]), "run from 0 to 100"),
    ]:
        refused = see("/", edit, link=link)
        assert (refused.link, refusal in refused.panels["assembly"]) == (link, True)


def test_a_click_is_for_peaks_only_while_their_tool_is_on():
    def grip(*edits):
        return Page(two_peaks()).do(*edits).seen.controls["plot"]["data-points"]

    assert [grip(), grip(("point-tool", 1)), grip(("model", "poly"))] == ["parts", "drag", "drag"]


def test_the_exported_figure_has_the_components():
    report = report_of(two_peaks())
    traces, found = {each["uid"]: each for each in print_figure(report)["data"]}, report.focus.result.params
    x, y = (np.array_split(traces["part1"][axis], 2)[0] for axis in "xy")
    assert y == approx(gaussians(x, *(found[name] for name in ("c0", "c1", "height2", "centre2", "fwhm2"))))
    assert traces["baseline"]["y"] == approx(found["c0"] + found["c1"] * traces["baseline"]["x"])
    assert (traces["numbers"]["text"], "handles" in traces) == (["1", "2"], False)
    assert (traces["numbers"]["y"] > report.focus.result.predict(traces["numbers"]["x"])).all()
    none = print_figure(report_of(two_peaks().with_fit(model="peaks(0)")))
    assert [len(each["y"]) for each in none["data"] if each["uid"] == "numbers"] == [0]


def test_a_pin_keeps_its_digits_among_x_that_span_decades():
    x = np.geomspace(1e-8, 1, 33)
    page = Page(typed_study({"x": x, "y": (x > 4e-7) + np.sin(np.arange(33)) / 99}).with_fit(model="levels(2)"))
    assert x[6] < page.do(("pin-part", 0)).study.fit.fixed["break1"] < x[7]


def test_breaks_among_dates():
    days = np.arange(60)
    y = np.interp(days, [0, 20, 40, 59], [0, 20, 18, 30]) + np.random.default_rng(1).normal(0, 0.1, 60)
    table = lw.Table(pd.DataFrame({"day": np.datetime64("2024-01-01", "us") + days.astype("timedelta64[D]"), "y": y}))
    study = adopt(Study(source=describe(table), x=("day",), y="y"), table).with_fit(model="segments(1)")
    day = 864e5
    first = np.datetime64("2024-01-01", "ms").astype(float)
    page = Page(study).do(("add-part", first + 17 * day))
    page.do(("add-part-at", [None, "2024-02-09"]))
    assert page.params["break2"] == approx(40, abs=1.5)
    page.do(("move-part", [[0, False], first + 8 * day + 1234, True]))
    assert (page.study.fit.fixed["break1"], page.trace("handles")["x"][0][:10]) == (8, "2024-01-09")
    assert "The break would slide away from 2024-01-09, so it is pinned." in page.seen.panels["notice"]
    page.do(("type-part", [[1, "place", "held"], "2024-02-10"]), ("move-part", [[0, True], first + 55 * day, True]))
    assert page.study.fit.fixed == {"break1": 37.5, "break2": 40}
    assert ["break1" in page.seen.panels["parameters"], "slope1" in page.seen.panels["parameters"]] == [False, True]
    assert page.do(("time-unit", "hour")).study.fit.fixed == {"break1": 900, "break2": 960}
    later = choose_filter(page.study, table, [("day", {"low": "2024-01-03"})])
    assert later.fit.fixed == {"break1": 852, "break2": 912}


def test_a_break_that_is_fixed_across_dated_series_shows_its_date():
    days = np.datetime64("2024-01-01", "us") + np.tile(np.arange(12), 2).astype("timedelta64[D]")
    table = lw.Table(pd.DataFrame({"day": days, "y": np.sin(range(24)), "shop": pd.Categorical([*"ab"]).repeat(12)}))
    study = adopt(Study(source=describe(table), x=("day",), y="y", group="shop"), table)
    seen = see("/", link=encode(study.with_fit(model="levels(2)", fixed={"break1": 5})))
    assert "<td>2024-01-06</td>" in seen.panels["sharing"]


def test_the_handles_of_close_breaks_do_not_cover_each_other_on_a_phone():
    study = typed_study({"x": X, "y": np.interp(X, [0, 20, 70, 74, 100], [0, 20, 10, 30, 25])})
    handles = Page(study.with_fit(model="segments(4)")).do(theme={"narrow": True}).trace("handles")
    far, first, second = handles["y"]
    assert handles["x"] == approx([20, 70, 74])
    assert far == first
    assert first - second > 30 * 17 / 170  # The height of a handle, in the shortest plot that a phone has.
