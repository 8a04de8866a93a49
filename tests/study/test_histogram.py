"""Histograms in a study: from the command line, in the page, and in what is exported."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import leastwise as lw
from leastwise.cli import main
from leastwise.components.workbench.histogram import COUNTS
from leastwise.report.exports.registry import export
from leastwise.study.link import decode, encode
from leastwise.study.model import Binning, Study
from leastwise.study.presets import example_study, table_study
from leastwise.study.tables import store_source
from tests.pages import see
from tests.studies import report_of

TIMES = (1 + np.random.default_rng(0).exponential(2, 400)).round(3)


@pytest.fixture
def events(tmp_path):
    np.savetxt(path := tmp_path / "times.dat", TIMES, "%.3f")
    return path


@pytest.fixture
def fit(capsys):
    def run(*words):
        main(["fit", *map(str, words), "--json"])
        return json.loads(capsys.readouterr().out)

    return run


def opened():
    table = lw.read_table("\n".join(["t (s)", *map(str, TIMES)]).encode())
    return table_study(table, store_source(table))


def test_the_muons_have_the_reference_lifetime(reference, fit):
    answer = json.loads((reference / "reference" / "answers.json").read_text())["poisson_muons"]
    found = fit(reference / "reference" / answer["file"], "--bins=21", "--from=1", "--to=11.5", "--model=decay")
    assert found["params"]["tau"] == pytest.approx(answer["tau"], rel=1e-6)
    assert (sum(found["histogram"]["counts"]), found["histogram"]["counts"].count(0)) == (answer["events"], 1)


def test_one_column_is_fitted_against_its_rows_unless_bins_are_asked_for(events, fit):
    plain, counted = fit(events), fit(events, "--bins", "auto")
    assert (plain["n"], plain["model"]) == (400, "poly1")
    assert "--bins" in plain["notes"][0]
    assert counted["model"] == "decay"
    assert counted["params"] == pytest.approx(lw.histogram(TIMES).fit("decay").params)


def test_filters_computed_columns_and_groups_apply_to_the_events(tmp_path, fit):
    frame = pd.DataFrame({"t": TIMES, "side": ["l", "r"] * 200, "good": ["y", "y", "y", "n"] * 100})
    frame.to_csv(path := tmp_path / "events.csv", index=False)
    flags = "--column=ms=1000*t", "--where=good=y", "--group=side", "--leave-out=1", "--bins=12", "--model=exponential"
    assert "--bins" in fit(path)["notes"][1]
    left, right = fit(path, *flags)["fits"]
    edges = left["histogram"]["edges"]
    assert right["histogram"]["edges"] == edges
    for found in (left, right):
        own = 1000 * frame[1:].query(f"good == 'y' and side == '{found['group']}'").t
        assert found["histogram"]["counts"] == np.histogram(own.round(), edges)[0].tolist()


def test_another_loss_replaces_the_likelihood_of_counts(events, fit):
    found = fit(events, "--bin-width=1", "--from=1", "--to=9", "--norm=1", "--model=exponential")
    expected = lw.histogram(TIMES, 8, (1, 9)).fit("exponential", norm=1)
    assert found["params"] == pytest.approx(expected.params)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--bins=2.5", "whole number"),
        ("--bins=9 --bin-width=1", "in place of --bins"),
        ("--bins=9 --from=5 --to=2", "must be below"),
        ("--bins=9 --from=50 --to=60", "No event lies in the 9 bins"),
        ("--bins=9 --sigma-value=1", "leave out error bars"),
        ("--bins=9 --x=1 --y=2", "not both"),
        ("--bins=9 --means", "no replicates to average"),
    ],
)
def test_refusals_name_their_cause(events, capsys, flags, words):
    with pytest.raises(SystemExit):
        main(["fit", str(events), *flags.split()])
    assert words in capsys.readouterr().err


@pytest.mark.exhaustive
def test_the_page_offers_a_histogram_and_takes_it_back():
    before = see("/", link=encode(opened()))
    assert "Make a histogram" in before.panels["histogram-offer"]
    typed = ("lowest-edge", "1"), ("highest-edge", "11"), ("typed-width", "0,5")
    after = see("/", ("count-events", "t (s)"), *typed, link=before.link)
    (bars,) = (trace for trace in after.figures["plot"]["data"] if trace["uid"] == "bars0")
    assert np.trapezoid(bars["y"], bars["x"]) == 0.5 * (TIMES <= 11).sum()
    assert (after.controls["y"]["value"], after.panels["histogram-offer"]) == (COUNTS, "")
    back = decode(see("/", ("y", "t (s)"), link=after.link).link, Study)
    assert (back.x, back.y, back.bins, back.noise) == (("Row",), "t (s)", None, "even")


def test_the_sliders_rest_at_round_numbers_and_leave_the_other_edge_as_typed():
    link = encode(example_study("lifetimes"))
    now = see("/", link=link).controls
    moved = see("/", ("bin-width", now["bin-width"]["value"] - 1), ("edges", [5, now["edges"]["value"][1]]), link=link)
    assert decode(moved.link, Study).bins == Binning(width=0.4, edges=(1, 15))


def test_a_refused_edge_leaves_the_bins_as_they_were():
    seen = see("/", ("lowest-edge", "99"), link=(link := encode(example_study("lifetimes"))))
    assert "must be below" in seen.controls["lowest-edge"]["error"]
    assert seen.link == link


def test_a_click_leaves_out_a_bin_and_no_event():
    link = encode(example_study("lifetimes"))
    clicked = see("/", ("toggle", 1), link=link)
    study = decode(clicked.link, Study)
    assert (study.excluded, report_of(study).focus.result.sample.x[0]) == ((), 1.25)
    assert "1 bin left out by hand (at 0.75)" in clicked.panels["notes"]
    assert see("/", ("toggle", 1), link=clicked.link).link == see("/", ("reset", 1), link=clicked.link).link == link


def test_the_exports_hold_the_bins_and_the_script_makes_the_fit_again(tmp_path, fit, capsys):
    report = report_of(example_study("lifetimes"))
    data = pd.read_csv(io.BytesIO(export(report, "data")[1]))
    counts, edges = np.histogram(report.table.frame["Lifetime"], 29, (0.5, 15))
    assert (data["count"].tolist(), data["from"].tolist()) == (counts.tolist(), edges[:-1].tolist())
    assert "29 bins of width 0.5 from 0.5 to 15" in export(report, "report")[1].decode()
    exec(export(report, "script")[1], names := {})
    assert names["p"] == pytest.approx(list(report.focus.result.params.values()), rel=1e-5)
    capsys.readouterr()
    (saved := tmp_path / "saved.leastwise").write_bytes(export(report, "study")[1])
    assert fit(saved, "--to=10")["histogram"]["edges"] == edges[:20].tolist()


def test_lack_of_fit_is_one_sentence_everywhere(capsys, fit):
    report = report_of(study := example_study("pendulum"))
    sentence = str(report.focus.result.lack_of_fit)
    assert "F(6, 24) = " in sentence
    sheet = pd.read_excel(io.BytesIO(export(report, "workbook")[1]), "Errors", engine="openpyxl")
    assert sheet["Lack of fit"][0] == sentence
    assert sentence[-40:] in see("/", link=encode(study)).panels["results"]
    command = "example:pendulum", "--replicates", "--replicate-name=time", "--column=T2=(time/10)^2"
    assert fit(*command)["lack_of_fit"]["text"] == sentence
    main(["fit", *command])
    assert sentence in capsys.readouterr().out
