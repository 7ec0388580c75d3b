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
from labelcover.graph.core import Features, Graph
from labelcover.ingest.formats.ids import some
from labelcover.ingest.linking import Earlier, texts
from labelcover.ingest.recipe import Recipe
from labelcover.labels.classes import Class
from labelcover.labels.state import LabelState
from labelcover.messages import quoted
from labelcover.runtime.errors import BadInput, Conflict
from labelcover.runtime.progress import Progress, silent
from labelcover.runtime.settings import Settings

BESIDE_LENGTH = 0.5
"""The usual length of the features beside an encoded text, whose own row has the length 1."""
MOST_DEVIATIONS = 4


@dataclass
class Featured:
    graph: Graph
    read_as: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def column_named(graph: Graph, column: str) -> str:
    names = graph.data_columns
    name = column if column in names else next((n for n in names if n.lower() == column.lower()), None)
    if name is None:
        raise BadInput(
            f"`text_column` is {column!r}, but the nodes have {quoted(names, 20) or 'no data'}. "
            "Send `nodes`, a table with that column."
        )
    return name


def featured(
    graph: Graph, recipe: Recipe, earlier: Earlier | None, settings: Settings, progress: Progress = silent
) -> Featured:
    """`graph.features` are those that were sent beside the texts, if any."""
    column = texts(graph, str(recipe.text_column)).combine_chunks()
    is_empty = pc.equal(pc.utf8_trim_whitespace(column), "").to_numpy(zero_copy_only=False)
    no_words = BadInput(
        f"The column {recipe.text_column!r} has no words. Set `text_column` to a column of text."
    )
    if is_empty.all():
        raise no_words
    if recipe.encoder:
        made = _encoded(graph, column, recipe, earlier, settings, progress)
    elif fitted := tf_idf(column.to_pylist(), settings.max_feature_width):
        made = Featured(replace(graph, features=fitted[0], **fitted[1]._asdict()))
        made.warnings.append(
            "The texts became TF-IDF features, which know only exact words. A sentence encoder usually gets "
            "many more right from the same labels: set `encoder` to `default`, or to `multilingual`."
        )
    else:
        raise no_words
    if graph.featureless is not None:
        is_empty[graph.featureless] = False
    if len(rows := np.flatnonzero(is_empty[graph.upload_order])):
        ids = graph.names(graph.upload_order[rows[:5]])
        named = ", ".join(f"{quoted([id])} (row {row + 1:,})" for id, row in zip(ids, rows, strict=False))
        made.warnings.append(
            f"{len(rows):,} nodes have an empty text, such as {named}. `soft_cover` picks them last."
        )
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
        replace(graph, features=_joined(vectors, graph.features, graph.features), beside=graph.features)
    )
    made.read_as["encoder"] = recipe.encoder._asdict() | {"texts": len(new), "truncated": int(is_cut.sum())}
    if is_cut.any():
        made.warnings.append(
            f"{is_cut.sum():,} texts are longer than the encoder reads, and were cut short, such as those of "
            f"{some(graph.ids.take(new[is_cut]))}. If their ends matter, split them."
        )
    return made


def _text_part(graph: Graph, rows: np.ndarray) -> np.ndarray:
    assert graph.features is not None
    width = graph.features.shape[1] - (0 if graph.beside is None else graph.beside.shape[1])
    part = graph.features[rows][:, :width]
    return part if isinstance(part, np.ndarray) else part.toarray()


def _joined(vectors: np.ndarray, rows: Features | None, beside: Features | None) -> Features:
    """`rows` are scaled as the graph's own `beside`, so that no unit of measurement swamps the texts."""
    if beside is None:
        return vectors
    if isinstance(beside, sparse.csr_array):
        given = sparse.csr_array((len(vectors), beside.shape[1]) if rows is None else rows, dtype=np.float32)
        lengths = np.maximum(sparse.linalg.norm(given, axis=1), 1e-30)
        scaled = sparse.diags_array(BESIDE_LENGTH / lengths) @ given
        return sparse.hstack([sparse.csr_array(vectors), scaled], format="csr", dtype=np.float32)
    mean, spread = beside.mean(axis=0, dtype=float), beside.std(axis=0, dtype=float)
    standard = (np.tile(mean, (len(vectors), 1)) if rows is None else rows) - mean
    standard = np.clip(standard / np.where(spread > 0, spread, np.inf), -MOST_DEVIATIONS, MOST_DEVIATIONS)
    return np.hstack([vectors, standard * BESIDE_LENGTH / beside.shape[1] ** 0.5], dtype=np.float32)


def class_vectors(graph: Graph, recipe: Recipe, items: Sequence[Class], settings: Settings) -> np.ndarray:
    """A row of features for each class, from its name and its description."""
    phrases = [": ".join(filter(None, [one["name"].replace("_", " "), one["description"]])) for one in items]
    rows = of_new(graph, recipe, phrases, settings)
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
        raise BadInput("Class names guide the picks only with an `encoder`. Set one, or leave out `classes`.")
    every = [*items, *([Class(name=wanted, description="")] if wanted and wanted not in listed else [])]
    rows = class_vectors(graph, recipe, every, settings) if every and recipe.encoder else ()
    return replace(
        state, listed=listed, name_vectors={one["name"]: row for one, row in zip(every, rows, strict=False)}
    )


def of_new(
    graph: Graph, recipe: Recipe, items: Sequence[str], settings: Settings, beside: np.ndarray | None = None
) -> Features:
    """Rows like the graph's own for other texts. Without `beside`, those features are taken as average."""
    if recipe.encoder:
        return _joined(
            encode(recipe.encoder, pa.array(items, pa.large_string()), settings)[0], beside, graph.beside
        )
    if graph.terms is None or graph.idf is None:
        raise Conflict(
            "This version of the graph did not keep the words of its TF-IDF, so it cannot read a new text. "
            "PATCH the graph with its `text_column`, or better with an `encoder`, and train again."
        )
    return TfIdf(graph.terms, graph.idf).apply(items)
