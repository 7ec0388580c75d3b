"""Erasing items and people, and searching everywhere for what should be gone."""

import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow.parquet as pq
import pytest
import safetensors.numpy
import sqlalchemy as sa

from labelcover.project.finish import finishes
from labelcover.project.items.tables import GraphRow
from labelcover.project.upkeep.verify import verify
from labelcover.project.votes import checks
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.store import Store
from labelcover.runtime.storage.tables import use_of
from tests.api.test_access import ROUTES
from tests.api.test_finish import Project, codes
from tests.embedded import Embedded
from tests.llm_server import MockLlm, completion
from tests.projects import Messages, message, table
from tests.samples import ASYNC, communities, path

pytest.importorskip("torch")

ITEM, PERSON = "quixotl@example.org-0", "Zebulon/Okonkwo"
SECRETS = ["quixotl", "xanthippe", "wyverngate", "yggdrasil", "zebulon"]
"""The item's id, its first and its second text, its category, and the person."""


def unpacked(content):
    """The bytes, and the cells of any Parquet or zip file that they are."""
    if content[:4] == b"PAR1":
        return content + repr(pq.read_table(io.BytesIO(content)).to_pydict()).encode()
    if content[:2] == b"PK":
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return b"".join(unpacked(archive.read(name)) for name in archive.namelist())
    return content


def answers(api, graph):
    """What every route gives, for every resource and in every format."""
    ids = {"graphs": [graph], "invitations": [one["id"] for one in api.items(f"/graphs/{graph}/invitations")]}
    for _, route, about in (one for one in ROUTES if one[0] == "GET"):
        resource, queries = route.split("/")[1], [{}]
        for field in about.get("parameters", ()):
            if field["name"] in ("format", "plot", "with_data"):
                queries += [{field["name"]: one} for one in field["schema"].get("enum", ["true"])]
        if "{id}" in route and resource not in ids:
            ids[resource] = [one["id"] for one in api.items(f"/{resource}")]
        for url in {route.format(id=id) for id in (ids[resource] if "{id}" in route else [""])}:
            for query in queries:
                response = api.get(url, params=query)
                assert response.status_code < 500, (url, response.text)
                yield f"{route} {query}", unpacked(response.content)


def places(api, graph):
    """Where each secret is found: in answers, in any table's rows, and in any file but the database's."""
    found = [*answers(api, graph)]
    with api.store.session() as session:
        (metadata := sa.MetaData()).reflect(session.connection())
        for name, rows in metadata.tables.items():
            found.append((f"table {name}", repr([*map(tuple, session.execute(sa.select(rows)))]).encode()))
    files = (one for one in api.service.data.rglob("*") if one.is_file() and "labelcover.db" not in one.name)
    found += [(f"file {file.name}", file.read_bytes()) for file in files]
    return {
        secret: {place for place, content in found if secret.encode() in content.lower()}
        for secret in SECRETS
    }


def test_nothing_is_left_of_an_item_and_of_a_person(tmp_path, database_url):
    with (
        MockLlm() as llm,
        Embedded(tmp_path, database_url=database_url, llms=llm.setting()) as service,
    ):
        api, keyed = service.client(), lambda key: {"Idempotency-Key": key}
        rows = "id,text,channel,topic\n" + "".join(
            f"{line},\n" for line in table(range(1, 150)).splitlines()[1:]
        )
        rows += f"{ITEM},{message(0)} Xanthippe,yggdrasil,billing\n"
        project = Messages(api, rows, label_column="topic", annotator=PERSON)
        at, graph = project.at, project.id
        api.ok(f"POST {at}/invitations", json={"annotator": PERSON}, headers=keyed("invite"))
        project.vote([f"m-{number}" for number in range(1, 30)], PERSON)
        api.label(graph, {ITEM: "billing"}, annotator="rule", source="model")
        first = api.train(graph)["id"]
        api.train(
            graph,
            model="gcn",
            epochs=1,
            labels=[
                {"node": ITEM, "label": "billing"},
                {"node": "m-1", "label": "delivery"},
                {"node": ITEM, "label": "billing", "annotator": "rule", "source": "model"},
            ],
        )
        llm.reply = lambda item, body: completion("billing")
        api.wait(
            api.post("/llm-runs", json={"graph_id": graph, "llm": "mock", "all": True}).headers["Location"]
        )

        changed = {"nodes": f"id,text,channel\n{ITEM},{message(0)} Wyverngate,yggdrasil\n"}
        api.wait(api.patch(at, files=changed, data={"annotator": PERSON}, headers=ASYNC).headers["Location"])
        twice = {"nodes": changed["nodes"] + f"{ITEM},other,web\n"}
        assert api.wait(api.patch(at, files=twice, headers=ASYNC).headers["Location"])["status"] == "failed"
        asked = {"graph_id": graph, "k": 1, "candidates": [ITEM], "strategy": "review", "with_data": True}
        api.ok("POST /recommend", json=asked | {"annotator": "bo"}, headers=keyed("picks"))
        api.ok("POST /recommend", json={"graph_id": graph, "k": 2, "annotator": PERSON, "reserve": 600})
        api.ok(f"POST {at}/next", json={"annotator": PERSON, "k": 5, "tab": PERSON}, headers=keyed("next"))
        api.ok(
            f"POST {at}/labels",
            json={"labels": [{"node": ITEM, "label": "billing"}], "annotator": PERSON},
            headers=keyed("vote"),
        )
        api.ok(f"DELETE {at}/leases")
        second = api.train(graph)["id"]
        acceptance, _ = project.accept(second)
        project.set(max_error=0.1)
        done = project.work([PERSON])
        assert done["state"] == "done"
        new = {"items": [{"data": {"text": message(number), "channel": "web"}} for number in range(500, 530)]}

        def others():
            rows = [row for row in project.rows() if row["node"] != ITEM]
            runs = [
                [one for one in api.items(f"/runs/{id}/predictions") if one["node"] != ITEM]
                for id in (first, second)
            ]
            accepted = {name: api.ok(f"GET {acceptance}")[name] for name in ("state", "errors", "accepted")}
            return (
                rows,
                runs,
                accepted,
                [one["label"] for one in api.ok(f"POST /runs/{second}/predict", json=new)["items"]],
            )

        before, found = others(), places(api, graph)
        assert {"table replies", "table runs", "table llm_parts", "table jobs", "file ledger.arrow"} <= found[
            "quixotl"
        ]
        assert {"table graphs", "table uploads", "table assignments", "table recommendations"} <= found[
            "zebulon"
        ]
        assert (
            all("file graph.arrow" in found[secret] for secret in SECRETS[:4])
            and "table runs" in found["yggdrasil"]
        )

        api.ok(f"DELETE {at}/nodes", params={"node": ITEM})
        api.ok(f"DELETE {at}/annotators/{PERSON}")
        assert places(api, graph) == {secret: set() for secret in SECRETS}
        assert others() == before
        assert (project.finish["state"], project.finish["total"]) == ("done", done["total"] - 1)
        assert list(verify(api.store)) == []
        replay = api.problem(409, "POST /recommend", json=asked | {"annotator": "bo"}, headers=keyed("picks"))
        assert replay["code"] == "reply_erased"
        assert [one["type"] for one in api.ok(f"GET {at}/events?limit=10000")["items"]].count("erasure") == 2
        assert api.ok(f"PATCH {at}", files={"nodes": table([150])})["added"] == 1
        assert api.train(graph)["status"] == "succeeded"


def test_a_graph_without_a_node_is_the_one_that_never_had_it(api):
    def upload(edges):
        files = {
            "file": "source,target,weight,kind\n"
            + "".join(f"{a},{b},{a + b},kind of {a}\n" for a, b in edges)
        }
        return (
            "/graphs/"
            + api.ok("POST /graphs", files=files, data={"weight_column": "weight", "directed": True})["id"]
        )

    def shown(at):
        counts = {name: api.ok(f"GET {at}")[name] for name in ("nodes", "edges", "components", "isolated")}
        nodes = [api.items(f"{at}/nodes", node=one["id"]) for one in api.items(f"{at}/nodes")]
        with zipfile.ZipFile(io.BytesIO(api.get(f"{at}/export").content)) as archive:
            return counts, nodes, pq.read_table(io.BytesIO(archive.read("edges.parquet"))).to_pylist()

    edges = [*path(12), *((a + 2, a) for a in range(10))]
    whole = upload(edges)
    api.ok(f"DELETE {whole}/nodes?node=5&node=6")
    assert shown(whole) == shown(upload([edge for edge in edges if not {5, 6} & {*edge}]))
    assert b"kind of 5" not in unpacked(api.get(f"{whole}/export").content)


def test_a_run_of_a_graph_predicts_new_items_as_before(api):
    files, truth = communities()
    graph = api.ok("POST /graphs", files=files)["id"]
    api.label(graph, {node: truth[node] for node in [*truth][::2]})
    predict = f"POST /runs/{api.train(graph)['id']}/predict"
    items = [{"features": [0] * 8, "neighbours": [node, node + 1]} for node in range(20, 178, 3)]

    def chances():
        return np.array(
            [[*one["probabilities"].values()] for one in api.ok(predict, json={"items": items})["items"]]
        )

    before = chances()
    api.ok(f"DELETE /graphs/{graph}/nodes", params={"node": ["1", "3", "5"]})  # No label: the model stays.
    assert np.abs(chances() - before).max() < 1e-5
    api.ok(f"DELETE /graphs/{graph}/nodes", params={"node": ["0", "2", "4"]})
    assert 0 < np.abs(chances() - before).max() < 0.1


def test_erasing_the_checks_that_the_model_failed_does_not_improve_a_promise(api):
    project = Project(api, noise=0.5)
    project.set(max_error=0.15)
    done = project.work()
    with api.store.work(api.ok("GET /me")["workspace"]) as work:
        finish = finishes.required(work, project.id)
    drawn = finish.status.ledger.taken[finish.status.ledger.chances > 0].tolist()
    wrong = finish.graph.names(
        [node for node in drawn if finish.status.findings.get(node, [0, 0])[1] == "wrong"]
    )
    assert len(wrong) >= 3
    for some in (wrong[:2], wrong[2:], [row["node"] for row in project.rows("accepted")[:30]]):
        api.ok(f"DELETE {project.at}/nodes", params={"node": some})
        now = project.finish
        assert now["state"] == "done"
        assert round(now["error_bound"] * now["total"]) == round(done["error_bound"] * done["total"])
    assert now["error_bound"] > 0.15 and codes(now) == ["finish_weakened"] and project.next() == []
    assert project.set(max_error=0.15)["state"] == "checking"
    assert project.work()["error_bound"] <= 0.15


def test_erasing_an_audits_errors_leaves_its_decision(api):
    project = Messages(api)
    project.vote([f"m-{number}" for number in range(30)])
    acceptance, audit = project.accept(api.train(project.id)["id"], max_error=0.3)
    project.vote(audit[:3], say=lambda node: "other")
    before = api.ok(f"GET {acceptance}")
    assert before["errors"] == 3 and before["accepted"] > 100
    accepted = [row["node"] for row in project.rows("accepted")]
    api.ok(f"DELETE {project.at}/nodes", params={"node": [*audit[:2], audit[5], accepted[0]]})
    api.ok(f"DELETE {project.at}/nodes", params={"node": audit[2]})
    after = api.ok(f"GET {acceptance}")
    assert (after["errors"], [row["node"] for row in project.rows("accepted")]) == (3, accepted[1:])
    assert after["error_bound"] > before["error_bound"]


def test_a_persons_votes_go_on_request_and_their_link_with_them(any_api):
    api, graph = any_api, any_api.upload(path(5))
    token = api.ok(f"POST /graphs/{graph}/invitations", json={"annotator": "ann"})["token"]
    api.label(graph, {0: "a", 1: "a"}, annotator="ann")
    api.label(graph, {1: "b", 2: "b"}, annotator="bo")
    cursor = api.ok(f"GET /graphs/{graph}/events")["cursor"]
    api.ok(f"DELETE /graphs/{graph}/annotators/ann?votes=true")
    assert {one["node"]: one["label"] for one in api.items(f"/graphs/{graph}/labels")} == {"1": "b", "2": "b"}
    assert {one["annotator"] for one in api.items(f"/graphs/{graph}/labels/history")} == {"bo"}
    assert [one["name"] for one in api.items(f"/graphs/{graph}/annotators")] == ["bo"]
    told = api.ok(f"GET /graphs/{graph}/events?after={cursor}")["items"]
    assert [(one["type"], one.get("label")) for one in told] == [
        ("erasure", None),
        ("label", None),
        ("label", "b"),
    ]
    api.service.client(token).refused(401, "GET /me")
    assert "nothing under the name" in api.refused(404, f"DELETE /graphs/{graph}/annotators/ann")
    api.refused(404, f"DELETE /graphs/{graph}/annotators/a%00")


def test_a_refused_erasure_erases_nothing(api):
    graph = api.upload(path(3))
    for query, code in [
        ("", "field_required"),
        ("node=0&node=", "erasure_field_empty"),
        ("node=0&node=9", "unknown_nodes"),
        ("node=0&node=1&node=2", "erasure_of_all_nodes"),
    ]:
        assert api.problem(422, f"DELETE /graphs/{graph}/nodes?{query}")["code"] == code
    assert api.ok(f"GET /graphs/{graph}")["nodes"] == 3
    for _ in range(2):
        api.ok(f"DELETE /graphs/{graph}/nodes?node=0", headers={"Idempotency-Key": "once"})


def test_labels_follow_their_nodes_when_a_graph_shrinks_and_grows_to_the_same_size(api):
    graph = api.upload([["b", "c"], ["c", "d"]])
    api.label(graph, {"c": "x"})
    assert api.items(f"/graphs/{graph}/dataset")[1]["label"] == "x"
    api.ok(f"DELETE /graphs/{graph}/nodes?node=d")
    api.ok(f"PATCH /graphs/{graph}", json={"edges": [["a", "b"]]})
    assert {row["node"]: row["label"] for row in api.items(f"/graphs/{graph}/dataset")} == {
        "a": None,
        "b": None,
        "c": "x",
    }


def test_a_run_whose_nodes_are_all_erased_goes_with_them(api):
    graph = api.upload(path(2))
    api.label(graph, {0: "a", 1: "b"})
    api.train(graph, model="gcn", epochs=1)
    api.ok(f"PATCH /graphs/{graph}", json={"edges": [[7, 8]]})
    api.ok(f"DELETE /graphs/{graph}/nodes?node=0&node=1")
    assert api.items("/runs") == []
    assert len([file for file in api.service.blobs() if graph in str(file) and file.suffix == ".arrow"]) == 1


def test_an_erasure_waits_for_work_on_its_graph_while_votes_go_on(any_api):
    api, graph = any_api, any_api.upload(path(5))
    with ThreadPoolExecutor(1) as pool:
        with api.store.work(api.ok("GET /me")["workspace"]) as work:
            work.lock(use_of(graph), shared=True)
            erasing = pool.submit(api.service.client(api.key).ok, f"DELETE /graphs/{graph}/nodes?node=0")
            assert api.label(graph, {0: "a"})["added"] == 1 and api.picks(graph, k=1)
            assert not erasing.done()
        erasing.result()
    assert api.items(f"/graphs/{graph}/labels") == []


def test_a_vote_that_was_checked_before_an_erasure_is_not_stored_after_it(api, monkeypatch):
    graph, checked = api.upload(path(5)), checks.checked

    def overtaken(*arguments):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(api.service.client(api.key).ok, f"DELETE /graphs/{graph}/nodes?node=0").result()
        return checked(*arguments)

    monkeypatch.setattr(checks, "checked", overtaken)
    api.refused(422, f"POST /graphs/{graph}/labels", json={"labels": [{"node": 0, "label": "a"}]})
    assert api.items(f"/graphs/{graph}/labels") == []


def test_deleting_a_graph_clears_its_stored_replies(api):
    graph, keyed = api.upload([["quixotl", "b"]]), {"Idempotency-Key": "k"}
    api.ok("POST /recommend", json={"graph_id": graph, "k": 2, "r": 0}, headers=keyed)
    api.ok(f"DELETE /graphs/{graph}")
    assert "quixotl" not in api.refused(
        409, "POST /recommend", json={"graph_id": graph, "k": 2, "r": 0}, headers=keyed
    )


def test_another_machines_cache_forgets_what_was_removed(tmp_path, s3, monkeypatch):
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    url = s3.new_bucket()
    one, other = (
        Store(Settings(data_dir=str(tmp_path / name), blob_url=url, idle_seconds=1)) for name in "ab"
    )
    for name in ("gone", "kept"):
        (file := tmp_path / name).write_text(name)
        one.blobs.put(f"graphs/{name}/file", file)
    gone, kept = (other.blobs.path(f"graphs/{name}/file") for name in ("gone", "kept"))
    one.blobs.backend.remove("graphs/gone")
    assert gone.exists()
    other.blobs.backend.forget_removed(every=1)
    assert (gone.exists(), kept.exists()) == (False, True)


def test_a_runs_weights_lose_the_row_of_an_erased_label(api):
    project = Messages(api, table(range(120)))
    project.vote([f"m-{number}" for number in range(30)])
    model = f"/runs/{api.train(project.id)['id']}/model"
    before = safetensors.numpy.load(api.get(model).content)
    api.ok(f"DELETE {project.at}/nodes?node=m-3")
    after = safetensors.numpy.load(api.get(model).content)
    assert after.keys() == before.keys() and np.array_equal(after["out.weight"], before["out.weight"])
    rows = [{row.tobytes() for row in one["centres"]} for one in (before, after)]
    assert len(rows[0] - rows[1]) == 1


def test_erasing_the_checks_that_show_a_missed_class_hides_nothing(api):
    project = Messages(api)
    project.vote([f"m-{number}" for number in range(30)])
    acceptance, audit = project.accept(api.train(project.id)["id"], max_error=0.4)
    project.vote(audit[:5], say=lambda node: "other")
    before = api.ok(f"GET {acceptance}")
    for some in (audit[:2], audit[4:7]):
        api.ok(f"DELETE {project.at}/nodes", params={"node": some})
        after = api.ok(f"GET {acceptance}")
        assert (after["missed_classes"], after["classes"]) == (["other"], before["classes"])


def test_an_audit_whose_votes_are_erased_still_counts_as_a_try(api):
    project = Messages(api)
    project.vote([f"m-{number}" for number in range(30)], "bo")
    acceptance, _ = project.accept(api.train(project.id)["id"])
    api.ok(f"DELETE {project.at}/annotators/ann?votes=true")
    api.ok(f"DELETE {acceptance}")
    with api.store.session() as session:
        assert session.get(GraphRow, project.id).tries == 1


@pytest.mark.parametrize("field", ["nodes", "features"])
def test_the_number_of_an_erased_row_is_not_given_again(api, field):
    def rows(numbers):
        return {field: "x,y\n" + "".join(f"{number / 7},{number % 4}.5\n" for number in numbers)}

    at = f"/graphs/{api.ok('POST /graphs', files=rows(range(12)))['id']}"
    for node in (11, 3):
        api.ok(f"DELETE {at}/nodes?node={node}")
    api.ok(f"PATCH {at}", files=rows([20, 21]))
    assert [one["id"] for one in api.items(f"{at}/nodes")][-3:] == ["10", "12", "13"]


@pytest.mark.parametrize(("votes", "left"), [(False, 2), (True, 1)])
def test_label_studio_brings_no_erased_person_back(any_api, votes, left):
    api, at = any_api, f"/graphs/{any_api.upload(path(3))}"
    result = [{"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": ["a"]}}]
    annotations = [
        {"id": who, "completed_by": who, "updated_at": "2024-01-01T00:00:00Z", "result": result}
        for who in (7, 8)
    ]
    export = json.dumps([{"id": 1, "project": 1, "data": {"node_id": "0"}, "annotations": annotations}])
    api.ok(f"POST {at}/labels", files={"file": export})
    api.ok(f"DELETE {at}/annotators/7", params={"votes": votes})
    assert api.ok(f"POST {at}/labels", files={"file": export})["added"] == 0
    assert [len(one["votes"]) for one in api.items(f"{at}/labels")] == [left]
    assert "7" not in [one["name"] for one in api.items(f"{at}/annotators")]
    assert api.post("/graphs/import", files={"file": api.get(f"{at}/export").content}).ok


def test_the_feed_does_not_tell_what_an_erased_vote_said(any_api):
    api, graph = any_api, any_api.upload(path(3))
    api.label(graph, {0: "secret", 1: "secret", 2: "secret"}, annotator="ann")
    api.label(graph, {1: "b", 2: "b"}, annotator="ann")
    api.label(graph, {2: "b"}, annotator="bo")
    api.ok(f"DELETE /graphs/{graph}/annotators/ann?votes=true")
    told = api.ok(f"GET /graphs/{graph}/events")["items"]
    assert "secret" not in str(told)
    assert {one["node"]: one["label"] for one in told if one["type"] == "label"} == {
        "0": None,
        "1": None,
        "2": "b",
    }
