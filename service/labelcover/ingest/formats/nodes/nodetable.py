"""Tables with a row for each node: what annotators see, or features."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs.twomode import prefix_of
from labelcover.ingest.formats.ids import check_ids, counted, encode, from_savetxt
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.tables.layout import is_number, key
from labelcover.ingest.formats.tables.table import Table, Wanted, load_table
from labelcover.ingest.formats.tables.values import flat, is_list
from labelcover.messages import quoted
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

ID_NAMES = ["node_id", "nodeid", "id", ":id", "node", "vertex", "vertex_id", "_id", "name", "key"]
_KNOWN = {*ID_NAMES, "text", "label", "title", "description"}
_ID_LIKE = re.compile(r"(?i)(id|idx|index)$|^node")
_LABELS = ("label", "labels", "class")


@dataclass(frozen=True)
class Options:
    id_column: str | None = None
    text_column: str | None = None
    header: bool | None = None
    delimiter: str | None = None
    sheet: str | None = None
    prefixes: Sequence[str] = ()
    """Of a graph's two kinds of node. A column that is named for a kind may hold the ids."""


def load_keyed(content: Content, options: Options, graph_ids: pa.Array) -> Table:
    """A table of nodes. `graph_ids`, those known from elsewhere, settle whether it has a header."""

    def is_header(rows: list[list[str]]) -> bool:
        if len(graph_ids):
            return not pc.is_in(graph_ids, pa.array(rows[0][:50], pa.large_string())).true_count
        return len(rows) > 1 and len(rows[0]) > 1 and all(len(c) < 30 and not is_number(c) for c in rows[0])

    given = {key(name) for name in (options.id_column, options.text_column) if name and not name.isdecimal()}
    wanted = Wanted(
        _KNOWN | given, options.header, options.delimiter, options.sheet, "max_nodes", is_header=is_header
    )
    table = load_table(content, wanted)
    if not len(table):
        raise BadInput(f"{table.name} has a header and no rows. Export it again.")
    if table.guessed and (table.header or not len(graph_ids)):
        taken = f"a header, {quoted(table.names)}" if table.header else "a node"
        table.warnings.append(
            f"{table.name}: the first row was taken as {taken}. If that is wrong, put a header above it "
            "that calls the column of ids `id`."
        )
    return table


def named_ids(table: Table, prefixes: Sequence[str]) -> int | None:
    """The column whose name says that it has the ids."""
    named = table.find(ID_NAMES)
    if not (prefixes and table.header) or (named is not None and key(table.names[named]) != "name"):
        return named
    return next((at for at, name in enumerate(table.names) if prefix_of(name) in prefixes), named)


def id_column(table: Table, wanted: str | None, graph_ids: pa.Array, prefixes: Sequence[str]) -> int:
    """The column of ids: by the override, else by name, else the first. One that matches the graph wins."""
    if wanted:
        return table.chosen(wanted, "id_column")
    named = named_ids(table, prefixes)
    columns = [column for column in range(min(len(table.names), 20)) if _could_be_ids(table, column)]
    indexed = len(columns) > 1 and table.header and not table.names[columns[0]]
    if (
        indexed
        and _counts(table, columns[0])
        and not is_numeric(table, columns[1])
        and _distinct(table, columns[1])
    ):
        columns.append(columns.pop(0))  # pandas' row numbers stand before the real ids.
    best = named if named is not None else next(iter(columns), 0)

    if len(graph_ids) and len(table.names) > 1:
        best = _matching(table, best, columns, graph_ids)
    if best != named and table.header and (table.names[best] or named) and len(table.names) > 1:
        table.warnings.append(
            f"{table.name}: {table.label(best)!r} was taken as the column of ids. `id_column` picks another."
        )
    return best


def _matching(table: Table, likeliest: int, columns: list[int], graph_ids: pa.Array) -> int:
    """A better column, where the likeliest has none of the graph's ids, or another has exactly them."""

    @cache
    def known(column: int, rows: int | None = 1000) -> int:
        cells = table.text(column)[:rows].combine_chunks().cast(pa.large_string())
        return pc.is_in(graph_ids, from_savetxt(cells)).true_count

    n, sample = len(graph_ids), min(len(table), len(graph_ids), 1000)
    if not known(likeliest):
        found = [column for column in columns if known(column) > sample / 2]
    elif len(table) == n and known(likeliest, None) < n:  # Unnamed row numbers may match by chance.
        found = [c for c in columns if table.names[c] and known(c) == sample and known(c, None) == n]
    else:
        return likeliest
    return max(found, key=lambda c: (known(c), bool(_ID_LIKE.search(table.names[c]))), default=likeliest)


def _could_be_ids(table: Table, column: int) -> bool:
    kind = table.columns[column].type
    if pa.types.is_nested(kind) or pa.types.is_floating(kind) or pa.types.is_binary(kind):
        return False
    return any(value not in (None, "") for value in table.columns[column][:100].cast(pa.string()).to_pylist())


def is_numeric(table: Table, column: int) -> bool:
    cells = flat(table.columns[column][:100], table.name).cast(pa.string())
    return all(map(is_number, cells.drop_null().to_pylist()))


def _distinct(table: Table, column: int) -> bool:
    return len(table.text(column).unique()) == len(table)


def _counts(table: Table, column: int) -> bool:
    cells = table.text(column)[:100].to_pylist()
    return any(cells == counted(first, len(cells)).to_pylist() for first in (0, 1))


def keys(table: Table, column: int, settings: Settings) -> pa.LargeStringArray:
    """The id of each row. An id may have one row only."""
    ids, numbers = encode([table.text(column)])
    check_ids(ids, settings, lambda node: table.place(int(np.argmax(numbers == node))))
    if len(ids) < len(numbers):
        row = int(np.argmax(numbers != np.arange(len(numbers))))
        earlier = table.place(numbers[row]).rpartition(", ")[2]
        raise BadInput(
            f"{table.place(row)}: the id {quoted([ids[numbers[row]].as_py()])} has a row already, on "
            f"{earlier}. Keep one row for each node or, if {table.label(column)!r} does not hold the ids, "
            "set `id_column`."
        )
    table.read_as["id_column"] = table.label(column)
    return from_savetxt(ids)


def read_nodes(
    content: Content, options: Options, graph_ids: pa.Array, first_number: int = 0, has_features: bool = False
) -> Parsed:
    """A node table. One with texts and no ids has its rows numbered from `first_number`."""
    table = load_keyed(content, options, graph_ids)
    text = table.chosen(options.text_column, "text_column") if options.text_column else None
    column: int | None
    if text is not None and not options.id_column and table.find(ID_NAMES) is None and not len(graph_ids):
        column = 0 if text != 0 and _distinct(table, 0) else None
    else:
        column = id_column(table, options.id_column, graph_ids, options.prefixes)
    if column is None:
        ids = counted(first_number, len(table))
        table.warnings.append(
            f"{table.name} has no `id` column, so its rows were numbered from {first_number}. "
            "`id_column` picks a column of ids."
        )
    else:
        ids = keys(table, column, content.settings)

    data: dict[str, pa.Array] = {}
    text_column = None
    for other, values in enumerate(table.columns):
        index = other == 0 and table.header and not table.names[0]
        if other != text and (other == column or index or _is_embedding(values)):
            if _is_embedding(values) and not has_features:
                table.warnings.append(
                    f"{table.name}: {table.label(other)!r} holds lists of numbers, and was left out. "
                    "To use them, send the file as `features` too."
                )
            continue
        values = flat(values, f"{table.name}, column {table.label(other)!r}")
        name = table.label(other)
        while name in data:
            name += f" ({other + 1})"
        if other == text:
            text_column = table.read_as["text_column"] = name
        if values.null_count < len(values) or other == text:
            data[name] = values
        if other != text and key(name) in _LABELS and _are_classes(values):
            table.warnings.append(
                f"{table.name}: {name!r} is filled in {len(values) - values.null_count:,} of {len(values):,} "
                "rows. It is shown to annotators, and counts as no votes. To make it votes, send the file to "
                "POST /graphs/{id}/labels too."
            )
    return Parsed(
        ids, data=data, ordered=True, read_as=table.read_as, warnings=table.warnings, text_column=text_column
    )


def _are_classes(values: pa.ChunkedArray) -> bool:
    """Gephi calls a node's name its `Label`, but names do not repeat, and every node has one."""
    return values.null_count < len(values) and (values.null_count > 0 or len(values.unique()) < len(values))


def _is_embedding(values: pa.ChunkedArray) -> bool:
    return is_list(values.type) and pa.types.is_floating(values.type.value_type)
