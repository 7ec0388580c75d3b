"""Which two columns of an edge list hold the ends. Where the table does not tell, it is refused."""

from itertools import combinations

from labelcover.ingest.formats.graphs.endnames import ATTRIBUTES, PAIRS, TEXT_NAMES, named_ends
from labelcover.ingest.formats.graphs.twomode import names_two_kinds
from labelcover.ingest.formats.tables.layout import is_number, key
from labelcover.ingest.formats.tables.table import Table
from labelcover.runtime.errors import BadInput

_MISSING = ("", "na", "nan")


def find_ends(
    table: Table, body: list[list[str]], source: str | None, target: str | None, weight_columns: list[int]
) -> list[int]:
    """Find the two columns that hold the edges' ends. No guess falls on `weight_columns`."""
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
    _refuse_matrix(table, body)
    _refuse_texts(table, body, candidates[:2])
    if len(candidates) == 2 or names_two_kinds([table.names[column] for column in candidates[:2]]):
        return candidates[:2]
    cells = {column: _cells(body, column) for column in candidates[:3]}
    if ends := _sharing_names(cells):
        return ends
    if _are_in_doubt(*cells.values()):
        columns = list(map(table.label, candidates))
        if spaced:
            raise BadInput("spaced_ends_unknown", file=table.name, columns=columns)
        raise BadInput("ends_unknown", file=table.name, columns=columns)
    return candidates[:2]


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
    return [column for column in found if key(table.names[column]) not in ATTRIBUTES]


def _cells(body: list[list[str]], column: int) -> list[str]:
    """List a column's cells, without missing values and NetworkX's dicts of attributes."""
    cells = (row[column] for row in body if column < len(row))
    return [cell for cell in cells if cell.lower() not in _MISSING and not cell.startswith("{")]


def _sharing_names(cells: dict[int, list[str]]) -> list[int]:
    """Find the first two columns with a name in common, as in `a -> b`. Numbers can meet by chance."""
    names = {column: {cell for cell in some if not is_number(cell)} for column, some in cells.items()}
    pairs = (pair for pair in combinations(cells, 2) if all(len(names[column]) > 1 for column in pair))
    return next(([a, b] for a, b in pairs if names[a] & names[b]), [])


def _are_in_doubt(first: list[str], second: list[str], third: list[str]) -> bool:
    """Tell whether the third column is as likely to hold an end as one of the first two."""
    forms = [_form(cells) for cells in (first, second, third)]
    if not third:
        return False
    if (forms[0] == "fraction") != (forms[1] == "fraction"):
        return True
    if forms[0] == forms[1] != "word":  # Two columns of numbers and a weight, unless the first counts rows.
        return _counts_rows(first) and len({*second} & {*third}) > len({*first} & {*second})
    return forms[2] == forms[1] and len(set(third)) > max(1, len(set(second)) / 2)


def _form(cells: list[str]) -> str:
    if not all(map(is_number, cells)):
        return "word"
    return "whole" if all(float(cell.replace(",", ".")).is_integer() for cell in cells) else "fraction"


def _counts_rows(cells: list[str]) -> bool:
    countings = ([str(number) for number in range(start, start + len(cells))] for start in (0, 1))
    return len(cells) > 2 and cells in countings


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


def _refuse_texts(table: Table, body: list[list[str]], ends: list[int]) -> None:
    """A table of texts would pass for edges from each id to its text, or from each text to its label."""
    names = table.names if table.header or not body else body[0]  # Above words, a header may go unnoticed.
    keys = dict(enumerate(map(key, names)))
    for end in ends:
        cells = _cells(body[not table.header :], end)
        is_prose = 2 * sum(cell.count(" ") > 1 for cell in cells) > len(cells)
        is_named = keys.get(end) in TEXT_NAMES or (keys.get(ends[0]) == "id" and end != ends[0])
        if (is_prose and is_named) or (table.header and keys[end] == "text"):
            raise BadInput("texts_as_edge_list", file=table.name, column=keys.get(end, table.label(end)))
