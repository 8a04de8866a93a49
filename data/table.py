"""This module defines a table as read, and the options that say how to read one."""

import hashlib
import html
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from leastwise.errors import InputError, count, join
from leastwise.lazy import lazy
from leastwise.unit_names import split_name, unit_in_name

Kind = Literal["number", "date", "text"]
Role = Literal["skipped", "header", "units", "data"]

MOST_UNREADABLE = 1000
_MOST_NOTES = 30
_LAST_LINE = 10**10
_LOOKUP_BYTES = 56  # for each label: a pointer, its share of a hash table, and what the allocator rounds up


class Reading(BaseModel):
    """These options say how to read a file. None means: work it out from the file."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    encoding: str | None = Field(
        None,
        pattern=r"^[\w .-]+$",
        max_length=40,  # As {1,40} in the pattern, this would take 20 ms to compile.
        description="the text encoding, such as utf-8, cp1252 or shift_jis",
    )
    separator: str | None = Field(
        None,
        pattern=r"^(tab|space|none|[\t -!#-/:-@\[-`{-~])$",
        description="what lies between cells: a punctuation mark, tab, space (any run of blanks) or none",
    )
    decimal: Literal[".", ","] | None = Field(None, description="the decimal mark: a dot or a comma")
    thousands: Literal[",", ".", "'", "space", "none"] | None = Field(
        None, description="the mark between thousands: a comma, a dot, an apostrophe, space or none"
    )
    header: int | None = Field(
        None, ge=0, le=_LAST_LINE, description="the line that holds the column names, or 0 if none does"
    )
    first_line: int | None = Field(None, ge=1, le=_LAST_LINE, description="the first line of data")
    last_line: int | None = Field(None, ge=1, le=_LAST_LINE, description="the last line of data")
    sheet: str | None = Field(None, max_length=200, description="a workbook's sheet, by name or by position from 1")
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        None, description="the order of day, month and year in a date such as 01/02/03"
    )
    period: Literal["years", "quarters", "months"] | None = Field(
        None, description="which to read of a table that lists several: years, quarters or months"
    )
    wide: bool | None = Field(None, description="whether years run across the columns, one series to a row")
    missing: str | None = Field(
        None,
        max_length=2000,
        description="numbers that stand for a missing value, as in -999, or 'depth=9999; rain=-1' by column; or none",
    )
    times: Literal["clock", "h:mm", "m:ss"] | None = Field(
        None, description="what 9:30 is: clock (a time of day, counted on past midnight), h:mm or m:ss"
    )
    numbered_dates: bool | None = Field(None, description="whether 20240131, 09.2023 and the like are dates")
    suffixed_numbers: bool | None = Field(
        None, description="whether cells such as 10 mg or 523 b are numbers with a unit or flag, rather than labels"
    )
    flagged_missing: bool | None = Field(
        None, description="whether numbers with a flag are missing values, as 88.8* is an excluded one in Prism"
    )

    @field_validator("missing", mode="before")
    @classmethod
    def _spell_codes(cls, codes: Any) -> Any:
        """Python may give a number or a list of them."""
        if isinstance(codes, Real | list | tuple):
            codes = "; ".join(map(str, [codes] if isinstance(codes, Real) else codes)) or "none"
        if isinstance(codes, str):
            split_codes(codes)
        return codes

    @property
    def decimal_mark(self) -> str | None:
        """Return the decimal mark as given, or as the thousands mark implies it."""
        return self.decimal or {".": ",", ",": "."}.get(self.thousands or "")

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Return a reading with these options. A bad option is an InputError."""
        try:
            return cls(**options)
        except ValidationError as error:
            first = error.errors()[0]
            option = str(first["loc"][0])
            if option not in cls.model_fields:
                known = join(list(cls.model_fields))
                raise InputError(f"There is no option {option!r}; the options are {known}.") from None
            meaning = cls.model_fields[option].description
            raise InputError(f"{option} cannot be {first['input']!r:.40}: it is {meaning}.") from None


def split_codes(option: str) -> list[tuple[str, float]]:
    """Return the codes in the option `missing`, each with the column that it is for, or with "" if it is for all."""
    if option.strip().lower() == "none":
        return []
    entries = [entry.rpartition("=") for entry in option.split(";")]
    return [
        (column.strip(), float(code.replace(",", ".")))
        for column, _, codes in entries
        for code in re.split(r",?\s+|,(?=-)|(?<=\d{3}),(?=\d{3})", codes.replace("−", "-").strip())
        if code
    ]


class AmbiguousError(InputError):
    """The file can be read in several ways. `choices` labels the values of the Reading field `option`."""

    def __init__(self, option: str, question: str, choices: Mapping[str, str]) -> None:
        super().__init__(option, question, dict(choices))
        self.option, self.question, self.choices = option, question, dict(choices)

    def __str__(self) -> str:
        ways = [f"{spell_option(self.option, value)} for {label}" for value, label in self.choices.items()]
        return f"{self.question} Use {', or '.join(ways)}."


def spell_option(option: str, value: str | int) -> str:
    """Return an option as Python and the command line take it: `header=0 (--header 0)`."""
    flag = value if str(value).isalnum() else f'"{value}"'
    return f"{option}={value!r} (--{option.replace('_', '-')} {flag})"


class PreviewLine(NamedTuple):
    """This is a line of the file, counted from 1, and what it was taken for."""

    line: int
    text: str
    role: Role


@dataclass(frozen=True, eq=False)
class Table:
    """A table is named columns, each float64, datetime64[us] or categorical text. Treat the frame as read-only.

    `unreadable` holds, by column and by row from 0, the cells of a numeric or date column that were
    neither a value nor empty, such as `<0.01`. Only the first thousand of a column are kept.

    `written` holds the file's own text for those numeric and date columns that may name groups, and whose values
    do not give that text back. Read it through `as_written`. `derived` names the columns that the reader made of
    other columns.
    """

    frame: pd.DataFrame = field(repr=False)
    name: str = "table"
    notes: tuple[str, ...] = ()
    credit: str = ""
    units: Mapping[str, str] = field(default_factory=dict)
    unreadable: Mapping[str, Mapping[int, str]] = field(default_factory=dict, repr=False)
    reading: Reading = field(default_factory=Reading, repr=False)
    sheets: tuple[str, ...] = ()
    preview: tuple[PreviewLine, ...] = field(default=(), repr=False)
    written: Mapping[str, pd.Categorical] = field(default_factory=dict, repr=False)
    derived: tuple[str, ...] = ()

    def _repr_html_(self) -> str:
        """Return its name, its first and last rows, and what was skipped or assumed, for a notebook."""
        said = [self.name, *self.notes, *filter(None, [self.credit])]
        name, *notes = (f'<p class="tex2jax_ignore mathjax_ignore">{html.escape(text)}</p>' for text in said)
        rows = self.frame.rename(columns=self.label).to_html(max_rows=10, max_cols=20, show_dimensions=True)
        return "".join([name, rows, *notes])

    def kind(self, column: str) -> Kind:
        kinds: dict[str, Kind] = {"f": "number", "M": "date"}
        return kinds.get(self.frame[column].dtype.kind, "text")

    def names(self, *kinds: Kind) -> list[str]:
        """Return the names of the columns of these kinds, in the table's order."""
        return [name for name in self.frame if self.kind(name) in kinds]

    def with_columns(self, columns: Mapping[str, np.ndarray], *notes: str, **changes: Any) -> Self:
        """Return the table with these columns added or replaced, more notes, and any other fields changed."""
        frame = self.frame.copy(deep=False)
        for name, values in columns.items():
            frame[name] = values
        return replace(self, frame=frame, notes=(*self.notes, *notes), **changes)

    def with_units(self, units: Mapping[str, str]) -> Self:
        """Return the table with other units for some columns. The empty text takes one away. No value is converted."""
        for column, unit in units.items():
            if not isinstance(unit, str):
                raise InputError(f"The unit of {column!r} must be text, such as 'm/s^2', not {unit!r:.40}.")
        return replace(self, units={**self.units, **{self.column(name): unit.strip() for name, unit in units.items()}})

    def unit(self, column: str) -> str:
        """Return the unit of a column of numbers: the one in `units`, or else any that its name tells."""
        return self.units.get(column, unit_in_name(column)) if self.kind(column) == "number" else ""

    def label(self, column: str) -> str:
        """Return the column's name with its unit, for an axis. The unit of a pure number, 1, is left out."""
        unit = self.unit(column)
        if self.kind(column) != "number" or unit == unit_in_name(column):
            return column
        return split_name(column)[0] + ("" if unit in ("", "1") else f" ({unit})")

    def column(self, spec: str | int) -> str:
        """Return the column of that name or, where there is none, at that position from 1.

        Its unit may be left off, as in a formula, if only one column then has the name.
        """
        names, wanted = list(self.frame.columns), str(spec)
        if wanted in names:
            return wanted
        similar = [name for name in names if _plain(wanted) in (_plain(name), _plain(self.label(name)))]
        if len(similar) == 1:
            return similar[0]
        position = wanted.strip()
        if position.isdecimal() and len(position) < 9 and 1 <= int(position) <= len(names):
            return names[int(position) - 1]
        if len(short := [name for name in names if split_name(name)[0] == wanted.strip()]) == 1:
            return short[0]
        listed = [repr(name) for name in names[:20]]
        if len(names) > 20:
            listed.append(count(len(names) - 20, "other"))
        raise InputError(f"There is no column {wanted[:80]!r}; the table has {join(listed)}.")

    def as_written(self, column: str, typed: Mapping[int, str | None] | None = None) -> pd.Categorical:
        """Return any column as categorical text, in which `007`, `1.10` and `2b` are as the file has them.

        Where the file's text was not kept, each value gives its own shortest text. `typed` holds cells to lay
        over the column, by row from 0; None or the empty text clears a cell.
        """
        if self.kind(column) == "text":
            texts = self.frame[column].array
        elif (texts := self.written.get(column)) is None:
            codes, values = pd.factorize(self.frame[column].to_numpy())
            texts = text_column(codes, value_texts(values))
        if not typed and len(texts) == len(self.frame):
            return texts
        typed = {row: (text or "").strip() or None for row, text in (typed or {}).items()}
        new = [text for text in dict.fromkeys(typed.values()) if text and text not in texts.categories]
        padded = pd.Series(texts.add_categories(new)).reindex(self.frame.index)
        padded.iloc[list(typed)] = list(typed.values())
        return padded.array.remove_unused_categories()

    @lazy
    def identity(self) -> str:
        """Return the fingerprint, extended to the derived columns and the text as written. Caches are keyed by it."""
        digest = hashlib.sha256(ascii((self.fingerprint, self.derived)).encode())
        for name, texts in self.written.items():
            digest.update(ascii((name, texts.categories.tolist())).encode())
            digest.update(texts.codes.astype(np.int32).tobytes())
        return digest.hexdigest()[:16]

    @lazy
    def fingerprint(self) -> str:
        """Return a hash of the file's names, units and values. Stored studies hold it, so it must never change."""
        own = {name: values for name, values in self.frame.items() if name not in self.derived}
        digest = hashlib.sha256(repr((len(self.frame), len(own))).encode())
        for name, values in own.items():
            digest.update(ascii((name, self.kind(name), self.units.get(name))).encode())
            if self.kind(name) == "text":
                digest.update(ascii(values.cat.categories.tolist()).encode())
                digest.update(values.cat.codes.to_numpy(np.int32).tobytes())
            else:
                digest.update(np.ascontiguousarray(values.to_numpy()).view(np.uint8).data)
        return digest.hexdigest()[:16]

    @lazy
    def nbytes(self) -> int:
        """About how much memory the table takes."""
        texts = [self.frame[name].array for name, dtype in self.frame.dtypes.items() if dtype.kind == "O"]
        values = 8 * len(self.frame) * (self.frame.shape[1] - len(texts))
        remarks = sum(len(cells) for cells in self.unreadable.values()) + len(self.preview) + len(self.notes)
        labels = sum(map(_text_bytes, [*texts, *self.written.values()]))
        return values + labels + 200 * remarks + 1000 * self.frame.shape[1]


def unique_names(names: Sequence[str]) -> list[str]:
    """Return the names each on one line, none empty and none twice."""
    tidy = [" ".join(name.split())[:200] or f"Column {at}" for at, name in enumerate(names, 1)]
    taken, seen, unique = set(tidy), dict[str, int](), []
    for name in tidy:
        seen[name] = seen.get(name, 0) + 1
        while seen[name] > 1 and f"{name} {seen[name]}" in taken:
            seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} {seen[name]}")
        taken.add(unique[-1])
    return unique


def first_notes(notes: Sequence[str]) -> tuple[str, ...]:
    """Return as many notes as anyone would read, and one that counts the rest."""
    more = len(notes) - _MOST_NOTES
    return (*notes[:_MOST_NOTES], f"There are {more:,} more notes like these.") if more > 0 else tuple(notes)


def text_column(codes: np.ndarray, labels: Any) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(labels, dtype="str"))


def value_texts(values: np.ndarray) -> list[str]:
    """Return numbers or dates, each as the shortest text that reads back as the same value."""
    if values.dtype.kind == "M":
        return [str(moment).removesuffix(" 00:00:00") for moment in pd.DatetimeIndex(values)]
    return [repr(number).removesuffix(".0") for number in values.tolist()]


def _text_bytes(texts: pd.Categorical) -> int:
    """Return a text column's size. pandas keeps each label in Arrow's form, and as a Python string in a hash table."""
    labels = texts.categories.astype("str")
    plain = labels.str.isascii()
    strings = int((sys.getsizeof("") + labels.str.len().to_numpy()[plain]).sum())
    # A string that is not ASCII keeps its UTF-8 too, once it has been hashed.
    strings += sum(sys.getsizeof(label) + len(label.encode()) for label in labels[~plain].tolist())
    return texts.codes.nbytes + labels.nbytes + strings + _LOOKUP_BYTES * len(labels) + 2000


def _plain(name: str) -> str:
    return "".join(name.casefold().split())
