"""Taking a backup of one moment, while the service is in use."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import sqlalchemy as sa
from sqlalchemy.orm import Session

from labelcover.project.upkeep import backup_file, verify
from labelcover.project.upkeep.backup_file import Manifest
from labelcover.runtime.errors import BadInput, Conflict, Damaged
from labelcover.runtime.storage import arrays, migrate, rows
from labelcover.runtime.storage.backends import Backend, sync
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.blobs import CHECKSUM, checksum_text
from labelcover.runtime.storage.store import Store


def back_up(store: Store, path: Path) -> Manifest:
    """Copy the rows from one snapshot, and then their blobs, none of which is removed meanwhile."""
    try:
        with _new_archive(path) as archive, store.keeping_blobs():
            return _fill(store, archive)
    except sa.exc.DatabaseError as error:
        raise Damaged("backup_of_damaged_database", reason=error.orig) from error


def _fill(store: Store, archive: ZipFile) -> Manifest:
    with rows.snapshot(store.engine) as connection:
        taken_at = datetime.now(UTC).isoformat(timespec="seconds")
        migration = _migration(connection)
        needed = verify.needed_blobs(Session(connection))
        tables = _copy_rows(connection, archive)
    manifest = Manifest(
        format=backup_file.FORMAT,
        array_format=arrays.FORMAT_VERSION,
        id=new_id(),
        taken_at=taken_at,
        migration=migration,
        tables=tables,
        blobs=_copy_blobs(store.blobs.backend, needed, archive),
    )
    archive.writestr(backup_file.MANIFEST, json.dumps(manifest))
    return manifest


@contextmanager
def _new_archive(path: Path) -> Iterator[ZipFile]:
    """The file gets its name only once it is whole and on the disk. Only its owner may read it."""
    if os.path.lexists(path):
        raise Conflict("backup_exists", path=path)
    partial = path.with_name(f"{path.name}.{new_id()}.partial")
    try:
        partial.touch(0o600, exist_ok=False)
        try:
            with ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                yield archive
            sync(partial)
            partial.rename(path)
            sync(path.parent)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput("backup_unwritable", path=path, reason=error.strerror) from error


def _migration(connection: sa.Connection) -> str:
    found = migrate.revision_of(connection)
    if found is None:
        raise Conflict("backup_of_nothing")
    if found != migrate.head():
        raise Conflict("backup_of_other_release")
    return found


def _copy_rows(connection: sa.Connection, archive: ZipFile) -> dict[str, int]:
    counts = {}
    for table in rows.described(connection, backup_file.our_tables()):
        with archive.open(backup_file.rows_entry(table.name), "w", force_zip64=True) as entry:
            counts[table.name] = rows.write(connection, table, entry)
    return counts


def _copy_blobs(backend: Backend, needed: dict[str, str], archive: ZipFile) -> list[str]:
    """Copy those that rows need, and the sound ones beside them.

    An embedding that is made again may differ from the one that a PATCH carried over.
    """
    for key, owner in sorted(needed.items()):
        if not _copy_blob(backend, key, archive):
            raise Damaged("backup_of_damaged_file", key=key, owner=owner)
    folders = {key.rpartition("/")[0] for key in needed}
    with_checksum = (key.removesuffix(CHECKSUM) for key in backend.listing() if key.endswith(CHECKSUM))
    beside = [key for key in with_checksum if key.rpartition("/")[0] in folders and key not in needed]
    return sorted([*needed, *(key for key in beside if _copy_blob(backend, key, archive))])


def _copy_blob(backend: Backend, key: str, archive: ZipFile) -> bool:
    """Copy a blob, and say whether the copy is what was stored."""
    info = ZipInfo(backup_file.blob_entry(key), time.localtime()[:6])
    with archive.open(info, "w", force_zip64=True) as entry:
        entry.writelines(backend.chunks(key))
    return b"".join(backend.chunks(key + CHECKSUM)) == checksum_text(info.CRC, info.file_size)
