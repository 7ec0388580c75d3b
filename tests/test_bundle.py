"""A model that is saved here, and loaded elsewhere."""

import json
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import labelcover
from labelcover.cli import main
from labelcover.learning.members.forest import TREES, Forest
from tests.harness import clean_environment
from tests.projects import message, table, topic
from tests.samples import communities, csv_rows, path

pytest.importorskip("torch")

ELSEWHERE = """
import json, sys
import labelcover, pandas
for name in sys.argv[1:]:
    model = labelcover.load(name + ".zip")
    new, own = model.predict(pandas.DataFrame(json.load(open(name + ".json")))), model.predictions
    print(json.dumps([new.labels, new.probabilities.tolist(), own.nodes, own.labels]))
assert not {"torch", "flask", "sqlalchemy"} & {*sys.modules}
"""


def customers(count, seed):
    rng = np.random.default_rng(seed)
    months, plan = rng.integers(1, 40, count).astype(float), rng.choice(["monthly", "yearly", "free"], count)
    days = (np.datetime64("2024-01-01") + rng.integers(0, 500, count)).astype(str)
    frame = pd.DataFrame({"months": months, "plan": plan, "joined": days})
    churned = np.where((months < 15) ^ (plan == "free"), "yes", "no")
    return frame.assign(months=frame["months"].mask(rng.random(count) < 0.1)), churned


def as_served(api, run, items, classes):
    found = api.ok(f"POST /runs/{run}/predict", json={"items": items})["items"]
    return [one["label"] for one in found], [
        [one["probabilities"][name] for name in classes] for one in found
    ]


def test_a_bundle_gives_the_services_predictions_in_a_process_without_it(api, tmp_path):
    old, churned = customers(400, 0)
    cases = {
        "texts": (table(range(90)), {"text_column": "text"}, {f"m-{n}": topic(f"-{n}") for n in range(20)}),
        "table": (old.to_csv(index=False), {}, dict(enumerate(churned[:300]))),
    }
    new = {"texts": pd.DataFrame({"text": [*map(message, range(500, 520))]}), "table": customers(20, 1)[0]}
    served = []
    for name, (rows, fields, labels) in cases.items():
        graph = api.ok("POST /graphs", files={"nodes": rows}, data=fields)["id"]
        api.label(graph, labels)
        run = api.train(graph)
        (tmp_path / f"{name}.zip").write_bytes(api.get(f"/runs/{run['id']}/model?format=bundle").content)
        (tmp_path / f"{name}.json").write_text(text := new[name].to_json(orient="records"))
        own = api.items(f"/runs/{run['id']}/predictions", order="upload")
        items = [{"data": row} for row in json.loads(text)]
        served.append(
            [
                *as_served(api, run["id"], items, run["classes"]),
                [one["node"] for one in own],
                [one["label"] for one in own],
            ]
        )
    command = [sys.executable, "-c", ELSEWHERE, *cases]
    lines = subprocess.check_output(command, cwd=tmp_path, env=clean_environment(), text=True).splitlines()
    for (labels, chances, *own), theirs in zip(map(json.loads, lines), served, strict=True):
        assert [labels, *own] == [theirs[0], *theirs[2:]] and len({*labels}) > 1
        assert np.abs(np.subtract(chances, theirs[1])).max() < 1e-5
    with zipfile.ZipFile(tmp_path / "texts.zip") as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {"json", "parquet"}
        assert not any(name.startswith("graph/data") for name in archive.namelist())


def test_a_bundle_encodes_texts_as_the_service_does(api, tmp_path):
    pytest.importorskip("sentence_transformers")
    graph = api.ok(
        "POST /graphs", files={"nodes": table(range(30))}, data={"text_column": "text", "encoder": "default"}
    )["id"]
    api.label(graph, {f"m-{n}": topic(f"-{n}") for n in range(6)})
    run, texts = api.train(graph), ["Where is my package?", "I forgot how to sign in"]
    (tmp_path / "m.zip").write_bytes(api.get(f"/runs/{run['id']}/model?format=bundle").content)
    found = labelcover.load(tmp_path / "m.zip").predict(texts)
    labels, chances = as_served(api, run["id"], [{"text": text} for text in texts], run["classes"])
    assert found.labels == labels == ["delivery", "account"] and np.allclose(
        found.probabilities, chances, atol=1e-5
    )


def test_a_saved_model_keeps_the_callers_nodes_and_classes(tmp_path):
    edges, features = [(b, a) for a, b in path(12)], np.arange(24.0).reshape(12, 2)
    for labels, settings in [
        ({0: 5, 11: 7}, {}),
        ({0: [True], 11: [True, False]}, {}),
        ({0: "a", 11: "b"}, {"model": "gcn"}),
    ]:
        model = labelcover.train(edges, labels, features=features, epochs=2, **settings)
        model.save(tmp_path / "m.zip")
        labelcover.load(tmp_path / "m.zip").save(tmp_path / "again.zip")
        loaded = labelcover.load(str(tmp_path / "again.zip"))
        assert [*loaded.predictions.as_dict().items()] == [*model.predictions.as_dict().items()]
        new = {"features": [[1.0, 2.0]], "neighbours": [[0, 1]]}
        if settings:
            with pytest.raises(ValueError, match="Only the model `auto`"):
                loaded.predict(**new)
        else:
            assert np.array_equal(loaded.predict(**new).probabilities, model.predict(**new).probabilities)
    (tmp_path / "cut.zip").write_bytes((tmp_path / "m.zip").read_bytes()[:-40])
    with pytest.raises(ValueError, match="is no bundle, or is cut short"):
        labelcover.load(tmp_path / "cut.zip")


def test_trees_from_a_file_cannot_lead_outside_their_arrays():
    own, rows = np.arange(TREES + 2, dtype=np.uint32), np.zeros((1, 2), np.float32)
    sound = Forest(own * 0, np.full(len(own), np.inf, np.float32), own, np.ones((len(own), 1), np.float32))
    assert sound.votes(rows, np.ones((TREES, 1), bool)) == 1
    for change in [
        {"lefts": own + 1},
        {"lefts": own * 0},
        {"columns": own},
        {"thresholds": -sound.thresholds},
    ]:
        with pytest.raises(ValueError, match="trees"):
            replace(sound, **change).votes(rows, np.ones((TREES, 1), bool))


def command(*arguments, fails=False):
    done = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
    assert bool(done.exit_code) == fails, done.output
    return done.stderr if fails else done.stdout


def test_the_command_trains_on_a_table_and_predicts_another(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (old, churned), (new, truth) = customers(400, 0), customers(60, 1)
    old.assign(churned=[*churned[:300], *[""] * 100]).rename_axis("id").to_csv("old.csv")
    assert "2 classes, from 300 labels" in command(
        "train", "old.csv", "--label-column", "churned", "--save", "m.zip"
    )
    assert [row["node"] for row in csv_rows(command("predict", "m.zip"))] == [*map(str, range(400))]

    new.assign(id=[f"c{n}" for n in range(60)], note="=1+1").rename(columns=str.title).to_csv(
        "new.csv", sep=";", index=False
    )
    rows = csv_rows(command("predict", "m.zip", "new.csv"))
    assert [row["label"] for row in rows] == labelcover.load("m.zip").predict(new).labels and rows[0][
        "node"
    ] == "c0"
    assert np.mean(truth == [row["label"] for row in rows]) > 0.8
    new.drop(columns="plan").to_csv("less.csv", index=False)
    assert "lacks 'plan'" in command("predict", "m.zip", "less.csv", fails=True)
    assert "format=bundle" in command("predict", "new.csv", fails=True)
    assert "--label-column" in command("train", "old.csv", "--save", "m.zip", fails=True)
    assert "folder" in command(
        "train", "old.csv", "--label-column", "churned", "--save", "no/m.zip", fails=True
    )


def test_the_command_trains_on_a_graph_with_a_file_of_votes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files, truth = communities()
    for name, content in files.values():
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    (tmp_path / "votes.csv").write_text("node,label\n" + "".join(f"{v},{truth[v]}\n" for v in [*truth][::10]))
    command(
        "train",
        "edges.csv",
        "--nodes",
        "nodes.csv",
        "--features",
        "features.npy",
        "--labelled",
        "votes.csv",
        "--save",
        "m.zip",
    )
    assert (
        np.mean([row["label"] == truth[row["node"]] for row in csv_rows(command("predict", "m.zip"))]) > 0.9
    )
    np.save("new.npy", 2 * np.eye(3, 8))
    assert [row["label"] for row in csv_rows(command("predict", "m.zip", "--features", "new.npy"))] == [
        "billing",
        "bug",
        "other",
    ]
    assert "features" in command("predict", "m.zip", "nodes.csv", fails=True)
