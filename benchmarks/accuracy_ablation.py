"""What each part of the embedding, the learner and `soft_cover` is worth, on public data.

    python -m benchmarks.accuracy_ablation --data DIR

In process, with the stack alone. Each seed hides a tenth of the nodes from the picker, so that a variant is
not judged by one lucky set of picks.
"""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.accuracy import BUDGETS, UNTOUCHED
from benchmarks.accuracy_tables import header, line
from benchmarks.datasets import PUBLIC
from benchmarks.kinds import truth_of
from benchmarks.projects import FILES
from labelcover.features.embedding import embed
from labelcover.ingest.formats.source import Source
from labelcover.ingest.given import Upload
from labelcover.ingest.upload import read_graph
from labelcover.learning import pseudo_labels, stack, views
from labelcover.learning.items import Nodes
from labelcover.learning.member import Task, one_hot
from labelcover.learning.members import kernel
from labelcover.runtime.settings import Settings
from labelcover.selection.limits import Limits
from labelcover.selection.request import Request
from labelcover.selection.select import select
from labelcover.selection.strategies import soft_cover

SEEDS = range(3)
SCORED = 4_000
TUNED = [name for name in PUBLIC if name not in UNTOUCHED]


def _without_member(kind: str) -> Any:
    return patch.object(stack, "MEMBERS", {name: one for name, one in stack.MEMBERS.items() if name != kind})


def _without_self_training(
    labelled: np.ndarray, wanted: np.ndarray, *rest: Any
) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros((labelled.shape[1], wanted.shape[1]), "f4"), np.zeros(wanted.shape[1], "f4")


PARTS = {
    "the linear member": _without_member("linear"),
    "the forest": _without_member("forest"),
    "weighing the members": patch.object(
        stack, "_weigh", lambda _, __, priors, ___: (priors / priors.sum(), 0)
    ),
    "weighing the views": patch.object(views, "VIEW_SHIFT", 0),
    "self-training": patch.object(kernel, "self_trained", _without_self_training),
    "balancing": patch.object(pseudo_labels, "balanced", partial(pseudo_labels.balanced, strength=0)),
    "the offset for small classes": patch.object(stack, "EVEN_LABELS", 0),
}


class Trial:
    """A data set from its files, with some sets of labels."""

    def __init__(self, folder: Path, budgets: list[int], is_picked: bool = False, bare: bool = False) -> None:
        names = [name for name in FILES if (folder / name).exists() and not (bare and "features" in name)]
        graph = read_graph(
            Upload(**{FILES[name]: Source(folder / name, name) for name in names}), Settings()
        ).graph
        labels = truth_of(folder)[graph.ids.to_pylist()].to_numpy()
        self.truth = np.where(labels == "", -1, np.unique(labels, return_inverse=True)[1])
        self.among, self.budgets = Nodes(graph, embed(graph)), budgets
        self.labels = [*self.picks()] if is_picked else [*self.drawn()]

    def drawn(self) -> Iterator[np.ndarray]:
        for seed in SEEDS:
            order = np.random.default_rng(seed).permutation(np.flatnonzero(self.truth >= 0))
            yield from (order[:k] for k in self.budgets)

    def picks(self, limits: Limits | None = None) -> Iterator[np.ndarray]:
        graph = self.among.graph
        for seed in SEEDS:
            hidden = graph.names(
                np.flatnonzero((self.truth < 0) | (np.random.default_rng(seed).random(graph.n) < 0.1))
            )
            for k in self.budgets:
                request = Request(k=k, r=0, strategy="soft_cover", seed=seed, exclude=hidden)
                yield select(graph, request, embedding=self.among.embedding, limits=limits).picks

    def accuracy(self, labels: list[np.ndarray] | None = None, **changes: Any) -> float:
        """The mean over the sets of labels, with `changes` to the embedding."""
        among, scores = Nodes(self.among.graph, replace(self.among.embedding, **changes)), []
        for nodes in labels or self.labels:
            names, classes = np.unique(self.truth[nodes], return_inverse=True)
            rest = np.setdiff1d(np.flatnonzero(self.truth >= 0), nodes)
            scored = np.random.default_rng(0).permutation(rest)[:SCORED]
            logits = stack.fit(Task(among, nodes, one_hot(classes, len(names)))).stack.logits_of(
                among, scored
            )
            scores.append(100 * np.mean(names[logits.argmax(axis=1)] == self.truth[scored]))
        return float(np.mean(scores))

    def without_views(self, *names: str) -> float:
        rows = self.among.embedding.rows.copy()
        for name in names:
            self.among.embedding.view(name, rows)[:] = 0
        return self.accuracy(rows=rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    bare = ("email", "flickr", "photo", "cora", "bitcoin")
    groups = {
        "10 to 300 picks": [Trial(data / name, BUDGETS[name], is_picked=True) for name in TUNED],
        "1,000 random labels": [Trial(data / name, [1000]) for name in TUNED],
        "edges alone": [Trial(data / name, [50, 200], bare=True) for name in bare],
        "tables": [Trial(data / name, [100, 1000]) for name in ("telco", "adult")],
    }

    def means(score: Any) -> np.ndarray:
        return np.array([np.mean([*map(score, trials)]) for trials in groups.values()])

    whole = means(Trial.accuracy)
    header("The change in accuracy", "without", *groups)
    line("nothing", *(f"{value:.1f}" for value in whole))

    def row(name: str, score: Any, *patches: Any) -> None:
        with ExitStack() as patched:
            for one in patches:
                patched.enter_context(one)
            line(name, *(f"{value:+.1f}" for value in means(score) - whole))

    row("the other embeddings", partial(Trial.accuracy, others={}))
    row(
        "the four lesser views",
        lambda trial: trial.without_views("neighbours", "community", "size", "degree"),
    )
    for name, change in PARTS.items():
        row(name, Trial.accuracy, change)

    def picked_again(name: str, limits: Limits | None = None) -> None:
        scores = [trial.accuracy([*trial.picks(limits)]) for trial in next(iter(groups.values()))]
        line(name, f"{np.mean(scores) - whole[0]:+.1f}", "", "", "")

    picked_again("revising a small batch", Limits(revised=0))
    with patch.object(soft_cover, "LEAST_RELIABILITY", 1):
        picked_again("favouring reliable picks")


if __name__ == "__main__":
    main()
