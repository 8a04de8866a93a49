"""The table of a curve's components, such as its peaks or its pieces."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from leastwise.fitting.inference.components import ComponentRow
from leastwise.fitting.inference.estimates import Estimate
from leastwise.fitting.inference.quantities import NamedQuantity
from leastwise.fitting.result import Result


class Column(NamedTuple):
    name: str
    title: str
    unit: str
    dates: bool
    """Whether it holds dates. Their standard errors are then in the study's unit of time."""

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


class Row(NamedTuple):
    name: str
    kind: str
    estimates: dict[str, Estimate]
    """By the name of their column. A row may lack some, as the first piece lacks a break."""


def as_date(result: Result, found: Estimate, origin: float) -> Estimate:
    """Return a value of x that is counted from `origin` as a date. Its standard error stays in the unit of time."""
    calendar = result.conversion.calendars[next(iter(result.sample.predictors))]
    value, low, high = (
        None if at is None else calendar.date(at + origin) for at in (found.value, found.low, found.high)
    )
    return Estimate(value, found.stderr, low, high)


class ComponentTable(NamedTuple):
    columns: list[Column]
    rows: list[Row]

    @classmethod
    def of(
        cls, result: Result, rows: Sequence[ComponentRow], estimate: Callable[[NamedQuantity], Estimate]
    ) -> "ComponentTable":
        """Return the table, with places among dates as dates. `estimate` gives a cell its interval, if any."""
        calendar = result.conversion.calendars.get(next(iter(result.sample.predictors)))
        columns: dict[str, Column] = {}
        for name, cell in (
            entry for row in sorted(rows, key=lambda row: -len(row.cells)) for entry in row.cells.items()
        ):
            dates = bool(calendar) and cell.dimension == "place"
            columns.setdefault(name, Column(name, cell.title, "" if dates else cell.unit, dates))

        def shown(cell: NamedQuantity) -> Estimate:
            found = Estimate(None) if cell.problem else estimate(cell)
            return as_date(result, found, result.curve.origin) if calendar and cell.dimension == "place" else found

        listed = [
            Row(name, kind, {column: shown(cell) for column, cell in cells.items()}) for name, kind, cells in rows
        ]
        return cls(list(columns.values()), listed)

    @property
    def has_kinds(self) -> bool:
        """Whether the components are of different kinds."""
        return len({row.kind for row in self.rows}) > 1

    def records(self) -> list[dict[str, Any]]:
        """Return each row with the names of `Result.components`, the ends of its intervals, and any units."""
        records = []
        for row in self.rows:
            record: dict[str, Any] = {"component": row.name} | ({"kind": row.kind} if row.kind else {})
            for name, _, unit, _ in self.columns:
                found = vars(row.estimates.get(name, Estimate(None)))
                record |= {name if part == "value" else f"{name}_{part}": value for part, value in found.items()}
                record |= {f"{name}_unit": unit} if unit else {}
            records.append(record)
        return records
