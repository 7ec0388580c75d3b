"""How a graph was made, and so how it grows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypedDict

from labelcover.features.columns import Encoding
from labelcover.features.encoder import Encoder, resolve, source_of
from labelcover.ingest.options import ColumnType, ReadOptions, Role, options_of
from labelcover.labels.votes import SOURCES
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

ALL, NONE = "all", "none"
"""In `feature_columns`: every usable column, and no column."""
Reason = Literal[
    "id", "label", "hidden", "answers", "display", "request", "nested", "empty", "constant", "identifier"
]
"""Why a column is no feature."""


class Column(TypedDict):
    name: str
    type: ColumnType
    role: Role | None
    """None for a column that is only shown."""
    hidden: bool


class Labelling(TypedDict):
    """Which column holds labels, whose they are, and how its cells are read."""

    column: str
    annotator: str | None
    source: str
    no_label: str
    verbatim: bool


@dataclass(frozen=True)
class Recipe:
    """Stored with the graph. Its `read_as` repeats some of this for people, and steers nothing."""

    text_column: str | None = None
    """The column of node data that the features are made of."""
    encoder: Encoder | None = None
    """What makes them, where that is not TF-IDF."""
    neighbours: int | None = None
    """How many of its nearest nodes each new node is linked to."""
    columns_digest: str | None = None
    """Stands for the names of the features' columns in their order, if they had names."""
    first_columns: Sequence[str] = ()
    left_out: Sequence[str] = ()
    """Columns of numbers that were sent with those, and are no features."""
    prefixes: Sequence[str] = ()
    """In a graph of two kinds of node: what the ids of each start with."""
    described: Sequence[str] = ()
    """The prefixes of the kinds that have been sent data or features."""
    weight_column: str | None = None
    partial_features: bool = False
    id_column: str | None = None
    """The column of a table that the ids are read from."""
    ids_named: bool = False
    """Whether the user has named that column."""
    numbered: bool = False
    """Whether the first node table had no such column, so that later rows are known by their content."""
    next_number: int = 0
    """After an erasure of rows that were numbered: the first number that none has had."""
    columns: Sequence[Column] = ()
    hidden_edge_columns: Sequence[str] = ()
    """The columns of the edges that `hidden_columns` has named."""
    labelling: Labelling | None = None
    feature_columns: Sequence[str] = ()
    """The columns of node data that are learnt from, beside any `text_column`."""
    encoding: Sequence[Encoding] = ()
    """What was fitted on each of them."""
    usable: Literal["by default", "on request"] | None = None
    """Set where every usable column is a feature. The default ends when features or texts are named."""
    unused: dict[str, Reason] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.encoder:
            object.__setattr__(self, "encoder", Encoder(*self.encoder))  # JSON stores it as a list.

    @property
    def hidden(self) -> frozenset[str]:
        """The names in `Graph.data` of the columns that annotators are not shown."""
        return frozenset(column["name"] for column in self.columns if column["hidden"])

    @property
    def text_columns(self) -> list[str]:
        """The columns whose words are learnt from."""
        found = [one["name"] for one in self.encoding if one["type"] == "text"]
        return [self.text_column, *found] if self.text_column else found

    def neighbours_for(self, options: ReadOptions) -> int:
        # An encoder's nearest few are so often of one class that farther ones only blur small classes.
        return options.neighbours or self.neighbours or (5 if self.encoder else 10)


def check_options(
    options: ReadOptions, settings: Settings, base: Recipe | None, has_edges: bool, has_features: bool
) -> None:
    """Refuse the options that could not take effect on a new graph, or on one with the recipe `base`."""
    before = base or Recipe()
    if options.encoder:
        source_of(options.encoder, settings)
        if not (options.text_column or options.feature_columns or before.text_columns):
            raise BadInput("encoder_without_texts")
    elif options.text_column and has_features and not before.encoder:
        raise BadInput("texts_beside_features")
    if options.neighbours is not None and options.neighbours < 1:
        raise BadInput("neighbours_too_few")
    if len(_given_text_role(options)) > 1:
        raise BadInput("several_text_columns", columns=_given_text_role(options))
    about_votes = [one.name for one in options_of("labels") if getattr(options, one.name) is not None]
    if about_votes and not (options.label_column or before.labelling):
        raise BadInput("votes_without_label_column", field=about_votes[0])

    if base and options.two_mode is not None and options.two_mode != bool(base.prefixes):
        raise BadInput("graph_stays_two_mode") if base.prefixes else BadInput("graph_stays_one_mode")
    if options.two_mode and not (has_edges or base):
        raise BadInput("two_mode_without_edges")
    if options.weight_column is not None:
        if not options.weight_column.strip():
            raise BadInput("weight_column_empty")
        if not has_edges and before.weight_column != options.weight_column:
            raise BadInput("weights_without_edges")
        if before.neighbours and not _is_linked_by_default(options, before):
            raise BadInput("weights_on_linked_graph")
    if before.partial_features and options.partial_features is False:
        raise BadInput("partial_features_stays_on")
    has_table = options.text_column or options.feature_columns or getattr(options, "nodes", None)
    if options.partial_features and not base and not (has_edges and (has_features or has_table)):
        raise BadInput("partial_features_without_edges")


def recipe_for(
    options: ReadOptions, settings: Settings, base: Recipe | None, has_edges: bool, has_features: bool
) -> Recipe:
    """Check the options, and start a recipe of them. A graph grows as it was made, unless they differ."""
    check_options(options, settings, base, has_edges, has_features)
    before = base or Recipe()
    encoder = resolve(options.encoder, settings, before.encoder) if options.encoder else before.encoder
    text_column = None if has_features and not encoder else text_column_after(options, before)
    links_similar = base.neighbours if base else not has_edges and (has_features or text_column)
    if has_edges and _is_linked_by_default(options, before):
        links_similar = False
    usable = before.usable if base else "by default"
    if options.feature_columns is not None:
        usable = "on request" if ALL in re.split(" *, *", ",".join(options.feature_columns)) else None
    elif usable == "by default" and (has_features or text_column):
        usable = None
    return replace(
        before,
        text_column=text_column,
        encoder=encoder,
        neighbours=replace(before, encoder=encoder).neighbours_for(options) if links_similar else None,
        usable=usable,
        weight_column=options.weight_column or before.weight_column,
        partial_features=options.partial_features or before.partial_features,
    )


def _is_linked_by_default(options: ReadOptions, before: Recipe) -> bool:
    """A table whose columns nobody has named is linked only for want of edges."""
    return before.usable == "by default" and not options.feature_columns


def label_column_after(options: ReadOptions, before: Recipe) -> str | None:
    return options.label_column or (before.labelling["column"] if before.labelling else None)


def labelling_of(options: ReadOptions, column: str, before: Labelling | None) -> Labelling:
    """Say how to read a label column. One that the graph remembers is read as before, by default."""
    if not before or before["column"].lower() != column.lower():
        before = Labelling(column=column, annotator=None, source="person", no_label="", verbatim=False)
    # `source` names a column of the graph file. Without one, it means what it does in a file of votes.
    said = options.source if options.source in SOURCES and not getattr(options, "file", None) else None
    source = options.vote_source or said or before["source"]
    return Labelling(
        column=before["column"],
        annotator=options.annotator or (before["annotator"] if source == before["source"] else None),
        source=source,
        no_label=before["no_label"] if options.no_label is None else options.no_label,
        verbatim=before["verbatim"] if options.verbatim is None else options.verbatim,
    )


def text_column_after(options: ReadOptions, before: Recipe) -> str | None:
    """Name the column to make features of. Where they are made of texts, they follow the role `text`."""
    by_role = _given_text_role(options) if before.text_column else []
    return options.text_column or next(iter(by_role), before.text_column)


def _given_text_role(options: ReadOptions) -> list[str]:
    return [change["name"] for change in options.columns or () if change.get("role") == "text"]
