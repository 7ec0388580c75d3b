"""Where blobs are kept: a folder, or S3 with a bounded local cache."""

import errno
import logging
import os
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote, urlsplit

from labelcover.runtime.errors import BadInput, Broken, Unavailable, full_disk_as_refusal
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.base import new_id

log = logging.getLogger(__name__)

IN_USE_SECONDS = 60
"""A cached file stays this long after it was asked for, so that whoever asked can open it."""
_CHUNK_BYTES = 1 << 20


class Backend(Protocol):
    def put(self, files: Mapping[str, Path]) -> None:
        """Store files under their keys, in order, to outlive a power cut. They may be moved away."""

    def path(self, key: str) -> Path | None:
        """A local file with the content, if there is such a key."""

    def chunks(self, key: str) -> Iterator[bytes]:
        """Read the stored content itself, past any local copy. A missing key gives nothing."""

    def remove(self, folder: str) -> None: ...

    def drop(self, key: str) -> None: ...

    def listing(self) -> list[str]: ...

    def forget(self, key: str) -> None:
        """Drop any local copy."""

    def forget_removed(self, every: float) -> None:
        """Drop the local copies of what other machines have removed, unless that was done so lately."""


@contextmanager
def _outage_as_refusal(doing: str, failure: type[Exception] = OSError) -> Iterator[None]:
    try:
        with full_disk_as_refusal():
            yield
    except (OSError, failure) as error:
        log.warning("The blob store cannot be %s: %s", doing, error)
        # obstore has classes for a refusal, but reports one in a listing or a deletion only in its text.
        if failure is not OSError and re.search(r"status code: (400|401|403|404)|NoSuchBucket", str(error)):
            raise Broken("blob_store_refuses") from error
        if re.search("timed out|timeout", str(error), re.I):
            raise Unavailable("blob_store_timeout") from error
        if doing == "read":
            raise Unavailable("blob_store_unreadable") from error
        raise Unavailable("blob_store_unwritable") from error


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def put(self, files: Mapping[str, Path]) -> None:
        with _outage_as_refusal("written"):
            for key, file in files.items():
                path = self.root / key
                path.parent.mkdir(parents=True, exist_ok=True)
                partial = path.with_name(f"{new_id()}.partial")
                try:
                    sync(Path(shutil.move(file, partial)))
                    partial.replace(path)
                finally:
                    partial.unlink(missing_ok=True)
            for folder in {folder for key in files for folder in Path(key).parents}:
                sync(self.root / folder)

    def path(self, key: str) -> Path | None:
        with _outage_as_refusal("read"), suppress(FileNotFoundError):
            (self.root / key).stat()
            return self.root / key
        return None

    def chunks(self, key: str) -> Iterator[bytes]:
        with _outage_as_refusal("read"), suppress(FileNotFoundError), (self.root / key).open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    def remove(self, folder: str) -> None:
        """Other requests may add and remove files meanwhile, so go on until the folder is gone."""
        with _outage_as_refusal("written"):
            while (self.root / folder).exists():
                try:
                    shutil.rmtree(self.root / folder)
                except OSError as error:
                    if error.errno not in (errno.ENOENT, errno.ENOTEMPTY):
                        raise

    def drop(self, key: str) -> None:
        with _outage_as_refusal("written"):
            (self.root / key).unlink(missing_ok=True)

    def listing(self) -> list[str]:
        """Unlike `rglob`, `walk` passes over a folder that is removed meanwhile."""
        found = (Path(folder, name) for folder, _, names in os.walk(self.root) for name in names)
        return [path.relative_to(self.root).as_posix() for path in found]

    def forget(self, key: str) -> None:
        pass

    def forget_removed(self, every: float) -> None:
        pass


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Bucket:
    """Credentials, region and endpoint come from the usual AWS_* variables."""

    def __init__(self, settings: Settings, cache: Path) -> None:
        from obstore.exceptions import BaseError
        from obstore.store import S3Store

        self.failure = BaseError
        self.bucket = S3Store.from_url(
            settings.blob_url,
            client_options={
                "allow_http": True,  # Only matters where AWS_ENDPOINT_URL itself says http.
                "timeout": timedelta(hours=1),
                "read_timeout": timedelta(seconds=settings.stall_seconds),
                "connect_timeout": timedelta(seconds=5),
            },
            retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=settings.stall_seconds / 2)},
        )
        self.cache, self.cache_bytes = cache, settings.cache_bytes
        cache.mkdir(parents=True, exist_ok=True)

    def put(self, files: Mapping[str, Path]) -> None:
        with _outage_as_refusal("written", self.failure):
            for key, file in files.items():
                # Few parts at once, since each must be sent within the read timeout.
                self.bucket.put(key, file, max_concurrency=4)
                self._keep(file, key)

    def path(self, key: str) -> Path | None:
        with suppress(FileNotFoundError):
            _touch(self._cached(key))
            return self._cached(key)
        partial = self.cache / f"{new_id()}.partial"
        with _outage_as_refusal("read", self.failure):
            try:
                chunks = self.bucket.get(key).stream()
            except FileNotFoundError:
                return None
            try:
                with partial.open("wb") as file:
                    file.writelines(chunks)
                sync(partial)
                self._keep(partial, key)
            finally:
                partial.unlink(missing_ok=True)
        return self._cached(key)

    def chunks(self, key: str) -> Iterator[bytes]:
        with _outage_as_refusal("read", self.failure), suppress(FileNotFoundError):
            yield from map(bytes, self.bucket.get(key).stream(_CHUNK_BYTES))

    def drop(self, key: str) -> None:
        with _outage_as_refusal("written", self.failure):
            self.bucket.delete(key)
        self.forget(key)

    def listing(self) -> list[str]:
        with _outage_as_refusal("read", self.failure):
            return [entry["path"] for page in self.bucket.list() for entry in page]

    def forget(self, key: str) -> None:
        self._cached(key).unlink(missing_ok=True)

    def forget_removed(self, every: float) -> None:
        mark = self.cache.with_name("cache-checked")  # It serves all the processes of this machine.
        if mark.exists() and time.time() - mark.stat().st_mtime < every:
            return
        mark.touch()
        if copies := {path for path in self.cache.iterdir() if path.suffix != ".partial"}:
            for path in copies.difference(map(self._cached, self.listing())):
                path.unlink(missing_ok=True)

    def remove(self, folder: str) -> None:
        with _outage_as_refusal("written", self.failure):
            for page in self.bucket.list(folder):
                self.bucket.delete([entry["path"] for entry in page])
        for path in self.cache.glob(f"{self._cached(folder).name}+*"):
            path.unlink(missing_ok=True)

    def _cached(self, key: str) -> Path:
        return self.cache / key.replace("/", "+")

    def _keep(self, file: Path, key: str) -> None:
        """Move a file into the cache, and drop the least recently used ones past its size."""
        _touch(file)
        file.replace(self._cached(key))
        entries = []
        for path in self.cache.iterdir():
            with suppress(FileNotFoundError):  # Another process is evicting too.
                entries.append((path.stat(), path))
        total = 0
        for stat, path in sorted(entries, key=lambda entry: -entry[0].st_atime):
            total += stat.st_size
            if total > self.cache_bytes and time.time() - stat.st_atime > IN_USE_SECONDS:
                path.unlink(missing_ok=True)


def _touch(path: Path) -> None:
    """Mark a file as used, and not as changed."""
    os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))


def open_backend(settings: Settings) -> Backend:
    data, url = Path(settings.data_dir).resolve(), urlsplit(settings.blob_url)
    if url.scheme == "s3":
        return Bucket(settings, data / "cache")
    if url.scheme == "file":
        return Folder(Path(unquote(url.path)))
    if url.scheme:
        raise BadInput("blob_url_malformed")
    return Folder(Path(settings.blob_url).resolve() if settings.blob_url else data / "blobs")
