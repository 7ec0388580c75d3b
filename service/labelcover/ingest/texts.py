"""Features from a column of texts: for a graph's own nodes, and alike for items that come later."""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from labelcover.features.encoding import encode
from labelcover.features.text import TfIdf, tf_idf
from labelcover.graph.core import Features, Graph
from labelcover.ingest.linking import Earlier, are_blank
from labelcover.ingest.recipe import Recipe
from labelcover.ingest.traits import texts_of
from labelcover.labels.classes import Class
from labelcover.labels.state import LabelState
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput
from labelcover.runtime.progress import Progress, silent
from labelcover.runtime.settings import Settings

ENCODE = ContextVar("encode", default=encode)
"""What encodes a graph's own texts. A job may have other workers do it."""
_ROUNDING = 1e-4
"""By how much the same tokens may be encoded differently in two batches."""


@dataclass
class Featured:
    graph: Graph
    read_as: dict[str, Any] = field(default_factory=dict)
    warnings: list[Message] = field(default_factory=list)
    unread: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    """The nodes whose texts the encoder does not tell apart."""


def column_named(graph: Graph, column: str) -> str:
    names = graph.data_columns
    name = column if column in names else next((n for n in names if n.lower() == column.lower()), None)
    if name is None and names:
        raise BadInput("unknown_text_column", column=column, columns=names)
    if name is None:
        raise BadInput("graph_without_columns", column=column)
    return name


def featured(
    graph: Graph, recipe: Recipe, earlier: Earlier | None, settings: Settings, progress: Progress = silent
) -> Featured:
    """Make `features` of the texts alone."""
    column = texts_of(graph.data, recipe)
    words, vocabulary = tf_idf(column.to_pylist(), settings.max_feature_width) or (None, None)
    graph = replace(graph, vocabulary=vocabulary, features=words)
    is_empty = are_blank(graph, recipe.text_column) if recipe.text_column else np.zeros(graph.n, bool)
    if recipe.text_column and (is_empty.all() or not (recipe.encoder or vocabulary)):
        raise BadInput("text_column_without_words", column=recipe.text_column)
    if recipe.encoder:
        made = _encoded(replace(graph, words=words), column, recipe, earlier, settings, progress)
    else:
        made = Featured(graph, warnings=[Message("texts_became_tf_idf")] if vocabulary else [])
    if graph.featureless is not None:
        is_empty[graph.featureless] = False
    if len(rows := np.flatnonzero(is_empty[graph.upload_order])):
        ids = graph.names(graph.upload_order[rows[:5]])
        made.warnings.append(Message("empty_texts", count=len(rows), ids=ids, rows=rows[:5] + 1))
    return made


def _encoded(
    graph: Graph,
    column: pa.Array,
    recipe: Recipe,
    earlier: Earlier | None,
    settings: Settings,
    progress: Progress,
) -> Featured:
    assert recipe.encoder
    if earlier and earlier.recipe.encoder == recipe.encoder:  # Only new texts are encoded.
        known = texts_of(earlier.graph.data, earlier.recipe)
        rows = pc.index_in(column, known).fill_null(-1).to_numpy()
        vectors, new = _text_part(earlier.graph, rows), np.flatnonzero(rows < 0)
        is_cut = np.zeros(0, bool)
        if len(new):
            vectors[new], is_cut = ENCODE.get()(recipe.encoder, column.take(new), settings, progress)
    else:
        new, (vectors, is_cut) = np.arange(graph.n), ENCODE.get()(recipe.encoder, column, settings, progress)
    made = Featured(replace(graph, features=vectors))
    made.read_as["encoder"] = recipe.encoder._asdict() | {"texts": len(new), "truncated": int(is_cut.sum())}
    made.unread = _unread(column, vectors)
    if len(unread := np.intersect1d(made.unread, new[~is_cut])):
        made.warnings.append(Message("texts_not_told_apart", count=len(unread), ids=graph.ids.take(unread)))
    if is_cut.any():
        made.warnings.append(Message("texts_cut_short", count=is_cut.sum(), ids=graph.ids.take(new[is_cut])))
    return made


def _unread(column: pa.Array, vectors: np.ndarray) -> np.ndarray:
    """Find the nodes whose texts differ and whose vectors do not, as where no word is known."""
    plain = pc.replace_substring_regex(pc.utf8_normalize(pc.utf8_lower(column), "NFKD"), r"[\pZ\pC\pM]", "")
    wording = plain.dictionary_encode().indices.to_numpy()
    sketch = vectors @ np.random.default_rng(0).standard_normal((vectors.shape[1], 4), np.float32)
    order = np.argsort(sketch[:, 0])
    is_apart = np.abs(np.diff(sketch[order], axis=0)).max(axis=1, initial=0) > _ROUNDING
    groups = np.cumsum(np.concatenate([[0], is_apart]))
    mixed = groups[1:][~is_apart & (np.diff(wording[order]) != 0)]
    return np.sort(order[np.isin(groups, mixed)])


def _text_part(graph: Graph, rows: np.ndarray) -> np.ndarray:
    assert graph.features is not None
    width = graph.features.shape[1] - (0 if graph.extra_features is None else graph.extra_features.shape[1])
    part = graph.features[rows][:, :width]
    return part if isinstance(part, np.ndarray) else part.toarray()


def class_vectors(graph: Graph, recipe: Recipe, items: Sequence[Class], settings: Settings) -> np.ndarray:
    """A row of features for each class, from its name and its description. It has nothing beside those."""
    phrases = [": ".join(filter(None, [one["name"].replace("_", " "), one["description"]])) for one in items]
    assert recipe.encoder and graph.features is not None
    vectors = encode(recipe.encoder, pa.array(phrases, pa.large_string()), settings)[0]
    return np.pad(vectors, ((0, 0), (0, graph.features.shape[1] - vectors.shape[1])))


def with_names(
    state: LabelState,
    graph: Graph,
    recipe: Recipe,
    items: Sequence[Class],
    wanted: str | None,
    settings: Settings,
) -> LabelState:
    """For callers that store no class list: the listed classes, and the one to find."""
    listed = [item["name"] for item in items]
    if items and not recipe.encoder:
        raise BadInput("classes_without_encoder")
    every = [*items, *([Class(name=wanted, description="")] if wanted and wanted not in listed else [])]
    rows = class_vectors(graph, recipe, every, settings) if every and recipe.encoder else ()
    return replace(
        state, listed=listed, name_vectors={one["name"]: row for one, row in zip(every, rows, strict=False)}
    )


def of_new(
    graph: Graph, recipe: Recipe, items: pa.Array, settings: Settings
) -> tuple[Features | None, sparse.csr_array | None]:
    """Give other texts their part of `features`, and their `words`, like the graph's own."""
    words = TfIdf(*graph.vocabulary).apply(items.to_pylist()) if graph.vocabulary else None
    return (encode(recipe.encoder, items, settings)[0], words) if recipe.encoder else (words, None)
