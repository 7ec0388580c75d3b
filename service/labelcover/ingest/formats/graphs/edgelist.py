"""Edge lists: tables with a row for each edge."""

import re
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.grow import spread
from labelcover.ingest.formats import weights
from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs.endnames import PAIRS, SHORT, named_ends
from labelcover.ingest.formats.graphs.rowwise import read_other_layout
from labelcover.ingest.formats.ids import check_ids, encode, from_savetxt, number_ids
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.tables.layout import is_number, key
from labelcover.ingest.formats.tables.table import Table, Wanted, decimal_comma, load_table
from labelcover.ingest.formats.tables.values import flat
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

_EDGE_ATTRIBUTES = {
    "id",
    "edge_id",
    "edge",
    "index",
    "#",
    "key",
    "weight",
    "type",
    "label",
    "date",
    "time",
    "timestamp",
}
_KNOWN = {name for pair in PAIRS for name in pair} | {"weight"}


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
) -> Parsed:
    weight_columns: list[int] = []

    def select(table: Table, body: list[list[str]]) -> list[int]:
        if not (source or target or weight) and (other := read_other_layout(content, table, body)):
            raise _OtherLayout(other)
        weight_columns.extend(_find_weights(table, body, weight) if weight else ())
        ends = _ends(table, body, source, target, weight_columns)
        if {*ends} & {*weight_columns}:
            raise BadInput("weights_in_end_column", column=weight, file=table.name)
        if table.names[0] == "_id" and table.names[ends[0]] == "_start":  # Neo4j's export of everything.
            return [*ends, *range(ends[0]), *weight_columns]
        return ends + weight_columns

    known = _KNOWN | {key(name) for name in (source, target, weight) if name and not name.isdecimal()}
    wanted = Wanted(known, header, delimiter, sheet, select=select, is_header=_is_header)
    try:
        table = load_table(content, wanted)
    except _OtherLayout as found:
        return found.args[0]
    cells = [table.columns.pop() for _ in weight_columns][::-1]
    del table.names[len(table.columns) :]
    if len(table.columns) > 2:
        parsed = _with_nodes(table, content.settings)
        if weight:
            rows = np.flatnonzero(pc.equal(table.text(2), "").to_numpy())
            parsed.weights = weights.checked(cells[0].take(rows), weight, lambda at: table.place(rows[at]))
        return parsed
    count = len(table)
    ids, numbers = encode([table.text(0), table.text(1)])
    table.columns.clear()

    def place(node: int) -> str:
        return table.place(int((np.flatnonzero(numbers == node) % count).min()))

    check_ids(ids, content.settings, place)
    sources, targets = numbers[:count], numbers[count:]
    if table.guessed and table.header:
        table.warnings.append(Message("maybe_edge_as_header", file=table.name, row=table.names))
    elif table.guessed and count and np.count_nonzero((numbers == sources[0]) | (numbers == targets[0])) == 2:
        first = ids.take([sources[0], targets[0]])
        table.warnings.append(Message("first_row_taken_as_edge", place=table.place(0), row=first))
    elif table.guessed and _could_be_pandas_names(table, ids, sources, targets):
        table.warnings.append(Message("pandas_header_taken_as_edge", place=table.place(0)))
    if table.header and count:
        _note_second_header(table, ids, sources, targets)
        _note_units(table, ids, sources, targets)
    read_as = table.read_as | {"source": table.names[0], "target": table.names[1]}
    parsed = Parsed(from_savetxt(ids), sources, targets, read_as=read_as, warnings=table.warnings)
    parsed.ends = table.names if table.header else ()
    parsed.says_two_modes = content.kind == "text" and bool(re.match(r"\s*%\s*bip\b", next(content.blocks())))
    if weight:
        parsed.weights = _weights(table, cells, weight)
    return parsed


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
        value = rf"'{re.escape(weight)}': *(?:np\.\w+\()?(?P<value>[^,)}}]*)"
        column = pc.struct_field(pc.extract_regex(pc.binary_join_element_wise(*cells, " "), value), "value")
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
    return any(names >= set(pair) and below.isdisjoint(pair) for pair in SHORT) and len(rows) > 1


def _could_be_pandas_names(table: Table, ids: pa.Array, sources: np.ndarray, targets: np.ndarray) -> bool:
    """Whether the first row is 0 and 1, and it matters: no other row is that edge."""
    if len(sources) < 2 or table.read_as.get("delimiter") == " ":
        return False
    a, b = sources[0], targets[0]
    if ids.take([a, b]).to_pylist() != ["0", "1"]:
        return False
    return np.count_nonzero(((sources == a) & (targets == b)) | ((sources == b) & (targets == a))) == 1


def _note_second_header(table: Table, ids: pa.Array, sources: np.ndarray, targets: np.ndarray) -> None:
    """Files that were joined end to end repeat their header."""
    a = ids.index(table.names[0]).as_py()
    if a >= 0 and (b := ids.index(table.names[1]).as_py()) >= 0:
        rows = np.flatnonzero((sources == a) & (targets == b))
        if len(rows) and len(rows) == np.count_nonzero((sources == a) | (targets == a)):
            table.warnings.append(Message("repeated_header", place=table.place(rows[0])))


def _note_units(table: Table, ids: pa.Array, sources: np.ndarray, targets: np.ndarray) -> None:
    """A row of units or types below the header has no names in it, or is text above numbers."""
    first, *below = [ids.take([a, b]).to_pylist() for a, b in zip(sources[:20], targets[:20], strict=True)]
    above_numbers = (
        len(below) > 1
        and not any(map(is_number, first))
        and all(is_number(a) and is_number(b) for a, b in below)
    )
    if above_numbers or not any(map(str.isalnum, "".join(first))):
        table.warnings.append(Message("units_taken_as_edge", place=table.place(0), row=first))


def _ends(
    table: Table, body: list[list[str]], source: str | None, target: str | None, weight_columns: list[int]
) -> list[int]:
    """The two columns that hold the edges' ends. No guess falls on `weight_columns`."""
    if len(table.names) < 2:
        raise BadInput("edge_list_of_one_column", file=table.name)
    if source or target:
        return _overridden(table, body, source, target, weight_columns)
    keys = [key(name) for name in table.names]
    if pairs := named_ends(keys):
        ends = [keys.index(name) for name in pairs[0]]
        if any(keys.count(keys[column]) > 1 for column in ends):
            raise BadInput("end_columns_share_name", file=table.name, columns=table.names)
        return ends

    candidates = [column for column in _candidates(table, body) if column not in weight_columns]
    if len(candidates) < 2:
        raise BadInput("no_end_columns", file=table.name, columns=table.labels)
    spaced = table.read_as.get("delimiter") == " "
    if spaced and any(len(row) > 3 and row[-1][:1] + row[-1][-1:] == "{}" for row in body):
        raise BadInput("spaces_in_ids", file=table.name)
    ends = _sharing_names(body, candidates[:3]) or candidates[:2]
    _refuse_matrix(table, body)
    are_weights = (
        not table.header
        and ends == candidates[:2]
        and all(
            is_number(cell) or cell[:1] in "{" or cell.lower() in ("na", "nan")
            for row in body
            for cell in row[ends[1] + 1 :]
        )
    )
    fractions = [any("." in row[end].removesuffix(".0") for row in body if end < len(row)) for end in ends]
    suspect = (len(body) > 2 and _holds_row_numbers(body, ends[0])) or fractions[0] != fractions[1]
    if len(candidates) > 2 and (suspect or not are_weights):
        columns = list(map(table.label, ends))
        if spaced:
            table.warnings.append(Message("spaced_ends_guessed", file=table.name, columns=columns))
        else:
            table.warnings.append(Message("ends_guessed", file=table.name, columns=columns))
    return ends


def _overridden(
    table: Table, body: list[list[str]], source: str | None, target: str | None, weight_columns: list[int]
) -> list[int]:
    """An end that no override gives is found by its name, or is the first free column."""
    ends = [
        table.chosen(source, "source") if source else None,
        table.chosen(target, "target") if target else None,
    ]
    if ends[0] == ends[1]:
        raise BadInput("ends_in_one_column")
    named = table.find(pair[ends[1] is None] for pair in PAIRS)
    free = [column for column in _candidates(table, body) if column not in weight_columns]
    spare = (c for c in [named, *free, 0, 1] if c is not None and c not in ends)
    return [next(spare) if column is None else column for column in ends]


def _candidates(table: Table, body: list[list[str]]) -> list[int]:
    """The columns but for empty ones, row numbers and those named as an edge's attributes."""
    columns = range(min(len(table.names), 100))
    found = [c for c in columns if not body or any(c < len(row) and row[c] for row in body)]
    if table.header and len(found) > 2 and not table.names[found[0]]:
        found = found[1:]
    if table.header and len(found) == 2 and table.find(["weight"]) is None:
        return found
    return [column for column in found if key(table.names[column]) not in _EDGE_ATTRIBUTES]


def _sharing_names(body: list[list[str]], columns: list[int]) -> list[int]:
    """The first two columns with a name in common, as in `a -> b`. Numbers can meet by chance."""
    names = {
        c: {row[c] for row in body if c < len(row) and row[c] and not is_number(row[c])} for c in columns
    }
    pairs = (pair for pair in combinations(columns, 2) if all(len(names[c]) > 1 for c in pair))
    return next(([a, b] for a, b in pairs if names[a] & names[b]), [])


def _holds_row_numbers(body: list[list[str]], column: int) -> bool:
    cells = [row[column] for row in body if column < len(row)]
    return any(cells == [str(number) for number in range(start, start + len(body))] for start in (0, 1))


def _refuse_matrix(table: Table, body: list[list[str]]) -> None:
    """An adjacency matrix would pass for a list of edges between the nodes 0 and 1."""
    names = table.names
    labelled = (
        table.header
        and 1 < len(body) < len(names)
        and all(row[0] == n for row, n in zip(body, names[1:], strict=False))
    )
    cells = [cell for row in body for cell in row[:200]]
    square = len(names) > 3 and len(body) >= min(len(names), 199) and len(body) <= len(names)
    zeros = (
        square
        and all(map(is_number, cells))
        and 3 * sum(not cell.strip("0.e+") for cell in cells) > len(cells)
    )
    labelled = labelled and all(is_number(c) or not c for row in body for c in row[1:200])
    unseen = not body and len(table) > 3 and len(names) - len(table) in (0, 1)  # Parquet shows no rows yet.
    if labelled or zeros or unseen:
        raise BadInput("matrix_as_edge_list", file=table.name)
