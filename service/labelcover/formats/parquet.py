"""Parquet tables."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pyarrow as pa

from labelcover.errors import BadInput
from labelcover.formats.content import Content, damaged

if TYPE_CHECKING:
    from pyarrow.parquet import FileMetaData


def read_parquet(
    content: Content, limit: str, select: Callable[[list[str]], list[int]]
) -> list[pa.ChunkedArray]:
    """The columns that `select` picks by name. pandas' stored index comes first and has no name, as in CSV."""
    from pyarrow.parquet import ParquetFile

    name, settings = content.name, content.settings
    with damaged(name, "Parquet"):
        file = ParquetFile(content.file)
        fields = sorted(file.schema_arrow.names, key=lambda field: not field.startswith("__index_level_"))
        if not fields or len(set(fields)) < len(fields):
            raise BadInput(f"{name} has no columns, or two with one name. Give each column its own name.")
        settings.check(limit, file.metadata.num_rows, f"The number of rows in {name}")
        settings.check("max_feature_width", len(fields) - 1, f"The width of {name}")
        kept = [
            fields[place] for place in select(["" if f.startswith("__index_level_") else f for f in fields])
        ]
        size = _declared_size(file.metadata, set(kept))
        settings.check("max_unpacked_bytes", size, f"The unpacked size of {name} in bytes")

        # Text stays in its dictionary until it is measured: one long value can stand in a billion rows.
        schema = file.schema_arrow
        texts = [field for field in kept if schema.field(field).type in _VARIABLE]
        file = ParquetFile(content.file, metadata=file.metadata, read_dictionary=texts)
        table = file.read(kept, use_threads=False)
        table.validate(full=True)
        for field in kept:
            if pa.types.is_dictionary(table[field].type) and table[field].type.value_type in _VARIABLE:
                size += sum(map(_spelled_out, table[field].chunks))
        settings.check("max_unpacked_bytes", size, f"The unpacked size of {name} in bytes")
        return [table[field] for field in kept]


_VARIABLE = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _declared_size(metadata: "FileMetaData", fields: set[str]) -> int:
    size = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for column in map(group.column, range(group.num_columns)):
            if column.path_in_schema in fields or column.path_in_schema.partition(".")[0] in fields:
                size += max(column.total_uncompressed_size, 4 * column.num_values)
    return size


def _spelled_out(chunk: pa.DictionaryArray) -> int:
    import pyarrow.compute as pc

    return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
