"""From the population download to five countries' doubling times, and one country's rate against the start year."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

DOWNLOAD = Path(__file__).resolve().parents[3] / "shared" / "data" / "owid" / "population_selected.csv"
COUNTRIES = ["Japan", "India", "Nigeria", "Brazil", "France"]


@pytest.fixture
def download(tmp_path):
    """Our World in Data's file or, where that is absent, made-up numbers in its layout. Japan peaks in 2009."""
    if DOWNLOAD.exists():
        return DOWNLOAD
    years, names = np.arange(1900, 2024), [*COUNTRIES, "World", *(f"Region {k}" for k in range(25))]
    people = {name: 1e8 * np.exp(-1e-4 * (years - 2009 - 9 * k) ** 2) for k, name in enumerate(names)}
    rows = (pd.DataFrame({"Entity": name, "Year": years, "Population": y.round()}) for name, y in people.items())
    pd.concat(rows).to_csv(path := tmp_path / "population.csv", index=False)
    return path


@pytest.mark.exhaustive
def test_doubling_times_and_a_rate_against_the_start_year(visit, download):
    frame = pd.read_csv(download)

    def rate(country, start):
        rows = frame[(frame["Entity"] == country) & (frame["Year"] >= start)]
        return np.polyfit(rows["Year"], np.log(rows["Population"]), 1)[0]

    def stated(country, words):
        return float(re.search(rf"{words} ([\d.]+)", me.results()[country]["text"])[1])

    me = visit()
    me.upload(download)
    me.choose("Model", "Exponential")
    me.choose("What is y?", "Measurements, fitted as ln y")
    me.type("From", 1950)
    me.press("Compare several: one series for each Entity")
    for country in COUNTRIES:
        me.type("Search the series", country)
        me.press(f"+ {country}")
    me.press("World")
    assert set(me.results()) == set(COUNTRIES)
    for country in COUNTRIES:
        assert stated(country, "Doubling time =") == approx(np.log(2) / rate(country, 1950), rel=0.01)

    for country in COUNTRIES[1:]:
        me.press(country)
    me.press("How does the answer depend on the range?")
    me.page.get_by_text("Click a line to fit that range").wait_for()
    (line,) = me.page.evaluate("document.querySelector('#windows .js-plotly-plot').data.filter((each) => each.text)")
    starts = [start for start, _ in line["customdata"]]
    assert line["y"][:-1] == approx([rate("Japan", start) for start in starts[:-1]])
    assert me.layout("windows")["yaxis"]["title"]["text"].startswith("Growth rate")

    # Plotly drops a click that comes within 50 ms of a move, so the pointer rests first.
    at = starts.index(2000)
    me.page.mouse.move(*me.pixel(line["x"][at], line["y"][at], "windows"))
    me.page.locator("#windows .hovertext", has_text="halves in").wait_for()
    me.acts(lambda: (me.page.mouse.down(), me.page.mouse.up()))
    assert me.field("From").input_value() == "2000"
    assert stated("Japan", "Halves in =") == approx(-np.log(2) / rate("Japan", 2000), rel=0.02)
    me.tab("Ranges")
    assert me.layout("windows")["shapes"][0]["x0"] == line["x"][at]
