"""Exporting a whole project, and importing it."""

import datetime
import decimal
import io
import json
import re
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from labelcover.project import tables
from labelcover.project.transfer import layout
from labelcover.project.upkeep.verify import verify
from tests.embedded import Embedded
from tests.projects import Messages, message, table
from tests.samples import ASYNC, FIXTURES, path

pytest.importorskip("torch")


def exported(api, graph):
    response = api.get(f"/graphs/{graph}/export")
    assert response.headers["Content-Type"] == "application/zip", response.text
    return response.content


def imported(api, content, **fields):
    return api.ok("POST /graphs/import", files={"file": ("project.zip", content)}, data=fields)["id"]


def entries(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def changed(content, changes):
    """The archive with some entries replaced, or removed. A function changes a Parquet file's columns."""
    files = entries(content)
    for name, change in changes.items():
        if callable(change):
            columns = dict(
                zip((old := pq.read_table(io.BytesIO(files[name]))).column_names, old.columns, strict=True)
            )
            pq.write_table(pa.table(change(columns)), file := io.BytesIO())
        files[name] = file.getvalue() if callable(change) else change
    with zipfile.ZipFile(made := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            if data is not None:
                archive.writestr(name, data)
    return made.getvalue()


def everything(api, graph):
    """All that is told of a project, without the ids and cursors that a service makes up."""
    told = {
        part: api.items(f"/graphs/{graph}/{part}")
        for part in ("dataset", "labels", "labels/history", "nodes")
    }
    told |= {
        part: api.get(f"/graphs/{graph}{part}").json() for part in ("", "/finish", "/classes", "/annotators")
    }
    told["events"] = api.ok(f"GET /graphs/{graph}/events?limit=10000")["items"]
    told |= {
        kind: api.items(f"/{kind}", graph_id=graph) for kind in ("runs", "acceptances", "recommendations")
    }
    new = {"items": [{"data": {"text": message(900), "channel": "web"}}]}
    for at, run in enumerate(told["runs"]):
        told[f"run {at}"] = [
            api.ok(f"GET /runs/{run['id']}{part}") for part in ("", "/predictions", "/report")
        ]
        told[f"model {at}"] = api.get(f"/runs/{run['id']}/model").content.hex()
        told[f"new {at}"] = api.post(f"/runs/{run['id']}/predict", json=new).json().get("items")
    del told[""]["created_at"]
    names = {}
    text = re.sub(r'"[0-9a-f]{28}"', lambda id: str(names.setdefault(id[0], len(names))), json.dumps(told))
    return json.loads(re.sub(r'"(cursor|request_id)": "?\w+"?', '"made_up": 0', text))


@pytest.fixture(scope="module")
def finished(embedded):
    """A project with all that one can have, and its export."""
    project = Messages(api := embedded.client("secret-999"))
    api.ok(f"PUT {project.at}/classes", json={"items": [{"name": "billing", "description": "Money"}]})
    project.vote([f"m-{number}" for number in range(20)])
    project.vote(["m-1", "m-2"], "bo", say=lambda node: "shipping")
    api.ok(f"POST {project.at}/classes/merge", json={"from": ["shipping"], "to": "delivery"})
    api.ok(f"POST {project.at}/labels", json={"labels": [{"node": "m-2", "label": "account", "final": True}]})
    api.label(project.id, {"m-50": "account"}, annotator="rule", source="model", confidence=0.5)
    api.train(project.id, model="gcn", epochs=2)
    api.ok(f"PATCH {project.at}", files={"nodes": table(range(300, 330)) + f"m-3,{message(6)},web\n"})
    project.vote(["m-3"])
    project.accept(api.train(project.id)["id"])
    api.ok(f"DELETE {project.at}/nodes?node=m-7")
    project.set(max_error=0.1)
    assert project.work()["state"] == "done"
    return project, exported(api, project.id)


def test_a_finished_project_is_the_same_on_another_service_and_goes_on(finished, any_api):
    project, content = finished
    copy = Messages(any_api, id=imported(any_api, content))
    assert everything(any_api, copy.id) == everything(project.api, project.id)
    assert "predictions are accepted" in copy.finish["promise"] and copy.next() == []
    back = imported(project.api, exported(any_api, copy.id))
    assert everything(project.api, back) == everything(project.api, project.id)
    assert [one for one in verify(any_api.store) if copy.id in one.text] == []

    any_api.ok(f"PATCH {copy.at}", files={"nodes": table(range(330, 500))})
    assert copy.finish["state"] != "done"
    assert copy.work(["cy"])["state"] == "done" and len(copy.rows()) == 499


def test_a_project_in_mid_check_goes_on_with_the_items_that_people_held(api, other_api):
    project = Messages(api)
    project.set()
    project.work(k=5, until=lambda: project.finish["checked"])
    held = [item["node"] for item in project.next(k=3)]
    upload = other_api.post("/graphs/import", files={"file": exported(api, project.id)}, headers=ASYNC)
    copy = Messages(other_api, id=other_api.wait(upload.headers["Location"])["graph_id"])
    assert copy.finish == project.finish and [item["node"] for item in copy.next("bo", 3)] == held
    assert (copy.work(["bo"])["state"], copy.finish["tries"]) == ("done", 1)


def test_the_archive_is_readable_without_us(finished):
    project, content = finished
    files = entries(content)
    assert {name.rpartition(".")[2] for name in files} == {"json", "parquet", "safetensors"}
    read = {
        name: pq.read_table(io.BytesIO(data)).to_pylist() for name, data in files.items() if "parquet" in name
    }
    assert [(row["node"], row["label"], row["text"]) for row in read["dataset.parquet"]] == [
        (row["node"], row["label"], row["text"]) for row in project.rows()
    ]
    assert len(read["edges.parquet"]) == project.api.ok(f"GET {project.at}")["edges"]
    assert {row["annotator"] for row in read["tables/votes.parquet"]} == {"ann", "bo", "anonymous"}
    assert json.loads(files["project.json"])["promise"] == project.finish["promise"]
    assert b"team999" not in b"".join(files.values())


def test_each_table_is_exported_or_left_out_on_purpose():
    of_the_service = {
        "jobs",
        "replies",
        "trash",
        "workers",
        "uploads",
        "shards",
        "scorings",
        "batches",
        "batch_items",
        "invitations",
    }
    assert tables.every().tables.keys() - layout.TABLES == of_the_service | {"llm_runs", "llm_parts"}


def test_every_shape_of_graph_and_type_of_column_comes_back(api):
    cells = {
        "id": ["user:1", "user:2"],
        "day": [datetime.date(2020, 1, 2), None],
        "at": pa.array([5, 6], pa.timestamp("ms", "UTC")),
        "price": [decimal.Decimal("1.50"), None],
        "tags": [["a", "b"], []],
        "more": [{"x": 1}, None],
        "blank": [None, None],
    }
    pq.write_table(pa.table(cells), nodes := io.BytesIO())
    np.save(features := io.BytesIO(), np.eye(2))
    edges = "user,item,weight,kind\n1,a,2,x\n2,a,0.5,y\n2,b,1,y\n2,b,3,z\n"
    for sent in [
        {
            "files": {"file": edges, "nodes": nodes.getvalue(), "features": features.getvalue()},
            "data": {"two_mode": True, "weight_column": "weight"},
        },
        {"json": {"edges": path(4), "nodes": ["alone"], "directed": True}},
    ]:
        graph = api.ok("POST /graphs", **sent)["id"]
        copy = imported(api, content := exported(api, graph))
        assert everything(api, copy)["nodes"] == everything(api, graph)["nodes"]
        again = entries(exported(api, copy))
        assert {name for name, data in entries(content).items() if again[name] != data} <= {
            "project.json",
            "tables/graphs.parquet",
        }


def with_cells(column, change):
    return lambda columns: columns | {column: [change(cell) for cell in columns[column].to_pylist()]}


def test_a_pack_that_is_not_sound_is_refused_and_leaves_nothing(finished, api):
    content, graph = finished[1], "versions/2/graph"
    foreign = {"encoder": ["default", "/etc", "0", None, True]}
    before = api.service.blobs()
    for bad, status, said in [
        (b"id,text\n", 422, "not a zip file"),
        (content[: len(content) // 2], 422, "cannot be read as a project"),
        (changed(content, {"project.json": None}), 422, "is no project of labelcover"),
        (changed(content, {"project.json": '{"format": 99}'}), 422, "later release"),
        (changed(content, {"tables/votes.parquet": None}), 422, "tables/votes.parquet"),
        (changed(content, {"tables/votes.parquet": b"\x80\x04N."}), 422, "cannot be read as Parquet"),
        (changed(content, {"tables/votes.parquet": bytes(1 << 28)}), 413, "unpacks"),
        (
            changed(content, {f"{graph}/indices.parquet": with_cells("values", lambda v: v + 1)}),
            422,
            "as a project",
        ),
        (changed(content, {f"{graph}/listed.parquet": with_cells("values", lambda v: 0)}), 422, "its order"),
        (changed(content, {"tables/votes.parquet": with_cells("node", str.upper)}), 422, "unknown nodes"),
        (changed(content, {"tables/votes.parquet": with_cells("label", lambda v: "x")}), 422, "add up"),
        (
            changed(content, {"tables/votes.parquet": with_cells("status", str.upper)}),
            422,
            "unknown `status`",
        ),
        (changed(content, {"tables/history.parquet": with_cells("node", lambda v: "\0")}), 422, "NUL"),
        (changed(content, {"tables/finishes.parquet": with_cells("goal", lambda v: '{"x": 1}')}), 422, "'x'"),
        (changed(content, {"tables/graphs.parquet": lambda old: old | {"blob": ["../x"]}}), 422, "blob"),
        (
            changed(content, {"tables/graphs.parquet": lambda old: old | {"workspace": ["team999"]}}),
            422,
            "workspace",
        ),
        (
            changed(content, {"tables/runs.parquet": with_cells("id", lambda v: f"../../{v}")}),
            422,
            "no item named",
        ),
        (
            changed(
                content,
                {
                    "tables/graphs.parquet": with_cells(
                        "recipe", lambda v: json.dumps(json.loads(v) | foreign)
                    )
                },
            ),
            422,
            "LABELCOVER_ENCODERS",
        ),
    ]:
        assert said in api.refused(status, "POST /graphs/import", files={"file": ("p.zip", bad)}), said
    assert api.items("/graphs") == [] and api.service.blobs() <= before


def test_a_packs_names_never_become_paths_or_ids(finished, api):
    run = finished[0].api.items("/runs", graph_id=finished[0].id)[0]["id"]
    odd = {name.replace(run, "../../x"): data for name, data in entries(finished[1]).items()}
    renaming = {"runs": "id", "acceptances": "run_id"}
    odd |= {
        f"tables/{name}.parquet": with_cells(id, lambda v: v.replace(run, "../../x"))
        for name, id in renaming.items()
    }
    before = api.service.blobs()
    graph = imported(api, changed(finished[1], odd | {"../../escaped": b"x"}))
    assert all(one["id"].isalnum() for one in api.items("/runs"))
    assert {file.relative_to(api.service.data).parts[:3] for file in api.service.blobs() - before} == {
        ("blobs", "graphs", graph)
    }


@pytest.mark.parametrize(
    "limit", [{"max_nodes": 100}, {"max_edges": 100}, {"max_unpacked_bytes": 200_000}], ids=str
)
def test_an_import_has_the_limits_of_an_upload(finished, tmp_path, limit):
    with Embedded(tmp_path, **limit) as service:
        said = service.client().refused(413, "POST /graphs/import", files={"file": finished[1]})
        assert f"LABELCOVER_{min(limit).upper()}" in said and service.blobs() == set()


def test_an_export_of_the_first_format_still_imports(api):
    project = Messages(api, id=imported(api, (FIXTURES / "stored/project-1.zip").read_bytes()))
    assert (project.finish["state"], len(project.rows()), project.errors()) == ("done", 299, 0)
