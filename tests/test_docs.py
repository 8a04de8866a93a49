"""The examples in the manual run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import leastwise as lw
from leastwise.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
JOBS = ["first-fit", "lab-report", "comparing-groups", "measuring-peaks", "calibration", "teaching"]
SAMPLES = [file.name for file in (ROOT / "docs/samples").iterdir()]


def commands(text):
    """The commands that fit an example, a sample, or a table that the page saves."""
    sources = "|".join(map(re.escape, ["example:", *SAMPLES, *re.findall(r"--save-table (\S+\.csv)", text)]))
    return re.findall(rf"^leastwise (fit (?:{sources}).*)", text.replace("\\\n", ""), re.M)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(pytest.param(f"docs/{job}.md", marks=pytest.mark.exhaustive) for job in JOBS),
        "docs/exercises.md",
        "docs/windows.md",
        "docs/python.md",
        "docs/notebooks.md",
        "docs/robust.md",
        "docs/noise.md",
        "docs/answers.md",
        "docs/histograms.md",
        "docs/series.md",
        "docs/peaks.md",
        "docs/pieces.md",
        "docs/splines.md",
        "docs/surfaces.md",
        "docs/tolerance.md",
        "docs/code.md",
        "docs/figures.md",
        "docs/preparing.md",
        "docs/batches.md",
        "docs/reports.md",
        "docs/results.md",
    ],
)
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(ROOT / "docs/samples", tmp_path / "samples"))
    text = (ROOT / page).read_text("utf-8")
    programs = re.findall(r"```python\n(.*?)```", text, re.S)
    assert programs or commands(text)
    if programs:
        exec("\n".join(programs), {})
        assert "y = " in capsys.readouterr().out
    for command in commands(text):
        main(shlex.split(command, comments=True))
        assert "y = " in capsys.readouterr().out


def test_the_examples_of_filters_and_units_run(capsys):
    text = (ROOT / "docs/filters-and-units.md").read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.S)), {})
    for command in re.findall(r"^leastwise (fit example:.*)", text, re.M):
        main(shlex.split(command))
        assert "y = " in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_public_name_can_be_imported():
    assert all(callable(getattr(lw, name)) for name in lw.__all__)
