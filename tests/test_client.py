"""labelcover.Client, against a real service."""

import subprocess
import sys
from types import SimpleNamespace

import httpx
import numpy as np
import pandas as pd
import pytest

import labelcover
from tests.projects import message, topic
from tests.samples import path

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def client(api, server):
    with labelcover.Client(server.url, api.key, trust_env=False) as made:
        yield made


def messages(numbers):
    frame = pd.DataFrame({"text": [*map(message, numbers)], "mixed": [1, "a"] * (len(numbers) // 2)}, numbers)
    return frame, pd.Series([topic(f"-{number}") for number in numbers], numbers)


def test_the_client_loads_no_numerical_stack():
    script = "import sys, labelcover; labelcover.Client(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "httpx" in loaded and not {*loaded} & {
        "numpy",
        "pandas",
        "pyarrow",
        "scipy",
        "numba",
        "sqlalchemy",
    }


def test_frames_go_in_and_come_out_under_their_own_index(client, tmp_path):
    pytest.importorskip("torch")
    frame, truth = messages(range(60))
    with pytest.warns(UserWarning, match="TF-IDF"):
        project = client.upload(frame, text_column="text", hidden_columns=["mixed"])
    project.set_classes({"billing": "Money", "delivery": "", "account": ""}, closed=True)
    picks = project.recommend(12, strategy="soft_cover")
    assert picks["text"].equals(frame["text"][picks.index])
    assert project.label(truth[picks.index].reindex(frame.index), "ann")["added"] == 12
    items = project.next("ann", 3)
    assert [*items.columns] == ["text"] and project.skip(items, "ann")["added"] == 3
    project.undo(items.index[0], "ann")
    assert set(project.labels(status="skipped").index) == set(items.index[1:])
    with pytest.raises(TypeError, match="a dict or a Series"):
        project.label(truth.to_frame(), "ann")
    assert project.labels(status="labelled")["label"].to_dict() == truth[picks.index].to_dict()

    with pytest.raises(ValueError, match="would replace"):
        project.add(messages(range(80, 82))[0].reset_index(drop=True))
    assert project.add(messages(range(60, 70))[0])["added"] == 10
    run, (new, answers) = project.train(), messages(range(100, 110))
    assert run.predictions(limit=9)["label"].to_dict() == messages(range(70))[1].to_dict()
    assert run.predict(new)["label"].to_dict() == answers.to_dict()
    run.score(new, scored := tmp_path / "scored.parquet")
    assert pd.read_parquet(scored).set_index("node")["label"].to_dict() == answers.rename(str).to_dict()
    scored.unlink()
    run.save(tmp_path / "model.zip")
    assert labelcover.load(tmp_path / "model.zip").predict(new["text"]).labels == [
        *run.predict([*new["text"]])["label"]
    ]

    assert {*truth.reindex(project.search("parcel").index).dropna()} == {"delivery"}
    assert len(project.search(similar_to=4, limit=3)["similarity"]) == 3
    project.erase([0, 1])
    project.label({5: "account"}, "..")
    project.erase_annotator("..", votes=True)
    assert [one["type"] for one in project.events()].count("erasure") == 2
    project.export(tmp_path / "project.zip")
    copy = client.import_project(tmp_path / "project.zip", "copy", id_type=int)
    assert copy.dataset().equals(project.dataset()) and [*copy.dataset().index] == [*range(2, 70)]
    project.delete()
    assert [one["name"] for one in client.pages("/graphs", limit=1)] == ["copy"]
    assert sorted(file.name for file in tmp_path.iterdir()) == ["model.zip", "project.zip"]


def test_edges_features_and_files_upload_too(client, tmp_path):
    edges = pd.DataFrame(path(5), columns=["source", "target"])
    project = client.upload(pd.DataFrame(index=range(5)), edges=edges, features=np.eye(5))
    assert ([*project.recommend(1).index], project.describe()["features"]) == ([2], 5)
    edges.to_csv(tmp_path / "edges.csv", index=False)
    assert [*client.upload(edges=tmp_path / "edges.csv").recommend(g=1).index] == ["2"]


def test_refusals_and_failed_jobs_say_why(client, tmp_path):
    with pytest.raises(labelcover.ServiceError, match="no graph 'a'") as refused:
        client.project("a").export(tmp_path / "project.zip")
    assert (refused.value.status, refused.value.code, [*tmp_path.iterdir()]) == (404, "not_found", [])
    with pytest.raises(labelcover.ServiceError, match="nothing") as failed:
        client.upload(messages(range(4))[0], text_column="nothing")
    assert failed.value.status is None and failed.value.code


class Flaky(httpx.HTTPTransport):
    """Each request is turned away once, then carried out with its answer lost, and then answered."""

    tries = 0

    def handle_request(self, request):
        self.tries += 1
        if self.tries % 3 == 1:
            return httpx.Response(503, headers={"Retry-After": "7"}, text="<html>")
        response = super().handle_request(request)
        if self.tries % 3 == 2:
            response.close()
            raise httpx.ReadError("lost")
        return response


def test_a_request_whose_answer_is_lost_is_carried_out_once(api, server, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("labelcover.client.connection.time", SimpleNamespace(sleep=(pauses := []).append))
    client = labelcover.Client(server.url, api.key, transport=Flaky(), trust_env=False, progress=True)
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\n")
    project = client.upload(edges=tmp_path / "edges.csv")
    assert project.label({"a": "x"})["added"] == 1 and len(api.items("/graphs")) == 1
    project.erase("c")
    assert [*project.dataset().index] == ["a", "b"]
    project.delete()
    assert api.items("/graphs") == [] and {*pauses[::2]} == {7} and "Reading" in capsys.readouterr().err
    with pytest.raises(labelcover.ServiceError, match="503 Service Unavailable"):
        labelcover.Client(server.url, api.key, transport=Flaky(), trust_env=False, retries=0).request(
            "GET", "/me"
        )


def test_frames_as_pandas_leaves_them(client):
    frame = messages(range(20))[0].assign(
        key=[f"k{at}" for at in range(20)], good=[True, False] + [None] * 18
    )
    project = client.upload(frame[:12], text_column="text", id_column="key", label_column="good")
    assert (project.add(frame[10:])["added"], project.describe()["nodes"]) == (8, 20)
    project.label({"k2": np.True_, "k3": pd.NA, "k4": np.float32("nan")}, "ann")
    assert project.labels()["label"].to_dict() == {"k0": "true", "k1": "false", "k2": "true"}

    project = client.upload(frame, text_column="text")
    with pytest.raises(ValueError, match="would replace"):
        project.add(messages(range(50, 54))[0].reset_index(drop=True)[1:])
    project.erase(np.int64(3))
    assert project.describe()["nodes"] == 19
    with pytest.raises(ValueError, match="several levels"):
        client.upload(frame.set_index(["key", "mixed"]))
    people = pd.DataFrame({"age": [3, 4]}, pd.Index([1, 2], name="user"))
    project = client.upload(people, edges=pd.DataFrame({"user": [1, 2], "item": "a"}), two_mode=True)
    assert [*project.dataset().index] == ["user:1", "user:2"]


def test_times_are_predicted_as_they_were_uploaded(client, tmp_path):
    pytest.importorskip("torch")
    hours = pd.to_timedelta(np.random.default_rng(0).integers(0, 20_000, 60), "h")
    frame = pd.DataFrame({"at": pd.Timestamp("2020-01-01", tz="Asia/Tokyo") + hours, "took": hours[::-1]})
    project = client.upload(frame)
    project.label((frame["at"].dt.hour > 11)[:40])
    run = project.train()
    run.save(file := tmp_path / "model.zip")
    assert np.allclose(
        run.predict(frame)["confidence"], labelcover.load(file).predict(frame).confidence, atol=1e-4
    )
