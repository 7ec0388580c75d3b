"""Small invented graphs for tests over HTTP."""

import csv
import io
from itertools import pairwise
from pathlib import Path

import networkx as nx
import numpy as np

from tests.generators import power_law

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
ASYNC = {"Prefer": "respond-async"}


def path(n):
    """The edges of 0 - 1 - ... - (n - 1)."""
    return list(pairwise(range(n)))


def edge_file(edges):
    return "source,target\n" + "".join(f"{a},{b}\n" for a, b in edges)


def power_law_edges(n, seed=0):
    return np.column_stack(power_law(n, seed)).tolist()


def slow_request(api):
    """A request that computes for minutes: exact picks where balls are huge."""
    return {"graph_id": api.upload(power_law_edges(30_000)), "g": 1, "r": 3, "engine": "igraph"}


def communities(size=60):
    """Three planted classes with telling features: the files to upload, and each node's class."""
    network = nx.planted_partition_graph(3, size, 8 / size, 0.3 / size, seed=0)
    classes = np.arange(3 * size) // size
    features = io.BytesIO()
    np.save(features, np.eye(3, 8)[classes] + np.random.default_rng(0).normal(0, 0.6, (3 * size, 8)))
    files = {
        "file": ("edges.csv", edge_file(network.edges)),
        "nodes": ("nodes.csv", "id,text\n" + "".join(f"{v},note {v}\n" for v in network)),
        "features": ("features.npy", features.getvalue()),
    }
    return files, {str(v): ("billing", "bug", "other")[classes[v]] for v in network}


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))
