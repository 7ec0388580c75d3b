"""Shrinking an instance without changing its optimum.

A ball inside another that costs no more can always go, and columns with the same coverers can always
merge. Only where everything must be covered can a column's sole coverer be forced, and a column go that
another implies.
"""

import time
from dataclasses import replace

import numpy as np
from scipy import sparse

from labelcover.graph.jit import inner, kernel
from labelcover.graph.search import Csr
from labelcover.selection.cover.optimise.instance import Instance, lists

SUBSETS, SUPERSETS, EQUALS = range(3)
_STEPS_AT_ONCE = 5_000_000


def reduce(instance: Instance, deadline: float) -> Instance:
    """However little time there is, the result has no empty row or column."""
    instance = _without_empty(instance)
    while time.monotonic() < deadline:
        entries = instance.balls.nnz
        inside = _stand_ins(instance.balls, instance.coverers, SUBSETS, deadline, instance.costs)
        instance = instance.keeping(inside < 0)
        if time.monotonic() < deadline:
            instance = (_for_full_cover if instance.needs_all else _merge_columns)(instance, deadline)
            instance = _without_empty(instance)
        if instance.balls.nnz >= 0.99 * entries:
            break
    return instance


def _without_empty(instance: Instance) -> Instance:
    return instance.keeping(np.diff(instance.balls.indptr) > 0, np.diff(instance.coverers.indptr) > 0)


def _merge_columns(instance: Instance, deadline: float) -> Instance:
    twin = _stand_ins(instance.coverers, instance.balls, EQUALS, deadline)
    weights = instance.weights.copy()
    np.add.at(weights, twin[twin >= 0], instance.weights[twin >= 0])
    return replace(instance, weights=weights).keeping(columns=twin < 0)


def _for_full_cover(instance: Instance, deadline: float) -> Instance:
    coverers = instance.coverers
    sole = np.unique(coverers.indices[coverers.indptr[:-1][np.diff(coverers.indptr) == 1]])
    forced = np.concatenate([instance.forced, instance.centres[sole]])
    instance = replace(instance, forced_cost=instance.forced_cost + int(instance.costs[sole].sum()))
    instance = instance.keeping(columns=~instance.covered_by(sole))
    implied = _stand_ins(instance.coverers, instance.balls, SUPERSETS, deadline) >= 0
    instance = instance.keeping(columns=~implied)
    count = len(instance.weights)
    return replace(instance, forced=forced, weights=np.ones(count, np.int64), need=count, grain=1.0)


def _stand_ins(
    matrix: sparse.csr_array,
    transposed: sparse.csr_array,
    drop: int,
    deadline: float,
    costs: np.ndarray | None = None,
) -> np.ndarray:
    """For each row that can be dropped, the row that makes it needless; -1 for the others."""
    rows, columns = lists(matrix), lists(transposed)
    stand_in = np.full(matrix.shape[0], -1, np.int64)
    done, costs = 0, np.zeros_like(stand_in) if costs is None else costs
    while done < len(stand_in) and time.monotonic() < deadline:
        done = _compare(rows, columns, costs, drop, stand_in, done)
    return stand_in


@kernel
def _compare(rows: Csr, columns: Csr, costs: np.ndarray, drop: int, stand_in: np.ndarray, first: int) -> int:
    """Look for the rows that contain each row from `first` on. Returns where to go on."""
    indptr, indices = rows
    starts, holders = columns
    steps = 0
    for row in range(first, len(stand_in)):
        if steps > _STEPS_AT_ONCE:
            return row
        members = indices[indptr[row] : indptr[row + 1]]
        if stand_in[row] >= 0 or len(members) == 0:
            continue
        rarest = members[0]
        for member in members:
            if starts[member + 1] - starts[member] < starts[rarest + 1] - starts[rarest]:
                rarest = member
        steps += len(members) + starts[rarest + 1] - starts[rarest]
        for other in holders[starts[rarest] : starts[rarest + 1]]:
            size = indptr[other + 1] - indptr[other]
            if size < len(members) or (drop == EQUALS and size > len(members)):
                continue
            if other == row or stand_in[other] >= 0 or costs[other] > costs[row]:
                continue
            shared = _leading_members(members, indices[indptr[other] : indptr[other + 1]])
            steps += 4 * (shared + 1)
            if shared == len(members):
                if drop == SUBSETS:
                    stand_in[row] = other
                    break
                stand_in[other] = row
    return len(stand_in)


@inner
def _leading_members(members: np.ndarray, holder: np.ndarray) -> int:
    """How many of `members`, from the first, are in `holder`. Both are sorted."""
    place = 0
    for count, member in enumerate(members):
        if place < len(holder) and holder[place] != member:
            place += np.searchsorted(holder[place:], member)
        if place == len(holder) or holder[place] != member:
            return count
        place += 1
    return len(members)
