"""The page in Chromium, on invented data.

python -m benchmarks.page keys
python -m benchmarks.page opening
"""

import contextlib
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import click
import numpy as np

from benchmarks.measure import print_row
from tests.generators import power_law
from tests.harness import Client, Server
from tests.page.browser import Tab, launched
from tests.page.projects import invitation
from tests.samples import edge_file

TIMER = """() => {
  const item = () => document.querySelector(".desk .item .id")?.textContent;
  window.waits = [];
  addEventListener("keydown", ({ timeStamp }) => {
    const before = item();
    const painted = () => waits.push(performance.now() - timeStamp);
    const look = () => (item() && item() !== before ? setTimeout(painted) : requestAnimationFrame(look));
    requestAnimationFrame(look);
  }, true);
}"""
"""From a key's press until the frame with another item has been drawn."""
SHOWN = """(selector) => new Promise((resolve) => {
  const look = () => document.querySelector(selector) && !document.querySelector(".busy")
    ? resolve(performance.now()) : requestAnimationFrame(look);
  look();
})"""
"""From the start of a page's load until all of a view is there."""
VIEWS = {
    "overview": ("", ".figures"),
    "first item": (None, ".item .text"),
    "labels": ("labels", "tbody tr"),
    "review": ("review", ".empty"),
    "team": ("team", "tbody tr"),
    "models": ("models", ".card .heading button"),
    "finish": ("finish", "tbody tr"),
}


@click.group()
def main() -> None:
    pass


@contextlib.contextmanager
def running() -> Iterator[tuple[Client, Callable[[], Tab]]]:
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, launched() as browser:
        yield server.client(), partial(Tab, browser, server.url)


def project(api: Client, nodes: int, classes: int) -> tuple[str, list[str]]:
    """A power-law graph whose nodes have texts, and the names of its classes."""
    table = "id,text\n" + "".join(f"{v},Message {v} asks where the parcel is\n" for v in range(nodes))
    edges = edge_file(np.column_stack(power_law(nodes)).tolist())
    graph = api.ok("POST /graphs", files={"file": edges, "nodes": table})["id"]
    names = [f"class_{chr(97 + at // 26)}{chr(97 + at % 26)}" for at in range(classes)]
    api.ok(f"PUT /graphs/{graph}/classes", json={"items": [{"name": name} for name in names], "closed": True})
    return graph, names


@main.command()
@click.option("--nodes", default=20_000, show_default=True)
@click.option("--presses", default=100, show_default=True, help="Of each of the two annotators.")
@click.option("--pace", default=0.3, show_default=True, help="Seconds between one person's presses.")
def keys(nodes: int, presses: int, pace: float) -> None:
    """Two annotators label at once, each in a browser context of their own."""
    print_row(["classes", "presses", "median", "95th percentile", "slowest"], header=True)
    with running() as (api, new_tab):
        for classes in (3, 150):
            graph, _ = project(api, nodes, classes)
            tabs = [new_tab().open(invitation(api, graph, name)) for name in ("ann", "bo")]
            for tab in tabs:
                tab.item()
                tab.page.evaluate(TIMER)
            start = time.monotonic()
            for turn in range(2 * presses):
                tab = tabs[turn % 2]
                tab.page.wait_for_timeout(1000 * max(0, start + turn * pace / 2 - time.monotonic()))
                tab.answer("123"[turn % 3])
            waits = []
            for tab in tabs:
                tab.sees(f"{presses} answers, all saved")
                waits += tab.page.evaluate("waits")
                tab.context.close()
            assert len(waits) == len(api.items(f"/graphs/{graph}/labels")) == 2 * presses
            print_row([classes, len(waits), *(f"{ms:.0f} ms" for ms in np.percentile(waits, [50, 95, 100]))])


@main.command()
@click.option("--nodes", default=120_000, show_default=True)
@click.option("--rounds", default=7, show_default=True)
def opening(nodes: int, rounds: int) -> None:
    """Each view of two projects that differ only in their labels, from a fresh load of the page."""
    sizes, times = (100, 100_000), defaultdict(list)
    with running() as (api, new_tab):
        graphs, links, tab = {}, {}, new_tab()
        for size in sizes:
            graphs[size], names = project(api, nodes, 10)
            for person in range(10):
                labels = {v: names[v // 10 % 10] for v in range(person, size, 10)}
                api.label(graphs[size], labels, annotator=f"p{person}")
            links[size] = invitation(api, graphs[size], "ann")
            api.ok(f"POST /graphs/{graphs[size]}/next", json={"annotator": "ann"})  # The queue is in use.
        for turn in range(rounds):
            for size in sizes:  # A vote before each round, so that no cache can answer.
                api.label(graphs[size], {nodes - 1 - turn: names[0]}, annotator="p0")
            for name, (view, selector) in VIEWS.items():
                for size in sizes:
                    tab.page.goto("about:blank")
                    tab.open(links[size] if view is None else f"/projects/{graphs[size]}/{view}")
                    times[name, size].append(tab.page.evaluate(SHOWN, selector))
    print_row(["view", *(f"{size:,} labels" for size in sizes), "ratio"], header=True)
    for name in VIEWS:
        few, many = (statistics.median(times[name, size]) for size in sizes)
        print_row([name, f"{few:.0f} ms", f"{many:.0f} ms", f"{many / few:.2f}"])


if __name__ == "__main__":
    main()
