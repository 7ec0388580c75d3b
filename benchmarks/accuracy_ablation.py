"""What each part of the embedding, `soft_cover` and `auto` is worth, and what tuning them was worth.

    python -m benchmarks.accuracy_ablation --data DIR

In process, with the closed form alone but for one row. Each seed hides a tenth of the nodes from the picker,
so that a variant is not judged by one lucky set of picks.
"""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.accuracy import BUDGETS, UNTOUCHED
from benchmarks.accuracy_tables import header, line
from benchmarks.datasets import PUBLIC, Dataset, load
from labelcover.features import embedding
from labelcover.learning import core, kernel
from labelcover.learning.config import resolve
from labelcover.learning.learner import TrainingSet
from labelcover.learning.train import train
from labelcover.selection.limits import Limits
from labelcover.selection.problem import Problem, Selection
from labelcover.selection.request import Request
from labelcover.selection.select import select
from labelcover.selection.strategies import soft_cover

SEEDS = range(3)
GRAPHS = [*(name for name in PUBLIC if name not in UNTOUCHED), "many_classes", "opposites", "roles"]
Changes = list[tuple[Any, str, Any]]


def _without_self_training(
    _: Any, others: np.ndarray, scores: np.ndarray, *rest: Any
) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros((others.shape[1], scores.shape[1]), "f4"), np.zeros(scores.shape[1], "f4")


def _without_revising(problem: Problem, *rest: Any, pick: Any = soft_cover.pick) -> Selection:
    return pick(replace(problem, limits=Limits(revised=0)), *rest)


def _given(function: str, **arguments: float) -> Changes:
    """Change the default arguments of one of the functions in `core`."""
    return [(core, function, partial(getattr(core, function), **arguments))]


def _without_kernel(self: core.Classifier, rows: np.ndarray) -> np.ndarray:
    return rows * self.scales @ self.weights + self.bias


PARTS: dict[str, Changes] = {
    "squashed tails": [(embedding, "TAILS", 100)],
    "favouring reliable picks": [(soft_cover, "LEAST_RELIABILITY", 1)],
    "revising a small batch": [(soft_cover, "pick", _without_revising)],
    "labels weighing the views": [(kernel, "VIEW_SHIFT", 0)],
    "labels choosing the noise": [(kernel, "NOISE_STEP", 1)],
    "self-training": [(core, "_self_train", _without_self_training)],
    "the kernel's correction": [(core.Classifier, "scores", _without_kernel)],
    "balancing the guesses": _given("balanced", strength=0),
    "pseudo-counts": [(core, "PSEUDO_COUNT", 0)],
}
SETTINGS: dict[str, Changes] = {
    f"{name} = {value}": [(module, name, value)]
    for module, name, values in [
        (kernel, "LOG_PRIOR_ODDS", (3, 12)),
        (kernel, "VIEW_SHIFT", (0.4, 0.8)),
        (core, "RIDGE", (0.4, 2.5)),
        (core, "PSEUDO_COUNT", (0.6, 4)),
    ]
    for value in values
}
SETTINGS |= {f"balancing's strength = {value}": _given("balanced", strength=value) for value in (0.3, 0.9)}
SETTINGS |= {
    f"PSEUDO_LABEL_WEIGHT = {value}": _given("fit", pseudo_label_weight=value) for value in (80, 500)
}


class Trial:
    """One graph, with the embedding and the picks of the product as it is."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.embedding = dataset, embedding.embed(dataset.graph)
        self.picks = self._picks(self.embedding)

    def _picks(self, views: embedding.Embedding) -> list[np.ndarray]:
        graph, truth, k = self.dataset.graph, self.dataset.truth, max(BUDGETS[self.dataset.name])
        hidden = [(truth < 0) | (np.random.default_rng(seed).random(graph.n) < 0.1) for seed in SEEDS]
        requests = [
            Request(
                k=k, r=0, strategy="soft_cover", seed=seed, exclude=graph.names(np.flatnonzero(hidden[seed]))
            )
            for seed in SEEDS
        ]
        return [select(graph, request, embedding=views).picks for request in requests]

    def accuracy(self, changes: Changes, dropped: str | None = None, with_torch: bool = False) -> float:
        """The mean over the graph's budgets and the seeds."""
        graph, truth, scores = self.dataset.graph, self.dataset.truth, []
        with ExitStack() as stack:
            for change in changes:
                stack.enter_context(patch.object(*change))
            changed = {module for module, _, _ in changes} | ({embedding} if dropped else set())
            views = embedding.embed(graph) if embedding in changed else self.embedding
            if dropped:
                views.view(dropped)[:] = 0
            for seed, picks in enumerate(
                self._picks(views) if changed & {embedding, soft_cover} else self.picks
            ):
                for nodes in (np.sort(picks[:k]) for k in BUDGETS[self.dataset.name]):
                    names, classes = np.unique(truth[nodes], return_inverse=True)
                    scored = np.setdiff1d(np.flatnonzero(truth >= 0), nodes)
                    if with_torch:
                        data = TrainingSet(graph, nodes, classes, len(names), lambda: views)
                        found = train(data, resolve(seed=seed)).probabilities
                    else:
                        model = core.fit(views, nodes, core.one_hot(classes, len(names)), seed=seed)
                        found = model.classifier.scores(views.rows)
                    scores.append(100 * (names[found.argmax(axis=1)] == truth)[scored].mean())
        return float(np.mean(scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    trials = [Trial(load(name, data)) for name in GRAPHS]
    whole = np.array([trial.accuracy([]) for trial in trials])

    def row(name: str, *arguments: Any) -> None:
        change = np.array([trial.accuracy(*arguments) for trial in trials]) - whole
        line(name, *(f"{value:+.1f}" for value in (*change, change.mean())))

    header("The change in accuracy", "without", *GRAPHS, "mean")
    line("nothing", *(f"{value:.1f}" for value in (*whole, whole.mean())))
    for view in embedding.VIEWS:
        row(f"the view `{view}`", [], view)
    for name, changes in PARTS.items():
        row(name, changes)
    row("(adding the hidden layer)", [], None, True)

    public = [place for place, name in enumerate(GRAPHS) if name in PUBLIC]
    names = ["as shipped", *SETTINGS]
    table = np.array(
        [whole[public], *([trials[at].accuracy(SETTINGS[name]) for at in public] for name in SETTINGS)]
    )
    header("Leave one graph out", "graph", "best on the other graphs", "with that", "as shipped")
    chosen = [int(np.delete(table, column, axis=1).mean(axis=1).argmax()) for column in range(len(public))]
    for column, best in enumerate(chosen):
        line(GRAPHS[public[column]], names[best], f"{table[best, column]:.1f}", f"{table[0, column]:.1f}")
    line("mean", "", f"{table[chosen, range(len(public))].mean():.1f}", f"{table[0].mean():.1f}")


if __name__ == "__main__":
    main()
