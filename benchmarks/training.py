"""The speed of training and of soft_cover.

    python -m benchmarks.training [gcn] [picks] [--data DIR]

Times are CPU seconds, but for `gcn` on a GPU.
Set OMP_NUM_THREADS=1 and OPENBLAS_NUM_THREADS=1 to match the docs.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.accuracy_tables import header, line
from benchmarks.datasets import load
from labelcover.features.embedding import embed
from labelcover.learning.config import resolve
from labelcover.learning.learner import TrainingSet
from labelcover.selection.request import Request
from labelcover.selection.select import select


def timed(
    work: Callable[[], Any], repeats: int = 1, clock: Callable[[], float] = time.process_time
) -> tuple[float, Any]:
    """The least time of some repeats, and the result."""
    times = []
    for _ in range(repeats):
        start = clock()
        result = work()
        times.append(clock() - start)
    return min(times), result


def gcn(data: Path | None) -> None:
    import torch
    from torch_geometric.nn import GCN

    from labelcover.learning.train import choose_device, train

    cora, config, nodes = load("cora", data), resolve(preset="paper"), np.arange(140)
    device = choose_device("auto")
    clock = time.process_time if device.type == "cpu" else time.perf_counter

    def textbook() -> np.ndarray:
        torch.manual_seed(0)
        x, classes = (
            torch.tensor(one, device=device) for one in (cora.graph.features.toarray(), cora.truth[nodes])
        )
        edge_index = torch.tensor(np.array(cora.graph.adjacency().nonzero()), dtype=torch.long, device=device)
        model = GCN(x.shape[1], config.hidden, config.layers, 7, cached=True).to(device)
        optimiser = torch.optim.Adam(
            model.parameters(), config.learning_rate, weight_decay=config.weight_decay
        )
        for _ in range(config.epochs):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(model(x, edge_index)[nodes], classes).backward()
            optimiser.step()
        return model(x, edge_index).detach().cpu().numpy()

    def ours() -> np.ndarray:
        return train(
            TrainingSet(cora.graph, nodes, cora.truth[nodes], 7, lambda: embed(cora.graph)), config
        ).probabilities

    header("The paper's GCN on Cora, best of 3", "loop", "seconds", "speed", "accuracy")
    results = {"textbook PyG, dense features": timed(textbook, 3, clock), "labelcover": timed(ours, 3, clock)}
    slow = next(iter(results.values()))[0]
    for name, (seconds, scores) in results.items():
        accuracy = 100 * np.mean((scores.argmax(axis=1) == cora.truth)[140:])
        line(name, f"{seconds:.2f}", f"{slow / seconds:.1f}x", f"{accuracy:.1f}")


def picks(data: Path | None) -> None:
    from benchmarks import accuracy_rivals as rivals

    graph = load("facebook", data).graph
    preparing, embedding = timed(lambda: embed(graph))
    request = Request(k=100, strategy="soft_cover")
    ours = timed(lambda: select(graph, request, embedding=embedding), 3)[0]
    propagating, rows = timed(lambda: rivals.propagated(graph))
    theirs = timed(lambda: rivals.featprop(rows, np.ones(graph.n, bool), 100, 0))[0]
    header("100 picks on Facebook", "strategy", "seconds to embed", "seconds to pick", "speed")
    line("FeatProp", f"{propagating:.2f}", f"{theirs:.2f}", "1x")
    line("soft_cover", f"{preparing:.2f}", f"{ours:.2f}", f"{theirs / ours:.0f}x")


def main() -> None:
    parts = {part.__name__: part for part in (gcn, picks)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--data", type=Path)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    for name, part in parts.items():
        if name in options.parts or not options.parts:
            part(options.data)


if __name__ == "__main__":
    main()
