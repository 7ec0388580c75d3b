"""A finish, from its target to the data set."""

import io
from collections import Counter

import numpy as np
import pytest

from labelcover.project.assignments import leases
from tests.samples import csv_rows

N = 900


class Project:
    """Noisy points of three classes, with people who know the truth."""

    def __init__(self, api, noise=0.3, truth=None, n=N):
        self.api, self.noise, self.answers = api, noise, Counter()
        self.truth = truth or (lambda node: "abc"[int(node) % 3])
        self.id = api.ok("POST /graphs", files=self.files(range(n)))["id"]
        self.at = f"/graphs/{self.id}"

    def files(self, nodes):
        rows = np.eye(3, 6)[np.array(nodes) % 3]
        np.save(
            features := io.BytesIO(), rows + np.random.default_rng(nodes[0]).normal(0, self.noise, rows.shape)
        )
        return {"nodes": "id\n" + "".join(f"{v}\n" for v in nodes), "features": features.getvalue()}

    def set(self, **goal):
        return self.api.ok(f"PUT {self.at}/finish", json=goal)

    @property
    def finish(self):
        return self.api.ok(f"GET {self.at}/finish")

    def next(self, annotator="ann", k=100):
        return self.api.ok(f"POST {self.at}/next", json={"annotator": annotator, "k": k})["items"]

    def vote(self, nodes, annotator="ann", say=None):
        said = [(node, (say or self.truth)(node)) for node in nodes]
        field = {str: "label", list: "labels"}
        rows = [
            {
                "node": node,
                "annotator": annotator,
                **({field[type(one)]: one} if one else {"status": "skipped"}),
            }
            for node, one in said
        ]
        self.answers[annotator] += len(rows)
        if rows:
            self.api.ok(f"POST {self.at}/labels", json={"labels": rows})
        return len(rows)

    def work(self, people=("ann",), say=None, k=100, until=lambda: False):
        """All hold items at once, and then answer them."""
        while not until():
            held = {name: [item["node"] for item in self.next(name, k)] for name in people}
            if not sum(self.vote(nodes, name, say) for name, nodes in held.items()):
                break
        return self.finish

    def rows(self, source=None):
        rows = csv_rows(self.api.ok(f"GET {self.at}/dataset?format=csv"))
        return [row for row in rows if source in (None, row["source"])]

    def errors(self):
        return sum(row["label"] != self.truth(row["node"]) for row in self.rows("accepted"))


def codes(answer):
    return [one["code"] for one in answer["warning_codes"]]


def test_from_no_labels_to_a_finished_data_set(any_api):
    project = Project(api := any_api)
    assert "Set a finish" in api.ok(f"GET {project.at}/progress")["advice"]["reason"]
    first = project.set()
    assert (
        first.items() >= {"state": "learning", "max_error": 0.05, "scope": "dataset", "promise": None}.items()
    )
    seen = []
    while items := project.next(k=10):
        seen.append(now := project.finish)
        assert now["state"] != "done" and 0 < now["forecast"]["low"] <= now["forecast"]["high"]
        assert now["state"] == "learning" or not any(item["suggestion"] for item in items)
        project.vote([item["node"] for item in items])
    done = project.finish
    assert [*dict.fromkeys(one["state"] for one in [*seen, done])] == ["learning", "checking", "done"]
    assert done["labelled"] == project.answers["ann"] == N - done["accepted"] < N / 3
    assert project.errors() <= done["error_bound"] * N <= 45
    assert Counter(row["source"] for row in project.rows()) == {
        "vote": done["labelled"],
        "accepted": done["accepted"],
    }
    assert "people's own labels as right" in done["promise"] and "first blind answer" in done["promise"]
    assert sum(one["labelled"] + one["predicted"] for one in done["classes"]) == N
    progress = api.ok(f"GET {project.at}/progress")
    assert (progress["advice"]["action"], progress["finish"]) == ("finish", done)
    sent_back = api.ok(
        f"POST {project.at}/labels", files={"file": api.ok(f"GET {project.at}/dataset?format=csv")}
    )
    assert (sent_back["added"], codes(sent_back)) == (0, ["predictions_left_out"])


def test_the_evidence_outlasts_another_target_and_a_deletion(api):
    project = Project(api)
    project.vote(map(str, range(90)), "earlier")
    project.set(max_error=0.1)
    held = project.next("bo", k=1)
    api.ok(f"DELETE {project.at}/leases")
    loose = project.work()
    assert held and (loose["state"], project.set(max_error=0.2)["state"]) == ("done", "done")
    api.ok(f"DELETE {project.at}/finish")
    api.refused(404, f"GET {project.at}/finish")
    assert {item["reason"] for item in project.next(k=5)} == {"soft_cover"} and not project.rows("accepted")
    nothing_left = {"labelled": loose["labelled"], "low": 0, "likely": 0, "high": 0}
    assert project.set(max_error=0.1, seed=7) == loose | {"seed": 7, "forecasts": [nothing_left]}
    assert project.next() == []
    assert project.set(max_error=0.04, scope="accepted")["state"] == "checking"
    tight = project.work()
    assert project.errors() <= tight["error_bound"] * tight["accepted"] <= 0.04 * tight["accepted"]


def test_batches_for_tools_that_show_no_prediction(api):
    project = Project(api)
    asked = {"graph_id": project.id, "strategy": "finish", "k": 60}
    assert "no finish" in api.refused(404, "POST /recommend", json=asked)
    project.set()
    assert "`exclude`" in api.refused(422, "POST /recommend", json=asked | {"exclude": [1]})
    first, second = (api.picks(project.id, strategy="finish", k=20, reserve=600) for _ in range(2))
    assert len({*first, *second}) == 40
    project.vote(first + second)
    api.train(project.id)
    while (batch := api.ok("POST /recommend", json=asked))["nodes"]:
        tasks = api.ok(f"GET /recommendations/{batch['id']}?format=label-studio")
        assert 0 < len(tasks) <= 60 and not any(task["predictions"] for task in tasks)
        project.vote([pick["id"] for pick in batch["nodes"]])
    assert (batch["stopped"], project.finish["state"], project.errors() <= 45) == ("target", "done", True)


def test_several_classes_for_a_node(api):
    project = Project(api, noise=0.2, truth=lambda node: [["a"], ["a", "b"], ["c"]][int(node) % 3])
    api.ok(f"PUT {project.at}/classes", json={"multi_label": True, "items": []})
    project.set()
    done = project.work()
    rows = api.items(f"{project.at}/dataset", limit=1000)
    assert (done["state"], done["labelled"] < N / 3) == ("done", True)
    assert sum(row["labels"] != project.truth(row["node"]) for row in rows) <= 45


def test_a_team_that_errs_asks_again_and_finishes(api):
    project, rng = Project(api, noise=0.2), np.random.default_rng(0)
    project.set()
    done = project.work(["ann", "bo", "cy"], lambda v: project.truth(int(v) + (rng.random() < 0.04)), k=5)
    assert (done["state"], done["labelled"] < project.answers.total() < N / 2) == ("done", True)
    assert project.errors() <= 45


def test_a_conflict_holds_it_until_three_have_tried_and_then_counts_as_an_error(api):
    project = Project(api, noise=0.2)
    project.set(max_error=0.1)
    before, node = project.work(), project.rows("vote")[0]["node"]
    project.vote([node], "bo", lambda _: "x")
    assert (codes(project.finish), project.rows()[int(node)]["label"]) == (["finish_held_by_conflicts"], "")
    project.vote([node], "cy", lambda _: "y")
    project.set(max_error=0.2)
    after, row = project.finish, project.rows()[int(node)]
    assert (codes(after), row["label"], row["source"]) == (
        ["finish_accepts_ties"],
        project.truth(node),
        "accepted",
    )
    assert after["error_bound"] == pytest.approx(before["error_bound"] + 1 / N)
    assert after["labelled"] + after["accepted"] == N
    [same] = api.items(f"{project.at}/dataset", node=node)
    assert (same["node"], same["source"], same["confidence"]) == (node, "accepted", None)


def test_a_team_that_disagrees_too_much_is_told_early(api):
    project, rng = Project(api), np.random.default_rng(0)
    project.set()
    told = project.work(
        ["ann", "bo"],
        lambda v: project.truth(int(v) + (rng.random() < 0.3)),
        k=10,
        until=lambda: "finish_people_disagree" in codes(project.finish),
    )
    assert "finish_people_disagree" in codes(told) and told["labelled"] < 150


def test_an_undone_slip_was_never_given_and_an_undone_draw_is_asked_again(api):
    plain, slipping = Project(api, noise=0.2), Project(api, noise=0.2)
    for project in (plain, slipping):
        project.set()
    while nodes := [item["node"] for item in slipping.next()]:
        slipping.vote(nodes[:2], say=lambda node: slipping.truth(int(node) + 1))
        for node in nodes[:2]:
            api.ok(f"DELETE {slipping.at}/labels", params={"node": node, "annotator": "ann"})
        slipping.vote(last := nodes)
    assert slipping.finish["labelled"] <= 1.1 * plain.work()["labelled"]
    for node in last:
        api.ok(f"DELETE {slipping.at}/labels", params={"node": node, "annotator": "ann"})
    assert slipping.finish["state"] == "checking" and not slipping.rows("accepted")
    assert slipping.work()["state"] == "done"


def test_skips_count_as_errors_until_someone_answers_them(api):
    project = Project(api)
    project.set(max_error=0.02)
    held = project.work(say=lambda node: project.truth(node) * (int(node) % 4 > 0))
    assert (held["state"] != "done", codes(held), held["labelled"] < N / 3) == (
        True,
        ["finish_held_by_skips"],
        True,
    )
    skipped = [item["node"] for item in project.next("bo")]
    assert len(skipped) > 18 and {int(node) % 4 for node in skipped} == {0}
    api.ok(f"POST {project.at}/labels", json={"labels": [{"node": skipped[0], "status": "unlabelable"}]})
    project.vote(skipped[1:], "bo")
    assert project.work().items() >= {"state": "done", "total": N - 1}.items()


def rare(node):
    """No feature tells it from the others."""
    return "rare" if int(node) % 25 == 7 else "abc"[int(node) % 3]


@pytest.mark.parametrize(("goal", "least"), [({}, 0.4), ({"min_recall": {"rare": 0.8}}, 0.8)])
def test_no_class_is_lost(api, goal, least):
    project = Project(api, noise=0.15, truth=rare, n=600)
    api.ok(f"PUT {project.at}/classes", json={"items": [{"name": name} for name in ["a", "b", "c", "rare"]]})
    project.set(max_error=0.06, **goal)
    done = project.work()
    found = sum(row["label"] == rare(row["node"]) == "rare" for row in project.rows())
    assert (done["state"], found >= least * 24, "'rare'" in done["promise"]) == ("done", True, bool(goal))


def test_later_rows_cost_what_fits_their_number(any_api):
    project = Project(api := any_api, noise=0.2, n=1500)
    project.set()
    before = project.work()["labelled"]
    for nodes, most in ((range(1500, 1512), 12), (range(1512, 2112), 200)):
        api.ok(f"PATCH {project.at}", files=project.files(nodes))
        rows = project.rows()
        assert len(rows) == nodes[-1] + 1 and all(row["label"] for row in rows)
        done = project.work()
        assert (done["state"], done["tries"], done["labelled"] - before <= most) == ("done", 1, True)
        before = done["labelled"]
    assert project.errors() <= done["error_bound"] * 2112 <= 0.05 * 2112


def test_later_labels_tighten_the_promise_or_void_it_and_a_merge_keeps_it(api):
    project = Project(api, noise=0.2)
    project.set()
    done, accepted = project.work(), [row["node"] for row in project.rows("accepted")]
    api.ok(f"POST {project.at}/classes/merge", json={"from": ["a"], "to": "first"})
    assert {row["label"] for row in project.rows("accepted")} == {"first", "b", "c"}
    project.vote(accepted[:10], say=lambda _: "other")
    assert project.finish["error_bound"] == pytest.approx(done["error_bound"] - 10 / N)
    project.vote(accepted[10:60], say=lambda _: "other")
    void = project.finish
    assert (void["state"] != "done", void["promise"], void["tries"]) == (True, None, 2)
    assert "finish_refuted" in codes(void) and not project.rows("accepted")


def test_a_replaced_text_is_never_accepted_under_its_old_prediction(api):
    def table(nodes, shift=0):
        words = ["apple pear plum", "wren lark crow", "oak elm ash"]
        return {"nodes": "id,text\n" + "".join(f"{v},{words[(v + shift) % 3]} w{v % 50}\n" for v in nodes)}

    project = Project(api, n=3)
    project.id = api.ok("POST /graphs", files=table(range(400)), data={"text_column": "text"})["id"]
    project.at = f"/graphs/{project.id}"
    project.set()
    project.work()
    changed = [int(row["node"]) for row in project.rows("accepted")[:150]]
    before, project.truth = (
        project.finish["labelled"],
        lambda node: "abc"[(int(node) + (int(node) in changed)) % 3],
    )
    api.ok(f"PATCH {project.at}", files=table(changed, shift=1))
    assert project.finish["state"] != "done"
    done = project.work()
    assert (done["state"], project.errors() <= 20, done["labelled"] - before < 120) == ("done", True, True)


def checking(api, **goal):
    project = Project(api, noise=0.2, n=500)
    project.vote(map(str, range(3)))
    project.set(**goal)
    project.work(k=10, until=lambda: project.finish["state"] == "checking")
    return project


def test_draws_that_somebody_holds_are_waited_for_and_cost_the_others_little(api):
    project = checking(api)
    held = [item["node"] for item in project.next("bo", k=10)]
    waiting = project.work()
    assert (waiting["state"], waiting["tries"], waiting["labelled"] < 220) == ("checking", 1, True)
    assert "finish_waits_for_held" in codes(api.ok(f"GET {project.at}/queue"))
    api.ok(f"DELETE {project.at}/leases")
    assert project.work()["state"] == "done" and {*held} & {row["node"] for row in project.rows("vote")}


def test_nodes_that_were_held_before_it_are_served_once_they_come_free(api):
    project = Project(api, n=60)
    reserved = api.ok("POST /recommend", json={"graph_id": project.id, "k": 60, "reserve": 600})
    project.set()
    assert project.next() == []
    api.ok(f"DELETE /recommendations/{reserved['id']}/reservation")
    assert project.work()["state"] == "done"


def test_a_class_that_only_undone_slips_showed_is_not_lost(api):
    project = checking(api)
    nodes = [item["node"] for item in project.next()]
    project.vote(nodes, say=lambda _: "typo")
    assert "finish_misses_classes" in codes(project.finish)
    api.ok(f"DELETE {project.at}/labels?label=typo")
    assert project.work()["labelled"] < 250


def test_a_recall_that_is_lowered_or_renamed_keeps_its_evidence(api):
    project = checking(api, min_recall={"a": 0.9})
    assert (project.work()["state"], project.set(min_recall={"a": 0.8})["state"]) == ("done", "done")
    api.ok(f"POST {project.at}/classes/merge", json={"from": ["a"], "to": "first"})
    assert project.finish.items() >= {"state": "done", "min_recall": {"first": 0.8}}.items()


def test_answers_that_are_typed_into_the_download_are_no_evidence(api):
    project = checking(api)
    asked, before = {item["node"] for item in project.next(k=1)}, project.finish["checked"]
    lines = api.ok(f"GET {project.at}/dataset?format=csv").splitlines()
    typed = [line.replace("predicted", "vote") if line.split(",")[0] in asked else line for line in lines]
    assert api.ok(f"POST {project.at}/labels", files={"file": "\n".join(typed)})["added"] == len(asked)
    assert project.finish["checked"] == before and "finish_answers_not_blind" in codes(project.finish)


def test_a_target_that_needs_every_label_says_so_and_ends(api):
    project = Project(api, n=60)
    assert codes(project.set(max_error=5e-324)) == ["finish_needs_everything"]
    assert project.work().items() >= {"state": "done", "labelled": 60, "accepted": 0}.items()


@pytest.mark.parametrize(
    ("goal", "named"),
    [
        ({"max_error": 5}, "`max_error`"),
        ({"confidence": 95}, "`confidence`"),
        ({"min_recall": {"a": 80}}, "'a'"),
        ({"min_recall": {"a": "0.8"}}, "'a'"),
        ({"min_recall": {"fruad": 0.8}}, "'fruad'"),
        ({"min_recall": {"\0": 0.8}}, "min_recall"),
        ({"min_recall": 0.8}, "min_recall"),
    ],
)
def test_a_bad_target_is_refused_by_name(api, goal, named):
    graph = api.upload([(0, 1), (1, 2)])
    api.label(graph, {0: "a"})
    assert named in api.refused(422, f"PUT /graphs/{graph}/finish", json=goal)
    api.refused(404, f"GET /graphs/{graph}/finish")


def test_it_keeps_its_forecasts_and_lists_the_checks_that_failed(api):
    project = Project(api, noise=0.4)
    project.set()
    done = project.work()
    counts = [one["labelled"] for one in done["forecasts"]]
    assert counts[0] == 0 and len(counts) > 3 and counts == sorted({*counts})
    failed = api.items(f"{project.at}/finish/errors", limit=2)
    assert len(failed) == sum(one["missed"] for one in done["classes"]) > 2
    assert all([project.truth(one["node"])] == one["answered"] != one["predicted"] for one in failed)
    assert [one["labelled"] for one in project.set(max_error=0.02)["forecasts"]] == [done["labelled"]]


def test_labels_of_chosen_nodes_answer_no_check(api):
    """Two projects are alike, but for the labels that a lead has chosen to give in one."""
    project, control = Project(api), Project(api)
    for one in (control, project):
        one.set()
        before = one.work(k=10, until=lambda one=one: one.finish["state"] == "checking")["checked"]
        nodes = [item["node"] for item in one.next("bo", 5)]
    rows = [{"node": node, "label": project.truth(node), "annotator": "lead"} for node in nodes]
    assert api.ok(f"POST {project.at}/labels", json={"labels": rows, "blind": False})["added"] == 5
    assert project.finish["checked"] == before
    for one in (control, project):
        one.vote(nodes, "bo")
    assert project.finish["checked"] == control.finish["checked"] > before


def test_the_first_forecast_spans_a_flawless_model_and_a_useless_one(api):
    project = Project(api)
    first = project.set()
    assert codes(first) == [] and first["forecast"]["low"] < first["forecast"]["likely"] < N / 2
    assert first["forecast"]["low"] <= project.work()["labelled"] <= first["forecast"]["high"] == N


def test_a_third_person_who_corrects_a_finished_data_set_tightens_its_promise(api):
    project = Project(api, noise=0.4)
    project.set()
    done = project.work(("ann", "bo"), k=20)
    assert api.ok(f"GET {project.at}/finish/errors")["items"]
    wrong = [row["node"] for row in project.rows("accepted") if row["label"] != project.truth(row["node"])]
    project.vote(wrong[:2], "lead")
    assert project.finish["error_bound"] == pytest.approx(done["error_bound"] - 2 / N)


def test_it_says_so_when_only_skipped_nodes_are_left_to_ask(api):
    project = Project(api)
    project.vote(early := [*map(str, range(6))], say=lambda _: "")
    project.vote(early, "bo")
    project.set()
    assert project.work(k=10)["state"] == "done"
    api.ok(f"DELETE {project.at}/labels?annotator=bo")
    held = project.work()
    assert held["state"] != "done" and codes(held) == ["finish_held_by_skips"]
    project.vote(early)
    assert project.finish["state"] == "done"


def test_second_opinions_take_their_share_of_a_finish_and_no_more(api):
    project = Project(api, noise=0.2)
    project.set()
    api.ok(f"PUT {project.at}/queue", json={"overlap": 0.1})
    while sum(project.vote([one["node"] for one in project.next(name, 10)[:1]], name) for name in "xy"):
        pass
    done = project.finish
    assert done["state"] == "done" and 0.03 < 1 - done["labelled"] / project.answers.total() < 0.15


def test_a_person_gets_back_the_items_of_their_own_idle_tab(any_api, monkeypatch):
    project = Project(api := any_api, n=30)
    project.set()

    def items(person, tab):
        asked = {"annotator": person, "tab": tab, "k": 100}
        return {one["node"] for one in api.ok(f"POST {project.at}/next", json=asked)["items"]}

    assert (held := items("ann", "crashed")) and not items("ann", "new")
    monkeypatch.setattr(leases, "IDLE_SECONDS", 0)
    assert not items("bo", "own") and items("ann", "new") == held
