"""The direction and the columns of edges, as a node's neighbours show them."""

EDGES = """from,to,rating,memo,from_class,to_pay
b,a,-3,<b>007,x,1
a,b,2,,y,2
a,b,5,thanks,y,2
c,a,01,,x,1
a,d,,,,
"""
NODES = "id,pay\na,1\nb,2\nc,3\nd,4\n"


def around(api, graph, node, **options):
    [found] = api.ok(f"GET /graphs/{graph}/nodes?node={node}", **options)["items"]
    return {one["id"]: one for one in found["neighbours"]}


def test_neighbours_show_each_edge_and_an_invitation_no_hidden_column(api):
    graph = api.ok("POST /graphs", files={"file": EDGES, "nodes": NODES}, data={"hidden_columns": "pay"})[
        "id"
    ]
    seen = around(api, graph, "a")
    assert {id: one["direction"] for id, one in seen.items()} == {"b": "both", "c": "in", "d": "out"}
    assert seen["c"]["edges"] == [
        {"direction": "in", "data": {"rating": "01", "from_class": "x", "to_pay": "1"}}
    ]
    assert seen["d"]["edges"] == []
    edges = {(one["direction"], one["data"]["rating"], one["data"].get("memo")) for one in seen["b"]["edges"]}
    assert edges == {("in", "-3", "<b>007"), ("out", "2", None), ("out", "5", "thanks")}

    token = api.ok(f"POST /graphs/{graph}/invitations", json={"annotator": "ann"})["token"]
    api.ok(f"POST /graphs/{graph}/labels", json={"labels": [{"node": "a", "label": "x", "annotator": "ann"}]})

    def names():
        seen = around(api, graph, "a", headers={"Authorization": f"Bearer {token}"})
        return {name for one in seen.values() for edge in one["edges"] for name in edge["data"]}

    assert names() == {"rating", "memo"}
    assert api.ok(f"PATCH /graphs/{graph}", json={"hidden_columns": ["Memo"]})["version"] == 2
    assert names() == {"rating"}


def test_answers_on_edges_are_not_learnt_from_once_they_are_named(api):
    edges = "from,to,fee,from_churn,to_plan,memo\n" + "".join(
        f"{at},{at // 2},{at % 4},{at % 2},{at % 3},sent on day {at}\n" for at in range(1, 12)
    )
    nodes = "id,churn,plan\n" + "".join(f"{at},{'ab'[at % 2]},{'xyz'[at % 3]}\n" for at in range(12))
    graph = api.ok("POST /graphs", files={"file": edges, "nodes": nodes}, data={"feature_columns": "none"})

    def after(**fields):
        changed = api.ok(f"PATCH /graphs/{graph['id']}", json=fields)
        return changed["version"], *changed["read_as"]["edge_columns"].values()

    assert after(hidden_columns=["memo"]) == (1, "number", "number", "number", "text")
    assert after(label_column="churn") == (2, "number", "label", "number", "text")
    assert after(hidden_columns=["plan", "fee"]) == (3, "hidden", "label", "hidden", "text")
    assert after(columns=[{"name": "plan", "hidden": False}]) == (4, "hidden", "label", "number", "text")
    assert after(label_column="plan", annotator="bo") == (5, "hidden", "label", "label", "text")


def test_a_patch_makes_a_version_only_where_an_edge_changes(api):
    edges = [["b", "a", {"rating": -1}], ["b", "c", {"rating": 2}]]
    graph = api.ok("POST /graphs", json={"edges": edges})["id"]
    for again in ({"json": {"edges": edges[::-1]}}, {"files": {"file": "from,to,Rating\nb,a,-1\n"}}):
        same = api.ok(f"PATCH /graphs/{graph}", **again)
        assert (same["version"], same["replaced"], same["warnings"]) == (1, 0, [])
    changed = api.ok(f"PATCH /graphs/{graph}", json={"edges": [["b", "a", {"rating": 1.5}]]})
    assert (changed["version"], changed["replaced"], changed["edges"]) == (2, 2, 2)
    assert around(api, graph, "a")["b"]["edges"] == [{"direction": "in", "data": {"rating": 1.5}}]

    assert api.ok(f"PATCH /graphs/{graph}", json={"directed": False})["read_as"]["directed"] is False
    assert around(api, graph, "a")["b"] == {
        "id": "b",
        "degree": 2,
        "data": {},
        "edges": [{"direction": None, "data": {"rating": 1.5}}],
    }
