"""Label tables with an indicator column for each class."""

import json
import re
from contextlib import suppress

import pyarrow as pa

from labelcover.ingest.formats.tables.layout import is_number, key
from labelcover.ingest.formats.tables.table import Table
from labelcover.ingest.formats.votes import crowd
from labelcover.ingest.formats.votes.answers import TRUTH
from labelcover.ingest.formats.votes.context import Context, Options
from labelcover.ingest.formats.votes.headings import COLUMNS, FLAGS, RESERVED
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


def _has_role(heading: str) -> bool:
    return bool(re.fullmatch("|".join([crowd.WORKER_HEADING, *FLAGS.values()]), key(heading)))


def gather_columns(table: Table, context: Context, options: Options) -> None:
    """Where a table has no column of labels, replace its columns of ticks with one. An empty row has none."""
    listed, several = context.classes.listed, context.classes.multi_label
    if not table.header or table.find(COLUMNS["label"]) is not None:
        return
    if not several and len(listed.intersection(table.names)) < 2:
        return
    named = (options.id_column, options.annotator_column, context.recipe.id_column)
    others = RESERVED | context.shown
    ticks = {
        at: [cell.strip().lower() for cell in table.columns[at].to_pylist()]
        for at, name in enumerate(table.names)
        if name and name not in named and (name in listed or not (key(name) in others or _has_role(name)))
    }
    for row, cells in enumerate(zip(*ticks.values(), strict=True)):
        if _MISSING.issuperset(cells):  # R writes NA for a row that nobody has filled in.
            for column in ticks.values():
                column[row] = ""
    ticks = {
        at: cells
        for at, cells in ticks.items()
        if _is_class(table, at, cells, table.names[at] in listed)
        and (any(cells) or table.names[at] in listed)
    }
    if not ticks:
        return
    names = [table.names[at] for at in ticks]
    if listed.intersection(names) and (unlisted := [name for name in names if name not in listed]):
        raise BadInput("ticks_of_unlisted_class", file=table.name, columns=unlisted)
    labels = [
        json.dumps([name for name, cell in zip(names, row, strict=True) if _tick(cell)]) if any(row) else ""
        for row in zip(*ticks.values(), strict=True)
    ]
    kept = [at for at in range(len(table.names)) if at not in ticks]
    table.names = [*(table.names[at] for at in kept), "label"]
    table.columns = [*(table.columns[at] for at in kept), pa.chunked_array([labels])]
    if not {*names} <= {*listed}:
        table.warnings.append(Message("columns_taken_as_classes", file=table.name, columns=names))
