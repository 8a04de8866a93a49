"""A column's unit: where it comes from, and that it reaches the page, the command line and every export as text."""

import io
import json

import pandas as pd
import pytest

import leastwise as lw
from leastwise.cli import main
from leastwise.report.exports.registry import export
from leastwise.report.report import Report
from leastwise.study.edits.carrying import carry_over
from leastwise.study.edits.choices import choose_unit
from leastwise.study.edits.defining import add_columns, replicates_of
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from leastwise.study.preparing.table import prepare_table
from leastwise.study.tables import describe, store_source
from tests.pages import see

CSV = b"""L,time (s),again (s),day
0.2,9.1,8.8,2024-03-01
0.4,12.6,12.9,2024-03-02
0.6,15.4,15.6,2024-03-04
0.8,18.1,17.8,2024-03-05
1.0,20.0,20.2,2024-03-08
"""
TABLE = lw.read_table(CSV)


@pytest.fixture
def study():
    plain = Study(source=store_source(TABLE), x=("L",), y="time (s)")
    return add_columns(plain, TABLE, ["T2 = (`time (s)`/10)^2"]).replace(y="T2")


@pytest.mark.parametrize(
    ("name", "unit", "corrected"),
    [
        ("Length (m)", "m", "Length (ft)"),
        ("speed[m s-1]", "m s-1", "speed (ft)"),
        ("time(s)", "s", "time (ft)"),
        ("Year", "year", "Year (ft)"),
        ("Mass (control)", "", "Mass (control) (ft)"),
        ("ln(T)", "", "ln(T) (ft)"),
    ],
)
def test_a_name_may_tell_the_unit(name, unit, corrected):
    table = lw.Table(pd.DataFrame({name: [1.0]}))
    assert (table.unit(name), table.label(name)) == (unit, name)
    assert table.with_units({name: "ft"}).label(name) == corrected
    assert table.with_units({name: ""}).unit(name) == ""


def test_computed_columns_take_their_units_from_their_inputs(study):
    wanted = {
        "v = L/t": "m/s",
        "share = t/max(t)": "1",
        "both = mean(`time (s)`, `again (s)`)": "s",
        "rate = diff(L)/diff(day)": "m/day",
        "nonsense = L + t": "",
        "angle (rad) = L/2": "rad",
        "typed = 1000*L": "mm",
        "area = typed^2": "mm²",
    }
    runs = replicates_of("t", ["time (s)", "again (s)"])
    study = add_columns(study, TABLE, list(wanted), runs).replace(units={"L": "m", "typed": "mm"})
    table = prepare_table(study, TABLE)
    assert {text: table.unit(text.partition(" =")[0]) for text in wanted} == wanted
    assert [table.label(name) for name in ("t", "share", "both error")] == ["t (s)", "share", "both error (s)"]


def test_the_page(study):
    asked = study.with_view(derived="g = 4*pi^2/slope")
    seen = see("/", ("unit", ["L", "m"]), link=encode(asked))
    layout = seen.figures["plot"]["layout"]
    assert {"L (m)", "T2 (s²)"} <= {axis["title"]["text"] for name, axis in layout.items() if "axis" in name}
    assert [unit for unit in ("(s²)<", "(s²/m)<", "(m/s²)<") if unit not in seen.panels["results"]] == []
    assert "Unit of time (s)" in seen.panels["units"]
    # A unit that would follow anyway is not kept, so it goes on following.
    assert decode(see("/", ("unit", ["T2", "s²"]), link=seen.link).link, Study).units == {"L": "m"}


def test_the_command_line(tmp_path, capsys):
    (path := tmp_path / "swings.csv").write_bytes(CSV)
    flags = ["fit", str(path), "--column", "T2=(`time (s)`/10)^2", "--y", "T2", "--unit", "L=m"]
    main([*flags, "--x", "L", "--unit", "time (s)=ds", "--solve", "2"])
    lines = capsys.readouterr().out.splitlines()
    assert next(line for line in lines if "c1 =" in line).endswith(" ds²/m")
    assert " m, interval" in next(line for line in lines if "x at y" in line)
    main([*flags, "--x", "day", "--time-unit", "week", "--unit", "T2=V", "--json"])
    assert json.loads(capsys.readouterr().out)["units"] == {"c0": "V", "c1": "V/week"}
    with pytest.raises(SystemExit):
        main([*flags, "--unit", "day=s"])
    assert "dates are counted in the time unit" in capsys.readouterr().err


def test_a_unit_stays_text_in_every_export(study):
    unit = '=1+<b>"'
    report = Report(study.replace(units={"T2": unit, "L": "m\nimport os"}), TABLE)
    html, workbook, csv, script = (export(report, kind)[1] for kind in ("report", "workbook", "parameters", "script"))
    assert b"=1+&lt;b&gt;" in html
    assert unit.encode() not in html
    assert pd.read_excel(io.BytesIO(workbook), engine="openpyxl")["unit"].tolist() == [unit, f"({unit})/(m import os)"]
    assert pd.read_csv(io.BytesIO(csv))["unit"][0] == f"'{unit}"
    assert f"unit {unit}".encode() in b" ".join(script.replace(b"#", b"").split())
    assert b"\nimport os" not in script


def test_the_next_file_keeps_a_typed_unit_unless_it_states_its_own(study):
    typed = choose_unit(study, TABLE, "L", "m")
    for header, unit in [(b"", "m"), (b"cm,s,s,\n", "cm")]:
        table = lw.read_table(CSV.replace(b"day\n0.2", b"day\n" + header + b"0.3"))
        assert prepare_table(carry_over(typed, table, describe(table)).study, table).unit("L") == unit
