"""The workbench on a frame: what goes in, who can reach it, and what comes back."""

import datetime
import re
import subprocess
import sys
import time
import webbrowser
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
import requests

import leastwise as lw
from leastwise.notebook.frames import table_of
from leastwise.study.link import decode, encode
from leastwise.study.model import Study
from tests.client import Client
from tests.notebook.test_given import DAYS, FRAME, X, Y

EXAMPLE = Path(__file__).parents[2] / "docs/samples/tour.ipynb"


@pytest.fixture(autouse=True)
def opened(tmp_path, monkeypatch):
    """The addresses that a browser was asked to open."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(webbrowser, "open", (addresses := []).append)
    return addresses


def test_a_frame_becomes_a_table():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None], "Int64"),
            3: np.array([1.5, None], object),
            "well": pd.Categorical(["a", None]),
            "took": pd.to_timedelta([1, 2], "min"),
            "on": [datetime.date(2024, 1, 2), None],
        },
        DAYS[:2].tz_localize("Europe/Paris"),
    )
    frame.attrs["units"] = {"count": "cps"}
    table = table_of(frame)
    assert [table.label(name) for name in table.frame] == ["Day", "count (cps)", "3", "well", "took (second)", "on"]
    assert table.frame.iloc[0].tolist() == [pd.Timestamp("2024-02-29 23:00"), 1, 1.5, "a", 60, pd.Timestamp(2024, 1, 2)]
    assert table.frame.iloc[1].isna().tolist() == [False, True, True, True, False, True]
    assert list(table_of(pd.Series(Y, name="y")).frame) == ["Row", "y"]


def test_computed_columns_and_series_read_a_frame_as_explore_does():
    frame = pd.DataFrame({"t": pd.to_timedelta([1, 2, 3], "min"), "V": np.array([1.5, 2, 4], object), "on": True})
    frame.attrs["units"] = {"V": "mV"}
    assert table_of(frame).frame.iloc[0].tolist() == [60, 1.5, 1]
    assert lw.add_columns(frame, "z = on*V*t").z.tolist() == [90, 240, 720]
    assert lw.replicates(frame, "t", "V").attrs["units"] == {"x": "second", "y": "mV"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((3,), "takes a DataFrame"),
        ((FRAME[:0],), "no rows"),
        ((FRAME, "t"), "no column"),
        ((FRAME, 1, 2, max), "no Py"),
    ],
)
def test_what_cannot_be_explored_is_refused(arguments, message):
    with pytest.raises(lw.InputError, match=message):
        lw.explore(*arguments)


def first_link(exploration):
    return re.search(r"#([\w.-]+)", requests.get(exploration.url).text)[1]


@pytest.mark.exhaustive
def test_the_study_comes_back_and_outlives_the_server(opened, tmp_path):
    with lw.explore(FRAME, "Time (s)", "Signal (mV)", wait=False, fresh=True) as explored:
        root, folder = urljoin(explored.url, "."), explored._server.folder
        assert root not in opened[0]
        assert folder.stat().st_mode & 0o077 == 0
        assert "frame-ancestors 'self'" in requests.get(root).headers["Content-Security-Policy"]
        for path in ("/", "/latest", "/_dash-layout", "/api/export/data"):
            reply = requests.get(urljoin(root, path))
            assert (reply.status_code, root.split("/")[3] in reply.text) == (404, False)

        study = decode(first_link(explored), Study).replace(excluded=[3, 4]).with_fit(model="poly2")
        Client(urlsplit(root).port, urlsplit(root).path, link=encode(study)).edit()
        assert lw.explore(FRAME.copy(), "Time (s)", "Signal (mV)", wait=False) is explored
        assert decode(first_link(explored), Study) == study
    assert not folder.exists()
    with pytest.raises(requests.ConnectionError):
        requests.get(root)
    wanted = np.polyfit(np.delete(X, [2, 3]), np.delete(Y, [2, 3]), 2)[::-1]
    assert list(explored.result.params.values()) == pytest.approx(wanted)
    assert (explored.left_out, explored.result.plot().layout.yaxis.title.text) == ([2, 3], "Signal (mV)")
    explored.save(tmp_path / "saved.leastwise")
    with lw.explore(tmp_path / "saved.leastwise", group="Well", wait=False) as again:
        assert again.result.table["rows"].to_dict() == {"a": 9, "b": 9}

    # Another process goes on with the study, and leaves nothing behind though it is killed.
    FRAME.to_pickle(tmp_path / "frame")
    script = (
        "import webbrowser, pandas, leastwise as lw; webbrowser.open = id\n"
        "e = lw.explore(pandas.read_pickle('frame'), 'Time (s)', 'Signal (mV)', wait=False)\n"
        "print(e.left_out, e._server.folder, sep='\\n', flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, text=True, **pipes) as process:
        said, left_out, folder = (process.stdout.readline().strip() for _ in range(3))
        process.kill()
    assert ("as you left it" in said, left_out) == (True, "[2, 3]")
    for _ in range(600):
        time.sleep(0.1 * Path(folder).exists())
    assert not Path(folder).exists()


@pytest.mark.exhaustive
def test_the_example_notebook_runs(tmp_path):
    notebook = nbformat.read(EXAMPLE, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    policy = "import requests; print(requests.get(workbench.url).headers['Content-Security-Policy']); workbench.stop()"
    notebook.cells.insert(-1, nbformat.v4.new_code_cell(policy))
    nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pages = [output["data"].get("text/html", "") for output in outputs if "data" in output]
    assert sum('class="leastwise' in page for page in pages) >= 4
    assert sum('<iframe src="http://127.0.0.1:' in page for page in pages) == 1
    assert any("application/vnd.plotly.v1+json" in output.get("data", ()) for output in outputs)
    assert any("frame-ancestors http://localhost:* " in output.get("text", "") for output in outputs)
    assert not [output for output in outputs if output.get("name") == "stderr"]
