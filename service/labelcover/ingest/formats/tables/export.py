"""CSV that is safe to open in a spreadsheet, and that `read_table` reads back exactly."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

# An apostrophe makes a spreadsheet show a formula as text. Both patterns see past apostrophes, so a cell
# that has its own gets one more, and taking one off restores every cell.
_FORMULA = r"^'*[ \n]*[=+\-@\t\r]"
_NEGATIVE = r"^'*-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?"
_is_formula, _is_negative = re.compile(_FORMULA).match, re.compile(_NEGATIVE).fullmatch
_needs_quotes = re.compile(r'[",;|\t\r\n]|^[\s#%{\ufeff]|\s$').search


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]], marked: bool = True) -> Iterator[str]:
    """Give the header, then the rows in chunks. None is an empty cell.

    Excel reads a file as UTF-8 only if it is `marked` by a byte order mark.
    """
    yield "\ufeff" * marked + _line(columns)
    rows = iter(rows)
    while chunk := "".join(map(_line, islice(rows, 1000))):
        yield chunk


def _line(row: Sequence[Any]) -> str:
    return ",".join(map(_cell, row)) + "\r\n"


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    text = str(value)
    if _is_formula(text) and not _is_negative(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _needs_quotes(text) else text


def unescaped(cells: pa.StringArray) -> pa.StringArray:
    """Cells without the apostrophe that `write_csv` puts before a formula."""
    marked = pc.starts_with(cells, "'")
    if not marked.true_count:
        return cells
    formula = pc.and_not(
        pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _NEGATIVE + "$")
    )
    return pc.if_else(pc.and_(marked, formula), pc.utf8_slice_codeunits(cells, 1), cells)
