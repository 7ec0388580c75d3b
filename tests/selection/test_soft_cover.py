from dataclasses import replace

import numpy as np
import pytest

from labelcover.features.embedding import embed, usual_shares
from labelcover.features.scaling import unit
from labelcover.graph.build import numbered
from labelcover.labels.state import LabelState
from labelcover.learning.ridge import NOISE, kernel
from labelcover.runtime.progress import silent
from labelcover.selection.limits import Limits
from labelcover.selection.problem import Problem
from labelcover.selection.request import Request
from labelcover.selection.strategies import soft_cover
from labelcover.selection.strategies.soft_cover import reliability
from tests.reference import ring


def pose(n, labelled=(), eligible=None, targets=None, seed=0, **limits):
    def mask(nodes):
        return np.ones(n, bool) if nodes is None else np.isin(np.arange(n), nodes)

    graph = numbered(n, np.empty(0, int), np.empty(0, int))
    masks = mask(eligible) & ~mask(labelled), mask(targets)
    return Problem(graph, 2, seed, np.array(labelled, int), *masks, limits=Limits(**limits))


def embedded(rows):
    """An embedding in which distances are those between `rows`."""
    blank = embed(ring(len(rows)))
    widths = np.array([rows.shape[1], 0, 0, 0, 0, 0])
    return replace(blank, rows=rows / np.float32(usual_shares()[0] ** 0.5), widths=widths, others={})


def pick(problem, k, rows, labels, progress):
    problem = replace(problem, embedding=embedded(rows), labels=labels or LabelState())
    found = soft_cover.pick(problem, Request(k=k), progress)
    return found.picks, found.exact


def clusters(count, size):
    """Node v is in cluster v // size."""
    noise = np.random.default_rng(0).standard_normal((count * size, 16)) / 12
    return unit((np.eye(16)[np.arange(count * size) // size] + noise).astype(np.float32))


def unexplained(rows, known, targets):
    """The targets' summed posterior variance, from its definition."""
    prior = kernel(*[rows.astype(np.float64)] * 2)
    across = prior[np.ix_(known, targets)]
    told = across * np.linalg.solve(prior[np.ix_(known, known)] + NOISE * np.eye(len(known)), across)
    return prior[targets, targets].sum() - told.sum()


@pytest.mark.parametrize("seed", range(4))
def test_each_pick_lowers_the_variance_most(seed):
    rng = np.random.default_rng(seed)
    rows = unit(rng.standard_normal((50, 5), np.float32))
    rows[:2] = 0
    targets, known = rng.choice(50, 30, replace=False), list(range(10, 10 + seed))
    problem = pose(50, known, rng.choice(50, 40, replace=False), targets, block=4)
    picks, exact = pick(problem, 14, rows, None, silent)
    assert exact
    for node in picks:
        options = set(np.flatnonzero(problem.eligible)) - set(known)
        left = {option: unexplained(rows, [*known, option], targets) for option in options}
        assert left[node] == pytest.approx(min(left.values()), abs=1e-3)
        known.append(node)


@pytest.mark.parametrize("seed", range(4))
def test_a_small_batch_is_revised_to_leave_less_variance_than_greedy(seed):
    rows, everyone = unit(np.random.default_rng(seed).standard_normal((60, 4), np.float32)), np.arange(60)
    revised = pick(pose(60, [0, 1]), 6, rows, None, silent)[0].tolist()
    greedy = pick(pose(60, [0, 1], revised=0), 6, rows, None, silent)[0].tolist()
    assert unexplained(rows, [0, 1, *revised], everyone) < unexplained(rows, [0, 1, *greedy], everyone)
    best = min(unexplained(rows, [0, 1, *revised[:-1], last], everyone) for last in everyone)
    assert unexplained(rows, [0, 1, *revised], everyone) == pytest.approx(best, abs=1e-3)


def test_picks_go_to_clusters_that_are_targets_and_have_no_label():
    picks, _ = pick(pose(300, labelled=[0, 50], targets=range(250)), 3, clusters(6, 50), None, silent)
    assert sorted(picks // 50) == [2, 3, 4]


def test_the_better_linked_node_is_picked_unless_only_another_can_tell():
    graph = numbered(100, *np.triu_indices(60, 1))  # Nodes 60 to 99 have no edges.
    picks, _ = pick(replace(pose(100), graph=graph), 4, clusters(4, 25), None, silent)
    assert sorted(picks // 25) == [0, 1, 2, 3]
    assert 50 <= sorted(picks)[2] < 60


def test_nodes_with_a_neighbour_in_another_cluster_are_less_reliable_and_are_not_picked():
    rows = np.repeat(
        np.eye(4, 8, dtype=np.float32), 3, axis=0
    )  # Only the edges tell a cluster's nodes apart.
    first, middle, last = reliability(ring(12), embedded(rows), np.arange(12))[:3]
    assert first == last < middle
    picks, _ = pick(replace(pose(12), graph=ring(12)), 4, rows, None, silent)
    assert sorted(picks) == [1, 4, 7, 10]


@pytest.mark.parametrize("tracked", [1000, 2])
def test_an_item_is_picked_once_and_blank_nodes_come_last(tracked):
    items = np.repeat(np.arange(7), [30, 10, 1, 1, 1, 2, 15])
    features = (np.eye(7, dtype=np.float32) * (np.arange(7) < 6))[items]
    graph = numbered(60, np.empty(0, int), np.empty(0, int), features)
    problem = replace(pose(60, labelled=[30], tracked=tracked), graph=graph, embedding=embed(graph))
    picked = items[soft_cover.pick(problem, Request(k=50), silent).picks]
    assert sorted(picked[:5]) == [0, 2, 3, 4, 5]
    assert (picked == 6).tolist() == [False] * 44 + [True] * 6


def test_a_few_targets_are_served_when_candidates_are_sampled():
    picks, exact = pick(pose(1600, targets=[5, 1505], pool=10), 2, clusters(16, 100), None, silent)
    assert (sorted(picks), exact) == ([5, 1505], False)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows", [clusters(4, 30), np.zeros((120, 2), np.float32), np.eye(2, dtype="f4")[[0] * 120]]
)
@pytest.mark.parametrize("targets", [None, [], [3]])
@pytest.mark.parametrize(("pool", "tracked"), [(4000, 1000), (40, 8)])
def test_every_eligible_node_can_be_asked_for(rows, targets, pool, tracked):
    problem, shares = (
        pose(120, range(10), range(115), targets, pool=pool, tracked=tracked, chosen=tracked),
        [],
    )
    picks, exact = pick(problem, 105, rows, LabelState(np.arange(8), np.arange(8) % 2 * 5), shares.append)
    assert sorted(picks) == list(range(10, 115))
    assert exact == (pool == 4000)
    assert shares == sorted(shares) and shares[-1] == 1


def test_the_seed_drives_the_sampling():
    first, again, other = (
        pick(pose(400, seed=s, pool=50), 4, clusters(4, 100), None, silent)[0] for s in (1, 1, 2)
    )
    assert first.tolist() == again.tolist() != other.tolist()
    assert sorted(first // 100) == sorted(other // 100) == [0, 1, 2, 3]


def test_known_classes_draw_a_diverse_batch_to_where_they_disagree():
    rows, labelled = clusters(4, 100), np.flatnonzero(np.arange(400) % 100 < 6)
    classes = np.where(labelled < 200, labelled // 100, labelled % 2)
    problem = pose(400, labelled)
    blind = pick(problem, 12, rows, None, silent)[0]
    told = pick(problem, 12, rows, LabelState(labelled, classes, ["a", "b"]), silent)[0]
    disputed = np.bincount(told // 100, minlength=4)[2:]
    assert disputed.min() >= 3 and disputed.sum() > np.count_nonzero(blind >= 200)
    one_class = pick(problem, 12, rows, LabelState(labelled, classes * 0, ["a"]), silent)[0]
    assert one_class.tolist() == blind.tolist()
