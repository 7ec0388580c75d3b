"""The direction of edges and their other columns, from each format to the graph and its profile."""

import json
from collections import Counter

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from labelcover.features.edges import edge_profile
from labelcover.graph.edges import OUT, ends_of
from labelcover.ingest.given import Edges
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.upload import read_graph
from labelcover.library import reading as library
from labelcover.project.items import graph_file
from labelcover.runtime.settings import Settings

ROWS = [
    ("b", "a", -3, "foe"),
    ("a", "b", 2, "pal"),
    ("a", "b", 5, "pal"),
    ("c", "a", 1, "foe"),
    ("c", "d", 4, "pal"),
]
FRAME = pd.DataFrame(ROWS, columns=["source", "target", "rating", "kind"])
MULTI = nx.from_pandas_edgelist(FRAME, edge_attr=True, create_using=nx.MultiDiGraph)


def csv(rows, head="source,target,rating,kind"):
    return "".join(f"{line}\n" for line in [head, *(",".join(map(str, row)) for row in rows)])


def arcs(graph):
    if graph.directions is None:
        return None
    leaves = (graph.directions & OUT) > 0
    owners = np.repeat(np.arange(graph.n), graph.degrees)
    return set(zip(graph.names(owners[leaves]), graph.names(graph.indices[leaves]), strict=True))


def rows(graph, columns=None):
    if not (table := graph.edge_table):
        return []
    cells = table.cells(np.arange(len(table.arcs)))
    ends = zip(*map(graph.names, ends_of(table.arcs)), strict=True)
    return as_text(
        (*pair, *(row.get(name, "") for name in columns or table.columns))
        for pair, row in zip(ends, cells, strict=True)
    )


def as_text(some):
    return sorted(tuple(str(cell).removesuffix(".0") for cell in row) for row in some)


def stored(graph, tmp_path):
    graph_file.write_graph(tmp_path / "graph", graph)
    return (tmp_path / "graph").read_bytes()


WRITERS = {
    "csv": csv(ROWS),
    "csv with an index": FRAME.to_csv(),
    "parquet": FRAME.assign(kind=FRAME.kind.astype("category"), vector=[[0.5]] * 5),
    "xlsx": lambda file: FRAME.to_excel(file, index=False),
    "records": FRAME.to_json(orient="records"),
    "columns": FRAME.to_json(),
    "lists": json.dumps(FRAME.to_dict("list")),
    "edgelist": lambda file: nx.write_edgelist(MULTI, file),
    "graphml": lambda file: nx.write_graphml(MULTI, file),
    "gexf": lambda file: nx.write_gexf(MULTI, file),
    "gml": lambda file: nx.write_gml(MULTI, file),
    "node-link": json.dumps(nx.node_link_data(MULTI, edges="links")),
    "cytoscape": json.dumps(nx.cytoscape_data(MULTI)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_keeps_direction_and_columns(read, name):
    reading = read(WRITERS[name])
    assert arcs(reading.graph) == {row[:2] for row in ROWS}
    assert rows(reading.graph, ["rating", "kind"]) == as_text(ROWS)
    assert reading.read_as["edge_columns"] == {"rating": "number", "kind": "category"}
    assert (reading.read_as["directed"], reading.graph.edge_count) == (True, 3)


def test_a_json_body_and_the_library_keep_them_too():
    listed = [(a, b, {"rating": np.int64(rating), "kind": kind}) for a, b, rating, kind in ROWS]
    body = [[a, b, {"rating": rating, "kind": kind}] for a, b, rating, kind in ROWS]
    objects = [
        FRAME,
        FRAME.iloc[:, ::-1],
        MULTI,
        listed,
        iter(listed),
        igraph.Graph.TupleList(ROWS, True, edge_attrs=["rating", "kind"]),
    ]
    graphs = [library.read(one, None, None, None, ReadOptions()).graph for one in objects]
    for graph in [*graphs, read_graph(Edges(edges=body), Settings()).graph]:
        assert (arcs(graph), rows(graph, ["rating", "kind"])) == ({row[:2] for row in ROWS}, as_text(ROWS))
    assert library.read(nx.Graph(MULTI), None, None, None, ReadOptions()).graph.directions is None
    assert library.read(MULTI, None, None, None, ReadOptions(directed=False)).graph.directions is None


def test_the_arrays_beside_an_edge_index(read):
    torch, data = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.data")
    arrays = {
        "edge_index": [[1, 1, 2], [0, 2, 0]],
        "edge_type": [0, 1, 1],
        "edge_attr": [[-0.5, 1], [2, 3], [4, 5]],
    }
    given = data.Data(num_nodes=3, **{name: torch.tensor(one) for name, one in arrays.items()})
    of_data = library.read(given, None, None, None, ReadOptions()).graph
    for graph in (of_data, read(lambda file: np.savez(file, **arrays)).graph):
        assert rows(graph) == as_text([(1, 0, 0, -0.5, 1), (1, 2, 1, 2, 3), (2, 0, 1, 4, 5)])
        assert graph.edge_table.types == ["category", "number", "number"]


def test_matrices_and_pajek(read):
    matrix = sparse.coo_array(np.array([[0, -2, 0], [0, 0, 1], [3, 0, 0]]))
    assert rows(read(matrix.tocsr()).graph) == as_text([(0, 1, -2), (1, 2, 1), (2, 0, 3)])
    assert rows(read(lambda file: io.mmwrite(file, matrix)).graph) == as_text(
        [(1, 2, -2), (2, 3, 1), (3, 1, 3)]
    )
    half = read(lambda file: io.mmwrite(file, matrix + matrix.T, symmetry="symmetric")).graph
    assert (arcs(half), rows(half)) == (None, as_text([(1, 2, -2), (2, 3, 1), (1, 3, 3)]))
    mixed = read('*Vertices 3\n*Arcs :1 "likes"\n2 1 -1\n*Edges :2 "knows"\n2 3\n').graph
    assert rows(mixed) == as_text([(2, 1, "likes", -1), (2, 3, "knows", 1), (3, 2, "knows", 1)])


UPWARDS = nx.DiGraph([("a", "b"), ("b", "c")])
DOWNWARDS = nx.Graph([("b", "a"), ("b", "c")])


@pytest.mark.parametrize(
    ("file", "options", "directed"),
    [
        ("from,to\n2,1\n2,3\n", {}, True),
        ("from,to\n2,1\n2,3\n", {"directed": False}, False),
        ("from,to\n2,1\n2,3\n", {"two_mode": True}, False),
        ("from,to\n9,10\n2,9\n", {}, False),
        ("from,to\n10,9\n2,9\n", {}, False),
        ("from,to\n9,10\n2,9\n", {"directed": True}, True),
        ("from,to\n1,2\n2,1\n1,2\n3,3\n", {}, False),
        ("from,to,n\n1,2,5\n2,1,5\n", {}, False),
        ("from,to,n\n1,2,5\n2,1,6\n", {}, True),
        ("Source,Target,Type\n2,1,Undirected\n2,3,Undirected\n", {}, False),
        ("Source,Target,Type\n1,2,Directed\n2,3,Directed\n", {}, True),
        ("% sym unweighted\n2 1\n2 3\n", {}, False),
        ("*Vertices 3\n*Edges\n2 1\n2 3\n", {}, False),
        *[
            (lambda file, write=write, graph=graph: write(graph, file), {}, graph is UPWARDS)
            for write in (nx.write_graphml, nx.write_gexf, nx.write_gml, nx.write_pajek)
            for graph in (UPWARDS, DOWNWARDS)
        ],
        (json.dumps(nx.node_link_data(DOWNWARDS, edges="links")), {}, False),
    ],
)
def test_when_direction_is_kept(read, file, options, directed):
    reading = read(file, **options)
    assert reading.read_as["directed"] is (reading.graph.directions is not None) is directed
    assert (edge_profile(reading.graph) is not None) is directed


def test_how_each_column_is_read(read):
    at = np.arange(40)
    columns = {
        "id": (at * 7, "id"),
        "row": (at + 1, "id"),
        "amount": ([f"{n - 9},5" if n % 9 else "NA" for n in at], "number"),
        "when": ([f"{n % 28 + 1}/03/2021 10:30" for n in at], "date"),
        "edge_type": (at % 3, "category"),
        "channel": (np.array(["web", "app"])[at % 2], "category"),
        "memo": ([f"paid for thing {n}" for n in at], "text"),
        "label": (at % 2, "label"),
        "source_class": (at % 2, "label"),
    }
    frame = pd.DataFrame(
        {"source": at + 1, "target": at % 5} | {name: one[0] for name, one in columns.items()}
    )
    reading = read(frame.to_csv(sep=";", index=False))
    assert reading.read_as["edge_columns"] == {name: one[1] for name, one in columns.items()}
    usable = read(frame.drop(columns=["id", "row", "memo", "label", "source_class"]))
    assert np.array_equal(edge_profile(reading.graph), edge_profile(usable.graph))
    assert np.isfinite(edge_profile(reading.graph)).all()


@pytest.mark.parametrize(
    "cells",
    [
        [("-1.250,5", "24.03.2021 06:00", "Pal"), ("3", "02.04.2021", "pal"), ("0,25", "01.01.2022", "foe")],
        [
            ("($1,250.50)", "Mar 24, 2021 6:00 am", "pal"),
            ("$3", "Apr 2, 2021", "pal"),
            ("$0.25", "Jan 1, 2022", "foe"),
        ],
    ],
)
def test_cells_count_however_they_are_written(read, cells):
    def profile(cells):
        frame = pd.DataFrame(cells, columns=["amount", "when", "kind"])
        return edge_profile(read(frame.assign(source=[2, 2, 3], target=[1, 3, 1])).graph)

    plain = [
        ("-1250.5", "2021-03-24 06:00", "pal"),
        ("3", "2021-04-02", "pal"),
        ("0.25", "2022-01-01", "foe"),
    ]
    assert np.allclose(profile(cells), profile(plain), atol=1e-4)


def test_too_many_columns_or_values_are_cut(read, codes):
    wide = pd.DataFrame({"source": [2, 2], "target": [1, 3]} | {f"c{at}": [at, 1] for at in range(30)})
    for file in (wide, wide.to_csv(index=False), wide.to_json(orient="records")):
        reading = read(file, weight_column="c29")
        assert "edge_columns_left_out" in codes(reading)
        assert len(reading.graph.edge_table.columns) <= 21
    many = read(csv([(at + 1, at // 2, f"k{at % 100}") for at in range(400)], "source,target,kind")).graph
    assert edge_profile(many).shape[1] == 3 + 2 * 17


def test_a_patch_lays_edges_over_the_earlier_ones(read, codes):
    first = read(csv(ROWS))
    more = read(csv([("c", "a", "", "pal"), ("a", "aa", 7, "pal"), ("a", "b", 9, "pal")]), base=first)
    assert rows(more.graph) == as_text(
        [ROWS[0], ("a", "b", 9, "pal"), ("c", "a", 1, "pal"), ROWS[4], ("a", "aa", 7, "pal")]
    )
    assert (codes(more), more.changes[:3]) == (["edges_replaced"], (1, 3, 0))
    assert more.warnings[0].values["count"] == 2

    filled = read("source,target,note\nc,d,new\n", base=first)
    assert (codes(filled), filled.changes[:3]) == ([], (0, 2, 0))
    assert ("c", "d", "4", "pal", "new") in rows(filled.graph)
    bare = read("source,target\nd,c\na,b\n", base=first)
    assert (rows(bare.graph), arcs(bare.graph) - arcs(first.graph)) == (as_text(ROWS), {("d", "c")})


def test_a_graph_stays_directed_or_not_until_it_is_told(read):
    first = read("from,to,n\na,b,1\nb,c,2\n")
    assert rows(read("from,to,n\nd,a,3\nb,a,1\n", base=first).graph) == as_text(["ab1", "bc2", "ad3"])
    turned = read("from,to\nb,a\n", base=first, directed=True)
    assert rows(turned.graph) == as_text(["ba1", "bc2", "cb2"])
    assert arcs(read("from,to\nc,d\n", base=turned).graph) == set(map(tuple, ["ba", "bc", "cb", "cd"]))
    back = read(base=turned, directed=False).graph
    assert (arcs(back), rows(back)) == (None, rows(first.graph))


def test_edges_that_are_sent_to_linked_texts(read):
    first = read(nodes="id,text\na,red fox\nb,red fox den\nc,blue sea\nd,blue sea wave\n", text_column="text")
    later = read(nodes="id,text\ne,red den\n", base=read("from,to,n\nc,a,1\n", base=first)).graph
    assert (arcs(later), rows(later)) == ({("c", "a")}, [("c", "a", "1")])
    assert later.edge_count > 1


def plain_profile(graph, sent):
    """For directed edges with a number and one of two kinds, some of them parallel."""
    scaled = np.array([np.sign(row[2]) * np.log1p(abs(row[2])) for row in sent])
    kinds = [kind for kind, _ in Counter(sorted(row[3] for row in sent)).most_common()]
    for node in map(int, graph.names(np.arange(graph.n))):
        sides = [[at for at, row in enumerate(sent) if row[end] == node] for end in (0, 1)]
        out, into = ({sent[at][1 - end] for at in sides[end]} for end in (0, 1))
        row = list(np.log1p([len(out), len(into), len(out & into), *map(len, sides)]))
        for side in sides:
            values = scaled[side] - scaled.mean() if side else np.zeros(1)
            row += [values.mean(), values.min(), values.max(), np.log1p((scaled[side] < 0).sum())]
        yield row + [np.log1p(sum(sent[at][3] == kind for at in side)) for side in sides for kind in kinds]


@pytest.mark.parametrize("seed", range(8))
def test_random_edges_against_a_plain_reference(read, tmp_path, seed):
    random = np.random.default_rng(seed)
    ends, ratings = random.integers(0, 14, (70, 2)).tolist(), random.integers(-3, 900, 70) // 200
    sent = [
        (a, b, rating - 1, "xy"[random.integers(2)]) for (a, b), rating in zip(ends, ratings, strict=True)
    ]
    real = [row for row in sent if row[0] != row[1]]
    whole = read(csv(sent))
    assert (rows(whole.graph), arcs(whole.graph)) == (as_text(real), {row[:2] for row in as_text(real)})
    file = stored(whole.graph, tmp_path)
    loaded = graph_file.read_graph(tmp_path / "graph")
    assert np.allclose(edge_profile(loaded), list(plain_profile(loaded, real)), atol=1e-5)
    del loaded

    shuffled = [sent[at] for at in random.permutation(len(sent))]
    again = read(csv(shuffled), base=whole)
    assert (stored(again.graph, tmp_path), again.changes.replaced, again.warnings) == (file, 0, [])
    grown = read(
        csv(row for row in shuffled if row[0] > 6), base=read(csv(row for row in sent if row[0] <= 6))
    )
    for other in (grown, read(csv(shuffled))):
        assert np.array_equal(other.graph.directions, whole.graph.directions)
        assert np.array_equal(other.graph.edge_table.arcs, whole.graph.edge_table.arcs)
        assert other.graph.edge_table.data.equals(whole.graph.edge_table.data)

    counts = Counter(as_text(real))
    both = counts | Counter({(b, a, *cells): count for (a, b, *cells), count in counts.items()})
    upwards = [row for row in both.elements() if int(row[0]) < int(row[1])]
    assert rows(read(csv(sent), directed=False).graph) == sorted(upwards)
