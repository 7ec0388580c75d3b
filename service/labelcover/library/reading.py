"""From a caller's graph, features and texts to our graph, by the steps that an upload takes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from labelcover.graph.build import build
from labelcover.graph.core import Features, Graph
from labelcover.ingest import columns
from labelcover.ingest.assemble import finish
from labelcover.ingest.draft import Draft
from labelcover.ingest.edges import keep_edges
from labelcover.ingest.formats.graphs.twomode import SIDE_ATTRIBUTES, is_declared, names_two_kinds
from labelcover.ingest.formats.nodes.features import FeatureRows, without_nan_rows
from labelcover.ingest.formats.nodes.nodetable import NO_COLUMN
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.tables.values import from_values
from labelcover.ingest.options import ColumnChange, ReadOptions
from labelcover.ingest.recipe import ALL, NONE, Recipe, recipe_for
from labelcover.library import graphs, tables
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
    is_table: bool = False
    """Whether `source` is a frame with a row for each node."""
    read_as: dict[str, Any] = field(default_factory=dict)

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
        if self.is_table and name in self.source.columns:
            return tables.cells(self.source[name])
        if name in self.graph.data_columns and graphs.attribute(self.source, name) is None:
            return self.graph.column(name).take(self.graph.find(list(self.nodes))).to_pylist()
        return _attribute(self.source, field, name)


def options_in(keywords: Mapping[str, Any]) -> ReadOptions:
    """Take those of a function's keywords that say how to read. `weight_column` may be the numbers."""
    given = {one.name: keywords[one.name] for one in fields(ReadOptions) if one.name in keywords}
    if (names := given["feature_columns"]) is not None:
        given["feature_columns"] = [names] if isinstance(names, str) else list(map(str, names))
    return ReadOptions(**given)


def read(graph: Any, labels: Any, features: Any, texts: Any, options: ReadOptions) -> Given:
    if options.text_column is not None and texts is not None:
        raise BadInput("texts_given_twice")
    answers = [name] if (name := tables.label_name(labels)) else []
    if answers and name in (options.text_column, *columns.listed(options.feature_columns, ())):
        raise BadInput("feature_column_has_role", column=name, role="label")
    if features is None and tables.is_matrix(graph, options):
        graph, features = None, graph
    is_table, frame = texts is None and tables.is_table(graph, labels, options), None
    if is_table:
        frame = graph
    elif tables.is_mixed(features, labels, options):
        frame, features = features, None
    if frame is not None:
        frame, options = _with_index(frame, options, texts is None and features is None)
    elif options.id_column is not None:
        raise BadInput("id_column_without_frame")

    column = options.text_column
    if column is not None and frame is not None and (is_table or column in frame.columns):
        texts = tables.column(frame, "text_column", column)
    elif column is not None:
        texts = _attribute(graph, "text_column", column)
    texts = list(texts) if isinstance(texts, Iterator) else texts
    rows = next((one for one in (frame, texts, features) if one is not None), None)
    has_edges = not (is_table or (graph is None and rows is not None))
    if has_edges:
        known, parsed = graphs.parse(graph, options.weight_column)
        if rows is None and graphs.is_data(graph):
            features = graph.x
    else:
        known = graphs.by_id(_row_names(rows, len(_texts(texts)) if rows is texts else None))
        parsed = Parsed(pa.array(list(known), pa.large_string()))

    options = replace(
        options,
        text_column=None if texts is None else "text" if column is None else str(column),
        weight_column=None if options.weight_column is None else "weight",
    )
    is_plain = has_edges and frame is None and not any(options.as_dict().values())
    if is_plain and not (is_declared(parsed) or names_two_kinds(parsed.ends)):
        # Nothing is guessed, and none of the service's settings applies.
        rows = None if features is None else _one_for_each(features, list(known))
        built = build(parsed.ids, parsed.sources, parsed.targets, rows)
        kept = keep_edges(built.graph, parsed, built.position, options.directed)
        return Given(kept.on(built.graph, Recipe(hidden_edge_columns=answers)), known, graph)

    settings = Settings.from_env()
    if (
        frame is not None
        and options.partial_features
        and not (options.text_column or options.feature_columns)
    ):
        options = replace(options, feature_columns=[ALL])
    recipe = recipe_for(options, settings, None, has_edges, features is not None)
    draft = Draft(settings, replace(recipe, hidden_edge_columns=answers))
    if options.two_mode:
        sides = {name: graphs.attribute(graph, name) for name in SIDE_ATTRIBUTES}
        parsed.data = {name: from_values(graphs.plain(cells)) for name, cells in sides.items() if cells}
    draft.listed = draft.add_edges(parsed, "`graph`", options.two_mode)
    if frame is not None:
        options = _add_frame(draft, frame, labels, options)
    else:
        _add_attributes(draft, graph, options)
    if texts is not None:
        _add_columns(draft, {str(options.text_column): _texts(texts)}, _keys(texts), "texts")
    if features is not None:
        _add_features(draft, features)
    order = draft.ids.to_pylist()
    reading = finish(draft, options)
    nodes = _own_names(order, known, reading.recipe) if reading.recipe.prefixes else known
    warnings = [one for one in reading.warnings if one.code != "label_column_hidden"]
    return Given(reading.graph, nodes, graph, reading.recipe, warnings, is_table, reading.read_as)


def _with_index(frame: Any, options: ReadOptions, is_alone: bool) -> tuple[Any, ReadOptions]:
    """Put the nodes into a frame's index. A column `text` is the `text_column` by default."""
    name = options.id_column
    if name == NO_COLUMN and name not in frame.columns:
        frame = frame.reset_index(drop=True)
    elif name is not None:
        ids = tables.column(frame, "id_column", name)
        if ids.isna().any():
            raise BadInput("frame_row_without_id", row=ids.isna().to_numpy().argmax() + 1, column=name)
        frame = frame.set_index(name, drop=name != options.text_column)
    if options.text_column is None and "text" in frame.columns and (is_alone or options.encoder):
        others = [ALL] if options.feature_columns is None and is_alone else options.feature_columns
        options = replace(options, text_column="text", feature_columns=others)
    return frame, options


def _add_frame(draft: Draft, frame: Any, labels: Any, options: ReadOptions) -> ReadOptions:
    """Gives the options, with what the frame declares as categories, and the columns that the labels are."""
    if _keys(frame) is None and not draft.kinds:
        frame = _in_order(frame, draft.ids.to_pylist())
    is_read = draft.recipe.usable or options.feature_columns
    data = tables.as_arrow(frame, None if is_read else ())
    _add_columns(draft, data, _keys(frame), "features")
    draft.table_columns = list(data)
    if frame.index.name is not None and str(frame.index.name) not in data:
        draft.recipe = replace(draft.recipe, id_column=str(frame.index.name))
    answers = [name for name in tables.label_columns(frame, labels) if name != options.text_column]
    for name in set(answers).intersection(options.feature_columns or ()):
        raise BadInput("feature_column_has_role", column=name, role="label")
    declared = [str(name) for name, kind in frame.dtypes.items() if kind.name == "category" and is_read]
    changes = [ColumnChange(name=name, type="category") for name in declared]
    return replace(options, columns=changes + [ColumnChange(name=name, role="label") for name in answers])


def _add_attributes(draft: Draft, graph: Any, options: ReadOptions) -> None:
    for name in columns.listed(options.feature_columns, ()):
        if name != NONE:
            cells = from_values(graphs.plain(_attribute(graph, "feature_columns", name)))
            _add_columns(draft, {name: cells}, None, "feature_columns")


def _attribute(graph: Any, field: str, name: str) -> list[Any]:
    cells = graphs.attribute(graph, name)
    if cells is None:
        raise BadInput("unknown_node_attribute", field=field, name=name)
    return cells


def _row_names(rows: Any, count: int | None) -> list[Any]:
    """Name the rows of a frame, of texts, or of features."""
    if hasattr(rows, "iloc") or isinstance(rows, Mapping):
        return list(rows.index if hasattr(rows, "iloc") else rows)
    return list(range(matrix_of(rows).shape[0] if count is None else count))


def _texts(texts: Any) -> pa.Array:
    if graphs.is_frame(texts):
        raise BadInput("texts_are_frame")
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        raise BadInput("texts_not_strings")
    try:
        cells = list(texts.values() if isinstance(texts, Mapping) else texts)
        cells = tables.cells(texts) if hasattr(texts, "isna") else cells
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


def _add_columns(draft: Draft, data: dict[str, pa.Array], keys: pa.Array | None, field: str) -> None:
    """Without `keys`, the rows follow the nodes."""
    n, count = len(draft.ids), len(next(iter(data.values()), draft.ids if keys is None else keys))
    if kinds := draft.kinds:
        name = f"`{field}`"
        keys = kinds.in_order(count, draft.listed, name) if keys is None else kinds.named(keys, "", name)
    elif keys is None:
        if count != n:
            raise BadInput("texts_of_other_length", field=field, count=n)
        keys = draft.ids
    nodes = draft.add(Parsed(keys, data=data))
    if field == "features":
        draft.mark_kinds(nodes)
    if len(draft.ids) > n:
        raise BadInput("texts_of_unknown_nodes", field=field, ids=draft.ids[n:].to_pylist())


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
