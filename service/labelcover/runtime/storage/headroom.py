"""Disk space that is kept back, since even a deletion needs some before it frees any."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from labelcover.runtime.errors import disk_full

KEPT_BYTES = 8 << 20
FULL_BYTES = 2 << 20
"""With less free than this, the disk counts as full."""


class Headroom:
    def __init__(self, folder: Path) -> None:
        self._file = folder / "headroom"

    def keep(self) -> None:
        if not self._file.exists() and self._free() > 2 * KEPT_BYTES:
            with suppress(OSError):
                self._file.write_bytes(os.urandom(KEPT_BYTES))  # A file system may not store zeros.

    def release_if_full(self) -> None:
        if self._free() < FULL_BYTES:
            self._file.unlink(missing_ok=True)

    def refuse_if_full(self) -> None:
        if self._free() < FULL_BYTES:
            raise disk_full()

    def _free(self) -> int:
        return shutil.disk_usage(self._file.parent).free
