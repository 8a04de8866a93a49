"""The sheets of an xlsx, xls or ods workbook, as grids."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from python_calamine import CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from leastwise.data.grid import Grid, check_size, check_unpacked
from leastwise.errors import InputError, join
from leastwise.settings import Settings

_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)""")
# What calamine sets aside for each cell of the rectangle that holds a sheet's values.
_CELL_BYTES = 32


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _COMPOUND_FILE))


class Workbook:
    def __init__(self, data: bytes, settings: Settings) -> None:
        self._settings = settings
        with _refusing_damage():
            if data.startswith(_ZIP):
                _check_archive(zipfile.ZipFile(io.BytesIO(data)), settings)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheets = tuple(sheet.name for sheet in sheets)
        self.visible = tuple(sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible)

    def find(self, wanted: str) -> str:
        """The sheet of that name or, where there is none, at that position from 1."""
        for names in (
            [name for name in self.sheets if name == wanted],
            [name for name in self.sheets if name.casefold().strip() == wanted.casefold().strip()],
            [name for position, name in enumerate(self.sheets, 1) if str(position) == wanted],
        ):
            if names:
                return names[0]
        listed = join([repr(name) for name in self.sheets[:20]])
        raise InputError(f"There is no sheet {wanted!r}; the workbook has {listed}.")

    def grid(self, name: str, decimal: str | None) -> Grid:
        """The sheet's cells. Its lines are the rows as the spreadsheet numbers them."""
        with _refusing_damage():
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
            check_size(0, sheet.width, self._settings)
            check_unpacked(_CELL_BYTES * (sheet.total_height + 1) * sheet.width, self._settings)
            rows = sheet.iter_rows(preserve_errors=True) if sheet.start else iter([])
            cells = ([cell.value if type(cell) is CellError else cell for cell in row] for row in rows)
            return Grid.of_values(cells, decimal, self._settings)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except PasswordError:
        raise InputError("The workbook has a password; save a copy without one.") from None
    except BaseException as error:  # a panic in calamine is no Exception
        raise InputError("The file is damaged or is no workbook; save it again as xlsx or CSV.") from error


def _check_archive(archive: zipfile.ZipFile, settings: Settings) -> None:
    """Refuse before calamine starts what it could not hold: running out of memory there ends the process."""
    if not {"xl/workbook.xml", "content.xml"} & {name.lower() for name in archive.namelist()}:
        raise InputError("The file is an archive but no xlsx or ods workbook; unpack it, or save it as xlsx.")
    check_unpacked(sum(member.file_size for member in archive.infolist()), settings)
    for member in archive.infolist():
        with archive.open(member) as stream:
            rows, columns, last = _extent(stream)
        if _CELL_BYTES * rows * columns > settings.max_unpacked_mb * 1e6:
            raise InputError(
                f"A sheet reaches as far as cell {last}, which unpacked is past the limit of "
                f"{settings.max_unpacked_mb:,g} MB; delete the stray cells, or save the table as CSV."
            )


def _extent(stream: IO[bytes]) -> tuple[int, int, str]:
    """The last row and column that a sheet's XML addresses."""
    row, letters, tail = 0, b"", b""
    while block := stream.read(1 << 20):
        if addresses := _ADDRESS.findall(tail + block):
            columns, rows = map(set, zip(*addresses, strict=True))
            row = max(row, *(int(number[:12]) for number in rows))
            letters = max(letters, *(name[:8].upper() for name in columns), key=lambda name: (len(name), name))
        tail = block[-64:]
    column = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
    return row, column, f"{letters.decode()}{row}"
