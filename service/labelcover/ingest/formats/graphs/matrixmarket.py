"""Matrix Market adjacency matrices. SciPy's reader can crash the process, and does not name lines."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.ingest.formats import weights
from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.ids import counted
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.tables.cells import Rows, split_blocks
from labelcover.ingest.formats.tables.values import PLAIN_NUMBER
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_BANNER = re.compile(r"\s*%+\s*matrixmarket\s+matrix\s+(coordinate|array)\s+(\w+)\s*([\w-]*)")
_ZERO = r"^[+-]?[.,]?0[0.,]*([eEdD][+-]?[0-9]+)?$"
_COMMENT = re.compile(r"[%#][^\r\n]*")


def read_matrix_market(content: Content, weight: str | None) -> Parsed:
    name = content.name
    banner = _BANNER.match(next(content.blocks())[:1000].lower())
    if not banner:
        raise BadInput("mtx_no_banner", file=name)
    dense, symmetry = banner[1] == "array", banner[3] or "general"
    blocks = split_blocks(_uncommented(content), " ", content)
    first = next(blocks, None)
    sizes = first.head(1)[0] if first else []
    if (
        not first
        or len(sizes) != 3 - dense
        or not all(size.isdecimal() and len(size) < 100 for size in sizes)
    ):
        raise BadInput("mtx_no_size_line", file=name)
    n, columns, *rest = map(int, sizes)
    if n != columns and symmetry != "general":
        raise BadInput("mtx_not_square", file=name, rows=n, columns=columns, symmetry=symmetry)
    if weight and banner[2] in ("pattern", "complex"):
        raise BadInput("no_weights", file=name, format=f"mtx {banner[2]}")
    content.check_declared(n if n == columns else n + columns)
    skew = symmetry == "skew-symmetric"
    declared = rest[0] if rest else n * columns if symmetry == "general" else n * (n + 1) // 2 - n * skew
    content.settings.check("max_edges", declared, f"The number of entries that {name} declares")

    sources, targets, values, count = [], [], [], 0
    for block in chain([first.after(1)], blocks):
        if dense:
            edges: np.ndarray | slice = _nonzero(block, name)
            sources.append(count + np.arange(len(block))[edges])
        else:
            edges = slice(None) if banner[2] == "pattern" else _has_value(block, banner[2] == "complex")
            sources.append(_indices(block, 0, n, name)[edges])
            targets.append(_indices(block, 1, columns, name)[edges])
        if weight:
            values.append(_weights(block, 0 if dense else 2, weight, name)[edges])
        elif banner[2] not in ("pattern", "complex"):
            values.append(_numbers(block, 0 if dense else 2)[edges])
        count += len(block)
        if count > declared:
            raise BadInput("mtx_too_many_entries", file=name, declared=declared)
    if count < declared:
        raise BadInput("mtx_cut_short", file=name, declared=declared, count=count)
    parsed = Parsed(counted(1, max(n, columns)), ordered=True, ends=("row", "column"), shape=(n, columns))
    parsed.is_half = symmetry != "general"
    parsed.directed = False if parsed.is_half else None
    parsed.weights = np.concatenate(values) if weight else None
    parsed.edge_data = weights.as_column(np.concatenate(values)) if values else {}
    if not dense:
        parsed.sources, parsed.targets = np.concatenate(sources), np.concatenate(targets)
        if zeros := count - len(parsed.sources):
            parsed.warnings.append(Message("mtx_zero_entries", file=name, count=zeros))
        return parsed

    # An array is stored column by column, and only from the diagonal down where it is symmetric.
    tops = np.zeros(columns, np.int64) if symmetry == "general" else np.arange(n) + skew
    starts = np.cumsum(n - tops) - (n - tops)
    places = np.concatenate(sources)
    column = np.searchsorted(starts, places, "right") - 1
    parsed.sources, parsed.targets = places - starts[column] + tops[column], column
    return parsed


def _entries(block: Rows, column: int) -> pa.Array:
    return pc.replace_substring_regex(block.column(column), "([0-9.])[dD]", r"\1e")  # Fortran's 1.0D+00.


def _numbers(block: Rows, column: int) -> np.ndarray:
    """With NaN for an entry that is none."""
    try:
        return block.column(column).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        cells = _entries(block, column)
        cells = pc.if_else(pc.match_substring_regex(cells, PLAIN_NUMBER), cells, None)
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _weights(block: Rows, column: int, weight: str, name: str) -> np.ndarray:
    return weights.checked(_entries(block, column), weight, lambda row: f"{name}, line {block.lines[row]}")


def _uncommented(content: Content) -> Iterator[str]:
    carried = ""
    for block in content.blocks():
        text = carried + block
        last = text[max(text.rfind("\n"), text.rfind("\r")) + 1 :]
        carried = "%" if _COMMENT.search(last) else ""
        yield _COMMENT.sub("", text) if "%" in text or "#" in text else text


def _indices(block: Rows, column: int, n: int, name: str) -> np.ndarray:
    cells = block.column(column)
    digits = pc.and_(pc.ascii_is_decimal(cells), pc.less(pc.binary_length(cells), 18))
    numbers = (pc.if_else(digits, cells, "0") if digits.false_count else cells).cast(pa.int64()).to_numpy()
    if len(wrong := np.flatnonzero((numbers < 1) | (numbers > n))):
        line, cell = block.lines[wrong[0]], cells[wrong[0]].as_py()
        raise BadInput("mtx_bad_index", file=name, line=line, cell=cell, most=n)
    return (numbers - 1).astype(np.int32)


def _has_value(block: Rows, is_complex: bool) -> np.ndarray:
    """Which entries are not an explicit zero."""
    found = np.zeros(len(block), bool)
    for cells in map(block.column, range(2, 3 + is_complex)):
        try:
            found |= cells.cast(pa.float64()).to_numpy() != 0
        except pa.ArrowInvalid:  # Missing values, or Fortran's 0.0D+00.
            found |= ~pc.match_substring_regex(cells, _ZERO).to_numpy(zero_copy_only=False)
    return found


def _nonzero(block: Rows, name: str) -> np.ndarray:
    cells = block.column(0)
    if (wrong := pc.match_substring_regex(cells, PLAIN_NUMBER).index(False).as_py()) >= 0:
        raise BadInput("mtx_bad_number", file=name, line=block.lines[wrong], cell=cells[wrong].as_py())
    return np.flatnonzero(cells.cast(pa.float64()).to_numpy())
