"""Typed and pasted data land where a spreadsheet would put them."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from tests.browser.visitor import PHONE

pytestmark = pytest.mark.exhaustive

ROWS = [(1, 2.1, 0.1), (2, 3.9, 0.2), (3, 6.2, 0.1), (4, 7.8, 0.3), (5, 10.1, 0.2), (6, 12.3, 0.4)]
POINTS = [row[:2] for row in ROWS]


def tabbed(rows, between="\t"):
    return "".join(between.join(map(str, row)) + "\n" for row in rows)


def type_keys(me, text, pause=0):
    for key in text:
        me.page.keyboard.press({"\t": "Tab", "\n": "Enter"}.get(key, key), delay=pause)
    me.settle(300)


@pytest.mark.parametrize(("pause", "delay"), [(0, 0), (25, 0), (10, 300)])
def test_tab_goes_through_the_rows_and_the_error_column_gives_the_weights(visit, pause, delay):
    me = visit(delay=delay)
    me.new_table()
    me.cell(1, 0).click()
    type_keys(me, tabbed(ROWS).replace("\n", "\t"), pause)
    assert me.points() == POINTS
    assert "c1 = 2.014 ± 0.044" in me.result()["text"]
    me.tab("Uncertainty")
    assert "χ² = 3.123" in me.text("intervals")


def test_enter_returns_to_the_column_where_the_row_began(visit):
    rows = [(x, 3 * x + x % 2) for x in range(1, 121)]
    me = visit()
    me.new_table()
    me.cell(1, 0).click()
    for some in (rows[:60], rows[60:]):
        type_keys(me, tabbed(some))
    assert me.points() == rows
    me.page.keyboard.press("Shift+Enter")
    me.page.keyboard.press("ArrowRight")
    type_keys(me, "7\n")
    assert me.points()[-1] == (120, 7)
    me.page.keyboard.press("Escape")
    assert me.page.evaluate("document.activeElement.innerText") == "Data"


def test_a_phone_types_a_table_and_sees_all_its_columns(visit):
    me = visit(**PHONE)
    me.new_table()
    me.hand.press(me.cell(1, 0))
    for row in ROWS[:3]:
        for value, key in zip(row, ["Tab", "Tab", "Enter"], strict=True):
            me.page.keyboard.insert_text(str(value))  # As an on-screen keyboard does, with no key events.
            me.page.keyboard.press(key)
    me.settle(300)
    assert me.points() == POINTS[:3]
    box = me.cell(1, 2).bounding_box()
    assert me.cell(1, 0).is_visible()
    assert box["x"] + box["width"] <= PHONE["viewport"]["width"]


def test_a_paste_with_a_header_names_a_new_table_and_one_into_an_open_cell_spreads(visit):
    me = visit()
    me.new_table()
    me.cell(1, 0).click()
    me.paste(tabbed([("load", "length", "sd"), *ROWS[:4]]))
    assert (me.field("x").input_value(), me.field("y").input_value()) == ("load", "length")
    me.tab("Data")
    me.cell(5, 0).dblclick()
    me.paste(tabbed(ROWS[4:]))
    assert me.points() == POINTS
    assert "c1 = 2.014 ± 0.044" in me.result()["text"]
    me.cell(6, 1).dblclick()
    me.page.keyboard.press("Control+a")
    me.page.evaluate("navigator.clipboard.writeText('12')")
    me.page.keyboard.press("Control+v")
    type_keys(me, ".5\n")
    assert me.points()[-1] == (6, 12.5)


def test_a_typed_table_is_filtered(visit):
    me = visit()
    me.new_table()
    me.cell(1, 0).click()
    me.paste(tabbed([("x", "y", "run"), *((x, y, 1 + x % 2) for x, y in POINTS)]))
    me.unfold("Error bars")
    me.choose("Filter rows by", "run")
    me.choose("run", "1")
    assert me.result()["c1"] == approx(np.polyfit(*np.transpose(POINTS[1::2]), 1)[0])


def test_reset_keeps_the_rows_that_were_typed_below_a_file(visit, tmp_path):
    (path := tmp_path / "lab.csv").write_text(tabbed([("x", "y"), *POINTS[:4]], ","))
    me = visit()
    me.upload(path)
    me.tab("Data")
    me.cell(5, 0).click()
    type_keys(me, tabbed(POINTS[4:]))
    me.drag(POINTS[1], (2, 9))
    me.press("Reset points")
    assert me.points() == POINTS
    assert "2 rows added by hand" in me.text("notes")
