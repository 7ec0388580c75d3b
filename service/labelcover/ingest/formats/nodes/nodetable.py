"""Tables with a row for each node: what annotators see, or features."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.features.cells import type_of
from labelcover.graph.cells import is_plain
from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs.twomode import names_a_party, prefix_of
from labelcover.ingest.formats.ids import counted, counts_rows, from_savetxt, number_ids
from labelcover.ingest.formats.nodes import downloads
from labelcover.ingest.formats.parsed import LabelCells, Parsed
from labelcover.ingest.formats.tables.layout import heads_figures, is_number, key
from labelcover.ingest.formats.tables.parquet import index_advice
from labelcover.ingest.formats.tables.table import Table, Wanted, load_table
from labelcover.ingest.formats.tables.values import flat
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.recipe import Recipe, label_column_after
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

ID_NAMES = ["node_id", "nodeid", "id", ":id", "node", "vertex", "vertex_id", "_id", "name", "key", "uuid"]
_OWN_IDS = [name for name in ID_NAMES if name != "name"]
"""Names that make a column the ids by themselves. Many rows may have one `name`."""
_QUALIFIED = re.compile(r"(?i:[\W_]id$|^id[\W_])|[a-z]I[dD]$")
_KNOWN = {*ID_NAMES, "text", "label", "title", "description"}
_ID_LIKE = re.compile(r"(?i)(id|idx|index)$|^node")
NO_COLUMN = "none"
"""The `id_column` that numbers the rows."""


def wanted_of(options: ReadOptions, recipe: Recipe, graph_ids: pa.Array) -> Wanted:
    """For a table of nodes. `graph_ids`, those known from elsewhere, settle whether it has a header."""

    def is_header(rows: list[list[str]]) -> bool:
        first, *below = rows
        names_figures = any(map(is_number, first)) and heads_figures(rows)
        if len(graph_ids):
            cells = [cell for cell in first[:50] if not (names_figures and is_number(cell))]
            return not pc.is_in(graph_ids, pa.array(cells, pa.large_string())).true_count
        if names_figures:
            return True
        recurs = any(
            row != first and any(a == b != "" for a, b in zip(first, row, strict=False)) for row in below
        )
        if recurs and not given.intersection(map(key, first)):  # As a class does, and no heading.
            return False
        return bool(below) and len(first) > 1 and all(len(c) < 30 and not is_number(c) for c in first)

    names = (options.id_column, recipe.id_column, recipe.text_column, label_column_after(options, recipe))
    given = {key(name) for name in names if name and not name.isdecimal()} - {NO_COLUMN}
    return Wanted(
        _KNOWN | given, options.header, options.delimiter, options.sheet, "max_nodes", is_header=is_header
    )


def load_keyed(content: Content, options: ReadOptions, recipe: Recipe, graph_ids: pa.Array) -> Table:
    table = load_table(content, wanted_of(options, recipe, graph_ids))
    downloads.flatten(table)
    if not len(table):
        raise BadInput("node_table_without_rows", file=table.name)
    if table.guessed and table.header:
        table.warnings.append(Message("first_row_taken_as_header", file=table.name, columns=table.names))
    elif table.guessed and not len(graph_ids):
        table.warnings.append(Message("first_row_taken_as_node", file=table.name))
    return table


def numbers_rows(table: Table, options: ReadOptions) -> bool:
    return key(options.id_column or "") == NO_COLUMN and table.find([NO_COLUMN]) is None


def remembered_ids(table: Table, recipe: Recipe) -> int | None:
    """Find the column that held the ids before. One that is named for a kind held only that kind's."""
    return None if prefix_of(recipe.id_column or "") in recipe.prefixes else _column(table, recipe.id_column)


def _column(table: Table, name: str | None) -> int | None:
    labels = [table.label(column) for column in range(len(table.names))]
    return labels.index(name) if name in labels else table.find([name] if name else [])


def is_id_name(name: str) -> bool:
    """Tell whether a column's name makes it each row's own id, as `ticket_id` but not `customer_id`."""
    return key(name) in _OWN_IDS or (bool(_QUALIFIED.search(name)) and not names_a_party(name))


def named_ids(table: Table, prefixes: Sequence[str]) -> int | None:
    """The column whose name says that it has the ids."""
    named = table.find(ID_NAMES)
    if not (prefixes and table.header) or (named is not None and key(table.names[named]) != "name"):
        return named
    return next((at for at, name in enumerate(table.names) if prefix_of(name) in prefixes), named)


def guessed_ids(table: Table, graph_ids: pa.Array, prefixes: Sequence[str]) -> int:
    """Guess the column of ids: by its name, else the first. One that matches the graph wins."""
    named = named_ids(table, prefixes)
    columns = _candidates(table)
    indexed = len(columns) > 1 and table.header and not table.names[columns[0]]
    if (
        indexed
        and counts_rows(table.text(columns[0])[:100])
        and not is_numeric(table, columns[1])
        and _distinct(table, columns[1])
    ):
        columns.append(columns.pop(0))  # pandas' row numbers stand before the real ids.
    best = named if named is not None else next(iter(columns), 0)

    if len(graph_ids) and len(table.names) > 1:
        best = _matching(table, best, columns, graph_ids)
    if best != named and table.header and (table.names[best] or named) and len(table.names) > 1:
        table.warnings.append(Message("id_column_guessed", file=table.name, column=table.label(best)))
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


def _candidates(table: Table) -> list[int]:
    return [column for column in range(min(len(table.names), 20)) if _could_be_ids(table, column)]


def _could_be_ids(table: Table, column: int) -> bool:
    kind = table.columns[column].type
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if not is_plain(kind) or pa.types.is_floating(kind):
        return False
    return bool(len(flat(table.columns[column][:100], table.name).drop_null()))


def is_numeric(table: Table, column: int) -> bool:
    cells = flat(table.columns[column][:100], table.name).cast(pa.string())
    return all(map(is_number, cells.drop_null().to_pylist()))


def _distinct(table: Table, column: int) -> bool:
    return len(table.text(column).unique()) == len(table)


def keys(table: Table, column: int, settings: Settings) -> pa.LargeStringArray:
    """The id of each row. An id may have one row only."""
    ids, numbers = number_ids([table.text(column)], settings, table.place)
    if len(ids) < len(numbers):
        row = int(np.argmax(numbers != np.arange(len(numbers))))
        earlier = table.place(numbers[row]).rpartition(", ")[2]
        place, id = table.place(row), ids[numbers[row]].as_py()
        raise BadInput("repeated_id", place=place, id=id, earlier=earlier, column=table.label(column))
    table.read_as["id_column"] = table.label(column)
    return from_savetxt(ids)


def _settled_ids(
    table: Table,
    options: ReadOptions,
    recipe: Recipe,
    graph_ids: pa.Array,
    text: int | None,
    may_be_keyed: bool,
) -> int | None:
    """Find the column of ids as the options say, else as the graph remembers. None numbers the rows."""
    if options.id_column:
        return None if numbers_rows(table, options) else table.chosen(options.id_column, "id_column")
    if (remembered := remembered_ids(table, recipe)) is not None:
        return remembered
    if recipe.numbered:
        return next(iter(_named_like_ids(table, recipe)), None)
    has_table = len(recipe.columns) > 1  # Ids that came with features alone bind no table.
    if recipe.id_column and has_table and table.header and not recipe.prefixes:
        return _renamed_ids(table, recipe, graph_ids)
    if len(graph_ids):
        return _ids_of_graph(table, graph_ids, recipe.prefixes)
    column = _ids_alone(table, text, may_be_keyed)
    wanted = {key(name) for given in options.feature_columns or () for name in (given, *given.split(","))}
    return None if column is not None and key(table.names[column]) in wanted - {*_OWN_IDS} else column


def _ids_of_graph(table: Table, graph_ids: pa.Array, prefixes: Sequence[str]) -> int:
    column = guessed_ids(table, graph_ids, prefixes)
    cells = from_savetxt(table.text(column).combine_chunks().cast(pa.large_string()))
    is_named = column == named_ids(table, prefixes) or is_id_name(table.names[column])
    if not is_named and not pc.is_in(graph_ids, cells).true_count:
        raise BadInput(
            "no_column_of_graph_ids",
            file=table.name,
            ids=graph_ids[:3],
            columns=table.labels,
            hint=index_advice(table.read_as),
        )
    return column


def _ids_alone(table: Table, text: int | None, may_be_keyed: bool) -> int | None:
    """Find the ids where no edge tells them. Beside texts, only a name or a table of features does."""
    if (named := table.find(_OWN_IDS)) is not None:
        return named
    text = table.find(["text"]) if text is None else text
    columns = [column for column in _candidates(table) if not _is_index(table, column)]
    first = table.find(["name"]) if text is None else None
    first = next(iter(columns), None) if first is None else first
    if (
        first is None
        or first == text
        or not _distinct(table, first)
        or pc.any(pc.equal(table.text(first), "")).as_py()
    ):
        return None
    is_list_of_nodes = text is None and not counts_rows(table.text(first)) and not _is_measured(table, first)
    return first if may_be_keyed or is_list_of_nodes or _QUALIFIED.search(table.names[first]) else None


def _is_measured(table: Table, column: int) -> bool:
    """Tell whether a column among others holds fractions, amounts or dates, which differ only by chance."""
    written = table.text(column)
    is_plain_id = pc.all(pc.ascii_is_decimal(written)).as_py()
    return len(table.names) > 1 and not is_plain_id and type_of(written) in ("number", "date")


def _is_index(table: Table, column: int) -> bool:
    """Tell whether a column is the row numbers that pandas and R write under no heading."""
    return column == 0 and table.header and not table.names[0] and is_numeric(table, 0)


def _named_like_ids(table: Table, recipe: Recipe) -> list[int]:
    """List the columns with an id's name, but for those that the graph has as data."""
    data = {key(column["name"]) for column in recipe.columns if column["role"] != "id"}
    found = (table.find([name]) for name in _OWN_IDS if name not in data)
    return [column for column in found if column is not None]


def _renamed_ids(table: Table, recipe: Recipe, graph_ids: pa.Array) -> int:
    """Find the one column with an id's name, or else the one that has nothing but the graph's ids."""
    found = _named_like_ids(table, recipe)
    if len(found) != 1:
        columns = (column for column in _candidates(table) if not counts_rows(table.text(column)))
        found = [column for column in columns if has_only(table, column, graph_ids)]
    if len(found) != 1:
        raise BadInput("id_column_missing", file=table.name, column=recipe.id_column, columns=table.names)
    table.warnings.append(
        Message("id_column_matched", file=table.name, column=recipe.id_column, found=table.label(found[0]))
    )
    return found[0]


def has_only(table: Table, column: int, graph_ids: pa.Array) -> bool:
    cells = table.text(column).combine_chunks().cast(pa.large_string())
    return pc.is_in(graph_ids, cells).true_count == len(cells)


def read_nodes(
    content: Content, options: ReadOptions, recipe: Recipe, graph_ids: pa.Array, may_be_keyed: bool = False
) -> Parsed:
    """Read a node table. Rows without ids are numbered from 0, and `read_as` then has no `id_column`.

    `may_be_keyed` says that a table of features comes with it, which may name its rows by their first cells.
    """
    table, labels = load_keyed(content, options, recipe, graph_ids), None
    if is_download := downloads.is_download(table):
        labels = downloads.as_uploaded(table, options.label_column)
        table.read_as["download"] = True
    wanted = options.text_column
    text = table.chosen(wanted, "text_column") if wanted else _column(table, recipe.text_column)
    column: int | None
    if is_download and not numbers_rows(table, options):
        column = _column(table, options.id_column) or 0
    else:
        column = _settled_ids(table, options, recipe, graph_ids, text, may_be_keyed)
    ids = counted(0, len(table)) if column is None else keys(table, column, content.settings)

    data: dict[str, pa.Array] = {}
    text_column = None
    for other in range(len(table.columns)):
        if other != text and (other == column or _is_index(table, other)):
            continue
        values = table.typed(other)
        name = table.label(other)
        while name in data:
            name += f" ({other + 1})"
        if other == text:
            text_column = table.read_as["text_column"] = name
        if values.null_count < len(values) or table.names[other] or other == text:
            data[name] = values
    return Parsed(
        ids,
        data=data,
        ordered=True,
        read_as=table.read_as,
        warnings=table.warnings,
        text_column=text_column,
        labels=labels or labels_of(table, data, label_column(table, options, recipe)),
    )


def label_column(table: Table, options: ReadOptions, recipe: Recipe) -> int | None:
    """Find the column of labels by its name or its number. Another file of the upload may have it instead."""
    if options.label_column and options.label_column.isdecimal():
        return table.chosen(options.label_column, "label_column")
    return _column(table, label_column_after(options, recipe))


def labels_of(table: Table, data: dict[str, pa.Array], column: int | None) -> LabelCells | None:
    found = None if column is None else downloads.label_cells(data, table.label(column), table.name)
    return found and replace(found, place=table.place)
