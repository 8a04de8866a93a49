"""The page, the command line and Python save the same figure."""

import base64
import io
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import leastwise as lw
from leastwise.cli import main
from leastwise.components.context import Effort
from leastwise.report.exports.registry import export_link
from leastwise.study.link import decode
from leastwise.study.model import Study
from leastwise.study.saved import read_study_file
from tests.pages import see

OPEN = {"tab": "export", "shows_figure": True}
DAYS = pd.DataFrame({"day": pd.date_range("2024-03-01", periods=9), "level": np.arange(9.0) ** 1.5})


def test_flags_a_saved_study_and_python_give_one_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DAYS.to_csv("days.csv", index=False)
    flags = "--figure-width page --figure-residuals --figure-x-limits 2024-02-25.. --figure-legend-text Data Gauge"
    main(f"fit days.csv {flags} --band confidence --save-figure a.svg --save-study s.leastwise".split())
    assert read_study_file(tmp_path / "s.leastwise")[0].view.figure.width == 175
    main(["fit", "s.leastwise", "--save-figure", "b.SVG"])
    settings = {"width": "page", "residuals": True, "legend_text": {"Data": "Gauge"}, "band": "confidence"}
    lw.fit(DAYS.day, DAYS.level, "poly1").save_figure("c.svg", x_limits=(np.datetime64("2024-02-25"), None), **settings)
    first, *others = ((tmp_path / name).read_text("utf-8") for name in ("a.svg", "b.SVG", "c.svg"))
    assert ">Gauge<" in first
    assert others == [first, first]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--save-figure a.jpg", "end “a.jpg” with .pdf"),
        ("--figure-width 5", "width: Input should be greater than or equal to 40"),
        ("--figure-y-limits 3..1", "lower limit must be less"),
        ("--figure-plot trend --save-figure a.pdf", "no fitted series"),
    ],
)
def test_a_wrong_flag_is_named(flags, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        main(["fit", "example:brunton-kutz", *flags.split()])
    assert message in capsys.readouterr().err


def test_a_grouped_result_warns_of_what_is_not_drawn(tmp_path):
    fitted = lw.fit_groups([1, 2, 3] * 2, [0, 2, 3, 2, 4, 7], list("aaabbb"), "poly1")
    with pytest.warns(UserWarning, match="1 point with y ≤ 0"):
        fitted.save_figure(tmp_path / "groups.pdf", log_y=True)
    with pytest.warns(UserWarning, match="no entry “A”; it has “a”, “b”"):
        fitted.save_figure(tmp_path / "groups.html", legend_text={"A": "First"})
    assert (tmp_path / "groups.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(lw.InputError, match="no setting “fontsize”"):
        fitted.save_figure(tmp_path / "groups.pdf", fontsize=9)


def test_the_preview_is_the_file_and_no_move_waits_for_it():
    edits = ("figure-size", "Slide"), ("figure-dpi", "150"), ("legend-text", ["Data", "<mine>"])
    resting = see("/", *edits, session=OPEN)
    assert (resting.has_slow_work, resting.panels["figure-preview"]) == (True, None)
    assert decode(resting.link, Study).view.figure.legend_text == {"Data": "<mine>"}
    seen = see("/", link=resting.link, session=OPEN, effort=Effort.FULL)
    preview = base64.b64decode(re.search('base64,(.*?)"', seen.panels["figure-preview"])[1])
    assert (export_link(seen.link, "figure-png")[1], Image.open(io.BytesIO(preview)).width) == (preview, 1500)
    assert 'value="&lt;mine&gt;"' in seen.panels["figure-legend-texts"]
    assert not see("/", link=seen.link, session=OPEN | {"tab": "setup"}).has_slow_work
