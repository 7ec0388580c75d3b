"""Each row's nearest neighbours by cosine similarity, without an n x n matrix.

Small inputs are searched exactly. Large ones are searched approximately, as widely as a sample of exact
answers shows to be needed, so recall holds on any data and only the time depends on its structure.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from labelcover.graph.core import Features
from labelcover.graph.jit import inner, kernel

RECALL = 0.97
"""What the approximate searches must reach on their sample."""
_SAMPLE = 500
_POSTING_COST = 50
_BLOCK = 2048


class Best(NamedTuple):
    """For each query, the most similar rows so far and their similarities, best first."""

    queries: np.ndarray
    found: np.ndarray
    scores: np.ndarray


def nearest(
    features: Features, k: int, queries: np.ndarray | None = None, exact_work: float = 1e11
) -> np.ndarray:
    """The `k` other rows most like each of `queries` (default: all), best first and padded with -1.

    A row of zeros has no neighbours, and nor have two rows that are exactly orthogonal, as texts with no
    word in common are. The same input always gives the same answer. The search is exact if it takes at
    most `exact_work` multiplications, of which one in a sparse index counts for `_POSTING_COST`.
    """
    n = features.shape[0]
    queries = np.arange(n) if queries is None else queries.astype(np.int64)
    k = min(k, n - 1)
    if not k or not len(queries):
        return np.full((len(queries), k), -1, np.int32)
    if isinstance(features, sparse.csr_array):
        if features.nnz < 0.1 * n * features.shape[1]:
            return _sparse(features, k, queries, exact_work)
        features = features.toarray()
    return _dense(_unit(features), k, queries, exact_work)


def _unit(features: np.ndarray) -> np.ndarray:
    unit = np.empty(features.shape, np.float32)
    for start in range(0, len(unit), _BLOCK):
        rows = features[start : start + _BLOCK].astype(np.float64)  # Squares can overflow 32 bits.
        unit[start : start + _BLOCK] = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
    return unit


def _dense(unit: np.ndarray, k: int, queries: np.ndarray, exact_work: float) -> np.ndarray:
    n, width = unit.shape
    if len(queries) * n * max(width, 64) <= exact_work or n < 100 * k:
        return _exact(unit, k, queries)
    import faiss

    # An inverted file: faiss clusters the rows, and a query is compared with its nearest clusters' rows.
    # Its own IndexIVFFlat scans for one query at a time. Taking a cluster at a time instead makes the work
    # a matrix product, which is several times faster.
    count = int(n**0.5)
    kmeans = faiss.Kmeans(
        width, count, niter=10, spherical=True, max_points_per_centroid=64, min_points_per_centroid=1
    )
    kmeans.train(unit)
    centres = np.asarray(kmeans.centroids)
    home = faiss.knn(unit, centres, 1, faiss.METRIC_INNER_PRODUCT)[1][:, 0]
    probes = _probes_needed(unit, k, _sample(queries), centres, home)
    if probes > 0.4 * count:
        return _exact(unit, k, queries)

    members = np.split(np.argsort(home, kind="stable"), np.cumsum(np.bincount(home, minlength=count))[:-1])
    best, step = _empty(queries, k), 2**23 // probes
    for start in range(0, len(queries), step):
        asking = unit[queries[start : start + step]]
        probed = faiss.knn(asking, centres, probes, faiss.METRIC_INNER_PRODUCT)[1]
        probed = probed.ravel().astype(np.min_scalar_type(count))
        bounds = np.cumsum(np.bincount(probed, minlength=count))[:-1]
        askers = np.split(start + np.argsort(probed, kind="stable") // probes, bounds)
        for rows, slots in zip(members, askers, strict=True):
            _compare(unit, slots, rows, best)
    return best.found


def _sample(queries: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(queries)[:_SAMPLE]


def _probes_needed(
    unit: np.ndarray, k: int, sample: np.ndarray, centres: np.ndarray, home: np.ndarray
) -> int:
    """How many of its nearest clusters a query must look into to find `RECALL` of its true neighbours."""
    truth = _exact(unit, k, sample)
    rank = np.argsort(np.argsort(-unit[sample] @ centres.T, axis=1), axis=1)
    depths = np.take_along_axis(rank, home[truth], axis=1)[truth >= 0]
    return max(8, int(np.quantile(depths, RECALL, method="higher")) + 1 if len(depths) else 0)


def _empty(queries: np.ndarray, k: int) -> Best:
    shape = len(queries), k
    return Best(queries, np.full(shape, -1, np.int32), np.full(shape, -np.inf, np.float32))


def _exact(unit: np.ndarray, k: int, queries: np.ndarray) -> np.ndarray:
    best, everyone = _empty(queries, k), np.arange(len(unit))
    if not np.array_equal(queries, everyone):
        _compare(unit, np.arange(len(queries)), everyone, best)
        return best.found
    for first in range(0, len(unit), _BLOCK):  # Similarity is symmetric, so each product serves both rows.
        rows = everyone[first : first + _BLOCK]
        _compare(unit, rows, rows, best)
        for start in range(0, first, _BLOCK // 4):
            some = everyone[start : start + _BLOCK // 4]
            block = unit[start : start + len(some)] @ unit[first : first + _BLOCK].T
            _keep_best(block, some, rows, best)
            _keep_best_of_columns(block, some, rows, best)
    return best.found


def _compare(unit: np.ndarray, slots: np.ndarray, rows: np.ndarray, best: Best) -> None:
    """Offer `rows` as neighbours to the queries at `slots`."""
    for first in range(0, len(rows), _BLOCK):
        offered = rows[first : first + _BLOCK]
        vectors = unit[offered].T
        for start in range(0, len(slots), _BLOCK // 4):
            some = slots[start : start + _BLOCK // 4]
            _keep_best(unit[best.queries[some]] @ vectors, some, offered, best)


@kernel
def _keep_best(block: np.ndarray, slots: np.ndarray, rows: np.ndarray, best: Best) -> None:
    queries, found, scores = best
    for i, slot in enumerate(slots):
        similarities, worst = block[i], scores[slot, -1]
        for j in range(len(rows)):
            if similarities[j] > worst and similarities[j] != 0 and rows[j] != queries[slot]:
                _insert(found[slot], scores[slot], rows[j], similarities[j])
                worst = scores[slot, -1]


@kernel
def _keep_best_of_columns(block: np.ndarray, rows: np.ndarray, slots: np.ndarray, best: Best) -> None:
    _, found, scores = best
    worst = scores[slots, -1]
    for i, row in enumerate(rows):
        similarities = block[i]
        for j in range(len(slots)):
            if similarities[j] > worst[j] and similarities[j] != 0:
                _insert(found[slots[j]], scores[slots[j]], row, similarities[j])
                worst[j] = scores[slots[j], -1]


@inner
def _insert(found: np.ndarray, scores: np.ndarray, row: int, score: float) -> None:
    """Put a row into a list that is sorted by score, in place of its last."""
    place = len(found) - 1
    while place and scores[place - 1] < score:
        found[place], scores[place] = found[place - 1], scores[place - 1]
        place -= 1
    found[place], scores[place] = row, score


def _sparse(features: sparse.csr_array, k: int, queries: np.ndarray, exact_work: float) -> np.ndarray:
    """Search an inverted index. On large inputs a query skips its commonest columns, which cost the most
    and tell the least, and then scores its best candidates exactly."""
    unit = features.astype(np.float64)
    unit.eliminate_zeros()
    unit.data /= np.repeat(np.sqrt(unit.power(2).sum(axis=1)), np.diff(unit.indptr))
    columns = unit.tocsc()
    arrays = [
        (matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data.astype(np.float32))
        for matrix in (unit, columns)
    ]
    sizes = np.diff(columns.indptr)
    owners = np.repeat(np.arange(unit.shape[0]), np.diff(unit.indptr))
    costs = np.bincount(owners, sizes[unit.indices], unit.shape[0])
    everything = int(costs.max()) + 1

    def search(some: np.ndarray, budget: int) -> Best:
        best = _empty(some, k)
        _search_postings(*arrays, budget, best)
        return best

    budget = everything
    if costs[queries].sum() * _POSTING_COST > exact_work:
        sample, truth, scores = search(_sample(queries), everything)
        least = np.where(truth >= 0, scores, np.inf).min(axis=1, keepdims=True) - 1e-6
        budget, enough = 200 * k, RECALL * (truth >= 0).sum()
        while budget < everything and (search(sample, budget).scores >= least).sum() < enough:
            budget = budget * 3 // 2
    return search(queries, budget).found


@kernel
def _search_postings(rows: tuple, columns: tuple, budget: int, best: Best) -> None:
    """Each query reads its columns, the rarest first, for as long as they total at most `budget` entries."""
    (indptr, indices, data), (starts, members, weights) = rows, columns
    queries, found, scores = best
    sums, seen = np.zeros(len(indptr) - 1, np.float32), np.zeros(len(indptr) - 1, np.uint8)
    touched = np.empty(len(indptr), np.uint32)
    skipped = np.zeros(len(starts) - 1, np.float32)
    k = found.shape[1]
    for slot, query in enumerate(queries):
        own, values = indices[indptr[query] : indptr[query + 1]], data[indptr[query] : indptr[query + 1]]
        sizes = starts[own + 1] - starts[own]
        count = spent = 0
        partial = False
        for place in np.argsort(sizes, kind="mergesort"):
            column, value = own[place], values[place]
            spent += sizes[place]
            if spent > budget and count > k:
                skipped[column], partial = value, True
                continue
            for entry in range(starts[column], starts[column + 1]):
                row = members[np.uint64(entry)]
                touched[np.uint32(count)] = row
                count += 1 - seen[row]
                seen[row] = 1
                sums[row] += value * weights[np.uint64(entry)]
        sums[query] = 0

        floor = -np.inf
        shortlist = 20 * k + budget // 100
        if partial and count > shortlist:
            floor = _nth_best(sums, touched[:count], shortlist)
        for row in touched[:count]:
            score, sums[row], seen[row] = sums[row], 0, 0
            if score >= floor and row != query:
                if partial:
                    for entry in range(indptr[row], indptr[row + 1]):
                        score += skipped[indices[np.uint64(entry)]] * data[np.uint64(entry)]
                if score > scores[slot, -1] and score != 0:
                    _insert(found[slot], scores[slot], np.int64(row), score)
        for column in own:
            skipped[column] = 0


@inner
def _nth_best(sums: np.ndarray, rows: np.ndarray, wanted: int) -> float:
    """A score that at least `wanted` of the rows reach, to within a bin of a histogram over -1 to 1."""
    counts = np.zeros(2049, np.int32)
    for row in rows:
        counts[min(2048, max(0, int((sums[row] + 1) * 1024)))] += 1
    level = 2048
    while level and (wanted := wanted - counts[level]) > 0:
        level -= 1
    return level / 1024 - 1
