"""Label tables with an indicator column for each class."""

import json
from collections.abc import Collection
from contextlib import suppress

import pyarrow as pa

from labelcover.ingest.formats.tables.layout import is_number, key
from labelcover.ingest.formats.tables.table import Table
from labelcover.ingest.formats.votes.answers import TRUTH
from labelcover.ingest.formats.votes.headings import COLUMNS, RESERVED
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_TICKS = TRUTH | {"x": True, "y": True, "✓": True, "n": False, "": False}
_MISSING = {"", "na", "nan"}


def _tick(cell: str) -> bool | None:
    if cell not in _TICKS and is_number(cell):
        with suppress(ValueError):
            return {0.0: False, 1.0: True}.get(float(cell.replace(",", ".")))
    return _TICKS.get(cell)


def _is_class(table: Table, column: int, cells: list[str], is_listed: bool) -> bool:
    """A class's column with a slip in it is refused. To pass it over would vote that no node has it."""
    faulty = {cell for cell in {*cells} if _tick(cell) is None}
    rows = [row for row, cell in enumerate(cells) if cell in faulty]
    if rows and (is_listed or 3 * len(rows) < sum(map(bool, cells))):
        raise BadInput(
            "bad_indicator_cell", place=table.place(rows[0]), column=table.names[column], cell=cells[rows[0]]
        )
    return not rows


def gather_columns(
    table: Table, shown: Collection[str], listed: Collection[str], id_column: str | None
) -> None:
    """Where a table has no column of labels, replace its columns of ticks with one. An empty row has none."""
    if not table.header or table.find(COLUMNS["label"]) is not None:
        return
    ticks = {
        at: [cell.strip().lower() for cell in table.columns[at].to_pylist()]
        for at, name in enumerate(table.names)
        if name and name != id_column and (name in listed or not (name in shown or key(name) in RESERVED))
    }
    for row, cells in enumerate(zip(*ticks.values(), strict=True)):
        if _MISSING.issuperset(cells):  # R writes NA for a row that nobody has filled in.
            for column in ticks.values():
                column[row] = ""
    ticks = {
        at: cells for at, cells in ticks.items() if _is_class(table, at, cells, table.names[at] in listed)
    }
    if not ticks:
        return
    names = [table.names[at] for at in ticks]
    labels = [
        json.dumps([name for name, cell in zip(names, row, strict=True) if _tick(cell)]) if any(row) else ""
        for row in zip(*ticks.values(), strict=True)
    ]
    kept = [at for at in range(len(table.names)) if at not in ticks]
    table.names = [*(table.names[at] for at in kept), "label"]
    table.columns = [*(table.columns[at] for at in kept), pa.chunked_array([labels])]
    if not {*names} <= {*listed}:
        table.warnings.append(Message("columns_taken_as_classes", file=table.name, columns=names))
