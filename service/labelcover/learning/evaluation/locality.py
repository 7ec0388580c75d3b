"""The locality report: is the model better near its labels, and would covering more of the graph help?"""

from typing import Literal, TypedDict

import numpy as np

from labelcover.graph.core import Graph
from labelcover.graph.search import UNREACHABLE, distances
from labelcover.learning.evaluation.metrics import wilson
from labelcover.messages import Message

MOST_HOPS = 20
"""The row for this many hops also holds the nodes that are farther."""
SOURCES = 16
PAIRS = 200
"""For each source and number of hops."""
SAMPLE = 5_000
BINS = 10
FEWEST_EDGES = 30
WEAK = 0.25
"""Homophily is weak below this share of the way from chance to 1."""
COLLAPSED = 0.95


Series = list[dict[str, float | None]]
"""The points of a plot."""


class Homophily(TypedDict):
    estimate: float | None
    chance: float
    basis: str


class Report(TypedDict):
    by_hops: Series
    distances: Series
    loss: Series
    loss_on: Literal["held_out", "predicted"]
    homophily: Homophily
    warnings: list[Message]


def report(
    graph: Graph,
    hops: np.ndarray,
    probabilities: np.ndarray,
    embedding: np.ndarray,
    nodes: np.ndarray,
    classes: np.ndarray,
    held_nodes: np.ndarray,
    held_classes: np.ndarray,
    seed: int,
    answers: tuple[np.ndarray, np.ndarray] | None = None,
) -> Report:
    """`hops` are the distances to `nodes`, the training set. `held_classes` may be new to the model.

    Where a node may have several classes, `answers` numbers the whole predictions and the training labels.
    """
    rng = np.random.default_rng(seed)
    nodes, classes, held_nodes, held_classes = (
        np.asarray(array, np.int64) for array in (nodes, classes, held_nodes, held_classes)
    )
    predicted, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    if len(held_nodes):
        scored, known = held_nodes, held_classes < probabilities.shape[1]
        likelihood = known * probabilities[held_nodes, held_classes * known]
    else:
        scored = np.flatnonzero((hops > 0) & graph.subjects)
        likelihood = confidence[scored]
    homophily, weak = _homophily(graph, predicted, np.r_[nodes, held_nodes], np.r_[classes, held_classes])

    subjects, warnings = graph.subjects, []
    if weak:
        warnings.append(Message("weak_homophily", estimate=homophily["estimate"], chance=homophily["chance"]))
    warnings += _collapse(*answers) if answers else _collapse(predicted[subjects], classes)
    cut_off, total = np.count_nonzero(hops[subjects] == UNREACHABLE), subjects.sum()
    if cut_off > 0.1 * total and graph.features is None:
        warnings.append(Message("no_path_to_labels_or_features", count=cut_off, total=total))
    elif cut_off > 0.1 * total:
        warnings.append(Message("no_path_to_labels", count=cut_off, total=total))
    return {
        "by_hops": _by_hops(hops, confidence, subjects, held_nodes, predicted[held_nodes] == held_classes),
        "distances": _distances(graph, embedding, rng),
        "loss": _loss(embedding, nodes, scored, likelihood, rng),
        "loss_on": "held_out" if len(held_nodes) else "predicted",
        "homophily": homophily,
        "warnings": warnings,
    }


def _collapse(predicted: np.ndarray, classes: np.ndarray) -> list[Message]:
    """A warning if nearly every node gets one class, and the labels give no reason to expect that."""
    counts = np.bincount(predicted)
    share, agreeing = counts.max() / len(predicted), int((classes == counts.argmax()).sum())
    if share < COLLAPSED or (share < 1 and wilson(agreeing, len(classes))[1] >= share):
        return []
    return [Message("predictions_collapsed", share=share, agreeing=agreeing, labels=len(classes))]


def _by_hops(
    hops: np.ndarray, confidence: np.ndarray, subjects: np.ndarray, held_nodes: np.ndarray, right: np.ndarray
) -> Series:
    rows = np.where(hops == UNREACHABLE, MOST_HOPS + 1, np.minimum(hops, MOST_HOPS))
    counted = subjects.copy()
    counted[held_nodes] = True
    sizes, sums = np.bincount(rows[counted]), np.bincount(rows[counted], confidence[counted])
    held, hits = (np.bincount(rows[held_nodes], weights, len(sizes)) for weights in (None, right))
    return [
        {
            "hops": int(row) if row <= MOST_HOPS else None,
            "nodes": int(sizes[row]),
            "confidence": float(sums[row] / sizes[row]),
            "held_out": int(held[row]),
            "accuracy": float(hits[row] / held[row]) if held[row] else None,
        }
        for row in np.flatnonzero(sizes)
    ]


def _distances(graph: Graph, embedding: np.ndarray, rng: np.random.Generator) -> Series:
    """The mean distance in the embedding between nodes that are so many hops apart, on a sample of pairs."""
    totals = np.zeros((MOST_HOPS + 1, 3))
    for source in _sample(np.flatnonzero(graph.degrees), SOURCES, rng):
        hops, own = distances(graph, np.array([source]), MOST_HOPS), embedding[source].astype(np.float64)
        for hop in range(1, hops[hops <= MOST_HOPS].max() + 1):
            others = embedding[_sample(np.flatnonzero(hops == hop), PAIRS, rng)].astype(np.float64)
            lengths = np.linalg.norm(others, axis=1) * np.linalg.norm(own)
            cosines = np.clip(others @ own / np.maximum(lengths, 1e-30), -1, 1)
            totals[hop] += len(others), np.linalg.norm(others - own, axis=1).sum(), (1 - cosines).sum()
    return [
        {"hops": hop, "pairs": int(pairs), "euclidean": euclidean / pairs, "cosine": cosine / pairs}
        for hop, (pairs, euclidean, cosine) in enumerate(totals.tolist())
        if pairs
    ]


def _loss(
    embedding: np.ndarray,
    nodes: np.ndarray,
    scored: np.ndarray,
    likelihood: np.ndarray,
    rng: np.random.Generator,
) -> Series:
    """Cross-entropy against the embedding distance to the nearest training node, in bins of equal size."""
    if not len(scored) or not len(nodes):
        return []
    chosen = _sample(np.arange(len(scored)), SAMPLE, rng)
    rows = embedding[scored[chosen]].astype(np.float64)
    nearest = np.full(len(rows), np.inf)
    for block in np.array_split(_sample(nodes, 4 * SAMPLE, rng), 20):
        trained = embedding[block].astype(np.float64)
        squares = (trained**2).sum(axis=1) - 2 * rows @ trained.T
        nearest = np.minimum(nearest, squares.min(axis=1, initial=np.inf))
    distance = np.sqrt(np.maximum(nearest + (rows**2).sum(axis=1), 0))
    loss = np.abs(np.log(np.maximum(likelihood[chosen], 1e-6)))
    bins = np.array_split(np.argsort(distance, kind="stable"), min(BINS, -(-len(rows) // 5)))
    return [
        {"distance": float(distance[part].mean()), "loss": float(loss[part].mean()), "nodes": len(part)}
        for part in bins
    ]


def _homophily(
    graph: Graph, predicted: np.ndarray, nodes: np.ndarray, classes: np.ndarray
) -> tuple[Homophily, bool]:
    """The share of edges inside a class, from the best evidence at hand, and whether it is weak."""
    known = np.full(graph.n, -1)
    known[nodes] = classes
    rows = graph.adjacency()[nodes]
    own, other = np.repeat(classes, np.diff(rows.indptr)), known[rows.indices]
    own, other = own[other >= 0], other[other >= 0]  # Each of these edges is seen from both ends.
    if len(own) >= 2 * FEWEST_EDGES and _are_telling(graph, rows.nnz, own, other):
        edges, basis = len(own) // 2, f"the {len(own) // 2:,} edges between two labelled nodes"
    elif graph.edge_count:
        sources, targets = (ends[:: 1 + graph.edge_count // 1_000_000] for ends in graph.edges())
        own, other = predicted[np.r_[sources, targets]], predicted[np.r_[targets, sources]]
        edges = len(sources)
        reason = "few edges join two labelled nodes"
        if len(own) >= 2 * FEWEST_EDGES:
            reason = "the labelled nodes may have been picked for lying between classes"
        basis = (
            f"predicted classes, since {reason}. A model that smooths over edges makes neighbours agree, "
            "so the true share may be much lower"
        )
    else:
        basis = "nothing: the graph has no edges"
        return {"estimate": None, "chance": _chance(classes), "basis": basis}, False
    estimate, chance = float(np.mean(own == other)), _chance(own)
    weak = chance < 0.9 and wilson(round(estimate * edges), edges)[1] < chance + WEAK * (1 - chance)
    return {"estimate": estimate, "chance": chance, "basis": basis}, weak


def _are_telling(graph: Graph, ends: int, own: np.ndarray, other: np.ndarray) -> bool:
    """Tell whether the edges between labelled nodes, which have `ends` edges in all, speak for the graph.

    Labels that were picked for being hard lie along the borders between classes. They then have more edges
    among them than a random sample has, or any links that we made, and those agree no more than by chance.
    Only agreement below chance cannot be put down to the picks.
    """
    edges, by_chance = len(own) // 2, ends**2 / len(graph.indices) / 2
    is_fair = graph.sent_edges is None and edges <= by_chance + 2 * by_chance**0.5
    return is_fair or wilson(int((own == other).sum()) // 2, edges)[1] < _chance(own)


def _chance(classes: np.ndarray) -> float:
    return float(((np.bincount(classes) / len(classes)) ** 2).sum())


def _sample(values: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    return values if len(values) <= most else rng.choice(values, most, replace=False)
