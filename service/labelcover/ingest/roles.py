"""What a table seems to hold: edges, nodes or features, and in which column its texts."""

from contextlib import suppress
from itertools import combinations
from statistics import fmean
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from labelcover.features import cells
from labelcover.ingest.formats.graphs.endnames import ATTRIBUTES, PAIRS, TEXT_NAMES, named_ends
from labelcover.ingest.formats.graphs.twomode import names_two_kinds
from labelcover.ingest.formats.nodes.nodetable import ID_NAMES, is_numeric
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.tables.table import Table
from labelcover.ingest.formats.tables.values import flat
from labelcover.ingest.recipe import Recipe
from labelcover.runtime.errors import BadInput

Role = Literal["file", "nodes", "features"]
_MAIL = {("from", "to"), ("sender", "recipient"), ("sender", "receiver")}
"""Beside a text, these are about a message, and are no edge's ends."""
_SAMPLE = 200
_FEW_NODES = 3
"""Columns of so few values, such as yes and no, share them without being ends."""
_SHORTEST_TEXT = 20
"""The mean bytes of a column of texts. People's names, which may well be an edge's ends, have fewer."""


def guess_role(table: Table, recipe: Recipe) -> Role:
    """`recipe` is that of the graph that the table adds to."""
    has_text = guess_text(table, recipe) is not None
    if ends := _named_ends(table):
        is_of_texts = recipe.text_column and recipe.neighbours
        return "nodes" if has_text and (is_of_texts or ends[0] in _MAIL) else "file"
    if has_text or len(table.names) == 1:
        return "nodes"
    ids = table.find(ID_NAMES)
    others = [at for at in range(min(len(table.names), _SAMPLE)) if at != (ids or 0)]
    with suppress(BadInput):
        if len(others) > (1 if ids is not None else 3) and all(is_numeric(table, at) for at in others):
            return "features"
        if ids is None and not recipe.neighbours and _may_be_edges(table):
            return "nodes" if len(table.names) > 4 and _lacks_ends(table) else "file"
    return "nodes"


def is_node_table(table: Table) -> bool:
    """Tell whether a file is plainly no edge list."""
    return len(table.names) > 3 and _lacks_ends(table) and guess_role(table, Recipe()) != "file"


def _named_ends(table: Table) -> list[tuple[str, str]]:
    """Names such as `x1` and `start` mark ends only above cells that may be ids."""
    keys = list(map(key, table.names))
    return [
        ends for ends in named_ends(keys) if ends in PAIRS or not _is_measured(table, keys.index(ends[0]))
    ]


def _is_measured(table: Table, column: int) -> bool:
    """Tell whether it holds dates or fractions."""
    some = flat(table.columns[column][:_SAMPLE], table.name)
    if (kind := cells.type_of(some)) != "number":
        return kind == "date"
    return bool((cells.read(some, kind, cells.notation_of(some, kind)).numbers % 1 > 0).any())


def _first_columns(table: Table) -> list[int]:
    """List those that would be its ends, if it had any."""
    return [at for at, name in enumerate(table.names[:6]) if key(name) not in ATTRIBUTES][:3]


def _lacks_ends(table: Table) -> bool:
    """Tell whether no two of its first columns are named like ends, or share their cells as ends do."""
    if not table.header or _named_ends(table) or names_two_kinds(table.names[:3]):
        return False
    columns = (at for at in _first_columns(table) if not _is_measured(table, at))
    values = [flat(table.columns[at], table.name).cast(pa.large_string()).unique() for at in columns]
    pairs = [(one, other) for one, other in combinations(values, 2) if min(len(one), len(other)) > _FEW_NODES]
    return not any(pc.is_in(one, other).true_count > min(len(one), len(other)) / 4 for one, other in pairs)


def _may_be_edges(table: Table) -> bool:
    """Tell whether its first columns have something in common, or hold nothing but single words."""
    columns = _first_columns(table)
    if not table.header or names_two_kinds(table.names[:2]) or len(columns) < 2:
        return True
    if len(table.names) > 3 and all(_is_measured(table, at) for at in columns[:2]):
        return False
    first, *others = ({table.names[at], *table.text(at)[:_SAMPLE].to_pylist()} - {""} for at in columns)
    return any(first & other for other in others) or not any(" " in cell for cell in first | others[0])


def guess_text(table: Table, recipe: Recipe) -> int | None:
    """Find the graph's own column of texts, else one by its name, else the longest that has words."""
    if (named := table.find([*filter(None, [recipe.text_column]), *TEXT_NAMES])) is not None:
        return named
    lengths = {}
    for at, column in enumerate(table.columns[:_SAMPLE]):
        texts = [cell for cell in column[:_SAMPLE].to_pylist() if cell and isinstance(cell, str)]
        # Some scripts put no spaces between words.
        if texts and fmean(cell.count(" ") > 1 or not cell.isascii() for cell in texts) > 0.5:
            lengths[at] = fmean(len(cell.encode()) for cell in texts)
    longest = max(lengths, key=lengths.__getitem__, default=None)
    return longest if longest is not None and lengths[longest] >= _SHORTEST_TEXT else None
