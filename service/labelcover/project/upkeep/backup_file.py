"""The file that holds a backup: a zip of `rows/TABLE.jsonl`, `blobs/KEY` and, written last, the manifest.

Every later release must read it, so add to it only what a reader may pass over.
"""

import json
import lzma
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict
from zipfile import BadZipFile, ZipFile

from labelcover.project import tables
from labelcover.runtime.errors import BadInput, Conflict, Refusal
from labelcover.runtime.storage import arrays, migrate

FORMAT = 1
MANIFEST = "labelcover-backup.json"
BLOCK_BYTES = 1 << 20
_NAME = r"[^./\\\0][^/\\\0]{0,200}"
_KEY = re.compile(rf"{_NAME}(/{_NAME})+")
"""A key leads only downwards: none of its parts is empty or starts with a dot."""
_UNREADABLE = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)
_MALFORMED = (KeyError, TypeError, ValueError, AttributeError)


class Manifest(TypedDict):
    format: int
    array_format: int
    id: str
    taken_at: str
    migration: str
    """The one that the database was at, which gives the rows their shape."""
    tables: dict[str, int]
    """The number of rows of each."""
    blobs: list[str]


def rows_entry(table: str) -> str:
    return f"rows/{table}.jsonl"


def blob_entry(key: str) -> str:
    return f"blobs/{key}"


def our_tables() -> list[str]:
    return list(tables.every().tables)


@contextmanager
def opened(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Open a backup, once all of it has been read and found sound."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise BadInput("backup_unreadable", path=path, reason=error.strerror) from error
    with file:
        try:
            archive = ZipFile(file)
            manifest = _checked(path, json.loads(archive.read(MANIFEST)))
            for name in [*map(rows_entry, manifest["tables"]), *map(blob_entry, manifest["blobs"])]:
                with archive.open(name) as entry:
                    while entry.read(BLOCK_BYTES):  # Its end is where the checksum is compared.
                        pass
        except Refusal:
            raise
        except _UNREADABLE + _MALFORMED as error:
            raise BadInput("backup_damaged", path=path, reason=str(error).strip('".')) from error
        yield archive, manifest


def _checked(path: Path, manifest: Any) -> Manifest:
    is_later = manifest["format"] > FORMAT or manifest["array_format"] > arrays.FORMAT_VERSION
    if is_later or not migrate.is_known(manifest["migration"]):
        raise Conflict("backup_too_new", path=path)
    if missing := Manifest.__required_keys__ - manifest.keys():
        raise ValueError(f"its manifest lacks {min(missing)}")
    if not re.fullmatch("[0-9a-f]{1,64}", manifest["id"]):
        raise ValueError("its id is not one of ours")
    require_keys(path, manifest["blobs"])
    return manifest


def require_keys(path: Path, keys: Iterable[str]) -> None:
    """Refuse a backup that names a place outside the blob store."""
    for key in keys:
        if not _KEY.fullmatch(key):
            raise BadInput("backup_damaged", path=path, reason=f"{key!r} is not the name of a stored file")
