"""Uploading an edge list with string ids, beside pyarrow's bare reading and numbering of the same file."""

import tempfile
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from benchmarks.measure import largest_process, print_row, timed, upload, write_edges
from tests.generators import power_law
from tests.harness import Server


def bare(path: Path) -> pa.ChunkedArray:
    table = csv.read_csv(path)
    return pa.chunked_array(table["source"].chunks + table["target"].chunks).dictionary_encode()


def main() -> None:
    print_row(["rows", "pyarrow", "upload", "ratio", "largest process"], header=True)
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        for rows in (500_000, 1_500_000, 5_000_000):
            path = write_edges(Path(folder) / "edges.csv", *power_law(rows // 5), prefix="user_")
            with largest_process(server) as peak:
                upload(server, path)  # Watching memory takes time, so this one is not timed.
            turns = [
                (timed(partial(bare, path))[0], timed(partial(upload, server, path))[0]) for _ in range(5)
            ]
            theirs, ours = map(min, zip(*turns, strict=True))
            print_row(
                [
                    f"{rows:,}",
                    f"{theirs:.2f} s",
                    f"{ours:.2f} s",
                    f"{ours / theirs:.2f}",
                    f"{peak[0]:,.0f} MB",
                ]
            )


if __name__ == "__main__":
    main()
