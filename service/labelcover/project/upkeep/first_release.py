"""What the first release did not store, worked out from what it did. Only the upgrade needs this."""

import re
import unicodedata
from collections import defaultdict, deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from labelcover.graph import soundness
from labelcover.graph.core import Graph
from labelcover.ingest import linking
from labelcover.project.items import graph_file, graphs
from labelcover.runtime.errors import Damaged
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.blobs import CHECKSUM, checksum
from labelcover.runtime.storage.store import UnitOfWork

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
_TERMS = (f"(?:[^\\W{_UNSPACED}]|[{_MARKS}])+", f"[{_UNSPACED}]", f"(?=([{_UNSPACED}]{{2}}))")
"""That release's patterns of words, characters and pairs of characters."""


def add_checksum(work: UnitOfWork, key: str) -> bool:
    """Give a blob its checksum, unless it has one. Tells whether it has one now, as no damaged one gets."""
    backend = work.blobs.backend
    if backend.path(key + CHECKSUM):
        return True
    path = backend.path(key)
    if path is None or not _is_sound(key, path):
        return False
    note = work.scratch()
    note.write_bytes(checksum(path))
    backend.put({key + CHECKSUM: note})
    return True


def _is_sound(key: str, path: Path) -> bool:
    """Check all that kernels rely on. Damage to features or node data can get past this."""
    try:
        if not key.endswith(graphs.FILE):
            return not key.endswith(".arrow") or bool(arrays.read_arrays(path))
        return bool(soundness.checked(graph_file.read_graph(path)))
    except (Damaged, ValueError, KeyError, TypeError, IndexError):
        return False


def with_vocabulary(graph: Graph, column: str) -> Graph:
    """Recover the terms of a graph's TF-IDF. Its features stay as they are, and so do runs and edges.

    Only the commonest terms became columns, in sorted order. Each is known by the texts that have it.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer=_terms, dtype=np.float32)
    every = _texts_of_each_term(vectorizer.fit_transform(linking.texts(graph, column).to_pylist()))
    found: dict[bytes, deque] = defaultdict(deque)
    for texts, term, idf in zip(every, vectorizer.get_feature_names_out(), vectorizer.idf_, strict=True):
        found[texts].append((term, idf))
    # Another version of Unicode may cut a word differently. Its column gets a term that no text can have.
    kept = [
        found[texts].popleft() if found[texts] else (f" {at}", 1)
        for at, texts in enumerate(_texts_of_each_term(graph.features))
    ]
    terms, idfs = zip(*kept, strict=True)
    return replace(graph, vocabulary=(pa.array(terms), np.array(idfs, np.float32)))


def _terms(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).casefold()
    return [term for pattern in _TERMS for term in re.findall(pattern, text)]


def _texts_of_each_term(rows: sparse.sparray) -> list[bytes]:
    columns = sparse.csc_array(rows)
    return [texts.tobytes() for texts in np.split(columns.indices.astype(np.int32), columns.indptr[1:-1])]


def with_sent_edges(graph: Graph, neighbours: int) -> Graph:
    """Take every edge for the user's own that linking similar nodes would not make today."""
    edges = np.array(graph.edges())
    made = np.sort(linking.to_nearest(graph.features, neighbours, np.arange(graph.n)), axis=0)
    codes = [np.ravel_multi_index(tuple(pairs), (graph.n, graph.n)) for pairs in (edges, made)]
    return replace(graph, sent_edges=edges[:, ~np.isin(*codes)])
