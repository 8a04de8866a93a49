import json
import runpy
import shutil

import numpy as np
import pandas as pd
import pytest

import leastwise as lw
from leastwise.cli import main

SLOW = pytest.mark.exhaustive


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (2, {"sigma": 1.0, "bounds": {"c1": (-50, 0)}}),
        (170, {"fixed": {"c0": 50}}),
        pytest.param(2, {"loss": "poisson"}, marks=SLOW),
        pytest.param(2, {"loss": "huber"}, marks=SLOW),
        pytest.param(2, {"norm": 1}, marks=SLOW),
        pytest.param(2, {"linearize": True, "bin_width": 0.5}, marks=SLOW),
    ],
)
def test_the_script_fits_all_series_together_again(count, options, tmp_path, monkeypatch):
    x, groups = np.tile(np.arange(12.0), count), np.arange(count).repeat(12)
    y = np.random.default_rng(0).poisson(50 + groups % 5 - 6 * x + 0.3 * x**2)
    g = lw.fit_groups(x, y, groups, "poly2", shared=["c2"], **options)
    # The script is given a start that is off, so that it has to find the minimum itself.
    text = lw.script(g[1])
    text = text if "norm" in options else text.replace("table.ravel()[firsts]", "1.001 * table.ravel()[firsts]")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fit.py").write_text(text)
    made = runpy.run_path("fit.py")
    assert made["f"](x[:12]) == pytest.approx(g[1].predict(x[:12]), rel=2e-4)
    assert made["table"][:, -2:] == pytest.approx(g.table[["c1", "c2"]].to_numpy(), rel=1e-3)


@pytest.mark.parametrize(
    ("count", "flags"),
    [
        (2, ["--share", "c0", "--differ", "c1", "--differ"]),
        pytest.param(170, ["--differ", "c1", "--sigma-value", "3"], marks=SLOW),
        pytest.param(3, ["--differ", "c1", "--loss", "poisson"], marks=SLOW),
        pytest.param(3, ["--differ", "c1", "--scatter", "relative"], marks=SLOW),
    ],
)
def test_the_script_tests_the_difference_again(count, flags, tmp_path, monkeypatch, capsys):
    x, groups = np.tile(np.arange(12.0), count), np.arange(count).repeat(12)
    y = np.random.default_rng(0).poisson(50 + (3 + groups % 2) * x)
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"x": x, "y": y, "g": groups}).to_csv("points.csv", index=False)
    name = "fit.zip" if count > 24 else "fit.py"
    main(["fit", "points.csv", "--x", "x", "--y", "y", "--group", "g", *flags, "--json", "--save-script", name])
    found = json.loads(capsys.readouterr().out)["differences"]
    if count > 24:
        shutil.unpack_archive(name)
    made = runpy.run_path("fit.py")["tests"]
    assert list(made.values()) == [pytest.approx((each["statistic"], each["p"]), rel=1e-4) for each in found]
