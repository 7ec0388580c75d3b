"""What the library takes beyond a plain graph, and its training."""

import doctest
import pickle

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from torch_geometric.data import Data, HeteroData

import labelcover
from labelcover.library import training
from tests.generators import told_by_weights
from tests.learning.test_train import TRUTH, N, planted
from tests.samples import ROOT

GRAPH = planted("table")
EDGE_INDEX = torch.tensor(np.array(GRAPH.adjacency().nonzero()), dtype=torch.long)
DATA = Data(torch.tensor(GRAPH.features), EDGE_INDEX, y=torch.tensor(TRUTH))
MESSAGES = pd.read_csv(ROOT / "examples" / "messages.csv")
SAID = pd.read_csv(ROOT / "examples" / "messages-truth.csv", index_col="id")["label"]


def right(model, truth):
    return np.mean([label == truth[node] for node, label in model.predict().as_dict().items()])


def test_pyg_data_brings_its_features_and_masks():
    asked = {"k": 6, "strategy": "soft_cover"}
    picks = labelcover.recommend(GRAPH.adjacency(), features=GRAPH.features, **asked).nodes
    assert labelcover.recommend(DATA, **asked).nodes == picks
    assert labelcover.recommend(Data(DATA.x.to_sparse(), EDGE_INDEX), **asked).nodes == picks
    assert {v % 3 for v in labelcover.recommend(DATA, **asked, candidates=DATA.y == 1).nodes} == {1}
    assert not {*picks} & {*labelcover.recommend(DATA, **asked, exclude=torch.tensor(picks)).nodes}

    model = labelcover.train(DATA, {node: DATA.y[node] for node in torch.tensor(picks)})
    assert right(model, TRUTH) > 0.9 and model.predictions.classes == [0, 1, 2]
    assert model.predictions.probabilities.shape == (N, 3)
    again = pickle.loads(pickle.dumps(model))
    assert again.predict(features=DATA.x[:3], neighbours=[[3, 6], [4, 7], [5, 8]]).labels == [0, 1, 2]


def test_a_data_frame_of_texts_goes_from_picks_to_new_texts():
    picks = labelcover.recommend(
        MESSAGES, 40, strategy="soft_cover", text_column="text", id_column="id"
    ).nodes
    frame = MESSAGES.set_index("id")
    assert labelcover.recommend(frame, 40, strategy="soft_cover").nodes == picks
    assert labelcover.recommend(None, 40, strategy="soft_cover", texts=frame["text"]).nodes == picks
    assert labelcover.recommend(MESSAGES, 1).total == len(MESSAGES)
    model = labelcover.train(frame.assign(label=SAID[picks]), "label")
    assert model.predictions.nodes == list(frame.index) and right(model, SAID) > 0.7
    assert model.predict(frame["text"][picks[:5]]).labels == SAID[picks[:5]].tolist()
    assert model.predict([]).labels == []
    with pytest.raises(ValueError, match="a list of 224 numbers"):
        model.predict(features=[[1.0]])


def test_several_classes_come_as_lists_or_as_a_column_for_each():
    ticks = pd.DataFrame({"low": TRUTH < 2, "zero": TRUTH == 0})
    lists = [[name for name in ticks if ticks[name][v]] for v in range(N)]
    model = labelcover.train(DATA, dict(enumerate(lists[:45])))
    assert right(model, lists) > 0.9
    assert labelcover.train(DATA, ticks[:45]).predictions.labels == model.predictions.labels
    matrix = Data(DATA.x, EDGE_INDEX, y=torch.tensor(ticks.to_numpy(), dtype=torch.float))
    assert labelcover.train(matrix, "y").predictions.labels[:3] == [[0, 1], [0], []]


def test_weights_come_with_any_kind_of_graph():
    edges, classes = told_by_weights(200, 20)
    network = nx.empty_graph(200)
    network.add_weighted_edges_from(edges, "w")
    frame = nx.to_pandas_edgelist(network)
    ends = frame[["source", "target"]].to_numpy()
    given = [
        (network, "w"),
        (igraph.Graph.from_networkx(network), "w"),
        (nx.to_scipy_sparse_array(network, weight="w"), "w"),
        (frame, "w"),
        (network.edges(data="w"), "w"),
        (frame.to_numpy(), "w"),
        (ends, frame["w"]),
        (Data(edge_index=torch.tensor(ends.T), w=torch.tensor(frame["w"]), num_nodes=200), "w"),
    ]
    first, *others = (
        labelcover.recommend(one, 8, strategy="soft_cover", weight_column=w).nodes for one, w in given
    )
    assert others == [first] * len(others)
    assert right(labelcover.train(network, {v: classes[v] for v in first}, weight_column="w"), classes) > 0.9


def test_two_kinds_of_node_keep_the_callers_names():
    ratings = pd.DataFrame(
        {"user": [v // 2 for v in range(18)], "film": [v % 3 + v // 9 * 3 for v in range(18)]}
    )
    assert labelcover.recommend(ratings, 1, r=1, two_mode=True).nodes[0].startswith("film:")
    films = pd.DataFrame(np.eye(2)[[0, 0, 0, 1, 1, 1]])
    answer = labelcover.recommend(ratings, 9, two_mode=True, features=films, exclude=[5])
    assert (sorted(answer.nodes), answer.total) == ([0, 1, 2, 3, 4], 6)
    model = labelcover.train(ratings, {0: "a", 5: "b"}, two_mode=True, features=films)
    assert model.predictions.as_dict() == dict(enumerate("aaabbb"))
    women = nx.davis_southern_women_graph()
    assert labelcover.recommend(women, 1, r=1, two_mode=True).nodes == ["E8"]
    assert labelcover.recommend(sparse.csr_array(np.ones((3, 1))), 1, r=1).nodes == ["column:0"]


def test_partial_features_come_as_nan_or_by_node():
    rows = np.where(np.arange(N)[:, None] % 2, GRAPH.features, np.nan)
    forms = (rows, pd.DataFrame(rows).dropna(), {v: rows[v] for v in range(1, N, 2)})
    labels = dict(enumerate(TRUTH[:12]))
    first, *others = (
        labelcover.train(GRAPH.adjacency(), labels, features=one, partial_features=True) for one in forms
    )
    assert (
        right(first, TRUTH) > 0.9
        and [one.predictions.labels for one in others] == [first.predictions.labels] * 2
    )
    assert first.predict(neighbours=[[31, 34], [32, 35]]).labels == [1, 2]


@pytest.mark.parametrize(
    ("graph", "options", "mention"),
    [
        (HeteroData(), {}, "two_mode"),
        (Data(edge_index=EDGE_INDEX, num_nodes=5), {}, "from 0 to 4"),
        (DATA, {"weight_column": "edge_weight"}, "'edge_weight', but the graph has"),
        (DATA, {"weight_column": [1, 2]}, "one number for each"),
        (DATA, {"exclude": [True, False]}, "mask of 2"),
        (DATA, {"labels": [0, 1]}, "dict or a Series"),
        (DATA, {"labels": pd.DataFrame({"label": ["a"]})}, "column of 0 and 1"),
        (DATA, {"features": np.full((N, 2), np.nan)}, "partial_features"),
        (DATA, {"encoder": "default"}, "`texts`"),
        ([(0, 1, 2), (1, 2, -1)], {"weight_column": "w"}, r"edge 2 \('1', '2'\) has '-1'"),
        ([(0, 1)], {"partial_features": True}, "partial_features"),
        (None, {"texts": MESSAGES}, "is a data frame"),
        (MESSAGES, {"text_column": "body"}, "'id', 'text'"),
        (MESSAGES, {"text_column": "text", "two_mode": True}, "`two_mode` needs"),
        (MESSAGES.assign(id=1), {"text_column": "text", "id_column": "id"}, "several nodes read '1'"),
    ],
    ids=range(15),
)
def test_bad_input_names_its_cause(graph, options, mention):
    with pytest.raises(ValueError, match=mention):
        labelcover.recommend(graph, 1, **options)


def test_training_takes_the_settings_of_a_run():
    model = labelcover.train(DATA, {0: "a", 1: "b"}, model="gcn", epochs=3)
    assert len(model.losses) == 3
    with pytest.raises(ValueError, match="Only the model `auto`"):
        model.predict(features=DATA.x[:1])
    with pytest.raises(ValueError, match="no setting 'epoch'"):
        labelcover.train(DATA, {0: "a", 1: "b"}, epoch=3)
    with pytest.raises(ValueError, match="at least two classes"):
        labelcover.train(DATA)
    assert doctest.testmod(training) == (0, 2)
