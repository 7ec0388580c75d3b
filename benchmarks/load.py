"""A batch beside the same graphs posted one at a time; and many clients at once while batches run."""

import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import click
import numpy as np
import psutil
import requests

from benchmarks.measure import print_row, timed
from tests.harness import Client, Server
from tests.samples import edge_file

NODES, EDGES = 2708, 5278
"""The size of Cora."""


def _file(seed: int) -> tuple[str, str]:
    weights = (np.arange(NODES) + 10.0) ** (-2 / 3)
    edges = np.random.default_rng(seed).choice(NODES, (EDGES, 2), p=weights / weights.sum())
    return f"{seed}.csv", edge_file(edges.tolist())


def _one_at_a_time(api: Client, files: list[tuple[str, str]]) -> None:
    for file in files:
        api.picks(api.ok("POST /graphs", files={"file": file})["id"], k=10)


def _as_batch(api: Client, files: list[tuple[str, str]]) -> None:
    batch = api.ok("POST /batches", files=[("files", file) for file in files], data={"k": 10})
    assert api.wait(f"/batches/{batch['id']}", seconds=600)["done"] == len(files)


def _hammer(
    server: Server, send: Callable[[Client], requests.Response], end: float, pause: float = 0
) -> list:
    api, seen = server.client(), []
    while time.monotonic() < end:
        seconds, response = timed(partial(send, api))
        seen.append((seconds, response.status_code))
        time.sleep(pause)
    return seen


def _report(name: str, seen: list[tuple[float, int]], seconds: float) -> None:
    waits = 1000 * np.array([wait for wait, _ in seen])
    figures = [len(seen) / seconds, *np.percentile(waits, [50, 99, 100])]
    print_row([name, *(f"{figure:,.0f}" for figure in figures), dict(Counter(status for _, status in seen))])


def _memory(server: Server) -> int:
    """MB in all, with pages that processes share counted once."""
    total = 0
    for process in server.processes():
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total // 2**20


@click.command()
@click.option("--clients", default=32, show_default=True)
@click.option("--seconds", default=60, show_default=True)
def main(clients: int, seconds: int) -> None:
    files = [_file(seed) for seed in range(200)]
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder) as server,
        ThreadPoolExecutor(clients + 1) as pool,
    ):
        api = server.client()
        for send in (_one_at_a_time, _as_batch):
            send(api, files[:8])
        single, batched = (timed(partial(send, api, files))[0] for send in (_one_at_a_time, _as_batch))
        print(
            f"200 graphs: one at a time {single:.1f} s, as a batch {batched:.1f} s, {single / batched:.2f}x\n"
        )

        graph = api.ok("POST /graphs", files={"file": files[0]})["id"]
        health = partial(Client.get, url="/health")
        recommend = partial(Client.post, url="/recommend", json={"graph_id": graph, "k": 10})
        finished = threading.Event()

        def keep_batching() -> None:
            while not finished.is_set():
                _as_batch(api, files)

        batching = threading.Thread(target=keep_batching)
        batching.start()
        print_row(["requests", "per second", "p50 ms", "p99 ms", "slowest ms", "statuses"], header=True)
        end = time.monotonic() + seconds
        busy = [pool.submit(_hammer, server, recommend, end) for _ in range(clients)]
        probe = pool.submit(_hammer, server, health, end, 0.05)
        memory = []
        for _ in range(6):
            time.sleep(seconds / 6)
            memory.append(_memory(server))
        _report(f"/recommend, {clients} clients", [one for each in busy for one in each.result()], seconds)
        _report("/health, probed meanwhile", probe.result(), seconds)
        busy = [pool.submit(_hammer, server, health, time.monotonic() + seconds / 6) for _ in range(clients)]
        _report(f"/health, {clients} clients", [one for each in busy for one in each.result()], seconds / 6)
        finished.set()
        batching.join()
        print(f"\nMemory of all processes under load, every {seconds / 6:g} s: {memory} MB")


if __name__ == "__main__":
    main()
