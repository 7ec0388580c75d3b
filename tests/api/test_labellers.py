"""Cheap labellers' guesses as evidence: for runs, picks and a finish, and how they are measured."""

import numpy as np
import pytest

import labelcover
from tests.api.test_finish import N, Project, codes
from tests.generators import blob_table

NODES = [*map(str, range(N))]


def guess(project, name, right, nodes=NODES, sure=False):
    """It errs towards the next class. If it is `sure`, its confidence tells when."""
    is_right = np.random.default_rng(len(name)).random(len(nodes)) < right
    rows = [
        {"node": node, "label": project.truth(int(node) + (not ok)), "annotator": name, "source": "model"}
        | ({"confidence": 0.999 if ok else 0.99} if sure else {})
        for node, ok in zip(nodes, is_right, strict=True)
    ]
    project.api.ok(f"POST {project.at}/labels", json={"labels": rows})


def accuracy(project, **settings):
    run = project.api.train(project.id, **settings)["id"]
    rows = project.api.items(f"/runs/{run}/predictions", limit=N)
    return np.mean([row["label"] == project.truth(row["node"]) for row in rows])


def test_a_run_needs_no_person_and_learns_whom_to_trust(any_api):
    project = Project(any_api, noise=0.9)
    guess(project, "llm", 0.85, sure=True)
    assert accuracy(project) > 0.84
    guess(project, "always wrong", 0)
    project.vote(NODES[:90])
    assert accuracy(project) > 0.97
    assert np.mean([row["label"] == project.truth(row["node"]) for row in project.rows("predicted")]) > 0.97
    assert accuracy(project, labels=[{"node": v, "label": project.truth(v)} for v in NODES[:90]]) < 0.75


def test_guesses_on_some_nodes_teach_the_others_new_items_and_any_model(api):
    project = Project(api, noise=0.25)
    guess(project, "rule", 0.75, NODES[:150])
    assert accuracy(project, model="sage", epochs=30) > 0.9 and accuracy(project) > 0.93
    items = [{"features": row} for row in np.eye(3, 6).tolist()]
    found = api.ok(f"POST /runs/{api.items('/runs')[0]['id']}/predict", json={"items": items})["items"]
    assert [one["label"] for one in found] == ["a", "b", "c"]


def test_suggestions_find_and_review_use_them(api):
    project = Project(api, noise=3)
    guess(project, "llm", 1)
    found = api.picks(project.id, k=20, strategy="find", **{"class": "b"})
    assert {*map(project.truth, found)} == {"b"}
    suggested = {item["node"]: item["suggestion"]["label"] for item in project.next() if item["suggestion"]}
    assert len(suggested) > 50 and suggested == {node: project.truth(node) for node in suggested}
    api.ok(f"DELETE {project.at}/leases")
    project.vote(NODES[:60], say=lambda node: project.truth(int(node) + (node in ("7", "20"))))
    assert {*api.picks(project.id, k=2, strategy="review")} == {"7", "20"}


def test_a_finish_is_cheaper_with_them_and_people_answer_every_check(api):
    project = Project(api, noise=0.9)
    guess(project, "llm", 0.985)
    project.set()
    assert "labellers_unmeasured" in codes(api.ok(f"GET {project.at}/annotators"))
    done = project.work()
    assert (done["state"], done["checked"] > 30, project.errors() <= 45) == ("done", True, True)
    assert done["labelled"] == project.answers["ann"] < N / 3
    [llm] = [one for one in api.ok(f"GET {project.at}/annotators")["items"] if one["kind"] == "model"]
    assert 0.85 < llm["interval"][0] < 0.985 <= llm["interval"][1]


def test_accuracy_comes_from_fair_draws_alone(api):
    project = Project(api)
    guess(project, "llm", 0.8)
    project.vote(NODES[:100], say=lambda _: "a")
    project.vote(api.picks(project.id, k=150, strategy="random"))
    ann, llm = api.ok(f"GET {project.at}/annotators")["items"]
    ann, llm = (ann, llm) if llm["kind"] == "model" else (llm, ann)
    assert (ann["accuracy"], llm["measured_on"], llm["interval"][0] < 0.8 < llm["interval"][1]) == (
        None,
        150,
        True,
    )
    assert {(one["guess"], one["label"]) for one in llm["confusions"]} == {("b", "a"), ("c", "b"), ("a", "c")}
    assert sum(one["share"] for one in llm["confusions"]) == pytest.approx(1 - llm["accuracy"])


def test_a_labeller_that_people_have_not_met_or_that_knows_one_class_does_no_harm():
    rows, truth, _ = blob_table([100, 100, 100], spread=0.3)
    noise = dict(enumerate(np.random.default_rng(0).integers(3, size=300).tolist()))

    def score(step, **guesses):
        labels = {node: int(truth[node]) for node in range(0, 300, step)}
        unmet = {name: {v: c for v, c in said.items() if v not in labels} for name, said in guesses.items()}
        found = labelcover.train(None, labels, features=rows, guesses=unmet or None).predictions.labels
        return np.mean(found == truth)

    assert score(6, noise=noise) >= score(6) - 0.01
    assert score(50, rule=dict.fromkeys(range(100), 0)) >= score(50)


@pytest.mark.parametrize("several", [False, True])
def test_the_library_takes_them_and_a_random_labeller_costs_nothing(several):
    rows, truth, _ = blob_table([150, 150, 150], spread=0.45)
    rng = np.random.default_rng(0)
    told = [[int(one), 3] if several else int(one) for one in truth]
    labels = {int(node): told[node] for node in rng.choice(450, 60, replace=False)}

    def score(labels, **guesses):
        predicted = labelcover.train(None, labels, features=rows, guesses=guesses or None).predictions.labels
        return np.mean([one == right for one, right in zip(predicted, told, strict=True)])

    alone = score(labels)
    assert score(labels, noise={node: told[rng.integers(450)] for node in range(450)}) >= alone - 0.01
    assert min(score(some, good=dict(enumerate(told))) for some in (labels, None)) > max(alone, 0.97)
