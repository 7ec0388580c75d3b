"""Features from a column of texts: for a graph's own nodes, and alike for items that come later."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from labelcover.features.encoder import encode
from labelcover.features.text import TfIdf, tf_idf
from labelcover.graph.core import Features, Graph, Traits
from labelcover.ingest.linking import Earlier, are_blank, texts
from labelcover.ingest.recipe import Recipe
from labelcover.labels.classes import Class
from labelcover.labels.state import LabelState
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput
from labelcover.runtime.progress import Progress, silent
from labelcover.runtime.settings import Settings

EXTRA_LENGTH = 0.5
"""The usual length of the features beside an encoded text, whose own row has the length 1."""
MOST_DEVIATIONS = 4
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
    """`graph.features` are those that were sent beside the texts, if any."""
    column = texts(graph, str(recipe.text_column)).combine_chunks()
    is_empty = are_blank(graph, str(recipe.text_column))
    no_words = BadInput("text_column_without_words", column=recipe.text_column)
    if is_empty.all():
        raise no_words
    words, vocabulary = tf_idf(column.to_pylist(), settings.max_feature_width) or (None, None)
    graph = replace(graph, vocabulary=vocabulary)
    if recipe.encoder:
        made = _encoded(replace(graph, words=words), column, recipe, earlier, settings, progress)
    elif vocabulary:
        made = Featured(replace(graph, features=words))
        made.warnings.append(Message("texts_became_tf_idf"))
    else:
        raise no_words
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
        known = texts(earlier.graph, str(earlier.recipe.text_column)).combine_chunks()
        rows = pc.index_in(column, known).fill_null(-1).to_numpy()
        vectors, new = _text_part(earlier.graph, rows), np.flatnonzero(rows < 0)
        is_cut = np.zeros(0, bool)
        if len(new):
            vectors[new], is_cut = encode(recipe.encoder, column.take(new), settings, progress)
    else:
        new, (vectors, is_cut) = np.arange(graph.n), encode(recipe.encoder, column, settings, progress)
    made = Featured(
        replace(
            graph, features=_joined(vectors, graph.features, graph.features), extra_features=graph.features
        )
    )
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


def _joined(vectors: np.ndarray, rows: Features | None, extra: Features | None) -> Features:
    """`rows` are scaled as the graph's own `extra`, so that no unit of measurement swamps the texts."""
    if extra is None:
        return vectors
    if isinstance(extra, sparse.csr_array):
        given = sparse.csr_array((len(vectors), extra.shape[1]) if rows is None else rows, dtype=np.float32)
        lengths = np.maximum(sparse.linalg.norm(given, axis=1), 1e-30)
        scaled = sparse.diags_array(EXTRA_LENGTH / lengths) @ given
        return sparse.hstack([sparse.csr_array(vectors), scaled], format="csr", dtype=np.float32)
    mean, spread = extra.mean(axis=0, dtype=float), extra.std(axis=0, dtype=float)
    standard = (np.tile(mean, (len(vectors), 1)) if rows is None else rows) - mean
    standard = np.clip(standard / np.where(spread > 0, spread, np.inf), -MOST_DEVIATIONS, MOST_DEVIATIONS)
    return np.hstack([vectors, standard * EXTRA_LENGTH / extra.shape[1] ** 0.5], dtype=np.float32)


def class_vectors(graph: Graph, recipe: Recipe, items: Sequence[Class], settings: Settings) -> np.ndarray:
    """A row of features for each class, from its name and its description."""
    phrases = [": ".join(filter(None, [one["name"].replace("_", " "), one["description"]])) for one in items]
    rows = of_new(graph, recipe, phrases, settings).features
    return rows if isinstance(rows, np.ndarray) else rows.toarray()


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
    graph: Graph, recipe: Recipe, items: Sequence[str], settings: Settings, extra: np.ndarray | None = None
) -> Traits:
    """Rows like the graph's own for other texts. Without `extra`, those features are taken as average."""
    words = TfIdf(*graph.vocabulary).apply(items) if graph.vocabulary else None
    if not recipe.encoder:
        assert words is not None
        return Traits(words)
    vectors = encode(recipe.encoder, pa.array(items, pa.large_string()), settings)[0]
    return Traits(_joined(vectors, extra, graph.extra_features), words, extra)


def sent_features(graph: Graph, recipe: Recipe) -> Features | None:
    """Give the features that the user sent, as opposed to those that were made of texts."""
    return graph.extra_features if recipe.text_column else graph.features


def check_new_item(
    graph: Graph, recipe: Recipe, has_text: bool, width: int | None, has_neighbours: bool
) -> None:
    """Refuse an item to predict, with a row of features of this `width`, that is unlike the graph's nodes."""
    sent = sent_features(graph, recipe)
    if not has_text and width is None and (recipe.partial_features or graph.features is None):
        if not has_neighbours:
            raise BadInput("item_is_empty")
        return
    if has_text and not recipe.text_column:
        raise BadInput("item_has_text")
    if recipe.text_column and not has_text:
        if width is None or sent is not None:
            raise BadInput("item_needs_text")
        sent = graph.features  # Its row was embedded as the graph's texts were.
    if sent is None and width is not None:
        raise BadInput("item_has_features")
    if sent is not None and width != sent.shape[1]:
        raise BadInput("item_of_other_width", width=width or 0, graph_width=sent.shape[1])
