"""Finding a rare class, finding wrong labels, and class names.

    python -m benchmarks.labelling --data DIR [find] [review] [names]

The first two go through HTTP, and the last runs in process.
`review` needs `pip install cleanlab`, and the parts with class names need the `text` extra.
"""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from benchmarks import projects, texts
from benchmarks.accuracy_packages import Rivals
from benchmarks.accuracy_service import Served
from benchmarks.accuracy_tables import header, line, mean
from benchmarks.datasets import Dataset, load, name_vectors
from labelcover.features.embedding import Embedding, embed
from labelcover.labels.state import LabelState
from labelcover.learning.config import resolve
from labelcover.learning.learner import TrainingSet
from labelcover.learning.train import Trained, train
from labelcover.selection.request import Request
from labelcover.selection.select import select
from tests.generators import linked
from tests.harness import Client, Server

SEEDS = range(5)
REVIEWED = {"cora": 300, "citeseer": 300, "photo": 300, "coauthor": 300, "banking77": 600}


@cache
def embedded(name: str, data: Path) -> tuple[Dataset, Embedding]:
    dataset = load(name, data)
    return dataset, embed(dataset.graph)


@contextmanager
def service() -> Iterator[Client]:
    with TemporaryDirectory() as folder, Server(folder) as server:
        yield server.client()


def _search(api: Client, graph: str, members: set[str], wanted: str, budget: int, seed: int) -> int:
    """The annotator says only whether a node has the class."""
    projects.forget_labels(api, graph)
    found = 0
    for _ in range(budget // 10):
        picks = api.picks(graph, strategy="find", k=10, seed=seed, **{"class": wanted})
        api.label(graph, {node: wanted if node in members else "other" for node in picks})
        found += len(members.intersection(picks))
    return found


def find(data: Path) -> None:
    def classes(name: str) -> dict[str, set[str]]:
        members = defaultdict(set)
        for node, label in projects.truth_of(data / name).items():
            members[label].add(node)
        return members

    header("Found, in rounds of 10 from no labels", "data", "class", "labels", "found", "worst")
    with service() as api:
        for name, wanted, budget in (("fraud", "fraud", 200), ("coauthor", "c9", 150)):
            graph, members = projects.upload(api, data / name), classes(name)[wanted]
            counts = [_search(api, graph, members, wanted, budget, seed) for seed in SEEDS]
            line(name, f"{wanted}, {len(members)} nodes", budget, mean(counts), min(counts))
        intents = sorted(classes("banking77").items())[::3]
        for how, graph in (
            ("without", projects.upload(api, data / "banking77")),
            ("with", texts.upload(api, texts.texts_of(data / "banking77"))),
        ):
            shares = [
                100 * _search(api, graph, members, intent, 100, place % len(SEEDS)) / len(members)
                for place, (intent, members) in enumerate(intents)
            ]
            title = f"{len(intents)} intents, {how} an encoder"
            line("banking77", title, 100, f"{mean(shares)}%", f"{min(shares):.0f}%")


def _cleanlab(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    from cleanlab.rank import get_label_quality_scores

    classes = np.unique(labels, return_inverse=True)[1]
    chances = np.zeros((len(rows), classes.max() + 1))
    for known, asked in KFold(5, shuffle=True, random_state=0).split(rows):
        model = LogisticRegression(C=10, class_weight="balanced").fit(rows[known], classes[known])
        chances[np.ix_(asked, model.classes_)] = model.predict_proba(rows[asked])
    return np.argsort(get_label_quality_scores(classes, chances))


def review(data: Path) -> None:
    header("Planted errors in the top tenth, over 20 plantings", "data", "labels", "review", "cleanlab")
    found = []
    with service() as api:
        for name, k in REVIEWED.items():
            dataset, pairs = load(name, data), []
            graph, views, count = Served(api, dataset).upload(), Rivals(dataset).views, len(dataset.names)
            for rng in map(np.random.default_rng, range(20)):
                nodes = np.sort(rng.choice(np.flatnonzero(dataset.truth >= 0), k, replace=False))
                wrong = rng.permutation(k) < k // 10
                given = (dataset.truth[nodes] + wrong * rng.integers(1, count, k)) % count
                projects.forget_labels(api, graph)
                api.label(graph, {str(node): f"c{label}" for node, label in zip(nodes, given, strict=True)})
                ours = np.array(api.picks(graph, strategy="review", k=k // 10), int)
                theirs = _cleanlab(views[nodes], given)[: k // 10]
                pairs.append([100 * np.isin(nodes[wrong], ours).mean(), 100 * wrong[theirs].mean()])
            found.append(np.transpose(pairs))
            line(name, k, *map(mean, found[-1]))
    line("mean", "", *map(mean, np.mean(found, axis=0)))


def _picks(dataset: Dataset, embedding: Embedding, k: int, state: LabelState | None = None) -> np.ndarray:
    request = Request(k=k, r=0, strategy="soft_cover")
    return select(dataset.graph, request, state, embedding).picks if k else np.empty(0, int)


def _run(dataset: Dataset, embedding: Embedding, nodes: np.ndarray, vectors: np.ndarray | None) -> Trained:
    data = TrainingSet(
        dataset.graph, nodes, dataset.truth[nodes], len(dataset.names), lambda: embedding, vectors
    )
    return train(data, resolve())


def names(data: Path) -> None:
    whole, embedding = embedded("banking77", data)
    assert whole.graph.features is not None
    rng = np.random.default_rng(0)
    kept = np.flatnonzero(rng.random(whole.graph.n) < (1 / (1 + rng.permutation(77) / 6))[whole.truth])
    uneven = replace(whole, name="uneven", graph=linked(whole.graph.features[kept]), truth=whole.truth[kept])
    kinds = [name_vectors(whole.names), name_vectors([f"c{place}" for place in range(77)]), None]
    header("Accuracy with soft_cover and auto", "data", "labels", "names", "meaningless names", "no names")
    for dataset, views in ((whole, embedding), (uneven, embed(uneven.graph))):
        for k in (0, 20, 100, 300):
            cells = []
            for vectors in kinds if k else kinds[:2]:
                known = {} if vectors is None else dict(zip(whole.names, vectors, strict=True))
                nodes = _picks(dataset, views, k, LabelState(listed=whole.names, name_vectors=known))
                predicted = _run(dataset, views, nodes, vectors).probabilities.argmax(axis=1)
                cells.append(f"{100 * np.delete(predicted == dataset.truth, nodes).mean():.1f}")
            line(dataset.name, k, *cells, *[""] * (3 - len(cells)))


def main() -> None:
    parts = {part.__name__: part for part in (find, review, names)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--data", type=Path, required=True)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    warnings.simplefilter("ignore")
    for part in options.parts or parts:
        parts[part](options.data)


if __name__ == "__main__":
    main()
