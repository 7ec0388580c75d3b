"""Zip archives of graphs, for batches."""

import zipfile
from pathlib import Path

from labelcover.ingest.formats.content import BLOCK, check_unpacked, damaged
from labelcover.ingest.formats.source import Source
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

_SYSTEM_FILES = {"thumbs.db", "desktop.ini"}


def entries(source: Source, settings: Settings) -> list[str] | None:
    """The names of the files in a zip, or None if it is no plain zip of files."""
    with source.path.open("rb") as file:
        if file.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
            return None
    with damaged(source.name, ".zip"), zipfile.ZipFile(source.path) as archive:
        if {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist()):  # An office document.
            return None
        files = _files(archive)
    settings.check("max_batch_files", len(files), f"The number of files in {source.name}")
    size = sum(file.file_size for file in files)
    check_unpacked(size, source.path.stat().st_size, source.name, settings)
    return [file.filename for file in files]


def extract(source: Source, index: int, destination: Path, settings: Settings) -> Source:
    """Write the file at `index` of `entries` to `destination`."""
    with damaged(source.name, ".zip"):
        archive = zipfile.ZipFile(source.path)
    with archive, destination.open("wb") as out:
        entry = _files(archive)[index]
        name = entry.filename
        check_unpacked(entry.file_size, entry.compress_size, name, settings)
        check_packing(entry, name)
        with damaged(name, ".zip"):
            file = archive.open(entry)
        while True:
            with damaged(name, ".zip"):  # Not around the write: a full disk is no bad input.
                data = file.read(BLOCK)
            if not data:
                return Source(destination, name)
            out.write(data)


def check_packing(entry: zipfile.ZipInfo, name: str) -> None:
    if entry.flag_bits & 1:
        raise BadInput("encrypted_zip", file=name)
    # zipfile bounds what one read unpacks only for these two.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BadInput("unsupported_zip_method", file=name)


def _files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    def wanted(path: str) -> bool:
        parts = path.replace("\\", "/").split("/")
        hidden = any(part.startswith(".") and part.strip(".") for part in parts)
        of_system = "__MACOSX" in parts or parts[-1].lower() in _SYSTEM_FILES
        return bool(parts[-1]) and not hidden and not of_system

    return [entry for entry in archive.infolist() if wanted(entry.filename)]
