"""Weighted consensus, through HTTP.

python -m benchmarks.team --data DIR
"""

import tempfile
from pathlib import Path

import click
import numpy as np

from benchmarks.measure import print_row
from tests.harness import Server
from tests.samples import csv_rows

DATA = click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)


@click.command()
@DATA
def main(data: Path) -> None:
    """A conflict counts as wrong."""
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    print_row(["votes", "majority", "weighted", "crowd-kit's Dawid-Skene"], header=True)
    with tempfile.TemporaryDirectory() as folder, Server(folder, "--no-worker") as server:
        api = server.client()
        for name in ("dogs", "products"):
            file = data / "votes" / f"{name}.csv"
            truth = dict(row.values() for row in csv_rows(file.with_stem(f"{name}-truth").read_text()))
            graph, scores = api.upload([], truth), []
            api.ok(f"POST /graphs/{graph}/labels", files={"file": file.read_bytes()})
            for rule in ("majority", "weighted"):
                api.ok(f"PUT /graphs/{graph}/classes", json={"consensus": rule})
                scores.append(
                    {one["node"]: one["label"] for one in api.items(f"/graphs/{graph}/labels", limit=10_000)}
                )
            votes = pd.read_csv(file, dtype=object).rename(columns={"node": "task", "annotator": "worker"})
            scores.append(DawidSkene(n_iter=100).fit_predict(votes).to_dict())
            print_row(
                [
                    name,
                    *(
                        f"{100 * np.mean([one[node] == label for node, label in truth.items()]):.1f}"
                        for one in scores
                    ),
                ]
            )


if __name__ == "__main__":
    main()
