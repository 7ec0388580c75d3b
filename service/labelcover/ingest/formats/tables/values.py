"""A file's typed values as ids, as flat columns, and as a graph's `data` keeps them."""

import json
import math
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.cells import Column, is_list, is_text, shown
from labelcover.ingest.formats.content import damaged
from labelcover.runtime.errors import BadInput

__all__ = [
    "PLAIN_NUMBER",
    "Column",
    "as_text",
    "flat",
    "from_values",
    "is_list",
    "is_text",
    "stored",
    "without_decimal_commas",
]

PLAIN_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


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
            if stored(column[:0]).type == pa.large_binary():
                column = column.cast(pa.large_string())  # Ids and labels must be text, not a summary.
            column = flat(column, place)
            column = column if is_text(column.type) else column.cast(pa.string())
        return column.fill_null("") if column.null_count else column


def flat(column: Column, place: str) -> Column:
    """A column as text, finite numbers or booleans, with null for an empty cell."""
    with damaged(place, "text or numbers"):
        return shown(column)


def stored(column: Column) -> Column:
    """Give a column of Parquet or JSON as a graph keeps it: as it is, but able to pass 2 GB."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if is_text(kind) or pa.types.is_string_view(kind):
        kind = pa.large_string()
    elif pa.types.is_binary(kind) or pa.types.is_binary_view(kind):
        kind = pa.large_binary()
    return column.cast(kind)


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
