"""`labelcover.train`: a model and its predictions, with no server."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from labelcover.features.embedding import embed
from labelcover.graph.cells import as_texts
from labelcover.ingest.feature_columns import read_as as columns_as_read
from labelcover.ingest.recipe import Recipe
from labelcover.ingest.traits import sent_features
from labelcover.ingest.unseen import check, learnt_columns
from labelcover.labels import sets
from labelcover.labels.state import LabelState
from labelcover.learning.answers import answers
from labelcover.learning.config import Config, resolve
from labelcover.learning.learner import TrainingSet
from labelcover.learning.names import stacked
from labelcover.learning.registry import DEFAULT_MODEL, MODELS
from labelcover.learning.trust import PlacedGuesses
from labelcover.library import arguments, tables
from labelcover.library.graphs import is_frame
from labelcover.library.reading import Given, finite, matrix_of, options_in, read
from labelcover.messages import Message
from labelcover.project.runs import bundle
from labelcover.project.runs.bundle import Bundle
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings


@dataclass(frozen=True, eq=False)
class Predictions:
    nodes: list[Any]
    """As the graph knows them, in its order. New items have their frame's index, or count from 0."""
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
    """Made by `train`, or by `load`."""

    predictions: Predictions
    """For the graph's own nodes, the labelled ones among them."""
    losses: list[float]
    warnings: list[Message]
    """Sentences: each is a `str` that also has its `code` and its `values`."""
    _given: Given
    _bundle: Bundle

    @property
    def read_as(self) -> dict[str, Any]:
        """What was assumed. Its `columns` say how each column of a table was read, or why it was left out."""
        return self._given.read_as

    def predict(
        self,
        texts: Any = None,
        *,
        features: Any = None,
        neighbours: Iterable[Iterable[Any] | None] | None = None,
    ) -> Predictions:
        """For new items, each with what the graph's nodes have: a text, a row of features, or both.

        In place of `texts` may stand a data frame like the one that was trained on, or an array of features.

        `neighbours` has a list of the graph's nodes for each item. An item without one is linked to the nodes
        that are most like it. After `partial_features`, `neighbours` alone will do. With no arguments, this
        gives `predictions`.
        """
        if texts is None and features is None and neighbours is None:
            return self.predictions
        if self._bundle.portable is None:
            raise BadInput("model_not_portable", model=DEFAULT_MODEL)
        given, graph, recipe = self._given, self._given.graph, self._given.recipe
        frame, texts, features = self._sorted(texts, features)
        rows = None if features is None else finite(matrix_of(features))
        data = None if frame is None else _columns(frame, recipe, recipe.text_columns[: texts is not None])
        if data and recipe.text_column in data and texts is None and not recipe.feature_columns:
            texts = as_texts(data[recipe.text_column]).to_pylist()
        width = None if rows is None else rows.shape[1]
        check(graph, recipe, texts is not None, data is not None, width, neighbours is not None)
        written = None if texts is None else _written(texts)
        lists = [
            None if one is None else arguments.listed("neighbours", one)
            for one in (() if neighbours is None else neighbours)
        ]
        counts = [np.shape(one)[0] for one in (frame, rows) if one is not None]
        count = len(written) if written is not None else next(iter(counts), len(lists))
        if set(counts) - {count}:
            raise BadInput("features_unlike_texts", count=count)
        if neighbours is not None and len(lists) != count:
            raise BadInput("neighbours_of_other_length", count=count)
        find = partial(graph.positions, field="neighbours")
        named = [None if one is None else find(list(map(given.id, one))) for one in lists or [None] * count]
        found = self._bundle.predict(count, written, rows, data, named, Settings.from_env())
        return predictions_of(self._bundle, list(range(count) if frame is None else frame.index), found)

    def save(self, path: str | PathLike[str]) -> None:
        """Write it as one zip file for `load`. That has the nodes' ids and features, but not their cells."""
        given = self._given
        graph = replace(given.graph, listed=given.graph.find(list(given.nodes)))
        bundle.write(Path(path), replace(self._bundle, graph=graph, names=list(given.nodes.values())))

    def _sorted(self, first: Any, features: Any) -> tuple[Any, Any, Any]:
        """Tell which of the arguments are a frame of columns, texts, and features."""
        recipe = self._given.recipe
        has_columns = recipe.text_column or recipe.feature_columns
        if is_frame(first) and has_columns:
            return first, None, features
        if is_frame(features) and recipe.feature_columns and sent_features(self._given.graph, recipe) is None:
            return features, first, None
        if features is None and getattr(first, "ndim", 1) == 2:
            return None, None, first
        return None, first, features


def _columns(frame: Any, recipe: Recipe, given: Sequence[str]) -> dict[str, pa.Array]:
    names = list(map(str, frame.columns))
    own = {names[at]: name for name, at in learnt_columns(recipe, names, "The data frame", given).items()}
    return {own[name]: cells for name, cells in tables.as_arrow(frame, own).items() if name in own}


def _written(texts: Iterable[str]) -> list[str]:
    items = [texts] if isinstance(texts, str) else list(texts)
    for at, text in enumerate(items):
        if not (isinstance(text, str) and text.strip()):
            raise BadInput("new_text_empty", index=at)
    return items


def train(
    graph: Any,
    labels: Any = None,
    *,
    guesses: Any = None,
    features: Any = None,
    texts: Iterable[str] | None = None,
    text_column: str | None = None,
    feature_columns: Iterable[str] | None = None,
    id_column: str | None = None,
    encoder: str | None = None,
    classes: Iterable[str] | Mapping[str, str] = (),
    two_mode: bool | None = None,
    weight_column: Any = None,
    directed: bool | None = None,
    partial_features: bool = False,
    **settings: Any,
) -> Model:
    """Train on `labels`, and predict every node. It needs the `train` extra.

    `labels` is a dict or a Series from node to class, or the name of a column. The graph and the keywords are
    as for `recommend`. With `guesses`, or with an `encoder` and `classes`, no labels are needed.
    `settings` are those of POST /train, such as `model` and `seed`. Bad input raises `ValueError`.

    >>> edges = [("a", "b"), ("b", "c"), ("x", "y"), ("y", "z")]
    >>> train(edges, {"a": "fruit", "z": "bird"}).predictions.as_dict()["c"]
    'fruit'
    """
    reading = options_in(locals())
    config = resolve(**settings)
    given = read(graph, labels, features, texts, reading)
    return fitted(given, *arguments.state_of(given, labels, classes, None, guesses), config)


def fitted(given: Given, state: LabelState, own: Mapping[str, Any], config: Config) -> Model:
    """`own` has what the caller knows each class as, where that is not its text."""
    try:
        from labelcover.learning.train import train as fit
    except ImportError as error:
        raise ImportError(f"Training needs labelcover's `train` extra. ({error})") from error
    if state.listed and not MODELS[config.model].reads_names:
        raise BadInput("classes_need_other_model", model=DEFAULT_MODEL)
    names = sorted({*state.names, *state.listed, *(state.guesses.classes if state.guesses else ())})
    places, members = np.searchsorted(names, state.names), None
    if state.members is not None:
        members = np.zeros((len(state.nodes), len(names)), bool)
        members[:, places] = state.members
    vectors = stacked(state.name_vectors, names)
    embedding = cache(partial(embed, given.graph))
    first = np.append(places, 0)[state.classes]  # A node may have no class, which is -1.
    guessed = PlacedGuesses.of(state.guesses, names, given.graph.n)
    trained = fit(
        TrainingSet(given.graph, state.nodes, first, len(names), embedding, vectors, members, guessed), config
    )

    portable = None if trained.portable is None else (trained.portable, embedding())
    classes = [own.get(name, name) for name in names]
    made = Bundle(given.graph, given.recipe, classes, members is not None, trained.probabilities, portable)
    return _model(given, made, trained.losses)


def load(path: str | PathLike[str]) -> Model:
    """Load a model that `Model.save` wrote, or the bundle of a service's run.

    It runs no code from the file, and needs neither a server nor torch. A model of a sentence encoder needs
    the `text` extra. A damaged file raises `ValueError`.
    """
    found = bundle.read(Path(path), Settings.from_env())
    ids = found.graph.names(found.graph.upload_order)
    given = Given(found.graph, dict(zip(ids, found.names or ids, strict=True)), None, found.recipe)
    return _model(replace(given, read_as={"columns": columns_as_read(found.recipe)}), found, [])


def _model(given: Given, made: Bundle, losses: list[float]) -> Model:
    nodes, rows = given.subjects, made.probabilities[given.graph.find(given.subjects)]
    return Model(
        predictions_of(made, [given.nodes[id] for id in nodes], rows), losses, given.warnings, given, made
    )


def predictions_of(model: Bundle, nodes: list[Any], rows: np.ndarray) -> Predictions:
    own = {str(name): name for name in model.classes}
    found = answers(rows, list(own), model.multi_label)
    names = [found.labels[code] for code in found.codes.tolist()]
    labels = [[own[one] for one in sets.split(name)] if model.multi_label else own[name] for name in names]
    return Predictions(nodes, labels, found.confidence, list(model.classes), rows)
