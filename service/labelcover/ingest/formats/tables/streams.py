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


def write_parquet(schema: pa.Schema, tables: Iterable[pa.Table]) -> Iterator[bytes]:
    buffer = io.BytesIO()
    with pq.ParquetWriter(buffer, schema) as writer:
        for table in tables:
            writer.write_table(table)
            yield buffer.getvalue()
            buffer.seek(0)  # The writer counts its own offsets.
            buffer.truncate()
    yield buffer.getvalue()
