"""What every member is given, and what it gives back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from labelcover.features.embedding import Embedding
from labelcover.graph.shrink import Removal
from labelcover.learning.items import Items, Nodes

SAMPLE = 4_000
"""The nodes that stand for the unlabelled ones."""
MOST_WEIGHED = 400
"""So many labels are enough to choose a member's settings."""
MANY = 200
"""So many labels outweigh what is believed without them."""
CLASS_WEIGHT_POWER = 0.12
MOST_CENTRES = 3_000
"""The labels that a kernel holds. Its cost is their cube."""


@dataclass(frozen=True)
class Task:
    """The labels to learn from."""

    among: Nodes
    nodes: np.ndarray
    targets: np.ndarray
    """(labels, classes) float32, with 1 where one of `nodes` has a class."""
    exclusive: bool = True
    """Whether a node has exactly one class."""
    name_vectors: np.ndarray | None = None
    """A row of the graph's features for each class, or zeros for a class without a name. With them a class
    needs no label, and `nodes` may be empty."""
    seed: int = 0
    most_centres: int = MOST_CENTRES
    is_guessed: bool = False
    """Whether the labels are a cheap labeller's, of which no single one is worth keeping for its own sake."""

    @cached_property
    def labelled(self) -> Items:
        return self.among[self.nodes]

    @cached_property
    def sample(self) -> np.ndarray:
        """At most `SAMPLE` nodes, without the blank ones, and of the kind that is to be predicted."""
        embedding, rng = self.among.embedding, np.random.default_rng(self.seed)
        n = len(embedding.rows if embedding.described is None else embedding.described)
        sample = np.sort(rng.choice(n, min(n, SAMPLE), replace=False))
        if embedding.described is not None:
            sample = embedding.described[sample]
        described = sample[embedding.duplicate_of[sample] >= 0]
        return described if len(described) else sample

    @cached_property
    def sampled(self) -> Items:
        return self.among[self.sample]

    @cached_property
    def rare_first(self) -> np.ndarray:
        """The labels in a random order, in which a class's chance of coming early falls with its size."""
        sizes = self.targets @ self.targets.sum(axis=0)
        return np.argsort(np.random.default_rng([self.seed, 1]).random(len(sizes)) * np.sqrt(sizes + 1))

    @cached_property
    def judged(self) -> np.ndarray:
        """Mark the labels that can tell how good a model is. A class's only one cannot come out right."""
        return (self.targets @ self.targets.sum(axis=0) > 1) | (not self.exclusive)

    @property
    def late_prior(self) -> float:
        """The prior weight of a member that learns nothing from unlabelled nodes."""
        return maturity(*self.targets.shape)

    @cached_property
    def wanted(self) -> np.ndarray:
        """What a regression is to give for each label."""
        if self.exclusive:
            return self.targets - self.targets.mean(axis=1, keepdims=True)
        return self.targets * self.class_weights

    @cached_property
    def class_weights(self) -> np.ndarray:
        """For several classes to a node. Rare ones get a little more, since a ridge shrinks them most."""
        counts = self.targets.sum(axis=0) + 1
        return (counts.mean() / counts) ** CLASS_WEIGHT_POWER


@dataclass(frozen=True)
class Member(ABC):
    """A fitted model. It is a dataclass of arrays, so that it is stored without a pickle."""

    @abstractmethod
    def scores(self, items: Items, source: str) -> np.ndarray | None:
        """Give (items, classes) logits, or None for items that lack what the member reads."""

    def without(self, removal: Removal, embeddings: dict[str, Embedding], source: str) -> "Member":
        """Give it for a graph that loses nodes, and without any row of theirs that it holds."""
        return self


class Candidate(NamedTuple):
    member: Member
    left_out: np.ndarray
    """(labels, classes): each label's logits, from a model that was not given it."""
    prior: float
    """The weight that it gets before the labels speak."""


def maturity(labels: int, classes: int) -> float:
    """From 0 to 1: how far the labels alone can be trusted to show where the classes part."""
    return labels / (labels + MANY * classes)


def one_hot(classes: np.ndarray, class_count: int) -> np.ndarray:
    targets = np.zeros((len(classes), class_count), np.float32)
    targets[np.arange(len(classes)), classes] = 1
    return targets
