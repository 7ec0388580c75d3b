"""The experiments of "On Locality in Graph Learning via Graph Neural Network", beside its figures.

    python -m benchmarks.paper [selection] [ranking] [depth] [--data DIR]

All use the paper's preset and score on every node that is not labelled. The paper keeps each run's best
epoch, chosen with the true classes, so that figure stands beside the last epoch's, which is what users get.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from scipy import stats

from benchmarks.accuracy_tables import header, line, mean
from benchmarks.datasets import Dataset, load
from labelcover.features.embedding import embed
from labelcover.learning.config import Config, resolve
from labelcover.learning.learner import TrainingSet, learner_class
from labelcover.learning.train import descend
from labelcover.selection.request import Request
from labelcover.selection.score import evaluate
from labelcover.selection.select import select

MODELS = ["gcn", "sage", "gat"]
BUDGETS = {"cora": 10, "citeseer": 20, "pubmed": 20}
STRATEGIES = ["cover", "random", "degree", "pagerank", "centrality", "clustering"]
PUBLISHED = {
    ("cora", "cover"): (36.46, 49.05, 62.76),
    ("cora", "random"): (30.33, 45.75, 49.36),
    ("cora", "degree"): (32.11, 46.65, 54.08),
    ("cora", "pagerank"): (29.20, 44.33, 48.38),
    ("cora", "centrality"): (33.27, 47.01, 56.29),
    ("cora", "clustering"): (28.11, 43.83, 49.30),
    ("citeseer", "cover"): (42.58, 48.93, 64.13),
    ("citeseer", "random"): (31.27, 33.34, 45.14),
    ("pubmed", "cover"): (48.87, 62.48, 71.69),
    ("pubmed", "random"): (42.35, 56.48, 62.65),
}
RANKED = {
    ("cora", 35, "gcn"): (72.40, 69.34),
    ("citeseer", 30, "gcn"): (63.03, 56.72),
    ("cora", 35, "sage"): (65.60, 63.61),
    ("cora", 35, "gat"): (70.52, 68.03),
}
"""The published accuracy of the 30 closest of 100 random sets, and of all."""


def run(dataset: Dataset, nodes: np.ndarray, config: Config) -> tuple[np.ndarray, list[float]]:
    """The accuracy after each epoch, and the training loss."""
    truth = torch.tensor(dataset.truth)
    scored = truth >= 0
    scored[nodes] = False
    accuracies = []
    torch.manual_seed(config.seed)
    labels = nodes.astype(np.int64), dataset.truth[nodes], int(truth.max()) + 1
    data = TrainingSet(dataset.graph, *labels, lambda: embed(dataset.graph))
    task = learner_class(config.model)(data, config, torch.device("cpu"))
    # The preset has no dropout, so each training pass also gives the predictions of the epoch before.
    task.model.register_forward_hook(
        lambda _, __, logits: accuracies.append(int(((logits.argmax(dim=1) == truth) & scored).sum()))
    )
    losses = descend(task, config)
    task.predict()
    return 100 * np.array(accuracies[1:]) / int(scored.sum()), losses


def selection(options: argparse.Namespace) -> None:
    columns = [f"{model} {what}" for model in options.models for what in ("last", "best", "paper")]
    header(f"Selection at r = 2, {options.seeds} seeds", "graph", "strategy", *columns)
    for name in options.graphs:
        dataset = load(name, options.data)
        exclude = dataset.graph.names(np.flatnonzero(dataset.truth < 0))
        for strategy in options.strategies:
            requests = [
                Request(k=BUDGETS[name], r=2, strategy=strategy, seed=seed, exclude=exclude)
                for seed in range(options.seeds)
            ]
            sets = [select(dataset.graph, request).picks for request in requests]
            cells = []
            for model in options.models:
                curves = [
                    run(dataset, nodes, resolve(model=model, preset="paper", seed=seed))[0]
                    for seed, nodes in enumerate(sets)
                ]
                published = PUBLISHED.get((name, strategy))
                cells += [mean(curve[-1] for curve in curves), f"{np.max(curves, axis=1).mean():.1f}"]
                cells.append(f"{published[MODELS.index(model)]:.2f}" if published else "")
            line(name + (", no features" if dataset.graph.features is None else ""), strategy, *cells)


def ranking(options: argparse.Namespace) -> None:
    columns = ["last: closest 30 / all", "best: closest 30 / all", "paper", "rank correlation (p)"]
    header("100 random sets on the largest component, ranked by mean distance", "graph", "model", *columns)
    for (name, k, model), published in RANKED.items():
        if name not in options.graphs or model not in options.models:
            continue
        dataset = load(name, options.data).largest_component()
        rng = np.random.default_rng(0)
        sets = [rng.choice(np.flatnonzero(dataset.truth >= 0), k, replace=False) for _ in range(100)]
        distances = [score.mean_distance for score in evaluate(dataset.graph, sets, 2)]
        curves = np.array(
            [
                run(dataset, nodes, resolve(model=model, preset="paper", seed=seed))[0]
                for seed, nodes in enumerate(sets)
            ]
        )
        closest, last = np.argsort(distances)[:30], curves[:, -1]
        pairs = [(scores[closest].mean(), scores.mean()) for scores in (last, curves.max(axis=1))]
        correlation = "{:.2f} ({:.2g})".format(*stats.spearmanr(distances, last))
        line(name, model, *(f"{near:.2f} / {every:.2f}" for near, every in [*pairs, published]), correlation)


def depth(options: argparse.Namespace) -> None:
    dataset, epochs = load("cora", options.data), (10, 50, 400)
    title = f"GCN on Cora, 140 random labels: the median training loss of {options.seeds} seeds"
    header(title, "layers", "variant", *(f"epoch {epoch}" for epoch in epochs), "last accuracy")
    variants = [(layers, jk, None) for layers in (2, 4, 8, 16) for jk in (None, "cat")]
    for layers, jk, norm in [*variants, (8, None, "batch"), (8, None, "graph")]:
        runs = [
            run(
                dataset,
                np.random.default_rng(seed).choice(dataset.graph.n, 140, replace=False),
                resolve(preset="paper", layers=layers, jk=jk, norm=norm, seed=seed),
            )
            for seed in range(options.seeds)
        ]
        losses = np.median([losses for _, losses in runs], axis=0)
        variant = f"jk {jk}" if jk else f"{norm} norm" if norm else "plain"
        line(layers, variant, *(f"{losses[e - 1]:.4f}" for e in epochs), mean(curve[-1] for curve, _ in runs))


def main() -> None:
    parts = {part.__name__: part for part in (selection, ranking, depth)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--graphs", nargs="+", choices=BUDGETS, default=list(BUDGETS))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--strategies", nargs="+", choices=STRATEGIES, default=STRATEGIES)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    for part in options.parts or parts:
        parts[part](options)


if __name__ == "__main__":
    main()
