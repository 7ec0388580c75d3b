"""Replays of what a real Label Studio 1.23 sent and exported."""

import copy
import importlib.util
import json

import pandas as pd
import pytest

from labelcover.ingest.formats.votes.label_config import read_config
from tests.samples import FIXTURES

CAPTURES = FIXTURES / "label-studio"
TEXTS = {
    "n42": "I was charged twice",
    "007": "App crashes on start",
    "n3": "Refund page shows an error",
    "n19": "asdf ???",
    "12": 'Where is my invoice, "March"?',
    "n8": "Do you have a café?",
}
FULL = {"n42": "billing", "007": "bug", "n3": "conflict", "n19": "skipped", "12": "billing"}

needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the `train` extra")


def captured(name):
    return json.loads((CAPTURES / f"{name}.json").read_text(encoding="utf-8"))


class Project:
    def __init__(self, api):
        self.api = api
        table = pd.DataFrame({"id": [*TEXTS], "text": TEXTS.values(), "team": "red"}).to_csv(index=False)
        files = {"file": ("e.csv", "source,target\nn42,12\n007,n3\nn3,n8\n"), "nodes": ("n.csv", table)}
        self.graph = api.ok("POST /graphs", files=files)["id"]

    def send(self, route, body):
        body = captured(body)["body"] if isinstance(body, str) else body
        return self.api.ok(f"POST /graphs/{self.graph}/label-studio/{route}", json=body)

    def upload(self, name, content=None, **fields):
        files = {"file": (name, json.dumps(content) if content else (CAPTURES / name).read_bytes())}
        return self.api.ok(f"POST /graphs/{self.graph}/labels", files=files, data=fields)

    @property
    def labels(self):
        items = self.api.items(f"/graphs/{self.graph}/labels")
        return {item["node"]: item["label"] or item["status"] for item in items}


@pytest.fixture
def project(api):
    return Project(api)


@pytest.mark.parametrize(
    "name", ["export.json", "export-all-tasks.json", "export-min.json", "export.csv", "export-all-tasks.csv"]
)
def test_exports_upload_untouched(project, name):
    keeps_skips = name in ("export.json", "export-all-tasks.json")
    assert project.upload(name)["warnings"] == []
    assert project.labels == {
        node: label for node, label in FULL.items() if keeps_skips or label != "skipped"
    }
    assert project.upload("export.json")["added"] == (0 if keeps_skips else 2)


@pytest.mark.parametrize("name", ["export-multi.json", "export-multi-min.json", "export-multi.csv"])
def test_several_choices_are_a_bad_row(project, name):
    files = {"file": (name, (CAPTURES / name).read_bytes())}
    assert "'n3' has several choices" in project.api.refused(
        422, f"POST /graphs/{project.graph}/labels", files=files
    )
    project.upload(name, partial="true")
    assert project.labels == {"n42": "billing", "007": "not-a-class"}


def test_webhooks_store_correct_and_retract_votes(any_api):
    project = Project(any_api)
    for name in ["created", "updated", "created-second-annotator", "skipped", "skipped-with-choice"]:
        project.send("webhook", f"webhook-annotation-{name}")
    for name in ["webhook-annotations-created-from-predictions", "ml-webhook-tasks-created"]:
        project.send("webhook", name)
    assert project.send("webhook?from=studio", {"action": "SOMETHING_NEW"}) == {"status": "ok"}
    assert project.labels == {"n42": "billing", "007": "bug", "n3": "bug", "n19": "skipped", "12": "skipped"}

    project.send("webhook", captured("webhook-annotations-deleted")["body"] | {"annotations": [{"id": 41}]})
    project.send("webhook", captured("webhook-tasks-deleted")["body"] | {"tasks": [{"id": 54}, {"id": 56}]})
    assert project.labels == {"n3": "bug", "12": "skipped"}
    project.upload("export.json")
    assert project.labels == {node: FULL[node] for node in ("n3", "12")}


def test_an_older_export_does_not_undo_a_correction(project):
    event = captured("webhook-annotation-created")["body"]
    event["annotation"]["updated_at"] = "2027-01-01T00:00:00Z"
    event["annotation"]["result"][0]["value"]["choices"] = ["other"]
    project.send("webhook", event)
    project.upload("export.json")
    assert project.labels == FULL | {"n42": "other"}


def test_an_export_does_not_undo_a_retraction_and_our_own_export_adds_nothing(project):
    project.upload("export.json")
    project.api.ok(f"DELETE /graphs/{project.graph}/labels?node=n3&annotator=3")
    project.upload("export.json")
    assert project.labels == FULL | {"n3": "billing"}
    ours = {"file": project.api.ok(f"GET /graphs/{project.graph}/labels?format=csv")}
    assert project.api.ok(f"POST /graphs/{project.graph}/labels", files=ours)["added"] == 0


@pytest.mark.parametrize("name", ["export.json", "export-min.json", "export.csv"])
def test_reading_the_wrong_tag_is_refused(project, name):
    options = {"files": {"file": (CAPTURES / name).read_bytes()}, "data": {"label_column": "topic"}}
    assert "no choice under 'topic'" in project.api.refused(
        422, f"POST /graphs/{project.graph}/labels", **options
    )


def choice(tag, *names):
    return {"type": "choices", "from_name": tag, "to_name": "text", "value": {"choices": names}}


def taxonomy(*paths):
    return {"type": "taxonomy", "from_name": "label", "to_name": "text", "value": {"taxonomy": paths}}


def annotated(*results, tags=""):
    event = captured("webhook-annotation-created")["body"]
    event["annotation"]["result"], event["project"]["label_config"] = results, f"<View>{tags}</View>"
    return event


def exported(event):
    return [event["task"] | {"annotations": [event["annotation"]]}]


def offering(tag, *names):
    options = "".join(f'<Choice value="{name}"/>' for name in names)
    return f'<Choices name="{tag}" toName="text">{options}</Choices>'


@pytest.mark.parametrize(("tag", "listed"), [("label", []), ("topic", ["billing", "bug"])])
@pytest.mark.parametrize("several", [False, True])
def test_of_two_tags_only_that_of_the_classes_is_read(api, tag, listed, several):
    tags = offering("mood", "glad", "cross") + offering(tag, "billing", "bug")
    both = annotated(choice("mood", "cross"), choice(tag, "billing"), tags=tags)
    flat = both["task"]["data"] | {"id": 53, "annotation_id": 41, "mood": "cross", tag: "billing"}
    for way in ("webhook", exported(both), [flat]):
        project = Project(api)
        classes = {"items": [{"name": name} for name in listed], "multi_label": several}
        api.ok(f"PUT /graphs/{project.graph}/classes", json=classes)
        project.send("webhook", both) if way == "webhook" else project.upload("export.json", way)
        [item] = api.items(f"/graphs/{project.graph}/labels")
        assert item.get("labels", [item["label"]]) == ["billing"]
    assert read_config(both["project"]["label_config"], lambda: listed).from_name == tag


def test_a_choice_under_the_other_tag_alone_is_no_vote(project):
    tags = offering("mood", "cross") + offering("label", "billing")
    project.send("webhook", annotated(choice("mood", "cross"), tags=tags))
    assert project.labels == {}


def test_a_tag_that_cannot_be_told_is_named(project):
    event = annotated(choice("mood", "cross"), choice("topic", "billing"))
    assert project.send("webhook", event)["rejected"][0]["code"] == "label_tag_ambiguous"
    files = {"file": json.dumps(exported(event))}
    assert "`label_column`" in project.api.refused(422, f"POST /graphs/{project.graph}/labels", files=files)
    assert project.labels == {}
    project.send("webhook?label_column=topic", event)
    assert project.upload("full.json", exported(event), label_column="topic")["unchanged"] == 1
    assert project.labels == {"n42": "billing"}


def test_a_taxonomy_gives_its_last_parts_or_its_listed_paths(project):
    def send(*paths):
        cells = [json.dumps([{"taxonomy": [path]}]) for path in paths]
        rows = {"id": [1, 2], "annotation_id": [1, 2], "lead_time": 1, "node_id": ["n3", "n8"], "kind": cells}
        files = {"file": pd.DataFrame(rows).to_csv(index=False)}
        return project.api.post(f"/graphs/{project.graph}/labels", files=files).json()

    send(["shop", "delivery"], ["bank", "fees"])
    project.send("webhook", annotated(taxonomy(["bank", "cards"])))
    assert project.labels == {"n3": "delivery", "n8": "fees", "n42": "cards"}
    assert send(["shop", "other"], ["bank", "other"])["rejected"][0]["code"] == "taxonomy_leaf_repeats"
    classes = {"items": [{"name": "shop / other"}, {"name": "bank / other"}]}
    project.api.ok(f"PUT /graphs/{project.graph}/classes", json=classes)
    send(["shop", "other"], ["bank", "other"])
    assert project.labels == {"n3": "shop / other", "n8": "bank / other", "n42": "cards"}


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("labels", {"start": 0, "labels": ["x"]}),
        ("rating", {"rating": 3}),
        ("choices", {"start": 0, "choices": ["x"]}),
    ],
)
def test_work_under_another_kind_of_tag_never_says_that_no_class_applies(project, kind, value):
    project.api.ok(f"PUT /graphs/{project.graph}/classes", json={"multi_label": True})
    event = annotated({"type": kind, "from_name": "label", "value": value})
    flat = event["task"]["data"] | {"id": 53, "annotation_id": 41, "label": [value]}
    project.send("webhook", event)
    for export in (exported(event), [flat]):
        files = {"file": json.dumps(export)}
        assert "<Choices>" in project.api.refused(422, f"POST /graphs/{project.graph}/labels", files=files)
    assert project.labels == {}


def test_a_task_with_another_text_is_kept_without_counting_and_deletes_none(project):
    event = captured("webhook-annotation-created")["body"]
    event["task"]["data"]["text"] = "I was never charged"
    assert project.send("webhook", event)["rejected"][0]["code"] == "task_of_other_text"
    [item] = project.api.items(f"/graphs/{project.graph}/labels")
    assert (item["label"], [(v["label"], v["outdated"]) for v in item["votes"]]) == (
        None,
        [("billing", True)],
    )
    project.upload("export.json")
    assert project.upload("other.json", exported(event), partial="true")["removed"] == 0
    assert project.labels == FULL


def test_tasks_whose_texts_were_replaced_stay_in_step(project):
    project.api.ok(f"PATCH /graphs/{project.graph}", files={"nodes": "id,text\nn42,I was charged once\n"})
    event = captured("webhook-annotation-created")["body"]
    event["annotation"]["updated_at"] = "2100-01-01T00:00:00Z"
    assert project.send("webhook", event)["rejected"] == []
    project.upload("export.json")
    assert project.labels == FULL | {"n42": "conflict"}


def test_a_bad_row_in_a_partial_export_deletes_nothing(project):
    project.upload("export.json")
    damaged = captured("export")
    damaged[0]["annotations"][0]["result"] = None
    assert project.upload("damaged.json", damaged, partial="true")["removed"] == 0
    assert project.labels == FULL


def test_a_csv_export_with_retyped_headers(project):
    head, rest = (CAPTURES / "export.csv").read_text().split("\n", 1)
    files = {"file": f"{head.replace('_', ' ').title()}\n{rest}"}
    assert project.api.ok(f"POST /graphs/{project.graph}/labels", files=files)["added"] == 5


def test_a_csv_export_that_pandas_has_saved_again(project):
    files = {"file": pd.read_csv(CAPTURES / "export-all-tasks.csv").to_csv(index=False)}
    project.upload("export.csv")
    assert project.api.ok(f"POST /graphs/{project.graph}/labels", files=files)["unchanged"] == 5


def test_a_later_export_reconciles_missed_deletions(any_api):
    project = Project(any_api)
    project.upload("export.json")
    any_api.label(project.graph, {"n8": "other"})
    later = captured("export")
    del later[2]["annotations"][0], later[0]
    answer = project.upload("later.json", later)
    assert (answer["removed"], "prune=true" in answer["warnings"][0]) == (1, True)
    assert project.labels == FULL | {"n3": "bug", "n8": "other"}
    assert project.upload("later.json", later, prune="true")["removed"] == 1
    assert "n42" not in project.labels


def test_predictions_copied_in_bulk_are_no_votes_in_any_export(project):
    event = captured("webhook-annotations-created-from-predictions")["body"]
    task, annotation = event["task"][0], event["annotation"][0]
    project.upload("full.json", [task | {"annotations": [annotation]}])
    flat = task["data"] | {
        "id": task["id"],
        "label": "billing",
        "annotator": 1,
        "annotation_id": annotation["id"],
    }
    project.upload("min.json", [flat | {"updated_at": annotation["updated_at"]}])
    assert project.labels == {}
    unsure = project.upload("min.json", [flat | {"lead_time": annotation["lead_time"]}], partial="true")
    assert unsure["rejected"][0]["code"] == "annotation_may_be_copied"
    accepted = annotation | {"lead_time": 3.1, "updated_at": "2027-01-01T00:00:00Z"}
    project.send("webhook", {"action": "ANNOTATION_UPDATED", "task": task, "annotation": accepted})
    assert project.labels == {"n19": "billing"}


def test_a_mangled_event_is_never_a_fault(project):
    event = captured("webhook-annotation-created")["body"]
    for part in ("annotation", "task"):
        for field in event[part]:
            for value in (None, [[]], "x\0", 10**30):
                mangled = copy.deepcopy(event)
                mangled[part][field] = value
                response = project.api.post(f"/graphs/{project.graph}/label-studio/webhook", json=mangled)
                assert response.status_code in (200, 422), (part, field, value)


@needs_torch
def test_training_and_predicting(project, server):
    api, graph = project.api, project.graph
    basic = server.client()
    basic.auth = ("label-studio", api.key)
    assert basic.ok(f"GET /graphs/{graph}/label-studio/health") == {"status": "UP"}
    assert project.send("predict", "ml-predict-one")["results"] == [[]]

    project.upload("export.json")
    [audited] = api.picks(graph, k=1, strategy="random", audit=True, candidates=["n8"])
    run = project.send("webhook", "ml-webhook-start-training")["run_id"]
    assert api.wait(f"/runs/{run}")["status"] == "succeeded"
    setup = captured("ml-setup")["body"] | {"access_token": "their-token"}
    version = project.send("setup", setup)["model_version"]
    assert run in version

    body = captured("ml-predict-one")["body"]
    body["label_config"] = body["label_config"].replace('name="label"', 'name="topic"')
    body["tasks"] += [{"data": {"node_id": node}} for node in (audited, "unknown", 12)] + [{}]
    results = project.send("predict", body)["results"]
    result = {"from_name": "topic", "to_name": "text", "type": "choices", "value": {"choices": ["billing"]}}
    assert (results[0]["model_version"], results[0]["result"]) == (version, [result])
    assert [bool(guess) for guess in results] == [True, False, False, True, False]

    picks = api.ok("POST /recommend", json={"graph_id": graph, "k": 1})
    [task] = api.ok(f"GET /recommendations/{picks['id']}?format=label-studio")
    assert task["data"] == {"node_id": "n19", "text": TEXTS["n19"], "team": "red", "rank": 1}
    assert task["predictions"][0]["model_version"] == version
    api.ok(f"DELETE /recommendations/{picks['id']}")  # An audit leaves pending picks alone.
    audit = api.ok("POST /recommend", json={"graph_id": graph, "k": 2, "strategy": "random", "audit": True})
    tasks = api.ok(f"GET /recommendations/{audit['id']}?format=label-studio")
    assert [(task["data"]["rank"], task["predictions"]) for task in tasks] == [(1, []), (2, [])]

    assert "their-token" not in server.log
    assert all(
        b"their-token" not in file.read_bytes()
        for file in server.data.glob("labelcover.db*")
        if file.is_file()
    )


def test_an_export_says_nothing_of_other_projects(project):
    first = captured("export")
    other = copy.deepcopy(first[0])
    other |= {"id": 900, "project": 77, "updated_at": "2099-01-01T00:00:00Z"}
    other["data"], other["annotations"][0]["id"] = {"node_id": "n8", "text": TEXTS["n8"]}, 901
    project.upload("first.json", first)
    project.upload("export.csv")  # It names no project, and must not make us forget them.
    answer = project.upload("other.json", [other], prune="true")
    assert (answer["removed"], answer["warnings"], project.labels) == (0, [], FULL | {"n8": "billing"})
    assert project.upload("first.json", first[1:], prune="true")["removed"] == 1


def test_a_retracted_annotation_that_comes_again_is_told(project):
    project.upload("export.json")
    project.api.ok(f"DELETE /graphs/{project.graph}/labels?node=n42")
    [warning] = project.upload("export.json")["warnings"]
    assert "'n42' do not count" in warning


def test_an_annotation_that_review_rejects_is_no_vote(project):
    export = captured("export")
    project.upload("export.json")
    annotation = export[0]["annotations"][0]
    annotation["reviews"] = [{"id": 1, "accepted": False}]
    assert "1 annotations were rejected in review" in project.upload("later.json", export)["warnings"][0]
    project.upload("export.csv")
    assert project.labels == {node: label for node, label in FULL.items() if node != "n42"}
    annotation["reviews"].append({"id": 2, "accepted": True, "created_at": "2099-01-01T00:00:00Z"})
    project.upload("last.json", export)
    assert project.labels == FULL


def test_a_choice_with_an_alias_is_predicted_by_either_name():
    choices = read_config('<View><Choices name="c" toName="t"><Choice value="x" alias="1"/></Choices></View>')
    for label in ("x", "1"):
        assert choices.prediction("v", label, 0.5)["result"][0]["value"] == {"choices": ["1"]}


@needs_torch
def test_start_training_keeps_to_the_cpu(project):
    project.upload("export.json")
    project.api.train(project.graph, device="cpu")
    run = project.send("webhook", "ml-webhook-start-training")["run_id"]
    assert project.api.wait(f"/runs/{run}")["settings"]["device"] == "cpu"
