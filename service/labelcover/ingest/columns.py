"""The type, role and visibility of each column of a graph's nodes: guessed once, and changed on request."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from labelcover.features import cells
from labelcover.graph.core import Graph
from labelcover.ingest import edge_columns, usable
from labelcover.ingest.formats.nodes.screening import NAMED_LIKE_LABELS
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.options import ColumnChange, ColumnType, ReadOptions
from labelcover.ingest.recipe import Column, Recipe, labelling_of
from labelcover.runtime.errors import BadInput


def settled(recipe: Recipe, graph: Graph, feature_names: Collection[str] | None = None) -> Recipe:
    """Give the recipe a column for each of the graph's. Those that it has keep their type and visibility.

    `feature_names` are the keys of the features' columns, where the features are all new.
    """
    known = {column["name"]: column for column in recipe.columns if column["role"] != "id"}
    columns = (
        [Column(name=recipe.id_column, type="text", role="id", hidden=False)] if recipe.id_column else []
    )
    for name in graph.data_columns:
        column = known[name].copy() if name in known else _guessed(name, graph, recipe)
        if name == recipe.text_column:
            column["role"] = "text"
        elif recipe.text_column and column["role"] == "text":
            column["role"] = None
        if feature_names is not None and column["role"] in (None, "feature"):
            column["role"] = "feature" if key(name) in feature_names else None
        columns.append(column)
    return replace(recipe, columns=columns)


def _guessed(name: str, graph: Graph, recipe: Recipe) -> Column:
    if name == recipe.text_column:
        return Column(name=name, type="text", role="text", hidden=False)
    assert graph.data is not None
    is_label = bool(NAMED_LIKE_LABELS.fullmatch(key(name))) and not _names_nodes(name, graph, recipe)
    return Column(
        name=name, type=_type_of(graph.data[name]), role="label" if is_label else None, hidden=is_label
    )


def _names_nodes(name: str, graph: Graph, recipe: Recipe) -> bool:
    """Gephi's tables call a node's name `Label`, and graph files `label`. Unlike classes, names differ."""
    has_table = recipe.id_column or recipe.numbered
    if name != "Label" and (name != "label" or has_table):
        return False
    return len(filled(graph, name).unique()) >= 0.9 * graph.subjects.sum()


def filled(graph: Graph, name: str) -> pa.ChunkedArray:
    return graph.column(name).drop_null()


def _type_of(column: pa.ChunkedArray) -> ColumnType:
    return "text" if usable.is_nested(column) else cells.type_of(column)


def labelled(recipe: Recipe, graph: Graph, options: ReadOptions, name: str | None) -> Recipe:
    """Make a column the one whose cells are votes. It becomes hidden when it is first named."""
    if name is None:
        return recipe
    columns = [column.copy() for column in recipe.columns]
    column = named(name, columns)
    if column["role"] in ("id", "text"):
        raise BadInput("label_column_has_role", column=column["name"], role=column["role"])
    if options.label_column:
        _change(column, ColumnChange(name=name, role="label", hidden=True), graph, recipe)
    return replace(recipe, columns=columns, labelling=labelling_of(options, column["name"], recipe.labelling))


def changed(recipe: Recipe, graph: Graph, options: ReadOptions) -> Recipe:
    """Apply `hidden_columns`, and then `columns`."""
    columns = [column.copy() for column in recipe.columns]
    recipe, names = edge_columns.hide(recipe, graph, list(listed(options.hidden_columns, columns)))
    changes = [ColumnChange(name=name, hidden=True) for name in names]
    for change in [*changes, *(options.columns or ())]:
        column = named(change["name"], columns)
        if change.get("role") == "text":
            for other in columns:
                if other["role"] == "text":
                    other["role"] = "feature" if other["name"] in recipe.feature_columns else None
        _change(column, change, graph, recipe)
    if recipe.text_column and named(recipe.text_column, columns)["role"] != "text":
        raise BadInput("text_role_needed", column=recipe.text_column)
    has_labels = recipe.labelling and named(recipe.labelling["column"], columns)["role"] == "label"
    return replace(recipe, columns=columns, labelling=recipe.labelling if has_labels else None)


def listed(asked: Sequence[str] | None, columns: Sequence[Column]) -> Iterator[str]:
    """A form may list several between commas."""
    names = {column["name"] for column in columns}
    for given in asked or ():
        yield from [given] if given in names else map(str.strip, given.split(","))


def named(name: str, columns: Sequence[Column]) -> Column:
    """Find a column by its name, or else in any letter case. Node data wins over ids of the same name."""
    for spelled in (str, key):
        for column in reversed(columns):
            if spelled(column["name"]) == spelled(name):
                return column
    if not columns:
        raise BadInput("graph_without_columns", column=name)
    raise BadInput("unknown_graph_column", column=name, columns=[column["name"] for column in columns])


def _change(column: Column, change: ColumnChange, graph: Graph, recipe: Recipe) -> None:
    name, role = column["name"], change.get("role", column["role"])
    kind, hidden = change.get("type") or column["type"], change.get("hidden")
    if "id" in (role, column["role"]) and (role != column["role"] or kind != column["type"] or hidden):
        raise BadInput("id_column_fixed", column=name)
    if role != column["role"] == "feature" and name not in recipe.feature_columns:
        raise BadInput("feature_role_fixed", column=name)
    if role == "feature" != column["role"]:
        role = None  # `feature_columns.choose` gives that role, once it has read the column.
    if kind != column["type"]:
        written = filled(graph, name)
        if len(misfits := cells.misfits(written, kind, cells.notation_of(written, kind))):
            raise BadInput("cells_not_of_type", column=name, type=kind, cells=misfits)
    if hidden is None:
        hidden = column["hidden"] or (role == "label" and column["role"] != "label")
    column.update({"type": kind, "role": role, "hidden": hidden})
