"""Long jobs on several workers: how encoding and scoring scale, and what a long table costs.

python -m benchmarks.workers scale --data DIR
python -m benchmarks.workers length --data DIR

Each worker is held to one core, and runs one job at a time.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import click
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from benchmarks import projects, texts
from benchmarks.measure import largest_process, print_row, timed
from tests.harness import Client, Command, Server, until

SAMPLE, LABELS = 2000, 300
DATA = click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)


@click.group()
def main() -> None:
    pass


@contextmanager
def service() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, Server(folder, "--no-worker", job_slots=1) as server:
        yield server


def worker(server: Server, core: int, stack: ExitStack) -> Command:
    program = ["taskset", "-c", str(core), sys.executable, "-m", "labelcover"]
    one = Command(
        server.folder / f"worker-{core}", "worker", program=program, data_dir=server.data, job_slots=1
    )
    stack.enter_context(one).wait_for_log("takes jobs from")
    return one


def run_of(api: Client, graph: str, truth: dict[str, str]) -> str:
    projects.label_picks(api, graph, truth, k=LABELS, seed=0)
    return api.train(graph)["id"]


def table_run(server: Server, data: Path, rows: list[int]) -> tuple[str, list[Path]]:
    """Train on a sample of adult, and write tables of so many rows, drawn from all of it."""
    whole, api, rng = csv.read_csv(data / "adult/nodes.csv"), server.client(), np.random.default_rng(0)
    csv.write_csv(whole[:SAMPLE], sample := server.folder / "sample.csv")
    graph = api.ok("POST /graphs", files={"nodes": sample.read_bytes()})["id"]
    files = [server.folder / f"{count}.csv" for count in rows]
    for count, file in zip(rows, files, strict=True):
        with csv.CSVWriter(file, whole.schema.set(0, pa.field("id", pa.int64()))) as writer:
            for ids in np.array_split(np.arange(count), count // 100_000 + 1):
                writer.write(whole.take(rng.integers(len(whole), size=len(ids))).set_column(0, "id", [ids]))
    return run_of(api, graph, projects.truth_of(data / "adult")), files


def submit(server: Server, run: str, file: Path) -> str:
    sent = ["curl", "-sf", "-F", f"run_id={run}", "-F", f"nodes=@{file}", f"{server.url}/scorings"]
    return f"/scorings/{json.loads(subprocess.check_output(sent))['id']}"


def ended(server: Server, at: str) -> None:
    while (job := server.client().ok(f"GET {at}", headers={"Prefer": "wait=30"}))["status"] != "succeeded":
        assert job["status"] in ("queued", "running"), job


def score(server: Server, run: str, file: Path) -> None:
    ended(server, submit(server, run, file))


@main.command()
@DATA
@click.option("--count", default=20_000, show_default=True, help="Texts to encode, and to score.")
@click.option("--rows", default=3_000_000, show_default=True, help="Of the table to score.")
@click.option("--only", default="", help="A word in the names of the jobs to time.")
def scale(data: Path, count: int, rows: int, only: str) -> None:
    real = texts.texts_of(data / "banking77")
    invented, times = texts.invented(real, count), []
    with service() as server, ExitStack() as stack:
        api = server.client()
        worker(server, 0, stack)
        of_table, [table] = table_run(server, data, [rows])
        of_texts = run_of(
            api, texts.upload(api, dict([*real.items()][:SAMPLE])), projects.truth_of(data / "banking77")
        )
        csv.write_csv(
            pa.table({"id": [*invented], "text": [*invented.values()]}), file := server.folder / "texts.csv"
        )
        jobs = {
            "an upload of texts": (count, partial(texts.upload, api, invented)),
            "scoring texts": (count, partial(score, server, of_texts, file)),
            "scoring a table": (rows, partial(score, server, of_table, table)),
        }
        jobs = {name: one for name, one in jobs.items() if only in name}
        times.append([timed(job)[0] for _, job in jobs.values()])
        worker(server, 1, stack)
        times.append([timed(job)[0] for _, job in jobs.values()])
    print_row(["", "rows", "a second, one worker", "a second, two", "ratio"], header=True)
    for (name, (size, _)), one, two in zip(jobs.items(), *times, strict=True):
        print_row([name, f"{size:,}", f"{size / one:,.0f}", f"{size / two:,.0f}", f"{one / two:.2f}"])


@main.command()
@DATA
@click.option("--rows", default="1000000,10000000", show_default=True)
def length(data: Path, rows: str) -> None:
    """One of two workers gets `kill -9` in the middle of each scoring, and is started again."""
    counts = [*map(int, rows.split(","))]
    print_row(["rows", "CSV", "time", "largest process of a worker", "rows in order"], header=True)
    with service() as server:
        with ExitStack() as stack:
            worker(server, 0, stack)
            run, files = table_run(server, data, counts)
        for count, file in zip(counts, files, strict=True):
            with ExitStack() as stack:
                workers = [worker(server, core, stack) for core in (0, 1)]
                peaks = [stack.enter_context(largest_process(one, pause=0.5)) for one in workers]
                seconds, at = timed(partial(_with_a_kill, server, run, file, workers[1]))
            subprocess.check_call(
                ["curl", "-sf", "-o", result := server.folder / "result", f"{server.url}{at}/result"]
            )
            ids = pq.read_table(result, columns=["node"])["node"].cast(pa.int64()).to_numpy()
            size, peak = f"{file.stat().st_size / 1e6:,.0f} MB", f"{max(peaks)[0]:,.0f} MB"
            print_row([f"{count:,}", size, f"{seconds:.0f} s", peak, np.array_equal(ids, np.arange(count))])


def _with_a_kill(server: Server, run: str, file: Path, victim: Command) -> str:
    at = submit(server, run, file)
    until(lambda: server.client().ok(f"GET {at}")["progress"] > 0.3, 3600, 1)
    victim.kill()
    victim.start()
    ended(server, at)
    return at


if __name__ == "__main__":
    main()
