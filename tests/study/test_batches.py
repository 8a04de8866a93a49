"""One model on all series: in the report and its exports, piece by piece, in the page and on the command line."""

import html
import io
import json
import re
import runpy
import shlex
import sys
import zipfile
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy.optimize import curve_fit
from scipy.stats import linregress

from leastwise.cli import main
from leastwise.components.context import Effort
from leastwise.data.reading.read import read_table
from leastwise.report.exports.registry import export, export_link
from leastwise.report.report import Report
from leastwise.study import cache
from leastwise.study.batches import pieces
from leastwise.study.batches.batch import Batch
from leastwise.study.batches.places import of_labels
from leastwise.study.link import decode, encode
from leastwise.study.model import Fit, Study
from leastwise.study.presets import example_study
from leastwise.study.run import run_study
from leastwise.study.tables import load_source, store_source
from tests.components.reading import words
from tests.pages import see

X = np.arange(1.0, 7)
LABELS = ["=1+1", "007", "<b>B</b>", *(f"W{number}" for number in range(1, 38))]
_seeds = count()


def plate(labels=LABELS, short=("W3",)):
    """Return lines as CSV, with new noise each time so that no test finds another's work, and scipy's fits of them."""
    random = np.random.default_rng(next(_seeds))
    series = {label: 2 + at * X + random.normal(size=len(X)).round(3) for at, label in enumerate(labels)}
    rows = [(x, y, label) for label in labels for x, y in zip(X, series[label][: 1 if label in short else 6])]  # noqa: B905
    text = pd.DataFrame(rows, columns=["t (s)", "d (m)", "Well"]).to_csv(index=False)
    return text.encode(), {label: linregress(X, y) for label, y in series.items() if label not in short}


def plate_study(**changes):
    content, lines = plate()
    study = Study(source=store_source(read_table(content)), x=("t (s)",), y="d (m)", group="Well")
    return study.replace(**changes), lines


def finish(reply, *edits):
    reply = see("/", *edits, link=reply.link, session=reply.session)
    while reply.has_slow_work:
        reply = see("/", link=reply.link, session=reply.session, effort=Effort.FULL)
    assert reply.problem == ""
    return reply


def opened(study):
    return finish(see("/", link=encode(study)), ("tab", "batch"))


def listed(reply):
    return [words(label) for label in re.findall(r'class="opens".*?>(.*?)</button>', reply.panels["batch"])]


@pytest.fixture
def fitted(monkeypatch):
    """The number of series in each call that fits some."""
    sizes, fit = [], Batch.fit_series

    def counting(*arguments, **options):
        rows = fit(*arguments, **options)
        sizes.append(len(rows.frame))
        return rows

    monkeypatch.setattr(Batch, "fit_series", counting)
    return sizes


def test_every_export_has_scipys_numbers_for_every_series_and_keeps_labels_as_text():
    study, lines = plate_study()
    report = Report(study, load_source(study.source))
    saved = pd.read_csv(io.BytesIO(export(report, "table")[1]), dtype={"Well": str})
    sheet = pd.read_excel(
        io.BytesIO(export(report, "workbook")[1]), "All series", dtype={"Well": object}, engine="openpyxl"
    )
    assert (list(saved.Well), list(sheet.Well)) == (["'=1+1", *LABELS[1:]], LABELS)
    for table in (saved, sheet):
        sound = table[table.problem.isna()]
        assert list(table.Well[table.problem.notna()]) == ["W3"]
        assert list(sound.c1) == approx([line.slope for line in lines.values()])
        assert list(sound.c0_stderr) == approx([line.intercept_stderr for line in lines.values()])
        assert (set(table.c1_unit), set(sound.rows)) == ({"m/s"}, {6})
    shown = report.batches[0].table.frame.c1[:5]
    assert list(shown) == approx([each.result.params["c1"] for each in report.fitted[:5]])
    page = export(report, "report")[1].decode().partition("<script>")[0]
    assert all(f">{html.escape(label)}</th>" in page for label in LABELS)


def test_each_fit_has_its_rows_with_its_window_and_the_studys_quantities():
    study, _ = plate_study(fits=[Fit(), Fit(model="poly0", window=(4, None), id=1)])
    table = load_source(study.source)
    saved = pd.read_csv(io.BytesIO(export(Report(study.with_view(derived="twice = 2*c0"), table), "table")[1]))
    late = saved[len(LABELS) :].set_index("Well")
    means = table.frame[table.frame["t (s)"] >= 4].groupby("Well")["d (m)"].mean()
    assert (len(late), saved.fit.nunique()) == (len(LABELS), 2)
    assert late.twice["W20"] == approx(2 * means["W20"])
    assert (late.rows["W3"], "outside the range of x" in late.problem["W3"]) == (0, True)


@pytest.mark.parametrize(
    ("fit", "noise"),
    [
        (Fit(model="a + b*x^c", fixed={"c": 1.1}, window=(None, 5)), "even"),
        (Fit(model="power", linearize=True), "even"),
        pytest.param(Fit(), "relative", marks=pytest.mark.exhaustive),
        pytest.param(Fit(norms=["huber"]), "even", marks=pytest.mark.exhaustive),
    ],
)
def test_the_script_finds_the_numbers_of_every_series_from_other_starts(fit, noise, tmp_path, monkeypatch):
    study, _ = plate_study(fits=[fit], noise=noise)
    report = Report(study, load_source(study.source))
    zipfile.ZipFile(io.BytesIO(export(report, "script")[1])).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    listing = json.loads((path := tmp_path / "all-series.json").read_text())
    path.write_text(json.dumps([each | {"start": [1.01 * value for value in each["start"]]} for each in listing]))
    made, (found,) = pd.DataFrame(runpy.run_path("all-series.py")["table"]).T, report.batches
    assert list(made.index) == list(found.labels[found.has_fit])
    assert made.to_numpy() == approx(found.table.frame.loc[found.has_fit, made.columns].to_numpy(), rel=1e-3, abs=1e-4)


@pytest.mark.exhaustive
def test_the_script_counts_x_from_where_each_series_does(tmp_path, monkeypatch):
    t, late = np.tile(X, 26), np.repeat(np.arange(26), len(X))
    y = 5 * np.exp(-t / 3) + 0.01 * np.random.default_rng(0).normal(size=len(t))
    table = read_table(pd.DataFrame({"t": t + 1e9 * (late % 3), "y": y, "run": late}).to_csv(index=False).encode())
    report = Report(
        Study(source=store_source(table), x=["t"], y="y", group="run", fits=[Fit(model="exponential")]), table
    )
    zipfile.ZipFile(io.BytesIO(export(report, "script")[1])).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    made = pd.DataFrame(runpy.run_path("all-series.py")["table"]).T
    assert made.to_numpy() == approx(report.batches[0].table.frame[["a", "b"]].to_numpy(), rel=1e-5)
    assert list(report.batches[0].has_problem) == [run % 3 > 0 for run in range(26)]


def test_any_process_takes_the_next_step_and_a_finished_table_is_never_fitted_again(monkeypatch, fitted):
    monkeypatch.setattr(pieces, "STEP_SECONDS", 0)
    monkeypatch.setattr(pieces, "FIRST_SERIES", 15)
    study, lines = plate_study()
    reply = see("/", ("tab", "batch"), link=encode(study))
    reply = see("/", link=reply.link, session=reply.session, effort=Effort.FULL)
    assert "15 of 40 series" in words(reply.panels["batch"])
    stop = json.loads(html.unescape(re.search(r'data-value="([^"]*)">Stop', reply.panels["batch"])[1]))
    reply = finish(reply, ("batch-listing", stop))
    assert ("Stopped after 15" in words(reply.panels["batch"]), listed(reply)) == (True, LABELS[:15])
    cache._entries.cache_clear()
    reply = finish(reply, ("batch-listing", {"stopped": ""}))
    cache._entries.cache_clear()
    reply = finish(reply, ("batch-listing", {"sort": "c1", "descending": True, "page": 2}), ("toggle-series", "W30"))
    assert listed(reply) == [*sorted(lines, key=lambda label: -lines[label].slope), "W3"][24:]
    saved = pd.read_csv(io.BytesIO(export_link(reply.link, "table")[1]))
    assert list(saved.c1[saved.problem.isna()]) == approx([line.slope for line in lines.values()])
    assert fitted == [15, 15, 10]


def test_the_table_is_searched_and_sorted_and_a_row_leads_to_its_curve():
    reply = opened(plate_study()[0])
    assert listed(finish(reply, ("batch-listing", {"only_problems": True}))) == ["W3"]
    reply = finish(reply, ("batch-search", [None, "w1"]), ("batch-listing", {"sort": " label", "descending": True}))
    assert listed(reply) == [f"W{number}" for number in [*range(19, 9, -1), 1]]
    reply = finish(reply, ("batch-listing", {"opened": LABELS.index("W12")}))
    dots, line = (
        np.array(re.findall(r"([\d.]+) ([\d.]+)", re.search(f'"{kind}" d="(.*?)"', reply.panels["batch"])[1]), float)
        for kind in ("dots", "line")
    )
    assert np.polyval(np.polyfit(*dots.T, 1), line[:, 0]) == approx(line[:, 1], abs=0.2)
    assert finish(reply, ("batch-listing", {"view": "curves"})).panels["batch"].count('class="line"') == 11 + 1
    assert "W12" in run_study(decode(finish(reply, ("batch-show", LABELS.index("W12"))).link, Study)).shown


def test_a_rate_against_temperature_becomes_a_study_with_its_errors_as_error_bars():
    study = example_study("reaction")
    rates = {}
    for label, rows in load_source(study.source).frame.groupby("Temperature"):
        if len(rows) > 2:
            best, covariance = curve_fit(lambda t, a, k: a * np.exp(-k * t), rows.Time, rows.Reactant, [2, 0.05])
            rates[float(label.split()[0])] = best[1], covariance[1, 1] ** 0.5
    expected = np.array([(degrees, *rates[degrees]) for degrees in sorted(rates)])
    reply = finish(opened(study), ("batch-listing", {"view": "trend", "plotted": "k"}))
    drawn = reply.figures["trend"]["data"][0]
    assert np.column_stack([drawn["x"], drawn["y"], drawn["error_y"]["array"]]) == approx(expected, rel=1e-4)
    onward = finish(reply, ("batch-onward", "k"))
    points = run_study(decode(onward.link, Study)).points
    assert np.column_stack([points.x, points.y, points.sigma])[points.kept] == approx(expected, rel=1e-4)
    assert (points.x_axis.label, points.y_axis.unit) == ("Temperature (°C)", "min⁻¹")
    assert onward.controls["tab"]["value"] == "setup"
    assert see("/", link=reply.link, session=onward.session).controls["tab"]["value"] == "batch"


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "changes",
    [
        {"x": ["day"], "fits": [Fit(model="exponential")], "group": "when"},
        {"x": ["t", "n"], "view": {"log_x": True, "log_y": True}},
        {"y": "k", "noise": "binomial", "trials": "n", "fits": [Fit(model="logit")]},
        {"x": ["y"], "bins": {"count": 4}, "noise": "poisson", "fits": [Fit(model="poly0")]},
        {"sigma": 0.5, "x_sigma": 0.1, "view": {"derived": "area\nwrong = 1/nothing"}, "group": "c1"},
        {"fits": [Fit(norms=["1", "robust"]), Fit(model="power", linearize=True, id=1)]},
        {"x": ["far"], "fits": [Fit(model="exponential")]},
        {"fits": [Fit(window=(None, 1)), Fit(model="poly0", id=1)]},
        {"fits": [Fit(shared=["c1"])], "view": {"derived": "root = -c0/c1"}},
        {"fits": [Fit(model="e2 + rows*x")], "view": {"derived": "problem = 2*rows"}},
    ],
    ids=[
        "dates",
        "predictors",
        "k of n",
        "histogram",
        "error bars",
        "several fits",
        "far from 0",
        "all fail",
        "shared",
        "names of columns",
    ],
)
def test_every_kind_of_study_has_a_table_that_agrees_with_its_curves_and_can_be_drawn(changes):
    random, t, dose = np.random.default_rng(3), np.tile(np.arange(1, 9), 3), np.repeat([1, 2.5, 10], 8)
    columns = {"t": t, "y": dose + t + 0.3 * random.normal(size=24), "n": random.integers(30, 40, 24), "c1": dose}
    columns |= {"k": 3 * t + random.integers(0, 4, 24), "far": 1.7e9 + t + dose, "dose": [f"{at:g} mM" for at in dose]}
    columns |= {"day": [f"2024-03-0{at}" for at in t], "when": [f"2024-04-{int(at):02}" for at in dose]}
    source = store_source(table := read_table(pd.DataFrame(columns).to_csv(index=False).encode()))
    study = Study.check({"source": source, "x": ["t"], "y": "y", "group": "dose"} | changes)
    report = Report(study, table)
    for each in report.fitted:
        found = next(found for found in report.batches if each.subfit.name.startswith(f"{found.batch.name}:"))
        row = found.table.frame.iloc[found.labels.get_loc(each.subfit.group)]
        expected = each.result.params | {one.name: one.value for one in each.quantities if not one.problem}
        assert dict(row[list(expected)]) == approx(expected, rel=1e-4)
        assert found.result(row.name).metrics["e2"] == approx(found.rows(np.array([row.name]))[0].e2, rel=1e-4)
    assert all(export(report, kind)[1] for kind in ("table", "workbook"))
    found, reply = report.batches[0], finish(opened(study), ("batch-listing", {"view": "curves", "same_axes": True}))
    assert len(re.findall('class="line" d="M', reply.panels["batch"])) == found.has_fit.sum()
    reply = finish(reply, ("batch-listing", {"view": "trend"}))
    if found.has_fit.any():
        onward = run_study(decode(finish(reply, ("batch-onward", found.names[1 % len(found.names)])).link, Study))
        assert list(onward.points.y) == approx(list(found.column(found.names[1 % len(found.names)])), rel=1e-4)
        assert list(onward.points.x) == list(found.places.positions)


@pytest.mark.parametrize(
    ("labels", "numbers", "unit"),
    [
        (["25 °C", "-5°C", "2,5 °C"], [25, -5, 2.5], "°C"),
        (["pH 7.4", "pH 10", "control"], [7.4, 10, np.nan], ""),
        (["CO2 400 ppm", "CO2 1e3 ppm"], [400, 1000], "ppm"),
        (["S-1", "S-2"], [1, 2], ""),
        (["500 nM", "1 µM"], None, ""),
        (["1,000 ppm", "20 ppm"], None, ""),
        (["A1", "A2", "B1"], None, ""),
        (["Shade", "Lamp"], None, ""),
    ],
)
def test_labels_are_numbers_only_if_they_say_the_same_around_them(labels, numbers, unit):
    places = of_labels(pd.Index(labels), "Group")
    if numbers is None:
        assert places is None
    else:
        assert (list(places.positions), places.axis.unit) == (approx(numbers, nan_ok=True), unit)


def test_the_command_prints_a_summary_and_saves_every_row_though_the_first_series_fail(tmp_path, capsys):
    labels = [f"G{number}" for number in range(110)]
    content, lines = plate(labels, short=labels[:6])
    (path := tmp_path / "genes.csv").write_bytes(content)
    command = ["fit", str(path), "--x", "1", "--y", "2", "--group", "Well", "--model", "a + b*x", "--from", "2"]
    main([*command, "--save-table", str(tmp_path / "all.csv")])
    printed = capsys.readouterr()
    assert (printed.err, printed.out.count("\n") < 30) == ("", True)
    assert "Of 110 series, 6 could not be fitted" in printed.out
    assert "G0, G1, G2 and 3 others: None of its points" in printed.out
    assert list(pd.read_csv(tmp_path / "all.csv").Well) == labels
    main([*command[:-4], "--json", "--show", "G50"])
    rows = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)["table"]
    assert {row["Well"]: row["c1"] for row in rows[6:]} == approx({label: line.slope for label, line in lines.items()})


def test_the_manuals_commands_lead_from_the_example_to_the_law_that_made_it(tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "batches.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    for command in re.findall(r"^leastwise (fit .*)", manual, re.M):
        main([*shlex.split(command), "--json"])
    assert json.loads(capsys.readouterr().out.splitlines()[1])["params"] == approx({"a": 0.01, "b": 0.06}, rel=0.02)


@pytest.mark.exhaustive
def test_a_dask_cluster_does_the_work_and_gives_the_same_table(tmp_path, capsys):
    from distributed import LocalCluster

    (path := tmp_path / "plate.csv").write_bytes(plate()[0])
    command = ["fit", str(path), "--x", "1", "--y", "2", "--group", "Well", "--json"]
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path, "processes": False}
    with LocalCluster(1, protocol="tcp", scheduler_kwargs={"dashboard": False}, **local) as ours:
        main([*command, "--cluster", ours.scheduler_address])
        assert ours.workers[0].state.executed_count > 0
    there = json.loads(capsys.readouterr().out)["table"]
    cache._entries.cache_clear()
    main(command)
    assert json.loads(capsys.readouterr().out)["table"] == there


def test_a_terminal_sees_progress_and_then_one_line_for_ctrl_c(tmp_path, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            super().write(text)
            if re.search(r"[1-9][\d.]*%", text):
                raise KeyboardInterrupt

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    (path := tmp_path / "plate.csv").write_bytes(plate()[0])
    with pytest.raises(SystemExit, match="130"):
        main(["fit", str(path), "--group", "Well", "--save-table", str(tmp_path / "all.csv")])
    *progress, wiped, last = terminal.getvalue().split("\r")
    assert (progress[1].startswith("Fitting 40 series"), wiped.strip(), last) == (True, "", "leastwise: Interrupted.\n")
    assert list(tmp_path.iterdir()) == [path]
