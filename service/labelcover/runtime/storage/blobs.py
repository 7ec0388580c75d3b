"""Blobs: large files that never change, each with a checksum.

Keys are made of our own ids, never of users' text.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from labelcover.runtime.errors import Damaged, full_disk_as_refusal
from labelcover.runtime.storage.backends import Backend

CHECKSUM = ".crc32"
"""The ending of the key that holds a blob's checksum."""
_MOST_REMEMBERED = 10_000


class Blobs:
    def __init__(self, backend: Backend, remove: Callable[[str], None]) -> None:
        self.backend = backend
        self.remove = remove
        """Removes a folder, at once or when a backup that is being taken has ended."""
        self._sound: set[tuple] = set()
        """The files that this process has verified. One that is written to is verified again."""

    def put(self, key: str, file: Path) -> None:
        """Store a file, which may be moved away."""
        note = file.with_name(file.name + CHECKSUM)
        try:
            with full_disk_as_refusal():
                note.write_bytes(checksum(file))
            self._remember(_identity(file))
            self.backend.put({key + CHECKSUM: note, key: file})
        finally:
            note.unlink(missing_ok=True)

    def path(self, key: str) -> Path:
        """Give a local file with the blob's content."""
        for _ in ("a local copy may be at fault", "the blob itself is"):
            if (path := self.backend.path(key)) is None:
                raise Damaged("stored_file_missing", key=key)
            with suppress(FileNotFoundError):
                if (identity := _identity(path)) in self._sound or self._is_sound(key, path):
                    self._remember(identity)
                    return path
            self.backend.forget(key)
            self.backend.forget(key + CHECKSUM)
        raise Damaged("stored_file_damaged", key=key)

    def drop(self, key: str) -> None:
        for name in (key, key + CHECKSUM):
            self.backend.drop(name)

    def _is_sound(self, key: str, path: Path) -> bool:
        note = self.backend.path(key + CHECKSUM)
        return note is not None and note.read_bytes() == checksum(path)

    def _remember(self, identity: tuple) -> None:
        if len(self._sound) > _MOST_REMEMBERED:
            self._sound.clear()
        self._sound.add(identity)


def _identity(path: Path) -> tuple:
    stat = path.stat()
    return stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns


def checksum(path: Path) -> bytes:
    """The CRC-32 and the size."""
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
        return checksum_text(crc, file.tell())


def checksum_text(crc: int, size: int) -> bytes:
    return b"%08x %d\n" % (crc, size)
