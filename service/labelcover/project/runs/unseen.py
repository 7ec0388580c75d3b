"""Predicting items that a run's graph does not have."""

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from labelcover.features.embedding import Embedding
from labelcover.graph.core import Features, Graph
from labelcover.graph.search import UNREACHABLE
from labelcover.ingest import texts
from labelcover.ingest.formats.votes.submission import Submission, is_storable, text_of
from labelcover.ingest.recipe import Recipe
from labelcover.learning import unseen
from labelcover.learning.registry import DEFAULT_MODEL, MODELS
from labelcover.messages import brief, quoted
from labelcover.project.items import embeddings, graph_file, graphs
from labelcover.project.runs import predictions, runs
from labelcover.project.runs.predictions import Prediction
from labelcover.project.runs.tables import RunRow
from labelcover.runtime.errors import BadInput, Conflict, TooLarge
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import UnitOfWork

MOST_ITEMS = 10_000
_FIELDS = ("text", "features", "neighbours")


class Item(NamedTuple):
    text: str
    features: np.ndarray | None
    neighbours: np.ndarray | None


class _Files(NamedTuple):
    graph: Path
    embedding: Path
    model: Path
    predictions: Path


def predict(work: UnitOfWork, run: RunRow, given: list[Any]) -> list[Prediction]:
    predictions.require_succeeded(run, "run")
    if not MODELS[run.config.model].portable:
        raise Conflict(
            f"A run of `{run.config.model}` can predict only the nodes of its graph. Train "
            f"`{DEFAULT_MODEL}`, or PATCH the graph with these items and train again."
        )
    if run.recipe is None:
        raise Conflict("This run is from a release that did not keep what new items need. Train again.")
    if len(given) > MOST_ITEMS:
        raise TooLarge(f"`items` has {len(given):,}, past the limit of {MOST_ITEMS:,}. Send them in parts.")
    graph_path = graphs.path(work, run.graph_blob)
    graph, report, items = graph_file.read_graph(graph_path), Submission(), []
    for at, item in enumerate(given):
        with report.row(f"items[{at}]"):
            items.append(_checked(item, graph, run.recipe))
    report.refuse_bad_rows("Mend these items.")
    if not items:
        return []
    model, stored = predictions.path(work, run, runs.PORTABLE), predictions.path(work, run)
    files = _Files(graph_path, embeddings.path(work, run.graph_blob), model, stored)
    compute = work.compute_warm if run.recipe.text_column else work.compute
    rows, hops = compute(_predict, files, run.recipe, items, work.settings)
    return predictions.described(rows, run.classes, run.multi_label, [None] * len(items), hops)


def _checked(item: Any, graph: Graph, recipe: Recipe) -> Item:
    if not isinstance(item, dict):
        raise BadInput(f'{brief(item)} is not an item such as {{"text": "My card has not come"}}.')
    if unknown := [name for name in item if name not in _FIELDS]:
        raise BadInput(f"an item has no field {quoted(unknown)}. Its fields are {', '.join(_FIELDS)}.")
    text, row, linked = map(item.get, _FIELDS)
    own = graph.beside if recipe.text_column else graph.features
    if recipe.partial_features and text is None and row is None:
        if not linked:
            field = "text" if recipe.text_column else "features"
            raise BadInput(f"it needs `{field}`, or `neighbours` that lend it theirs.")
        own = None
    elif recipe.text_column and text is None and row is not None and graph.beside is None:
        own = graph.features  # A row that was embedded as the graph's texts were.
    elif recipe.text_column and not (isinstance(text, str) and text.strip() and is_storable(text)):
        raise BadInput(f"it needs a `text` that is not empty, and has {brief(text)}.")
    elif text is not None and not recipe.text_column:
        raise BadInput(
            "it has a `text`, but the graph was not made from texts. Send its "
            f"`{'neighbours' if own is None else 'features'}`."
        )
    if own is None and row is not None:
        raise BadInput("it has `features`, but the graph's nodes were given none. Leave them out.")
    if graph.features is None and not linked:
        raise BadInput("the graph has no features, so an item needs `neighbours`.")
    if not isinstance(linked, list | None):
        raise BadInput(f"`neighbours` is {brief(linked)}, not a list of node ids.")
    nodes = (
        None
        if linked is None
        else np.unique(graph.positions([text_of(id, "node") for id in linked], "neighbours"))
    )
    return Item(text or "", None if own is None else _row(row, own.shape[1]), nodes)


def _row(row: Any, width: int) -> np.ndarray:
    if not isinstance(row, list) or len(row) != width:
        has = f"{len(row):,}" if isinstance(row, list) else brief(row)
        raise BadInput(
            f"it needs `features`, a list of {width:,} numbers as the graph's nodes have, and has {has}."
        )
    if odd := [value for value in row if type(value) not in (int, float, bool) or not abs(value) < 3e38]:
        raise BadInput(f"`features` has {brief(odd[0])}, which is not a number that fits 32 bits.")
    return np.array(row, np.float32)


@lru_cache(maxsize=4)
def _opened(files: _Files) -> tuple[Graph, Embedding, dict, dict]:
    return (
        graph_file.read_graph(files.graph),
        embeddings.read(files.embedding),
        *map(arrays.read_arrays, files[2:]),
    )  # type: ignore[return-value]


def _predict(
    files: _Files, recipe: Recipe, items: list[Item], settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    graph, embedding, model, stored = _opened(files)
    linked, nearest = [item.neighbours for item in items], recipe.neighbours or unseen.NEAREST
    rows = np.empty((len(items), stored["probabilities"].shape[1]), np.float32)
    has_own = np.array([bool(item.text) or item.features is not None for item in items])
    for part in filter(len, (np.flatnonzero(has_own), np.flatnonzero(~has_own))):
        features = (
            _features(graph, recipe, [items[at] for at in part], settings) if has_own[part[0]] else None
        )
        rows[part] = unseen.predict(model, embedding, features, [linked[at] for at in part], nearest)
    known = (stored["hops"][[] if nodes is None else nodes] for nodes in linked)
    hops = [
        min((hop + 1 for hop in some.tolist() if hop != UNREACHABLE), default=UNREACHABLE) for some in known
    ]
    return rows, np.array(hops)


def _features(graph: Graph, recipe: Recipe, items: list[Item], settings: Settings) -> Features:
    written, ready = (
        [at for at, item in enumerate(items) if bool(item.text) == has] for has in (True, False)
    )
    parts = [sparse.csr_array(np.array([items[at].features for at in ready]))] if ready else []
    if written:
        beside = None if graph.beside is None else np.array([items[at].features for at in written])
        parts.append(
            sparse.csr_array(
                texts.of_new(graph, recipe, [items[at].text for at in written], settings, beside)
            )
        )
    rows = sparse.vstack(parts, format="csr")[np.argsort(ready + written)]
    return rows.toarray() if isinstance(graph.features, np.ndarray) else rows
