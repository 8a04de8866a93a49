"""Reads the tables of a rendered template: what each cell shows, and the numbers behind that."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

from leastwise.errors import printable

VALUE, ERROR, LOW, HIGH = PARTS = ("", "standard error", "low", "high")
"""The numbers that one cell can hold, each under what it adds to the heading of its column."""
_NO_NUMBER = ("", "None", "nan", "NaT", "inf", "-inf")


@dataclass
class Cell:
    pieces: list[str] = field(default_factory=lambda: [""])
    """Its text, and then any small print."""
    exact: dict[str, str] = field(default_factory=dict)
    """Its `PARTS` with all their digits."""
    is_number: bool = False
    span: int = 1
    """The columns that it covers. It is 0 for a place that the cell before it covers."""

    @property
    def lines(self) -> list[str]:
        """What it shows. An interval stands under its value, and other small print after its text."""
        pieces = (printable(" ".join(piece.replace("\N{SOFT HYPHEN}", "").split())) for piece in self.pieces)
        lines = list(filter(None, pieces))
        if VALUE in self.exact and not {LOW, HIGH} & self.exact.keys() and lines[1:]:
            return [f"{lines[0]} ({', '.join(lines[1:])})"]
        return lines if self.is_number else [", ".join(lines)] * bool(lines)

    @property
    def text(self) -> str:
        return " ".join(self.lines)


@dataclass
class ShownTable:
    name: str
    head: list[list[Cell]] = field(default_factory=list)
    body: list[list[Cell]] = field(default_factory=list)

    @property
    def rows(self) -> list[list[Cell]]:
        return self.head + self.body

    @property
    def width(self) -> int:
        return max(map(len, self.rows), default=0)


def read_tables(html: str) -> list[ShownTable]:
    """Return the tables, each with the last `data-table` before it as its name, and with rows of one length."""
    reader = _Reader()
    reader.feed(html)
    for table in reader.tables:
        width = table.width
        for row in table.rows:
            row += [Cell() for _ in range(width - len(row))]
    return reader.tables


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tables: list[ShownTable] = []
        self._name = ""
        self._rows: list[list[Cell]] = []
        self._cell: Cell | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        classes, self._name = given.get("class", "").split(), given.get("data-table", self._name)
        if tag == "table":
            self.tables.append(ShownTable(self._name))
        if tag in ("table", "thead", "tbody"):
            self._rows = self.tables[-1].head if tag == "thead" else self.tables[-1].body
        elif tag == "tr":
            self._rows.append([])
        elif tag in ("th", "td"):
            self._cell = Cell(is_number="number" in classes, span=int(given.get("colspan", 1)))
            self._rows[-1] += [self._cell, *(Cell(span=0) for _ in range(self._cell.span - 1))]
        elif self._cell:
            if tag in ("div", "p", "br") or "hint" in classes:
                self._cell.pieces.append("")
            if (exact := given.get("data-copy", given.get("data-exact"))) is not None:
                numbers = exact.split("\t")
                parts = zip((LOW, HIGH) if numbers[1:] else (VALUE,), numbers, strict=False)
                for part, number in [*parts, (ERROR, given.get("data-error", ""))]:
                    if number not in _NO_NUMBER:
                        self._cell.exact.setdefault(part, number)

    def handle_endtag(self, tag: str) -> None:
        if tag in ("th", "td"):
            self._cell = None

    def handle_data(self, data: str) -> None:
        if self._cell:
            self._cell.pieces[-1] += data
