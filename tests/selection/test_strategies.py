"""The contract of every line in the table of strategies."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelcover.graph.build import build, numbered
from labelcover.labels.state import LabelState
from labelcover.selection.registry import STRATEGIES
from labelcover.selection.request import Request
from labelcover.selection.select import select
from tests.generators import power_law
from tests.reference import cases

# Those that revisit pick among other nodes than these tests expect, and are in test_review.py.
pytestmark = pytest.mark.parametrize(
    "strategy", [name for name, one in STRATEGIES.items() if not one.revisits]
)


def ask(strategy, **fields):
    return Request(strategy=strategy, wanted="a" if STRATEGIES[strategy].needs_class else None, **fields)


@settings(max_examples=40)
@given(case=cases(), k=st.integers(1, 5))
def test_it_gives_true_counts_and_a_valid_bound(case, k, strategy):
    answer = select(case.graph, ask(strategy, k=k, **case.fields))
    picks = answer.picks.tolist()
    assert set(picks) <= case.eligible
    assert len(set(picks)) == len(picks) == min(k, len(case.eligible))
    totals = [len(case.covered(picks[:count])) for count in range(len(picks) + 1)]
    assert (answer.gains, answer.covered) == (np.diff(totals).tolist(), totals[-1])
    assert answer.total >= answer.bound >= case.best(k)
    assert answer.optimal == (answer.covered == answer.bound)


@settings(max_examples=12)
@given(case=cases(60), seed=st.integers(0, 1000))
def test_row_order_changes_nothing(case, strategy, seed):
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(case.network))
    edges = np.argsort(order)[np.array(case.network.edges, int).reshape(-1, 2)]
    edges = rng.permuted(rng.permutation(edges), axis=1)
    shuffled = build(pa.array(order), edges[:, 0], edges[:, 1]).graph
    request = ask(strategy, k=8, **case.fields)
    assert select(shuffled, request).ids == select(case.graph, request).ids


def test_it_picks_no_node_that_is_taken(strategy):
    graph, shares = numbered(60, *power_law(60)), []
    taken = {"settled": np.arange(12), "reserved": np.arange(10, 20), "audited": np.arange(18, 30)}
    labels = LabelState(np.arange(6), np.arange(6) % 2, ["a", "b"], **taken)
    result = select(graph, ask(strategy, k=99), labels, progress=shares.append)
    assert (sorted(result.picks), result.stopped) == (list(range(30, 60)), "exhausted")
    assert all(0 <= share <= 1 for share in shares)
