"""Collecting a graph file, a node table and features over an earlier version. `assemble` finishes them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from labelcover.graph.cells import as_texts
from labelcover.graph.core import Features, Graph
from labelcover.graph.grow import merge_features
from labelcover.ingest import labelling, matching, traits
from labelcover.ingest.changes import Changes
from labelcover.ingest.formats.graphs import twomode
from labelcover.ingest.formats.ids import NO_IDS, check_ids, encode
from labelcover.ingest.formats.nodes.features import FeatureRows
from labelcover.ingest.formats.parsed import LabelCells, Parsed
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.kinds import Kinds
from labelcover.ingest.recipe import Recipe
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings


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
    table_columns: list[str] = field(default_factory=list)
    """Those of the node table, as opposed to the attributes in a graph file."""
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
        self.ids, self.features = base.ids, traits.sent_features(base, before)
        if base.featureless is not None and self.features is not None and not before.text_column:
            self.featureless = base.featureless
        if not before.neighbours:  # Otherwise `linking` decides which of them stay.
            self.edges.append(base.edges())
        elif not self.recipe.neighbours:
            self.warnings.append(Message("links_replaced_by_edges"))
        if base.data is not None:
            cells = dict(zip(base.data.column_names, base.data.columns, strict=True))
            self.layers.append((np.arange(base.n), cells))
        if "features" in self.base.read_as:
            self.read_as["features"] = self.base.read_as["features"]

    @property
    def before(self) -> Recipe:
        return self.base.recipe if self.base else Recipe()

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
            base = self.base.graph if self.base else None
            nodes = self.add(Parsed(matching.as_nodes(rows, name, base, self.recipe.next_number)))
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

        lacking = self.lacking()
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
        if (faulty := lacking & ~self.excused(lacking)).any():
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

    def lacking(self) -> np.ndarray:
        """A mask of the nodes that have no features so far."""
        lacking = np.arange(len(self.ids)) >= (0 if self.features is None else self.features.shape[0])
        lacking[self.featureless] = True
        return lacking

    def excused(self, lacking: np.ndarray) -> np.ndarray:
        """Those of the `lacking` that may take their neighbours' features: all, or a whole kind, or none."""
        if self.recipe.partial_features or not self.recipe.prefixes:
            return lacking & self.recipe.partial_features
        kinds = twomode.kinds_of(self.ids, self.recipe.prefixes)
        return ~np.isin(kinds, kinds[~lacking])

    def upload_order(self) -> np.ndarray:
        """The earlier version's nodes, then those that were listed, then the others as they came."""
        rest = np.arange(len(self.ids), dtype=np.int32) >= self.old
        first = self.base.graph.upload_order if self.base else np.empty(0, np.int32)
        listed = first[:0] if self.listed is None else self.listed[self.listed >= self.old]
        rest[listed] = False
        return np.concatenate([first, listed, np.flatnonzero(rest)], dtype=np.int32)
