"""A graph's columns keep the types that they came with. This is how people and JSON see their cells."""

import datetime
import json
import math
import zlib
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

Column: TypeAlias = pa.Array | pa.ChunkedArray

_MOST_SHOWN = 32
"""Bytes, or fractions in a list. More are an image or an embedding, which nobody can read."""


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def is_plain(kind: pa.DataType) -> bool:
    """Tell whether each cell is one text, number, boolean, date or time."""
    tests = (is_text, pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    tests_of_time = (pa.types.is_date, pa.types.is_time, pa.types.is_timestamp)
    return any(test(kind) for test in (*tests, *tests_of_time))


def shown(column: Column) -> Column:
    """Give a column as text, finite numbers or booleans, with null for an empty cell."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return shown(column.cast(kind.value_type))
    if pa.types.is_boolean(kind) or pa.types.is_integer(kind):
        return column
    if pa.types.is_floating(kind):
        if pa.types.is_float32(kind):  # By way of its digits, 0.1 does not become 0.10000000149.
            column = column.cast(pa.string())
        column = column.cast(pa.float64())
        return pc.if_else(pc.is_finite(column), column, None)
    if is_plain(kind) or pa.types.is_null(kind):
        texts = column.cast(pa.large_string())
    else:
        texts = pa.array(map(_written, column), pa.large_string(), size=len(column))
        texts = pa.chunked_array([texts]) if isinstance(column, pa.ChunkedArray) else texts
    if pa.types.is_time(kind) or pa.types.is_timestamp(kind):
        texts = pc.replace_substring_regex(texts, r"\.0+($|[Z+-])", r"\1")
    is_empty = pc.equal(texts, "")
    return pc.if_else(is_empty, None, texts) if pc.any(is_empty).as_py() else texts


def as_texts(column: Column) -> Column:
    return shown(column).cast(pa.large_string())


def from_texts(texts: Column, kind: pa.DataType) -> Column:
    """Undo `as_texts`, or raise one of Python's or Arrow's errors."""
    if pa.types.is_time(kind):
        return pa.array([text and datetime.time.fromisoformat(text) for text in texts.to_pylist()], kind)
    if pa.types.is_nested(kind):
        return pa.array([text and json.loads(text) for text in texts.to_pylist()]).cast(kind)
    return texts.cast(kind)


def _written(cell: pa.Scalar) -> str | None:
    value = _as_json(cell)
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _as_json(cell: pa.Scalar) -> Any:
    if not cell.is_valid:
        return None
    if isinstance(cell, pa.StructScalar):
        return {name: _as_json(inner) for name, inner in cell.items()}
    if isinstance(cell, pa.MapScalar):
        return {str(_as_json(pair[0])): _as_json(pair[1]) for pair in cell.values}
    if isinstance(cell, pa.ListScalar):
        if len(cell) > _MOST_SHOWN and pa.types.is_floating(cell.values.type):
            return _summary(len(cell), "numbers", cell.values.to_numpy(zero_copy_only=False).tobytes())
        return list(map(_as_json, cell.values))
    if pa.types.is_temporal(cell.type) and is_plain(cell.type):  # Python's dates have a narrower range.
        return shown(pa.array([cell]))[0].as_py()
    if isinstance(cell, pa.ExtensionScalar) and not isinstance(cell.type, pa.UuidType):
        return _as_json(cell.value)
    if isinstance(cell, pa.DurationScalar):
        return _of_duration(cell)
    value = cell.as_py()
    if isinstance(value, bytes):
        return _of_bytes(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, int | str) else str(value)


def _of_duration(cell: pa.DurationScalar) -> str:
    seconds = cell.value / {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[cell.type.unit]
    return str(datetime.timedelta(seconds=seconds)) if abs(seconds) < 1e13 else f"{seconds:g} s"


def _of_bytes(value: bytes) -> str:
    """Some writers of Parquet store their texts as bytes."""
    text = value.decode(errors="replace")
    if "\ufffd" not in text and "".join(text.split()).isprintable():
        return text
    return "0x" + value.hex() if len(value) <= _MOST_SHOWN else _summary(len(value), "bytes", value)


def _summary(count: int, unit: str, content: bytes) -> str:
    """The checksum keeps cells that differ from looking alike."""
    return f"({count:,} {unit}, CRC-32 {zlib.crc32(content):08x})"
