"""Predicting items that a run's graph does not have."""

from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from labelcover.features.embedding import Embedding
from labelcover.graph.core import Graph
from labelcover.graph.search import UNREACHABLE
from labelcover.ingest.formats.tables.values import from_values
from labelcover.ingest.formats.votes.submission import Submission, is_storable, text_of
from labelcover.ingest.recipe import Recipe
from labelcover.ingest.unseen import check, own_names
from labelcover.learning.registry import DEFAULT_MODEL
from labelcover.messages import Message
from labelcover.project.items import embeddings, graph_file, graphs
from labelcover.project.runs import bundle, predictions, runs
from labelcover.project.runs.bundle import Bundle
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


class Stored(NamedTuple):
    """A run, in a form that a child process can open."""

    graph: Path
    predictions: Path
    portable: tuple[Path, Path] | None
    recipe: Recipe
    classes: list[str]
    multi_label: bool

    @classmethod
    def of(cls, work: UnitOfWork, run: RunRow) -> "Stored":
        found = predictions.path(work, run)
        portable = (
            (predictions.path(work, run, runs.PORTABLE), embedding_of(work, run)[1]) if run.portable else None
        )
        return cls(
            graphs.path(work, run.graph_blob), found, portable, run.recipe, run.classes, run.multi_label
        )

    def opened(self) -> Bundle:
        rows = arrays.read_arrays(self.predictions)["probabilities"]
        graph, portable = _opened(self.graph, self.portable)
        return Bundle(graph, self.recipe, self.classes, self.multi_label, rows, portable)


@lru_cache(maxsize=4)
def _opened(graph: Path, portable: tuple[Path, Path] | None) -> tuple[Graph, tuple[dict, Embedding] | None]:
    return graph_file.read_graph(graph), portable and (
        arrays.read_arrays(portable[0]),
        embeddings.read(portable[1]),
    )


def as_bundle(work: UnitOfWork, run: RunRow) -> Path:
    """Give a file that lasts as long as the work."""
    work.compute(_write_bundle, file := work.scratch(), Stored.of(work, run))
    return file


def _write_bundle(file: Path, run: Stored) -> None:
    bundle.write(file, run.opened())


def require_portable(run: RunRow) -> None:
    predictions.require_succeeded(run, "run")
    if not run.portable:
        raise Conflict("run_not_portable", model=DEFAULT_MODEL)


def predict(work: UnitOfWork, run: RunRow, given: list[Any]) -> list[Prediction]:
    require_portable(run)
    if len(given) > MOST_ITEMS:
        raise TooLarge("too_many_items", count=len(given), most=MOST_ITEMS)
    graph, report, items = graphs.load(work, run.graph_blob), Submission(), []
    for at, item in enumerate(given):
        with report.row(f"items[{at}]"):
            items.append(_checked(item, graph, run.recipe))
    report.refuse_bad_rows(Message("mend_rows"))
    if not items:
        return []
    compute = work.compute_warm if run.recipe.text_columns else work.compute
    rows, hops = compute(_predict, Stored.of(work, run), items, work.settings)
    return predictions.of_probabilities(rows, run.classes, run.multi_label, [None] * len(items), hops)


def embedding_of(work: UnitOfWork, run: RunRow) -> tuple[str, Path]:
    """Give the name and the path of a portable run's embedding."""
    model = arrays.read_arrays(predictions.path(work, run, runs.PORTABLE))
    return embeddings.of_version(work, run.graph_blob, int(model["embedding_version"][0]))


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
        data = data or None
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


def _predict(run: Stored, items: list[Item], settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    model, rows = run.opened(), np.empty((len(items), len(run.classes)), np.float32)
    alike = defaultdict(list)
    for at, item in enumerate(items):
        alike[item.text is None, item.data is None, item.features is None].append(at)
    for part in alike.values():
        rows[part] = _of_alike(model, [items[at] for at in part], settings)
    theirs = arrays.read_arrays(run.predictions)["hops"]
    known = (theirs[[] if item.neighbours is None else item.neighbours] for item in items)
    hops = [
        min((hop + 1 for hop in some.tolist() if hop != UNREACHABLE), default=UNREACHABLE) for some in known
    ]
    return rows, np.array(hops)


def _of_alike(model: Bundle, items: list[Item], settings: Settings) -> np.ndarray:
    """The items have the same fields."""
    written = None if items[0].text is None else [str(item.text) for item in items]
    rows = None if items[0].features is None else np.array([item.features for item in items])
    cells = [item.data for item in items if item.data is not None]
    names = [*model.recipe.text_columns, *model.recipe.feature_columns]
    data = {name: from_values([row.get(name) for row in cells]) for name in names} if cells else None
    return model.predict(len(items), written, rows, data, [item.neighbours for item in items], settings)
