"""Which of a graph's nodes the rows without ids are. Only equal content makes them the same."""

import hashlib
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from labelcover.graph.cells import as_texts
from labelcover.graph.core import Features, Graph
from labelcover.ingest.formats.ids import counted, counts_rows, encode, next_number

_BLANK = -1
_ROWS_AT_ONCE = 2000
_MOST_TRIED = 200
"""Of the stored rows that differ from a new one only in columns with blanks."""


def comparable(column: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """Give cells as text, without what saving a sheet again may change. An empty cell is ""."""
    texts = as_texts(pa.chunked_array([column]) if isinstance(column, pa.Array) else column)
    texts = pc.utf8_trim_whitespace(texts.fill_null(""))
    texts = pc.replace_substring(pc.utf8_normalize(texts, "NFC"), "\r\n", "\n")
    texts = pc.replace_substring_regex(texts, r"^(-?[0-9]+[.,][0-9]*?)0+$| 00:00:00$", r"\1")
    texts = pc.replace_substring_regex(texts, r"^(-?[0-9]+)[.,]$", r"\1")
    return pc.if_else(
        pc.match_substring_regex(texts, "^(?:TRUE|True|FALSE|False)$"), pc.utf8_lower(texts), texts
    )


def ids_of_rows(
    base: Graph,
    columns: Mapping[str, pa.Array],
    text: str | None,
    features: Features | None,
    count: int,
    least: int,
) -> pa.LargeStringArray:
    """Give each of `count` rows the id of an equal node, or else a new number. No node is given twice.

    `columns` have the names of the graph's. `features` count only where those do not tell the nodes apart.
    New rows are numbered from `least`, or above.
    """
    codes, firm = [], []
    for name, cells in columns.items():
        assert base.data is not None
        both = comparable(base.data[name]).take(base.upload_order), comparable(cells)
        if name != text and any(map(_is_blank, both)):
            continue
        codes.append(_codes(*both))
        if name == text or codes[-1].min() > _BLANK:
            firm.append(codes[-1])
    if features is not None and base.features is not None and not _tell_apart(codes, base.n):
        codes.append(_codes(_digests(base.features).take(base.upload_order), _digests(features)))
        firm.append(codes[-1])

    found = _equal_rows(_joined(codes), base.n) if codes else np.full(count, -1)
    if 0 < len(firm) < len(codes):
        _add_filled_in(found, _joined(firm), np.column_stack(codes), base.n)
    is_new = found < 0
    known = base.ids.take(base.upload_order)
    ids = pa.concat_arrays([known, counted(max(least, next_number(base.ids)), int(is_new.sum()))])
    return ids.take(np.where(is_new, base.n + np.cumsum(is_new) - 1, found))


def is_counter(base: Graph, name: str, cells: pa.Array) -> bool:
    """Tell whether a column only numbers a sheet's rows, and so changes as that grows or is sorted."""
    stored = comparable(base.column(name).take(base.upload_order[:3]))
    return counts_rows(stored) and counts_rows(comparable(cells))


def _is_blank(cells: pa.ChunkedArray) -> bool:
    return not pc.any(pc.not_equal(cells, "")).as_py()


def _codes(old: pa.Array | pa.ChunkedArray, new: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Number the cells of the stored rows and then of the new ones, so that equal cells agree."""
    distinct, numbers = encode([old, new])
    return np.where(numbers == distinct.index("").as_py(), _BLANK, numbers)


def _digests(rows: Features) -> pa.Array:
    """Give each row a digest, which is the same whether the matrix is dense or sparse."""
    digests = []
    for first in range(0, rows.shape[0], _ROWS_AT_ONCE):
        some = sparse.csr_array(rows[first : first + _ROWS_AT_ONCE], dtype=np.float32, copy=True)
        some.sum_duplicates()
        some.eliminate_zeros()
        cells = np.column_stack([some.indices.astype(np.int32), some.data.view(np.int32)])
        digests += [hashlib.sha256(row.tobytes()).hexdigest() for row in np.split(cells, some.indptr[1:-1])]
    return pa.array(digests, pa.large_string())


def _joined(codes: Sequence[np.ndarray]) -> np.ndarray:
    """Number the rows, so that those with the same codes agree."""
    joined = np.zeros(len(codes[0]), np.int64)
    for column in codes:
        joined = np.unique(joined * (len(joined) + 1) + column + 1, return_inverse=True)[1]
    return joined


def _tell_apart(codes: Sequence[np.ndarray], old: int) -> bool:
    return bool(codes) and 2 * len(np.unique(_joined(codes)[:old])) > old


def _equal_rows(contents: np.ndarray, old: int) -> np.ndarray:
    """Pair the first new row of each content with the first stored one, and so on. -1 where none is left."""
    order = np.argsort(contents, kind="stable")  # The stored rows of each content come first.
    starts = np.searchsorted(contents[order], contents[old:])
    stored = np.bincount(contents[:old], minlength=contents.max() + 1)[contents[old:]]
    turn = np.argsort(order)[old:] - starts - stored
    return np.where(turn < stored, order[starts + turn], -1)


def _add_filled_in(found: np.ndarray, firm: np.ndarray, codes: np.ndarray, old: int) -> None:
    """Also pair rows that differ only in cells which one of the two leaves empty."""
    rows, free = np.flatnonzero(found < 0), np.setdiff1d(np.arange(old), found)
    waiting: dict[int, deque[int]] = defaultdict(deque)
    for node in free[np.isin(firm[free], firm[old + rows])].tolist():
        waiting[firm[node]].append(node)
    for row in rows[np.isin(firm[old + rows], firm[free])].tolist():
        alike, cells = waiting[firm[old + row]], codes[old + row]
        tried = list(islice(alike, _MOST_TRIED))
        fits = ((codes[tried] == cells) | (codes[tried] == _BLANK) | (cells == _BLANK)).all(axis=1)
        if fits.any():
            found[row] = tried[fits.argmax()]
            del alike[int(fits.argmax())]
