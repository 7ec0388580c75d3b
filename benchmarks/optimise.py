"""What `optimize` saves and proves on public graphs at r = 2, through HTTP."""

import tempfile
from functools import partial
from pathlib import Path

import click

from benchmarks.measure import print_row, timed
from tests.harness import Server

GOALS = [{"k": 10}, {"k": 100}, {"g": 0.5}, {"g": 0.9}, {"g": 1}]
QUESTIONS = {"cora": GOALS, "citeseer": GOALS, "pubmed": GOALS[1::3], "facebook": GOALS[1::3]}


@click.command()
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--time-limit", default=60.0, show_default=True)
def main(data: Path, time_limit: float) -> None:
    print_row(["graph", "question", "greedy", "optimised", "bound", "proved", "seconds"], header=True)
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        api = server.client()
        for name, goals in QUESTIONS.items():
            files = {
                "file": (data / name / "edges.csv").read_bytes(),
                "nodes": (data / name / "nodes.csv").read_bytes(),
            }
            graph = api.ok("POST /graphs", files=files)["id"]
            for goal in goals:
                plain = api.ok("POST /recommend", json={"graph_id": graph, **goal})
                body = {"graph_id": graph, "optimize": True, "time_limit": time_limit, **goal}
                seconds, best = timed(partial(api.ok, "POST /recommend", json=body))
                [(field, value)] = goal.items()
                figures = [one["covered"] if field == "k" else len(one["nodes"]) for one in (plain, best)]
                shown = [f"{figure:,}" for figure in (*figures, best["bound"])]
                print_row(
                    [name, f"{field} = {value}", *shown, "yes" if best["optimal"] else "no", f"{seconds:.1f}"]
                )


if __name__ == "__main__":
    main()
