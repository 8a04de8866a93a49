"""Computed columns and replicates on the command line, and in the files that it saves."""

import runpy
import zipfile

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw
from tests.terminal.test_cli import fit, refusal  # noqa: F401

PENDULUM = lw.read_table("example:pendulum").frame
LENGTH, TIMES = PENDULUM["Length"].to_numpy(), PENDULUM.iloc[:, 1:].to_numpy()
T2 = "example:pendulum", "--replicates", "--column", "T2=(time/10)^2"
GAPS = 'x,a,b,c,a_err,"\'); quit() #"\n'
GAPS += "1,1.1,0.9,1.3,.1,1\n2,2.2,,1.7,.2,2\n3,3.3,,,.1,0\n4,4.1,3.6,4.4,.3,4\n6,6,5,7,.2,5\n"
ABC = "--y", "a", "--y", "b", "--y", "c", "--replicates"


def line(found):
    return [found["params"]["c1"], found["params"]["c0"]]


def test_every_value_and_means(fit):  # noqa: F811
    assert "--replicates fits them all" in " ".join(fit("example:pendulum", "--x", "Length")["notes"])
    found = fit(*T2, "--leave-out-value", "8:Run 4")
    assert line(found) == approx(np.polyfit(np.repeat(LENGTH, 4)[:-1], (TIMES.ravel()[:-1] / 10) ** 2, 1))
    assert "Every value of the replicates is fitted, and not their means." in found["notes"]
    assert found["computed"] == [{"name": "T2", "formula": "(time/10)^2"}]
    period, error = TIMES.mean(1) / 10, TIMES.std(1, ddof=1) / 20
    assert line(fit(*T2, "--means")) == approx(np.polyfit(LENGTH, period**2, 1, w=1 / (period * error)))
    named = "--y", 2, "--y", "run 3", "--replicates", "--replicate-name", "t", "--column", "u=2t"
    assert line(fit("example:pendulum", *named)) == approx(np.polyfit(LENGTH, TIMES[:, 0] + TIMES[:, 2], 1))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--y", 2, "--y", 3, "--replicates", "--series"], "Leave one out"),
        (["--y", 2, "--replicates"], "no x is repeated"),
        (["--column", "u=Lenght^2"], "nearest is “Length”"),
        (["--means", "--scatter", "relative"], "Fit every value instead"),
        (["--derive", "slop"], "slop is not a parameter of this fit, which has c0 and c1. Did you mean slope?"),
        (["--loss", "binomial", "--trials-value", 0], "trials: Input should be greater than or equal to 1."),
        (["--column", "u=v", "--column", "v=u"], "circle"),
        (["--column", "u=2*Length", "--error", "Length=-1"], "above 0"),
        (["--replicates", "--leave-out-value", "9:2"], "takes a row and a column"),
    ],
)
def test_refusals(refusal, flags, message):  # noqa: F811
    assert message in refusal("fit", "example:pendulum", *flags)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("flags", "made"),
    [
        ([*ABC, "--column", "u=ln(y - 1)/first(y)", "--leave-out-value", "4:b"], ["y"]),
        ([*ABC, "--column", "u=x*sqrt(y)/max(x)", "--means", "--leave-out", 1], ["y", "sigma"]),
        ([*ABC, "--column", "u=cumsum(y)", "--means", "sd", "--to", 4], ["y", "sigma"]),
        (["--column", "u=mean(b, c, x)^2", "--sigma", "u error", "--column", "v=1/x", "--x", "v"], ["x", "y", "sigma"]),
        (["--column", "w=a*x", "--column", "u=w^2/a + 1/max(1/`'); quit() #`)", "--error", "x=.1"], ["y", "sigma"]),
        (["--column", "u=diff(a) + sum(a, b) + last(b)", "--error", "b=a_err"], ["y", "sigma"]),
    ],
)
def test_the_script_works_out_the_columns_again(fit, tmp_path, flags, made):  # noqa: F811
    (table := tmp_path / "gaps.csv").write_text(GAPS)
    found = fit(
        table, *flags, "--save-script", script := tmp_path / "fit.py", "--save-data", data := tmp_path / "d.csv"
    )
    assert all(f"\n{name} = all_{name}" in script.read_text() for name in made)
    points, again = pd.read_csv(data).query("used"), runpy.run_path(str(script))
    assert again["y"] == approx(points["u"].to_numpy())
    assert again["sigma"] == approx(np.asarray(points.get("sigma", np.ones(len(points)))))
    assert again["f"](2.0) == approx(np.polyval(line(found), 2.0))


def test_a_long_script_reads_the_table_beside_it(fit, tmp_path, monkeypatch):  # noqa: F811
    x = np.arange(2100.0)
    pd.DataFrame({"x": x, "y": x + x % 7}).to_csv(table := tmp_path / "long.csv", index=False)
    fit(table, "--column", "u = y/max(y)", "--save-script", tmp_path / "fit.zip")
    zipfile.ZipFile(tmp_path / "fit.zip").extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert runpy.run_path("fit.py")["all_y"] == approx((x + x % 7) / 2105)


@pytest.mark.exhaustive
def test_the_files_say_what_was_done(fit, tmp_path):  # noqa: F811
    files = {"report": "r.html", "workbook": "w.xlsx", "study": "s.leastwise"}
    found = fit(
        *T2, "--means", "--draw", "values", *(f"--save-{kind}={tmp_path / name}" for kind, name in files.items())
    )
    report = (tmp_path / "r.html").read_text()
    assert all(
        said in report
        for said in ["T2 = (time/10)²", "its standard error as its error bar", "The plot shows every value"]
    )
    assert (
        pd.read_excel(tmp_path / "w.xlsx", "Replicates", engine="openpyxl")["time"].tolist() == TIMES.ravel().tolist()
    )
    assert fit(tmp_path / "s.leastwise")["params"] == found["params"]


@pytest.mark.parametrize(
    ("flags", "shares"),
    [
        (["--y", "a", "--y", "b", "--replicates", "--trials", "n"], [0.1, 0.2, 0.2, 0.25, 0.7, 0.5, 0.9, 0.85]),
        (["--column", "k=a+b", "--trials-value", 40], [0.075, 0.225, 0.3, 0.875]),
        (["--column", "k=a+b", "--column", "m=2*n", "--y", "k", "--trials", "m"], [0.15, 0.225, 0.6, 0.875]),
    ],
)
def test_the_script_divides_a_prepared_k_by_n(fit, tmp_path, flags, shares):  # noqa: F811
    (table := tmp_path / "seeds.csv").write_text("x,a,b,n\n1,1,2,10\n2,4,5,20\n3,7,5,10\n4,18,17,20\n")
    found = fit(table, *flags, "--x=x", "--loss=binomial", "--model=logit", "--save-script", tmp_path / "fit.py")
    again = runpy.run_path(str(tmp_path / "fit.py"))
    assert again["y"] == approx(shares)
    assert again["deviance"](again["p"]) == approx(found["metrics"]["deviance"])


def test_a_computed_n_is_not_taken_for_y_or_for_a_column_named_like_it(fit, tmp_path):  # noqa: F811
    (table := tmp_path / "seeds.csv").write_text("x,k,n\n1,1,10\n2,4,10\n3,7,10\n")
    found = fit(table, "--x=x", "--column=N=2*n", "--trials=N", "--loss=binomial", "--model=poly0")
    assert found["params"]["c0"] == approx(12 / 60)


def test_an_error_weights_the_fit_or_is_said_to_be_unused(fit):  # noqa: F811
    run = "example:pendulum", "--y", "Run 1"
    spread = np.sqrt(((LENGTH - LENGTH.mean()) ** 2).sum())
    assert fit(*run, "--error", "Run 1=0.2")["stderr"]["c1"] == approx(0.2 / spread)
    assert "No --error reaches “Run 1”" in " ".join(fit(*run, "--error", "Run 2=0.2")["notes"])
    notes = fit(*run, "--column", "u=1/Length", "--x", "u", "--error", "Length=0.01")["notes"]
    assert "The errors of x are not used; --x-sigma 'u error' fits with them." in notes
    assert "--error are not used" in " ".join(fit(*T2, "--means", "--error", "time=0.1")["notes"])


def test_a_computed_column_may_be_the_first_replicate(fit):  # noqa: F811
    found = fit("example:pendulum", "--column", "u=2*Run 1", "--y", "u", "--y", "Run 2", "--replicates")
    assert line(found) == approx(np.polyfit(LENGTH, TIMES[:, 0] + TIMES[:, 1] / 2, 1))
