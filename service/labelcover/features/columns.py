"""A table's columns as one matrix. What is fitted on a graph's rows is JSON, and applies to new ones."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.features import cells
from labelcover.features.cells import Notation
from labelcover.features.column_type import ColumnType
from labelcover.features.scaling import CLIP
from labelcover.graph.cells import Column

MOST_VALUES = 64
"""Of one category. Its rarer values share a flag."""
MOST_FLAGS = 256
"""What the categories of a table share. Each keeps `FEWEST_VALUES`, however many they are."""
FEWEST_VALUES = 8
LONGEST_VALUE = 100
_TAIL = 0.005
"""The share at each end of a column that has no say in its scale."""


class Encoding(TypedDict):
    """How one column becomes columns of the matrix. A text has none, since its words stand apart.

    A number or a truth value has two parts: itself, and whether it is blank. A date has five: its days since
    1970, its month, weekday and hour, and whether it is blank. A category has one for each of `values`, and a
    last one for all others.
    """

    name: str
    type: ColumnType
    notation: Notation
    values: list[str]
    prefix: int
    """How many of a category's first characters count."""
    medians: list[float]
    """What a blank is taken for."""
    parts: list[int]
    """Those that vary, and so are in the matrix."""
    centre: list[float]
    spread: list[float]
    """Of each of `parts`. A flag has 0 and 1."""
    blanks: int
    misfits: int


def fit(table: pa.Table, types: dict[str, ColumnType]) -> list[Encoding]:
    counted = {name: common_values(table[name]) for name, kind in types.items() if kind == "category"}
    counts = np.sort([count for found, _ in counted.values() for count in found.values()])[::-1]
    too_few = counts[MOST_FLAGS] if len(counts) > MOST_FLAGS else 0
    encodings = []
    for name, kind in types.items():
        found, prefix = counted.get(name, ({}, 0))
        values = [one for at, one in enumerate(found) if at < FEWEST_VALUES or found[one] > too_few]
        encodings.append(_fitted(name, kind, table[name], values, prefix))
    return encodings


def common_values(column: Column) -> tuple[dict[str, int], int]:
    """Count a category's commonest values, and give their `prefix`.

    Codes too many to list, such as postal codes, are cut short until the commonest stand for half the cells.
    """
    words, places = cells.distinct(column)
    rows = np.bincount(places, minlength=len(words))
    is_code = len(words) > MOST_VALUES and cells.matches(words, "^[^ ]*[0-9][^ ]*( [^ ]*)?$").mean() > 0.9
    for prefix in (LONGEST_VALUE, 5, 4, 3, 2, 1) if is_code else (LONGEST_VALUE,):
        totals = (
            pa.table({"value": _values(words, prefix), "rows": rows})
            .group_by("value")
            .aggregate([("rows", "sum")])
        )
        totals = totals.filter(pc.field("rows_sum") >= (2 if len(totals) > FEWEST_VALUES else 1))
        top = totals.sort_by([("rows_sum", "descending"), ("value", "ascending")])[:MOST_VALUES]
        found = dict(zip(top["value"].to_pylist(), top["rows_sum"].to_pylist(), strict=True))
        if 2 * sum(found.values()) >= len(places) + found.get("", 0):
            break
    return found, prefix


def _values(words: pa.Array, prefix: int) -> pa.Array:
    """A code is the same as 7, 007 or 7.0, unless its first digits are what counts."""
    words = pc.replace_substring_regex(words, r"^([0-9]+)\.0+$|\.$", r"\1")
    if prefix == LONGEST_VALUE:
        words = pc.replace_substring_regex(words, "^0+([0-9]+)$", r"\1")
    return pc.utf8_slice_codeunits(words, 0, prefix)


def _fitted(name: str, kind: ColumnType, column: Column, values: list[str], prefix: int) -> Encoding:
    encoding = Encoding(
        name=name,
        type=kind,
        notation=cells.notation_of(column, kind),
        values=values,
        prefix=prefix,
        medians=[],
        parts=[],
        centre=[],
        spread=[],
        blanks=0,
        misfits=0,
    )
    if kind == "category":
        parts = np.unique(_codes(encoding, column)).tolist()
        parts = parts[1:] if len(parts) <= 2 else parts  # Of two values, one flag says it all.
        encoding.update({"parts": parts, "centre": [0.0] * len(parts), "spread": [1.0] * len(parts)})
    elif kind != "text":
        read = cells.read(column, kind, encoding["notation"])
        is_blank = np.isnan(read.numbers)
        encoding.update({"blanks": int(is_blank.sum()), "misfits": int(read.misfits.sum())})
        known = [part[~is_blank] for part in _parts(read.numbers, kind)]
        encoding["medians"] = [float(np.median(part)) if len(part) else 0.0 for part in known]
        for at, part in enumerate([*known, is_blank.astype(float)]):
            if len(part) and np.float32(part.min()) < np.float32(part.max()):
                centre, spread = scale_of(part)
                encoding["parts"].append(at)
                encoding["centre"].append(centre)
                encoding["spread"].append(spread * (2 if 0 < at < len(known) else 1))  # A date counts once.
    return encoding


def scale_of(numbers: np.ndarray) -> tuple[float, float]:
    """Give the centre and the spread to standardise by. A flag is left as it is, however rare."""
    if ((numbers == 0) | (numbers == 1)).all():
        return 0.0, 1.0
    low, high = np.quantile(numbers, [_TAIL, 1 - _TAIL], method="nearest")
    usual = numbers.clip(low, high) if low < high else numbers
    return float(usual.mean(dtype=float)), float(usual.std(dtype=float)) or 1.0


def _parts(numbers: np.ndarray, kind: ColumnType) -> list[np.ndarray]:
    if kind != "date":
        return [numbers]
    days = np.floor(np.nan_to_num(numbers)).astype(int)
    month = days.astype("M8[D]").astype("M8[M]").astype(int) % 12 + 1
    return [numbers, month, (days + 3) % 7, (numbers - days) * 24]


def _codes(encoding: Encoding, column: Column) -> np.ndarray:
    words, places = cells.distinct(column)
    found = pc.index_in(_values(words, encoding["prefix"]), pa.array(encoding["values"], pa.large_string()))
    return found.fill_null(len(encoding["values"])).to_numpy()[places]


def forgetting(encoding: Encoding, column: Column) -> Encoding:
    """Replace the values of a category that no cell has any more by ones that no cell can have."""
    if not encoding["values"]:
        return encoding
    used = set(np.unique(_codes(encoding, column)).tolist())
    return {
        **encoding,
        "values": [one if at in used else f" {at}" for at, one in enumerate(encoding["values"])],
    }


def width(encodings: Sequence[Encoding]) -> int:
    return sum(len(one["parts"]) for one in encodings)


def encode(encodings: Sequence[Encoding], table: pa.Table) -> np.ndarray:
    """Give float32 rows of plain values and flags."""
    matrix, start = np.zeros((len(table), width(encodings)), np.float32), 0
    for one in filter(lambda one: one["parts"], encodings):
        column, block = table[one["name"]], matrix[:, start : start + len(one["parts"])]
        start += len(one["parts"])
        if one["type"] == "category":
            block[:] = _codes(one, column)[:, None] == one["parts"]
            continue
        numbers = cells.read(column, one["type"], one["notation"]).numbers
        is_blank = np.isnan(numbers)
        pairs = zip(one["medians"], _parts(numbers, one["type"]), strict=True)
        parts = [*(np.where(is_blank, median, part) for median, part in pairs), is_blank]
        block[:] = np.column_stack([parts[at] for at in one["parts"]])
    return matrix


def scaled(encodings: Sequence[Encoding], matrix: np.ndarray) -> np.ndarray:
    """Standardise and clip the numbers of `encode`, and leave its flags."""
    result = matrix - np.array([centre for one in encodings for centre in one["centre"]], np.float32)
    result /= np.array([spread for one in encodings for spread in one["spread"]], np.float32)
    return result.clip(-CLIP, CLIP, out=result)
