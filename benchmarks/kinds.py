"""One learner on other kinds of data: graphs without features, tables and texts.

    python -m benchmarks.kinds --data DIR [bare] [tables] [texts]

Through HTTP, from the files as they are, with random labels. Each figure stands beside a few lines of
scikit-learn that suit that kind of data, on the same labels.
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score
from sklearn.preprocessing import StandardScaler, normalize

from benchmarks import projects, texts
from benchmarks.accuracy_tables import header, line, mean
from benchmarks.datasets import load
from tests.harness import Client, Server

Rival = Callable[[np.ndarray, np.ndarray], pd.DataFrame]
"""From some nodes and their labels to every node's probability of each class."""


def regression(rows: np.ndarray, strength: float) -> Rival:
    def fit(nodes: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
        model = LogisticRegression(C=strength, max_iter=500).fit(rows[nodes], labels)
        return pd.DataFrame(model.predict_proba(rows), columns=model.classes_)

    return fit


def served(
    api: Client, graph: str, ids: pd.Index, nodes: np.ndarray, labels: list[dict], seed: int
) -> pd.DataFrame:
    rows = [{"node": id, **label} for id, label in zip(ids[nodes], labels, strict=True)]
    items = api.items(f"/runs/{api.train(graph, labels=rows, seed=seed)['id']}/predictions", limit=10_000)
    return (
        pd.DataFrame.from_dict({one["node"]: one["probabilities"] for one in items}, "index")
        .loc[ids]
        .fillna(0)
    )


def truth_of(folder: Path) -> pd.Series:
    """In the order of nodes.csv."""
    return pd.Series(projects.truth_of(folder))[pd.read_csv(folder / "nodes.csv", dtype=str)["id"]]


def compare(
    api: Client, graph: str, folder: Path, budgets: list[int], seeds: int, figure: str, rival: Rival
) -> None:
    truth = truth_of(folder)

    def score(found: pd.DataFrame, nodes: np.ndarray) -> float:
        right, found = np.delete(truth.to_numpy(), nodes), found.drop(found.index[nodes])
        if figure == "ROC AUC":
            return 100 * roc_auc_score(right == found.columns[0], found.iloc[:, 0])
        said = found.idxmax(axis=1)
        return 100 * (
            f1_score(right, said, average="macro") if figure == "macro-F1" else accuracy_score(right, said)
        )

    for k in budgets:
        ours, theirs = [], []
        for seed in range(seeds):
            nodes = np.random.default_rng(seed).choice(len(truth), k, replace=False)
            labels = truth.to_numpy()[nodes]
            ours.append(
                score(served(api, graph, truth.index, nodes, [{"label": one} for one in labels], seed), nodes)
            )
            theirs.append(score(rival(nodes, labels), nodes))
        line(folder.name, figure, k, mean(ours), mean(theirs))


def upload(api: Client, folder: Path, *names: str) -> str:
    files = {projects.FILES[name]: (name, (folder / name).read_bytes()) for name in names}
    return api.ok("POST /graphs", files=files)["id"]


def bare(api: Client, data: Path) -> None:
    header("Edges alone", "data", "figure", "labels", "auto", "regression on 64 eigenvectors")
    for name in ("email", "flickr", "photo", "cora", "pubmed", "bitcoin"):
        graph = load(name, data).graph
        scale = sparse.diags_array((graph.degrees + 1 + graph.degrees.mean()) ** -0.5)
        values, vectors = sparse.linalg.eigsh(
            scale @ (graph.adjacency() + sparse.eye_array(graph.n)) @ scale, 64, tol=1e-3
        )
        id, figure = (
            upload(api, data / name, "edges.csv", "nodes.csv"),
            "macro-F1" if name == "bitcoin" else "accuracy",
        )
        compare(api, id, data / name, [50, 200], 5, figure, regression(normalize(vectors * values), 30))


def tables(api: Client, data: Path) -> None:
    header("Tables", "data", "figure", "labels", "auto", "mean of regression and a forest")
    for name in ("telco", "adult"):
        table = pd.read_csv(data / name / "nodes.csv", na_values=" ").drop(
            columns=["id", "customerID"], errors="ignore"
        )
        numbers = table.select_dtypes("number").columns
        table[numbers] = StandardScaler().fit_transform(table[numbers].fillna(0))
        rows = pd.get_dummies(table).to_numpy(float)

        def both(nodes: np.ndarray, labels: np.ndarray, rows: np.ndarray = rows) -> pd.DataFrame:
            forest = RandomForestClassifier(min_samples_leaf=3, random_state=0).fit(rows[nodes], labels)
            return (regression(rows, 1)(nodes, labels) + forest.predict_proba(rows)) / 2

        compare(api, upload(api, data / name, "nodes.csv"), data / name, [100, 300, 1000], 4, "ROC AUC", both)


def long_texts(api: Client, data: Path) -> None:
    header("Texts, with `encoder=default`", "data", "figure", "labels", "auto", "regression on TF-IDF")
    for name in ("misinfo", "youtube", "polarity"):
        written = texts.texts_of(data / name)
        rival = regression(TfidfVectorizer(sublinear_tf=True).fit_transform(written.values()), 100)
        compare(api, texts.upload(api, written), data / name, [50, 100, 300], 4, "accuracy", rival)


def main() -> None:
    parts = {"bare": bare, "tables": tables, "texts": long_texts}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=[[], *parts], help="all by default")
    parser.add_argument("--data", type=Path, required=True)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as folder, Server(folder) as server:
        for part in options.parts or parts:
            parts[part](server.client(), options.data)


if __name__ == "__main__":
    main()
