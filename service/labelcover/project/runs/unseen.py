"""Predicting items that a run's graph does not have."""

from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from labelcover.features.embedding import Embedding
from labelcover.graph.core import Graph, Traits
from labelcover.graph.search import UNREACHABLE
from labelcover.ingest.formats.tables.values import from_values
from labelcover.ingest.formats.votes.submission import Submission, is_storable, text_of
from labelcover.ingest.recipe import Recipe
from labelcover.ingest.unseen import check, linked, own_names, traits_of
from labelcover.learning import unseen
from labelcover.learning.registry import DEFAULT_MODEL
from labelcover.messages import Message
from labelcover.project.items import embeddings, graph_file, graphs
from labelcover.project.runs import predictions, runs
from labelcover.project.runs.predictions import Prediction
from labelcover.project.runs.tables import RunRow
from labelcover.runtime.errors import BadInput, Conflict, TooLarge
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import UnitOfWork

MOST_ITEMS = 10_000
_FIELDS = ("text", "data", "features", "neighbours")


class Item(NamedTuple):
    text: str | None
    data: dict[str, Any] | None
    features: np.ndarray | None
    neighbours: np.ndarray | None


class _Files(NamedTuple):
    graph: Path
    embedding: Path
    model: Path
    predictions: Path


def predict(work: UnitOfWork, run: RunRow, given: list[Any]) -> list[Prediction]:
    predictions.require_succeeded(run, "run")
    if not run.portable:
        raise Conflict("run_not_portable", model=DEFAULT_MODEL)
    if len(given) > MOST_ITEMS:
        raise TooLarge("too_many_items", count=len(given), most=MOST_ITEMS)
    graph_path = graphs.path(work, run.graph_blob)
    graph, report, items = graph_file.read_graph(graph_path), Submission(), []
    for at, item in enumerate(given):
        with report.row(f"items[{at}]"):
            items.append(_checked(item, graph, run.recipe))
    report.refuse_bad_rows(Message("mend_rows"))
    if not items:
        return []
    model, stored = predictions.path(work, run, runs.PORTABLE), predictions.path(work, run)
    version = int(arrays.read_arrays(model)["embedding_version"][0])
    files = _Files(graph_path, embeddings.path_of_version(work, run.graph_blob, version), model, stored)
    compute = work.compute_warm if run.recipe.text_columns else work.compute
    rows, hops = compute(_predict, files, run.recipe, items, work.settings)
    return predictions.of_probabilities(rows, run.classes, run.multi_label, [None] * len(items), hops)


def _checked(item: Any, graph: Graph, recipe: Recipe) -> Item:
    if not isinstance(item, dict):
        raise BadInput("item_not_object", value=item)
    if unknown := [name for name in item if name not in _FIELDS]:
        raise BadInput("unknown_item_field", names=unknown, fields=_FIELDS)
    text, data, row, named = map(item.get, _FIELDS)
    if data is not None:
        if not isinstance(data, dict):
            raise BadInput("item_data_not_object", value=data)
        data = dict(zip(own_names(recipe, data).values(), data.values(), strict=True))
        if text is None and recipe.text_column and not recipe.feature_columns:
            text = data.get(recipe.text_column)
            text = str(text) if isinstance(text, int | float) else text
    if not isinstance(row, list | None):
        raise BadInput("item_field_not_list", field="features", value=row)
    if not isinstance(named, list | None):
        raise BadInput("item_field_not_list", field="neighbours", value=named)
    check(graph, recipe, text is not None, data is not None, None if row is None else len(row), bool(named))
    if text is not None and not (isinstance(text, str) and text.strip() and is_storable(text)):
        raise BadInput("item_needs_text")
    for value in row or ():
        if type(value) not in (int, float, bool) or not abs(value) < 3e38:
            raise BadInput("item_feature_not_number", value=value)
    nodes = np.unique(graph.positions([text_of(id, "node") for id in named or ()], "neighbours"))
    return Item(
        text, data, None if row is None else np.array(row, np.float32), None if named is None else nodes
    )


@lru_cache(maxsize=4)
def _opened(files: _Files) -> tuple[Graph, Embedding, dict, dict]:
    model, stored = arrays.read_arrays(files.model), arrays.read_arrays(files.predictions)
    return graph_file.read_graph(files.graph), embeddings.read(files.embedding), model, stored


def _predict(
    files: _Files, recipe: Recipe, items: list[Item], settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    graph, embedding, model, stored = _opened(files)
    named, nearest = [item.neighbours for item in items], recipe.neighbours or unseen.NEAREST
    rows = np.empty((len(items), stored["probabilities"].shape[1]), np.float32)
    alike = defaultdict(list)
    for at, item in enumerate(items):
        alike[item.text is None, item.data is None, item.features is None].append(at)
    for part in alike.values():
        traits = _traits(graph, recipe, [items[at] for at in part], settings)
        around = linked(graph, recipe, traits, [named[at] for at in part])
        rows[part] = unseen.predict(model, embedding, traits, around, nearest)
    known = (stored["hops"][[] if nodes is None else nodes] for nodes in named)
    hops = [
        min((hop + 1 for hop in some.tolist() if hop != UNREACHABLE), default=UNREACHABLE) for some in known
    ]
    return rows, np.array(hops)


def _traits(graph: Graph, recipe: Recipe, items: list[Item], settings: Settings) -> Traits | None:
    """The items have the same fields."""
    written = None if items[0].text is None else [str(item.text) for item in items]
    rows = None if items[0].features is None else np.array([item.features for item in items])
    cells = [item.data for item in items if item.data is not None]
    names = [*recipe.text_columns, *recipe.feature_columns]
    data = {name: from_values([row.get(name) for row in cells]) for name in names} if cells else None
    return traits_of(graph, recipe, len(items), written, rows, data, settings)
