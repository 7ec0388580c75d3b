"""Parquet tables."""

import json
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.ingest.formats.content import Content, damaged
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile


_VARIABLE_LENGTH = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def read_parquet(
    content: Content, limit: str, select: Callable[[list[str], int], list[int]]
) -> list[pa.ChunkedArray]:
    """The columns that `select` picks by their names and length. pandas' index comes first, as in CSV."""
    from pyarrow.parquet import ParquetFile

    with damaged(content.name, "Parquet"):
        file = ParquetFile(content.file)
        fields, ranges = _fields(content, file)
        content.settings.check(limit, file.metadata.num_rows, f"The number of rows in {content.name}")
        kept = [fields[place] for place in select(_names(fields), file.metadata.num_rows)]
        table = _bounded(content, file, kept, [field for field in kept if field not in ranges])
        return _columns(table, kept, ranges)


def read_parts(content: Content, rows: int) -> Iterator[tuple[list[str], list[pa.ChunkedArray]]]:
    """Give the names and the columns as `read_parquet` would, so many rows at a time."""
    from pyarrow.parquet import ParquetFile

    with damaged(content.name, "Parquet"):
        plain = ParquetFile(content.file)
        (fields, ranges), schema, first = _fields(content, plain), plain.schema_arrow, 0
        size = _check_size(content, _declared_size(plain, fields, schema.names))
        coded = _coded(content, plain, schema.names, buffer_size=1 << 20, pre_buffer=False)
        for batch in coded.iter_batches(rows, use_threads=False):
            table, span = pa.table(batch), slice(first, first := first + len(batch))
            size = _check_size(content, size + _text_size(table))
            yield _names(fields), _columns(table, fields, {name: one[span] for name, one in ranges.items()})


def _fields(content: Content, file: "ParquetFile") -> tuple[list[str], dict[str, range]]:
    """Name all columns, and give the cells of those that are a mere note of pandas'."""
    fields = sorted(file.schema_arrow.names, key=lambda field: not field.startswith("__index_level_"))
    if not fields or len(set(fields)) < len(fields):
        raise BadInput("bad_parquet_columns", file=content.name)
    ranges = _range_indices(file.schema_arrow.metadata, file.metadata.num_rows, fields)
    content.check_width(len(ranges) + len(fields) - 1)
    return [*ranges, *fields], ranges


def _names(fields: list[str]) -> list[str]:
    return ["" if field.startswith("__index_level_") else field for field in fields]


def _columns(table: pa.Table, fields: list[str], ranges: dict[str, range]) -> list[pa.ChunkedArray]:
    made = {field: np.arange(r.start, r.stop, r.step) for field, r in ranges.items()}
    return [pa.chunked_array([made[field]]) if field in made else table[field] for field in fields]


def read_whole(content: Content) -> pa.Table:
    """Read every column as it is, but that texts come as dictionaries."""
    from pyarrow.parquet import ParquetFile

    with damaged(content.name, "Parquet"):
        file = ParquetFile(content.file)
        return _bounded(content, file, file.schema_arrow.names, file.schema_arrow.names)


def _bounded(content: Content, file: "ParquetFile", counted: list[str], stored: list[str]) -> pa.Table:
    """Read the `stored` columns, unless the `counted` ones would pass the limit once they are unpacked."""
    size = _check_size(content, _declared_size(file, counted, stored))
    table = _coded(content, file, stored).read(stored, use_threads=False)
    _check_size(content, size + _text_size(table))
    if len(table) != file.metadata.num_rows:
        raise ValueError("its row count is wrong")
    return table


def _coded(content: Content, file: "ParquetFile", stored: list[str], **options: Any) -> "ParquetFile":
    """Text stays in its dictionary until it is measured: one long value can stand in a billion rows."""
    schema = file.schema_arrow
    texts = [field for field in stored if schema.field(field).type in _VARIABLE_LENGTH]
    return type(file)(content.file, metadata=file.metadata, read_dictionary=texts, **options)


def _text_size(table: pa.Table) -> int:
    table.validate(full=True)
    coded = (one for one in table.columns if pa.types.is_dictionary(one.type))
    chunks = (chunk for one in coded if one.type.value_type in _VARIABLE_LENGTH for chunk in one.chunks)
    return sum(
        pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0 for chunk in chunks
    )


def _check_size(content: Content, size: int) -> int:
    content.settings.check("max_unpacked_bytes", size, f"The unpacked size of {content.name} in bytes")
    return size


def index_advice(read_as: dict[str, Any]) -> str:
    """The end of a message about a table whose ids were not found."""
    return " " + Message("ids_in_pandas_index") if read_as["format"] == "parquet" else ""


def _range_indices(metadata: dict[bytes, bytes] | None, rows: int, fields: list[str]) -> dict[str, range]:
    """pandas stores an index of evenly spaced integers as a mere note, even if it is the column of ids."""
    ranges = {}
    for index in json.loads((metadata or {}).get(b"pandas", b"{}")).get("index_columns", []):
        if isinstance(index, dict) and index["name"] not in fields:
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == rows and (index["name"] or values != range(rows)):
                ranges[str(index["name"] or "__index_level_0__").encode(errors="replace").decode()] = values
    return ranges


def _declared_size(file: "ParquetFile", fields: list[str], stored: list[str]) -> int:
    """Runs of one value take no room in the file, so cells are counted as well as bytes."""
    metadata, schema = file.metadata, file.schema_arrow
    nested = {field.partition(".")[0] for field in stored if pa.types.is_nested(schema.field(field).type)}
    groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
    cells = sum(group.num_rows for group in groups) * len(fields)
    # Only lists need a column's own metadata, which pyarrow aborts on where it is damaged.
    for column in range(metadata.num_columns):
        if metadata.schema.column(column).path.partition(".")[0] in nested:
            cells += sum(group.column(column).num_values for group in groups)
    return max(4 * cells, sum(group.total_byte_size for group in groups))
