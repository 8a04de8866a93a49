import csv
import html
import io
import re
import shutil
import subprocess
import types

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import leastwise as lw
from leastwise.cli import main
from leastwise.components.context import Effort
from leastwise.report.copying.cells import read_tables
from leastwise.report.copying.latex import escaped, for_latex
from leastwise.report.copying.office import for_spreadsheet, for_word
from leastwise.report.markup import ENVIRONMENT
from leastwise.study.link import encode
from leastwise.study.presets import example_study
from tests.pages import see

TEMPLATE = ENVIRONMENT.from_string("""
{% filter copy_table(name) %}<table>
<thead><tr><th>{{ name }}</th><th class="number">Value ± standard error</th><th class="number">Rows</th></tr></thead>
<tbody>{% for label in labels %}
<tr><th>{{ label }}</th><td class="number">{{ copyable("−0.33 ± 0.14", -1 / 3, 1 / 7) }}
<span class="hint">{{ interval(-0.625, none, 1 / 7) }}</span></td><td class="number">1,200</td></tr>{% endfor %}
<tr><th>none</th><td colspan="2">Too few rows</td></tr></tbody></table>{% endfilter %}""")
HOSTILE = ["=1+1", " @SUM(A1)", "-2+3", '"a\tb\n=c', r"\input{x} $ & % # _ ^ ~ <i> [1] --", "[µ] α≤β² H₂O ×10⁻³ °C é"]


def table_of(*labels, name="Name"):
    return read_tables(TEMPLATE.render(labels=labels, name=name))[0]


def cells_of(table):
    return list(csv.reader(io.StringIO(for_spreadsheet(table)), delimiter="\t"))


def test_a_spreadsheet_gets_every_digit_in_a_column_of_its_own():
    assert cells_of(table_of("a")) == [
        ["Name", "Value", "Value, standard error", "Value, low", "Rows"],
        ["a", repr(-1 / 3), repr(1 / 7), "-0.625", "1200"],
        ["none", "Too few rows", "", "", ""],
    ]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from(HOSTILE) | st.text('=+-@ \t\n"a1<&', max_size=5))
def test_no_text_becomes_a_formula_or_markup(text):
    table = table_of(text, name=text)
    head, row, _ = cells_of(table)
    (pasted,) = read_tables(for_word(table))
    assert len(head) == len(row) == 5
    assert not any(re.match(r"\s*[-=+@]", cell) for cell in (head[0], row[0]))
    assert not re.search(r">\s*[-=+@]|<i>", for_word(table))
    assert pasted.body[1][0].text.strip() == row[0].removeprefix("'") == " ".join(text.split())


def test_latex_has_what_is_shown():
    assert for_latex(table_of("a_1")).splitlines()[4:-1] == [
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"Name & Value $\pm$ standard error & Rows \\",
        r"\midrule",
        r"a\_1 & $-$0.33 $\pm$ 0.14 & 1,200 \\",
        r" & $-$0.62 to $\infty$ &  \\",
        r"none & \multicolumn{2}{l}{Too few rows} \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]
    assert escaped(r"\input{x} 10⁻³") == r"\textbackslash{}input\{x\} 10$^{-3}$"


@pytest.mark.exhaustive
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    tables = [for_latex(table_of(*HOSTILE * times, name=HOSTILE[4])) for times in (1, 10)]
    tables.append(lw.fit(range(12), [1, 1.1, 0.9] * 2 + [5, 5.1, 4.9] * 2, "levels(2)").to_latex())
    start = r"\documentclass{article}\usepackage{amsmath,booktabs,graphicx,longtable}\begin{document}"
    (tmp_path / "t.tex").write_text("\n".join([start, *tables, r"\end{document}"]), "utf-8")
    run = subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, check=False)
    assert run.returncode == 0, run.stdout[-800:]


def test_all_series_copy_without_the_controls_or_the_open_row():
    link = encode(example_study("treated-control"))
    seen = see("/", ("tab", "batch"), ("batch-listing", {"opened": 0}), link=link, effort=Effort.FULL)
    cells = html.unescape(re.findall(r'data-copy="([^"]*)" data-copied="Copied with', seen.panels["batch"])[-1])
    assert [line.split("\t")[0] for line in cells.splitlines()[1:]] == ["Control", "Treated"]


def test_a_weighted_fit_has_its_chi_square_in_the_table():
    # The mean of 1, 2 and 6 is 3, so with bars of 2 the χ² is (4 + 1 + 9)/4.
    assert r" & 3.5 & 2 \\" in lw.fit([0, 1, 2], [1, 2, 6], "poly0", sigma=2).to_latex()


def test_the_answer_leads_to_its_tables():
    assert r"\begin{tabular}" in see("/", ("go-to-tables", None), effort=Effort.FULL).panels["to-copy"]


def test_the_command_line_takes_columns_without_their_units(tmp_path):
    (path := tmp_path / "t.csv").write_text("m (kg),t (s),dt (s)\n1,2.0,0.1\n2,2.9,0.1\n3,3.4,0.1\n4,4.1,0.1\n")
    main(["fit", str(path), "--x", "m", "--column", "T2=t^2", "--error", "t=dt", "--save-latex", f"{path}.tex"])
    assert r"t (s) $\pm$ dt (s)" in (tmp_path / "t.csv.tex").read_text("utf-8")


def test_a_move_works_out_no_copies():
    moving = TEMPLATE.render(labels=["a"], name="Name", report=types.SimpleNamespace(motion=True))
    assert moving.count('data-copy=""') == 3
