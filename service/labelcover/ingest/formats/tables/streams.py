"""Tables as files, written a batch at a time."""

import io
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq


def write_json_lines(rows: Iterable[dict[str, Any]]) -> Iterator[str]:
    rows = iter(rows)
    while chunk := "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in islice(rows, 1000)):
        yield chunk


class _Pipe(io.RawIOBase):
    """A file that keeps only what has not been taken yet."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.pieces.append(bytes(data))
        return len(data)


def write_parquet(schema: pa.Schema, tables: Iterable[pa.Table]) -> Iterator[bytes]:
    with pq.ParquetWriter(pipe := _Pipe(), schema) as writer:
        for table in tables:
            writer.write_table(table)
            yield b"".join(pipe.pieces)
            pipe.pieces.clear()
    yield b"".join(pipe.pieces)
