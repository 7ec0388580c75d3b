"""`labelcover.train`: a model and its predictions, with no server."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from labelcover.features.embedding import Embedding, embed
from labelcover.graph.core import Traits
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.texts import check_new_item, of_new
from labelcover.labels import sets
from labelcover.learning import unseen
from labelcover.learning.answers import answers
from labelcover.learning.config import resolve
from labelcover.learning.learner import TrainingSet
from labelcover.learning.names import stacked
from labelcover.learning.registry import DEFAULT_MODEL, MODELS
from labelcover.library import arguments
from labelcover.library.reading import Given, finite, matrix_of, read
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings


@dataclass(frozen=True, eq=False)
class Predictions:
    nodes: list[Any]
    """As the graph knows them, in its order. New items are numbered from 0."""
    labels: list[Any]
    """Each one's class or, where a node may have several, its list of classes."""
    confidence: np.ndarray
    """The chance that each whole label is right."""
    classes: list[Any]
    probabilities: np.ndarray
    """(nodes, classes)."""

    def as_dict(self) -> dict[Any, Any]:
        """Each node's label."""
        return dict(zip(self.nodes, self.labels, strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Made by `train`."""

    predictions: Predictions
    """For the graph's own nodes, the labelled ones among them."""
    losses: list[float]
    warnings: list[Message]
    """Sentences: each is a `str` that also has its `code` and its `values`."""
    _given: Given
    _multi_label: bool
    _portable: tuple[dict[str, np.ndarray], Embedding] | None

    def predict(
        self,
        texts: Iterable[str] | None = None,
        *,
        features: Any = None,
        neighbours: Iterable[Iterable[Any] | None] | None = None,
    ) -> Predictions:
        """For new items, each with what the graph's nodes have: a text, a row of features, or both.

        `neighbours` has a list of the graph's nodes for each item. An item without one is linked to the nodes
        that are most like it. After `partial_features`, `neighbours` alone will do. With no arguments, this
        gives `predictions`.
        """
        if texts is None and features is None and neighbours is None:
            return self.predictions
        if self._portable is None:
            raise BadInput("model_not_portable", model=DEFAULT_MODEL)
        given, rows = self._given, self._rows(texts, features, neighbours is not None)
        linked: list[np.ndarray | None] = [None] * (0 if rows is None else rows.features.shape[0])
        if neighbours is not None:
            lists = [None if one is None else arguments.listed("neighbours", one) for one in neighbours]
            if rows is not None and len(lists) != len(linked):
                raise BadInput("neighbours_of_other_length", count=len(linked))
            find = partial(given.graph.positions, field="neighbours")
            linked = [None if one is None else find(list(map(given.id, one))) for one in lists]
        classes, nearest = self.predictions.classes, given.recipe.neighbours or unseen.NEAREST
        found = (
            unseen.predict(*self._portable, rows, linked, nearest) if linked else np.empty((0, len(classes)))
        )
        return _predictions(list(range(len(linked))), found, classes, self._multi_label)

    def _rows(self, texts: Iterable[str] | None, features: Any, has_neighbours: bool) -> Traits | None:
        graph, recipe = self._given.graph, self._given.recipe
        rows = None if features is None else finite(matrix_of(features))
        check_new_item(
            graph, recipe, texts is not None, None if rows is None else rows.shape[1], has_neighbours
        )
        if texts is None:
            return None if rows is None else Traits(rows)
        items = [texts] if isinstance(texts, str) else list(texts)
        for at, text in enumerate(items):
            if not (isinstance(text, str) and text.strip()):
                raise BadInput("new_text_empty", index=at)
        if rows is not None and rows.shape[0] != len(items):
            raise BadInput("features_unlike_texts", count=len(items))
        extra = rows if rows is None or isinstance(rows, np.ndarray) else rows.toarray()
        return of_new(graph, recipe, items, Settings.from_env(), extra) if items else Traits(np.empty((0, 0)))


def train(
    graph: Any,
    labels: Any = None,
    *,
    features: Any = None,
    texts: Iterable[str] | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    encoder: str | None = None,
    classes: Iterable[str] | Mapping[str, str] = (),
    two_mode: bool | None = None,
    weight_column: Any = None,
    partial_features: bool = False,
    **settings: Any,
) -> Model:
    """Train on `labels`, and predict every node. It needs the `train` extra.

    The graph and the keywords are as for `recommend`. With an `encoder` and `classes`, no labels are needed.
    `settings` are those of POST /train, such as `model` and `seed`. Bad input raises `ValueError`.

    >>> edges = [("a", "b"), ("b", "c"), ("x", "y"), ("y", "z")]
    >>> train(edges, {"a": "fruit", "z": "bird"}).predictions.as_dict()["c"]
    'fruit'
    """
    config = resolve(**settings)
    try:
        from labelcover.learning.train import train as fit
    except ImportError as error:
        raise ImportError(f"Training needs labelcover's `train` extra. ({error})") from error
    reading = ReadOptions(
        text_column=text_column,
        id_column=id_column,
        encoder=encoder,
        two_mode=two_mode,
        partial_features=partial_features,
    )
    given = read(graph, labels, features, texts, weight_column, reading)
    state, own = arguments.state_of(given, labels, classes, None)
    if state.listed and not MODELS[config.model].reads_names:
        raise BadInput("classes_need_other_model", model=DEFAULT_MODEL)
    names = sorted({*state.names, *state.listed})
    places, members = np.searchsorted(names, state.names), None
    if state.members is not None:
        members = np.zeros((len(state.nodes), len(names)), bool)
        members[:, places] = state.members
    vectors = stacked(state.name_vectors, names)
    embedding = cache(partial(embed, given.graph))
    first = np.append(places, 0)[state.classes]  # A node may have no class, which is -1.
    trained = fit(
        TrainingSet(given.graph, state.nodes, first, len(names), embedding, vectors, members), config
    )

    nodes, rows = given.subjects, trained.probabilities[given.graph.find(given.subjects)]
    found = _predictions(
        [given.nodes[id] for id in nodes], rows, [own[name] for name in names], members is not None
    )
    portable = None if trained.portable is None else (trained.portable, embedding())
    return Model(found, trained.losses, given.warnings, given, members is not None, portable)


def _predictions(nodes: list[Any], rows: np.ndarray, classes: list[Any], multi_label: bool) -> Predictions:
    own = {str(name): name for name in classes}
    found = answers(rows, list(own), multi_label)
    names = [found.labels[code] for code in found.codes.tolist()]
    labels = [[own[one] for one in sets.split(name)] if multi_label else own[name] for name in names]
    return Predictions(nodes, labels, found.confidence, classes, rows)
