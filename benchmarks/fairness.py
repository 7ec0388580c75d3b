"""What others' long work and the largest messages cost a small request, through HTTP.

python -m benchmarks.fairness
"""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from benchmarks.measure import print_row, timed
from labelcover.runtime.settings import Settings
from tests.harness import Server
from tests.samples import path, power_law_edges

CLASSES = 10_000


def slowest(small: Callable[[], object], others: list[Future]) -> float:
    times = []
    while not all(other.done() for other in others):
        times.append(timed(small)[0])
        time.sleep(0.05)
    for other in others:
        other.result()
    return max(times)


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, api_keys="a:a,b:b") as server,
        ThreadPoolExecutor(4) as pool,
    ):
        ours, theirs = server.client("a"), server.client("b")
        small = ours.upload(path(100))
        probes = {"a small pick": lambda: ours.picks(small, k=3), "/health": lambda: ours.ok("GET /health")}

        def curl(route: str, *more: str) -> Future:
            command = ["curl", "-sS", "--fail", "--noproxy", "*", "-u", ":b", "-o", "/dev/null", *more]
            return pool.submit(subprocess.check_call, [*command, server.url + route])

        def report(probe: str, beside: str, others: Callable[[], list[Future]]) -> None:
            alone = min(timed(probes[probe])[0] for _ in range(5))
            lasted, worst = timed(lambda: slowest(probes[probe], others()))
            print_row([probe, beside, f"{lasted:.0f} s", f"{1000 * alone:.0f} ms", f"{1000 * worst:.0f} ms"])

        print_row(["request", "beside", "which lasted", "alone", "slowest"], header=True)
        long = {
            "graph_id": theirs.upload(power_law_edges(30_000)),
            "g": 1,
            "optimize": True,
            "time_limit": 20,
        }
        report(
            "a small pick",
            "four `optimize` requests of 20 s from another workspace",
            lambda: [curl("/recommend", "--json", json.dumps(long)) for _ in range(4)],
        )

        graph = theirs.upload(path(CLASSES))
        theirs.label(graph, {node: f"class {node}" for node in range(CLASSES)})
        page = f"/runs/{theirs.train(graph, model='gcn', epochs=1)['id']}/predictions?limit=10000"
        report("/health", f"a page of 10,000 predictions with {CLASSES:,} classes", lambda: [curl(page)])

        body, limit = Path(folder, "body.json"), Settings().max_json_bytes
        edges = ",".join(f"[{v},{v + 1}]" for v in range(10**6, 10**6 + limit // 18 - 400_000))
        body.write_text(f'{{"edges":[{edges[: edges.rindex("]", 0, limit - 20) + 1]}]}}'.ljust(limit))
        del edges
        report("/health", "256 MiB of inline `edges`", lambda: [curl("/graphs", "--json", f"@{body}")])


if __name__ == "__main__":
    main()
