"""What every model is given, and what it must do."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from labelcover.features.embedding import Embedding
from labelcover.graph.core import Graph
from labelcover.learning import fusion
from labelcover.learning.config import Config
from labelcover.learning.items import Nodes
from labelcover.learning.member import MOST_CENTRES, Task, one_hot
from labelcover.learning.registry import MODELS
from labelcover.learning.trust import PlacedGuesses

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class TrainingSet:
    graph: Graph
    nodes: np.ndarray
    classes: np.ndarray
    """The class of each of `nodes`, from 0 to `class_count` - 1."""
    class_count: int
    embedding: Callable[[], Embedding]
    """Gives the graph's embedding, which is costly unless it is stored."""
    name_vectors: np.ndarray | None = None
    """A row of features for each class's name, or zeros or NaN for none. With them `auto` needs no labels."""
    members: np.ndarray | None = None
    """Only where a node may have several classes: whether each of `nodes` has each. It replaces `classes`."""
    guesses: PlacedGuesses | None = None

    def task(self, seed: int, most_centres: int = MOST_CENTRES) -> Task:
        targets = one_hot(self.classes, self.class_count) if self.members is None else self.members
        given = self.nodes, targets.astype(np.float32), self.members is None, self.name_vectors
        return Task(Nodes(self.graph, self.embedding()), *given, seed, most_centres)

    def with_pseudo_labels(self, seed: int) -> "TrainingSet":
        """For a model that takes only labels: the guessed nodes and a sample get the learner's classes."""
        if self.guesses is None:
            return self
        task = self.task(seed)
        guessed = np.setdiff1d(np.r_[self.guesses.rows, task.sample], self.nodes)
        logits = fusion.fit(task, self.guesses).stack.logits_of(task.among, guessed)
        members = None if self.members is None else np.vstack([self.members, logits >= 0])
        nodes, classes = np.r_[self.nodes, guessed], np.r_[self.classes, logits.argmax(axis=1)]
        return replace(self, nodes=nodes, classes=classes, members=members, guesses=None)


class Learner(ABC):
    """A network on its device, with the loss that trains it."""

    model: "torch.nn.Module"
    has_own_threads = False
    """Whether it spreads its work by `graph.threads`. torch then gets one thread, so that sums never vary."""
    takes_guesses = False

    @abstractmethod
    def __init__(self, data: TrainingSet, config: Config, device: "torch.device") -> None: ...

    @abstractmethod
    def loss(self) -> "torch.Tensor": ...

    @abstractmethod
    def predict(self) -> "tuple[torch.Tensor, torch.Tensor]":
        """Every node's logits, and its last hidden state."""

    def portable(self) -> dict[str, np.ndarray] | None:
        """What `unseen.predict` needs of the model, if it can predict nodes outside the graph."""
        return None

    @staticmethod
    def hidden_rows(graph: Graph) -> int:
        """The rows of width `hidden` that each hidden layer keeps for the backward pass."""
        return graph.n


def learner_class(model: str) -> type[Learner]:
    """Import a model's code, which needs torch."""
    return pkgutil.resolve_name(f"{__package__}.models.{MODELS[model].code}")
