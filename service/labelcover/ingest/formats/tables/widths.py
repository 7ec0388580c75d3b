"""Rows with more or fewer cells than their table, and rows that stray quotes have joined."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.ingest.formats.tables.cells import Rows
from labelcover.ingest.formats.tables.layout import is_number
from labelcover.ingest.formats.tables.values import PLAIN_NUMBER
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_EMPTY, _WORD, _WORDS, _NUMBER = range(4)


def check_widths(
    block: Rows, top: Rows, width: int, read_as: dict[str, Any], place: Callable[[int], str], before: int
) -> Message | None:
    """Refuse cells past the last column or in the wrong one, and warn of a row that merely ends early.

    `top` has the first rows of the table. `place` names a row, and `before` rows are above the block.
    """
    widths = block.widths
    longer = np.flatnonzero(widths > width)
    offsets = np.concatenate([[0], np.cumsum(pc.binary_length(block.cells).to_numpy())])
    longer = longer[offsets[block.starts[longer + 1]] > offsets[block.starts[longer] + width]]
    spaced = read_as.get("delimiter") == " "
    odd = np.flatnonzero(widths < width) if read_as["format"] == "csv" else longer[:0]
    if len(odd) and not spaced and (row := _shifted(block, top, width)) is not None:
        raise BadInput("row_too_short", place=place(before + row), cells=widths[row], width=width)
    if spaced and not read_as["header"] and width > 1 and len(longer):
        # Weights and times are optional in space-separated lists, but words there are a name cut in two.
        places = np.union1d(block.starts[longer] + width, block.starts[longer + 1] - 1)
        extras = block.cells.take(places).unique().to_pylist()
        if all(is_number(cell) or cell.startswith("{") for cell in extras):
            odd, longer = np.union1d(odd, longer), longer[:0]
    if len(longer):
        raise BadInput("row_too_long", place=place(before + longer[0]), cells=widths[longer[0]], width=width)
    if not len(odd):
        return None
    return Message("uneven_rows", place=place(before + odd[0]), cells=widths[odd[0]], width=width)


def check_quotes(
    columns: list[pa.ChunkedArray], separator: str | None, place: Callable[[int], str]
) -> list[Message]:
    """Refuse a cell whose lines are whole rows. In one column any line is, so a lone one draws a warning."""
    for at, column in enumerate(columns):
        rows = np.flatnonzero(pc.match_substring(column, "\n"))
        for row in rows[:100].tolist():
            lines = (cell := column[row].as_py()).splitlines()
            if len(lines) < 3 or '"' in cell:
                continue
            if len(columns) == len(rows) == 1:
                return [Message("lines_in_one_cell", place=place(row), count=len(lines))]
            if separator and re.search(re.escape(separator) + r"\S", cell):
                counts = [line.replace(separator + " ", "").count(separator) for line in lines if line]
                last = len(columns) - 1
                if last and counts == [last - at, *[last] * (len(counts) - 2), at]:
                    raise BadInput("rows_in_one_cell", place=place(row), count=len(lines))
    return []


def _shifted(block: Rows, top: Rows, width: int) -> int | None:
    """Find a short row with a cell unlike all in the whole rows: a number, a word, or several words.

    A cell before it is then missing, or the row is the rest of a text that has a line break and no quotes.
    """
    is_whole = np.concatenate([top.widths, block.widths]) >= width
    for column in range(min(width - 1, 20)):
        cells = pa.concat_arrays([top.column(column), block.column(column)])
        tests = [np.asarray(pc.match_substring_regex(cells, form)) for form in ("^$", " ", PLAIN_NUMBER)]
        shapes = np.select(tests, [_EMPTY, _WORDS, _NUMBER], _WORD)
        usual = np.union1d(shapes[is_whole], [_EMPTY])
        rows = np.flatnonzero(~np.isin(shapes[len(top) :], usual))
        if len(rows) and len(usual) > 1 and _WORDS not in usual:  # A text may be anything.
            return int(rows[0])
    return None
