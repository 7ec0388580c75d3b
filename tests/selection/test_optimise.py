from functools import cache

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import Bounds, LinearConstraint, milp

from labelcover.graph.build import numbered
from labelcover.selection.limits import Limits
from labelcover.selection.request import Request
from labelcover.selection.select import select
from tests.generators import power_law
from tests.reference import Case, cases, graph_of

goals = st.sampled_from([{"k": 1}, {"k": 2}, {"k": 3}, {"k": 4}, {"g": 0.6}, {"g": 0.9}, {"g": 1}, {"g": 1}])


def check(case, goal, optimum, limits=None, **options):
    """Optimise, check every claim of the answer against the true optimum, and return the answer."""
    plain = select(case.graph, Request(**goal, **case.fields))
    answer = select(case.graph, Request(optimize=True, **options, **goal, **case.fields), limits=limits)
    picks = answer.picks.tolist()
    assert set(picks) <= case.eligible
    totals = [len(case.covered(picks[:count])) for count in range(len(picks) + 1)]
    assert (answer.gains, answer.covered) == (np.diff(totals).tolist(), totals[-1])
    if "k" in goal:
        assert len(set(picks)) == len(picks) == len(plain.ids)
        assert plain.covered <= answer.covered <= optimum <= answer.bound <= plain.bound
        assert answer.optimal == (answer.covered == answer.bound)
    else:
        need = case.need(round(100 * goal["g"]))
        assert answer.covered >= need
        assert all(len(case.covered(set(picks) - {v})) < need for v in picks)
        assert len(plain.ids) >= len(picks) >= optimum >= answer.bound >= plain.bound
        assert answer.optimal == (len(picks) == answer.bound)
    return answer


@settings(max_examples=400)
@given(cases(16, radii=(0, 1, 1, 1, 1, 2, 3)), goals)
def test_small_optima_are_found_and_proved(case, goal):
    optimum = case.best(goal["k"]) if "k" in goal else case.fewest(case.need(round(100 * goal["g"])))
    assert check(case, goal, optimum).optimal


def solved_plainly(case, goal):
    """The paper's integer program, with no reductions."""
    before, rows = case.covered([]), sorted(case.eligible)
    columns = sorted(case.nodes("targets") - before)
    balls = [case.ball(v) for v in rows]
    covers = np.array([[t in ball for ball in balls] for t in columns], float)
    picked = np.r_[np.ones(len(rows)), np.zeros(len(columns))]
    constraints = [LinearConstraint(np.hstack([covers, -np.eye(len(columns))]), lb=0)]
    if "k" in goal:
        cost, limit = picked - 1, LinearConstraint(picked, ub=goal["k"])
    else:
        cost, limit = picked, LinearConstraint(1 - picked, lb=case.need(round(100 * goal["g"])) - len(before))
    found = milp(cost, constraints=[*constraints, limit], integrality=picked, bounds=Bounds(0, 1))
    return len(before) - round(found.fun) if "k" in goal else round(found.fun)


def harder_case(seed):
    rng = np.random.default_rng(seed)

    def some(share):
        return [str(v) for v in range(70) if rng.random() < share]

    fields = {"r": 1 + seed % 2, "labelled": some(0.02), "exclude": some(0.1), "targets": some(0.9)}
    return Case(nx.gnm_random_graph(70, 170 // fields["r"], seed=seed), fields)


@cache
def harder_problems():
    """Each case, with a goal, its optimum and greedy's picks."""
    return [
        (case, goal, solved_plainly(case, goal), select(case.graph, Request(**goal, **case.fields)).ids)
        for case in map(harder_case, range(8))
        for goal in ({"k": 8}, {"g": 0.9}, {"g": 1})
    ]


HANDICAPS = {
    "none": Limits(),
    "no HiGHS": Limits(highs_entries=0, search_at_once=100_000),
    "no first search": Limits(first_search=0),
    "only HiGHS": Limits(first_search=0, smallest_step=2),
    "little memory": Limits(matrix_entries=120, search_at_once=100_000),
}


@pytest.mark.parametrize("handicap", HANDICAPS)
def test_every_method_keeps_its_bounds_true_where_greedy_falls_short(handicap):
    proves = handicap not in ("no HiGHS", "little memory")
    improved = 0
    for case, goal, optimum, greedy in harder_problems():
        answer = check(case, goal, optimum, HANDICAPS[handicap], time_limit=60 if proves else 0.03)
        assert answer.optimal or not proves
        improved += answer.ids != greedy
    assert improved > 0


def test_with_no_time_the_answer_is_greedy():
    graph = numbered(2000, *power_law(2000))
    assert select(graph, Request(g=1, optimize=True, time_limit=1e-9)).ids == select(graph, Request(g=1)).ids


def test_balls_that_do_not_fit_are_named_and_prove_nothing():
    graph = graph_of(nx.cycle_graph(200))
    answer = select(
        graph, Request(g=1, r=1, optimize=True, time_limit=0.3), limits=Limits(matrix_entries=300)
    )
    assert "100 of 200 balls fitted" in answer.warnings[0]
    assert (answer.covered, answer.bound) == (200, 67)
