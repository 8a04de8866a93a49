"""Every rendering of a study gives the same numbers and the same notes. Each is read back as its user gets it."""

import contextlib
import html
import io
import json
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.cli import main
from leastwise.components.context import Effort
from leastwise.components.workbench.tabs.export import CONTENT
from leastwise.report.exports.registry import EXPORTS, Export, export
from leastwise.report.figures.parts import to_json
from leastwise.report.numbers import show_numbers
from leastwise.study.fit import Fit
from leastwise.study.link import encode
from leastwise.study.model import Study
from leastwise.study.presets import example_study, typed_study
from leastwise.study.tables import store_source
from tests.pages import see
from tests.studies import report_of

X = np.arange(60.0)
NOISE = np.random.default_rng(1).normal(size=60)
UNTYPESET = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
LABELS = {"e1": "E1", "e2": "E2", "einf": "E∞", "ep": "Ep", "rss": "RSS", "r2": "R²", "chi2": "χ²"}
FILES = ("report", "workbook", "parameters", "data", "script")


def wandering():
    return typed_study({"x": X, "y": X + np.cumsum(NOISE)})


def lots():
    """A bent group, a straight one and one too small to fit, from a file with a preamble and a cell of text."""
    rows = [f"{x:g},{x + (x % 2) * (x - 30) ** 2 / 20 + e},{'ab'[int(x % 2)]},1" for x, e in zip(X, NOISE, strict=True)]
    table = lw.read_table("\n".join(["Bench 3", "", "x,y,lot,m", *rows, "7,<0.1,a,1", "1,1,c,1"]).encode())
    return Study(source=store_source(table), x=("x",), y="y", group="lot", excluded=(5,), fits=(Fit(model="m*x + b"),))


STUDIES = {
    "outlier in norm 1": lambda: example_study("brunton-kutz-outlier").with_fit(norms=["1"]),
    "four norms": lambda: example_study("brunton-kutz-outlier").with_fit(norms=["1", "2", "inf", "p"], p=4),
    "correlated noise": wandering,
    "classical by choice": lambda: wandering().with_view(method="classical", level=0.9),
    "groups": lots,
    "questions": lambda: (
        typed_study({"x": X, "y": 50 * np.exp(-X / 20) + NOISE})
        .replace(sigma=1.0)
        .with_fit(model="A*exp(-x/tau)")
        .with_view(at_x=70, at_y=20, derived="tau*ln(2)")
    ),
}


def printed(*words):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        main(["fit", *map(str, words)])
    return out.getvalue()


@pytest.fixture(params=STUDIES, scope="module")
def said(request, tmp_path_factory):
    study, folder = STUDIES[request.param](), tmp_path_factory.mktemp("renderings")
    (saved := folder / "saved.leastwise").write_bytes(export(report_of(study), "study")[1])
    saves = [word for kind in FILES for word in (f"--save-{kind}", folder / kind)]
    text = printed(saved, "--check", "--intervals", *saves)
    found = json.loads(printed(saved, "--check", "--intervals", "--json"))
    sheets = pd.read_excel(folder / "workbook", sheet_name=None, engine="openpyxl")
    tabs = [
        see("/", link=encode(study), effort=Effort.FULL, session={"tab": tab})
        for tab in ("uncertainty", "predict", "data")
    ]
    texts = {
        "text": text,
        "page": html.unescape(" ".join({panel or "" for tab in tabs for panel in tab.panels.values()})),
        "report": html.unescape((folder / "report").read_text("utf-8").partition("<script>")[0]),
        "workbook": " ".join(str(cell) for sheet in sheets.values() for cell in sheet.to_numpy().ravel()),
        "parameters": (folder / "parameters").read_text("utf-8"),
        "data": (folder / "data").read_text("utf-8"),
        "script": (folder / "script").read_text("utf-8").replace("\n#     ", " "),
    }
    return SimpleNamespace(
        focus=found,
        fits=found.get("fits", [found]),
        plain=json.loads(printed(saved, "--json")),
        texts=texts,
        sheets=sheets,
        parameters=pd.read_csv(folder / "parameters"),
    )


def lacking(said, value, renderings):
    """The renderings that do not have the number, to the seven digits that the text gives an interval."""
    typed = {name: said.texts[name].replace("×10", "e").translate(UNTYPESET) for name in renderings}
    numbers = {name: re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?", text) for name, text in typed.items()}
    return [name for name in renderings if not np.isclose(np.array(numbers[name], float), value, 1e-6, 0).any()]


def test_parameters_and_intervals_agree(said):
    expected = [each for fit in said.fits for each in fit["intervals"]["params"].values()]
    for table in (said.sheets["Parameters"], said.parameters):
        assert table.iloc[:, 3:7].to_numpy() == approx(pd.DataFrame(expected).to_numpy(), rel=1e-12, nan_ok=True)
    for each in expected:
        assert lacking(said, each["value"], said.texts) == []
    for each in said.focus["intervals"]["params"].values():
        for end in ("low", "high"):
            assert lacking(said, each[end], ["text", "page", "report"]) == []


def test_an_error_has_one_value_under_its_label(said):
    for name in said.focus["metrics"]:
        label, expected = LABELS[name], [fit["metrics"][name] for fit in said.fits]
        assert list(said.sheets["Errors"][label]) == approx(expected)
        assert list(said.parameters.drop_duplicates("fit")[label]) == approx(expected)
        for rendering, pattern in [("text", rf"(?:  |\(){label}\)? (-?\d\S*)"), ("script", rf"# {label}: (\S+)")]:
            assert list(map(float, re.findall(pattern, said.texts[rendering]))) == approx(expected, rel=1e-5)
    for name in ("e1", "e2", "einf", "r2"):
        cells = re.findall(rf'data-name="{name}"[^>]*><button[^>]*data-copy="(.*?)"', said.texts["page"])
        assert list(map(float, cells)) == approx(list(said.sheets["Errors"][LABELS[name]]))


def test_notes_and_warnings_are_said_everywhere(said):
    sentences = {note for fit in said.fits for note in fit["notes"]} | set(said.focus["checks"]["remarks"])
    if correction := said.plain.get("correction"):
        sentences.add(correction["why"])
        for each in correction["params"].values():
            assert lacking(said, each["low"], said.texts) == []
    for name, text in said.texts.items():
        # The page has a failure in its subfit's row, without the label.
        typeset = show_numbers(text)
        assert [each for each in sentences if show_numbers(each.removeprefix("c: ")) not in typeset] == [], name
        named = ('data-edit="leave-out"' if name == "page" else "Possible outliers") in text
        assert named == any(fit["checks"]["outliers"] for fit in said.fits), name


@pytest.mark.parametrize("said", ["questions"], indirect=True)
def test_predictions_agree(said):
    for kind in ("y_at", "x_at", "derived"):
        (estimate,) = said.focus[kind]["estimates"]
        for part in {"value", "low", "high", "prediction_low", "prediction_high"} & set(estimate):
            assert lacking(said, estimate[part], said.texts) == []
    assert all("outside the data" in text for text in said.texts.values())


@pytest.mark.parametrize("said", ["groups"], indirect=True)
def test_the_study_of_groups_has_a_note_of_each_kind(said):
    notes = " ".join(said.focus["notes"])
    assert [word for word in ("Bench 3", "<0.1", "by hand", "m is a parameter", "c: ") if word not in notes] == []


@pytest.mark.parametrize("said", ["outlier in norm 1"], indirect=True)
def test_ep_is_the_error_that_was_minimised_and_the_workbook_names_the_outlier(said):
    x, y = lw.read_table("example:brunton-kutz-outlier").frame.to_numpy().T
    misses = np.abs(y - (0.26 * x - 0.06))
    assert list(said.sheets["Errors"].loc[0, ["Ep", "E3"]]) == approx([misses.mean(), np.mean(misses**3) ** (1 / 3)])
    assert "Possible outliers: row 4." in list(said.sheets["Notes"]["notes"])


def test_every_export_with_a_button_has_it_on_the_page():
    assert [each.button for each in EXPORTS.values() if each.button not in to_json(CONTENT).decode()] == []


def test_a_new_export_is_one_entry(monkeypatch, tmp_path):
    rows = Export(lambda report: (".txt", b"%d" % report.focus.result.n), "Rows", "the number of rows")
    monkeypatch.setitem(EXPORTS, "rows", rows)
    printed("example:brunton-kutz", "--save-rows", tmp_path / "rows.txt")
    assert (tmp_path / "rows.txt").read_text() == "10"


def test_the_command_line_loads_no_library_of_the_page_or_of_a_file():
    code = "import sys, leastwise.cli as cli; cli.main(['fit', 'example:gas-turbine']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in loaded
    assert {"dash", "flask", "fsspec", "jinja2", "plotly", "xlsxwriter"}.isdisjoint(loaded)
    # Nor does a straight line wait for the search, or for the fits of many series.
    assert {"leastwise.fitting.solvers.search.search", "leastwise.fitting.groups.rows"}.isdisjoint(loaded)
