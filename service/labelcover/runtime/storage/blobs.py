"""Blobs: large files that never change, each with a checksum.

Keys are made of our own ids, never of users' text.
"""

import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from labelcover.runtime.errors import Damaged, full_disk_as_refusal
from labelcover.runtime.storage.backends import Backend

CHECKSUM = ".crc32"
"""The ending of the key that holds a blob's checksum. Blobs of the first release have none."""
_MOST_REMEMBERED = 10_000

Validate = Callable[[Path], object]
"""Raises `Damaged` where a file is not of its format. It stands in for a checksum that was never made."""


def damaged(key: str, fault: str = "is damaged") -> Damaged:
    return Damaged(
        f"The stored file {key} {fault}. No label is lost: those are in the database, and can be exported. "
        "Restore the file from a backup, or upload or train again. `labelcover check` lists all such files."
    )


class Blobs:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._sound: set[tuple] = set()
        """The files that this process has verified. One that is written to is verified again."""

    def put(self, key: str, file: Path) -> None:
        """Store a file, which may be moved away."""
        note = file.with_name(file.name + CHECKSUM)
        try:
            with full_disk_as_refusal():
                note.write_bytes(_checksum(file))
            self._remember(_identity(file))
            self.backend.put({key + CHECKSUM: note, key: file})
        finally:
            note.unlink(missing_ok=True)

    def path(self, key: str, validate: Validate | None = None) -> Path:
        """A local file with the blob's content."""
        for _ in ("a local copy may be at fault", "the blob itself is"):
            if (path := self.backend.path(key)) is None:
                raise damaged(key, "is missing, unless LABELCOVER_BLOB_URL names the wrong store")
            with suppress(FileNotFoundError, Damaged):
                if (identity := _identity(path)) in self._sound or self._is_sound(key, path, validate):
                    self._remember(identity)
                    return path
            self.backend.forget(key)
            self.backend.forget(key + CHECKSUM)
        raise damaged(key)

    def remove(self, folder: str) -> None:
        self.backend.remove(folder)

    def drop(self, key: str) -> None:
        for name in (key, key + CHECKSUM):
            self.backend.drop(name)

    def _is_sound(self, key: str, path: Path, validate: Validate | None) -> bool:
        note = self.backend.path(key + CHECKSUM)
        if note and re.fullmatch(rb"[0-9a-f]{8} [0-9]+\n", stored := note.read_bytes()):
            return _checksum(path) == stored
        if validate:
            validate(path)
        return True

    def _remember(self, identity: tuple) -> None:
        if len(self._sound) > _MOST_REMEMBERED:
            self._sound.clear()
        self._sound.add(identity)


def _identity(path: Path) -> tuple:
    stat = path.stat()
    return stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns


def _checksum(path: Path) -> bytes:
    """The CRC-32 and the size."""
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
        return b"%08x %d\n" % (crc, file.tell())
