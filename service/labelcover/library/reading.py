"""From a caller's graph, features and texts to our graph, by the steps that an upload takes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from labelcover.graph.build import build
from labelcover.graph.core import Features, Graph
from labelcover.ingest.assemble import Draft
from labelcover.ingest.edges import keep_edges
from labelcover.ingest.formats.graphs.twomode import SIDE_ATTRIBUTES, is_declared, names_two_kinds
from labelcover.ingest.formats.nodes.features import FeatureRows, without_nan_rows
from labelcover.ingest.formats.nodes.nodetable import NO_COLUMN
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.tables.values import from_values
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.recipe import Recipe, recipe_for
from labelcover.library import graphs
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings


@dataclass(frozen=True)
class Given:
    graph: Graph
    nodes: dict[str, Any]
    """What the caller knows each id as, in the caller's order."""
    source: Any
    """The caller's graph or data frame."""
    recipe: Recipe = field(default_factory=Recipe)
    warnings: list[Message] = field(default_factory=list)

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

    def attribute(self, field: str, name: str) -> list[Any]:
        """Give the attribute that a keyword names, for each node in the caller's order."""
        if graphs.is_frame(self.source) and self.recipe.neighbours and name in self.source.columns:
            return _cells(self.source[name])
        return _attribute(self.source, field, name)


def read(graph: Any, labels: Any, features: Any, texts: Any, weights: Any, options: ReadOptions) -> Given:
    """`weights` is the caller's `weight_column`, which may be the numbers themselves."""
    column = options.text_column
    if column is not None and texts is not None:
        raise BadInput("texts_given_twice")
    if graphs.is_frame(graph) and column is None and texts is None and "text" in graph.columns:
        column = "text"
    is_table = graphs.is_frame(graph) and column is not None
    if options.id_column is not None and not is_table:
        raise BadInput("id_column_without_frame")
    has_edges = not (is_table or (graph is None and texts is not None))
    if has_edges:
        known, parsed = graphs.parse(graph, weights)
        if column is not None:
            texts = _attribute(graph, "text_column", column)
        if features is None and texts is None and graphs.is_data(graph):
            features = graph.x
    else:
        named = _column(graph, "text_column", column) if is_table else texts
        texts = _texts(_cells(named) if is_table else texts)
        known = graphs.by_id(list(_row_names(graph, named, len(texts), options.id_column)))
        parsed = Parsed(pa.array(list(known), pa.large_string()))

    options = replace(
        options,
        text_column=None if texts is None else "text",
        weight_column=None if weights is None else "weight",
    )
    if not (any(options.as_dict().values()) or is_declared(parsed) or names_two_kinds(parsed.ends)):
        # Nothing is guessed, and none of the service's settings applies.
        rows = None if features is None else _one_for_each(features, list(known))
        built = build(parsed.ids, parsed.sources, parsed.targets, rows)
        kept = keep_edges(built.graph, parsed, built.position, options.directed)
        return Given(kept.on(built.graph), known, graph)

    settings = Settings.from_env()
    draft = Draft(settings, recipe_for(options, settings, None, has_edges, features is not None))
    if options.two_mode:
        sides = {name: graphs.attribute(graph, name) for name in SIDE_ATTRIBUTES}
        parsed.data = {name: from_values(graphs.plain(cells)) for name, cells in sides.items() if cells}
    draft.listed = draft.add_edges(parsed, "`graph`", options.two_mode)
    if texts is not None:
        _add_texts(draft, texts)
    if features is not None:
        _add_features(draft, features)
    order = draft.ids.to_pylist()
    reading = draft.finish(options)
    nodes = _own_names(order, known, reading.recipe) if reading.recipe.prefixes else known
    return Given(reading.graph, nodes, graph, reading.recipe, reading.warnings)


def _attribute(graph: Any, field: str, name: str) -> list[Any]:
    cells = graphs.attribute(graph, name)
    if cells is None:
        raise BadInput("unknown_node_attribute", field=field, name=name)
    return cells


def _column(frame: Any, field: str, name: Any) -> Any:
    if list(frame.columns).count(name) != 1:
        raise BadInput("unknown_frame_column", field=field, name=str(name), columns=frame.columns)
    return frame[name]


def _row_names(frame: Any, texts: Any, count: int, id_column: str | None) -> Iterable[Any]:
    if id_column is None:
        return texts.keys() if hasattr(texts, "keys") else range(count)
    if id_column == NO_COLUMN and id_column not in frame.columns:
        return range(count)
    ids = _column(frame, "id_column", id_column)
    if ids.isna().any():
        raise BadInput("frame_row_without_id", row=ids.isna().to_numpy().argmax() + 1, column=id_column)
    return ids


def _cells(series: Any) -> list[Any]:
    """With None for each of pandas' missing values."""
    return [
        None if is_missing else cell for cell, is_missing in zip(series.tolist(), series.isna(), strict=True)
    ]


def _texts(texts: Any) -> pa.Array:
    if graphs.is_frame(texts):
        raise BadInput("texts_are_frame")
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        raise BadInput("texts_not_strings")
    try:
        cells = list(texts.values() if isinstance(texts, Mapping) else texts)
        return texts if isinstance(texts, pa.Array) else pa.array(cells, pa.large_string(), from_pandas=True)
    except (pa.ArrowException, TypeError) as error:
        raise BadInput("texts_not_strings") from error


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
            raise BadInput("texts_of_other_length", count=n)
        keys = draft.ids
    draft.add(Parsed(keys, data={"text": cells}))
    if len(draft.ids) > n:
        raise BadInput("texts_of_unknown_nodes", ids=draft.ids[n:].to_pylist())


def _add_features(draft: Draft, given: Any) -> None:
    keys, partial = _keys(given), draft.recipe.partial_features
    if not (draft.recipe.prefixes or (partial and keys is not None)):
        given, keys, draft.listed_by_table = _in_order(given, draft.ids.to_pylist()), None, True
    matrix = matrix_of(list(given.values()) if isinstance(given, Mapping) else given)
    matrix, blank = without_nan_rows(matrix) if partial else (matrix, None)
    rows = FeatureRows(finite(matrix), keys, {}, is_array=True, blank=blank)
    draft.add_features(rows, "`features`", makes_nodes=False)


def _in_order(given: Any, ids: list[str]) -> Any:
    """A data frame's rows or a dict's in the order of `ids`, where it names them."""
    if isinstance(given, Mapping):
        rows = {str(node): row for node, row in given.items()}
        if lacking := [id for id in ids if id not in rows]:
            raise BadInput("features_lack_nodes", ids=lacking)
        return [rows[id] for id in ids]
    if hasattr(given, "iloc"):
        row_of = {str(label): row for row, label in enumerate(given.index)}
        if not (lacking := [id for id in ids if id not in row_of]) and len(row_of) == len(given):
            return given.iloc[[row_of[id] for id in ids]]
        if list(given.index) != list(range(len(given))):
            raise BadInput("index_lacks_nodes", ids=lacking) if lacking else BadInput("index_repeats_node")
    return given


def _one_for_each(given: Any, ids: list[str]) -> Features:
    given = graphs.array(_in_order(given, ids))
    shape = given.shape if sparse.issparse(given) else np.shape(given)
    if len(shape) != 2 or shape[0] != len(ids):
        raise BadInput("features_of_other_shape", count=len(ids), shape=shape)
    return finite(matrix_of(given))


def matrix_of(given: Any) -> Features:
    given = graphs.array(given)
    rows = (
        sparse.csr_array(given, dtype=np.float32) if sparse.issparse(given) else np.asarray(given, np.float32)
    )
    if rows.ndim != 2:
        raise BadInput("features_not_rows", dimensions=rows.ndim)
    return rows


def finite(rows: Features) -> Features:
    if not np.isfinite(rows.data if sparse.issparse(rows) else rows).all():
        raise BadInput("features_have_nan")
    return rows


def _own_names(ids: list[str], known: dict[str, Any], recipe: Recipe) -> dict[str, Any]:
    """A node of two kinds is known by its own name. Where both have one name, only the described kind is."""
    bare = {id: id if id in known else id.partition(":")[2] for id in ids}
    is_distinct = len(set(bare.values())) == len(ids)
    only = tuple(recipe.described) * (len(recipe.described) == 1)
    return {
        id: known.get(name, id) if is_distinct or id.startswith(only) else id for id, name in bare.items()
    }
