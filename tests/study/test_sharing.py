"""Shared parameters and "do they differ?" in the study, the page, the command line and the exports."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.cli import main
from leastwise.components.context import Effort
from leastwise.report.report import Report
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.motion import Motion
from leastwise.study.presets import example_study
from leastwise.study.run import run_study
from leastwise.study.tables import describe
from leastwise.study.workers import working_with
from tests.pages import see
from tests.terminal.test_cli import fit, refusal  # noqa: F401

X, CODES = np.tile(np.arange(6.0), 30), np.arange(30).repeat(6)
Y = CODES + (2 + CODES / 40) * X + np.random.default_rng(0).normal(size=180)
FRAME = pd.DataFrame({"x": X, "y": Y, "well": pd.Categorical([f"<w{code}>" for code in CODES])})
WELLS = lw.Table(FRAME)
STUDY = Study(source=describe(WELLS), x=("x",), y="y", group="well").with_fit(shared=["c1"])
EXAMPLE = example_study("treated-control")


def parallel_lines(rows):
    """Return the common slope, its error, and the F and p of a slope for each well, by a design matrix."""
    own = pd.get_dummies(CODES[rows]).to_numpy(float)
    designs = np.column_stack([X[rows], own]), np.column_stack([own * X[rows, None], own])
    (values, (one,), *_), (_, (each,), *_) = (np.linalg.lstsq(design, Y[rows]) for design in designs)
    (points, wells), first = own.shape, np.linalg.inv(designs[0].T @ designs[0])[0, 0]
    statistic = (one - each) / (wells - 1) / (each / (points - 2 * wells))
    p = scipy.stats.f.sf(statistic, wells - 1, points - 2 * wells)
    return values[0], np.sqrt(first * one / (points - wells - 1)), statistic, p


def test_a_joint_fit_and_its_test_cover_hidden_series_and_say_so():
    study = STUDY.replace(excluded=[3, 100]).with_view(shown=["<w4>", "<w9>"], differ=["c1"]).with_fit(window=(1, None))
    report = Report(study, WELLS)
    slope, error, statistic, p = parallel_lines((X >= 1) & ~np.isin(np.arange(180), [2, 99]))
    assert [each.parameters["c1"][:2] for each in report.fitted] == [approx((slope, error))] * 2
    assert report.fitted[0].parameters["c1"].digits < 6
    assert report.batches[0].column("c1") == approx(slope)
    assert "c1 is shared. The joint fit covers all 30 series, shown or not." in report.notes.all
    found = report.differences[0].difference
    assert (found.statistic, found.p) == approx((statistic, p))
    assert found.pairs[["group", "against"]].to_numpy().tolist() == [["<w9>", "<w4>"]]
    without = Report(study.replace(excluded=range(7, 13)), WELLS)
    assert "covers 29 of the 30 series: all but <w1>." in " ".join(without.notes.all)


def test_a_move_follows_the_joint_fit_or_holds_what_hidden_series_share():
    moved = EXAMPLE.with_fit(window=(1, None))
    live = run_study(moved, motion=Motion.after(run_study(EXAMPLE))).subfits
    assert [each.provisional for each in live] == [True, True]
    assert [each.result.params for each in live] == [
        approx(each.result.params, 1e-5) for each in run_study(moved).subfits
    ]
    before = run_study(STUDY, WELLS)
    held = run_study(STUDY.with_fit(window=(2, None)), WELLS, Motion.after(before)).subfits[0]
    slope = before.subfits[0].result.params["c1"]
    assert held.provisional
    assert held.result.params == approx({"c0": np.mean((Y - slope * X)[2:6]), "c1": slope})


def test_one_control_makes_a_parameter_separate_shared_or_fixed():
    def edited(*edits):
        seen = see("/", *edits, link=encode(EXAMPLE.with_view(differ=())))
        return decode(seen.link, Study), seen.panels

    study, panels = edited(("role", ["y0", "fixed"]), ("fixed-value", ["y0", "5"]), ("role", ["y1", "separate"]))
    assert (study.fit.fixed, study.fit.shared, panels["results"].count("(shared)")) == ({"y0": 5}, (), 0)
    study, panels = edited(("role", ["top", "shared"]))
    assert study.fit == EXAMPLE.fit
    assert "no parameter “top” to share; it has y0, y1, EC50 and n." in panels["sharing"]
    assert edited(("formula", "y0 + a*x"))[0].fit.shared == ("y0",)
    assert edited(("formula", "y0 + a*x"), ("formula", "y0 + y1*x"))[0].fit.shared == ("y1", "y0")


def test_a_link_that_shares_what_the_model_lacks_keeps_its_setup():
    link = encode(EXAMPLE.with_fit(shared=["y0", "top"]))
    seen = see("/", link=link, effort=Effort.FULL)
    assert seen.link == link
    assert "no parameter “top”" in seen.panels["sharing"]
    assert "EC50 differs" in see("/", ("role", ["top", "separate"]), link=link).panels["differences"]


def test_every_rendering_gives_the_answer(fit, tmp_path, capsys):  # noqa: F811
    FRAME[:18].to_csv(path := tmp_path / "wells.csv", index=False)
    flags = [str(path), "--group", "well", "--share", "c0", "--differ", "c1", "--differ"]
    found = fit(*flags, "--save-report", tmp_path / "r.html", "--save-workbook", tmp_path / "r.xlsx")
    slopes, whole = found["differences"]
    assert (found["shared"], slopes["name"], whole["name"], len(slopes["pairs"])) == (["c0"], "c1", "", 3)
    sheets = pd.read_excel(tmp_path / "r.xlsx", None, engine="openpyxl")
    assert sheets["Parameters"]["shared"].tolist() == [True, False] * 3
    assert sheets["Differences"]["ratio high"][1:4].tolist() == approx([pair["ratio_high"] for pair in slopes["pairs"]])
    verdict, evidence = slopes["text"].replace("<", "&lt;").replace(">", "&gt;").partition(")")[0].split(" (")
    assert all(words in (tmp_path / "r.html").read_text() for words in (verdict, evidence))
    main(["fit", *flags])
    printed = capsys.readouterr().out
    assert (slopes["text"] in printed, printed.count("(shared)")) == (True, 3)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--x", "Day", "--share", "c1"], "--share needs several series"),
        (["--group", "Light", "--share", "k"], "no parameter “k” to share; it has c0 and c1"),
        (["--group", "Light", "--fix", "c0=0", "--differ", "c0"], "c0 is fixed"),
    ],
)
def test_refusals(refusal, flags, message):  # noqa: F811
    assert message in refusal("fit", "example:seedlings", *flags)


@pytest.mark.exhaustive
def test_the_herbicides_agree_with_r(fit, reference):  # noqa: F811
    answer = json.loads((reference / "reference" / "answers.json").read_text())["shared_s_alba"]
    flags = "--series", "--model", "dose-response", "--share", "y0", "--share", "y1", "--differ", "EC50"
    found = fit(reference / "reference" / "s_alba_wide.csv", *flags)
    for kind in ("params", "stderr"):
        ours = {
            name if name in each["shared"] else f"{name}.{each['group']}": value
            for each in found["fits"]
            for name, value in each[kind].items()
        }
        assert ours == approx(answer[kind], 1e-4)
    assert [found["differences"][0][key] for key in ("statistic", "p")] == approx(
        list(answer["same_EC50"].values()), 1e-3
    )


def test_models_are_found_for_one_series():
    link = encode(example_study("seedlings").with_view(focus="0:2:Lamp"))
    best = see("/", ("tab", "find"), link=link, effort=Effort.FULL).session["ranking"]["candidates"]
    lamp = lw.read_table("example:seedlings").frame.query("Light == 'Lamp' and Day >= 4")
    line = np.polyval(np.polyfit(lamp["Day"], lamp["Height"], 1), lamp["Day"])
    assert approx(np.std(lamp["Height"] - line)) in [each["e2"] for each in best]


def test_a_joint_fit_and_its_test_are_given_the_workers_and_tell_of_progress():
    class Counting(ThreadPoolExecutor):
        def submit(self, job):
            jobs.append(job)
            return super().submit(job)

    jobs, told = [], []
    report = Report(STUDY.with_fit(model="a + b*x^n", shared=["n"]).with_view(differ=["n"]), WELLS)
    with Counting(1) as executor, working_with(executor, lambda done, total: told.append(total)):
        for step in (lambda: report.fitted, lambda: report.differences[0].difference):
            jobs[:] = told[:] = []
            assert step()
            assert (len(jobs) > 0, set(told)) == (True, {30})


def test_another_model_on_the_command_line_drops_the_question_about_a_parameter(capsys):
    main(["fit", "example:treated-control", "--model", "poly1"])
    assert "EC50" not in "".join(capsys.readouterr())
    main(["fit", "example:treated-control", "--model", "poly1", "--differ", "c1", "--json"])
    assert [each["name"] for each in json.loads(capsys.readouterr().out)["differences"]] == ["c1"]
