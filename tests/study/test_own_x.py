"""Series that each have a column of x: `x1, y1, x2, y2`."""

import json

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.cli import main
from leastwise.report.exports.registry import export
from leastwise.report.report import Report
from leastwise.study.link import decode
from leastwise.study.model import Study
from leastwise.study.preparing.repeats import own_x_columns
from leastwise.study.run import run_study
from leastwise.study.tables import load_source
from tests.components.test_new_columns import opened
from tests.pages import see

ROWS = "0,1.1,10,5.2\n1,2.9,25,7.9\n2,5.2,30,9.1\n3,7.1,45,12.2\n5,10.8,,\n"
LINES = [
    np.polyfit([0, 1, 2, 3, 5], [1.1, 2.9, 5.2, 7.1, 10.8], 1),
    np.polyfit([10, 25, 30, 45], [5.2, 7.9, 9.1, 12.2], 1),
]


def lines(link):
    return np.array([list(each.result.params.values())[::-1] for each in run_study(decode(link, Study)).subfits])


@pytest.mark.parametrize(
    ("header", "x_of_each"),
    [
        ("x1,x2,y1,y2", [0, 1]),
        ("Time,A,B,Time,C", [0, 0, 3]),
        ("x1,x2,y", []),
        ("Dose,A 1,A 2,B 1", []),
        ("Run 1,Run 2,Run 3,Run 4", []),
        ("width,height,depth,mass", []),
    ],
)
def test_which_x_goes_with_each_y(header, x_of_each):
    values = np.random.default_rng(0).random((4, header.count(",") + 1))
    table = lw.read_table("\n".join([header, *(",".join(map(str, row)) for row in values)]).encode())
    assert list(own_x_columns(table, table.frame.columns[0]).values()) == list(table.frame.columns[x_of_each])


@pytest.mark.parametrize("header", ["x1,y1,x2,y2", "t (s),V,t (s),V", "Old time,Old OD,New time,New OD"])
def test_the_offer_fits_each_series_on_its_own_x(header):
    link = opened(f"{header}\n{ROWS}")
    assert "Fit 2 series, each with its own x" in see("/", link=link).panels["new-columns"]
    assert lines(see("/", ("take-series", "series"), link=link).link) == approx(np.array(LINES))


def test_x_follows_y_through_every_edit():
    link = see("/", ("take-series", "series"), link=opened(f"x1,y1,x2,y2\n{ROWS}")).link
    assert lines(see("/", ("y", "y2"), link=link).link) == approx(np.array(LINES[1:]))
    assert lines(see("/", ("y", "y2"), ("y", "y"), link=link).link) == approx(np.array(LINES))
    assert lines(see("/", ("toggle-series", "y1"), ("only-shown", None), link=link).link) == approx(np.array(LINES[1:]))
    assert lines(see("/", ("remove-column", "y"), link=link).link) == approx(np.array(LINES[:1]))
    left_out = lines(see("/", ("toggle", [4, 2]), ("tab", "data"), link=link).link)
    assert left_out == approx(np.array([LINES[0], np.polyfit([10, 25, 30], [5.2, 7.9, 9.1], 1)]))


def test_python_the_command_line_and_the_script_agree(tmp_path, capsys):
    (path := tmp_path / "pairs.csv").write_text(f"x1,y1,x2,y2\n{ROWS}")
    points = lw.series(lw.read_table(path), "x1")
    assert points["x"].tolist() == [0, 1, 2, 3, 5, 10, 25, 30, 45]
    for flags in (["--series"], ["--x", "x1", "--y", "y1", "--y", "y2"]):
        main(["fit", str(path), *flags, "--json"])
        slopes = [fit["params"]["c1"] for fit in json.loads(capsys.readouterr().out)["fits"]]
        assert slopes == approx([line[0] for line in LINES])
    study = decode(see("/", ("take-series", "series"), link=opened(path.read_text())).link, Study)
    exec(export(Report(study, load_source(study.source)), "script")[1], made := {})
    assert made["curves"]["y2"](20) == approx(np.polyval(LINES[1], 20))
