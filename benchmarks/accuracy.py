"""Accuracy per label, through HTTP, beside random picks and other packages.

k labels in all and no others; scored on every other node; the mean of 5 seeds with its 95% t interval.
A seed drives both the picks and the training.

    python -m benchmarks.accuracy --data DIR [table] [rivals] [calibration] [pickers]

Scores are kept in --cache, so that a run can be resumed. Empty it after changing the product.
"""

import argparse
import json
import warnings
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from benchmarks import accuracy_rivals as published
from benchmarks.accuracy_packages import Rivals
from benchmarks.accuracy_service import Served
from benchmarks.accuracy_tables import header, line, mean
from benchmarks.datasets import PLANETOID, load
from tests.generators import GENERATED
from tests.harness import Client, Server

SEEDS = range(5)
BUDGETS = {
    "cora": [10, 40],
    "citeseer": [10, 40],
    "pubmed": [40],
    "facebook": [20, 40],
    "actor": [40],
    "photo": [20, 80],
    "flickr": [20, 100],
    "fraud": [100],
    "banking77": [100, 300],
    "coauthor": [30],
    "uai": [40, 200],
    **{name: [40] for name in GENERATED},
}
UNTOUCHED = ("coauthor", "uai")
"""No setting was chosen on these."""
RIVALS = ("recipe", "typiclust", "margin", "poisson")
PICKERS = ("soft_cover", "random", "cover", "featprop", "grain", "graphpart")


def figures(
    truth: np.ndarray, nodes: np.ndarray, predicted: np.ndarray, confidence: np.ndarray | None = None
) -> dict[str, float]:
    """In per cent, but for the counts of the predictions that are 95% sure."""
    scored = np.setdiff1d(np.flatnonzero(truth >= 0), nodes)
    right = predicted[scored] == truth[scored]
    found = {
        "accuracy": 100 * right.mean(),
        "f1": 100 * f1_score(truth[scored], predicted[scored], average="macro"),
    }
    if confidence is not None:
        confidence = confidence[scored]
        error = np.abs(np.bincount((confidence * 9.999).astype(int), confidence - right)).sum() / len(right)
        found |= {"confidence": 100 * confidence.mean(), "error": 100 * error}
        found |= {
            "sure": int((confidence >= 0.95).sum()),
            "sure and right": int(right[confidence >= 0.95].sum()),
        }
    return found


class Bench:
    """One graph, and whatever has been picked and scored on it."""

    def __init__(self, name: str, data: Path | None, cache: Path, api: Client) -> None:
        self.name, self.dataset = name, load(name, data)
        self.served, self.rivals = Served(api, self.dataset), Rivals(self.dataset)
        self.file = cache / f"{name}.jsonl"
        self.kept = dict(map(json.loads, self.file.read_text().splitlines())) if self.file.exists() else {}

    def keep(self, key: str, make: Callable[[], Any]) -> Any:
        if key not in self.kept:
            self.kept[key] = make()
            with self.file.open("a") as file:
                print(json.dumps([key, self.kept[key]]), file=file)
        return self.kept[key]

    @cached_property
    def rows(self) -> np.ndarray:
        return published.propagated(self.dataset.graph)

    def picks(self, method: str, k: int, seed: int) -> np.ndarray:
        graph, eligible = self.dataset.graph, self.dataset.truth >= 0
        ways = {
            "featprop": lambda: published.featprop(self.rows, eligible, k, seed),
            "grain": lambda: published.grain(published.grain_balls(graph, self.rows), eligible, k, seed),
            "graphpart": lambda: published.graphpart(graph, self.rows, eligible, k, seed),
        }
        way = ways.get(method, lambda: self.served.picks(method, k, seed))
        return np.array(self.keep(f"picks {method} {k} {seed}", lambda: way().tolist()))

    def score(self, method: str, k: int, seed: int) -> dict[str, float]:
        if method == "poisson":
            return figures(self.dataset.truth, *self.rivals.poisson(self.picks("soft_cover", k, seed)))
        if method in RIVALS:
            return figures(self.dataset.truth, *getattr(self.rivals, method)(k, seed))
        nodes = self.picks(method, k, seed)
        return figures(self.dataset.truth, nodes, *self.served.predict(nodes, seed))

    def cell(self, method: str, k: int, figure: str = "accuracy") -> np.ndarray:
        return np.array(
            [self.keep(f"{method} {k} {s}", partial(self.score, method, k, s))[figure] for s in SEEDS]
        )


def compare(title: str, cells: list[tuple[Bench, int]], columns: list[tuple[str, str]]) -> None:
    """A row for each cell, and a column for each method and figure."""
    header(
        title,
        "data",
        "k",
        *(method if figure == "accuracy" else f"{method}, macro-F1" for method, figure in columns),
    )
    rows = {}
    for bench, k in cells:
        rows[bench.name, k] = [bench.cell(method, k, figure) for method, figure in columns]
        line(bench.name, k, *map(mean, rows[bench.name, k]))
    line("mean", "", *map(mean, np.mean(list(rows.values()), axis=0)))
    if untouched := [row for (name, _), row in rows.items() if name in UNTOUCHED]:
        line("mean, untouched", "", *map(mean, np.mean(untouched, axis=0)))


def every_budget(benches: list[Bench]) -> list[tuple[Bench, int]]:
    return [(bench, k) for bench in benches for k in BUDGETS[bench.name]]


def table(benches: list[Bench]) -> None:
    columns = [(method, figure) for figure in ("accuracy", "f1") for method in ("soft_cover", "random")]
    compare("With auto", every_budget(benches), columns)


def rivals(benches: list[Bench]) -> None:
    for figure in ("accuracy", "f1"):
        compare("Rivals", every_budget(benches), [(method, figure) for method in ("soft_cover", *RIVALS)])


def pickers(benches: list[Bench]) -> None:
    small = [bench for bench in benches if bench.dataset.graph.n <= 5_000]  # GRAIN compares all pairs.
    compare("Other picks, with auto", every_budget(small), [(method, "accuracy") for method in PICKERS])


def calibration(benches: list[Bench]) -> None:
    header(
        "Calibration, in ten bins",
        "data",
        "k",
        "accuracy",
        "confidence",
        "error",
        "95% sure",
        "of those, right",
    )
    errors, totals = [], np.zeros(2)
    for bench in benches:
        k = 300 if bench.name == "banking77" else 100
        means = [bench.cell("soft_cover", k, name).mean() for name in ("accuracy", "confidence", "error")]
        sure, right = (bench.cell("soft_cover", k, name).mean() for name in ("sure", "sure and right"))
        line(
            bench.name,
            k,
            *(f"{x:.1f}" for x in means),
            f"{sure:,.0f}",
            f"{100 * right / sure:.1f}" if sure else "",
        )
        errors.append(means[-1])
        totals += sure, right
    line(
        "all", "", "", "", f"{np.mean(errors):.1f}", f"{totals[0]:,.0f}", f"{100 * totals[1] / totals[0]:.1f}"
    )


def main() -> None:
    parts = {part.__name__: part for part in (table, rivals, calibration, pickers)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--graphs", nargs="+", choices=BUDGETS, help="by default, the public ones")
    parser.add_argument("--cache", type=Path, help="a folder; by default nothing is kept")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    public = [name for name in BUDGETS if name not in GENERATED] if options.data else list(PLANETOID)
    warnings.simplefilter("ignore")  # scikit-learn takes many classes among few labels for regression.

    with TemporaryDirectory() as scratch, Server(scratch) as server:
        cache = options.cache or Path(scratch)
        cache.mkdir(parents=True, exist_ok=True)
        benches = [Bench(name, options.data, cache, server.client()) for name in options.graphs or public]
        for part in options.parts or parts:
            parts[part](benches)


if __name__ == "__main__":
    main()
