"""What stored votes and reservations cost a pick and a vote, through HTTP, on power-law 200,000.

python -m benchmarks.labels [--database postgres]
"""

import contextlib
import statistics
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.measure import print_row, timed, upload, write_edges
from tests.backends import Postgres
from tests.generators import power_law
from tests.harness import Server

NODES = 200_000
CASES = {
    "1,000 votes": (1000, 0),
    "100,000 votes": (100_000, 0),
    "1,000 votes, 10,000 reserved": (1000, 10_000),
}
"""Votes, and reserved picks."""


@click.command()
@click.option("--database", type=click.Choice(["sqlite", "postgres"]), default="sqlite", show_default=True)
@click.option("--per-reservation", default=10, show_default=True, help="Picks in each reserving request.")
def main(database: str, per_reservation: int) -> None:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = (
            stack.enter_context(contextlib.closing(Postgres())).new_database()
            if database == "postgres"
            else ""
        )
        server = stack.enter_context(Server(folder, database_url=url))
        api, edges = server.client(), power_law(NODES)
        file = write_edges(folder / "edges.csv", *edges)
        nodes = np.random.default_rng(0).permutation(np.union1d(*edges)).tolist()
        graphs = {}
        for case, (votes, reserved) in CASES.items():
            graph = graphs[case] = upload(server, file)["id"]
            for person in range(10):
                api.label(graph, {v: f"c{v % 7}" for v in nodes[person:votes:10]}, annotator=f"p{person}")
            for seed in range(reserved // per_reservation):
                api.picks(graph, k=per_reservation, r=0, strategy="random", seed=seed, reserve=3600)

        # The cases take turns, and a vote comes before each pick, so that no cache can answer.
        times = defaultdict(list)
        for turn in range(21):
            for case, graph in graphs.items():
                vote = partial(api.label, graph, {nodes[-1 - turn]: "c0"}, annotator="p0")
                times[case, "vote"].append(timed(vote)[0])
                times[case, "pick"].append(timed(partial(api.picks, graph, k=10, seed=turn))[0])

    print_row([database, "pick, k = 10", "ratio", "vote", "ratio"], header=True)
    for case in CASES:
        cells = []
        for what in ("pick", "vote"):
            ours, base = (statistics.median(times[one, what]) for one in (case, next(iter(CASES))))
            cells += [f"{1000 * ours:.0f} ms", f"{ours / base:.2f}"]
        print_row([case, *cells])


if __name__ == "__main__":
    main()
