"""labelcover beside its peers: CPU seconds, added peak memory and coverage. Needs the `benchmarks` extra."""

import csv
import multiprocessing
import os
import resource
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from itertools import product
from multiprocessing.connection import Connection
from pathlib import Path

import click
import numpy as np

from benchmarks import datasets
from benchmarks.measure import megabytes, timed
from benchmarks.speed.peers import CONTENDERS, Call, Cell
from labelcover.graph.build import numbered
from labelcover.graph.core import Graph
from labelcover.selection.score import evaluate
from tests import generators

FAMILIES = {"power-law": generators.power_law, "uniform": generators.uniform, "grid": generators.grid}
GOALS = {"k = 100": None, "g = 0.9": 0.9}
MOST_BYTES = 10 * 1024**3


@dataclass(frozen=True)
class Result:
    seconds: float
    megabytes: float
    picks: int
    coverage: float

    @property
    def cells(self) -> list[object]:
        return ["done", f"{self.seconds:.3g}", round(self.megabytes), self.picks, f"{self.coverage:.4f}"]


def _run(contender: Callable[[Cell], Call], cell: Cell, limit: float, pipe: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    call = contender(cell)
    Path("/proc/self/clear_refs").write_text("5")  # Forget the peak so far.
    before = megabytes("self", "RssAnon")
    signal.setitimer(signal.ITIMER_PROF, limit)  # Ends the process. It also coarsens `process_time`.
    with suppress(MemoryError):
        seconds, picks = timed(call, time.thread_time)
        peak = max(0, megabytes("self", "VmHWM") - megabytes("self", "RssFile") - before)
        if seconds < 0.3:
            seconds = min(timed(call, time.thread_time)[0] for _ in range(3))
        pipe.send(
            Result(seconds, peak, len(picks), evaluate(cell.graph, [np.array(picks)], cell.r)[0].coverage)
        )


def measure(contender: Callable[[Cell], Call], cell: Cell, limit: float) -> Result | None:
    """In a process of its own. None means that it passed the limit of time or memory."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_run, args=(contender, cell, limit, theirs))
    process.start()
    process.join()
    if process.exitcode == 1:
        raise SystemExit("A contender failed, which is no result.")
    return ours.recv() if ours.poll() else None


def _graphs(sizes: list[int], data: Path | None) -> Iterator[tuple[str, Graph]]:
    for (family, generate), n in product(FAMILIES.items(), sizes):
        yield family, numbered(n, *generate(n))
    for name in ("pubmed", "facebook") if data else ():
        yield name, replace(datasets.load(name, data).graph, features=None)


@click.command()
@click.option(
    "--data", type=click.Path(exists=True, path_type=Path), help="A folder with pubmed and facebook."
)
@click.option("--sizes", default="10000,100000,1000000", show_default=True)
@click.option("--limit", default=30.0, show_default=True, help="CPU seconds for each contender in each cell.")
@click.option("--plot", type=click.Path(path_type=Path), help="Where to save the plot.")
def main(data: Path | None, sizes: str, limit: float, plot: Path | None) -> None:
    """Prints CSV."""
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # So that labelcover starts no threads.
    import labelcover.project.preload  # noqa: F401  Loads the kernels, as the service does at its start.

    results: dict[tuple, Result | None] = {}
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(
        ["graph", "nodes", "r", "goal", "contender", "outcome", *(one.name for one in fields(Result))]
    )
    for family, graph in _graphs([int(size) for size in sizes.split(",")], data):
        for r, (goal, g) in product((1, 2, 3), GOALS.items()):
            cell = Cell(graph, r, 100, g)
            for name, contender in CONTENDERS.items():
                easier = [
                    result
                    for (who, kind, _, radius, asked), result in results.items()
                    if (who, kind) == (name, family) and radius <= r and asked in (goal, "k = 100")
                ]
                if name == "NetworKit" and r > 1:
                    continue
                if None in easier and name != "labelcover":
                    cells = ["not run", *[""] * 4]
                else:
                    result = results[name, family, graph.n, r, goal] = measure(contender, cell, limit)
                    cells = result.cells if result else ["stopped", *[""] * 4]
                    if name == "labelcover" and result:
                        cell = replace(cell, k=result.picks)
                table.writerow([family, graph.n, r, goal, name, *cells])
    if plot:
        _plot(results, plot)


def _plot(results: dict[tuple, Result | None], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.4), layout="constrained")
    for r, axes in enumerate(figure.subplots(1, 3, sharex=True, sharey=True), 1):
        for name in CONTENDERS:
            wanted = (name, "power-law", r, "k = 100")
            points = [
                (key[2], one.seconds) for key, one in results.items() if one and key[:2] + key[3:] == wanted
            ]
            axes.loglog([n for n, _ in points], [seconds for _, seconds in points], "o-", label=name)
        axes.set(title=f"Power-law, k = 100, r = {r}", xlabel="Nodes")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("CPU seconds")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)
