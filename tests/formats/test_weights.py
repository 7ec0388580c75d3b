import json
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

WEIGHTS = {("1", "2"): 2.5, ("2", "3"): 1.0, ("1", "3"): 40.0, ("3", "4"): 0.125}
NETWORK = nx.Graph((a, b, {"weight": weight, "since": 7}) for (a, b), weight in WEIGHTS.items())
FRAME = nx.to_pandas_edgelist(NETWORK)
TABLE = "source,target,weight\n1,2,2.5\n2,3,1\n1,3,40\n3,4,0.125\n"


def weights(reading, shift=0):
    graph = reading.graph
    ends = map(graph.names, (np.repeat(np.arange(graph.n), graph.degrees), graph.indices))
    found = {
        (str(int(a) + shift), str(int(b) + shift)): w for a, b, w in zip(*ends, graph.weights, strict=True)
    }
    assert all(found[b, a] == weight for (a, b), weight in found.items())
    return {pair: weight for pair, weight in found.items() if pair[0] < pair[1]}


FILES = {
    "csv": TABLE,
    "decimal comma": TABLE.replace(",", ";").replace(".", ","),
    "weight first": FRAME[["weight", "source", "target"]].to_csv(header=["Weight", "a", "b"], index=False),
    "no header": TABLE.partition("\n")[2].replace(",", " "),
    "networkx dicts": lambda file: nx.write_edgelist(NETWORK, file),
    "parquet": FRAME,
    "xlsx": lambda file: FRAME.to_excel(file, index=False),
    "graphml": lambda file: nx.write_graphml(NETWORK, file),
    "gexf": lambda file: nx.write_gexf(NETWORK, file),
    "gml": lambda file: nx.write_gml(NETWORK, file),
    "pajek": "*Vertices 4\n*Edges\n1 2 2.5\n2 3\n1 3 40\n3 4 0.125\n",
    "dl": "dl n=4 format=edgelist1\ndata:\n1 2 2.5\n2 3\n1 3 40\n3 4 0.125\n",
    "mtx": lambda file: io.mmwrite(file, nx.to_scipy_sparse_array(NETWORK)),
    "dense mtx": lambda file: io.mmwrite(file, nx.to_numpy_array(NETWORK)),
    "node-link": json.dumps(nx.node_link_data(NETWORK, edges="links")),
    "adjacency": json.dumps(nx.adjacency_data(NETWORK)),
    "cytoscape": json.dumps(nx.cytoscape_data(NETWORK)),
    "records": FRAME.to_json(orient="records"),
    "columns": FRAME.to_json(),
    "triples": json.dumps([[*pair, weight] for pair, weight in WEIGHTS.items()]),
    "edge_index": lambda file: np.savez(
        file, edge_index=np.array([*WEIGHTS], int).T, weight=[*WEIGHTS.values()]
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_weights(read, name):
    reading = read(FILES[name], weight_column="weight")
    assert (weights(reading), reading.read_as["weight_column"]) == (WEIGHTS, "weight")


def test_a_matrix_or_a_columns_number_will_do_and_without_the_field_there_are_none(read):
    assert weights(read(sparse.csr_array(nx.to_numpy_array(NETWORK)), weight_column="any"), 1) == WEIGHTS
    assert weights(read(TABLE, weight_column="3")) == WEIGHTS
    assert read(TABLE).graph.weights is None


@pytest.mark.parametrize("seed", range(5))
def test_repeats_add_up_and_the_heavier_direction_stands(read, seed):
    rows = np.random.default_rng(seed).integers(0, 8, (60, 3)).tolist()
    sums = Counter()
    for a, b, weight in rows:
        sums[a, b] += weight
    expected = {(str(min(a, b)), str(max(a, b))): max(sums[a, b], sums[b, a]) for a, b, _ in rows if a != b}
    assert weights(read(pd.DataFrame(rows, columns=["source", "target", "n"]), weight_column="n")) == expected


@pytest.mark.parametrize(
    ("cell", "shown"),
    [("", "none"), ("-1", "'-1'"), ("heavy", "'heavy'"), ("inf", "'inf'"), ("NaN", "'NaN'")],
)
def test_a_bad_weight_is_named_by_its_line(refusal, cell, shown):
    assert f"line 4 has {shown}" in refusal(TABLE.replace("40", cell), weight_column="weight")


@pytest.mark.parametrize(
    ("file", "column", "cause"),
    [
        (TABLE, "strength", "'strength'"),
        (TABLE, "target", "one of the edges' ends"),
        (TABLE, " ", "is empty"),
        ("source,target,w\n1,2,0\n", "w", "0 for every edge"),
        (FILES["graphml"], "strength", "'since'"),
        ('[{"source": 1, "target": 2, "w": 1}, {"source": 1, "target": 3}]', "w", "edge 2 has none"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n", "w", "pattern"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 -3\n", "w", "line 3 has '-3'"),
        ("*Vertices 2\n*Edges\n1 2\n", "w", "read as pajek, has none"),
        (np.array([[0, 1], [1, 2], [2, 3]]), "w", "read as npy, has none"),
    ],
    ids=range(10),
)
def test_weights_that_cannot_be_had_are_refused(refusal, file, column, cause):
    said = refusal(file, weight_column=column)
    assert cause in said and "`weight_column`" in said


def test_a_patch_keeps_weights_and_replaces_those_that_it_sends(read, refusal):
    first = read(TABLE, weight_column="weight")
    grown = read("source,target,weight\n2,1,9\n0,4,3\n", base=first)
    assert weights(grown) == WEIGHTS | {("1", "2"): 9, ("0", "4"): 3}
    assert weights(read(nodes="id,note\n0,new\n", base=first)) == WEIGHTS
    assert "`weight_column`" in refusal("source,target\n4,5\n", base=first)
    assert weights(read(TABLE, base=read(TABLE), weight_column="weight")) == WEIGHTS
    assert "4 of its edges" in refusal("a,b,w\n4,5,1\n", base=read(TABLE), weight_column="w")
    assert "`weight_column`" in refusal(features=np.eye(3), weight_column="w")
    assert "links similar nodes" in refusal(TABLE, base=read(features=np.eye(5) + 1), weight_column="weight")
