"""Several classes for a node, two kinds of node, weights and partial features. Through HTTP.

    python -m benchmarks.shapes --data DIR [several] [two_mode] [weights] [partial]

Each figure comes from one `soft_cover` request and one run, and is scored on the nodes that were not picked.
"""

import argparse
import io
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks import projects, texts
from benchmarks.accuracy_tables import header, line, mean
from tests.generators import told_by_weights
from tests.harness import Client, Server
from tests.samples import csv_rows

SEEDS = range(5)


def _upload(api: Client, files: dict[str, Any], **form: Any) -> str:
    content = {field: file.read_bytes() if isinstance(file, Path) else file for field, file in files.items()}
    return api.ok("POST /graphs", files=content, data=form)["id"]


def _saved(features: sparse.csr_array) -> bytes:
    sparse.save_npz(file := io.BytesIO(), features)
    return file.getvalue()


def _accuracy(
    api: Client, graph: str, truth: dict[str, str], k: int, seed: int, model: str = "auto", **request: Any
) -> float:
    """In per cent. A pick that has no true label raises KeyError."""
    picks = api.picks(graph, strategy="soft_cover", k=k, seed=seed, **request)
    run = api.train(graph, model=model, seed=seed, labels=[{"node": v, "label": truth[v]} for v in picks])
    rows = csv_rows(api.ok(f"GET /runs/{run['id']}/predictions?format=csv"))
    said = {row["node"]: row["label"] for row in rows}
    return 100 * float(np.mean([said[node] == truth[node] for node in truth.keys() - picks]))


def several(api: Client, data: Path) -> None:
    truth = {v: {*filter(None, cell.split("|"))} for v, cell in projects.truth_of(data / "nlupp").items()}
    graph = texts.upload(api, texts.texts_of(data / "nlupp"))
    api.ok(f"PUT /graphs/{graph}/classes", json={"multi_label": True})

    def micro_f1(strategy: str, k: int, seed: int) -> float:
        picks = api.picks(graph, strategy=strategy, k=k, seed=seed)
        votes = [{"node": node, "labels": sorted(truth[node])} for node in picks]
        api.ok(f"POST /graphs/{graph}/labels", json={"labels": votes})
        rows = projects.predicted(api, graph, api.train(graph, seed=seed)["id"])
        projects.forget_labels(api, graph)
        pairs = [({*json.loads(row["labels"])}, truth[row["node"]]) for row in rows]
        return 200 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)

    header("Micro-F1 on nlupp", "labels", "soft_cover", "its worst seed", "random")
    for k in (100, 300):
        ours, drawn = ([micro_f1(name, k, seed) for seed in SEEDS] for name in ("soft_cover", "random"))
        line(k, mean(ours), f"{min(ours):.1f}", mean(drawn))


def two_mode(api: Client, data: Path) -> None:
    folder, truth = data / "authors", projects.truth_of(data / "authors")
    files = {"nodes": folder / "nodes.csv", "features": folder / "features.npz"}
    linked = files | {"file": folder / "edges.csv"}
    readings: dict[str, tuple[str, dict[str, str], dict[str, Any]]] = {
        "two_mode": (_upload(api, linked, two_mode=True), {f"paper:{v}": truth[v] for v in truth}, {}),
        "the features without the graph": (_upload(api, files), truth, {}),
        "merged, with partial_features": (
            _upload(api, linked, two_mode=False, partial_features=True),
            truth,
            {"candidates": [*truth], "targets": [*truth]},
        ),
    }
    header("Accuracy on the papers of authors", "reading", "20 labels", "their worst seed", "80 labels")
    for name, (graph, labels, request) in readings.items():
        few, more = ([_accuracy(api, graph, labels, k, seed, **request) for seed in SEEDS] for k in (20, 80))
        line(name, mean(few), f"{min(few):.1f}", mean(more))


def weights(api: Client, data: Path | None) -> None:
    header(
        "Accuracy from 20 labels, with 4 classes",
        "weights inside a class",
        "model",
        "without",
        "weight_column",
    )
    for ratio, model in ((10, "auto"), (3, "auto"), (10, "gcn")):
        found = []
        for seed in SEEDS:
            edges, classes = told_by_weights(2000, ratio, seed)
            file = "source,target,weight\n" + "".join(f"{a},{b},{weight}\n" for a, b, weight in edges)
            truth = {str(node): f"c{number}" for node, number in enumerate(classes)}
            graphs = (_upload(api, {"file": file}, **form) for form in ({}, {"weight_column": "weight"}))
            found.append([_accuracy(api, graph, truth, 20, seed, model) for graph in graphs])
        line(f"{ratio} times the others", model, *map(mean, np.transpose(found)))


def partial(api: Client, data: Path) -> None:
    folder, truth = data / "cora", projects.truth_of(data / "cora")
    ids = np.array([row["id"] for row in csv_rows((folder / "nodes.csv").read_text("utf-8"))])
    features = sparse.csr_array(sparse.load_npz(folder / "features.npz"))
    header(
        "Accuracy on Cora from 40 labels",
        "rows missing",
        "partial_features",
        "its worst seed",
        "rows of zeros",
    )
    for share in (0, 0.5, 0.9):
        found = []
        for seed in SEEDS:
            kept = np.random.default_rng(seed).permutation(len(ids)) >= share * len(ids)
            uploads = (
                (ids[kept], features[kept], {"partial_features": True}),
                (ids, sparse.csr_array(features * kept[:, None]), {}),
            )
            for listed, rows, form in uploads:
                files = {
                    "file": folder / "edges.csv",
                    "nodes": "\n".join(["id", *listed]),
                    "features": _saved(rows),
                }
                found.append(_accuracy(api, _upload(api, files, **form), truth, 40, seed))
        line(f"{share:.0%}", mean(found[::2]), f"{min(found[::2]):.1f}", mean(found[1::2]))


def main() -> None:
    parts = {part.__name__: part for part in (several, two_mode, weights, partial)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--data", type=Path, help="has nlupp, authors and cora. `weights` needs none")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    if not options.data and options.parts != ["weights"]:
        parser.error("--data is needed for all but `weights`")
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        for part in options.parts or parts:
            parts[part](server.client(), options.data)


if __name__ == "__main__":
    main()
