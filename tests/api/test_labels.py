import gzip
import io
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from tests.samples import path


def standing(api, graph, **params):
    return {
        item["node"]: item["label"] or item["status"]
        for item in api.items(f"/graphs/{graph}/labels", **params)
    }


def vote(api, graph, *rows):
    return api.ok(f"POST /graphs/{graph}/labels", json={"labels": list(rows)})


def test_the_majority_wins_and_a_tie_waits_for_a_ruling(any_api):
    graph = any_api.upload(path(3))
    any_api.label(graph, {0: "a", 1: "a"}, annotator="ann")
    any_api.label(graph, {0: "a", 1: "b"}, annotator="bo")
    assert standing(any_api, graph) == {"0": "a", "1": "conflict"}
    [conflict] = any_api.items(f"/graphs/{graph}/labels", status="conflict")
    assert [(one["annotator"], one["label"]) for one in conflict["votes"]] == [("ann", "a"), ("bo", "b")]
    any_api.label(graph, {1: "b"}, annotator="lead")
    assert standing(any_api, graph, limit=1) == {"0": "a", "1": "b"}


def test_votes_are_repeated_corrected_and_retracted(any_api):
    graph = any_api.upload(path(3))
    assert any_api.label(graph, {0: "a", 1: "a"}, annotator="ann", holdout=True)["added"] == 2
    again = any_api.label(graph, {0: "a", 1: "b"}, annotator="ann")
    assert (again["added"], again["changed"], again["unchanged"]) == (0, 1, 1)
    assert [item["holdout"] for item in any_api.items(f"/graphs/{graph}/labels")] == [True, True]
    any_api.label(graph, {0: "c", 2: "c"}, annotator="bo")
    any_api.ok(f"DELETE /graphs/{graph}/labels?node=0&annotator=ann")
    assert standing(any_api, graph) == {"0": "c", "1": "b", "2": "c"}
    any_api.ok(f"DELETE /graphs/{graph}/labels?annotator=bo")
    assert standing(any_api, graph) == {"1": "b"}
    assert "`node`" in any_api.refused(422, f"DELETE /graphs/{graph}/labels")
    assert "No vote" in any_api.refused(404, f"DELETE /graphs/{graph}/labels?node=0")


@pytest.mark.parametrize("query", ["node=1&annotator=", "node=&annotator=ann"])
def test_an_empty_filter_retracts_nothing(api, query):
    graph = api.upload(path(3))
    api.label(graph, {1: "a"}, annotator="ann")
    assert "empty" in api.refused(422, f"DELETE /graphs/{graph}/labels?{query}")
    assert standing(api, graph) == {"1": "a"}


def test_no_vote_is_lost_when_many_arrive_at_once(any_api):
    graph = any_api.upload(path(4))
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda at: any_api.label(graph, {0: "a", 1: "b"}, annotator=f"p{at % 12}"), range(36)))
    assert [len(item["votes"]) for item in any_api.items(f"/graphs/{graph}/labels")] == [12, 12]


def test_many_labels_are_all_listed_and_counted(any_api):
    graph = any_api.upload(path(11_000))
    any_api.label(graph, dict.fromkeys(range(10_500), "a"))
    assert len(standing(any_api, graph, limit=6000)) == 10_500
    assert any_api.ok("POST /recommend", json={"graph_id": graph, "k": 1, "r": 0})["covered"] == 10_501


def test_recommend_remembers(any_api):
    graph = any_api.upload([], "abcdef")
    vote(
        any_api,
        graph,
        {"node": "a", "label": "x"},
        {"node": "b", "status": "unlabelable"},
        {"node": "c", "status": "skipped", "annotator": "ann"},
        {"node": "d", "label": "x", "holdout": True},
        {"node": "e", "label": "x"},
        {"node": "e", "label": "y", "annotator": "bo"},
    )
    assert standing(any_api, graph) == {
        "a": "x",
        "b": "unlabelable",
        "c": "skipped",
        "d": "x",
        "e": "conflict",
    }
    answer = any_api.ok("POST /recommend", json={"graph_id": graph, "k": 9})
    assert ({pick["id"] for pick in answer["nodes"]}, answer["covered"]) == ({"c", "f"}, 3)
    assert any_api.picks(graph, k=9, annotator="ann") == ["f"]


def test_audit_picks_are_held_out_and_not_picked_for_training(any_api):
    graph = any_api.upload([], range(10))
    plain, audited = (any_api.picks(graph, k=4, strategy="random", audit=audit) for audit in (False, True))
    assert plain != audited
    assert set(any_api.picks(graph, k=10)) == set(map(str, range(10))) - set(audited)
    any_api.label(graph, dict.fromkeys(range(10), "x"))
    assert {item["node"] for item in any_api.items(f"/graphs/{graph}/labels") if item["holdout"]} == set(
        audited
    )


def test_classes_that_look_alike_draw_a_warning(api):
    graph = api.upload(path(3))
    assert api.label(graph, {0: "not spam"})["warnings"] == []
    assert "'Not  Spam', 'not spam'" in api.label(graph, {1: "Not  Spam"})["warnings"][0]


def test_bad_rows_are_each_named_and_store_nothing_unless_partial(any_api):
    graph = any_api.upload(path(9))
    rows = [
        {"node": 0, "label": 3},
        {"node": "00", "label": "a"},
        {"node": 1},
        {"node": 2, "label": " "},
        {"node": 3, "label": "a", "status": "skipped"},
        {"node": 4, "lable": "a"},
        {"node": 5, "label": "a\0"},
        {"node": 0, "label": "other"},
        "6",
    ]
    response = any_api.post(f"/graphs/{graph}/labels", json={"labels": rows})
    places = sorted(row["place"] for row in response.json()["rejected"])
    assert (response.status_code, places) == (422, [f"labels[{at}]" for at in range(1, 9)])
    assert all(place in response.json()["detail"] for place in places)
    assert standing(any_api, graph) == {}
    assert (
        len(any_api.ok(f"POST /graphs/{graph}/labels?partial=true", json={"labels": rows})["rejected"]) == 8
    )
    assert standing(any_api, graph) == {"0": "3"}


def _saved(write):
    file = io.BytesIO()
    write(pd.DataFrame({"Node": ["007", "7"], "Label": ["café", "1"]}), file)
    return file.getvalue()


FILES = {
    "plain.csv": "node,label\n007,café\n7,1\n",
    "truth.csv": "id,label,split\n007,café,train\n7,1,test\n",
    "no-header.csv": "007,café\n7,1\n",
    "own-names.csv": "id,topic\n007,café\n7,1\n",
    "excel.csv": "Round one\r\n\r\nID;Class\r\n007;café\r\n7;1\r\nx;\r\n".encode("cp1252"),
    "filled-in-picks.csv": "rank,id,gain,covered,label\n1,007,1,1,café\n2,7,1,2,1\n3,x,1,3,\n",
    "votes.tsv.gz": gzip.compress("node\tlabel\tholdout\n007\tcafé\tTRUE\n7\t1\tno\n".encode()),
    "votes.jsonl": '{"node": "007", "label": "café"}\r\n\r\n{"node": 7, "label": 1}\r\n',
    "votes.json": '\ufeff{"labels": [\n{"node": "007", "label": "café"},\n{"node": 7, "label": 1}]}',
    "list.json": '[{"node": "007", "label": "café"}, {"node": 7, "label": 1}]',
    "votes.xlsx": _saved(lambda frame, file: frame.to_excel(file)),
    "votes.parquet": _saved(lambda frame, file: frame.to_parquet(file)),
}


@pytest.mark.parametrize("name", FILES)
def test_files_as_people_save_them(api, name):
    graph = api.upload([["007", "7"]], ["x"])
    api.ok(f"POST /graphs/{graph}/labels", files={"file": (name, FILES[name])})
    assert standing(api, graph) == {"007": "café", "7": "1"}


@pytest.mark.parametrize(
    ("table", "mention"),
    [
        ("node,topic\n0,bug\n", "'topic' as the label"),
        ("node,label,class\n0,Zero,a\n", "left out 'class'"),
        ("node,label,test set\n0,a,yes\n", "left out 'test set'"),
        ("node,label\n0,NA\n", "'NA', which was taken for no label"),
        ("node,label\n0,A\n1,a\n", "'A', 'a'"),
    ],
)
def test_what_may_be_a_misreading_draws_a_warning(api, table, mention):
    [warning] = api.ok(f"POST /graphs/{api.upload(path(2))}/labels", files={"file": table})["warnings"]
    assert mention in warning


def test_node_data_never_comes_back_as_a_vote(api):
    graph = api.ok("POST /graphs", files={"nodes": "id,Held Out,label,data_label\na,yes,x,y\n"})["id"]
    picks = api.ok("POST /recommend", json={"graph_id": graph, "k": 1})["id"]
    head, row = api.ok(f"GET /recommendations/{picks}?format=csv").splitlines()
    assert (head.split(",")[4:], row) == (
        ["data_Held Out", "data_label", "data_data_label"],
        "1,a,1,1,yes,x,y",
    )
    assert (
        api.ok(f"POST /graphs/{graph}/labels", files={"file": f"{head},label\n{row},z\n"})["warnings"] == []
    )
    [label] = api.items(f"/graphs/{graph}/labels", node="a")
    assert (label["label"], label["holdout"]) == ("z", False)


def test_a_flood_of_bad_rows_is_counted(api):
    problem = api.post(f"/graphs/{api.upload(path(2))}/labels", json={"labels": [0] * 5000}).json()
    assert (len(problem["rejected"]), "5,000 rows are bad" in problem["detail"]) == (1000, True)


def test_unclear_columns_are_refused_until_they_are_named(api):
    graph = api.upload(path(2))
    files = {"file": ("t.csv", "id,topic,mood\n0,a,glad\n")}
    assert "`label_column`" in api.refused(422, f"POST /graphs/{graph}/labels", files=files)
    api.ok(f"POST /graphs/{graph}/labels", files=files, data={"label_column": "mood"})
    assert standing(api, graph) == {"0": "glad"}


def test_a_bad_row_of_a_file_is_named_by_its_line(api):
    files = {"file": ("t.csv", "node,label\n0,a\n\nnobody,b\n")}
    assert "t.csv, line 4" in api.refused(422, f"POST /graphs/{api.upload(path(2))}/labels", files=files)


def test_exported_votes_upload_again_the_same(api):
    first, second = (api.upload([["=a", "-1"]], ["c"]) for _ in range(2))
    api.label(first, {"=a": "=cmd", "-1": "x, y"}, annotator="@ann", holdout=True)
    vote(api, first, {"node": "c", "status": "skipped"}, {"node": "-1", "label": "z"})
    api.ok(
        f"POST /graphs/{second}/labels",
        files={"file": ("v.csv", api.ok(f"GET /graphs/{first}/labels?format=csv"))},
    )
    assert api.items(f"/graphs/{second}/labels") == api.items(f"/graphs/{first}/labels")


def test_votes_that_may_be_two_peoples_or_one_are_told(any_api):
    graph = any_api.upload(path(3))
    any_api.label(graph, {0: "a", 1: "a"})
    assert "labels of '1' replaced others" in any_api.label(graph, {0: "a", 1: "b"})["warnings"][0]
    assert any_api.label(graph, {2: "a"}, annotator="ann")["warnings"] == []
    assert "'Ann', 'ann'" in any_api.label(graph, {2: "a"}, annotator="Ann")["warnings"][0]


def test_a_name_that_is_not_filled_down_is_a_bad_row(api):
    at = f"POST /graphs/{api.upload(path(3))}/labels"
    files = {"file": ("v.csv", "annotator,node,label\nann,0,a\n,1,a\nbo,2,b\n")}
    assert "v.csv, line 3: it names no annotator" in api.refused(422, at, files=files)
    assert api.ok(at, files=files, data={"annotator": "cy"})["added"] == 3


def test_an_audit_leaves_the_picks_that_are_out_for_training(api):
    graph = api.upload(path(3))
    [pick] = api.picks(graph, k=1)
    audit = {"graph_id": graph, "k": 3, "strategy": "random", "audit": True}
    api.picks(graph, k=3)  # A ranking of all nodes is no round.
    assert {one["id"] for one in api.ok("POST /recommend", json=audit)["nodes"]} == {"0", "1", "2"} - {pick}


def test_exported_audit_labels_come_back_unchanged_and_end_with_their_audit(api):
    graph = api.upload(path(3))
    audit = api.ok("POST /recommend", json={"graph_id": graph, "k": 3, "strategy": "random", "audit": True})
    api.label(graph, {0: "a", 1: "n/a"})
    api.label(graph, {2: "b"}, holdout=True)
    files = {"file": api.ok(f"GET /graphs/{graph}/labels?format=csv")}
    assert api.ok(f"POST /graphs/{graph}/labels", files=files)["unchanged"] == 3
    api.ok(f"DELETE /recommendations/{audit['id']}")
    assert [item["holdout"] for item in api.items(f"/graphs/{graph}/labels")] == [False, False, True]


def test_a_skip_that_comes_back_names_the_field_that_helps(api):
    graph = api.upload([], "ab")
    assert "`annotator`" in vote(api, graph, {"node": "a", "status": "skipped"})["warnings"][0]
    warnings = api.ok("POST /recommend", json={"graph_id": graph, "k": 2})["warnings"]
    assert any("'a' were skipped before" in warning and "`annotator`" in warning for warning in warnings)
    assert api.picks(graph, k=2, annotator="anonymous") == ["b"]


def test_a_placeholder_is_retracted_and_named(api):
    graph, files = api.upload(path(2)), {"file": "node,label\n0,unknown\n1,spam\n"}
    assert "`no_label`" in api.ok(f"POST /graphs/{graph}/labels", files=files)["warnings"][0]
    api.ok(f"DELETE /graphs/{graph}/labels?label=unknown")
    api.ok(f"POST /graphs/{graph}/labels", files=files, data={"no_label": "unknown"})
    assert standing(api, graph) == {"1": "spam"}


def test_labels_are_listed_by_class_and_annotator_with_their_data(any_api):
    table = "id,text\n" + "".join(f"{v},note {v}\n" for v in range(6))
    graph = any_api.ok("POST /graphs", files={"nodes": table})["id"]
    any_api.ok(f"PUT /graphs/{graph}/classes", json={"multi_label": True})
    said = {0: ["a"], 1: ["A"], 2: ["a", "b"], 3: ["ab"], 4: ["%"], 5: []}
    rows = [{"node": v, "labels": names, "annotator": ("ann", "bo")[v % 2]} for v, names in said.items()]
    any_api.ok(f"POST /graphs/{graph}/labels", json={"labels": rows})

    def listed(**query):
        return [int(one["node"]) for one in any_api.items(f"/graphs/{graph}/labels", limit=1, **query)]

    assert [listed(label=name) for name in ("a", "b", "%", "_")] == [[0, 2], [2], [4], []]
    any_api.ok(f"DELETE /graphs/{graph}/labels?node=5")
    assert (listed(annotator="bo"), listed(annotator="bo", label="A")) == ([1, 3], [1])
    assert "data" not in any_api.items(f"/graphs/{graph}/labels")[0]
    with_data = any_api.items(f"/graphs/{graph}/labels", with_data=True)
    assert [one["data"] for one in with_data] == [{"text": f"note {v}"} for v in range(5)]
