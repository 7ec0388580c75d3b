"""Typed values as text, and as the flat columns of a graph's `data`."""

import json
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from labelcover.ingest.formats.content import damaged
from labelcover.runtime.errors import BadInput

PLAIN_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"

Column: TypeAlias = pa.Array | pa.ChunkedArray


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def without_decimal_commas(cells: Column) -> Column:
    """Beside decimal commas a point is a thousands mark or a slip, so its cell is made to fail."""
    return pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")


def as_text(column: Column, place: str) -> Column:
    """A column as ids or labels: the number 101.0 is `101`, and a missing value is ""."""
    with damaged(place, "text"):
        if pa.types.is_floating(column.type):
            exact = 2.0 ** {16: 11, 32: 24, 64: 53}[column.type.bit_width]
            column = flat(column, place)
            if (largest := pc.max(pc.abs(column)).as_py() or 0) > exact:
                raise BadInput("float_ids", place=place, largest=largest)
            whole = column.cast(pa.int64(), safe=False).cast(pa.string())
            column = pc.if_else(pc.equal(pc.floor(column), column), whole, column.cast(pa.string()))
        elif not is_text(column.type):
            column = flat(column, place)
            column = column if is_text(column.type) else column.cast(pa.string())
        return column.fill_null("") if column.null_count else column


def flat(column: Column, place: str) -> Column:
    """A column as text, finite numbers or booleans, with null for an empty cell."""
    kind = column.type
    with damaged(place, "text or numbers"):
        if pa.types.is_dictionary(kind):
            return flat(column.cast(kind.value_type), place)
        if pa.types.is_boolean(kind) or pa.types.is_integer(kind):
            return column
        if pa.types.is_floating(kind):
            column = column.cast(pa.float64())
            return pc.if_else(pc.is_finite(column), column, None)
        if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
            return from_values(column.to_pylist())
        column = column.cast(pa.large_string())
        return pc.if_else(pc.equal(column, ""), None, column)


def from_values(values: Sequence[Any]) -> pa.Array:
    """Python values as a flat column. One of mixed types becomes text."""
    values = [None if v == "" or (type(v) is float and not math.isfinite(v)) else v for v in values]
    kinds = set(map(type, values)) - {type(None)}
    if kinds in ({bool}, {int}, {float}, {int, float}):
        try:
            return pa.array(values)
        except (OverflowError, pa.ArrowInvalid):  # Integers too long for 64 bits keep their digits as text.
            pass
    return pa.array([None if value is None else _as_utf8(value) for value in values], pa.large_string())


def _as_utf8(value: Any) -> bytes:
    if isinstance(value, dict | list | bool):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return str(value).encode(errors="replace")
