"""The study file: a zip of `study.json` and, as `table`, the data in the table store's own format.

The formats are imported on first use, since every `leastwise fit` needs the file's ending, and few need more.
"""

import os
import zipfile
import zlib
from pathlib import Path
from typing import IO

import orjson

from leastwise.data.paths import as_path
from leastwise.data.storage.saving import save_file, zipped
from leastwise.data.table import Table
from leastwise.errors import InputError, refusing
from leastwise.settings import load_settings
from leastwise.study.model import Study
from leastwise.study.tables import is_built_in, load_source

SUFFIX = ".leastwise"
_DAMAGE = zipfile.BadZipFile, zlib.error, LookupError, TypeError, ValueError, RuntimeError, OSError, EOFError


def is_study_name(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(SUFFIX)


def check_study_name(path: Path) -> None:
    if not is_study_name(path):
        raise InputError(f"A study is opened by its ending; end the name with {SUFFIX}.")


def save_study(path: str | os.PathLike[str], study: Study, table: Table) -> None:
    check_study_name(path := as_path(path))
    save_file(path, write_study_file(study, table))


def write_study_file(study: Study, table: Table) -> bytes:
    """Return the content of a study file. `table` is the one that the study names, before the study's changes."""
    from leastwise.data.storage.archive import dump_table

    if study.source.kind == "stored":
        # The keys would let whoever gets the file read the upload from the server.
        study = study.replace(source=study.source.replace(key="", upload=""))
    return zipped({"study.json": study.model_dump_json(indent=2), "table": dump_table(table)})


def read_study_file(file: Path | IO[bytes]) -> tuple[Study, Table]:
    from leastwise.data.storage.archive import restore_table
    from leastwise.study.link import MAX_JSON_BYTES
    from leastwise.study.migrations import read_version, restore

    with refusing("This is not a Leastwise study file, or it is damaged.", *_DAMAGE):
        try:
            archive = zipfile.ZipFile(file)
        except FileNotFoundError:
            raise InputError(f"There is no file {file}.") from None
        with archive:
            fields = orjson.loads(_member(archive, "study.json", MAX_JSON_BYTES * 2))
            version = read_version(str(fields["version"]), "file")
            packed = _member(archive, "table", int(load_settings().max_unpacked_mb * 1e6))
    study, table = restore(Study, fields, version), restore_table(packed)
    # A built-in table's name and credit say how it differs from the example that has since taken its place.
    return study, load_source(study.source) if is_built_in(study.source, table) else table


def _member(archive: zipfile.ZipFile, name: str, most: int) -> bytes:
    member = archive.getinfo(name)
    if member.file_size > most:
        raise InputError(f"The study file unpacks to more than {most / 1e6:g} MB, which is the limit.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile  # Only deflate can be stopped at the size that it claims.
    with archive.open(member) as packed:
        return packed.read(member.file_size)
