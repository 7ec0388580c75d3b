"""Recommending through HTTP, beside igraph's lazy greedy; and the memory that large graphs take."""

import statistics
import tempfile
from functools import partial
from pathlib import Path

import click

from benchmarks.measure import largest_process, print_row, timed, upload, write_edges
from benchmarks.speed.peers import Cell, igraph_lazy
from labelcover.graph.build import numbered
from tests.generators import power_law
from tests.harness import Server


@click.command()
@click.option("--sizes", default="1000000,10000000", show_default=True, help="Nodes, for the memory table.")
def main(sizes: str) -> None:
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        api, file, edges = server.client(), Path(folder) / "edges.csv", power_law(10**5)
        graph = upload(server, write_edges(file, *edges))["id"]
        theirs = timed(igraph_lazy(Cell(numbered(10**5, *edges), 2, 100)))[0]
        # The service keeps no answers, and each request has a seed of its own besides.
        times = [timed(partial(api.picks, graph, k=100, seed=seed))[0] for seed in range(11)]
        ours = statistics.median(times)
        print(f"Power-law 100,000, r = 2, k = 100: igraph lazy greedy {theirs:.1f} s")
        print(f"Through HTTP: first {times[0]:.3f} s, median of 11 {ours:.3f} s, {theirs / ours:.0f}x\n")

        print_row(["power-law", "edges", "upload", "k = 100", "largest process"], header=True)
        for n in map(int, sizes.split(",")):
            write_edges(file, *power_law(n))
            with largest_process(server) as peak:
                uploading, stored = timed(partial(upload, server, file))
                picking = timed(partial(api.picks, stored["id"], k=100))[0]
            cells = [f"{uploading:.1f} s", f"{picking:.1f} s", f"{peak[0]:,.0f} MB"]
            print_row([f"{n:,}", f"{stored['edges']:,}", *cells])


if __name__ == "__main__":
    main()
