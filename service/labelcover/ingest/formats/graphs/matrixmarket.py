"""Matrix Market adjacency matrices. SciPy's reader can crash the process, and does not name lines."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs import weights
from labelcover.ingest.formats.ids import counted
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.tables.cells import Rows, split_blocks
from labelcover.ingest.formats.tables.values import PLAIN_NUMBER
from labelcover.messages import quoted
from labelcover.runtime.errors import BadInput

_BANNER = re.compile(r"\s*%+\s*matrixmarket\s+matrix\s+(coordinate|array)\s+(\w+)\s*([\w-]*)")
_ZERO = r"^[+-]?[.,]?0[0.,]*([eEdD][+-]?[0-9]+)?$"
_COMMENT = re.compile(r"[%#][^\r\n]*")


def read_matrix_market(content: Content, weight: str | None) -> Parsed:
    name = content.name
    banner = _BANNER.match(next(content.blocks())[:1000].lower())
    if not banner:
        raise BadInput(
            f"{name} does not start like `%%MatrixMarket matrix coordinate pattern general`. "
            "Add that line or, if the file is an edge list, set `format` to csv."
        )
    dense, symmetry = banner[1] == "array", banner[3] or "general"
    blocks = split_blocks(_uncommented(content), " ", name)
    first = next(blocks, None)
    sizes = first.head(1)[0] if first else []
    if (
        not first
        or len(sizes) != 3 - dense
        or not all(size.isdecimal() and len(size) < 100 for size in sizes)
    ):
        raise BadInput(
            f"{name} needs a line with its numbers of rows, columns and entries below its comments."
        )
    n, columns, *rest = map(int, sizes)
    if n != columns and symmetry != "general":
        raise BadInput(f"{name} has {n:,} rows and {columns:,} columns, but a {symmetry} matrix is square.")
    if weight and banner[2] in ("pattern", "complex"):
        raise weights.unweighted(name, f"is a {banner[2]} matrix")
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
        count += len(block)
        if count > declared:
            break
    if count != declared:
        found = "more" if count > declared else f"{count:,}"
        raise BadInput(
            f"{name} declares {declared:,} entries, but {found} follow. "
            "Download or export it again, or correct its size line."
        )
    parsed = Parsed(counted(1, max(n, columns)), ordered=True, ends=("row", "column"), shape=(n, columns))
    parsed.is_half = symmetry != "general"
    parsed.weights = np.concatenate(values) if weight else None
    if not dense:
        parsed.sources, parsed.targets = np.concatenate(sources), np.concatenate(targets)
        if zeros := count - len(parsed.sources):
            parsed.warnings.append(
                f"{name}: {zeros:,} entries are 0, and so no edges. To keep them, save it as a `pattern`."
            )
        return parsed

    # An array is stored column by column, and only from the diagonal down where it is symmetric.
    tops = np.zeros(columns, np.int64) if symmetry == "general" else np.arange(n) + skew
    starts = np.cumsum(n - tops) - (n - tops)
    places = np.concatenate(sources)
    column = np.searchsorted(starts, places, "right") - 1
    parsed.sources, parsed.targets = places - starts[column] + tops[column], column
    return parsed


def _weights(block: Rows, column: int, weight: str, name: str) -> np.ndarray:
    cells = pc.replace_substring_regex(block.column(column), "([0-9.])[dD]", r"\1e")  # Fortran's 1.0D+00.
    return weights.checked(cells, weight, lambda row: f"{name}, line {block.lines[row]}")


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
        raise BadInput(
            f"{name}, line {block.lines[wrong[0]]}: {quoted([cells[wrong[0]].as_py()])} is not an index "
            f"from 1 to {n:,}. Each of the entries starts with its row and its column."
        )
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
        raise BadInput(
            f"{name}, line {block.lines[wrong]}: {quoted([cells[wrong].as_py()])} is not a number."
        )
    return np.flatnonzero(cells.cast(pa.float64()).to_numpy())
