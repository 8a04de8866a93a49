"""From a thermocouple's table to C code that is within 0.05 °C."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.browser.visitor import PHONE
from tests.report.exports.languages import run_code

TYPE_K = Path(__file__).parents[3] / "shared" / "data" / "reference" / "type_k.csv"
pytestmark = [pytest.mark.exhaustive, pytest.mark.skipif(not TYPE_K.exists(), reason="the reference data are absent")]


@pytest.mark.parametrize("device", [pytest.param({}, marks=pytest.mark.beyond_ci), PHONE], ids=["mouse", "touch"])
def test_from_type_k_to_c_code(visit, tmp_path, device):
    me, table = visit(**device), pd.read_csv(TYPE_K)

    def press(role, name):
        me.acts(lambda: me.hand.press(me.page.get_by_role(role, name=name, exact=True)))

    def choose(label, option):
        me.hand.press(me.field(label))
        press("option", option)

    def enter(label, text):
        me.acts(lambda: me.hand.enter(me.field(label), text))

    me.upload(TYPE_K)
    choose("Model", "Within ±E (fewest terms)")
    enter("Within ±", "0.05")
    if device:
        assert "is not met" in me.text("tolerance-status")
        press("button", "Split the range")
    else:
        enter("For y from", "0")
        enter("Up to y", "500")
        table = table[table["degC"].between(0, 500)]
        assert "degree 9" in me.text("tolerance-status")
    assert me.trace("tolerance0")["y"][0] == 0.05
    press("button", "Get the code")
    choose("Precision", "float")
    with me.page.expect_download() as started:
        me.hand.press(me.page.get_by_role("button", name="Download degC_from_mV.c"))
    text = Path(started.value.path()).read_text("utf-8")
    me.hand.press(me.page.get_by_role("button", name="Copy the code"))
    me.page.locator("#toast", has_text="Copied").wait_for(state="attached")
    assert me.page.evaluate("navigator.clipboard.readText()") == text
    assert me.page.locator("pre.source").text_content() == text
    assert "float degC_from_mV(float x)" in text
    (found,) = run_code("c", tmp_path, [(started.value.suggested_filename, text, [table["mV"]])])
    assert np.abs(found - table["degC"]).max() <= 0.05
