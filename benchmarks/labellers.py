"""What cheap labellers are worth, from their recorded answers, which are model-labelled. Through HTTP.

    python -m benchmarks.labellers --data DIR [accuracy] [finishing]

Texts have `encoder=default`. A `random` labeller and one that is always `wrong` take the real one's place.
"""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import projects, texts
from benchmarks.accuracy_tables import header, line
from benchmarks.finishing import MAX_ERROR, finished
from benchmarks.kinds import truth_of
from tests.harness import Client, Server

SETS = ["cora-llm", "misinfo", "youtube"]
KINDS = ["real", "none", "random", "wrong"]


def guesses_of(folder: Path, kind: str) -> pd.DataFrame:
    real, truth = pd.read_csv(folder / "guesses.csv", dtype={"node": str}), truth_of(folder)
    if kind in ("real", "none"):
        return real if kind == "real" else real[:0]
    names, codes = np.unique(truth, return_inverse=True)
    shifts = np.random.default_rng(0).integers(kind == "wrong", len(names), len(codes))
    return pd.DataFrame(
        {"node": truth.index, "annotator": kind, "label": names[(codes + shifts) % len(names)]}
    )


def upload(api: Client, folder: Path, kind: str = "none") -> str:
    has_features = (folder / "features.npz").exists()
    graph = projects.upload(api, folder) if has_features else texts.upload(api, texts.texts_of(folder))
    if rows := guesses_of(folder, kind).assign(source="model").to_dict("records"):
        api.ok(f"POST /graphs/{graph}/labels", json={"labels": rows})
    return graph


def scored(api: Client, graph: str, truth: pd.Series, guesses: pd.DataFrame, k: int, seed: int) -> float:
    """With `k` random labels, on the other nodes."""
    known = truth.iloc[np.random.default_rng(seed).choice(len(truth), k, replace=False)]
    rows = [{"node": node, "label": label} for node, label in known.items()]
    run = api.train(graph, labels=rows + guesses.assign(source="model").to_dict("records"))["id"]
    said = pd.Series(
        {row["node"]: row["label"] for row in api.items(f"/runs/{run}/predictions", limit=10_000)}
    )
    return 100 * (said[truth.index] == truth).drop(known.index).mean()


def accuracy(api: Client, data: Path, seeds: int) -> None:
    columns = {"real": [0, 20, 100, 300], "none": [20, 50, 100, 300], "random": [50, 300], "wrong": [50, 300]}
    titles = (f"{kind}, at {' / '.join(map(str, budgets))}" for kind, budgets in columns.items())
    header("Accuracy by labeller and labels", "data", "the labeller alone", *titles, "300 picks guessed")
    for name in SETS:
        graph, truth, cells = upload(api, data / name), truth_of(data / name), []
        for kind, budgets in columns.items():
            score = partial(scored, api, graph, truth, guesses_of(data / name, kind))
            means = (np.mean([score(k, seed) for seed in range(seeds if k else 1)]) for k in budgets)
            cells.append(" / ".join(f"{mean:.1f}" for mean in means))
        real = guesses_of(data / name, "real")
        votes = pd.crosstab(real["node"], real["label"]).reindex(truth.index, fill_value=0)
        leading = votes.eq(votes.max(axis=1), axis=0)  # Where none or several lead, it is a toss among them.
        alone = np.mean([row[truth[node]] / row.sum() for node, row in leading.iterrows()])
        picked = real[real["node"].isin(api.picks(graph, k=300, strategy="soft_cover"))]
        line(name, f"{100 * alone:.1f}", *cells, f"{scored(api, graph, truth, picked, 0, 0):.1f}")


def pac_labels(folder: Path, sample: int = 300) -> float:
    """The rule of Candès, Ilyas and Zrnic (2025), with a uniform sample and the normal bound.

    People label the sample, and then the least sure guesses until the rest are bounded below the target.
    """
    truth, guesses, costs = truth_of(folder), guesses_of(folder, "real"), []
    said = guesses.groupby("node")["label"].agg(lambda labels: labels.mode()[0]).reindex(truth.index)
    sure = guesses.groupby("node")["confidence"].max() if "confidence" in guesses else said.notna()
    for seed in range(100):
        rng = np.random.default_rng(seed)
        order = np.lexsort([rng.random(len(truth)), -sure.reindex(truth.index).fillna(0).to_numpy(float)])
        is_drawn = rng.permutation(len(truth)) < sample
        loss = np.cumsum((said != truth).to_numpy()[order] & is_drawn) / sample
        kept = np.count_nonzero(loss + 1.645 * np.sqrt(loss * (1 - loss) / sample) <= MAX_ERROR)
        costs.append(len(truth) - np.count_nonzero(~is_drawn[:kept]))
    return float(np.mean(costs))


def finishing(api: Client, data: Path, seeds: int) -> None:
    header("People's labels to finish, by labeller", "data", *KINDS, "most errors", "PAC labels")
    for name in SETS:
        runs = [
            [
                finished(api, data / name, {"seed": seed}, upload=partial(upload, kind=kind))
                for seed in range(seeds)
            ]
            for kind in KINDS
        ]
        means = (f"{np.mean([one.answers for one in some]):,.0f}" for some in runs)
        worst = max(one.errors for some in runs for one in some)
        line(name, *means, f"{worst:.1%}", f"{pac_labels(data / name):,.0f}")


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, finishing)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=[[], *parts], help="all by default")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as folder, Server(folder) as server:
        for part in options.parts or parts:
            parts[part](server.client(), options.data, options.seeds)


if __name__ == "__main__":
    main()
