"""Laying rows of data and features from several sources over one list of nodes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from labelcover.graph.cells import as_texts, from_texts, is_plain, is_text
from labelcover.graph.core import Features
from labelcover.runtime.errors import BadInput


def spread(column: pa.Array, nodes: np.ndarray | list[int], n: int) -> pa.Array:
    """A column of `n` cells, in which `nodes` have those of `column` and the others are empty."""
    rows = np.full(n, -1, np.int32)
    rows[nodes] = np.arange(len(nodes))
    return column.take(pa.array(rows, mask=rows < 0))


def merge_data(n: int, layers: Sequence[tuple[np.ndarray, Mapping[str, pa.Array]]]) -> pa.Table | None:
    """One table of `n` rows. A layer is some nodes and their columns, and its filled cells win."""
    merged: dict[str, pa.Array] = {}
    for nodes, columns in layers:
        for name, column in columns.items():
            new = spread(column, nodes, n)
            merged[name] = _laid_over(new, merged[name], name) if name in merged else new
    return pa.table(merged) if merged else None


def _laid_over(new: pa.Array, old: pa.Array, name: str) -> pa.Array:
    """Fill the empty cells of `new` from `old`."""
    new, old = (one.combine_chunks() if isinstance(one, pa.ChunkedArray) else one for one in (new, old))
    if new.type != old.type:
        # A cell that comes back as it was shown is no change, so it must not cost the column its type.
        changed = np.flatnonzero(pc.coalesce(pc.not_equal(as_texts(new), as_texts(old)), new.is_valid()))
        if not len(changed):
            return old
        new = spread(new.take(changed), changed, len(new))
        kept = np.flatnonzero(pc.and_(new.is_null(), old.is_valid()))
        if (cast := _cast(new, old.type)) is not None:
            new = cast
        else:
            new, old = _alike(new, old, kept, name)
    if is_plain(new.type):
        return pc.coalesce(new, old)
    rows = np.arange(len(new))  # Arrow cannot coalesce every type.
    return pa.concat_arrays([new, old]).take(np.where(new.is_valid(), rows, len(new) + rows))


def _alike(new: pa.Array, old: pa.Array, kept: np.ndarray, name: str) -> tuple[pa.Array, pa.Array]:
    """Give both columns a type that holds the new cells and the `kept` old ones, or else make them text."""
    if old.null_count == len(old):
        return new, pa.nulls(len(old), new.type)
    with suppress(pa.ArrowException):
        schemas = [pa.schema([(name, column.type)]) for column in (new, old)]
        wider = pa.unify_schemas(schemas, promote_options="permissive").types[0]
        return new.cast(wider), old.cast(wider)
    if is_text(new.type) and pa.types.is_integer(old.type):
        both = _cast(new, pa.float64()), _cast(old, pa.float64())
        if both[0] is not None and both[1] is not None:
            return both
    if len(kept) and not (is_plain(old.type) and is_plain(new.type)):
        raise BadInput("column_type_differs", column=name, type=str(old.type), new_type=str(new.type))
    return (new, pa.nulls(len(old), new.type)) if not is_plain(new.type) else (as_texts(new), as_texts(old))


def _cast(column: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """Give the column another type, if that changes nothing that people see. `007` is not 7."""
    texts = as_texts(column)
    with suppress(pa.ArrowException, ValueError, TypeError, OverflowError, RecursionError):
        cast = from_texts(texts, kind) if is_text(column.type) else column.cast(kind)
        if _spelled(as_texts(cast), kind).equals(_spelled(texts, kind)):
            return cast
    return None


def _spelled(texts: pa.Array, kind: pa.DataType) -> pa.Array:
    """Drop what tools spell as they like: spaces in lists, the case of booleans, a fraction's last zeros."""
    if pa.types.is_boolean(kind):
        return pc.utf8_lower(texts)
    if pa.types.is_nested(kind):
        return pc.replace_substring_regex(texts, r"\s|\.0+\b", "")
    if is_text(kind):
        return texts
    return pc.replace_substring_regex(texts, r"(\.[0-9]*[1-9])0+$|\.0*$| 00:00:00$", r"\1")


def padded(rows: Features, n: int) -> Features:
    """With rows of zeros after its own, to make `n`."""
    if not (more := n - rows.shape[0]):
        return rows
    if isinstance(rows, np.ndarray):
        return np.pad(rows, ((0, more), (0, 0)))
    return sparse.csr_array(
        (rows.data, rows.indices, np.pad(rows.indptr, (0, more), "edge")), (n, rows.shape[1])
    )


def merge_features(n: int, nodes: np.ndarray, rows: Features, old: Features | None) -> Features:
    """A row for each of `n` nodes: `rows` for `nodes`, else `old` for the first nodes, else zeros."""
    count = 0 if old is None else old.shape[0]
    picks = np.arange(n)
    picks[count:] = count + len(nodes)
    picks[nodes] = count + np.arange(len(nodes))
    rows = padded(rows, max(len(nodes), picks.max() + 1 - count))
    if old is None:
        return rows if np.array_equal(picks, np.arange(n)) else rows[picks]
    if sparse.issparse(old) or sparse.issparse(rows):
        return sparse.vstack([sparse.csr_array(old), sparse.csr_array(rows)], format="csr")[picks]
    return np.vstack([old, rows])[picks]
