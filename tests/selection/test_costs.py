"""Budgets, costs and importances, against brute force in exact fractions."""

import re
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelcover.graph.build import numbered
from labelcover.runtime.errors import BadInput
from labelcover.selection import score
from labelcover.selection.limits import Limits
from labelcover.selection.registry import STRATEGIES
from labelcover.selection.request import Request
from labelcover.selection.select import select
from tests.generators import power_law
from tests.reference import Case, cases, graph_of

COLUMNS = {"cost_column": "cost", "importance_column": "importance"}
WEIGHING = [name for name, strategy in STRATEGIES.items() if strategy.weighs]
DRAWS = [
    lambda rng, n: np.ones(n),
    lambda rng, n: rng.integers(0, 5, n).astype(float),
    lambda rng, n: rng.integers(1, 40, n) / 10,
    lambda rng, n: rng.uniform(0.2, 3, n),
    lambda rng, n: rng.lognormal(0, 3, n),
]


def with_columns(graph, **columns):
    return replace(graph, data=pa.table(columns))


class Weighted:
    def __init__(self, case, seed):
        rng, n = np.random.default_rng(seed), len(case.network)
        costs, weights = (DRAWS[rng.integers(len(DRAWS))](rng, n) for _ in range(2))
        weights[min(case.nodes("targets"))] += not weights[list(case.nodes("targets"))].any()
        self.case, self.graph = case, with_columns(case.graph, cost=costs, importance=weights)
        self.costs, self.weights = (
            [Fraction(str(x)) for x in column.tolist()] for column in (costs, weights)
        )
        self.budget = round(float(rng.uniform(0, 0.4) * costs.sum()), 1)
        self.before, self.balls = case.covered([]), {v: case.ball(v) for v in case.eligible}

    def ask(self, limits=None, **fields):
        columns = {"importance_column": "importance"} if "k" in fields else COLUMNS
        return select(self.graph, Request(**fields, **columns, **self.case.fields).checked(), limits=limits)

    def cost(self, picks):
        return sum(self.costs[v] for v in picks)

    def worth(self, picks):
        return sum(self.weights[v] for v in self.before.union(*(self.balls[v] for v in picks)))

    @cached_property
    def subsets(self):
        """The cost and the worth of every set of eligible nodes."""
        sets = [(0, frozenset(self.before), self.worth([]))]
        for v, ball in self.balls.items():
            sets += [
                (cost + self.costs[v], covered | ball, worth + sum(self.weights[w] for w in ball - covered))
                for cost, covered, worth in sets
            ]
        return [(cost, worth) for cost, _, worth in sets]

    def check_figures(self, answer):
        picks = answer.picks.tolist()
        assert len(set(picks)) == len(picks)
        assert set(picks) <= self.case.eligible
        counts = [len(self.case.covered(picks[:count])) for count in range(len(picks) + 1)]
        assert (answer.gains, answer.covered) == (np.diff(counts).tolist(), counts[-1])
        worths = [float(self.worth(picks[:count])) for count in range(len(picks) + 1)]
        assert answer.weighted_gains == pytest.approx(np.diff(worths), abs=1e-12 * answer.weighted_total)
        assert answer.weighted_covered == pytest.approx(worths[-1], abs=1e-12 * answer.weighted_total)
        return picks


def weighted(most_nodes):
    return st.builds(Weighted, cases(most_nodes, radii=(0, 1, 1, 1, 2, 3, 9)), st.integers(0, 2**32))


def check_budget(case, answer):
    picks, budget = case.check_figures(answer), Fraction(str(case.budget))
    assert case.cost(picks) <= budget
    assert answer.spent == pytest.approx(float(case.cost(picks)))
    assert all(case.cost([*picks, v]) > budget for v in case.case.eligible - set(picks))
    best = max(worth for cost, worth in case.subsets if cost <= budget)
    assert answer.bound >= answer.weighted_bound >= best - 1e-9 * answer.weighted_total
    assert not answer.optimal or case.worth(picks) == best
    return case.worth(picks), best


def check_fraction(case, g, answer):
    picks, total = case.check_figures(answer), sum(case.weights[v] for v in case.case.nodes("targets"))
    need = min(Fraction(str(g)) * total, case.worth(case.balls))
    assert case.worth(picks) >= need
    assert all(case.worth(set(picks) - {v}) < need for v in picks)
    least = min(cost for cost, worth in case.subsets if worth >= need)
    assert answer.bound <= answer.weighted_bound <= least + 1e-9 * float(case.cost(case.balls))
    assert not answer.optimal or case.cost(picks) == least
    return case.cost(picks), least


@settings(max_examples=150)
@given(weighted(9), st.sampled_from(WEIGHING))
def test_a_budget_is_kept_and_its_bound_is_valid(case, strategy):
    reached, best = check_budget(case, case.ask(budget=case.budget, strategy=strategy))
    assert strategy != "cover" or reached >= 0.316 * best


@settings(max_examples=150)
@given(weighted(9), st.sampled_from([0.3, 0.8, 1]))
def test_a_set_for_g_is_enough_and_minimal_and_its_bound_is_valid(case, g):
    check_fraction(case, g, case.ask(g=g))


@settings(max_examples=100)
@given(weighted(30), st.integers(1, 6))
def test_each_of_k_picks_gains_the_most_importance(case, k):
    answer = case.ask(k=k)
    picks = case.check_figures(answer)
    assert len(picks) == min(k, len(case.balls))
    for place in range(len(picks)):
        assert case.worth(picks[: place + 1]) == max(case.worth([*picks[:place], v]) for v in case.balls)


@cache
def harder_case(seed):
    """A case, a `g`, and what greedy spends for that and reaches with the budget."""
    fields = {"r": 1, "labelled": [], "exclude": ["0"]}
    case, g = Weighted(Case(nx.gnm_random_graph(10, 11, seed), fields), seed), (0.8, 1)[seed % 2]
    return case, g, case.cost(case.ask(g=g).picks), case.worth(case.ask(budget=case.budget).picks)


HANDICAPS = {
    "none": Limits(),
    "no HiGHS": Limits(highs_entries=0, search_at_once=100_000),
    "only HiGHS": Limits(first_search=0, smallest_step=2),
}


@pytest.mark.parametrize("handicap", HANDICAPS)
def test_optimize_finds_the_optimum_and_claims_no_other(handicap):
    proves, improved = handicap != "no HiGHS", 0
    for case, g, greedy_spent, greedy_reached in map(harder_case, range(40)):
        options = {"optimize": True, "time_limit": 60 if proves else 0.03, "limits": HANDICAPS[handicap]}
        spending, covering = case.ask(budget=case.budget, **options), case.ask(g=g, **options)
        (reached, best), (spent, least) = check_budget(case, spending), check_fraction(case, g, covering)
        assert not proves or (reached, spent, spending.optimal, covering.optimal) == (best, least, True, True)
        assert spent <= greedy_spent
        improved += reached > greedy_reached
    assert improved


@settings(max_examples=60)
@given(cases(60), st.integers(1, 40), st.sampled_from([1, 2.5, 1 / 3]), st.sampled_from(WEIGHING))
def test_equal_costs_and_importances_give_the_plain_picks(case, k, each, strategy):
    n, fields = len(case.network), case.fields | {"strategy": strategy}
    graph = with_columns(case.graph, cost=[each] * n, importance=[each] * n)
    plain = select(graph, Request(k=k, **fields))
    answer = select(graph, Request(budget=(k + 0.5) * each, **COLUMNS, **fields))
    assert (answer.ids, answer.gains, answer.optimal) == (plain.ids, plain.gains, plain.optimal)
    cheapest, fewest = (select(graph, Request(g=0.7, **columns, **case.fields)) for columns in (COLUMNS, {}))
    assert cheapest.ids == fewest.ids


def test_large_balls_searched_together_give_the_same_picks():
    rng = np.random.default_rng(0)
    graph = with_columns(
        numbered(2000, *power_law(2000)), cost=rng.uniform(1, 2, 2000), importance=rng.random(2000)
    )
    together = select(graph, Request(budget=9, r=3, **COLUMNS))
    assert together == select(graph, Request(budget=9, r=3, **COLUMNS), limits=Limits(wave_overhead=2**50))


def test_neither_a_cheap_crumb_nor_a_dear_hub_misleads_it():
    star = graph_of(nx.disjoint_union(nx.star_graph(8), nx.empty_graph(1)))
    crumb = with_columns(star, cost=[10, *[99] * 8, 0.5])
    assert select(crumb, Request(budget=10, r=1, cost_column="cost")).ids == ["0"]
    hub = with_columns(star, cost=[10, *[1] * 9])
    assert select(hub, Request(budget=10, r=1, cost_column="cost")).covered == 10


@pytest.mark.parametrize("pool", [40, Limits.pool])
def test_soft_cover_goes_where_the_importance_is_and_buys_what_is_cheap(pool):
    graph, nodes = graph_of(nx.random_partition_graph([50] * 4, 0.3, 0.005, seed=0)), np.arange(200)
    graph = with_columns(graph, cost=np.where(nodes % 5, 4, 1), importance=np.where(nodes >= 150, 1000, 1))

    def picks(**fields):
        return select(graph, Request(strategy="soft_cover", **fields), limits=Limits(pool=pool)).picks

    assert (picks(k=2, importance_column="importance") >= 150).all()
    assert sorted(picks(budget=4, cost_column="cost") // 50) == [0, 1, 2, 3]


def test_decimal_costs_add_up_exactly():
    graph = with_columns(graph_of(nx.empty_graph(3)), cost=["0.1", " 0.2", "4e-1"])
    answer = select(graph, Request(budget=0.3, cost_column="cost"))
    assert (answer.costs, answer.spent, answer.stopped) == ([0.1, 0.2], 0.3, "budget")
    assert select(graph, Request(budget=9, cost_column="cost")).stopped == "exhausted"


def test_a_budget_below_the_cheapest_node_says_why():
    graph = with_columns(graph_of(nx.path_graph(3)), cost=[5, 2.5, 4])
    answer = select(graph, Request(budget=2, cost_column="cost"))
    assert (answer.ids, answer.spent, answer.optimal) == ([], 0, True)
    assert "the cheapest node that may be picked, '1', costs 2.5" in answer.warnings[0]


@pytest.mark.parametrize("field", COLUMNS)
@pytest.mark.parametrize(
    ("cells", "fault"),
    [
        ([1, None, 2], "node '1' has none"),
        ([1, np.nan, 2], "node '1' has none"),
        ([1, -3, 2], "row 3 (node '1') has '-3'"),
        ([1, np.inf, 2], "row 3 (node '1') has 'inf'"),
        (["1", "5 min", "2"], "row 3 (node '1') has '5 min'"),
    ],
)
def test_a_bad_amount_is_named_by_its_row(field, cells, fault):
    graph = with_columns(graph_of(nx.path_graph(3)), amount=cells, name=list("abc"))
    with pytest.raises(BadInput, match=rf"`{field}` 'amount'.* but {re.escape(fault)}\."):
        select(replace(graph, listed=np.array([2, 0, 1])), Request(g=1, **{field: "amount"}))


def test_bad_amounts_are_all_named_and_no_row_is_made_up():
    graph = with_columns(graph_of(nx.path_graph(3)), cost=["1", "slow", "-2"])
    with pytest.raises(BadInput, match=r"but node '1' has 'slow'\. Write plain numbers for '1', '2' in"):
        select(graph, Request(g=1, cost_column="cost"))


def test_only_candidates_need_a_cost_and_only_targets_an_importance():
    graph = with_columns(graph_of(nx.path_graph(3)), cost=[2, None, 1], importance=[None, 4, None])
    answer = select(graph, Request(g=1, r=1, exclude=["1"], targets=["1"], **COLUMNS))
    assert (answer.ids, answer.weighted_covered, answer.optimal) == (["2"], 4, True)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"budget": 3}, "`budget` needs `cost_column`"),
        ({"budget": 3, "k": 2, **COLUMNS}, "takes the place of `k`"),
        ({"budget": 3, "g": 1, **COLUMNS}, "takes the place of `g`"),
        ({"k": 2, **COLUMNS}, "cannot go with `k`"),
        ({"budget": -1, **COLUMNS}, "0 or more"),
        ({"budget": np.nan, **COLUMNS}, "0 or more"),
        ({"k": 1, "importance_column": "cost", "strategy": "median"}, "`importance_column` goes with"),
        ({"budget": 1, "engine": "sampled", **COLUMNS}, "sampled cannot take `budget`"),
        ({"k": 1, "importance_column": "size"}, "no such column. Its columns are 'cost', 'importance'"),
        ({"k": 1, "importance_column": "importance"}, "is 0 for every target"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(fields, message):
    graph = with_columns(graph_of(nx.path_graph(2)), cost=[1, 2], importance=[0, 0])
    with pytest.raises(BadInput, match=message):
        select(graph, Request(**fields).checked())


def test_the_curve_follows_gain_for_cost():
    graph = with_columns(graph_of(nx.empty_graph(3)), cost=[4, 1, 2], importance=[4, 3, 1])
    curve = score.curve(graph, 1, 500, **COLUMNS)
    assert (curve.covered, curve.spent, curve.weighted_covered) == ([1, 2, 3], [1, 5, 7], [3, 7, 8])
    assert score.curve(graph, 1, 2, **COLUMNS).weighted_coverage == [3 / 8, 7 / 8]
    assert score.curve(graph, 1, 500, budget=3, **COLUMNS).spent == [1, 3]
