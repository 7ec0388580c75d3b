"""How long people wait for `soft_cover` and `auto`, through HTTP. Each ratio comes from one run.

    python -m benchmarks.waiting [scale] [change] [warm] [predict] [--data DIR] [--nodes N ...]

A product is one SciPy float32 product of the adjacency matrix and 64 columns.
"""

import argparse
import statistics
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import projects
from benchmarks.datasets import load
from benchmarks.measure import largest_process, print_row, timed, upload, write_edges
from labelcover.graph.build import numbered
from tests.generators import power_law
from tests.harness import Client, Server, until


@contextmanager
def served() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, Server(folder, request_seconds=600) as server:
        yield server


class Generated:
    """A power-law graph with 64 features, on which neighbours agree a little, as files."""

    def __init__(self, n: int, folder: Path) -> None:
        edges, rng = power_law(n), np.random.default_rng(0)
        adjacency, features = numbered(n, *edges).adjacency(), rng.standard_normal((n, 64), np.float32)
        self.product = min(timed(partial(adjacency.dot, features))[0] for _ in range(3))
        features += 0.02 * (adjacency @ features).clip(-10, 10)
        self.classes = features[:, :8].argmax(axis=1)
        self.files = {"nodes": folder / "nodes.csv", "features": folder / "features.npy"}
        self.edges = write_edges(folder / "edges.csv", *edges)
        self.files["nodes"].write_text("\n".join(["id", *map(str, range(n))]))
        np.save(self.files["features"], features)

    def upload(self, server: Server) -> str:
        return upload(server, self.edges, **self.files)["id"]


def pick(api: Client, graph: str, seed: int = 0) -> list[str]:
    return api.picks(graph, strategy="soft_cover", k=100, seed=seed)


def trained(api: Client, graph: str) -> None:
    """From POST /train to the first page of predictions."""
    run = api.ok("POST /train", json={"graph_id": graph})["id"]
    state = until(lambda: (one := api.ok(f"GET /runs/{run}"))["progress"] == 1 and one, 1800, 0.02)
    assert state["status"] == "succeeded", state["error"]
    api.ok(f"GET /runs/{run}/predictions")


def scale(options: argparse.Namespace) -> None:
    print_row(["power-law", "one product", "request", "seconds", "products", "largest process"], header=True)
    for n in options.nodes:
        with served() as server:
            made, api = Generated(n, server.folder), server.client()
            graph = made.upload(server)
            with largest_process(server) as peak:
                picking, nodes = timed(partial(pick, api, graph))
            rows = [("first `soft_cover`", picking, peak[0])]
            api.label(graph, {node: f"c{made.classes[int(node)]}" for node in nodes})
            for name in ("`auto`, at once", "`auto`, warm"):
                with largest_process(server, "labelcover.worker") as peak:
                    rows.append((name, timed(partial(trained, api, graph))[0], peak[0]))
            for name, seconds, megabytes in rows:
                figures = f"{seconds:.1f}", f"{seconds / made.product:.1f}", f"{megabytes:,.0f} MB"
                print_row([f"{n:,}", f"{made.product:.2f} s", name, *figures])


def change(options: argparse.Namespace) -> None:
    with served() as server, ThreadPoolExecutor(6) as pool:
        made, api = Generated(100_000, server.folder), server.client()
        pick(api, made.upload(server))  # Loads the kernels.

        def at_once(graph: str, seeds: Iterable[int]) -> None:
            list(pool.map(lambda seed: pick(server.client(), graph, seed), seeds))

        times: dict[str, list[float]] = {}
        for turn in range(5):
            graph = made.upload(server)
            steps = {
                "one first caller": partial(pick, api, graph),
                "six first callers": partial(at_once, made.upload(server), [0] * 6),
                "six with a seed each": partial(at_once, made.upload(server), range(6)),
                "a later pick": partial(pick, api, graph),
                "a PATCH of one edge": partial(
                    api.ok, f"PATCH /graphs/{graph}", json={"edges": [[turn, 77]]}
                ),
                "the pick after it": partial(pick, api, graph),
            }
            for name, step in steps.items():
                times.setdefault(name, []).append(timed(step)[0])
    one, six, _, before, _, after = medians = [statistics.median(some) for some in times.values()]
    print_row([*times, "six / one", "after / before"], header=True)
    print_row([*(f"{seconds:.2f} s" for seconds in medians), f"{six / one:.2f}", f"{after / before:.2f}"])


def warm(options: argparse.Namespace) -> None:
    from labelcover.features.embedding import embed
    from labelcover.learning.config import resolve
    from labelcover.learning.learner import TrainingSet
    from labelcover.learning.train import train

    cora = load("cora", options.data)
    embedding, nodes = embed(cora.graph), np.arange(140)
    data = TrainingSet(cora.graph, nodes, cora.truth[nodes], 7, lambda: embedding)
    fit = statistics.median(timed(partial(train, data, resolve()))[0] for _ in range(11))
    with served() as server:
        api, truth = server.client(), projects.truth_of(options.data / "cora")
        graph = projects.upload(api, options.data / "cora")
        projects.label_picks(api, graph, truth, k=140)
        first, *later = (timed(partial(trained, api, graph))[0] for _ in range(12))
    print_row(
        ["the fit, in process", "first run", "warm, median of 11", "slowest", "2 fits + 0.3 s"], header=True
    )
    print_row([f"{one:.2f} s" for one in (fit, first, statistics.median(later), max(later), 2 * fit + 0.3)])


def predict(options: argparse.Namespace) -> None:
    """The most items that one request takes. They name no neighbours, so each is compared with every node."""
    with served() as server:
        made, api = Generated(200_000, server.folder), server.client()
        graph = made.upload(server)
        api.label(graph, {node: f"c{made.classes[int(node)]}" for node in pick(api, graph)})
        route = f"POST /runs/{api.train(graph)['id']}/predict"
        server.kill()  # So that the peaks of the pick and the run do not count.
        server.start()
        api = server.client()
        print_row(["nodes", "items", "seconds", "products", "largest process"], header=True)
        for count in (1000, 10_000):
            rows = np.random.default_rng(1).standard_normal((count, 64)).round(4).tolist()
            with largest_process(server) as peak:
                seconds, _ = timed(
                    partial(api.ok, route, json={"items": [{"features": row} for row in rows]})
                )
            figures = f"{seconds:.1f}", f"{seconds / made.product:.1f}", f"{peak[0]:,.0f} MB"
            print_row(["200,000", f"{count:,}", *figures])


def main() -> None:
    parts = {part.__name__: part for part in (scale, change, warm, predict)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, help="for `warm`, a folder that has cora")
    parser.add_argument("--nodes", type=int, nargs="+", default=[100_000, 1_000_000], help="for `scale`")
    options = parser.parse_args()
    if "warm" in options.parts and not options.data:
        parser.error("`warm` needs --data")
    for part in options.parts:
        parts[part](options)
        print()


if __name__ == "__main__":
    main()
