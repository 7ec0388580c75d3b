"""The learner at hundreds and thousands of labels.

    python -m benchmarks.thousands --data DIR [rounds] [networks] [errors]

rounds    `soft_cover` in rounds against one batch of as many, through HTTP.
networks  `auto` against the best of some PyG networks, on the same labels. Each network's settings and epoch
          are chosen on the very nodes that are scored, and so is the weight at which it joins `auto`.
errors    The count of errors that `auto` expects after labels that were picked by margin, through HTTP.
"""

import argparse
import io
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch

from benchmarks import projects
from benchmarks.accuracy_service import Served
from benchmarks.accuracy_tables import header, line
from benchmarks.datasets import Dataset, load
from benchmarks.kinds import truth_of
from labelcover.features.embedding import embed
from labelcover.learning.config import resolve
from labelcover.learning.learner import TrainingSet, learner_class
from labelcover.learning.models.auto import Auto
from labelcover.learning.train import descend
from tests.harness import Client, Server

SETS = [
    "cora",
    "citeseer",
    "pubmed",
    "facebook",
    "actor",
    "photo",
    "flickr",
    "fraud",
    "banking77",
    "telco",
    "adult",
    "coauthor",
    "uai",
]
MARKS = [20, 30, 40, 60, 80, 110, 150, 200, 280, 380, 500, 700, 1000, 1400, 1900, 2400, 3000]
"""The labels at the end of each round."""
NETWORKS = [
    {"model": "gcn", "hidden": 128, "weight_decay": 5e-4},
    {"model": "sage", "hidden": 64, "weight_decay": 5e-4},
    {"model": "sage", "hidden": 64, "weight_decay": 5e-3},
]


class Project:
    """A data set's files in the service. Nodes without a true label are neither picked nor scored."""

    def __init__(self, api: Client, folder: Path) -> None:
        self.api, self.graph, truth = api, projects.upload(api, folder), truth_of(folder)
        self.truth, self.exclude = truth[truth != ""], [*truth.index[truth == ""]]

    def picks(self, marks: list[int], seed: int) -> list[str]:
        projects.forget_labels(self.api, self.graph)
        nodes: list[str] = []
        for mark in marks:
            asked = {"k": mark - len(nodes), "seed": seed, "exclude": self.exclude}
            nodes += projects.label_picks(self.api, self.graph, self.truth, **asked)
        return nodes

    def predicted(self, nodes: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
        """Give the predictions of the other nodes, and whether each is right."""
        run = self.api.train(self.graph, labels=[{"node": v, "label": self.truth[v]} for v in nodes])["id"]
        text = self.api.ok(f"GET /runs/{run}/predictions?format=csv")
        rest = self.truth.drop(nodes)
        rows = pd.read_csv(io.StringIO(text), dtype={"node": str, "label": str}, index_col="node").loc[
            rest.index
        ]
        return rows, (rows["label"] == rest).to_numpy()

    def accuracy(self, nodes: list[str]) -> float:
        return 100 * self.predicted(nodes)[1].mean()


def rounds(api: Client, data: Path, seeds: int) -> None:
    budgets, gains = [80, 200, 500], []
    header("Accuracy in rounds, and its lead over one batch", "data", *(f"{k} labels" for k in budgets))
    for name in SETS:
        project, scores = Project(api, data / name), []
        for seed in range(seeds):
            nodes = project.picks(MARKS[: MARKS.index(budgets[-1]) + 1], seed)
            batch = project.picks(budgets[-1:], seed)  # A smaller batch is its beginning.
            scores.append([[project.accuracy(some[:k]) for k in budgets] for some in (nodes, batch)])
        ours, theirs = np.mean(scores, axis=0)
        gains.append(ours - theirs)
        line(name, *(f"{one:.1f} ({gain:+.1f})" for one, gain in zip(ours, gains[-1], strict=True)))
    line("mean", *(f"{gain:+.1f}" for gain in np.mean(gains, axis=0)))


def _beside_networks(dataset: Dataset, data: TrainingSet) -> list[float]:
    """Give the accuracy of the stack, of `auto`, of the best network, and of `auto` with that network."""

    def accuracy(logits: torch.Tensor) -> float:
        return 100 * np.delete(logits.argmax(dim=1).numpy() == dataset.truth, data.nodes).mean()

    cpu, seen = torch.device("cpu"), []
    auto = Auto(data, resolve(), cpu)
    stack = accuracy(auto.predict()[0])
    descend(auto, resolve())
    ours = auto.predict()[0]
    for settings in NETWORKS:
        torch.manual_seed(0)
        network = learner_class(str(settings["model"]))(data, config := resolve(**settings, epochs=100), cpu)

        def look(done: float, network=network) -> None:
            if round(100 * done) % 10 == 0:
                seen.append(network.predict()[0])

        descend(network, config, look)
    best = max(seen, key=accuracy)
    return [
        stack,
        accuracy(ours),
        accuracy(best),
        max(accuracy(ours + w * best) for w in (0, 0.1, 0.25, 0.5, 1)),
    ]


def networks(api: Client, data: Path, seeds: int) -> None:
    header("Accuracy", "data", "labels", "picked", "the stack", "auto", "the best network", "auto with it")
    for name in ("cora", "photo", "coauthor", "facebook"):
        dataset = load(name, data)
        embedding, budgets = embed(dataset.graph), [1000] if name == "cora" else [1000, 3000]
        picks = Served(api, dataset).in_rounds(MARKS[: MARKS.index(budgets[-1]) + 1], 0)
        drawn = np.random.default_rng(0).permutation(dataset.graph.n)[: 1000 if name == "cora" else 5000]
        whole = TrainingSet(
            dataset.graph, picks, picks, len(dataset.names), lambda embedding=embedding: embedding
        )
        for how, nodes in [*(("in rounds", picks[:k]) for k in budgets), ("at random", drawn)]:
            scores = _beside_networks(dataset, replace(whole, nodes=nodes, classes=dataset.truth[nodes]))
            line(name, f"{len(nodes):,}", how, *(f"{score:.1f}" for score in scores))


def errors(api: Client, data: Path, seeds: int) -> None:
    header("Errors among the rest, after 1,000 labels", "data", "true", "expected", "ratio")
    for name in SETS:
        project, counts = Project(api, data / name), []
        for seed in range(seeds):
            nodes = [*project.truth.sample(100, random_state=seed).index]
            for mark in (200, 350, 500, 750, 1000):
                chances = project.predicted(nodes)[0].iloc[:, -project.truth[nodes].nunique() :]
                margins = np.diff(np.sort(chances, axis=1)[:, -2:])[:, 0]
                nodes += [*chances.index[np.argsort(margins)[: mark - len(nodes)]]]
            rows, is_right = project.predicted(nodes)
            counts.append([(~is_right).sum(), (1 - rows["confidence"]).sum()])
        true, expected = np.mean(counts, axis=0)
        line(name, f"{true:,.0f}", f"{expected:,.0f}", f"{expected / true:.2f}")


def main() -> None:
    parts = {part.__name__: part for part in (rounds, networks, errors)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=[[], *parts], help="all by default")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as folder, Server(folder) as server:
        for part in options.parts or parts:
            parts[part](server.client(), options.data, options.seeds)


if __name__ == "__main__":
    main()
