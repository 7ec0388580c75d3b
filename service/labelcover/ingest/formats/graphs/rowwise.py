"""Text whose rows are not edges: adjacency lists, and PyTorch Geometric's `edge_index` in two rows."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs.endnames import ATTRIBUTES, named_ends
from labelcover.ingest.formats.ids import from_savetxt, number_ids
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.tables.delimited import read_delimited
from labelcover.ingest.formats.tables.layout import is_number, key
from labelcover.ingest.formats.tables.table import Table
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_is_whole = re.compile(r"[0-9]+(\.0)?|[0-9]\.[0-9]{18}e\+[0-9]{2}").fullmatch
_NODE = {"node", "node_id", "id", "vertex"}
_NEIGHBOURS = {"neighbours", "neighbors", "adjacent", "adjacency", "friends", "targets", "links"}


def read_adjacency_list(
    content: Content, weight: str | None, delimiter: str | None = None, header: bool | None = None
) -> Parsed:
    if weight:
        raise BadInput("no_weights", file=content.name, format="adjlist")
    text = read_delimited(content, (), delimiter, pairs=True)
    cells, starts, lines, count = [], [], [], 0
    for at, block in enumerate(text.rows):
        if not at and (_is_header(block.head(2)) if header is None else header):
            block = block.after(1)
        if not len(block):
            continue
        row = np.repeat(np.arange(len(block)), block.widths)
        part = block.cells[block.starts[0] : block.starts[-1]]
        if text.separator == " ":  # Text from a web page or a word processor has no-break spaces.
            words = pc.split_pattern(part, "\xa0")
            part, row = words.flatten(), row[pc.list_parent_indices(words)]
        first = np.diff(row, prepend=-1) > 0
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


def _is_header(rows: list[list[str]]) -> bool:
    """Tell whether an adjacency list's first row names a node and its neighbours, or is above numbers."""
    names = list(map(key, filter(None, rows[0])))
    if len(rows) < 2 or len(names) < 2 or any(map(is_number, names)) or names[0].endswith(":"):
        return False
    return names[0] in _NODE or names[1] in _NEIGHBOURS or all(map(is_number, filter(None, rows[1])))


def read_other_layout(content: Content, table: Table, body: list[list[str]]) -> Parsed | None:
    """Read a table that is surely no edge list. One that may be an adjacency list is refused."""
    if len(table.names) > 2 and (rows := _two_rows(table, body)):
        # Up to four columns, they may be two edges with their weights and times.
        if len(rows[0]) > 4 and all(map(_is_whole, rows[0] + rows[1])):
            return _edge_index(content, table, rows)
        if len(rows[0]) > 4 or all(map(_is_whole, rows[0] + rows[1])):
            table.warnings.append(Message("two_rows_taken_as_edges", file=table.name))
    rows = [cells for row in body if (cells := list(filter(None, row)))]
    if len(rows) < 2 or len({row[0] for row in rows}) < len(rows):
        return None
    names, widths = list(map(key, table.names)), set(map(len, rows))
    if table.header:
        listing = r"[,;| ]" if _NEIGHBOURS.intersection(names[1:2]) else r"^\[.*,"
        if any(len(row) == 2 and re.search(listing, row[1]) for row in rows):
            raise BadInput("lists_in_cells", file=table.name)
        if named_ends(names) or not names[0] or ATTRIBUTES.intersection(names[1:]):
            return None
    has_colons = all(row[0].endswith(":") for row in rows)
    is_ragged = len(widths) > 2 and 1 in widths
    are_wide = len(rows) > 2 and sum(len(row) > 2 for row in rows) > 1
    if not (has_colons or is_ragged or (are_wide and _are_neighbours(rows))):
        return None
    if content.kind == "text":
        parsed = read_adjacency_list(content, None, table.read_as.get("delimiter"), table.header)
        if has_colons or _is_mutual(parsed):
            return parsed
    raise BadInput("adjacency_or_edge_list", file=table.name)


def _is_mutual(parsed: Parsed) -> bool:
    """Tell whether each node is listed by all its neighbours."""
    a, b, n = parsed.sources.astype(np.int64), parsed.targets.astype(np.int64), len(parsed.ids)
    return np.array_equal(np.sort(a * n + b), np.sort(b * n + a))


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
