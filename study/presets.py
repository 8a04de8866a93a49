"""The study that a table opens with."""

from collections.abc import Mapping, Sequence

from leastwise.data.suggest import suggest_columns
from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.study.model import Change, Fit, Source, Study, View
from leastwise.study.tables import load_source

CLEAN, OUTLIER, OUTLIER_ROW = "brunton-kutz", "brunton-kutz-outlier", 4

_THREE_NORMS = (Fit(norms=("1", "2", "inf")),)
_FITS = {
    CLEAN: _THREE_NORMS,
    OUTLIER: _THREE_NORMS,
    "falling-object": (Fit(model="y0 + v0*x - g*x^2/2"),),
    "noisy-parabola": (Fit(model="poly2"),),
    "aliased-sine": (Fit(model="a*sin(b*x) + c*x + d"),),
    "world-population": tuple(
        Fit(model="exponential", linearize=True, window=(year, None), tint=tint)
        for tint, year in enumerate([1700, 1900, 1980])
    ),
}
_VIEWS = {"world-population": View(log_y=True, zoom_x=(1680, 2040))}


def example_study(name: str = CLEAN) -> Study:
    source = Source.check({"key": name})
    x, y = load_source(source).frame.columns[:2]
    return Study(source=source, x=(x,), y=y, fits=_FITS.get(name, (Fit(),)), view=_VIEWS.get(name, View()))


def with_outlier(study: Study, outlier: bool) -> Study:
    """Switch between the two Brunton–Kutz tables. A drag of that point would hide the switch, so it goes."""
    changes = [change for change in study.changes if change.row != OUTLIER_ROW]
    return study.replace(source=Source(key=OUTLIER if outlier else CLEAN), changes=changes)


def typed_study(columns: Mapping[str, Sequence[float]], name: str = "Typed data") -> Study:
    """A study that holds its few values itself, so that its link needs no stored table."""
    x, y, *_ = columns
    changes = tuple(
        Change(row=row, column=column, value=float(value))
        for column, values in columns.items()
        for row, value in enumerate(values, 1)
    )
    return Study(source=Source(kind="typed", name=name, columns=tuple(columns)), x=(x,), y=y, changes=changes)


def table_study(table: Table, source: Source, previous: Study | None = None) -> Study:
    """A study of a new table. It keeps the previous setup if that was for an upload with these columns."""
    if previous is not None and previous.source.kind == "stored":
        if previous.source.fingerprint == source.fingerprint:
            return previous.replace(source=source)
        if _suits(previous, table):
            # The zoom may show none of this table.
            fresh = previous.replace(source=source).with_view(zoom_x=(None, None), zoom_y=(None, None))
            if _continues(previous, table):
                return fresh
            return fresh.replace(regions=(), excluded=(), included=(), changes=())
    columns = suggest_columns(table)
    where = [columns.where] if columns.where else []
    return Study.check({"source": source, "x": (columns.x,), "y": columns.y, "where": where})


def _suits(study: Study, table: Table) -> bool:
    numeric = [*study.x, study.y, *(name for name in (study.sigma, study.x_sigma) if isinstance(name, str))]
    others = [*(column for column, _ in study.where), *filter(None, [study.group])]
    return all(name in table.frame for name in numeric + others) and "text" not in map(table.kind, numeric)


def _continues(study: Study, table: Table) -> bool:
    """Whether one table is the start of the other, so that marks on rows still mean the same points."""
    try:
        old = load_source(study.source)
    except InputError:
        return False
    names, shared = [name for name in {*study.x, study.y} if name in old.frame], min(len(old.frame), len(table.frame))
    added = any(change.row > shared for change in study.changes)
    return bool(names) and not added and old.frame[names][:shared].equals(table.frame[names][:shared])
