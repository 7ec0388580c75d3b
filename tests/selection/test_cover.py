import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelcover.graph.build import numbered
from labelcover.graph.waves import WaveLimits
from labelcover.runtime import sharing
from labelcover.selection.limits import Limits
from labelcover.selection.request import Request
from labelcover.selection.select import select
from tests.generators import grid, power_law, uniform
from tests.reference import cases, graph_of

EXACT_ENGINES = ["igraph", "compiled"]
engines = st.sampled_from(EXACT_ENGINES)


@settings(max_examples=300)
@given(cases(40), st.integers(1, 45), engines)
def test_each_pick_has_the_largest_gain_at_the_widest_radius_that_gains(case, k, engine):
    picks = select(case.graph, Request(k=k, engine=engine, **case.fields)).picks.tolist()
    assert len(set(picks)) == len(picks) == min(k, len(case.eligible))
    for place, pick in enumerate(picks[:12]):
        for r in range(min(case.fields["r"], len(case.network)), -1, -1):
            before = case.covered(picks[:place], r)
            gains = {v: len(case.ball(v, r) - before) for v in case.eligible - set(picks[:place])}
            if max(gains.values()):
                break
        assert gains[pick] == max(gains.values())


@settings(max_examples=300)
@given(cases(40), st.integers(1, 100), engines)
def test_a_set_for_g_is_enough_and_minimal(case, percent, engine):
    answer = select(case.graph, Request(g=percent / 100, engine=engine, **case.fields))
    picks, need = set(answer.picks.tolist()), case.need(percent)
    assert picks <= case.eligible
    assert answer.covered == len(case.covered(picks)) >= need
    assert all(len(case.covered(picks - {pick})) < need for pick in picks)
    assert answer.stopped == ("target" if 100 * need >= percent * answer.total else "exhausted")


@settings(max_examples=300)
@given(cases(), st.integers(1, 100))
def test_the_bound_for_g_is_valid(case, percent):
    answer = select(case.graph, Request(g=percent / 100, **case.fields))
    assert answer.bound <= case.fewest(case.need(percent))
    assert answer.optimal == (len(answer.ids) == answer.bound)


@settings(max_examples=300)
@given(cases(200), st.sampled_from([{"k": 5}, {"k": 150}, {"g": 0.6}, {"g": 1}]))
def test_engines_agree(case, goal):
    # On so few nodes the sampled engine's sample is all of them.
    answers = [
        select(case.graph, Request(engine=engine, **goal, **case.fields))
        for engine in [*EXACT_ENGINES, "sampled", "auto"]
    ]
    assert len({(tuple(a.ids), tuple(a.gains), a.bound, a.exact) for a in answers}) == 1


@pytest.mark.parametrize("generate", [power_law, uniform, grid])
@pytest.mark.parametrize("r", [1, 2, 3])
def test_engines_agree_on_larger_graphs(generate, r):
    graph = numbered(1500, *generate(1500))
    plain, compiled = (select(graph, Request(g=1, r=r, engine=engine)) for engine in EXACT_ENGINES)
    assert (plain.ids, plain.gains) == (compiled.ids, compiled.gains)


@settings(max_examples=200)
@given(cases(120), st.sampled_from(["cover", "median", "random", "degree", "pagerank", "clustering"]))
def test_10_and_then_30_more_is_the_same_as_40(case, strategy):
    def ask(k, done):
        fields = case.fields | {"labelled": case.fields["labelled"] + done}
        return select(case.graph, Request(k=k, strategy=strategy, **fields)).ids

    first = ask(10, [])
    assert first + ask(30, first) == ask(40, [])


def test_g_is_free_of_float_error():
    assert len(select(graph_of(nx.empty_graph(100)), Request(g=0.07)).ids) == 7


def test_the_seed_breaks_ties():
    ring = graph_of(nx.cycle_graph(90))
    assert len({select(ring, Request(k=1, seed=seed)).ids[0] for seed in range(10)}) > 5


def test_a_radius_beyond_the_diameter_needs_one_exact_pick_per_component():
    graph = numbered(30_000, *power_law(30_000))
    answer = select(graph, Request(g=1, r=10**9))
    assert (len(answer.ids), answer.exact, answer.optimal) == (graph.component_count, True, True)


@pytest.mark.parametrize(("generate", "r"), [(power_law, 3), (uniform, 3), (grid, 20)])
def test_sampled_picks_repeat_report_true_coverage_and_come_close(generate, r):
    graph = numbered(6000, *generate(6000))
    sampled, again, exact = (
        select(graph, Request(k=5, r=r, engine=e)) for e in ["sampled"] * 2 + ["compiled"]
    )
    balls = graph.as_igraph().neighborhood(sampled.picks.tolist(), order=r)
    assert (sampled.exact, sampled.ids) == (False, again.ids)
    assert sampled.covered == len(set().union(*balls)) >= 0.95 * exact.covered
    assert sampled.bound >= exact.covered


def test_auto_samples_once_exact_picks_cost_too_much():
    graph, limits = numbered(8000, *power_law(8000)), Limits(exact_work=0)
    assert select(graph, Request(k=5, r=3)).exact
    answer = select(graph, Request(k=5, r=4), limits=limits)
    assert (answer.exact, answer.warnings[0].code) == (False, "sampled_picks")
    assert select(graph, Request(k=5, r=4, engine="compiled"), limits=limits).exact


@pytest.mark.parametrize(("generate", "r"), [(power_law, 2), (power_law, 3), (uniform, 4), (grid, 8)])
def test_threads_and_searching_together_change_no_answer(generate, r, monkeypatch):
    graph = numbered(5000, *generate(5000))

    def answers(cores, **limits):
        monkeypatch.setattr(sharing, "threads", lambda: cores)
        requests = [Request(k=30, r=r, engine=engine) for engine in ("compiled", "sampled", "auto")]
        return [select(graph, request, limits=Limits(exact_work=0, **limits)) for request in requests]

    expected = answers(1, wave_overhead=2**50, waves=WaveLimits(most_wide_nodes=0))
    eager = -len(graph.indices) * 9 // 10
    assert answers(3, wave_overhead=eager, nodes_at_once=500, waves=WaveLimits(grain=15_000)) == expected
