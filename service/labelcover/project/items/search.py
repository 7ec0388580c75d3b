"""Finding a graph's nodes by their words, and by their likeness to one of them."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.features.embedding import Embedding, usual_shares
from labelcover.features.text import UNSPACED
from labelcover.graph.cells import as_texts, is_plain
from labelcover.graph.core import Graph
from labelcover.graph.threads import over_blocks
from labelcover.project.items import embeddings, graph_file, graphs
from labelcover.project.items.tables import GraphRow
from labelcover.runtime.errors import BadInput
from labelcover.runtime.storage.store import UnitOfWork

MOST_TERMS = 20
_BLOCK = 8192
_TERM = re.compile(r'["“„]([^"“”]*)["“”]|([^\s"“”„]+)')
_STARTS_WORD = re.compile(f"(?![{UNSPACED}])[^\\W_]")


class Found(NamedTuple):
    total: int
    nodes: np.ndarray
    """The first of them."""
    similarity: np.ndarray | None


def search(work: UnitOfWork, row: GraphRow, words: str | None, like: str | None, most: int) -> Found:
    """Give those that have all the words, in the order of the upload, or else the most similar first."""
    patterns = [] if words is None else _patterns(words)
    file = graphs.path(work, row.blob)
    graph = graph_file.read_graph(file)
    node = None if like is None else int(graph.positions([like], "similar_to")[0])
    is_of_texts = row.recipe.text_columns and graph.extra_features is None and graph.features is not None
    embedding = None if node is None or is_of_texts else embeddings.path(work, row.blob)
    return work.compute(_search, file, embedding, patterns, node, most)


def _patterns(words: str) -> list[str]:
    """Make a pattern for each word, and for each phrase in quotes. The longest tends to be the rarest."""
    terms = [term for found in _TERM.findall(words) if (term := "".join(found).strip())]
    if not 0 < len(terms) <= MOST_TERMS:
        raise BadInput("search_needs_words", most=MOST_TERMS)
    patterns = []
    for term in sorted(terms, key=len, reverse=True):
        spellings = {unicodedata.normalize(form, term) for form in ("NFC", "NFD")}
        spelled = "|".join("".join(map(_character, " ".join(one.split()))) for one in sorted(spellings))
        start = r"(?:^|[^\p{Latin}\p{Greek}\p{Cyrillic}\pN\pM])" if _STARTS_WORD.match(term) else ""
        patterns.append(f"{start}(?:{spelled})")
    return patterns


def _character(one: str) -> str:
    """Spell it for RE2, so that it has no meaning there. Phones type the curly apostrophe."""
    return r"[\s\pZ]+" if one == " " else "['’]" if one in "'’" else rf"\x{{{ord(one):x}}}"


def _search(file: Path, embedding: Path | None, patterns: list[str], node: int | None, most: int) -> Found:
    graph = graph_file.read_graph(file)
    nodes = graph.upload_order
    if patterns:
        nodes = nodes[_having(graph, patterns)[nodes]]
    if node is None:
        return Found(len(nodes), nodes[:most], None)
    similarity = _similarity(graph, embeddings.read(embedding) if embedding else None, node)
    nodes = nodes[nodes != node]
    first = nodes[np.argsort(-similarity[nodes], kind="stable")[:most]]
    return Found(len(nodes), first, similarity[first])


def _having(graph: Graph, patterns: list[str]) -> np.ndarray:
    """Mark the nodes whose id or cells have each of the patterns."""
    cells = [graph.ids, *(one for one in (graph.data.columns if graph.data else ()) if is_plain(one.type))]

    def of_block(block: slice) -> np.ndarray:
        columns = [as_texts(column[block]) for column in cells]
        has_all = np.ones(len(columns[0]), bool)
        for pattern in patterns:
            found = np.any([_matching(column, pattern) for column in columns], axis=0)
            has_all[has_all] = found
            columns = [column.filter(pa.array(found)) for column in columns]
        return has_all

    return np.concatenate(over_blocks(of_block, graph.n, 4 * _BLOCK))


def _matching(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(texts, pattern, ignore_case=True).fill_null(False))


def _similarity(graph: Graph, embedding: Embedding | None, node: int) -> np.ndarray:
    """Give the cosines of the texts' features, which have the length 1, or else of the embedding's rows."""
    if embedding is None:
        assert graph.features is not None
        own = graph.features[[node]]
        return graph.features @ (own if isinstance(own, np.ndarray) else own.toarray())[0]
    rows, weights = embedding.rows, embedding.scales(usual_shares()) ** 2

    def of_block(block: slice) -> tuple[np.ndarray, np.ndarray]:
        return rows[block] @ (weights * rows[node]), np.square(rows[block]) @ weights

    products, squares = map(np.concatenate, zip(*over_blocks(of_block, len(rows), _BLOCK // 8), strict=True))
    return products / np.maximum(np.sqrt(squares * squares[node]), 1e-12)
