"""How much an acceptance passes, how often its promise breaks, and what a download takes.

python -m benchmarks.acceptance promise --data DIR
python -m benchmarks.acceptance export
"""

import subprocess
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks import projects
from benchmarks.measure import megabytes, print_row, timed
from labelcover.project.acceptances import risk
from labelcover.project.acceptances.risk import Target
from tests.harness import Server

LABELS = {"cora": 140, "photo": 80, "coauthor": 150, "facebook": 100, "banking77": 300}
TARGETS = [Target(0.05), Target(0.1), Target(0.05, "dataset")]
AUDIT, AUDITS = 300, 1000


@click.group()
def main() -> None:
    pass


def simulate(
    target: Target, confidence: np.ndarray, wrong: np.ndarray, total: int, seed: int
) -> tuple[float, int]:
    """The mean number of rows marked `accepted`, and the audits whose promise about them is broken."""
    rng = np.random.default_rng(seed)
    order = np.lexsort([rng.random(len(wrong)), -confidence])
    plan, wrong = risk.plan(target, 1 - confidence[order], total, AUDIT), wrong[order]
    before, accepted, broken = np.r_[0, np.cumsum(wrong)], 0, 0
    for _ in range(AUDITS):
        audit = plan.draw(rng)
        share = risk.decide(plan, target, audit, wrong[audit]).share
        rest, errors = share - np.sum(audit < share), before[share] - wrong[audit[audit < share]].sum()
        broken += errors > target.max_error * (rest if target.scope == "accepted" else total)
        accepted += rest
    return accepted / AUDITS, broken


@main.command()
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--seeds", default=3, show_default=True)
def promise(data: Path, seeds: int) -> None:
    """Picks and runs go through HTTP. The thousand audits of each run are in process."""
    print_row(["data", "accepted, 5%", "accepted, 10%", "whole set, 5%", "broken at most"], header=True)
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        api = server.client()
        for name, k in LABELS.items():
            graph = projects.upload(api, data / name)
            truth = projects.truth_of(data / name)
            found = defaultdict(list)
            for seed in range(seeds):
                projects.forget_labels(api, graph)
                projects.label_picks(api, graph, truth, k=k, seed=seed)
                run = api.train(graph, seed=seed)["id"]
                rows = projects.predicted(api, graph, run)
                confidence = np.array([float(row["confidence"]) for row in rows])
                wrong = np.array([row["label"] != truth[row["node"]] for row in rows])
                for target in TARGETS:
                    found[target].append(simulate(target, confidence, wrong, len(truth), seed))
            accepted = {key: np.mean([count for count, _ in runs]) for key, runs in found.items()}
            print_row(
                [
                    f"{name}, {k} labels",
                    *(f"{100 * accepted[target] / (len(truth) - k - AUDIT):.0f}" for target in TARGETS),
                    max(broken for target in TARGETS for _, broken in found[target]),
                ]
            )


@main.command()
@click.option("--nodes", default=1_000_000, show_default=True)
def export(nodes: int) -> None:
    """The web process's memory while it sends a data set with texts, 20,000 votes and predictions."""
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        api = server.client()
        table = "".join(f"n{v},This is the text of the item number {v}\n" for v in range(nodes))
        np.save(features := Path(folder, "x.npy"), np.random.default_rng(0).random((nodes, 2), np.float32))
        files = {
            "file": "source,target\nn0,n1\n",
            "nodes": f"id,text\n{table}",
            "features": features.read_bytes(),
        }
        graph = api.ok("POST /graphs", files=files)["id"]
        api.label(graph, {f"n{v}": f"class {v % 7}" for v in range(20_000)})
        api.train(graph, model="gcn", epochs=1, hidden=4)
        [web] = server.part("labelcover.api").children()
        print_row(["format", "time", "size", "the web process's peak"], header=True)
        for kind in ("csv", "jsonl", "parquet"):
            url, file = f"{server.url}/graphs/{graph}/dataset?format={kind}", Path(folder, kind)
            seconds, _ = timed(
                partial(subprocess.check_call, ["curl", "-sSf", "--noproxy", "*", "-o", file, url])
            )
            print_row(
                [
                    kind,
                    f"{seconds:.0f} s",
                    f"{file.stat().st_size / 2**20:.0f} MB",
                    f"{megabytes(web.pid, 'VmHWM'):.0f} MB",
                ]
            )


if __name__ == "__main__":
    main()
