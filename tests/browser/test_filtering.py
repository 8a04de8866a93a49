"""Filters and units, as a person sets them in the page."""

import pytest
from pytest import approx  # noqa: PT013


@pytest.mark.exhaustive
def test_two_of_250_countries_in_some_years_with_a_typed_unit(visit, tmp_path):
    rows = [f"Country {k},{year},{k * (year - 1990)}" for k in range(1, 251) for year in range(1990, 2000)]
    (path := tmp_path / "output.csv").write_text("\n".join(["Entity,Year,Output", *rows]))
    me = visit()
    me.upload(path)
    me.press("Several")
    me.field("Values to keep").click()
    me.field("Values to keep").fill("y 24")
    me.acts(me.page.get_by_role("option", name="Country 247").click)
    me.page.keyboard.press("Escape")
    me.unfold("Units")
    me.choose("Filter rows by", "Year")
    me.press("Range")
    me.type("At least", 1995)
    me.type("Unit of Output", "t")
    assert me.result()["c1"] == approx((1 + 247) / 2)
    assert "t/year" in me.result()["text"]

    address = me.page.url
    me.type("At most", 1993)
    assert "No row has Year from 1995 to 1993" in me.page.locator(".setup").inner_text()
    assert me.page.url == address
    me.press("Remove the filter on Entity")
    assert me.result()["c1"] == approx(251 / 2)
    assert "Year from 1995" in me.text("filters")
