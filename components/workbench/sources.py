"""The controls and edits that bring in another table: examples, uploads, typed tables and charts."""

import contextlib
from typing import Any, NamedTuple

from leastwise.components.controls import dialog, options, select, switch
from leastwise.components.edits import Action, Edit
from leastwise.components.markup import render
from leastwise.components.parts import Panel, when
from leastwise.components.workbench.context import Workbench
from leastwise.components.workbench.session import Listing, Opening, Unread
from leastwise.data.examples import ALL_EXAMPLES, EXAMPLES, POPULATION, SHORT_POPULATION
from leastwise.data.reading.several import naming_file, stack_tables
from leastwise.data.table import AmbiguousError, Reading
from leastwise.errors import InputError
from leastwise.server.lanes import Lane
from leastwise.settings import load_settings
from leastwise.study.edits.carrying import carry_over
from leastwise.study.edits.series import choose_group
from leastwise.study.model import Study
from leastwise.study.presets import CLEAN, OUTLIER, example_study, table_study, typed_study, with_outlier
from leastwise.study.tables import describe, store_source, table_store

# What the form offers for each option of reading; None for a field to type in.
READING_FORM: dict[str, tuple[str, dict[str, str] | None]] = {
    "separator": (
        "Separator",
        {",": "Comma", ";": "Semicolon", "tab": "Tab", "space": "Spaces", "|": "Bar", "none": "None"},
    ),
    "decimal": ("Decimal mark", {".": "Dot", ",": "Comma"}),
    "thousands": (
        "Thousands mark",
        {"none": "None", ",": "Comma", ".": "Dot", "'": "Apostrophe", "space": "Space"},
    ),
    "date_order": ("Dates", {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}),
    "period": ("Of several periods", {"years": "Years", "quarters": "Quarters", "months": "Months"}),
    "wide": ("Years run", {"False": "Down a column", "True": "Across the columns"}),
    "times": ("9:30 is", {"clock": "A time of day", "h:mm": "Hours and minutes", "m:ss": "Minutes and seconds"}),
    "numbered_dates": ("20240131 is", {"True": "A day", "False": "A number"}),
    "suffixed_numbers": ("10 mg is", {"True": "A number", "False": "A label"}),
    "flagged_missing": ("88.8* is", {"False": "A number", "True": "Left out"}),
    "missing": ("Missing-value codes (or none)", None),
    "encoding": ("Encoding", None),
    "header": ("Header line (0 for none)", None),
    "first_line": ("First line of data", None),
    "last_line": ("Last line of data", None),
}


class ReadingChoice(NamedTuple):
    """One option of reading, and its value. An empty one leaves it to the reader."""

    option: str
    choice: str


def change_table(workbench: Workbench, study: Study, notice: str = "") -> None:
    """Go on with another table. If it has other columns, a phone turns to the set-up, which says what was guessed."""
    has_other_columns = (study.x, study.y) != (workbench.study.x, workbench.study.y)
    if has_other_columns and workbench.request.theme.narrow and workbench.session.tab != "data":
        workbench.remember(tab="setup")
    workbench.state = study
    workbench.remember(notice=notice, unread=None, grid_page=1, minima={}, editor=None, listing=Listing())
    workbench.remember(tool="part", defining=False)


def _open_upload(workbench: Workbench, opening: Opening) -> None:
    study = workbench.study
    earlier = study.source.key if study.source.upload == opening.upload else ""
    try:
        if opening.others:
            return _open_together(workbench, opening)
        key, table = table_store().open_upload(opening.upload, opening.reading, earlier)
        source = describe(table).replace(key=key, upload=opening.upload, reading=opening.reading)
        change_table(workbench, *carry_over(study, table, source))
    except AmbiguousError as doubt:
        choices = tuple(doubt.choices.items())
        workbench.remember(unread=Unread(opening=opening, reason=doubt.question, option=doubt.option, choices=choices))
    except InputError as error:
        workbench.remember(unread=Unread(opening=opening, reason=str(error)))


def _open_together(workbench: Workbench, opening: Opening) -> None:
    """Open several files as one table, with a series for each."""
    tables = []
    for file in (opening, *opening.others):
        with naming_file(file.name):
            tables.append(table_store().read_file(file.upload, opening.reading))
    table = stack_tables(tables)
    study, notice = carry_over(workbench.study, table, store_source(table))
    change_table(workbench, choose_group(study, table, table.frame.columns[-1]), notice)


def _open_new_upload(workbench: Workbench, opening: Opening) -> None:
    """A file that is added again is read as the study read it, on the same sheet, if that gives the study's table."""
    source = workbench.study.source
    if source.reading != opening.reading and not opening.others:
        with contextlib.suppress(InputError):
            if table_store().read_file(opening.upload, source.reading).fingerprint == source.fingerprint:
                opening = opening.replace(reading=source.reading)
    _open_upload(workbench, opening)


def _lane_for_opening(opening: Opening) -> Lane:
    """A short text takes milliseconds to read, and on a crowded server a background process gets few of those."""
    return "slow" if not opening.others and table_store().is_short_text(opening.upload) else "background"


def _read_again(workbench: Workbench, chosen: ReadingChoice) -> None:
    """Read the upload in question, or else the study's own, with one option set or cleared."""
    source, unread = workbench.study.source, workbench.session.unread
    opening = unread.opening if unread else Opening(upload=source.upload, name=source.name, reading=source.reading)
    # Line numbers mean nothing on another sheet.
    kept = {} if chosen.option == "sheet" else opening.reading.model_dump()
    reading = Reading.of(**{**kept, chosen.option: None if chosen.choice == "" else chosen.choice})
    _open_upload(workbench, opening.replace(reading=reading))


def _open_chart(workbench: Workbench, address: str) -> None:
    from leastwise.data.owid.chart import fetch_chart

    study, table = workbench.study, fetch_chart(address, load_settings())
    if study.source.key in (POPULATION, SHORT_POPULATION) and address == "population":
        change_table(workbench, table_study(table, store_source(table)).replace(fits=study.fits, view=study.view))
    else:
        change_table(workbench, *carry_over(study, table, store_source(table)))


def _new_table(workbench: Workbench, _: Any) -> None:
    change_table(workbench, typed_study({"x": [], "y": [], "error": []}))
    workbench.remember(tab="data")


def _example(workbench: Workbench) -> str:
    source = workbench.study.source
    return source.key if source.kind == "example" and source.key in EXAMPLES else "own"


def _tables(workbench: Workbench) -> list[dict[str, Any]]:
    source = workbench.study.source
    title = ALL_EXAMPLES[source.key].title if source.key in ALL_EXAMPLES else source.name
    own = [{"value": "own", "label": title, "disabled": True}] * (_example(workbench) == "own")
    return [*own, *options({name: each.title for name, each in EXAMPLES.items()})]


def _describe_source(workbench: Workbench) -> str:
    return render("source", table=workbench.stored_table, uploaded=bool(workbench.study.source.upload))


SOURCE_EDITS: dict[str, Edit] = {
    "open": Action(_open_new_upload, Opening, _lane_for_opening),
    "reading": Action(_read_again, ReadingChoice, "background"),
    "owid": Action(_open_chart, str, "network"),
    "new-table": Action(_new_table),
    "dismiss": Action(lambda workbench, _: workbench.remember(unread=None)),
}
UNREAD_FILE = Panel(
    "opening", lambda workbench: render("opening", unread=workbench.session.unread, form=READING_FORM), at_rest=True
)

_TABLE = select(
    "example",
    "Table",
    _example,
    Action(lambda workbench, name: change_table(workbench, example_study(name))),
    data=_tables,
    className="beside-label",
)
SOURCE_CONTROLS = [
    _TABLE,
    Panel("source", _describe_source, at_rest=True),
    when(
        "outlier",
        lambda workbench: _example(workbench) in (CLEAN, OUTLIER),
        switch("outlier", "Outlier at x = 4", lambda workbench: _example(workbench) == OUTLIER, with_outlier),
    ),
]

OPEN_DIALOG = dialog("open-dialog", "Open data", Panel("ways-in", lambda _: render("open"), "stack", at_rest=True))
