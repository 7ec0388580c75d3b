import doctest
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import labelcover
from labelcover.library import picking
from labelcover.runtime.errors import BadRows

KARATE = nx.karate_club_graph()


@pytest.mark.parametrize(
    "graph",
    [
        KARATE,
        nx.MultiDiGraph(KARATE),
        igraph.Graph(list(KARATE.edges)),
        nx.to_scipy_sparse_array(KARATE),
        np.array(KARATE.edges),
        list(KARATE.edges),
        KARATE.edges(data=True),
        zip(*np.array(KARATE.edges).T, strict=True),
        nx.to_pandas_edgelist(KARATE)[["source", "target"]],
    ],
    ids=lambda graph: type(graph).__name__,
)
def test_every_kind_of_graph_gives_the_same_picks(graph):
    answer = labelcover.recommend(graph, k=2, r=1, exclude=[np.int64(32)])
    assert (answer.nodes, answer.ids, answer.gains, answer.coverage) == (
        [33, 0],
        ["33", "0"],
        [18, 13],
        31 / 34,
    )


def test_picks_are_the_graphs_own_nodes():
    assert labelcover.recommend(nx.grid_2d_graph(3, 3), k=1, r=1).nodes == [(1, 1)]
    assert labelcover.recommend(igraph.Graph.TupleList(["ab", "bc"]), g=1, r=1).nodes == ["b"]
    assert labelcover.recommend(pd.DataFrame([["007", 7], [7, "x"]]), g=1, r=1).nodes == ["7"]


def test_features_follow_the_graphs_own_order():
    network = nx.empty_graph([f"n{v}" for v in range(30, 0, -1)])
    features = np.repeat(np.eye(3), 10, axis=0) + np.random.default_rng(0).normal(0, 0.01, (30, 3))
    picks = labelcover.recommend(network, k=3, strategy="soft_cover", features=features).nodes
    assert sorted(list(network).index(node) // 10 for node in picks) == [0, 1, 2]
    shuffled = pd.DataFrame(features, index=list(network)).sample(frac=1, random_state=0)
    assert labelcover.recommend(network, k=3, strategy="soft_cover", features=shuffled).nodes == picks


@pytest.mark.parametrize(
    ("graph", "options", "mention"),
    [
        (KARATE, {"k": 2.5}, "whole number"),
        (KARATE, {"g": 90}, "0.9"),
        (KARATE, {"k": 1, "labelled": "12"}, "brackets"),
        (KARATE, {"k": 1, "features": np.ones((3, 2))}, "34 nodes"),
        (KARATE, {"k": 1, "labelled": 33}, "brackets"),
        (KARATE, {"k": 1, "features": pd.DataFrame(np.eye(34), index=range(1, 35))}, "lacks the nodes '0'"),
        ("edges.csv", {"k": 1}, "is a path"),
        (np.zeros((2, 9), int), {"k": 1}, "edge_index"),
        (np.array([[0.5, 1]]), {"k": 1}, "string or an integer"),
        (nx.Graph([(1, "1")]), {"k": 1}, "'1'"),
        (nx.Graph(), {"k": 1}, "no nodes"),
    ],
)
def test_bad_input_is_a_value_error(graph, options, mention):
    with pytest.raises(ValueError, match=mention):
        labelcover.recommend(graph, **options)


def test_it_works_from_any_thread():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(labelcover.recommend, KARATE, k=1, r=1).result().nodes == [33]
        with pytest.raises(RuntimeError, match="main thread"):
            pool.submit(labelcover.recommend, KARATE, k=1, engine="igraph").result()


def test_the_docstring_is_true():
    assert doctest.testmod(picking) == (0, 1)


def test_neither_the_library_nor_the_service_imports_torch():
    modules = "labelcover.library, labelcover.cli, labelcover.api.app, labelcover.worker.__main__"
    code = f"import sys, {modules}, labelcover.project.preload; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_results_compare_and_errors_pickle():
    first, again, other = (labelcover.recommend([(0, 1), (1, 2), (2, 3)], k=k, r=0) for k in (2, 2, 3))
    assert isinstance(first, labelcover.Recommendation)
    assert first == again != other
    refusal = BadRows("neighbours_too_few")
    refusal.rows = [{"place": "line 2", "reason": "no node"}]
    error = pickle.loads(pickle.dumps(refusal))
    assert (str(error), error.message.code, error.rows) == (str(refusal), "neighbours_too_few", refusal.rows)


def test_costs_come_as_an_attribute_or_by_node_or_in_order():
    network, minutes = nx.path_graph("edcba"), {"e": 1, "d": 1.5, "c": 9, "b": 2, "a": 1}
    nx.set_node_attributes(network, minutes, "minutes")
    for costs in ("minutes", minutes, pd.Series(minutes).sort_index(), np.array([1, 1.5, 9, 2, 1])):
        answer = labelcover.recommend(network, budget=1.75, r=1, cost_column=costs)
        assert (answer.nodes, answer.spent) == (["d"], 1.5)
    assert labelcover.recommend(network, k=1, r=0, importance_column="minutes").nodes == ["c"]
    with pytest.raises(ValueError, match=r"row 2 \(node 'd'\) has 'long'"):
        labelcover.recommend(network, g=1, cost_column=minutes | {"d": "long"})
    with pytest.raises(ValueError, match="one number for each of the 5 nodes"):
        labelcover.recommend(network, g=1, cost_column=[1, 2])
    with pytest.raises(ValueError, match="'hours', but the nodes have no such attribute"):
        labelcover.recommend(network, g=1, cost_column="hours")
