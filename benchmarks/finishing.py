"""What a finish costs, and whether it keeps its promise.

    python -m benchmarks.finishing --data DIR [cost] [people] [recall] [promise]

cost     Whole projects through HTTP, with the true classes as the annotator's answers, 20 items at a time.
people   The same, with slips that are undone, and with three annotators who each err on 3% of their answers.
recall   The same on fraud, with a `min_recall` of 0.8.
promise  1,000 simulated projects for each of the worst cases, in process.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from benchmarks import acceptance, projects
from benchmarks.accuracy_tables import header, line
from benchmarks.datasets import load
from labelcover.project.acceptances.risk import Target
from tests import simulated
from tests.harness import Client, Server
from tests.samples import csv_rows

SETS = ["cora", "photo", "coauthor", "facebook", "banking77", "flickr"]
MAX_ERROR = 0.05


@dataclass
class Outcome:
    answers: int = 0
    floor: int = 0
    """The answers after which the data set first had few enough errors, which only the truth can tell."""
    forecasts: list[tuple[int, int, int]] = field(default_factory=list)
    """The answers so far, and the least and the most in all."""
    labels: dict[str, str] = field(default_factory=dict)
    errors: float = 0

    def forecasts_right(self) -> list[bool]:
        return [low <= self.answers <= high for at, low, high in self.forecasts if at >= self.answers / 3]


def finished(
    api: Client,
    folder: Path,
    goal: dict,
    people: int = 1,
    erring: float = 0,
    undone: float = 0,
    upload: Callable[[Client, Path], str] = projects.upload,
) -> Outcome:
    graph, truth = f"/graphs/{upload(api, folder)}", projects.truth_of(folder)
    classes, rng, found = sorted({*truth.values()} - {""}), np.random.default_rng(goal["seed"]), Outcome()
    api.ok(f"PUT {graph}/classes", json={"items": [{"name": name} for name in classes]})
    api.ok(f"PUT {graph}/finish", json=goal)

    def vote(name: str, nodes: list[str], is_wrong: np.ndarray) -> None:
        rows = [{"node": node, "annotator": name, "label": truth[node]} for node in nodes]
        for row in np.array(rows)[is_wrong]:
            row["label"] = rng.choice([one for one in classes if one != row["label"]])
        rows = [row if row["label"] else row | {"label": None, "status": "unlabelable"} for row in rows]
        api.ok(f"POST {graph}/labels", json={"labels": rows})

    def turn(name: str) -> int:
        items = api.ok(f"POST {graph}/next", json={"annotator": name, "k": 20})["items"]
        for node in (nodes := [item["node"] for item in items]):
            if undone and rng.random() < undone:
                vote(name, [node], np.ones(1, bool))
                api.ok(f"DELETE {graph}/labels", params={"node": node, "annotator": name})
        if nodes:
            vote(name, nodes, rng.random(len(nodes)) < erring)
        return len(nodes)

    def download(*sources: str) -> None:
        rows = csv_rows(api.ok(f"GET {graph}/dataset?format=csv"))
        found.labels = {row["node"]: row["label"] for row in rows}
        found.errors = np.mean(
            [row["source"] in sources and row["label"] != truth[row["node"]] for row in rows]
        )

    planned = None
    while count := sum(turn(f"person {number}") for number in range(people)):
        found.answers += count
        low, _, high = api.ok(f"GET {graph}/finish")["forecast"].values()
        found.forecasts += [(found.answers, found.answers + low, found.answers + high)] * bool(low)
        if not found.floor and found.answers > 1.05 * (planned or 0):
            download("predicted", "accepted", "")
            found.floor, planned = found.answers * (found.errors <= MAX_ERROR), found.answers
    assert (state := api.ok(f"GET {graph}/finish"))["state"] == "done", state["warnings"]
    download("accepted")
    api.ok(f"DELETE {graph}")
    found.floor = found.floor or found.answers
    return found


def rival(name: str, data: Path) -> float:
    """Random picks, logistic regression and a fixed audit, at the number of picks that turns out best."""
    dataset, costs = load(name, data), []
    rows, truth = normalize(sparse.csr_array(dataset.graph.features)), dataset.truth
    for share in (0.05, 0.1, 0.2, 0.35):
        picks, rest = np.split(np.random.default_rng(0).permutation(len(truth)), [int(share * len(truth))])
        model = LogisticRegression(C=100, max_iter=300).fit(rows[picks], truth[picks])
        sure, wrong = model.predict_proba(rows[rest]).max(axis=1), model.predict(rows[rest]) != truth[rest]
        costs.append(
            len(truth) - acceptance.simulate(Target(MAX_ERROR, "dataset"), sure, wrong, len(truth), 0)[0]
        )
    return min(costs)


def _each(
    api: Client, folder: Path, seeds: int, goal: dict | None = None, **team: float
) -> Iterator[Outcome]:
    return (finished(api, folder, {"seed": seed, **(goal or {})}, **team) for seed in range(seeds))


def cost(api: Client, options: argparse.Namespace) -> None:
    titles = "items", "labels", "least", "most", "floor", "random and logistic", "most errors"
    header("Labels by people", "data", *titles, "forecast right at a third", "from then on")
    for name in options.sets or SETS:
        runs = [*_each(api, options.data / name, options.seeds or 5)]
        labels, right = [one.answers for one in runs], [one.forecasts_right() for one in runs]
        counts = (
            len(runs[0].labels),
            np.mean(labels),
            min(labels),
            max(labels),
            np.mean([one.floor for one in runs]),
        )
        line(
            name,
            *(f"{count:,.0f}" for count in counts),
            f"{rival(name, options.data):,.0f}" if name in SETS else "",
            f"{max(one.errors for one in runs):.1%}",
            f"{sum(some[0] for some in right)} of {len(runs)}",
            f"{np.mean([*map(np.mean, right)]):.0%}",
        )


def people(api: Client, options: argparse.Namespace) -> None:
    header(
        "Answers",
        "data",
        "one person",
        "with slips undone",
        "three who err",
        "most errors among the accepted",
    )
    for name in options.sets or SETS[:2]:
        teams = {}, {"undone": 0.1}, {"people": 3, "erring": 0.03}
        runs = [[*_each(api, options.data / name, options.seeds or 5, **team)] for team in teams]
        means = (f"{np.mean([one.answers for one in some]):,.0f}" for some in runs)
        line(name, *means, f"{max(one.errors for one in runs[-1]):.1%}")


def recall(api: Client, options: argparse.Namespace) -> None:
    truth = projects.truth_of(options.data / "fraud")
    frauds = [node for node, label in truth.items() if label == "fraud"]
    runs = [*_each(api, options.data / "fraud", options.seeds or 20, {"min_recall": {"fraud": 0.8}})]
    recalls = np.array([np.mean([one.labels[node] == "fraud" for node in frauds]) for one in runs])
    shares = np.array([one.answers for one in runs]) / len(truth)
    header("Recall on fraud", "projects", "with 0.8 or more", "least recall", "labelled", "at most")
    line(
        len(runs),
        (recalls >= 0.8).sum(),
        f"{recalls.min():.3f}",
        f"{shares.mean():.1%}",
        f"{shares.max():.1%}",
    )


def promise(options: argparse.Namespace) -> None:
    seeds = range(options.seeds or 1000)
    header("Broken promises", "case", f"of {len(seeds):,}")
    for name, case in simulated.WORST.items():
        line(name, sum(simulated.is_broken(case, seed) for seed in seeds))


def main() -> None:
    served = {part.__name__: part for part in (cost, people, recall)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=[[], *served, "promise"], help="all by default")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--seeds", type=int)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in options.parts or [*served, "promise"]:
        if part == "promise":
            promise(options)
        else:
            with TemporaryDirectory() as folder, Server(folder) as server:
                served[part](server.client(), options)


if __name__ == "__main__":
    main()
