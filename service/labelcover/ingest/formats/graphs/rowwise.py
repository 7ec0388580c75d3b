"""Text whose rows are not edges: adjacency lists, and PyTorch Geometric's `edge_index` in two rows."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.ids import from_savetxt, number_ids
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.tables.delimited import read_delimited
from labelcover.ingest.formats.tables.layout import is_number
from labelcover.ingest.formats.tables.table import Table
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_is_whole = re.compile(r"[0-9]+(\.0)?|[0-9]\.[0-9]{18}e\+[0-9]{2}").fullmatch


def read_adjacency_list(content: Content, weight: str | None, delimiter: str | None = None) -> Parsed:
    if weight:
        raise BadInput("no_weights", file=content.name, format="adjlist")
    text = read_delimited(content, (), delimiter, pairs=True)
    cells, starts, lines, count = [], [], [], 0
    for block in text.rows:
        row = np.repeat(np.arange(len(block)), block.widths)
        part, first = block.cells[block.starts[0] : block.starts[-1]], np.diff(row, prepend=-1) > 0
        part = pc.if_else(first, pc.utf8_rtrim(part, ":"), part)
        kept = first | pc.not_equal(part, "").to_numpy(zero_copy_only=False)  # Spreadsheets pad short rows.
        cells.append(part.filter(kept))
        starts.append(count + np.flatnonzero(first[kept]))
        lines.append(block.lines)
        count += len(cells[-1])
        content.check_edges(count - sum(map(len, lines)))
    if not count:
        raise BadInput("no_rows", file=content.name)
    firsts = np.concatenate(starts)

    def place(cell: int) -> str:
        row = np.searchsorted(firsts, cell, "right") - 1
        return f"{content.name}, line {np.concatenate(lines)[row]}"

    ids, numbers = number_ids(cells, content.settings, place)
    sources = np.repeat(numbers[firsts], np.diff(firsts, append=count) - 1)
    read_as = {"format": "adjlist", "encoding": content.encoding, "delimiter": text.separator}
    return Parsed(ids, sources, np.delete(numbers, firsts), read_as=read_as, warnings=text.warnings)


def read_other_layout(content: Content, table: Table, body: list[list[str]]) -> Parsed | None:
    """The graph of a table that is surely no edge list, by its first rows. A doubt adds a warning."""
    if len(table.names) > 2 and (rows := _two_rows(table, body)):
        # Up to four columns, they may be two edges with their weights and times.
        if len(rows[0]) > 4 and all(map(_is_whole, rows[0] + rows[1])):
            return _edge_index(content, table, rows)
        if len(rows[0]) > 4 or all(map(_is_whole, rows[0] + rows[1])):
            table.warnings.append(Message("two_rows_taken_as_edges", file=table.name))
    rows = [cells for row in body if (cells := list(filter(None, row)))]
    if len(rows) < 2 or len({row[0] for row in rows}) < len(rows):
        return None
    if table.header and not (len(table.names) > 2 and _is_numbered(table.names[1:])):
        if any(len(row) == 2 and re.match(r"\[.*,", row[1]) for row in rows):
            raise BadInput("lists_in_cells", file=table.name)
        return None
    if content.kind == "text" and not table.header and _is_surely_adjacency(rows):
        parsed = read_adjacency_list(content, None, table.read_as.get("delimiter"))
        parsed.warnings.append(Message("read_as_adjacency_list", file=table.name))
        return parsed
    widths = set(map(len, rows))
    if len(widths) > 2 and (1 in widths or _are_neighbours(rows)):
        raise BadInput("rows_of_many_lengths", file=table.name)
    if len(rows) > 2 and max(widths) > 2 and _are_neighbours(rows):
        table.warnings.append(Message("maybe_adjacency_list", file=table.name))
    return None


def _is_numbered(names: list[str]) -> bool:
    return len({name.rstrip("0123456789") for name in names}) == 1


def _is_surely_adjacency(rows: list[list[str]]) -> bool:
    """Whether each row starts with `node:`, or each node is listed by all its neighbours."""
    if all(row[0].endswith(":") for row in rows):
        return True
    pairs = {(row[0], other) for row in rows for other in row[1:]}
    mutual = all(a != b and (b, a) in pairs for a, b in pairs)
    return mutual and len(pairs) == sum(map(len, rows)) - len(rows) and max(map(len, rows)) > 2


def _two_rows(table: Table, body: list[list[str]]) -> list[list[str]] | None:
    """The two rows of a table, without the numbers that pandas puts above and before them."""
    counting = list(map(str, range(len(table.names)))) if len(body) <= 3 else []
    if table.header:
        body = [row[1:] for row in body] if table.names[1:] == counting[:-1] else []
    elif len(body) == 3 and body[0] == counting:
        body = body[1:]
    return body if len(body) == 2 and len(body[0]) == len(body[1]) else None


def _edge_index(content: Content, table: Table, rows: list[list[str]]) -> Parsed:
    content.check_edges(len(rows[0]))
    cells = [pa.array([cell.removesuffix(".0") for cell in row], pa.large_string()) for row in rows]
    ids, numbers = number_ids(cells, content.settings, lambda cell: table.name)
    table.warnings.append(Message("read_as_edge_index", file=table.name))
    sources, targets = np.split(numbers, 2)
    return Parsed(from_savetxt(ids), sources, targets, read_as=table.read_as, warnings=table.warnings)


def _are_neighbours(rows: list[list[str]]) -> bool:
    """Whether the cells after the second are like it, as weights and times are not."""
    if any(len(set(row[1:])) < len(row) - 1 for row in rows):
        return False
    ends, extras = {cell for row in rows for cell in row[:2]}, [cell for row in rows for cell in row[2:]]
    if not all(cell.isdecimal() and len(cell) < 19 for cell in [*ends, *extras]):
        return 2 * sum(cell in ends and not is_number(cell) for cell in extras) > len(extras)
    if 2 * len(set(extras)) < len({row[1] for row in rows if len(row) > 1}):
        return False
    return ends >= set(extras) or (len(rows) > 20 and 0.5 < max(map(int, extras)) / max(map(int, ends)) < 2)
