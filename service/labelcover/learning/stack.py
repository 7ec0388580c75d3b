"""The learner that `auto`, the strategies and a live queue share. It needs no torch, and refits at once.

    logits = the sum of each member's logits times its weight, plus an offset for each class

No one model suits all data, so the weights are fitted to each member's predictions of labels that it was not
given, under a prior. That is stacked generalisation (Wolpert 1992).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, softmax

from labelcover.features.embedding import Embedding, by_prefix
from labelcover.graph.shrink import Removal
from labelcover.graph.threads import over_blocks, single_threaded_blas
from labelcover.learning.calibration import doubts, expected_error, scale_for
from labelcover.learning.items import MAIN, Items, Nodes
from labelcover.learning.member import Candidate, Member, Task, one_hot
from labelcover.learning.members import forest, kernel, linear
from labelcover.learning.ridge import SCALE

MEMBERS: dict[str, tuple[Callable[[Task], Iterator[tuple[str, Candidate]]], type[Member]]] = {
    "kernel": (kernel.fit, kernel.Kernel),
    "linear": (linear.fit, linear.Linear),
    "forest": (forest.fit, forest.Forest),
}
EVEN_LABELS = 10
"""So many imagined labels are spread evenly over the classes, so that few labels do not bury a small one."""
NEGLIGIBLE = 0.03
"""A member with a smaller share of the spread of the logits is left out, to save time."""
BLOCK = 8192


class Key(NamedTuple):
    kind: str
    source: str
    """The embedding that it reads, if it reads one."""
    teacher: str = ""
    """`guesses` for a member that has learnt from those, beside the members that people have taught."""


FIRST = Key("kernel", MAIN)
"""Every stack has it."""


@dataclass(frozen=True)
class Stack:
    members: dict[Key, Member]
    weights: dict[Key, float]
    offset: np.ndarray
    exclusive: bool

    def logits(self, items: Items) -> np.ndarray:
        total = np.tile(self.offset, (len(items), 1))
        for key, member in self.members.items():
            if (scores := member.scores(items, key.source)) is not None:
                total += np.float32(self.weights[key]) * scores
        return total

    def logits_of(self, among: Nodes, nodes: np.ndarray | None = None) -> np.ndarray:
        """Give the logits of some nodes of the graph, or of all."""
        logits = np.empty((among.graph.n if nodes is None else len(nodes), len(self.offset)), np.float32)

        def fill(block: slice) -> None:
            logits[block] = self.logits(among[block if nodes is None else nodes[block]])

        with single_threaded_blas():
            over_blocks(fill, len(logits), BLOCK)
        return logits

    def beside(self, other: "Stack", weight: float, teacher: str = "") -> "Stack":
        """Add another stack's logits, times a weight."""
        keys = {key: key._replace(teacher=teacher) for key in other.members}
        members = self.members | {new: other.members[key] for key, new in keys.items()}
        weights = self.weights | {new: float(weight * other.weights[key]) for key, new in keys.items()}
        return Stack(members, weights, self.offset + np.float32(weight) * other.offset, self.exclusive)

    def without(self, removal: Removal, embedding: Embedding) -> "Stack":
        """Give it for a graph that loses nodes. `embedding` still has them."""
        embeddings = {MAIN: embedding, **embedding.others}
        members = {key: one.without(removal, embeddings, key.source) for key, one in self.members.items()}
        return replace(self, members=members)

    def chances(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits, axis=1) if self.exclusive else expit(logits)

    @property
    def first(self) -> kernel.Kernel:
        member = self.members[FIRST]
        assert isinstance(member, kernel.Kernel)
        return member

    def as_arrays(self) -> dict[str, np.ndarray]:
        """Each member's arrays have its key before a dot, but for those of the `FIRST`."""
        arrays = {"offset": self.offset, "exclusive": np.array([self.exclusive], np.int8)}
        for key, member in self.members.items():
            if key.kind not in MEMBERS:
                continue
            own = {field.name: getattr(member, field.name) for field in fields(member)}
            own["scale"] = np.array([self.weights[key]], np.float32)
            arrays |= {
                ("" if key == FIRST else "-".join(filter(None, key)) + ".") + name: own[name] for name in own
            }
        return arrays

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Stack":
        members, weights = {}, {}
        for prefix, own in by_prefix(arrays).items():
            if "scale" in own:
                key = Key(*prefix.split("-")) if prefix else FIRST
                kind = MEMBERS[key.kind][1]
                members[key] = kind(**{field.name: own[field.name] for field in fields(kind)})
                weights[key] = float(own["scale"][0])
        offset = arrays.get("offset", np.zeros_like(arrays["bias"]))
        return cls(members, weights, offset, bool(arrays["exclusive"][0]))


class Fit(NamedTuple):
    stack: Stack
    left_out: np.ndarray
    """(labels, classes): each labelled node's logits, from members that were not given its label."""


@single_threaded_blas()
def fit(task: Task) -> Fit:
    return calibrated(weighed(task), task)


def weighed(task: Task) -> Fit:
    """Fit it but for the calibration, so that its logits are on the scale of the left-out ones."""
    found = {Key(kind, source): one for kind, (make, _) in MEMBERS.items() for source, one in make(task)}
    left_out = np.stack([one.left_out for one in found.values()])
    priors = np.array([one.prior for one in found.values()])
    counts, judged = task.targets.sum(axis=0), task.judged
    weights, intercept = _weigh(left_out[:, judged], task.targets[judged], priors, task.exclusive)
    spreads = weights * left_out.std(axis=2).sum(axis=1)
    weights[1:] *= spreads[1:] >= NEGLIGIBLE * spreads.sum()
    together = np.tensordot(weights, left_out, 1).astype(np.float32)
    if task.exclusive:
        offset = np.log1p(EVEN_LABELS / len(counts) / (counts + 1)) * (counts > 0)
        offset[counts == 0] = offset[counts > 0].mean() if counts.any() else 0
    else:
        offset = np.full(len(counts), intercept - _best_threshold(together.ravel(), task.targets.ravel()))
    kept = {key: float(weight) for key, weight in zip(found, weights, strict=True) if weight}
    stack = Stack({key: found[key].member for key in kept}, kept, offset.astype(np.float32), task.exclusive)
    together += stack.offset
    return Fit(stack, together)


def calibrated(found: Fit, task: Task) -> Fit:
    """Scale the logits, so that the doubts of the unlabelled nodes add up to the errors to expect."""
    stack, left_out, targets = found.stack, found.left_out[task.judged], task.targets[task.judged]
    is_open = ~np.isin(task.sample, task.nodes)
    if not (is_open.any() and len(targets)):
        return found
    logits, exclusive = stack.logits(task.sampled)[is_open], task.exclusive
    said = one_hot(left_out.argmax(axis=1), targets.shape[1]) if exclusive else left_out >= 0
    is_wrong = (said != targets).any(axis=1)
    error = expected_error(
        doubts(left_out, exclusive), is_wrong, doubts(logits, exclusive), 1 - is_open.mean()
    )
    scale = scale_for(logits, error, exclusive)
    weights = {key: float(scale * weight) for key, weight in stack.weights.items()}
    return found._replace(stack=replace(stack, weights=weights, offset=scale * stack.offset))


def _weigh(
    left_out: np.ndarray, targets: np.ndarray, priors: np.ndarray, exclusive: bool
) -> tuple[np.ndarray, float]:
    """Give the likeliest weights, whose logarithms have a prior of variance 1, and a common intercept."""
    usual, cells = (
        np.r_[np.log(priors / priors.sum()), -SCALE / 2],
        left_out.reshape(len(priors), -1).astype(float),
    )

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, gaps = np.exp(point[:-1]), point - usual
        logits = (weights @ cells).reshape(targets.shape) + point[-1]
        if exclusive:
            logs = log_softmax(logits, axis=1)
            misfit, errors = -(logs * targets).sum(), np.exp(logs) - targets
        else:
            misfit, errors = (np.logaddexp(0, logits) - logits * targets).sum(), expit(logits) - targets
        return misfit + gaps @ gaps / 2, np.r_[weights * (cells @ errors.ravel()), errors.sum()] + gaps

    bounds = np.column_stack([usual - 8, usual + 8])
    point = minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-5}).x
    return np.exp(point[:-1]), float(point[-1])


def _best_threshold(logits: np.ndarray, truth: np.ndarray) -> float:
    """Give the logit above which a class applies: that of half the best F1 (Lipton et al. 2014)."""
    hits = np.cumsum(truth[np.argsort(-logits)])
    return float(logit(((2 * hits / (np.arange(1, len(hits) + 1) + truth.sum())).max(initial=0) or 1) / 2))
