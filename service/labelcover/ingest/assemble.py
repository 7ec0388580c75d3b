"""Joining a graph file, a node table, features and an earlier version into one graph."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.features import filling
from labelcover.graph.build import build
from labelcover.graph.cells import as_texts
from labelcover.graph.core import Features, Graph
from labelcover.graph.grow import merge_data, merge_features, padded
from labelcover.graph.search import UNREACHABLE, distances
from labelcover.ingest import changes, columns, labelling, linking, matching, texts
from labelcover.ingest.changes import Changes
from labelcover.ingest.edges import keep_edges
from labelcover.ingest.formats.graphs import twomode
from labelcover.ingest.formats.ids import NO_IDS, check_ids, encode, id_warnings
from labelcover.ingest.formats.nodes.features import FeatureRows
from labelcover.ingest.formats.parsed import LabelCells, Parsed
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.kinds import Kinds
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.recipe import Recipe, label_column_after
from labelcover.ingest.weighting import weights_of
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput
from labelcover.runtime.progress import Progress, part, silent
from labelcover.runtime.settings import Settings

_FEW = 5
"""So many texts may be corrected or come twice, however small the graph."""


@dataclass(frozen=True)
class Reading:
    graph: Graph
    recipe: Recipe
    read_as: dict[str, Any]
    """What was assumed, and the counts of `repeats` and `self_loops` that were dropped."""
    warnings: list[Message]
    changes: Changes = field(default_factory=Changes)
    sheet: labelling.Sheet | None = None


@dataclass
class Draft:
    """A graph in the making. The earlier version's nodes come first, and no node ever moves."""

    settings: Settings
    recipe: Recipe
    base: Reading | None = None
    ids: pa.LargeStringArray = field(default_factory=lambda: NO_IDS)
    edges: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    layers: list[tuple[np.ndarray, dict[str, pa.Array]]] = field(default_factory=list)
    features: Features | None = None
    featureless: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    """The nodes whose rows of `features` only hold their places."""
    feature_names: set[str] | None = None
    """The keys of the features' columns, where the features are all new."""
    graph_file: tuple[Parsed, np.ndarray] = field(default_factory=lambda: (Parsed(), np.empty(0, np.int32)))
    """The edges that are sent with this version, and the positions of their file's nodes."""
    listed: np.ndarray | None = None
    """The nodes in the order that a feature array follows."""
    listed_by_table: bool = False
    sent: list[np.ndarray] = field(default_factory=list)
    """The earlier version's nodes that each file names."""
    labels: tuple[np.ndarray, LabelCells] | None = None
    """Some nodes, and their cells of the label column."""
    doubtful_ids: tuple[str, str] | None = None
    """A file, and its column that was only guessed to hold ids. It may add nodes, but replace none."""
    counting_ids: tuple[str, str] | None = None
    """The same, of ids that run 1, 2, 3. They may correct some texts, but another sheet has them too."""
    read_as: dict[str, Any] = field(default_factory=dict)
    warnings: list[Message] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.base:
            return
        base, before = self.base.graph, self.base.recipe
        self.ids, self.features = base.ids, texts.sent_features(base, before)
        if base.featureless is not None and not before.text_column:
            self.featureless = base.featureless
        if not self.recipe.neighbours:  # Otherwise `linking` decides which of them stay.
            self.edges.append(base.edges())
        if base.data is not None:
            cells = dict(zip(base.data.column_names, base.data.columns, strict=True))
            self.layers.append((np.arange(base.n), cells))
        if "features" in self.base.read_as:
            self.read_as["features"] = self.base.read_as["features"]

    @property
    def old(self) -> int:
        return self.base.graph.n if self.base else 0

    @property
    def kinds(self) -> Kinds | None:
        """Where there are two."""
        prefixes, described = self.recipe.prefixes, self.recipe.described
        return Kinds(self.ids, prefixes, described, self.warnings) if prefixes else None

    def add_edges(self, part: Parsed, name: str, two_mode: bool | None) -> np.ndarray:
        """Add a graph file, as one kind of node or two. Gives its nodes' positions."""
        is_declared = two_mode is None and not self.base and twomode.is_declared(part)
        if two_mode or is_declared or self.recipe.prefixes:
            part, prefixes = twomode.apart(part, name, self.recipe.prefixes)
            check_ids(part.ids, self.settings, lambda _: f"{name}, with the prefixes of `two_mode`")
            self.recipe = replace(self.recipe, prefixes=prefixes)
        else:
            twomode.check_one_mode(part, name, two_mode)
        if is_declared and part.shape:
            self.warnings.append(Message("matrix_read_as_two_mode", file=name, prefixes=self.recipe.prefixes))
        elif is_declared:
            self.warnings.append(Message("read_as_two_mode", file=name, prefixes=self.recipe.prefixes))
        self.read_as |= part.read_as
        nodes = self.add(part)
        self.graph_file = part, nodes
        return nodes

    def mark_kinds(self, nodes: np.ndarray) -> None:
        """Note that data or features came for these nodes' kinds."""
        if prefixes := self.recipe.prefixes:
            kinds = np.unique(twomode.kinds_of(self.ids.take(nodes), prefixes))
            described = sorted({*self.recipe.described, *(prefixes[kind] for kind in kinds)})
            self.recipe = replace(self.recipe, described=described)

    def add(self, part: Parsed) -> np.ndarray:
        """Add nodes, with their edges and data. Gives their positions."""
        if len(self.ids):
            before = len(self.ids)
            self.ids, numbers = encode([self.ids, part.ids])
            nodes = numbers[before:]
            self.edges.append((nodes[part.sources], nodes[part.targets]))
        else:
            self.ids, nodes = part.ids, np.arange(len(part.ids), dtype=np.int32)
            self.edges.append((part.sources, part.targets))
        self.settings.check("max_nodes", len(self.ids), "The number of nodes")
        spelled = {name.lower(): name for _, cells in self.layers for name in cells}
        data = {spelled.get(name.lower(), name): column for name, column in part.data.items()}
        self.layers.append((nodes, data if len(data) == len(part.data) else part.data))
        self.sent.append(nodes[nodes < self.old])
        if part.labels:
            self.labels = nodes, part.labels
        self.warnings += part.warnings
        if part.ordered:
            self.listed = nodes
        return nodes

    def add_features(self, rows: FeatureRows, name: str, makes_nodes: bool) -> None:
        """`makes_nodes` says that the features are all there is, so that their rows are the nodes."""
        count, width = rows.matrix.shape
        if makes_nodes:
            nodes = self.add(Parsed(matching.as_nodes(rows, name, self.base.graph if self.base else None)))
        elif kinds := self.kinds:
            nodes = self._of_kind(rows, name, kinds)
        else:
            unlinked = (
                matching.without_edges(rows, name, self.ids, self.old) if self.listed is None else NO_IDS
            )
            if len(unlinked):
                self.add(Parsed(unlinked))
            nodes = self._matched(rows, name, self.recipe.partial_features)

        self.sent.append(nodes[nodes < self.old])
        if rows.labels and not self.labels:
            cells = {str(rows.labels.column): as_texts(rows.labels.cells)}
            self.add(Parsed(self.ids.take(nodes), data=cells, labels=rows.labels))

        lacking = self._lacking()
        lacking[nodes] = True
        old, before = None if lacking.all() else self.features, self.recipe
        lacking[nodes] = False if rows.blank is None else rows.blank
        if old is not None:
            if old.shape[1] != width:
                raise BadInput("features_of_other_width", file=name, width=width, graph_width=old.shape[1])
            if before.columns_digest and rows.columns_digest not in (None, before.columns_digest):
                raise BadInput("features_with_other_columns", file=name, columns=before.first_columns)
        if lacking.all():
            raise BadInput("features_all_blank", file=name)
        if (faulty := lacking & ~self._excused(lacking)).any():
            raise BadInput("nodes_without_feature_rows", file=name, rows=count, ids=self.ids.filter(faulty))
        self.featureless = np.flatnonzero(lacking)
        self.features = merge_features(len(self.ids), nodes, rows.matrix, old)
        if old is None or not before.columns_digest:
            self.feature_names = set(map(key, rows.columns))
            self.recipe = replace(
                before,
                columns_digest=rows.columns_digest,
                first_columns=rows.columns[:10],
                left_out=rows.left_out,
            )
        self.mark_kinds(nodes[~lacking[nodes]])
        self.read_as["features"] = rows.read_as
        if digest := self.recipe.columns_digest:
            self.read_as["features"] |= {"first_columns": self.recipe.first_columns, "columns_digest": digest}
        self.warnings += rows.warnings

    def _of_kind(self, rows: FeatureRows, name: str, kinds: Kinds) -> np.ndarray:
        if rows.ids is None and not self.listed_by_table:
            return self.add(Parsed(kinds.in_order(rows.matrix.shape[0], self.listed, name)))
        if rows.numbered and self.listed_by_table and kinds.usual is None:
            rows = replace(rows, ids=None)
        elif rows.ids is not None:
            ids = kinds.named(rows.ids, rows.read_as.get("id_column", ""), name)
            rows = replace(rows, ids=ids, numbered=rows.numbered and self.listed_by_table)
        return self._matched(rows, name, partial=False)

    def _matched(self, rows: FeatureRows, name: str, partial: bool) -> np.ndarray:
        return matching.to_nodes(rows, name, self.ids, self.old, self.listed, self.listed_by_table, partial)

    def _lacking(self) -> np.ndarray:
        """A mask of the nodes that have no features so far."""
        lacking = np.arange(len(self.ids)) >= (0 if self.features is None else self.features.shape[0])
        lacking[self.featureless] = True
        return lacking

    def _excused(self, lacking: np.ndarray) -> np.ndarray:
        """Those of the `lacking` that may take their neighbours' features: all, or a whole kind, or none."""
        if self.recipe.partial_features or not self.recipe.prefixes:
            return lacking & self.recipe.partial_features
        kinds = twomode.kinds_of(self.ids, self.recipe.prefixes)
        return ~np.isin(kinds, kinds[~lacking])

    def _complete_features(self) -> np.ndarray:
        """Give every node a row. Returns a mask of those whose rows only hold their places."""
        if self.features is None:
            if self.recipe.partial_features and not self.recipe.text_column:
                raise BadInput("partial_features_without_features")
            return np.zeros(len(self.ids), bool)
        lacking = self._lacking()
        if (faulty := lacking & ~self._excused(lacking)).any():
            raise BadInput(
                "new_nodes_need_features", ids=self.ids.filter(faulty), width=self.features.shape[1]
            )
        if lacking.any() and self.recipe.text_column:
            raise BadInput("features_beside_encoder_incomplete", ids=self.ids.filter(lacking))
        self.features = padded(self.features, len(self.ids))
        return lacking

    def _textless(self, graph: Graph, position: np.ndarray) -> np.ndarray:
        """As `_complete_features` gives them, where the features are to be made of texts."""
        is_empty = linking.are_blank(graph, str(self.recipe.text_column))[position]
        self.mark_kinds(np.flatnonzero(~is_empty))
        return self._excused(is_empty)

    def _note_featureless(self, graph: Graph) -> None:
        assert graph.featureless is not None
        self.read_as["without_features"] = len(graph.featureless)
        given = np.delete(np.arange(graph.n), graph.featureless)
        far = (distances(graph, given, filling.STEPS) == UNREACHABLE) & graph.subjects
        if far.any():
            self.warnings.append(
                Message("nodes_far_from_features", hops=filling.STEPS, ids=graph.ids.filter(far))
            )

    def _with_kinds(self, graph: Graph) -> Graph:
        prefixes, described = self.recipe.prefixes, self.recipe.described
        self.read_as |= {"two_mode": True, "prefixes": [*prefixes], "described": [*described]}
        if len(described) > len(self.base.recipe.described if self.base else ()) == 1:
            self.warnings.append(Message("both_kinds_have_data"))
        nodes = np.flatnonzero(pc.starts_with(graph.ids, described[0])) if len(described) == 1 else None
        return replace(graph, prefixes=pa.array(prefixes), described=nodes)

    def finish(self, options: ReadOptions, progress: Progress = silent) -> Reading:
        """Make the features and the edges that the recipe asks for."""
        n, text_column, neighbours = len(self.ids), self.recipe.text_column, self.recipe.neighbours
        if not n:
            raise BadInput("graph_without_nodes")
        if text_column and not self.recipe.encoder:
            self.features, self.feature_names = None, set()  # TF-IDF takes their place.
        lacking = self._complete_features()
        self.edges = self.edges or [(np.empty(0, np.int32), np.empty(0, np.int32))]
        sources, targets = (
            self.edges[0] if len(self.edges) == 1 else map(np.concatenate, zip(*self.edges, strict=True))
        )
        self.edges.clear()
        data = merge_data(n, self.layers)
        built = build(self.ids, sources, targets, self.features, data)
        graph, self.features = replace(built.graph, listed=built.position[self._upload_order()]), None
        self.read_as |= {"repeats": built.repeats, "self_loops": built.loops}
        base = self.base
        earlier = linking.Earlier(base.graph, base.recipe, built.position[: self.old]) if base else None
        sent, places = self.graph_file[0], built.position[self.graph_file[1]]
        if self.recipe.weight_column:
            graph = replace(graph, weights=weights_of(graph, sent, places, earlier))
            self.read_as["weight_column"] = self.recipe.weight_column
        if text_column is not None:
            self.recipe = replace(self.recipe, text_column=texts.column_named(graph, text_column))
            if self.recipe.partial_features or self.recipe.prefixes:
                lacking = self._textless(graph, built.position)
        if lacking.any():
            graph = replace(graph, featureless=np.sort(built.position[lacking]))
        if self.recipe.prefixes:
            graph = self._with_kinds(graph)
        kept = keep_edges(
            graph, sent, places, options.directed, earlier, label_column_after(options, self.recipe)
        )
        graph = replace(graph, edge_table=kept.table)
        self.read_as |= kept.read_as
        self.warnings += kept.warnings
        self._settle_columns(graph, options)
        unread = np.empty(0, int)
        changed = self._changes(graph, earlier, options, kept.changed) if earlier else Changes(added=n)
        if text_column is not None:
            made = texts.featured(graph, self.recipe, earlier, self.settings, part(progress, 0.02, 0.95))
            graph, unread, self.warnings = made.graph, made.unread, self.warnings + made.warnings
            self.read_as |= {"text_column": self.recipe.text_column, **made.read_as}
        if neighbours is not None:
            graph = self._linked(graph, earlier, unread)
        graph = kept.on(graph)
        if graph.featureless is not None:
            self._note_featureless(graph)
        self.settings.check("max_edges", graph.edge_count, "The number of edges")
        if not graph.edge_count and n > 1:
            self.warnings.append(Message("graph_without_edges"))
        warnings = self.warnings + id_warnings(graph.ids)
        return Reading(graph, self.recipe, self.read_as, warnings, changed, self._sheet(options, changed))

    def _changes(
        self, graph: Graph, earlier: linking.Earlier, options: ReadOptions, edged: np.ndarray
    ) -> Changes:
        sent = np.unique(np.concatenate([np.empty(0, np.int32), *self.sent]))
        changed = changes.since(earlier, graph, self.recipe, sent, edged)
        if self.doubtful_ids and changed.overwritten:
            file, column = self.doubtful_ids
            raise BadInput("guessed_ids_would_replace", file=file, column=column, ids=changed.overwritten)
        lost = sorted({*changed.outdated}.intersection(changed.overwritten), key=lambda id: (len(id), id))
        if self.counting_ids and len(lost) > max(_FEW, len(sent) / 2):
            file, column = self.counting_ids
            raise BadInput("counting_ids_would_replace", file=file, column=column, ids=lost)
        if changed.added and earlier.recipe.numbered and earlier.recipe.text_column:
            ids, differing = changes.doubled(earlier, graph, sent)
            names = differing or ["id"]
            if len(ids) > max(_FEW, self.old / 2) and not options.id_column:
                raise BadInput("texts_would_double", ids=ids, columns=names)
            if ids:
                self.warnings.append(Message("texts_doubled", ids=ids, columns=names))
        return changed

    def _sheet(self, options: ReadOptions, changed: Changes) -> labelling.Sheet | None:
        if not self.labels:
            return None
        nodes, found = self.labels
        earlier = (self.base.graph, self.base.recipe) if self.base else None
        return labelling.of_upload(found, self.ids.take(nodes), options, earlier, changed.outdated)

    def _settle_columns(self, graph: Graph, options: ReadOptions) -> None:
        known = [column["name"] for column in self.recipe.columns]
        recipe = columns.settled(self.recipe, graph, self.feature_names)
        labels = self.labels[1].column if self.labels else options.label_column
        recipe = columns.labelled(recipe, graph, options, labels)
        if options.label_column and not self.labels:
            raise BadInput("label_column_not_sent", column=labels)
        self.recipe = columns.changed(recipe, graph, options)
        for column in self.recipe.columns if self.listed_by_table else ():
            name = column["name"]
            is_unread = column["role"] == "label" and name not in (*known, labels)
            if is_unread and (filled := len(columns.filled(graph, name))):
                self.warnings.append(
                    Message("label_column_hidden", column=name, filled=filled, count=graph.n)
                )

    def _linked(self, graph: Graph, earlier: linking.Earlier | None, unread: np.ndarray) -> Graph:
        self.read_as["neighbours"] = self.recipe.neighbours
        graph, alone = linking.link(graph, self.recipe, earlier, self.settings, unread)
        if len(alone) and graph.n > 1:
            self.warnings.append(Message("nodes_without_neighbours", ids=graph.ids.take(alone)))
        return graph

    def _upload_order(self) -> np.ndarray:
        """The earlier version's nodes, then those that were listed, then the others as they came."""
        rest = np.arange(len(self.ids), dtype=np.int32) >= self.old
        first = self.base.graph.upload_order if self.base else np.empty(0, np.int32)
        listed = first[:0] if self.listed is None else self.listed[self.listed >= self.old]
        rest[listed] = False
        return np.concatenate([first, listed, np.flatnonzero(rest)], dtype=np.int32)
