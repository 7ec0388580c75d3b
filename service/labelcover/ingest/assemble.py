"""Finishing a draft: its columns, its features, and the edges between similar nodes."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from labelcover.features import filling
from labelcover.features.columns import width
from labelcover.graph.build import build
from labelcover.graph.core import Graph
from labelcover.graph.grow import merge_data, padded
from labelcover.graph.search import UNREACHABLE, distances
from labelcover.ingest import (
    changes,
    columns,
    feature_columns,
    labelling,
    linking,
    texts,
    traits,
)
from labelcover.ingest.changes import Changes
from labelcover.ingest.draft import Draft, Reading
from labelcover.ingest.edges import keep_edges
from labelcover.ingest.formats.ids import id_warnings
from labelcover.ingest.linking import Earlier
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.recipe import NONE
from labelcover.ingest.weighting import weights_of
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput
from labelcover.runtime.progress import Progress, part, silent


def finish(draft: Draft, options: ReadOptions, progress: Progress = silent) -> Reading:
    """Make the features and the edges that the recipe asks for."""
    if not len(draft.ids):
        raise BadInput("graph_without_nodes")
    graph, position = _built(draft)
    base = draft.base
    earlier = Earlier(base.graph, base.recipe, position[: draft.old]) if base else None
    sent, places = draft.graph_file[0], position[draft.graph_file[1]]
    if draft.recipe.weight_column:
        graph = replace(graph, weights=weights_of(graph, sent, places, earlier))
        draft.read_as["weight_column"] = draft.recipe.weight_column
    if draft.recipe.text_column is not None:
        draft.recipe = replace(draft.recipe, text_column=texts.column_named(graph, draft.recipe.text_column))
    if draft.recipe.prefixes:
        graph = _with_kinds(draft, graph, position)
    kept = keep_edges(graph, sent, places, options.directed, earlier)
    graph = replace(graph, edge_table=kept.table)
    draft.read_as |= {} if kept.directed is None else {"directed": kept.directed}
    draft.warnings += kept.warnings
    _settle_columns(draft, graph, options)
    graph = _with_featureless(draft, graph, position)
    changed = _changes(draft, graph, earlier, options, kept.changed) if earlier else Changes(added=graph.n)
    _fit_columns(draft, graph)
    graph, unread = _with_features(draft, graph, earlier, part(progress, 0.02, 0.95))
    if graph.features is None and set(options.feature_columns or ()) - {NONE, ""}:
        raise BadInput("feature_columns_unusable")
    graph = kept.on(_with_links(draft, graph, earlier, options, unread), draft.recipe)
    if table := graph.edge_table:
        draft.read_as["edge_columns"] = dict(zip(table.columns, table.types, strict=True))
    if graph.featureless is not None:
        _note_featureless(draft, graph)
    draft.settings.check("max_edges", graph.edge_count, "The number of edges")
    if not graph.edge_count and graph.n > 1:
        draft.warnings.append(Message("graph_without_edges"))
    warnings = draft.warnings + id_warnings(graph.ids)
    return Reading(
        graph, draft.recipe, draft.read_as, warnings, changed, _sheet(draft, graph, options, changed)
    )


def _built(draft: Draft) -> tuple[Graph, np.ndarray]:
    """Give the graph with the features that were sent, and where each of the draft's nodes is in it."""
    n, lacking = len(draft.ids), np.zeros(len(draft.ids), bool)
    if draft.recipe.text_column and not draft.recipe.encoder:
        draft.features, draft.feature_names = None, set()  # TF-IDF takes their place.
    if draft.features is not None:
        lacking = draft.lacking()
        if (faulty := lacking & ~draft.excused(lacking)).any():
            raise BadInput(
                "new_nodes_need_features", ids=draft.ids.filter(faulty), width=draft.features.shape[1]
            )
        draft.features = padded(draft.features, n)
    edges = draft.edges or [(np.empty(0, np.int32), np.empty(0, np.int32))]
    sources, targets = edges[0] if len(edges) == 1 else map(np.concatenate, zip(*edges, strict=True))
    edges.clear()
    built = build(draft.ids, sources, targets, draft.features, merge_data(n, draft.layers))
    draft.features = None
    draft.read_as |= {"repeats": built.repeats, "self_loops": built.loops}
    featureless = np.sort(built.position[lacking]) if lacking.any() else None
    graph = replace(built.graph, listed=built.position[draft.upload_order()], featureless=featureless)
    return graph, built.position


def _with_kinds(draft: Draft, graph: Graph, position: np.ndarray) -> Graph:
    if draft.recipe.text_column:
        draft.mark_kinds(np.flatnonzero(~linking.are_blank(graph, draft.recipe.text_column)[position]))
    prefixes, described = draft.recipe.prefixes, draft.recipe.described
    draft.read_as |= {"two_mode": True, "prefixes": [*prefixes], "described": [*described]}
    if len(described) > len(draft.before.described) == 1:
        draft.warnings.append(Message("both_kinds_have_data"))
    nodes = np.flatnonzero(pc.starts_with(graph.ids, described[0])) if len(described) == 1 else None
    return replace(graph, prefixes=pa.array(prefixes), described=nodes)


def _settle_columns(draft: Draft, graph: Graph, options: ReadOptions) -> None:
    known = [column["name"] for column in draft.recipe.columns]
    recipe = columns.settled(draft.recipe, graph, draft.feature_names)
    labels = draft.labels[1].column if draft.labels else options.label_column
    recipe = columns.labelled(recipe, graph, options, labels)
    if options.label_column and not draft.labels and draft.sent:
        raise BadInput("label_column_not_sent", column=labels)
    recipe = columns.changed(recipe, graph, options)
    draft.recipe = feature_columns.choose(recipe, draft.before, graph, options, draft.table_columns)
    for column in draft.recipe.columns if draft.listed_by_table else ():
        name = column["name"]
        is_unread = column["role"] == "label" and name not in (*known, labels)
        if is_unread and (filled := len(columns.filled(graph, name))):
            draft.warnings.append(Message("label_column_hidden", column=name, filled=filled, count=graph.n))


def _with_featureless(draft: Draft, graph: Graph, position: np.ndarray) -> Graph:
    """Mark the nodes that take their neighbours' features, where those are made of texts or columns."""
    recipe = draft.recipe
    names = [*filter(None, [recipe.text_column]), *recipe.feature_columns]
    if recipe.partial_features and not names and graph.features is None:
        raise BadInput("partial_features_without_features")
    if names and graph.featureless is not None:
        raise BadInput("features_beside_encoder_incomplete", ids=graph.ids.take(graph.featureless))
    is_sent = graph.features is not None and not recipe.text_column
    if is_sent or not names or not (recipe.partial_features or recipe.prefixes):
        return graph
    lacking = draft.excused(np.all([linking.are_blank(graph, name) for name in names], axis=0)[position])
    return replace(graph, featureless=np.sort(position[lacking])) if lacking.any() else graph


def _changes(
    draft: Draft, graph: Graph, earlier: Earlier, options: ReadOptions, edged: np.ndarray
) -> Changes:
    """Compare the versions, and refuse what looks like a slip."""
    sent = np.unique(np.concatenate([np.empty(0, np.int32), *draft.sent]))
    changed = changes.since(earlier, graph, draft.recipe, sent, edged)
    changes.check_ids(changed, len(sent), draft.doubtful_ids, draft.counting_ids)
    if changed.added and earlier.recipe.numbered and earlier.recipe.text_column:
        draft.warnings += changes.check_doubled(earlier, graph, sent, is_meant=bool(options.id_column))
    return changed


def _fit_columns(draft: Draft, graph: Graph) -> None:
    recipe = draft.recipe = feature_columns.fit(draft.recipe, graph)
    if recipe.encoder and not recipe.text_columns:
        raise BadInput("encoder_without_texts")
    draft.settings.check("max_feature_width", width(recipe.encoding), "The number of feature columns")
    draft.warnings += feature_columns.warnings(recipe, draft.before, graph)
    if recipe.feature_columns or recipe.unused:
        draft.read_as["columns"] = feature_columns.read_as(recipe)


def _with_features(
    draft: Draft, graph: Graph, earlier: Earlier | None, progress: Progress
) -> tuple[Graph, np.ndarray]:
    """Also gives the nodes whose texts the encoder cannot read."""
    recipe, sent = draft.recipe, graph.features
    made = texts.Featured(replace(graph, features=None))
    if recipe.text_columns:
        made = texts.featured(graph, recipe, earlier, draft.settings, progress)
    draft.warnings += made.warnings
    draft.read_as |= ({"text_column": recipe.text_column} if recipe.text_column else {}) | made.read_as
    joined = traits.joined(recipe, made.graph.features, sent, graph.data, sent)
    if joined is None:
        return replace(made.graph, featureless=None), made.unread
    features = joined.features
    if recipe.encoding and graph.featureless is not None:
        features = (
            sparse.diags_array(np.isin(np.arange(graph.n), graph.featureless, invert=True), dtype=np.float32)
            @ features
        )
    return replace(made.graph, features=features, extra_features=joined.extra_features), made.unread


def _with_links(
    draft: Draft, graph: Graph, earlier: Earlier | None, options: ReadOptions, unread: np.ndarray
) -> Graph:
    recipe = draft.recipe
    has_edges = graph.edge_count or recipe.weight_column or recipe.prefixes
    if recipe.feature_columns and graph.features is not None and not has_edges:
        recipe = draft.recipe = replace(recipe, neighbours=recipe.neighbours_for(options))
    if not recipe.neighbours:
        return graph
    draft.read_as["neighbours"] = recipe.neighbours
    graph, alone = linking.link(graph, recipe, earlier, draft.settings, unread)
    if len(alone) and graph.n > 1 and graph.features is not None:
        draft.warnings.append(Message("nodes_without_neighbours", ids=graph.ids.take(alone)))
    return graph


def _note_featureless(draft: Draft, graph: Graph) -> None:
    assert graph.featureless is not None
    draft.read_as["without_features"] = len(graph.featureless)
    given = np.delete(np.arange(graph.n), graph.featureless)
    far = (distances(graph, given, filling.STEPS) == UNREACHABLE) & graph.subjects
    if far.any():
        draft.warnings.append(
            Message("nodes_far_from_features", hops=filling.STEPS, ids=graph.ids.filter(far))
        )


def _sheet(draft: Draft, graph: Graph, options: ReadOptions, changed: Changes) -> labelling.Sheet | None:
    if not draft.labels:
        return labelling.of_stored(graph, draft.recipe, options) if options.label_column else None
    nodes, found = draft.labels
    earlier = (draft.base.graph, draft.base.recipe) if draft.base else None
    return labelling.of_upload(found, draft.ids.take(nodes), options, earlier, changed.outdated)
