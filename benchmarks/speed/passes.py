"""The cost of selection in passes, each one SciPy float32 matrix-vector product; and what sampling loses."""

import statistics
import tempfile
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.measure import print_row, timed, upload, write_edges
from labelcover.graph.build import numbered
from labelcover.selection.request import Request
from labelcover.selection.select import select
from tests.generators import grid, power_law, uniform
from tests.harness import Server

REQUESTS = {
    power_law: [{"r": 2, "k": 100}, {"r": 2, "g": 1}, {"r": 3, "k": 100}, {"r": 5, "k": 100}],
    uniform: [{"r": 5, "k": 100}],
}


@click.command()
@click.option("--repeats", default=3, show_default=True, help="Each figure is the median of so many.")
def main(repeats: int) -> None:
    print_row(["1,000,000 nodes", "request", "seconds", "one pass", "passes", "exact"], header=True)
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        for generate, requests in REQUESTS.items():
            edges = generate(10**6)
            stored = upload(server, write_edges(Path(folder) / "edges.csv", *edges))["id"]
            graph = numbered(10**6, *edges)
            product = partial(graph.adjacency().dot, np.ones(graph.n, np.float32))
            for request in requests:
                ask = partial(server.client().ok, "POST /recommend", json={"graph_id": stored, **request})
                one_pass = min(timed(product)[0] for _ in range(9))
                times, answers = zip(*(timed(ask) for _ in range(repeats)), strict=True)
                seconds, asked = statistics.median(times), ", ".join(f"{k} = {v}" for k, v in request.items())
                figures = [
                    f"{seconds:.2f}",
                    f"{one_pass:.4f}",
                    round(seconds / one_pass),
                    answers[0]["exact"],
                ]
                print_row([generate.__name__, asked, *figures])

    print()
    print_row(["100,000 nodes, k = 100", "exact covers", "sampled covers", "ratio"], header=True)
    for generate, r in ((power_law, 3), (uniform, 3), (grid, 15)):
        graph = numbered(10**5, *generate(10**5))
        exact, sampled = (
            select(graph, Request(k=100, r=r, engine=e)).covered for e in ("compiled", "sampled")
        )
        print_row([f"{generate.__name__}, r = {r}", f"{exact:,}", f"{sampled:,}", f"{sampled / exact:.2%}"])


if __name__ == "__main__":
    main()
