"""How long a search takes through HTTP, beside one plain scan of the texts in Python.

    python -m benchmarks.search --data DIR

The texts are those of a public data set, repeated with a word of their own to make up the number.
"""

import statistics
import tempfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import click
import numpy as np
import pyarrow as pa
from pyarrow import parquet

from benchmarks.measure import print_row, timed
from tests.harness import Server
from tests.samples import csv_rows

QUERIES = (
    {"q": "card"},
    {"q": "zebra"},
    {"q": 'why "my card" declined'},
    {"similar_to": "7"},
    {"similar_to": "7", "q": "top"},
)


@click.command()
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--name", default="banking77", show_default=True)
@click.option("--count", default=200_000, show_default=True)
@click.option("--encoder", help="Such as `default`. By default the texts become TF-IDF.")
def main(data: Path, name: str, count: int, encoder: str | None) -> None:
    known = [row["text"] for row in csv_rows((data / name / "nodes.csv").read_text("utf-8"))]
    texts = [f"{text} ref{at}" for at, text in enumerate(islice(cycle(known), count))]
    length = np.mean([*map(len, texts)])
    scan = min(timed(lambda: [text for text in texts if "card" in text.lower()])[0] for _ in range(3))
    with tempfile.TemporaryDirectory() as folder, Server(folder, "--no-worker") as server:
        api, file = server.client(), Path(folder, "texts.parquet")
        parquet.write_table(pa.table({"id": np.arange(count), "text": texts}), file)
        files = {"nodes": file.read_bytes(), "file": "source,target\n0,1\n"}  # With edges, no links are made.
        graph = api.ok("POST /graphs", files=files, data={"text_column": "text", "encoder": encoder})["id"]
        print(f"{count:,} texts of {length:.0f} characters. One scan takes {1000 * scan:.0f} ms.\n")
        print_row(["search", "found", "median of 11", "slowest", "scans"], header=True)
        for query in QUERIES:
            ask = partial(api.ok, f"GET /graphs/{graph}/nodes", params=query | {"limit": 100})
            seconds, pages = zip(*(timed(ask) for _ in range(11)), strict=True)
            median, shown = statistics.median(seconds), "&".join(map("=".join, query.items()))
            times = (f"{1000 * one:.0f} ms" for one in (median, max(seconds)))
            print_row([f"`{shown}`", f"{pages[0]['total']:,}", *times, f"{median / scan:.1f}"])


if __name__ == "__main__":
    main()
