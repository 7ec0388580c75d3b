"""Averaging over edges. In a weighted graph, each neighbour counts for its `Graph.shares`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from labelcover.features.scaling import BLOCK
from labelcover.graph.core import Graph
from labelcover.graph.jit import bare, kernel
from labelcover.graph.threads import over_blocks, over_rows
from labelcover.graph.vectors import LINE, prefetch

Edges = tuple[np.ndarray, np.ndarray, np.ndarray | None]
"""A CSR, and the shares of its entries. numba compiles a kernel apart for None, without the branch."""

_AHEAD = 12
"""How many edges ahead a row is fetched. On a large graph, nearly all the time would go on cache misses."""


def normalised(graph: Graph) -> sparse.csr_array:
    """GCN's matrix: the adjacency with loops, divided on both sides by the root of the degree."""
    matrix = graph.weighted_adjacency() + sparse.eye_array(graph.n, dtype=np.float32, format="csr")
    scale = ((graph.degrees + 1) ** -0.5).astype(np.float32)
    matrix.data *= np.repeat(scale, np.diff(matrix.indptr)) * scale[matrix.indices]
    return matrix


def personalised_pagerank(graph: Graph, rows: np.ndarray, restart: float, steps: int) -> np.ndarray:
    """APPNP (Gasteiger et al. 2019): H' = (1 - restart) S H + restart * rows, from H = rows.

    It returns D^-1/2 H, whose rows point the same way as H's. In that form a step is a plain mean.
    """
    scale = ((graph.degrees + 1) ** -0.5).astype(np.float32)
    # Fresh memory costs as much as a step, so there is little of it, and all cores touch it first.
    rows, now, later = (
        np.ascontiguousarray(rows),
        np.empty(rows.shape, np.float32),
        np.empty(rows.shape, np.float32),
    )
    over_blocks(lambda block: np.multiply(rows[block], scale[block, None], out=now[block]), graph.n, BLOCK)
    for _ in range(steps):
        _over_nodes(
            _pagerank_step, graph, now, rows, scale, np.float32(restart), np.float32(1 - restart), later
        )
        now, later = later, now
    return now


def diffuse(graph: Graph, rows: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Average unit rows with their neighbours', again and again, until each community agrees on one.

    After each step the rows are centred and brought back to length 1. Otherwise they would all become the
    same, but for small components and dangling chains, which mix slowly. Gives the last centre too.
    """
    weights = ((graph.degrees + 1) / (len(graph.indices) + graph.n)).astype(np.float32)
    now = np.array(rows, np.float32, order="C")
    later, centre = np.empty_like(now), np.zeros(now.shape[1], np.float32)
    for _ in range(steps):
        centre = weights @ now
        _over_nodes(_diffusion_step, graph, now, centre, later)
        now, later = later, now
    return now, centre


def neighbour_sums(graph: Graph, rows: np.ndarray) -> np.ndarray:
    """The product of the adjacency matrix and `rows`."""
    sums = np.empty(rows.shape, np.float32)
    _over_nodes(_sum_step, graph, np.ascontiguousarray(rows), sums)
    return sums


def _over_nodes(step: Callable[..., None], graph: Graph, rows: np.ndarray, *rest: Any) -> None:
    over_rows(step, graph.indptr, (*graph.csr, graph.shares), rows, *rest, cost=1 + rows.shape[1] // 8)


@bare
def _gather(
    indptr: np.ndarray, indices: np.ndarray, shares: Any, rows: np.ndarray, v: int, total: np.ndarray
) -> None:
    """Add the rows of v's neighbours to `total`."""
    width, last = rows.shape[1], len(indices) - 1
    for edge in range(indptr[v], indptr[v + 1]):
        ahead = width * np.int64(indices[min(edge + _AHEAD, last)])
        for cell in range(0, width + LINE // 4 - 1, LINE // 4):
            prefetch(rows, ahead + cell)
        u = indices[np.uint64(edge)]
        if shares is None:
            for j in range(width):
                total[j] += rows[u, j]
        else:
            share = shares[np.uint64(edge)]
            for j in range(width):
                total[j] += share * rows[u, j]


@bare
def _closed_sum(edges: Edges, rows: np.ndarray, v: int, total: np.ndarray) -> int:
    """Put the sum of v's row and its neighbours' in `total`. Returns how many rows those are."""
    indptr, indices, shares = edges
    for j in range(len(total)):
        total[j] = rows[v, j]
    _gather(indptr, indices, shares, rows, v, total)
    return indptr[v + 1] - indptr[v] + 1


@kernel
def _sum_step(edges: Edges, rows: np.ndarray, out: np.ndarray, first: int, last: int) -> None:
    for v in range(first, last):
        out[v] = 0
        _gather(edges[0], edges[1], edges[2], rows, v, out[v])


@kernel
def _pagerank_step(
    edges: Edges,
    rows: np.ndarray,
    start: np.ndarray,
    scale: np.ndarray,
    restart: float,
    keep: float,
    out: np.ndarray,
    first: int,
    last: int,
) -> None:
    total = np.empty(rows.shape[1], np.float32)
    for v in range(first, last):
        share = np.float32(keep / _closed_sum(edges, rows, v, total))
        for j in range(len(total)):
            out[v, j] = share * total[j] + restart * (start[v, j] * scale[v])


@kernel
def _diffusion_step(
    edges: Edges, rows: np.ndarray, centre: np.ndarray, out: np.ndarray, first: int, last: int
) -> None:
    total = np.empty(rows.shape[1], np.float32)
    for v in range(first, last):
        share, square = np.float32(1 / _closed_sum(edges, rows, v, total)), np.float32(0)
        for j in range(len(total)):
            total[j] = share * total[j] - centre[j]
        for j in range(len(total)):
            square += total[j] * total[j]
        share = np.float32(1 / np.sqrt(square) if square > 1e-10 else 0)
        for j in range(len(total)):
            out[v, j] = share * total[j]
