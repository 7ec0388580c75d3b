"""From a table of texts and class names to predictions, with a real encoder."""

import contextlib
import importlib.util
import json
import subprocess
import sys

import numpy as np
import psutil
import pyarrow as pa
import pytest

import labelcover
from labelcover.features import encoder
from labelcover.features.encoding import encode
from labelcover.features.quantised import MODEL as QUANTISED
from labelcover.ingest.formats.source import Source
from labelcover.ingest.given import Upload
from labelcover.ingest.unseen import traits_of
from labelcover.ingest.upload import read_graph
from labelcover.runtime.errors import Refusal
from labelcover.runtime.settings import Settings
from tests.backends import free_port, lacking
from tests.harness import clean_environment, until
from tests.samples import ASYNC, ROOT, communities, csv_rows, path

MESSAGES = (ROOT / "examples/messages.csv").read_text()
TRUTH = {row["id"]: row["label"] for row in csv_rows((ROOT / "examples/messages-truth.csv").read_text())}
CLASSES = json.loads((ROOT / "examples/classes.json").read_text())
ENCODED = {"text_column": "text", "encoder": "default"}
FEW = "id,text\na,My parcel is late\nb,I forgot my password\nc,The courier never came\nd,I cannot log in\n"
NEW = [{"text": "Where is my package?"}, {"text": "I forgot my password"}]

pytestmark = pytest.mark.server


@pytest.fixture(autouse=True)
def _needs_the_extra():
    if not importlib.util.find_spec("sentence_transformers"):
        lacking("the `text` extra")


def predicted(api, run, items):
    return [one["label"] for one in api.ok(f"POST /runs/{run['id']}/predict", json={"items": items})["items"]]


def test_names_alone_train_a_run_that_predicts_new_texts_and_guide_picks(api):
    graph = api.ok("POST /graphs", files={"nodes": MESSAGES}, data=ENCODED)
    assert graph["read_as"]["neighbours"] == 5
    assert (len(graph["read_as"]["encoder"]["revision"]), graph["features"], graph["warnings"]) == (
        40,
        384,
        [],
    )
    assert "list the classes" in api.refused(422, "POST /train", json={"graph_id": graph["id"]})
    api.ok(f"PUT /graphs/{graph['id']}/classes", json=CLASSES)
    run = api.train(graph["id"])
    assert (
        np.mean([one["label"] == TRUTH[one["node"]] for one in api.items(f"/runs/{run['id']}/predictions")])
        > 0.7
    )
    assert predicted(api, run, NEW) == ["delivery", "account"]
    found = api.ok(
        "POST /recommend",
        json={"graph_id": graph["id"], "k": 5, "strategy": "find", "class": "returns", "with_data": True},
    )
    assert [TRUTH[pick["id"]] for pick in found["nodes"]].count("returns") >= 3 and found["nodes"][0]["data"][
        "text"
    ]
    bad = [{"text": "fine"}, {"text": " "}, {"features": [1, 2]}, {"text": "x", "neighbours": ["nobody"]}]
    rejected = api.post(f"/runs/{run['id']}/predict", json={"items": bad}).json()["rejected"]
    assert [
        (row["place"], cause in row["reason"])
        for row, cause in zip(rejected, ("empty", "384", "nobody"), strict=True)
    ] == [(f"items[{at}]", True) for at in (1, 2, 3)]


def test_a_tf_idf_graph_says_so_predicts_and_can_be_encoded_and_grown(api):
    graph = api.ok("POST /graphs", files={"nodes": FEW}, data={"text_column": "text", "neighbours": 1})
    assert "set `encoder`" in graph["warnings"][0]
    api.label(graph["id"], {"a": "delivery", "b": "account"})
    run = api.train(graph["id"])
    at = f"PATCH /graphs/{graph['id']}"
    assert api.ok(at, files={"encoder": (None, "default")})["read_as"]["encoder"]["texts"] == 4
    grown = api.ok(at, files={"nodes": f"id,text\ne,My parcel is late\nf,\ng,{'very ' * 400}\n"})
    assert grown["read_as"]["encoder"].items() >= {"texts": 2, "truncated": 0}.items()
    assert "'f' (row 6)" in " ".join(grown["warnings"])
    assert [one["data"] for one in api.items(f"/graphs/{graph['id']}/nodes", node="f")] == [{}]
    assert [one["id"] for one in api.items(f"/graphs/{graph['id']}/nodes", node="d")[0]["neighbours"]] == [
        "b"
    ]
    assert predicted(api, run, [{"text": "password"}, {"text": "late parcel"}]) == ["account", "delivery"]


def test_texts_beside_edges_and_features(api):
    files = {
        "file": "source,target\na,c\nb,d\n",
        "nodes": FEW,
        "features": "id,price\na,1\nb,9e6\nc,9e6\nd,1\n",
    }
    graph = api.ok("POST /graphs", files=files, data=ENCODED)
    assert (graph["edges"], graph["features"]) == (2, 385)
    api.label(graph["id"], {"a": "delivery", "b": "account"})
    run = api.train(graph["id"])
    assert predicted(
        api, run, [NEW[0] | {"features": [5e6], "neighbours": ["c"]}, NEW[1] | {"features": [5e6]}]
    ) == ["delivery", "account"]
    assert "need them too" in api.refused(
        422, f"PATCH /graphs/{graph['id']}", files={"nodes": "id,text\ne,Hello\n"}
    )


def test_feature_rows_and_neighbours_are_predicted_or_the_run_says_why_not(api):
    files, truth = communities()
    for sent, items in (
        (files, [{"features": row} for row in (2 * np.eye(3, 8)).tolist()]),
        ({"file": files["file"]}, [{"neighbours": [v, v + 1, v + 2]} for v in (0, 60, 120)]),
    ):
        graph = api.ok("POST /graphs", files=sent)["id"]
        api.label(graph, {node: truth[node] for node in map(str, range(0, 180, 9))})
        run = api.train(graph)
        assert predicted(api, run, items) == ["billing", "bug", "other"]
        assert "not made from texts" in api.refused(
            422, f"POST /runs/{run['id']}/predict", json={"items": NEW}
        )
    gcn = api.train(graph, model="gcn", epochs=1)["id"]
    assert "new run of `auto`" in api.refused(409, f"POST /runs/{gcn}/predict", json={"items": items})


def test_a_bad_encoder_is_named_and_stores_nothing(api):
    for headers in ({}, ASYNC):
        sent = {"files": {"nodes": FEW}, "headers": headers}
        assert "Did you mean 'default'" in api.refused(
            422, "POST /graphs", data=ENCODED | {"encoder": "defualt"}, **sent
        )
        assert "`text_column`" in api.refused(422, "POST /graphs", data={"encoder": "default"}, **sent)
    assert api.items("/graphs") == api.items("/uploads") == []


def test_an_upload_as_a_job_succeeds_fails_and_grows(any_api):
    api = any_api
    done = api.wait(api.post("/graphs", json={"edges": path(3)}, headers=ASYNC).headers["Location"])
    at = f"/graphs/{done['graph_id']}"
    api.wait(api.patch(at, files={"file": "source,target\n2,x\n"}, headers=ASYNC).headers["Location"])
    failed = api.wait(api.patch(at, files={"features": "id,a\n0,1\n"}, headers=ASYNC).headers["Location"])
    assert (failed["status"], "Every node needs features" in failed["error"]) == ("failed", True)
    assert api.ok(f"GET {at}").items() >= {"version": 2, "nodes": 4}.items()


@pytest.mark.slow
def test_an_upload_shows_progress_survives_kill_9_and_can_be_cancelled(api, server):
    sent = {"files": {"nodes": MESSAGES}, "data": ENCODED, "headers": ASYNC}
    upload = api.post("/graphs", **sent).headers["Location"]
    until(lambda: 0 < api.ok(f"GET {upload}")["progress"] < 1, pause=0.02)
    for process in [server.part("labelcover.worker"), *server.children_of("labelcover.worker")]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    cancelled = api.post("/graphs", **sent).headers["Location"]
    assert api.ok(f"POST {cancelled}/cancel")["status"] == "cancelled"
    graph = api.wait(upload)["graph_id"]
    assert [(one["id"], one["nodes"]) for one in api.items("/graphs")] == [(graph, len(TRUTH))]
    until(lambda: not [blob for blob in server.blobs() if "/blobs/uploads/" in str(blob)])


def test_a_batch_takes_tables_of_texts(api):
    batch = api.ok(
        "POST /batches", files={"files": ("few.csv", FEW)}, data=ENCODED | {"k": 2, "neighbours": 1}
    )
    assert api.wait(f"/batches/{batch['id']}")["done"] == 1
    assert {row["id"] in "ac" for row in csv_rows(api.ok(f"GET /batches/{batch['id']}/results"))} == {
        True,
        False,
    }


def test_the_library_and_the_command_line_take_an_encoder(tmp_path):
    from click.testing import CliRunner

    from labelcover.cli import main

    texts = [row["text"] for row in csv_rows(MESSAGES)][:60]
    picks = labelcover.recommend(None, k=4, strategy="soft_cover", texts=texts, encoder="default").ids
    (tmp_path / "t.csv").write_text(
        "id,text\n" + "".join(f'{at},"{text}"\n' for at, text in enumerate(texts))
    )
    flags = (
        f"recommend --nodes {tmp_path}/t.csv --text-column text --encoder default -k 4 --strategy soft_cover"
    )
    assert [row["id"] for row in csv_rows(CliRunner().invoke(main, flags).stdout)] == picks


@pytest.mark.slow
def test_our_batches_give_the_librarys_own_vectors_from_the_hub_or_a_folder(tmp_path):
    from sentence_transformers import SentenceTransformer

    texts = [row["text"] for row in csv_rows(MESSAGES)][:80] * 2 + ["long " * 3000, ""]
    plain = SentenceTransformer(encoder.BUILT_IN["default"], device="cpu")
    plain.save(str(tmp_path))
    settings = Settings(encoders=f"own={tmp_path}")
    own = encoder.resolve("own", settings)
    for one in (encoder.resolve(encoder.BUILT_IN["default"], settings), own):
        # The library reads only the beginning of a long text.
        vectors, is_cut = encode(one._replace(in_pieces=False), pa.array(texts), settings)
        assert np.allclose(vectors[:-1], plain.encode(texts[:-1], normalize_embeddings=True), atol=1e-4)
        assert (np.flatnonzero(is_cut).tolist(), vectors[-1].any()) == ([160], False)
    with pytest.raises(Refusal, match="no longer the one"):
        encode(own._replace(revision="earlier"), pa.array(texts), settings)
    quantised = encoder.resolve("default", settings, encoder.Encoder("default", QUANTISED, ""))
    near = encode(quantised._replace(in_pieces=False), pa.array(texts), settings)[0]
    assert (near * vectors).sum(axis=1)[:-1].min() > 0.95 and not near[-1].any()


def test_a_missing_extra_and_a_failed_download_name_the_remedy(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text(FEW)
    nowhere = {
        "HF_HOME": str(tmp_path),
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
        "HF_HUB_OFFLINE": "1",
    }
    flags = "-m labelcover recommend --nodes t.csv --text-column text --encoder default -k 1"
    done = subprocess.run(
        [sys.executable, *flags.split()],
        cwd=tmp_path,
        env=clean_environment() | nowhere,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "LABELCOVER_ENCODERS" in done.stderr) == (1, True)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(Refusal, match="`text` extra"):
        encoder.resolve("default", Settings())


def test_texts_that_the_encoder_cannot_tell_apart_are_named(api):
    table = FEW + "e,my parcel is LATE\nf,พัสดุมาช้ามาก\ng,ขอคืนเงินค่าบริการ\nh,My parcel is late\ni,\nj, \n"
    warnings = api.ok("POST /graphs", files={"nodes": table}, data=ENCODED)["warning_codes"]
    assert [one["values"]["ids"] for one in warnings if one["code"] == "texts_not_told_apart"] == [["f", "g"]]


def test_words_stand_beside_the_encoder_and_link_the_texts_that_it_cannot_read(tmp_path):
    thai = ["พัสดุมาช้ามาก", "ขอคืนเงินค่าบริการ", "พัสดุมาช้าอีกแล้ว", "ขอคืนเงินทั้งหมด"]
    (tmp_path / "t.csv").write_text(FEW + "".join(f"t{at},{text}\n" for at, text in enumerate(thai)))
    made = read_graph(Upload(nodes=Source(tmp_path / "t.csv", "t.csv"), neighbours=1, **ENCODED), Settings())
    graph = made.graph
    edges = set(zip(*map(graph.names, graph.edges()), strict=True))
    assert {edge for edge in edges if edge[1][0] == "t"} == {("t0", "t2"), ("t1", "t3")}
    new = traits_of(graph, made.recipe, 1, ["My parcel is late"], None, None, Settings())
    assert np.allclose(new.words.toarray(), graph.words[:1].toarray()) and new.words.nnz == 4


def test_several_text_columns_are_encoded_as_one_beside_other_columns(api):
    table = "id,subject,body,days\na,Parcel,It is late,9\nb,Password,I forgot it,1\n"
    table += "c,Courier,,7\nd,,I cannot log in,2\n"
    fields = {"feature_columns": "subject,body,days", "encoder": "default", "neighbours": 1}
    graph = api.ok("POST /graphs", files={"nodes": table}, data=fields)
    assert (graph["features"], graph["edges"]) == (385, 2)
    grown = api.ok(f"PATCH /graphs/{graph['id']}", files={"nodes": table + "e,Parcel,It is lost,\n"})
    assert (grown["read_as"]["encoder"]["texts"], grown["unchanged"]) == (1, 4)
    api.label(graph["id"], {"a": "delivery", "b": "account"})
    items = [{"data": {"body": one["text"]}} for one in NEW]
    assert predicted(api, api.train(graph["id"]), items) == ["delivery", "account"]
