"""Packs: zip files of JSON and Parquet, which hold a whole project or a model.

The name of an entry is only ever looked up in the zip, and never becomes a path. Nothing is a pickle.
"""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pyarrow as pa

from labelcover.ingest.formats.archive import check_packing
from labelcover.ingest.formats.content import Content, check_unpacked, damaged
from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.tables.parquet import read_whole
from labelcover.ingest.formats.tables.streams import write_parquet
from labelcover.ingest.formats.tables.values import stored
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

_INDEX, _VALUES = "arrays.json", "values"
_BYTES_AT_ONCE = 1 << 24


class Writer:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive

    def json(self, name: str, value: Any) -> None:
        self._archive.writestr(name, json.dumps(value, indent=1), ZIP_DEFLATED)

    def chunks(self, name: str, chunks: Iterable[bytes]) -> None:
        with self._archive.open(name, "w", force_zip64=True) as entry:
            entry.writelines(chunks)

    def table(self, name: str, table: pa.Table) -> None:
        step = max(1, _BYTES_AT_ONCE * len(table) // max(table.nbytes, 1))
        self.chunks(
            name, write_parquet(table.schema, (table[at : at + step] for at in range(0, len(table), step)))
        )

    def arrays(self, folder: str, arrays: Mapping[str, Any]) -> None:
        """Write a file for each: numbers row by row in one column, and records in columns of their own."""
        index: dict[str, Any] = {}
        for name, array in arrays.items():
            if isinstance(array, pa.StructArray):
                index[name], table = "records", pa.Table.from_struct_array(array)
            elif isinstance(array, np.ndarray):
                index[name], table = array.shape, pa.table({_VALUES: array.ravel()})
            else:
                index[name], table = "texts", pa.table({_VALUES: array.cast(pa.large_string())})
            self.table(f"{folder}/{name}.parquet", table)
        self.json(f"{folder}/{_INDEX}", index)


class Reader:
    """All that it reads counts towards one limit."""

    def __init__(self, archive: ZipFile, name: str, settings: Settings) -> None:
        self._archive, self._name, self.settings, self._size = archive, name, settings, 0

    def has(self, name: str) -> bool:
        return name in self._archive.NameToInfo

    def has_arrays(self, folder: str) -> bool:
        return self.has(f"{folder}/{_INDEX}")

    def bytes(self, name: str) -> bytes:
        entry = self._archive.getinfo(name)
        check_packing(entry, name)
        check_unpacked(entry.file_size, entry.compress_size, name, self.settings)
        with self._archive.open(entry) as file:
            content = file.read(entry.file_size + 1)
        self._count(0 if name.endswith(".parquet") else len(content))
        return content

    def json(self, name: str) -> Any:
        self.settings.check(
            "max_json_bytes", self._archive.getinfo(name).file_size, f"The size of {name} in bytes"
        )
        return json.loads(self.bytes(name))

    def table(self, name: str) -> pa.Table:
        content = self.bytes(name)
        coded = read_whole(Content(io.BytesIO(content), name, len(content), self.settings))
        table = pa.table(list(map(stored, coded.columns)), coded.column_names)
        self._count(max(table.nbytes, len(content)))
        return table

    def arrays(self, folder: str) -> dict[str, Any]:
        arrays = {}
        for name, kind in self.json(f"{folder}/{_INDEX}").items():
            table = self.table(f"{folder}/{name}.parquet")
            columns = [column.combine_chunks() for column in table.columns]
            if kind == "records":
                arrays[name] = pa.StructArray.from_arrays(columns, table.column_names)
            elif kind == "texts":
                arrays[name] = columns[0].cast(pa.large_string())
            else:
                arrays[name] = columns[0].to_numpy().reshape(kind)  # This refuses nulls, and all but numbers.
        return arrays

    def _count(self, size: int) -> None:
        self._size += size
        self.settings.check("max_unpacked_bytes", self._size, f"The unpacked size of {self._name} in bytes")


@contextmanager
def writing(path: Path, kind: str, version: int, about: Mapping[str, Any]) -> Iterator[Writer]:
    """`KIND.json` comes first. It has `about`, and the version of the format."""
    with ZipFile(path, "w") as archive:
        pack = Writer(archive)
        pack.json(f"{kind}.json", {"format": version, **about})
        yield pack


@contextmanager
def reading(source: Source, settings: Settings, kind: str, version: int) -> Iterator[tuple[Reader, Any]]:
    """Give a pack, and what `KIND.json` has. Any error in the block but a refusal is blamed on the file."""
    with (
        source.path.open("rb") as file,
        damaged(source.name, f"a {kind} of labelcover"),
        ZipFile(file) as archive,
    ):
        pack = Reader(archive, source.name, settings)
        if not pack.has(f"{kind}.json"):
            raise BadInput("pack_of_other_kind", file=source.name, kind=kind)
        about = pack.json(f"{kind}.json")
        if about["format"] > version:
            raise BadInput("pack_too_new", file=source.name)
        yield pack, about
