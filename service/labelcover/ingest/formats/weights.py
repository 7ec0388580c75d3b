"""The weights of edges, from the cells or the attributes that `weight_column` names."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.ingest.formats.tables.values import (
    PLAIN_NUMBER,
    Column,
    flat,
    from_values,
    without_decimal_commas,
)
from labelcover.messages import quoted
from labelcover.runtime.errors import BadInput

HEAVIEST = 1e100

Place = Callable[[int], str]
"""Where the file has an edge, such as `edges.csv, line 5`."""


def checked(cells: Column, column: str, place: Place, decimal_comma: bool = False) -> np.ndarray:
    """A float64 of 0 or more for each edge."""
    numbers = cells
    if not (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)):
        numbers = cells = flat(cells, f"`weight_column` {quoted([column])}").cast(pa.large_string())
        if decimal_comma:
            numbers = without_decimal_commas(numbers)
        try:
            numbers = numbers.cast(pa.float64())
        except pa.ArrowInvalid:
            numbers = pc.utf8_trim_whitespace(numbers)
            numbers = pc.if_else(pc.match_substring_regex(numbers, PLAIN_NUMBER), numbers, None)
    weights = numbers.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if len(bad := np.flatnonzero(~((weights >= 0) & (weights <= HEAVIEST)))):
        cells = ["none" if cell is None else quoted(str(cell)) for cell in cells.take(bad[:5]).to_pylist()]
        found = "; ".join(f"{place(row)} has {cell}" for row, cell in zip(bad.tolist(), cells, strict=False))
        raise BadInput("bad_weights", column=column, found=found, count=len(bad))
    return weights


def of_values(values: Sequence[Any], column: str, place: Place, default: Any = None) -> np.ndarray:
    """From Python values. `default` is what the format says of an edge that has None."""
    shown = (str(value) if type(value) is float and not np.isfinite(value) else value for value in values)
    return checked(from_values([default if value is None else value for value in shown]), column, place)


def as_column(entries: np.ndarray) -> dict[str, Column]:
    """Give a matrix's entries as its edges' column, unless they only say that there is an edge."""
    return (
        {}
        if (entries == 1).all() or entries.dtype.kind not in "iuf"
        else {"weight": pa.array(entries.astype(float))}
    )
