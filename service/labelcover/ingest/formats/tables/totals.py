"""The row of totals that a spreadsheet adds below a table."""

import math

import pyarrow as pa
import pyarrow.compute as pc

from labelcover.ingest.formats.tables.layout import is_number
from labelcover.ingest.formats.tables.values import PLAIN_NUMBER

_NAMES = {"total", "totals", "total:", "grand total", "sum", "summe", "gesamt", "ergebnis"}


def ends_in_totals(columns: list[pa.ChunkedArray]) -> bool:
    """Tell whether the last row says so, and has a column's sum or count. A node may be called `total`."""
    if len(columns[0]) < 3 or columns[0][-1].as_py().lower() not in _NAMES:
        return False
    filled = [column for column in columns[1:] if column[-1].as_py()]
    return all(is_number(column[-1].as_py()) for column in filled) and any(map(_adds_up, filled))


def _adds_up(column: pa.ChunkedArray) -> bool:
    cells = pc.replace_substring(column.filter(pc.not_equal(column, "")), ",", ".")
    *above, last = cells.filter(pc.match_substring_regex(cells, PLAIN_NUMBER)).cast(pa.float64()).to_numpy()
    return math.isclose(last, sum(above) if above else len(cells) - 1, rel_tol=1e-3)
