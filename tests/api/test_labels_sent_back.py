"""Each download, sent back as labels, comes in as what it is."""

import io
import json

import pandas as pd
import pytest

from tests.samples import csv_rows, path

CLASSES = ["delivery", "billing", "n/a"]
WORDS = ["parcel courier late", "invoice charge card", "login password reset"]
TABLE = pd.DataFrame(
    {
        "id": [f"t{at}" for at in range(12)],
        "text": [f"{WORDS[at % 3]} {at}" for at in range(12)],
        "status": "open",
        "source": "mail",
        "annotator": "none",
        "decision": "rejected",
        "mass": 2e30,
        "day": pd.Timestamp("2030-01-02"),
    }
).to_parquet()


class Project:
    def __init__(self, api, several=False, trained=True):
        self.api = api
        self.id = api.ok("POST /graphs", files={"nodes": TABLE}, data={"text_column": "text"})["id"]
        self.at = f"/graphs/{self.id}"
        api.ok(f"PUT {self.at}/classes", json={"multi_label": several})
        if trained:
            pytest.importorskip("torch")
            api.label(self.id, {f"t{at}": CLASSES[at % 3] for at in range(6)}, annotator="ann")
            self.run = api.train(self.id)["id"]

    def download(self, kind):
        return self.api.get(f"{self.at}/dataset?format={kind}").content

    def send(self, file, **fields):
        return self.api.post(f"{self.at}/labels", files={"file": file}, data=fields).json()

    def edited(self, **cells):
        """The data set as CSV, where each of these nodes has other cells."""
        rows = csv_rows(self.api.ok(f"GET {self.at}/dataset?format=csv"))
        return pd.DataFrame([row | cells.get(row["node"], {}) for row in rows]).to_csv(index=False)

    @property
    def votes(self):
        return {item["node"]: item["votes"] for item in self.api.items(f"{self.at}/labels")}

    @property
    def labels(self):
        return {item["node"]: item["label"] for item in self.api.items(f"{self.at}/labels")}


def counts(answer):
    return answer["added"], answer["changed"], answer["unchanged"]


def codes(answer):
    return [row["code"] for row in answer["rejected"]]


@pytest.mark.parametrize("several", [False, True])
def test_the_data_set_changes_nothing_and_gives_another_project_only_peoples_labels(api, several):
    project = Project(api, several)
    before = project.votes
    for file in map(project.download, ("csv", "jsonl", "json", "parquet", "xlsx")):
        answer = project.send(file)
        assert counts(answer) == (0, 0, 6)
        assert [one["code"] for one in answer["warning_codes"]] == ["predictions_left_out"]
        copy = Project(api, several, trained=False)
        copy.send(file, annotator="ann")
        assert project.votes == copy.votes == before


def test_corrections_in_the_data_set_are_refused_until_they_are_owned(api):
    project = Project(api)
    before, file = project.labels, project.edited(t0={"label": "billing"}, t6={"label": "refund"})
    api.label(project.id, {"t7": "delivery", "t10": "delivery"}, annotator="bo")
    api.train(project.id)
    before |= {"t7": "delivery", "t10": "delivery"}
    assert (codes(project.send(file)), project.labels) == (["dataset_label_differs"] * 2, before)
    assert counts(project.send(file, corrections="true", annotator="lead")) == (2, 0, 5)
    assert project.labels == before | {"t0": "billing", "t6": "refund"}
    assert counts(project.send(file, corrections="true", annotator="lead")) == (0, 0, 7)


def test_an_old_data_set_undoes_no_later_vote_and_an_unknown_models_labels_stay_predictions(api):
    project = Project(api)
    old = project.download("csv")
    api.label(project.id, {"t0": "billing"}, annotator="ann")
    assert codes(project.send(old)) == ["dataset_label_differs"]
    other = project.edited(t6={"label": "refund", "confidence": "0.123"})
    assert codes(project.send(other, corrections="true")) == ["prediction_unknown"]
    assert (project.labels["t0"], "t6" in project.labels) == ("billing", False)
    assert counts(project.send(project.edited(t6={"label": "refund", "source": "vote"}))) == (1, 0, 6)


def test_a_data_set_neither_retracts_a_vote_nor_brings_one_back(api):
    project = Project(api, trained=False)
    api.label(project.id, {"t0": "a"}, annotator="ann")
    old = project.download("csv")
    assert codes(project.send(project.edited(t0={"label": ""}))) == ["emptied_dataset_label"]
    api.ok(f"DELETE {project.at}/labels?annotator=ann")
    assert (codes(project.send(old)), project.labels) == (["dataset_label_unsettled"], {})
    assert counts(project.send(old, corrections="true")) == (1, 0, 0)


def test_a_data_set_is_a_sheet_to_fill_in(api):
    project = Project(api, trained=False)
    project.send(project.edited(t1={"label": "bug"}, t2={"label": "?"}))
    assert project.labels == {"t1": "bug"}


@pytest.mark.parametrize("several", [False, True])
def test_predictions_come_back_only_as_guesses(api, several):
    project = Project(api, several)
    route = f"/runs/{project.run}/predictions"
    field = "labels" if several else "label"
    said = {one["node"]: (one[field], pytest.approx(one["confidence"], abs=1e-5)) for one in api.items(route)}
    files = [api.get(f"{route}?format={kind}").content for kind in ("csv", "json")]
    assert [project.send(file)["code"] for file in files] == ["predictions_as_votes"] * 2
    for file, count in zip([*files, project.download("csv")], [12, 12, 6], strict=True):
        copy = Project(api, several, trained=False)
        assert copy.send(file, source="model")["added"] == count
        for node, [vote] in copy.votes.items():
            assert (vote["source"], vote[field], vote["confidence"]) == ("model", *said[node])


def test_a_page_of_labels_is_its_votes(api):
    project, copy = (Project(api, trained=False) for _ in range(2))
    api.label(project.id, {"t0": "a", "t1": "n/a"}, annotator="ann", holdout=True)
    api.label(project.id, {"t0": "b"}, annotator="lead", final=True)
    api.label(project.id, {"t2": "b"}, source="model", confidence=0.5)
    page = json.dumps(api.ok(f"GET {project.at}/labels"))
    assert (counts(project.send(page)), counts(copy.send(page))) == ((0, 0, 4), (4, 0, 0))
    assert copy.votes == project.votes


def test_downloads_that_hold_no_votes_are_refused_by_name(api):
    graph = api.upload(path(3))
    api.label(graph, {0: "a"})
    picks = api.ok("POST /recommend", json={"graph_id": graph, "k": 1})["id"]
    batch = api.ok("POST /batches", files={"files": "source,target\n0,1\n"}, data={"k": 1})["id"]
    api.wait(f"/batches/{batch}")
    for route, code in {
        f"/graphs/{graph}/labels/history": "history_as_votes",
        f"/graphs/{graph}/labels/history?format=csv": "history_as_votes",
        f"/batches/{batch}/results": "batch_as_votes",
        f"/recommendations/{picks}?format=label-studio": "tasks_as_votes",
        f"/recommendations/{picks}?format=csv": "vote_columns_unknown",
        f"/recommendations/{picks}": "vote_columns_unknown",
    }.items():
        files = {"file": api.get(route).content}
        assert api.problem(422, f"POST /graphs/{graph}/labels", files=files)["code"] == code


def test_downloads_that_pandas_has_saved_again_change_nothing(api):
    project = Project(api, trained=False)
    api.label(project.id, {"t0": "1", "t1": "2"}, annotator="ann")
    api.label(project.id, {"t2": None}, status="skipped", annotator="ann")
    for route, count in (("labels", 3), ("dataset", 2)):
        file = pd.read_csv(io.StringIO(api.ok(f"GET {project.at}/{route}?format=csv"))).to_csv()
        assert ",2.0," in file
        assert counts(project.send(file)) == (0, 0, count)


def test_files_from_before_a_text_was_replaced_give_the_new_one_no_label(api):
    project = Project(api, trained=False)
    api.label(project.id, {"t0": "a"}, annotator="ann")
    dataset = project.edited(t1={"label": "b"})
    api.ok(f"PATCH {project.at}", files={"nodes": f"id,text\nt0,{WORDS[0]} 0 again\n"})
    assert counts(project.send(dataset)) == (1, 0, 0)
    assert counts(project.send(f"id,text,label\nt0,{WORDS[0]} 0,a\n", annotator="bo")) == (1, 0, 0)
    assert project.labels == {"t0": None, "t1": "b"}
    assert [(v["annotator"], v["outdated"]) for v in project.votes["t0"]] == [("ann", True), ("bo", True)]


def test_a_file_names_a_person_as_the_project_does(api):
    project = Project(api, trained=False)
    api.label(project.id, {"t0": "a"}, annotator="ann")
    for file in ("id,label,annotator\nt0,a,Ann\n", '[{"node": "t0", "label": "a", "annotator": "Ann "}]'):
        assert counts(project.send(file)) == (0, 0, 1)
