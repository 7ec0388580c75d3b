import json

import networkx as nx
import pytest

from labelcover.ingest.given import Edges
from labelcover.ingest.upload import read_graph
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings


def graphml(body):
    return f'<graphml><key id="k" for="node" attr.name="name"/><graph>{body}</graph></graphml>'


def named(*pairs):
    return graphml("".join(f'<node id="{id}"><data key="k">{name}</data></node>' for id, name in pairs))


@pytest.mark.parametrize(
    "write",
    [
        nx.write_graphml,
        nx.write_gexf,
        nx.write_gml,
        lambda graph, file: file.write(json.dumps(nx.node_link_data(graph, edges="edges")).encode()),
    ],
)
def test_attributes_reach_the_annotator(read, data, write):
    graph = nx.Graph([("a", "b", {"text": "of the edge"})])
    graph.add_node(
        "a", text='R&D "é"', big=2**30 if write is nx.write_gml else 2**62 + 1, score=0.5, zip="007"
    )
    graph.add_node("b", score=float("nan"))
    assert data(read(lambda file: write(graph, file))) == {"a": graph.nodes["a"], "b": {}}


def test_names_replace_only_counters_and_only_if_unique(read, data):
    assert data(read(named(("n0", "x"), ("n1", "y")))) == {"x": {}, "y": {}}
    assert data(read(named(("p", "x"), ("q", "y")))) == {"p": {"name": "x"}, "q": {"name": "y"}}
    assert data(read(named(("n0", "x"), ("n1", "x")))) == {"n0": {"name": "x"}, "n1": {"name": "x"}}
    assert data(read('graph [ node [ id 1 label "x" name "y" ] ]')) == {"x": {"name": "y"}}
    assert data(read('*Vertices 2\n1 "x"\n2 "x"\n')) == {"1": {"label": "x"}, "2": {"label": "x"}}


def test_graphml_from_yed_with_defaults_and_a_declared_encoding(read, data):
    text = """<?xml version="1.0" encoding="ISO-8859-2"?><graphml xmlns:y="y">
        <key id="d" for="node" yfiles.type="nodegraphics"/>
        <key id="t" for="node" attr.name="seen" attr.type="boolean"><default>false</default></key>
        <graph><node id="n0"><data key="d"><y:ShapeNode><y:NodeLabel>Łódź</y:NodeLabel></y:ShapeNode></data>
        </node></graph></graphml>"""
    assert data(read(text.encode("iso-8859-2"))) == {"Łódź": {"seen": False}}


@pytest.mark.parametrize(
    "text",
    [
        '% note\n*Network x\n*Vertices 3\n\n1 a\n2 b\n3 c\n\n*Arcs\n1 2 1\n\n*Edges :2 "kin"\n3 2\n',
        "*Vertices 3\n1 a\n2 b\n3 c\n*Edgeslist\n2 1 3\n*Partition x\n*Vertices 3\n1\n1\n2\n",
        "*Vertices 3\n1 a\n2 b\n3 c\n*Matrix\n0 1 0\n0 0 0.5\n0 0 0\n",
        "*Vertices 3 1\n1 b\n2 a\n3 c\n*Matrix\n1 1\n",
        '# note\ngraph[edge[source 1 target 2]edge[source 2 target 3] comment "two\n# lines ]"\n'
        'node[id 1 label "a"]node[id 2 label "b" graphics[x 1.0]]node[id 3 label "&#x63;"]]',
        '{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}], '
        '"links": [{"source": 0, "target": 1}, {"source": 1, "target": 2}]}',
        '{"nodes": [{"key": "a", "attributes": {}}], "edges": [{"from": "a", "to": "b"}, ["b", "c"]]}',
        '{"graph": {"nodes": {"a": {}, "b": {}, "c": {}}, "edges": [["a", "b"], ["b", "c"]]}}',
        '[["a", "b"], ["b", "c", 0.5]]',
        '{"type": "node", "id": "a"}\n'
        '{"type": "relationship", "start": {"id": "a"}, "end": {"id": "b"}}\n["b", "c"]',
    ],
)
def test_dialects(read, edges, text):
    reading = read(text)
    assert (edges(reading), reading.graph.n) == ({("a", "b"), ("b", "c")}, 3)


def test_an_edge_to_an_undeclared_node_is_kept_and_told(read, edges):
    reading = read(graphml('<node id="a"/><edge source="a" target="b"/>'))
    assert (edges(reading), "'b'" in reading.warnings[0]) == ({("a", "b")}, True)


MATRIX = "%%MatrixMarket matrix coordinate pattern general\n"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (graphml('<node id="a"/>\n<node id="a"/>'), "line 2: two nodes"),
        (graphml('<edge source="a"/>'), "`target`"),
        (graphml("<hyperedge/>"), "hyperedges"),
        (graphml("</graph><graph>"), "second graph"),
        (graphml(""), "no nodes"),
        ('<!DOCTYPE g [<!ENTITY x "y">]>' + graphml('<node id="&x;"/>'), "entities"),
        ('<!DOCTYPE g [<!ENTITY x SYSTEM "other.txt">]>' + named(("a", "&x;")), "entities"),
        ('<!DOCTYPE g SYSTEM "other.dtd">' + named(("a", "&x;")), "entities"),
        ("graph [\n node [ id 1 ]\n edge [ source 1 target 2 ] ]", "line 3"),
        ("graph [\n node [ id 1 ", "line 2"),
        ('graph [\n node [ id 1 label "a ] ]', "line 2: a quote"),
        ("*Vertices 2\n*Edges\n0 1\n", "line 3"),
        ("*Vertices 2\n*Matrix\n0 1\n", "*Matrix"),
        (MATRIX.replace("general", "symmetric") + "2 3 1\n1 3\n", "square"),
        (MATRIX + "2 2 1\n% note\n0 1\n", "line 4"),
        (MATRIX + "2 2 1\n1 2\n2 1\n", "more follow"),
        ('{"nodes": [{"id": 1.5}], "edges": []}', "node 1"),
        ('{"nodes": [{"id": "\\ud800"}], "edges": []}', "surrogate"),
        ('{"nodes": ["a"], "ties": [["a", "a"]]}', "'ties'"),
        ('{"nodes": [],\n"edges": [1,]}', "line 2"),
    ],
)
def test_a_refusal_names_the_cause(refusal, text, told):
    assert told in refusal(text)


def test_a_json_body(edges):
    reading = read_graph(Edges([[1, "1"], [1, "007"], ["007", 1], [-5, 10**20]], ["alone", 1]), Settings())
    assert edges(reading) == {("007", "1"), ("-5", str(10**20))}
    assert (reading.graph.n, reading.read_as) == (
        5,
        {"format": "json", "repeats": 1, "self_loops": 1, "directed": True},
    )
    assert edges(read_graph(Edges([[2, 1]], []), Settings())) == {("1", "2")}


@pytest.mark.parametrize(
    "bad", [True, 1.0, None, "", "a\0", "\ud800", ["a"], {}, "x" * 1001], ids=lambda _: ""
)
def test_a_json_body_names_the_bad_item(bad):
    with pytest.raises(BadInput, match=r"edges\[1\]"):
        read_graph(Edges([[1, 2], [1, bad]], [3]), Settings())
    with pytest.raises(BadInput, match=r"edges\[1\]"):
        read_graph(Edges([[1, 2], bad], []), Settings())
    with pytest.raises(BadInput, match=r"nodes\[1\]"):
        read_graph(Edges([], ["a", bad]), Settings())
