"""Work that is cut into shards: scoring a table, and encoding an upload."""

import gzip
import io
import threading

import numpy as np
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import sqlalchemy as sa

from labelcover.ingest.formats import content
from labelcover.ingest.formats.tables import parts
from labelcover.project import TASKS
from labelcover.project.intake import sharding
from labelcover.project.items import graphs, text_shards
from labelcover.project.items.tables import GraphRow
from labelcover.project.runs import scoring
from labelcover.project.upkeep import trash
from labelcover.project.upkeep.verify import verify
from labelcover.runtime.jobs.child import Crashed
from labelcover.runtime.jobs.runner import Runner
from labelcover.runtime.storage.tables import JobRow, ShardRow
from tests.embedded import Embedded
from tests.projects import Messages, message, table, topic
from tests.samples import ASYNC, path

NEW = range(1000, 1090)


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr(scoring, "MOST_ROWS", 20)
    monkeypatch.setitem(text_shards.LETTERS, "cpu", 1500)


def trained(api, **fields):
    project = Messages(api, table(range(60)), **fields)
    project.vote([f"m-{number}" for number in range(30)])
    return api.train(project.id, epochs=2)


def submitted(api, run, file, **fields):
    made = api.ok("POST /scorings", files={"nodes": file}, data={"run_id": run["id"], **fields})
    return f"/scorings/{made['id']}"


def scored(api, run, file, **fields):
    done = api.wait(at := submitted(api, run, file, **fields))
    assert done["status"] == "succeeded", done
    return pq.read_table(io.BytesIO(api.get(f"{at}/result").content)).to_pylist()


def parquet(text):
    pq.write_table(pyarrow.csv.read_csv(io.BytesIO(text.encode())), file := io.BytesIO(), row_group_size=40)
    return file.getvalue()


def test_a_scoring_gives_what_predict_gives_in_the_tables_order(any_api):
    api, run = any_api, trained(any_api)
    rows = scored(api, run, table(NEW), probabilities=True)
    items = [{"data": {"text": message(at), "channel": "web" if at % 2 else "phone"}} for at in NEW]
    asked = api.ok(f"POST /runs/{run['id']}/predict", json={"items": items})["items"]
    assert [(row["node"], row["label"]) for row in rows] == [(f"m-{at}", topic(f"-{at}")) for at in NEW]
    for row, one in zip(rows, asked, strict=True):
        assert row["confidence"] == pytest.approx(one["confidence"], abs=1e-5)
        assert {name: row[f"p({name})"] for name in run["classes"]} == pytest.approx(
            one["probabilities"], abs=1e-5
        )
    [listed] = api.items("/scorings", graph_id=run["graph_id"])
    assert (listed["rows"], listed["progress"]) == (90, 1)


def test_a_table_that_is_read_in_parts_gives_the_same(api, monkeypatch):
    run = trained(api)
    text = table(NEW) + 'm-0,"café\nsaid ""late, again""",web\nm-1,,\n' + table(NEW).partition("\n")[2]
    whole = scored(api, run, text)
    assert len(whole) == 182 and [*whole[0]] == ["node", "label", "confidence"]
    monkeypatch.setattr(content, "STREAMED_FROM", 600)
    monkeypatch.setattr(parts, "Streamed", lambda *given: content.Streamed(*given[:5], block_size=701))
    monkeypatch.setattr(parts, "BLOCKS", 1)
    monkeypatch.setattr(parts, "ROWS", 33)
    for file in (
        text,
        f"Export of May\n\n{text}".encode("utf-8-sig"),
        text.encode("utf-16"),
        gzip.compress(text.encode()),
    ):
        assert scored(api, run, file) == whole
    assert scored(api, run, text.encode("cp1252"), encoding="cp1252") == whole
    assert "line 92" in api.wait(submitted(api, run, text.encode("cp1252")))["error"]
    assert scored(api, run, parquet(table(NEW))) == whole[:90]
    assert [row["node"] for row in scored(api, run, text, id_column="none")] == [*map(str, range(182))]


def test_a_run_with_several_classes_to_a_row_gives_lists(api):
    project = Messages(api, table(range(60)))
    api.ok(f"PUT {project.at}/classes", json={"items": [], "multi_label": True})
    labels = [{"node": f"m-{at}", "labels": [topic(f"-{at}"), "any"]} for at in range(40)]
    api.ok(f"POST {project.at}/labels", json={"labels": labels})
    rows = scored(api, api.train(project.id, epochs=2), table(NEW))
    assert [row["labels"] for row in rows] == [sorted([topic(f"-{at}"), "any"]) for at in NEW]


def test_what_cannot_be_scored_says_why(api, other_api):
    rows = [f"{at},{at % 7}.5\n" for at in range(90)]
    graph = api.ok("POST /graphs", files={"nodes": "id,size\n" + "".join(rows)})["id"]
    api.label(graph, {at: "ab"[at % 7 > 3] for at in range(30)})
    run = api.train(graph, epochs=2)
    for file, code in [
        ("id,other\n1,2\n", "learnt_columns_missing"),
        ("id,size\n", "node_table_without_rows"),
        ("id,size\n" + "".join(rows) + "90,large\n" + "".join(rows), "item_cells_not_of_type"),
    ]:
        failed = api.wait(at := submitted(api, run, file))
        assert (failed["status"], failed["error_code"]["code"]) == ("failed", code)
        assert "large" in api.refused(409, f"GET {at}/result") or code != "item_cells_not_of_type"
    for line in (f"GET {at}", f"GET {at}/result", f"POST {at}/cancel", f"DELETE {at}"):
        other_api.refused(404, line)
    other_api.refused(404, "POST /scorings", files={"nodes": "size\n1\n"}, data={"run_id": run["id"]})
    api.label(bare := api.upload(path(5)), {0: "a", 4: "b"})
    sent = {"files": {"nodes": "size\n1\n"}, "data": {"run_id": api.train(bare, epochs=2)["id"]}}
    assert api.problem(409, "POST /scorings", **sent)["code"] == "run_reads_no_table"


@pytest.fixture
def own(tmp_path):
    with Embedded(tmp_path) as service:
        yield service.client()


def left(api, word):
    trash.empty(api.store)
    assert not [*verify(api.store)]
    return [file for file in api.service.blobs() if word in str(file) and file.suffix != ".crc32"]


def by_hand(api):
    """Take the service's queue over. Gives it, and a function that runs one group of jobs."""
    api.store.run_jobs = (groups := []).append
    return groups, Runner(api.store, TASKS, "test", threading.Event()).run_all


def test_only_a_lost_shard_is_done_again_and_other_jobs_get_their_turn(own, monkeypatch):
    api, run = own, trained(own)
    (groups, run_all), calls, columns = by_hand(api), [], scoring._columns

    def dies_once(*given):
        calls.append(len(given[1]))
        if len(calls) == 2:
            raise Crashed("process_crashed", reason="SIGKILL")
        return columns(*given)

    monkeypatch.setattr(scoring, "_columns", dies_once)
    at, progress = submitted(api, run, table(range(160))), []
    for _ in range(2):  # A worker may die after the commit, and before the queue hears of it.
        run_all(groups[0])
    del groups[0]
    while groups:
        assert len(groups) <= api.store.settings.job_slots + 1
        run_all(groups.pop(0))
        progress.append(api.ok(f"GET {at}")["progress"])
    assert calls == [20] * 9 and progress == sorted({*progress}) and progress[-1] == 1
    assert pq.read_table(io.BytesIO(api.get(f"{at}/result").content))["node"].to_pylist() == [
        f"m-{n}" for n in range(160)
    ]
    assert len(left(api, "scorings")) == 8


@pytest.mark.parametrize("end", ["POST {at}/cancel", "DELETE {at}", "DELETE /runs/{run}"])
def test_a_scoring_that_is_stopped_leaves_nothing_running(own, end):
    api, run = own, trained(own)
    groups, run_all = by_hand(api)
    at = submitted(api, run, table(range(160)))
    for _ in range(2):
        run_all(groups.pop(0))
    assert len(left(api, "scorings")) == 1 + 8 + 1
    api.ok(end.format(at=at, run=run["id"]))
    while groups:
        run_all(groups.pop(0))
    if "cancel" in end:
        assert api.ok(f"GET {at}")["status"] == "cancelled" and len(left(api, "scorings")) == 1
        api.ok(f"DELETE {at}")
    with api.store.session() as session:
        assert not session.scalars(sa.select(JobRow).where(JobRow.kind != "run")).all()
    assert left(api, "scorings") == []


def test_an_upload_that_shards_encode_is_the_same_graph(own, monkeypatch):
    pytest.importorskip("onnxruntime")
    api, counts, encode = own, [], sharding.encode
    monkeypatch.setattr(sharding, "encode", lambda *given: counts.append(len(given[1])) or encode(*given))
    fields = {"text_column": "text", "encoder": "default"}
    rows = [
        table(range(80)) + f"m-80,{message(1)},web\nm-81,,web\n",
        table(range(60, 150)).replace("m-8", "n-8"),
    ]
    plain = api.ok("POST /graphs", files={"nodes": rows[0]}, data=fields)["id"]
    api.ok(f"PATCH /graphs/{plain}", files={"nodes": rows[1]})
    cut = api.wait(
        api.post("/graphs", files={"nodes": rows[0]}, data=fields, headers=ASYNC).headers["Location"]
    )
    grown = api.patch(f"/graphs/{cut['graph_id']}", files={"nodes": rows[1]}, headers=ASYNC)
    assert api.wait(grown.headers["Location"])["added"] == 70
    assert sum(counts) == 151 and max(counts) < 30
    with api.store.work(api.ok("GET /me")["workspace"]) as work:
        one, other = (graphs.load(work, work.get(GraphRow, id).blob) for id in (plain, cut["graph_id"]))
        assert not work.session.scalars(sa.select(ShardRow)).all()
    assert np.allclose(one.features, other.features, atol=1e-6) and np.array_equal(one.indices, other.indices)
    assert left(api, "uploads") == []

    api.label(plain, {f"m-{at}": topic(f"-{at}") for at in range(30)})
    found = scored(api, api.train(plain, epochs=2), table(NEW))
    assert [row["label"] for row in found] == [topic(f"-{at}") for at in NEW]
