"""Embeddings to a nearest-neighbour graph: time, peak memory and recall.

    python -m benchmarks.neighbours [--rows 100000] [--width 384] [--kind topics|gaussian|text]

The data are synthetic. `topics` imitates sentence embeddings: 1,000 overlapping topics of Zipf sizes in a
64-dimensional latent space, mixed into all columns, plus noise in every column and a shared offset.
`gaussian` has no structure at all, the worst case for any index. `text` is documents of 30 words, half from
their topic's words and half from a common Zipf vocabulary, read through `text_column`.

Recall is the share of the true 10 nearest neighbours of 2,000 random nodes that are their neighbours in the
graph. `directed` counts only the 10 that each node's own search found, and is the stricter figure.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from scipy import sparse

from labelcover.features.neighbours import nearest
from labelcover.ingest.formats.source import Source
from labelcover.ingest.given import Upload
from labelcover.ingest.upload import read_graph
from labelcover.runtime.settings import Settings

K, CHECKED, TOPICS = 10, 2000, 1000


def zipf(rng: np.random.Generator, choices: int, size: int | tuple[int, int]) -> np.ndarray:
    weights = 1 / (np.arange(choices) + 5.0)
    return rng.choice(choices, size, p=weights / weights.sum())


def write(kind: str, rows: int, width: int, path: Path) -> None:
    rng = np.random.default_rng(1)
    topic = zipf(rng, TOPICS, rows)
    if kind == "text":
        own = rng.integers(30_000, size=(TOPICS, 200))[topic[:, None], zipf(rng, 200, (rows, 15))]
        words = np.hstack([own, zipf(rng, 30_000, (rows, 15))])
        lines = (f"{row},{' '.join(f'w{word}' for word in text)}\n" for row, text in enumerate(words))
        path.write_text("id,text\n" + "".join(lines))
        return
    embeddings = rng.standard_normal((rows, width), np.float32)
    if kind == "topics":
        latent = rng.standard_normal((TOPICS, 64))[topic] + rng.standard_normal((rows, 64))
        latent /= np.arange(1, 65) ** 0.3
        signal = latent.astype(np.float32) @ rng.standard_normal((64, width), np.float32)
        embeddings = signal / signal.std() + 0.5 * embeddings + 0.5 * rng.standard_normal(width, np.float32)
    with path.open("wb") as file:
        np.save(file, embeddings)


def measure(kind: str, path: Path) -> str:
    source = Source(path, "input")
    upload = Upload(nodes=source, text_column="text") if kind == "text" else Upload(features=source)
    start = time.perf_counter()
    graph = read_graph(upload, Settings()).graph
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    features = graph.features
    assert features is not None
    unit = features if sparse.issparse(features) else features / np.linalg.norm(features, axis=1)[:, None]
    found = nearest(features, K)
    in_graph = directed = 0
    checked = np.random.default_rng(2).choice(graph.n, CHECKED, replace=False)
    for nodes in np.array_split(checked, 20):
        block = unit[nodes] @ unit.T
        for node, row in zip(nodes, block.toarray() if sparse.issparse(block) else block, strict=True):
            row[node] = -np.inf
            truth = np.argpartition(-row, K)[:K]
            in_graph += np.isin(truth, graph.indices[graph.indptr[node] : graph.indptr[node + 1]]).sum()
            directed += np.isin(truth, found[node]).sum()
    return (
        f"{kind}: {graph.n:,} x {features.shape[1]:,}, {graph.edge_count:,} edges, {seconds:.1f} s, "
        f"peak {peak:,.0f} MB, recall {in_graph / K / CHECKED:.3f} (directed {directed / K / CHECKED:.3f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--width", type=int, default=384)
    parser.add_argument("--kind", choices=["topics", "gaussian", "text"], default="topics")
    options = parser.parse_args()
    # Fresh processes, so that making the data does not count towards the peak.
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool,
    ):
        path = Path(folder, "input")
        pool.submit(write, options.kind, options.rows, options.width, path).result()
        print(pool.submit(measure, options.kind, path).result())


if __name__ == "__main__":
    main()
