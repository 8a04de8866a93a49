"""The answer against the window, in the page, the exports and the command line."""

import io
import json
import runpy
import zipfile

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.cli import main
from leastwise.components.context import Effort
from leastwise.report.exports.registry import export
from leastwise.report.figures.windows import windows_figure
from leastwise.report.report import Report
from leastwise.report.theme import Theme
from leastwise.study import windows
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.tables import adopt, describe
from tests.pages import see

YEARS = np.arange(1990, 2020)
WOBBLE = 0.002 * np.random.default_rng(3).normal(size=30)
PEOPLE = {"<b>Rising": np.exp(0.02 * (YEARS - 1990) + WOBBLE), "Turning": np.exp(WOBBLE - 3e-4 * (YEARS - 2010) ** 2)}
FRAME = pd.concat(pd.DataFrame({"Land": land, "Year": YEARS, "People": y}) for land, y in PEOPLE.items())
TABLE = lw.Table(FRAME.reset_index(drop=True).astype({"Land": "category", "Year": float}))
STUDY = Study(source=describe(TABLE), x=("Year",), y="People", group="Land")
STUDY = STUDY.with_fit(model="exponential", linearize=True, window=(1995, 2018)).with_view(at_x=2030)


@pytest.fixture(autouse=True)
def _little_work(monkeypatch):
    monkeypatch.setattr(windows, "WORK", 100)


def lines(figure):
    return [trace for trace in figure["data"] if "customdata" in trace]


def test_each_window_has_the_numbers_that_the_workbench_gives_it():
    study = STUDY.with_view(sweep={}, level=0.9).replace(excluded=[20])
    table = pd.read_csv(io.BytesIO(export(Report(study, TABLE), "sweep")[1]))
    assert set(table["end"]) == {2018}
    for _, row in table.dropna(subset="b_low")[::3].iterrows():
        report = Report(study.with_fit(window=(row["start"], 2018)), TABLE)
        (each,) = [each for each in report.fitted if each.label == row["fit"]]
        assert (row["rows"], row["interval"]) == (each.result.n, each.intervals.method)
        for name, found in [("b", each.intervals.params["b"]), ("forecast", each.predictions[0].estimates[0])]:
            assert row[[name, f"{name}_low", f"{name}_high"]].tolist() == approx([found.value, found.low, found.high])


def test_the_page_opens_the_picture_and_a_click_sets_the_window():
    closed = see("/", link=encode(adopt(STUDY.with_view(at_x=None), TABLE)), effort=Effort.FULL)
    assert "windows" not in closed.figures
    assert "Halves in" not in closed.panels["results"]
    opened = see("/", ("windows", True), link=closed.link)
    assert (len(lines(opened.figures["windows"])), opened.has_slow_work) == (2, True)

    seen = see("/", ("windows-of", "doubling_time"), link=opened.link, effort=Effort.FULL)
    figure = seen.figures["windows"]
    rising, turning = lines(figure)
    assert seen.controls["windows-of"]["value"] == "growth_rate"
    assert "so the rate is plotted" in seen.panels["windows-notes"]
    assert 'data-copy="Fit\tRange of x\tRows\t' in seen.panels["windows-notes"]
    assert figure["layout"]["shapes"][0]["x0"] == 1995
    assert turning["y"][15] == approx(np.polyfit(YEARS[15:-1], np.log(PEOPLE["Turning"][15:-1]), 1)[0])
    assert ("doubles in" in turning["text"][0], "halves in" in turning["text"][15]) == (True, True)
    assert rising["text"][0].startswith("&lt;b&gt;Rising, from 1990")
    curves = [trace for trace in seen.figures["plot"]["data"] if trace.get("name") == "Turning" and "line" in trace]
    assert turning["line"]["color"] == curves[0]["line"]["color"] != rising["line"]["color"]

    clicked = see("/", ("windows-pick", turning["customdata"][15].tolist()), link=seen.link)
    assert decode(clicked.link, Study).fit.window == (2005, 2018)
    assert "Halves in" in clicked.panels["results"]


def test_a_moving_window_among_dates():
    days = pd.date_range("2024-03-01", periods=30)
    table = lw.Table(pd.DataFrame({"day": days, "y": PEOPLE["Turning"]}))
    study = Study(source=describe(table), x=("day",), y="y", time_unit="week")
    edits = [("windows", True), ("windows-vary", "moving"), ("windows-width", "1")]
    seen = see("/", *edits, link=encode(adopt(study, table)), effort=Effort.FULL)
    (line,) = lines(seen.figures["windows"])
    assert line["x"][2].startswith("2024-03-06T12")
    clicked = see("/", ("windows-pick", line["customdata"][2].tolist()), link=seen.link)
    result = Report(decode(clicked.link, Study), table).focus.result
    assert (result.n, result.params["c1"]) == (8, approx(line["y"][2]))
    too_wide = see("/", ("windows-width", "9"), link=seen.link, effort=Effort.FULL)
    assert "wider than the data" in too_wide.figures["windows"]["layout"]["annotations"][0]["text"]


def test_a_slow_fit_takes_few_windows_and_one_that_fails_is_a_gap(monkeypatch):
    monkeypatch.setattr(windows, "WORK", 10)
    study = STUDY.replace(
        group=None, where=[("Land", "Turning")], changes=[{"row": 40, "column": "People", "value": 0}]
    )
    sweep = Report(study.with_view(sweep={"of": "b"}), TABLE).windows
    (line,) = lines(windows_figure(sweep, Theme()))
    assert len(line["y"]) == windows.FEWEST_WINDOWS
    assert np.isnan(line["y"]).tolist() == [start <= 1999 or start == 2018 for start, _ in line["customdata"]]
    assert "12 of the 29 possible" in sweep.notes[0]
    assert "y ≤ 0 in row 40" in sweep.notes[1]


def test_series_that_share_a_parameter_are_fitted_together_in_each_window():
    study = STUDY.with_fit(model="poly1", linearize=False, shared=["c1"], window=(None, 2001))
    sweep = Report(study.with_view(sweep={"of": "c1"}), TABLE).windows
    # Series on the same x share the mean of their own slopes.
    mean = sum(PEOPLE.values()) / 2
    slopes = [np.polyfit(YEARS[start:12], mean[start:12], 1)[0] for start in range(11)]
    for line in lines(windows_figure(sweep, Theme())):
        assert line["y"][:11] == approx(slopes)
    assert len(sweep.curves) == 2


def test_the_command_line(tmp_path, capsys):
    FRAME.to_csv(path := tmp_path / "people.csv", index=False)
    command = ["fit", str(path), "--x", "Year", "--y", "People", "--where", "Land=Turning", "--sweep", "end"]
    saved = {kind: tmp_path / name for kind, name in [("sweep", "w.csv"), ("workbook", "w.xlsx"), ("report", "w.html")]}
    main([*command, "--json", *(f"--save-{kind}={path}" for kind, path in saved.items())])
    slopes = [np.polyfit(YEARS[:end], PEOPLE["Turning"][:end], 1)[0] for end in range(2, 31)]
    listed = pd.DataFrame(json.loads(capsys.readouterr().out)["window_sweep"]["windows"])
    for table in (listed, pd.read_csv(saved["sweep"]), lw.read_table(saved["workbook"], sheet="Ranges").frame):
        assert table["c1"][1:].tolist() == approx(slopes)
    assert ">up to 2019</td>" in saved["report"].read_text("utf-8")
    main(command)
    assert f"{slopes[-1]:.7g}" in capsys.readouterr().out.partition("up to 2019")[2]
    with pytest.raises(SystemExit):
        main([*command, "--sweep-of", "b"])
    assert "takes c0 and c1" in capsys.readouterr().err


def test_windows_too_short_to_show_the_correlation_of_the_others_have_no_band(monkeypatch):
    monkeypatch.setattr(windows, "WORK", 1000)
    study = STUDY.replace(where=[("Land", "Turning")]).with_view(sweep={})
    sweep = Report(study, TABLE).windows
    (curve,) = sweep.curves
    table, low = sweep.table(curve), curve.numbers("b")[2]
    assert table["b_low"][table["rows"].between(3, 6)].notna().sum() == 4
    assert np.isnan(low[table["rows"] <= 6]).all()
    assert low[table["rows"] > 15] == approx(table["b_low"][table["rows"] > 15])
    assert "too few rows" in sweep.notes[-1]


@pytest.mark.parametrize("sweep", [{}, pytest.param({"vary": "moving", "width": 9}, marks=pytest.mark.exhaustive)])
def test_the_script_fits_each_window_again_from_other_starts(sweep, tmp_path, monkeypatch):
    study = STUDY.with_view(sweep=sweep, method="classical").with_fit(model="poly1", linearize=False)
    zipfile.ZipFile(io.BytesIO(export(Report(study, TABLE), "script")[1])).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    listing = json.loads((path := tmp_path / "ranges-2.json").read_text())
    path.write_text(json.dumps([each | {"start": [1.01 * value for value in each["start"]]} for each in listing]))
    made = runpy.run_path("ranges-2.py")["table"]
    assert len(made) > 10
    for label, params in made.items():
        low, high = map(float, label.split(" to "))
        rows = (low <= YEARS) & (high >= YEARS)
        assert params["c1"] == approx(np.polyfit(YEARS[rows], PEOPLE["Turning"][rows], 1)[0], abs=1e-6)
