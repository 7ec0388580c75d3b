"""From a caller's graph, features and texts to our graph, by the steps that an upload takes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from labelcover.features.encoder import resolve
from labelcover.graph.build import build
from labelcover.graph.core import Features, Graph
from labelcover.ingest.assemble import Draft
from labelcover.ingest.formats.graphs.twomode import SIDE_ATTRIBUTES, is_declared
from labelcover.ingest.formats.nodes.features import FeatureRows, without_nan_rows
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.tables.values import from_values
from labelcover.ingest.recipe import Recipe, usual_neighbours
from labelcover.library import graphs
from labelcover.messages import quoted
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings


@dataclass(frozen=True)
class Inputs:
    """The keywords that say what a graph is made of."""

    features: Any
    texts: Any
    text_column: str | None
    id_column: str | None
    encoder: str | None
    two_mode: bool | None
    weight_column: Any
    partial_features: bool


@dataclass(frozen=True)
class Given:
    graph: Graph
    nodes: dict[str, Any]
    """What the caller knows each id as, in the caller's order."""
    source: Any
    """The caller's graph or data frame."""
    recipe: Recipe = field(default_factory=Recipe)
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def _renamed(self) -> dict[str, str]:
        return {str(node): id for id, node in self.nodes.items()} if self.recipe.prefixes else {}

    def id(self, node: Any) -> str:
        name = str(graphs.plain(node))
        return self._renamed.get(name, name)

    @cached_property
    def subjects(self) -> list[str]:
        """The ids of `Graph.subjects`, in the caller's order."""
        described = self.recipe.described
        return [id for id in self.nodes if len(described) != 1 or id.startswith(described[0])]

    def attribute(self, name: str) -> list[Any] | None:
        """Each node's, in the caller's order."""
        if not (graphs.is_frame(self.source) and self.recipe.neighbours):
            return graphs.attribute(self.source, name)
        return _cells(self.source[name]) if name in self.source.columns else None


def read(graph: Any, inputs: Inputs, labels: Any) -> Given:
    features, texts, notes = inputs.features, inputs.texts, []
    if inputs.text_column is not None and texts is not None:
        raise BadInput("Give either `texts` or `text_column`, not both.")
    column = inputs.text_column
    if graphs.is_frame(graph) and column is None and texts is None and "text" in graph.columns:
        # Two columns are pairs of ids, unless something else says that the rows are nodes.
        if len(graph.columns) != 2 or inputs.encoder or inputs.id_column or isinstance(labels, str):
            column = "text"
        else:
            notes.append("The data frame was read as edges. If its rows are texts, set `text_column`.")
    is_table = graphs.is_frame(graph) and column is not None
    if inputs.id_column is not None and not is_table:
        raise BadInput("`id_column` goes with a data frame of texts and its `text_column`.")
    if is_linked := is_table or (graph is None and texts is not None):
        _refuse_without_edges(inputs)
        named = _column(graph, "text_column", column) if is_table else texts
        texts = _texts(_cells(named) if is_table else texts)
        names = named.keys() if hasattr(named, "keys") else range(len(texts))
        known = graphs.by_id(list(names if inputs.id_column is None else _ids(graph, inputs.id_column)))
        parsed = Parsed(pa.array(list(known), pa.large_string()))
    else:
        known, parsed = graphs.parse(graph, inputs.weight_column)
        if column is not None and (texts := graphs.attribute(graph, column)) is None:
            raise BadInput(f"`text_column` is {quoted([column])}, but the nodes have no such attribute.")
        if features is None and texts is None and graphs.is_data(graph):
            features = graph.x
    if inputs.encoder and texts is None:
        raise BadInput("`encoder` makes features from texts. Give `texts`, or `text_column`.")
    if features is not None and texts is not None and not inputs.encoder:
        raise BadInput("Give either `texts` or `features`, or add an `encoder` to use both.")

    shaped = inputs.two_mode or is_declared(parsed) or parsed.weights is not None or inputs.partial_features
    if texts is None and not shaped:  # Nothing is guessed, and none of the service's limits applies.
        rows = None if features is None else _one_for_each(features, list(known))
        return Given(
            build(parsed.ids, parsed.sources, parsed.targets, rows).graph, known, graph, warnings=notes
        )

    draft = _draft(inputs, texts is not None, is_linked)
    if inputs.two_mode:
        sides = {name: graphs.attribute(graph, name) for name in SIDE_ATTRIBUTES}
        parsed.data = {name: from_values(graphs.plain(cells)) for name, cells in sides.items() if cells}
    draft.listed = draft.add_edges(parsed, "`graph`", inputs.two_mode)
    if texts is not None:
        _add_texts(draft, texts)
    if features is not None:
        _add_features(draft, features)
    order = draft.ids.to_pylist()
    reading = draft.finish()
    nodes = _own_names(order, known, reading.recipe) if reading.recipe.prefixes else known
    return Given(reading.graph, nodes, graph, reading.recipe, notes + reading.warnings)


def _draft(inputs: Inputs, has_texts: bool, is_linked: bool) -> Draft:
    settings, weight = Settings.from_env(), inputs.weight_column
    encoder = resolve(inputs.encoder, settings) if inputs.encoder else None
    recipe = Recipe(
        text_column="text" if has_texts else None,
        encoder=encoder,
        neighbours=usual_neighbours(encoder) if is_linked else None,
        weight_column=None if weight is None else "weight",
        partial_features=bool(inputs.partial_features),
    )
    return Draft(settings, recipe=recipe)


def _refuse_without_edges(inputs: Inputs) -> None:
    for name in ("two_mode", "weight_column", "partial_features"):
        if getattr(inputs, name) is not None and getattr(inputs, name) is not False:
            raise BadInput(f"`{name}` needs a graph with edges of its own, and these are only texts.")


def _column(frame: Any, field: str, name: Any) -> Any:
    if list(frame.columns).count(name) != 1:
        has = quoted(list(map(str, frame.columns)), 20)
        raise BadInput(f"`{field}` is {quoted([str(name)])}, but the data frame has the columns {has}.")
    return frame[name]


def _ids(frame: Any, name: str) -> Any:
    if (ids := _column(frame, "id_column", name)).isna().any():
        raise BadInput(f"Row {ids.isna().to_numpy().argmax() + 1:,} has no {quoted([name])}. Fill it in.")
    return ids


def _cells(series: Any) -> list[Any]:
    """With None for each of pandas' missing values."""
    return [
        None if is_missing else cell for cell, is_missing in zip(series.tolist(), series.isna(), strict=True)
    ]


def _texts(texts: Any) -> pa.Array:
    if graphs.is_frame(texts):
        raise BadInput("`texts` is a data frame. Give one column, or give it as `graph`, with `text_column`.")
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        raise BadInput("`texts` must be a list of strings, with one for each node.")
    try:
        cells = list(texts.values() if isinstance(texts, Mapping) else texts)
        return texts if isinstance(texts, pa.Array) else pa.array(cells, pa.large_string(), from_pandas=True)
    except (pa.ArrowException, TypeError) as error:
        raise BadInput(f"`texts` must be a list of strings. {error}") from None


def _keys(given: Any) -> pa.Array | None:
    """The nodes that a dict names, or an index that does more than count the rows."""
    if hasattr(given, "iloc") and list(given.index) != list(range(len(given))):
        return pa.array(list(graphs.by_id(list(given.index))), pa.large_string())
    if isinstance(given, Mapping):
        return pa.array(list(graphs.by_id(list(map(graphs.plain, given)))), pa.large_string())
    return None


def _add_texts(draft: Draft, texts: Any) -> None:
    cells, keys, n = _texts(texts), _keys(texts), len(draft.ids)
    if kinds := draft.kinds:
        name = "`texts`"
        keys = kinds.in_order(len(cells), draft.listed, name) if keys is None else kinds.named(keys, "", name)
    elif keys is None:
        if len(cells) != n:
            raise BadInput(f"`texts` needs a list of one text for each of the {n:,} nodes.")
        keys = draft.ids
    draft.add(Parsed(keys, data={"text": cells}))
    if len(draft.ids) > n:
        raise BadInput(f"`texts` names nodes that the graph lacks: {quoted(draft.ids[n:].to_pylist())}.")


def _add_features(draft: Draft, given: Any) -> None:
    keys, partial = _keys(given), draft.recipe.partial_features
    if not (draft.recipe.prefixes or (partial and keys is not None)):
        given, keys, draft.listed_by_table = _in_order(given, draft.ids.to_pylist()), None, True
    matrix = matrix_of(list(given.values()) if isinstance(given, Mapping) else given, "`features`")
    matrix, blank = without_nan_rows(matrix) if partial else (matrix, None)
    rows = FeatureRows(finite(matrix), keys, {}, is_array=True, blank=blank)
    draft.add_features(rows, "`features`", makes_nodes=False)


def _in_order(given: Any, ids: list[str]) -> Any:
    """A data frame's rows or a dict's in the order of `ids`, where it names them."""
    if isinstance(given, Mapping):
        rows = {str(node): row for node, row in given.items()}
        if lacking := [id for id in ids if id not in rows]:
            raise BadInput(
                f"`features` lacks the nodes {quoted(lacking)}. Add them, or set `partial_features`."
            )
        return [rows[id] for id in ids]
    if hasattr(given, "iloc"):
        row_of = {str(label): row for row, label in enumerate(given.index)}
        if not (lacking := [id for id in ids if id not in row_of]) and len(row_of) == len(given):
            return given.iloc[[row_of[id] for id in ids]]
        if list(given.index) != list(range(len(given))):
            fault = f"lacks the nodes {quoted(lacking)}" if lacking else "names a node twice"
            raise BadInput(f"The index of `features` {fault}. To go by position, pass its `.to_numpy()`.")
    return given


def _one_for_each(given: Any, ids: list[str]) -> Features:
    rows = matrix_of(_in_order(given, ids), f"`features`, for each of the {len(ids):,} nodes,")
    if rows.shape[0] != len(ids):
        raise BadInput(
            f"`features` needs one row for each of the {len(ids):,} nodes, but has the shape {rows.shape}."
        )
    return finite(rows)


def matrix_of(given: Any, what: str) -> Features:
    given = graphs.array(given)
    rows = (
        sparse.csr_array(given, dtype=np.float32) if sparse.issparse(given) else np.asarray(given, np.float32)
    )
    if rows.ndim != 2:
        raise BadInput(f"{what} needs rows of numbers, but has the shape {rows.shape}.")
    return rows


def finite(rows: Features) -> Features:
    if not np.isfinite(rows.data if sparse.issparse(rows) else rows).all():
        raise BadInput(
            "`features` has NaN or infinite values. Fill them in first. With `partial_features`, a node's "
            "whole row may be NaN."
        )
    return rows


def _own_names(ids: list[str], known: dict[str, Any], recipe: Recipe) -> dict[str, Any]:
    """A node of two kinds is known by its own name. Where both have one name, only the described kind is."""
    bare = {id: id if id in known else id.partition(":")[2] for id in ids}
    is_distinct = len(set(bare.values())) == len(ids)
    only = tuple(recipe.described) * (len(recipe.described) == 1)
    return {
        id: known.get(name, id) if is_distinct or id.startswith(only) else id for id, name in bare.items()
    }
