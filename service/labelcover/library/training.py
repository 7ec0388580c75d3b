"""`labelcover.train`: a model and its predictions, with no server."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from labelcover.features.embedding import Embedding, embed
from labelcover.graph.core import Features
from labelcover.ingest.texts import of_new
from labelcover.labels import sets
from labelcover.learning import unseen
from labelcover.learning.answers import answers
from labelcover.learning.config import resolve
from labelcover.learning.learner import TrainingSet
from labelcover.learning.names import stacked
from labelcover.learning.registry import DEFAULT_MODEL, MODELS
from labelcover.library import arguments
from labelcover.library.reading import Given, Inputs, finite, matrix_of, read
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
    warnings: list[str]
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
            raise BadInput(f"Only the model `{DEFAULT_MODEL}` can predict items that are not in its graph.")
        given, rows = self._given, self._rows(texts, features)
        linked: list[np.ndarray | None] = [None] * (0 if rows is None else rows.shape[0])
        if neighbours is not None:
            lists = [None if one is None else arguments.listed("neighbours", one) for one in neighbours]
            if rows is not None and len(lists) != len(linked):
                raise BadInput(f"`neighbours` needs a list for each of the {len(linked):,} items.")
            find = partial(given.graph.positions, field="neighbours")
            linked = [None if one is None else find(list(map(given.id, one))) for one in lists]
        classes, nearest = self.predictions.classes, given.recipe.neighbours or unseen.NEAREST
        found = (
            unseen.predict(*self._portable, rows, linked, nearest) if linked else np.empty((0, len(classes)))
        )
        return _predictions(list(range(len(linked))), found, classes, self._multi_label)

    def _rows(self, texts: Iterable[str] | None, features: Any) -> Features | None:
        graph, recipe = self._given.graph, self._given.recipe
        if recipe.partial_features and texts is None and features is None:
            return None
        own = graph.beside if recipe.text_column else graph.features
        for name, has, needs in (("texts", texts, recipe.text_column), ("features", features, own)):
            if (has is None) != (needs is None):
                raise BadInput(
                    f"The graph's nodes were given {'no ' * (needs is None)}`{name}`, so new items "
                    f"{'cannot have' if needs is None else 'need'} them."
                )
        rows = None if own is None else finite(matrix_of(features, "`features`"))
        if rows is not None and own is not None and rows.shape[1] != own.shape[1]:
            raise BadInput(
                f"`features` has {rows.shape[1]:,} columns, but the graph's have {own.shape[1]:,}."
            )
        if texts is None:
            return rows
        items = [texts] if isinstance(texts, str) else list(texts)
        if empty := [at for at, text in enumerate(items) if not (isinstance(text, str) and text.strip())]:
            raise BadInput(f"`texts[{empty[0]}]` is empty, or no text.")
        if rows is not None and rows.shape[0] != len(items):
            raise BadInput(f"`features` needs one row for each of the {len(items):,} texts.")
        beside = rows if rows is None or isinstance(rows, np.ndarray) else rows.toarray()
        return of_new(graph, recipe, items, Settings.from_env(), beside) if items else np.empty((0, 0))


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
    inputs = Inputs(
        features, texts, text_column, id_column, encoder, two_mode, weight_column, partial_features
    )
    given = read(graph, inputs, labels)
    state, own = arguments.state_of(given, labels, classes, None)
    if state.listed and not MODELS[config.model].reads_names:
        raise BadInput(f"`classes` go with the model `{DEFAULT_MODEL}` only. Use that, or leave them out.")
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
