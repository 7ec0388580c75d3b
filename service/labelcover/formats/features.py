"""Features: an array with a row for each node, or a table keyed by id."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from labelcover.errors import BadInput, quoted
from labelcover.formats.arrays import is_npz, read_npy, read_npz
from labelcover.formats.content import Content, damaged
from labelcover.formats.layout import key
from labelcover.formats.nodetable import ID_NAMES, Options, id_column, is_numeric, keys, load_keyed
from labelcover.formats.table import Table
from labelcover.formats.values import flat, is_list, is_text
from labelcover.graph.core import Features

_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_GROUPED = r"^[+-]?[1-9][0-9]{0,2},[0-9]{3}$"
_ANSWERS = {"label", "class", "target", "y"}


@dataclass
class FeatureRows:
    matrix: Features
    ids: pa.Array | None
    """None where the rows are in the order of the nodes."""
    read_as: dict[str, Any]
    warnings: list[str] = field(default_factory=list)


def read_features(content: Content, options: Options, graph_ids: pa.Array) -> FeatureRows:
    if content.kind == "npy":
        rows = FeatureRows(read_npy(content), None, {"format": "npy"})
    elif content.kind == "zip" and is_npz(content):
        rows = FeatureRows(read_npz(content), None, {"format": "npz"})
    else:
        rows = _from_table(content, options, graph_ids)
    matrix = rows.matrix
    values = matrix.data if isinstance(matrix, sparse.csr_array) else matrix
    if values.size and not np.isfinite([values.min(), values.max()]).all():
        at = int(np.argmin(np.isfinite(values)))
        if isinstance(matrix, sparse.csr_array):
            row, column = int(np.searchsorted(matrix.indptr, at, "right")) - 1, matrix.indices[at]
        else:
            row, column = divmod(at, matrix.shape[1])
        node = "" if rows.ids is None else f" (node {quoted([rows.ids[row].as_py()])})"
        raise BadInput(
            f"{content.name}: row {row}{node}, column {column}, counting from 0, is NaN, infinite or too "
            "large for 32 bits. Replace it with a number."
        )
    return rows


def _from_table(content: Content, options: Options, graph_ids: pa.Array) -> FeatureRows:
    table = load_keyed(content, options, graph_ids)
    wanted = options.id_column
    if wanted and len(graph_ids) and not wanted.isdecimal() and table.find([wanted]) is None:
        wanted = None  # The override was for the node table.
    keyless = not wanted and table.find(ID_NAMES) is None and _is_keyless(table)
    column = None if keyless else id_column(table, wanted, graph_ids)
    ids = None if column is None else keys(table, column, content.settings)

    kept = []
    for other, values in enumerate(table.columns):
        unnamed = not table.names[other]
        index = unnamed and other == 0 and table.header
        if (
            other == column
            or index
            or (unnamed and flat(values[:100], table.name).null_count == len(values[:100]))
        ):
            continue
        if key(table.names[other]) in _ANSWERS - {"y"}:
            table.warnings.append(
                f"{table.name}: {table.label(other)!r} was taken as a feature. If it holds the answers, remove it."
            )
        kept.append(other)
    if not kept:
        raise BadInput(f"{table.name} has no columns of numbers beside its ids. Check its separator.")
    if all(is_text(table.columns[other].type) for other in kept):
        _spread_lists(table, kept)
    comma = _decimal_comma(table, kept)
    parts = [_numbers(table, other, comma) for other in kept]
    width = sum(part.shape[1] for part in parts)
    content.settings.check("max_feature_width", width, f"The number of feature columns in {table.name}")
    return FeatureRows(
        np.hstack(parts), ids, table.read_as | ({"decimal": ","} if comma else {}), table.warnings
    )


def _is_keyless(table: Table) -> bool:
    """Whether the first column already holds features: fractions, lists, or numbers that repeat."""
    first = table.columns[0]
    if is_list(first.type) or pa.types.is_floating(first.type):
        return not any(is_text(c.type) or pa.types.is_dictionary(c.type) for c in table.columns)
    if not is_numeric(table, 0) or not all(is_numeric(table, c) for c in range(min(20, len(table.names)))):
        return False
    cells = table.text(0)[:1000]
    fractions = pc.match_substring_regex(cells, r"[.,]").combine_chunks().true_count
    if fractions and table.header:
        return True
    if table.header:
        return table.names[0] == "0"
    return bool(fractions) or len(cells.unique()) < len(cells) / 2


def _spread_lists(table: Table, kept: list[int]) -> None:
    """pandas writes a column of embeddings to CSV as `[0.1, 0.2]` or `[0.1 0.2]`."""
    for column in kept:
        values = table.columns[column]
        if values[0].as_py().startswith("["):
            inner = pc.utf8_trim(values, "[] \r\n")
            table.columns[column] = pc.split_pattern_regex(inner, r"[,\s]+")


def _decimal_comma(table: Table, kept: list[int]) -> bool:
    """Whether commas are decimal marks. They are not if points occur too, and 1,234 alone could be either."""
    texts = [column for column in kept if is_text(table.columns[column].type)]
    if any(pc.any(pc.match_substring(table.columns[column], ".")).as_py() for column in texts):
        return False
    doubtful = None
    for column in texts:
        values = table.columns[column]
        commas = values.filter(pc.match_substring(values, ","))
        if len(commas) and not pc.all(pc.match_substring_regex(commas, _GROUPED)).as_py():
            return True
        if len(commas) and not doubtful:
            doubtful = f"{table.place(values.index(commas[0]).as_py())}: {commas[0].as_py()!r}"
    if doubtful:
        raise BadInput(
            f"{doubtful} could have a decimal comma or a thousands comma. "
            "Save the numbers with a decimal point and no thousands separator."
        )
    return False


def _numbers(table: Table, column: int, comma: bool) -> np.ndarray:
    """A column of numbers, or of lists of numbers, as float32 rows."""
    values, width = table.columns[column], 1
    where = f"column {table.label(column)!r}" if table.names[column] else table.label(column)
    if is_list(values.type):
        lengths = pc.list_value_length(values).fill_null(0).to_numpy()
        width = int(lengths[0])
        if not width or (lengths != width).any():
            row = int(np.argmax(lengths != width))
            raise BadInput(
                f"{table.place(row)}, {where}: the list has {lengths[row]} numbers. "
                f"Every row needs the same number, at least one, and the first has {width}."
            )
        values = pc.list_flatten(values)
    if pa.types.is_floating(values.type):
        numbers = values
    elif not is_text((numbers := flat(values, table.name)).type):
        pass
    else:
        numbers = _parse(pc.replace_substring(numbers, ",", ".") if comma else numbers)
    with damaged(table.name, "numbers"), np.errstate(over="ignore"):
        found = numbers.cast(pa.float32(), safe=False).to_numpy()
    if not np.isfinite(found).all():
        at = int(np.argmin(np.isfinite(found)))
        cell = values[at].as_py()
        what = (
            "the cell is empty (NaN)"
            if cell in (None, "")
            else f"{quoted([str(cell)])} is not a finite number"
        )
        raise BadInput(
            f"{table.place(at // width)}, {where}: {what}. Features must be plain numbers, without NaN, units "
            "or thousands separators. Text belongs in `nodes`."
        )
    return found.reshape(-1, width)


def _parse(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text as numbers, with null for anything else."""
    try:
        return cells.cast(pa.float32())
    except pa.ArrowInvalid:
        cells = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
        for word, digit in (("true", "1"), ("false", "0")):
            cells = pc.if_else(pc.equal(cells, word), digit, cells)
        return pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, None).cast(pa.float32())
