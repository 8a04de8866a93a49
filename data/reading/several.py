"""This module puts several files with the same columns one below the other, and names each row's file."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from leastwise.data.limits import check_size
from leastwise.data.reading.read import read_table
from leastwise.data.table import MOST_UNREADABLE, AmbiguousError, Table, first_notes, text_column, unique_names
from leastwise.errors import InputError, join_some
from leastwise.settings import load_settings

_HOLDS = {"number": "numbers", "date": "dates", "text": "text"}


def read_tables(paths: Sequence[str | os.PathLike[str]], **options: Any) -> Table:
    """Read files that have the same columns into one table, whose last column, `File`, names each row's file.

    The options are those of `read_table`, and hold for every file.
    """
    if isinstance(paths, str | os.PathLike) or not len(paths := list(paths)):
        raise InputError("Give a list of files, with at least one in it.")
    names, tables = [Path(path).name for path in paths], []
    for path in paths:
        name = Path(path).name if len(set(names)) == len(names) else os.fspath(path)
        with naming_file(name):
            tables.append(read_table(path, name=name, **options))
    return stack_tables(tables)


@contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Say in the block's refusal which of several files it is about."""
    try:
        yield
    except AmbiguousError as doubt:
        raise AmbiguousError(doubt.option, f"In “{name}”: {doubt.question}", doubt.choices) from None
    except InputError as error:
        raise InputError(f"In “{name}”: {error}") from None


def stack_tables(tables: Sequence[Table]) -> Table:
    first, lengths = tables[0], [len(table.frame) for table in tables]
    for table in tables[1:]:
        _check_names(first, table)
    check_size(sum(lengths), first.frame.shape[1] + 1, load_settings())
    owners = {name: _owner(tables, name) for name in first.frame}
    columns = {name: _column(tables, name, owner) for name, owner in owners.items()}
    heading = unique_names([*columns, "File"])[-1]
    columns[heading] = text_column(np.repeat(np.arange(len(tables)), lengths), _labels(tables))
    unreadable: dict[str, dict[int, str]] = defaultdict(dict)
    for table, start in zip(tables, np.cumsum([0, *lengths]).tolist(), strict=False):
        for name, cells in table.unreadable.items():
            if len(unreadable[name]) < MOST_UNREADABLE:
                unreadable[name] |= {start + row: text for row, text in cells.items()}
    written = dict.fromkeys(name for table in tables for name in table.written)
    return Table(
        pd.DataFrame(columns),
        name=f"{PurePath(first.name).stem[:150]} and {len(tables) - 1:,} more" if len(tables) > 1 else first.name,
        notes=(f"The rows of the files follow each other, and “{heading}” names each row’s file.", *_notes(tables)),
        units={name: owner.units[name] for name, owner in owners.items() if name in owner.units},
        unreadable=dict(unreadable),
        written={name: _texts(tables, name) for name in written},
    )


def _check_names(first: Table, other: Table) -> None:
    differences = [
        f"only “{one.name}” has {join_some(own, 5, '“{}”'.format)}"
        for one, another in [(first, other), (other, first)]
        if (own := [name for name in one.frame if name not in another.frame])
    ]
    if differences:
        raise InputError(f"Files that are opened together need the same columns, but {', and '.join(differences)}.")


def _owner(tables: Sequence[Table], name: str) -> Table:
    """Return the first table with values in a column. Others that have some must agree with it in kind and unit."""
    owner, *others = [table for table in tables if table.frame[name].notna().any()] or tables[:1]
    for other in others:
        for ours, theirs in [
            (f"holds {_HOLDS[each.kind(name)]}" for each in (owner, other)),
            (f"is in {each.unit(name)}" if each.unit(name) else "has no unit" for each in (owner, other)),
        ]:
            if ours != theirs:
                raise InputError(f"Column “{name}” {ours} in “{owner.name}”, but {theirs} in “{other.name}”.")
    return owner


def _column(tables: Sequence[Table], name: str, owner: Table) -> Any:
    if owner.kind(name) == "text":
        return _texts(tables, name)
    empty = owner.frame[name][:0]
    alike = (
        each.frame[name] if each.kind(name) == owner.kind(name) else empty.reindex(each.frame.index) for each in tables
    )
    return np.concatenate([part.to_numpy() for part in alike])


def _texts(tables: Sequence[Table], name: str) -> pd.Categorical:
    return union_categoricals([table.as_written(name) for table in tables])


def _labels(tables: Sequence[Table]) -> list[str]:
    """Return the files' names without the folders and the ending that they all share."""
    names = [table.name for table in tables]
    if len({PurePath(name).suffix for name in names}) == 1:
        names = [name.removesuffix(PurePath(name).suffix) for name in names]
    paths = [PurePath(name).parts for name in names]
    shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*(path[:-1] for path in paths), strict=False))))
    return unique_names(["/".join(path[shared:]) for path in paths])


def _notes(tables: Sequence[Table]) -> tuple[str, ...]:
    """Return each note once, after the files that it is about, unless that is all of them."""
    files = defaultdict(list)
    for table in tables:
        for note in table.notes:
            files[note].append(table.name)
    notes = [note if len(of) == len(tables) else f"{join_some(of, 3)}: {note}" for note, of in files.items()]
    return first_notes(notes)
