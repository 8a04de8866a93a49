"""What y is, on the page, on the command line and in the exports."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.cli import main
from leastwise.report.exports.tables import data_table
from leastwise.study.edits.defining import add_columns, edit_column
from leastwise.study.edits.marks import toggle_region
from leastwise.study.edits.moving import move_point
from leastwise.study.link import decode, encode
from leastwise.study.model import Region, Study
from leastwise.study.presets import example_study, typed_study
from leastwise.study.run import run_study
from leastwise.study.tables import load_source
from tests.pages import see
from tests.studies import report_of

SEEDS = example_study("germination")
HOURS, SPROUTED, SOWN = load_source(SEEDS.source).frame.to_numpy().T
EXPECTED = lw.fit(HOURS, SPROUTED, SEEDS.fit.model, loss="binomial", trials=SOWN)


def test_the_opening_view_does_not_ask():
    assert "noise" not in see("/").controls


def test_k_of_n_finds_its_column_and_sets_the_norms_and_error_bars_aside():
    plain = SEEDS.replace(noise="even", trials=None, sigma=2.0).with_fit(norms=["1", "inf"])
    seen = see("/", ("noise", "binomial"), link=encode(plain))
    assert decode(seen.link, Study) == SEEDS
    assert ("norms" in seen.controls, "error bars are off" in seen.session["notice"]) == (False, True)
    assert f">{EXPECTED.metrics['deviance']:.4g}</button> on 7 degrees" in seen.panels["results"]


def test_a_refusal_stands_beside_the_question_and_ends_when_its_row_is_left_out():
    study = typed_study({"x": [1, 2, 3, 4, 5], "y": [4, 6, -1, 9, 12]})
    seen = see("/", ("noise", "poisson"), link=encode(study))
    assert (seen.controls["noise"]["value"], "negative in row 3" in seen.controls["noise"]["error"]) == (
        "poisson",
        True,
    )
    assert see("/", ("leave-out", [3]), link=seen.link).controls["noise"]["error"] is None
    assert "k is above n in rows" in see("/", link=encode(SEEDS.replace(trials=20))).controls["noise"]["error"]


def test_the_points_are_shares_and_a_drag_ends_on_a_count():
    run = run_study(SEEDS)
    assert (run.points.y, run.points.y_axis.label) == (approx(SPROUTED / SOWN), "Sprouted / Sown")
    assert [change.value for change in move_point(SEEDS, run.table, 5, 6, 0.26).changes] == [9]
    table = data_table(report_of(SEEDS))
    assert (table["Sprouted"].tolist(), table["residual"].tolist()) == (SPROUTED.tolist(), approx(EXPECTED.residuals))


def test_a_lasso_keeps_its_points_when_the_formula_of_their_trials_changes():
    table, corners = load_source(SEEDS.source), [(0, 0.5), (999, 0.5), (999, 1.1), (0, 1.1)]
    lasso = Region(x=SEEDS.x[0], y=SEEDS.y, trials="n", corners=corners)
    study = add_columns(SEEDS, table, ["n = Sown"]).replace(trials="n", regions=[lasso])
    assert list(run_study(edit_column(study, table, "n", "n = 3*Sown")).points.kept) == list(SPROUTED / SOWN < 0.5)


def test_a_lasso_holds_the_shares_that_it_was_drawn_around():
    trials = np.tile([10, 40], 150)
    study = typed_study({"x": np.arange(300), "k": np.full(300, 8), "n": trials}).replace(noise="binomial", trials="n")
    region = Region(x="x", y="k", corners=[(-1, 0.5), (300, 0.5), (300, 1), (-1, 1)])
    marked = toggle_region(study, run_study(study).points, region)
    assert (len(marked.regions), run_study(marked).points.kept.tolist()) == (1, (trials == 40).tolist())


def test_the_command_line_and_its_files(tmp_path, capsys):
    pd.DataFrame({"hours": HOURS, "k": SPROUTED, "n": SOWN}).to_csv(file := tmp_path / "seeds.csv", index=False)
    command = ["fit", str(file), "--x", "hours", "--y", "k", "--model", SEEDS.fit.model, "--loss", "binomial"]
    saves = [f"--save-{kind}={tmp_path / kind}" for kind in ("report", "workbook", "parameters", "script")]
    main([*command, "--trials", "n", "--json", *saves, f"--save-study={tmp_path}/s.leastwise"])
    record = json.loads(capsys.readouterr().out)
    assert (record["params"], record["metrics"]) == (approx(EXPECTED.params), approx(dict(EXPECTED.metrics)))
    assert pd.read_csv(tmp_path / "parameters")["Deviance"][0] == approx(EXPECTED.metrics["deviance"])
    main(["fit", f"{tmp_path}/s.leastwise"])
    assert "binomial, 9 rows" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        main([*command[:-2], "--trials", "n"])
    assert "add --loss binomial" in capsys.readouterr().err
