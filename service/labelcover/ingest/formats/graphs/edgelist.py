"""Edge lists: tables with a row for each edge."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.grow import spread
from labelcover.ingest.formats import weights
from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs.edgecells import attribute_of_dicts, edge_cells, without_directions
from labelcover.ingest.formats.graphs.endnames import PAIRS, SHORT, named_ends
from labelcover.ingest.formats.graphs.ends import find_ends
from labelcover.ingest.formats.graphs.rowwise import read_other_layout
from labelcover.ingest.formats.graphs.twomode import names_two_kinds
from labelcover.ingest.formats.ids import check_ids, encode, from_savetxt, number_ids
from labelcover.ingest.formats.parsed import MOST_EDGE_COLUMNS, Parsed
from labelcover.ingest.formats.tables.layout import HEAD, is_number, key
from labelcover.ingest.formats.tables.table import Table, Wanted, decimal_comma, load_table
from labelcover.ingest.formats.tables.values import flat
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput, Refusal
from labelcover.runtime.settings import Settings

_KNOWN = {name for pair in PAIRS for name in pair} | {"weight"}
_FIRST_COLUMNS = 6


class _OtherLayout(Exception):
    """Ends the reading of a table whose first rows showed it to be no edge list. It carries the graph."""


def read_edge_list(
    content: Content,
    header: bool | None,
    source: str | None,
    target: str | None,
    delimiter: str | None,
    sheet: str | None,
    weight: str | None = None,
    most: int = MOST_EDGE_COLUMNS,
) -> Parsed:
    """Read the edges with the first `most` of their other columns."""
    weight_columns: list[int] = []
    others: list[int] = []

    def select(table: Table, body: list[list[str]]) -> list[int]:
        if not (source or target or weight) and (other := read_other_layout(content, table, body)):
            raise _OtherLayout(other)
        weight_columns.extend(_find_weights(table, body, weight) if weight else ())
        if content.kind == "parquet" and len(table.names) > 2 and not (source or target):
            body = [] if named_ends(list(map(key, table.names))) else _first_rows(content)
        ends = find_ends(table, body, source, target, weight_columns)
        if {*ends} & {*weight_columns}:
            raise BadInput("weights_in_end_column", column=weight, file=table.name)
        is_export = table.names[0] == "_id" and table.names[ends[0]] == "_start"  # Neo4j's, of everything.
        of_nodes = [*range(ends[0])] if is_export else []
        free = (at for at in range(len(table.names)) if at not in ends and at >= len(of_nodes))
        others[:] = [at for at in free if table.names[at] or not table.header][: most + 1]
        return [*ends, *of_nodes, *others[:most], *weight_columns]

    known = _KNOWN | {key(name) for name in (source, target, weight) if name and not name.isdecimal()}
    wanted = Wanted(known, header, delimiter, sheet, select=select, is_header=_is_header)
    try:
        table = load_table(content, wanted)
    except _OtherLayout as found:
        return found.args[0]
    except Refusal:
        if content.kind != "parquet" or not others[:most]:
            raise
        return read_edge_list(content, header, source, target, delimiter, sheet, weight, most=0)
    if len(others) > most:
        table.warnings.append(Message("edge_columns_left_out", file=table.name, kept=most))
    cells = [table.columns.pop() for _ in weight_columns][::-1]
    first = len(table.columns) - len(others[:most])
    data = edge_cells(table, range(first, len(table.columns)))
    del table.names[first:], table.columns[first:]
    if len(table.columns) > 2:
        parsed = _with_nodes(table, content.settings)
        rows = np.flatnonzero(pc.equal(table.text(2), "").to_numpy())
        parsed.edge_data = {name: column.take(rows) for name, column in data.items()}
        if weight:
            parsed.weights = weights.checked(cells[0].take(rows), weight, lambda at: table.place(rows[at]))
        return parsed
    count = len(table)
    ids, numbers = encode(_spelled_alike(table.text(0), table.text(1)))
    table.columns.clear()

    def place(node: int) -> str:
        return table.place(int((np.flatnonzero(numbers == node) % count).min()))

    check_ids(ids, content.settings, place)
    sources, targets = numbers[:count], numbers[count:]
    if table.header and count:
        _refuse_further_headers(table, ids, sources, targets)
    elif table.guessed and count:
        _check_first_row(table, ids, sources, targets)
    read_as = table.read_as | {"source": table.names[0], "target": table.names[1]}
    parsed = Parsed(from_savetxt(ids), sources, targets, read_as=read_as, warnings=table.warnings)
    parsed.ends = table.names if table.header else ()
    start = next(content.blocks())[:1000] if content.kind == "text" else ""
    parsed.says_two_modes = bool(re.match(r"\s*%\s*bip\b", start))
    parsed.edge_data, parsed.directed = without_directions(data)
    if re.match(r"\s*(%\s*sym\b|# Undirected graph)", start):  # As KONECT and SNAP say it.
        parsed.directed = False
    if weight:
        parsed.weights = _weights(table, cells, weight)
    return parsed


def _first_rows(content: Content) -> list[list[str]]:
    """Read the start of a Parquet file's first columns, since its names alone do not tell the ends."""
    first = Wanted((), select=lambda table, _: list(range(min(len(table.names), _FIRST_COLUMNS))))
    table = load_table(content, first)
    if len(table) > 3 and len(table.columns) - len(table) in (0, 1):
        return []  # It is refused as a matrix.
    columns = (flat(column[:HEAD], table.name).to_pylist() for column in table.columns)
    return [["" if cell is None else str(cell) for cell in row] for row in zip(*columns, strict=True)]


def _spelled_alike(*ends: pa.ChunkedArray) -> list[pa.ChunkedArray]:
    """Drop the `.0` that pandas gives one column of integers, where the other has none."""
    for floats, integers in (ends, ends[::-1]):
        if (
            len(floats)
            and floats[0].as_py().endswith(".0")
            and pc.all(pc.ascii_is_decimal(integers)).as_py()
            and pc.all(pc.match_substring_regex(floats, r"^[0-9]+\.0$")).as_py()
        ):
            return [pc.utf8_slice_codeunits(end, 0, -2) if end is floats else end for end in ends]
    return list(ends)


def _find_weights(table: Table, body: list[list[str]], weight: str) -> list[int]:
    """One column. But NetworkX ends a row with a dict of attributes, which spaces may cut into several."""
    if not table.header and body and all(row[2:] and row[2].startswith("{") for row in body):
        return list(range(2, len(table.names)))
    if not table.header and key(weight) == "weight" and len(table.names) == 3:
        return [2]
    return [table.chosen(weight, "weight_column")]


def _weights(table: Table, cells: list[pa.ChunkedArray], weight: str) -> np.ndarray:
    column = cells[0]
    if not table.header and len(column) and str(column[0].as_py()).startswith("{"):
        column = attribute_of_dicts(pc.binary_join_element_wise(*cells, " "), weight)
    table.columns = [column]
    return weights.checked(column, weight, table.place, decimal_comma(table, [0]))


def _with_nodes(table: Table, settings: Settings) -> Parsed:
    """A table of sources, targets, ids and attributes, in which a row is either an edge or a node."""
    is_node = pc.not_equal(table.text(2), "").to_numpy()
    rows = np.concatenate([np.flatnonzero(is_node), *[np.flatnonzero(~is_node)] * 2])
    n = np.count_nonzero(is_node)
    cells = [table.text(2).filter(is_node), *(table.text(end).filter(~is_node) for end in (0, 1))]
    ids, numbers = number_ids(cells, settings, lambda cell: table.place(rows[cell]))
    columns = (
        spread(flat(column, table.name).take(rows[:n]), numbers[:n], len(ids)) for column in table.columns[3:]
    )
    data = {name: c for name, c in zip(table.names[3:], columns, strict=True) if c.null_count < len(c)}
    sources, targets = np.split(numbers[n:], 2)
    read_as = table.read_as | {"source": table.names[0], "target": table.names[1], "id_column": "_id"}
    return Parsed(ids, sources, targets, data, len(ids) == n, read_as, table.warnings)


def _is_header(rows: list[list[str]]) -> bool:
    names = {key(cell) for cell in rows[0]}
    below = {key(cell) for row in rows[1:] for cell in row[:10]}
    pairs = [pair for pair in SHORT if names >= set(pair)]
    if names_two_kinds(rows[0][:2]):
        pairs.append((key(rows[0][0]), key(rows[0][1])))
    return len(rows) > 1 and any(map(below.isdisjoint, pairs))


def _check_first_row(table: Table, ids: pa.Array, sources: np.ndarray, targets: np.ndarray) -> None:
    """Refuse a first row that is as likely a header as an edge: one that stands apart from all others."""
    first = ids.take([sources[0], targets[0]]).to_pylist()
    if _could_be_pandas_names(table, first, sources, targets):
        table.warnings.append(Message("pandas_header_taken_as_edge", place=table.place(0)))
    if not _stands_apart(0, sources, targets) or len(sources) < 2:
        return
    mentions = np.bincount(np.concatenate([sources, targets]))
    pairs_apart = np.count_nonzero((mentions[sources] == 1) & (mentions[targets] == 1)) - 1
    shapes = [re.sub(r"[0-9]+", "0", id) for id in ids[:HEAD].to_pylist()]  # n7 is like n8.
    if shapes.count(shapes[0]) > 2:
        return
    if 10 * pairs_apart < len(sources):
        raise BadInput("first_row_unknown", place=table.place(0), row=first)
    table.warnings.append(Message("first_row_taken_as_edge", place=table.place(0), row=first))


def _stands_apart(row: int, sources: np.ndarray, targets: np.ndarray) -> bool:
    """Tell whether neither end of a row is named in another."""
    ends = [sources[row], targets[row]]
    return np.count_nonzero(np.isin(sources, ends) | np.isin(targets, ends)) == 1


def _could_be_pandas_names(table: Table, first: list[str], sources: np.ndarray, targets: np.ndarray) -> bool:
    """Tell whether the first row is 0 and 1, and it matters: no other row is that edge."""
    if first != ["0", "1"] or len(sources) < 2 or table.read_as.get("delimiter") == " ":
        return False
    a, b = sources[0], targets[0]
    return np.count_nonzero(((sources == a) & (targets == b)) | ((sources == b) & (targets == a))) == 1


def _refuse_further_headers(table: Table, ids: pa.Array, sources: np.ndarray, targets: np.ndarray) -> None:
    """Refuse a header that comes again, as in files joined end to end, and a row of units below it."""
    a = ids.index(table.names[0]).as_py()
    if a >= 0 and (b := ids.index(table.names[1]).as_py()) >= 0:
        rows = np.flatnonzero((sources == a) & (targets == b))
        if len(rows) and len(rows) == np.count_nonzero((sources == a) | (targets == a)):
            raise BadInput("header_repeated", place=table.place(rows[0]))
    first, *below = [ids.take([a, b]).to_pylist() for a, b in zip(sources[:20], targets[:20], strict=True)]
    above_numbers = (
        len(below) > 1
        and not any(map(is_number, first))
        and all(is_number(a) and is_number(b) for a, b in below)
    )
    is_marks = bool(below) and not "".join(first).strip("-=_*()[] ")
    if (above_numbers or is_marks) and _stands_apart(0, sources, targets):
        raise BadInput("row_of_units", place=table.place(0), row=first)
