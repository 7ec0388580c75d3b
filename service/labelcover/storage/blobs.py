"""Where large files are kept: a folder, or S3 with a bounded local cache.

Keys are made of our own ids, never of users' text, and a key's content never changes.
"""

import logging
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from urllib.parse import unquote, urlsplit

from labelcover.errors import BadInput, NotFound, Unavailable
from labelcover.settings import Settings
from labelcover.storage.tables import new_id

log = logging.getLogger(__name__)

IN_USE_SECONDS = 60
"""A cached file stays this long after it was asked for, so that whoever asked can open it."""


@contextmanager
def _outage_as_refusal(doing: str, failure: type[Exception] = OSError) -> Iterator[None]:
    try:
        yield
    except (OSError, failure) as error:
        log.warning("The blob store cannot be %s: %s", doing, error)
        raise Unavailable(
            f"The blob store cannot be {doing}. Try again shortly; the service's log has the cause."
        ) from error


def _missing(key: str) -> NotFound:
    return NotFound(f"The blob store has no {key}. Unless it was just deleted, check LABELCOVER_BLOB_URL.")


class FolderBlobs:
    def __init__(self, root: Path) -> None:
        self.root = root

    def put(self, key: str, file: Path) -> None:
        """Store a file, which may be moved away. Once this returns, the blob outlives a power cut."""
        path = self.root / key
        with _outage_as_refusal("written"):
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = Path(shutil.move(file, path.with_name(f"{new_id()}.partial")))
            _sync(partial)
            partial.replace(path)
            for folder in Path(key).parents:
                _sync(self.root / folder)

    def path(self, key: str) -> Path:
        """A local file with the blob's content."""
        with _outage_as_refusal("read"):
            try:
                (self.root / key).stat()
            except FileNotFoundError:
                raise _missing(key) from None
        return self.root / key

    def remove(self, folder: str) -> None:
        with _outage_as_refusal("written"), suppress(FileNotFoundError):
            shutil.rmtree(self.root / folder)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class S3Blobs:
    """Credentials, region and endpoint come from the usual AWS_* variables."""

    def __init__(self, url: str, cache: Path, cache_bytes: int) -> None:
        from obstore.exceptions import BaseError
        from obstore.store import S3Store

        self.failure = BaseError
        self.bucket = S3Store.from_url(
            url,
            client_options={
                "allow_http": True,  # Only matters where AWS_ENDPOINT_URL itself says http.
                "timeout": timedelta(hours=1),
                "connect_timeout": timedelta(seconds=5),
            },
            retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=15)},
        )
        self.cache, self.cache_bytes = cache, cache_bytes
        cache.mkdir(parents=True, exist_ok=True)

    def put(self, key: str, file: Path) -> None:
        with _outage_as_refusal("written", self.failure):
            self.bucket.put(key, file)
            self._keep(file, key)

    def path(self, key: str) -> Path:
        with suppress(FileNotFoundError):
            os.utime(self._cached(key))
            return self._cached(key)
        partial = self.cache / f"{new_id()}.partial"
        with _outage_as_refusal("read", self.failure):
            try:
                chunks = self.bucket.get(key).stream()
            except FileNotFoundError:
                raise _missing(key) from None
            with partial.open("wb") as file:
                file.writelines(chunks)
            _sync(partial)
            self._keep(partial, key)
        return self._cached(key)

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
        os.utime(file)
        file.replace(self._cached(key))
        entries = []
        for path in self.cache.iterdir():
            with suppress(FileNotFoundError):  # Another process is evicting too.
                entries.append((path.stat(), path))
        total = 0
        for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            total += stat.st_size
            if total > self.cache_bytes and time.time() - stat.st_mtime > IN_USE_SECONDS:
                path.unlink(missing_ok=True)


def open_blobs(settings: Settings) -> FolderBlobs | S3Blobs:
    data, url = Path(settings.data_dir).resolve(), urlsplit(settings.blob_url)
    if url.scheme == "s3":
        return S3Blobs(settings.blob_url, data / "cache", settings.cache_bytes)
    if url.scheme == "file":
        return FolderBlobs(Path(unquote(url.path)))
    if url.scheme:
        raise BadInput("LABELCOVER_BLOB_URL must be s3://bucket/prefix or a folder, or be empty.")
    return FolderBlobs(Path(settings.blob_url).resolve() if settings.blob_url else data / "blobs")
