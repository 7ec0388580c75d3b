"""Picks and runs: every figure belongs to the request that made it."""

import re

import pytest

from labelcover.messages import Message, code_of
from tests.api.test_finish import Project
from tests.page.browser import expect
from tests.samples import path, slow_request


def test_picks_and_their_curve_describe_one_request(lead, api, project):
    graph, truth = project
    api.label(graph, {"0": truth["0"]})
    curve, drawing = lead.hold("**/curve?*"), lead.hold("**/layout")
    lead.project(graph, "picks").sees("Working out the curve…")
    curve()
    lead.sees("Forecast: 10 picks would cover", "It starts from no labels.")
    lead.field("Strategy").select_option("random")
    lead.sees("No forecast for this request")
    lead.field("Strategy").select_option("cover")
    lead.field("Goal").select_option("g")
    lead.field("Share to cover").fill("57.7")
    lead.field("Reach").select_option("1")
    lead.press("Pick")
    lead.sees("Drawing the graph…")
    drawing()

    lead.page.reload()
    [made] = api.items("/recommendations")
    assert (made["g"], made["r"]) == (0.577, 1)
    picks, covered = len(made["nodes"]), made["covered"]
    lead.sees("Cover 57.7% by cover, reach 1", re.compile(rf"Picks\s+{picks}\s"), f"{covered} of 180")
    lead.sees("The labels that were stored then count too")
    expect(lead.page.locator(".drawing text")).to_have_count(picks)
    assert len(lead.page.locator(".chart polyline").get_attribute("points").split()) == picks + 1


def test_nearly_all_is_not_all(lead, api):
    graph = api.upload([(0, leaf) for leaf in range(1, 2707)], ["alone"])
    made = api.ok("POST /recommend", json={"graph_id": graph, "k": 1})
    lead.project(graph, f"picks?id={made['id']}").sees("2,707 of 2,708", "99.9%")


def test_long_work_can_be_left_and_cancelled_and_says_when_time_ran_out(lead, api):
    slow = slow_request(api)
    graph = slow["graph_id"]
    running = api.ok("POST /recommend", json=slow, headers={"Prefer": "respond-async"})["id"]
    lead.project(graph, f"picks?id={running}").sees("Picking…")
    lead.project(api.upload(path(30)), "picks").press("Pick")
    lead.sees("10 items by cover, reach 2")
    lead.project(graph, f"picks?id={running}").press("Cancel")
    lead.sees("This was cancelled.")

    asked = {"graph_id": graph, "k": 100, "r": 2, "optimize": True, "time_limit": 0.01}
    lead.project(graph, f"picks?id={api.ok('POST /recommend', json=asked)['id']}")
    lead.sees("The search ran out of time")


def test_an_audit_takes_at_most_half_and_can_be_taken_back(lead, api):
    graph = api.upload(path(30))
    lead.project(graph, "models").press("Draw an audit")
    lead.field("Audit size").fill("30")
    lead.press("Draw")
    expect(lead.page.locator("input:invalid")).to_have_count(1)
    lead.field("Audit size").fill("15")
    lead.press("Draw")
    lead.sees("An audit of 15 random items")
    assert len(api.picks(graph, k=30, strategy="random")) == 15
    lead.press("Delete")
    lead.press("Delete")
    lead.sees("Ask for picks")
    assert len(api.picks(graph, k=30, strategy="random")) == 30


def test_runs_stand_side_by_side_and_peoples_labels_win(lead, api, project):
    pytest.importorskip("torch")
    graph, truth = project
    odd, *audit = api.picks(graph, k=30, strategy="random", audit=True)
    contrary = next(name for name in ("billing", "bug") if name != truth[odd])
    known = {node: truth[node] for node in (*audit, *map(str, range(0, 180, 9)))} | {odd: contrary}
    api.label(graph, known)
    api.train(graph)
    api.label(graph, {node: truth[node] for node in sorted(truth.keys() - known.keys())[:9]})
    lead.project(graph, "models").field("Model").select_option("gin")
    lead.press("Train")
    lead.sees("Training gin…")
    lead.page.reload()
    expect(lead.rows("Runs")).to_have_text(
        [re.compile("^gin(?!.*out of date)"), re.compile("^auto.*out of date")]
    )
    expect(lead.page.locator(".chart circle")).to_have_count(2)

    lead.follow(re.compile("^auto"))
    metrics = api.items("/runs")[1]["metrics"]
    lead.sees("Run of auto", "This run is out of date", f"{metrics['accuracy']:.1%}")
    cells = [str(count) for row in metrics["confusion"]["counts"] for count in row]
    expect(lead.page.locator(".matrix td")).to_have_text(cells)
    rows = {row["node"]: (row["label"], row["source"]) for row in lead.download_rows("Download predictions")}
    assert len(rows) == 180 and rows[odd] == (contrary, "vote")
    lead.field("Item's id").fill(odd)
    lead.press("Find")
    expect(lead.rows("Predictions")).to_contain_text(f"{truth[odd]}Leans most on")


def test_a_proved_optimum_is_told_from_other_picks_and_the_picture_zooms(lead, api, project):
    graph, _ = project
    asked = [{"k": 1}, {"g": 1, "r": 1}]
    best, other = (api.ok("POST /recommend", json={"graph_id": graph, **one}) for one in asked)
    assert (best["optimal"], other["optimal"]) == (True, False)
    expect(lead.project(graph, "picks").rows("Earlier picks").locator("td:last-child")).to_have_text(
        ["No", "Yes"]
    )
    lead.project(graph, f"picks?id={best['id']}").sees("Proved the best")
    lead.project(graph, f"picks?id={other['id']}").sees("Better picks may exist")
    lead.lacks("Proved")

    many = api.ok("POST /recommend", json={"graph_id": api.upload(path(1500)), "k": 300})
    lead.project(many["graph_id"], f"picks?id={many['id']}")
    numbers = lead.page.locator(".drawing text")
    expect(numbers).to_have_count(10)
    for _ in range(3):
        lead.press("Zoom in")
    expect(numbers).to_have_count(300)
    lead.field("Show only pick number").fill("250")
    expect(numbers).to_have_text(["250"])
    lead.page.locator(".drawing .scroller").scroll_into_view_if_needed()
    expect(numbers).to_be_in_viewport()


def test_a_runs_page_follows_a_later_audit_and_a_merge(lead, api, project):
    graph, truth = project
    api.label(graph, {node: truth[node] for node in map(str, range(0, 180, 9))})
    run = api.train(graph)["id"]
    audit = api.picks(graph, k=20, strategy="random", audit=True)
    lead.project(graph, "models").sees("An audit is drawn")
    api.label(graph, {node: truth[node] for node in audit})
    api.ok(f"POST /graphs/{graph}/classes/merge", json={"from": ["bug"], "to": "other"})
    lead.project(graph).sees("The audit has labels. Train a run")
    lead.lacks("draw one")
    lead.project(graph, f"models?run={run}&label=bug").sees("“bug” became “other”", "Train again to measure")
    expect(lead.rows("Predictions").locator(".tag")).to_have_text(["other"] * 15)


def test_an_audits_outcome_and_errors_are_listed_and_count_as_done(lead, api, project):
    graph, truth = project
    api.label(graph, {node: truth[node] for node in map(str, range(0, 180, 6))})
    api.train(graph)
    lead.project(graph, "finish").follow("Use one audit of a fixed size instead")
    lead.field("Errors allowed").fill("30")
    lead.field("Audit size").fill("40")
    lead.sees("an audit of 40 items")
    lead.press("Start the audit")
    lead.sees("The audit is under way")
    [made] = api.items("/acceptances")
    odd, *others = (
        pick["id"] for pick in api.ok(f"GET /recommendations/{made['recommendation_id']}")["nodes"]
    )
    api.label(graph, {node: truth[node] for node in others} | {odd: "unheard of"})
    [decided] = api.items("/acceptances")
    accepted = decided["accepted"]
    lead.sees(f"{accepted} predictions are accepted")
    expect(lead.rows("Failed checks").filter(has_text="unheard of")).to_contain_text(f"note {odd}")
    expect(lead.rows("Failed checks")).to_have_count(decided["errors"])
    lead.follow("Overview")
    lead.sees(f"Done, with {accepted} accepted predictions: {(70 + accepted) / 180:.0%}")
    api.ok("POST /acceptances", json={"run_id": made["run_id"], "max_error": 0.3, "audit_size": 30})
    lead.follow("Finish")
    outcomes = lead.rows("Acceptances").locator("td:last-child")
    expect(outcomes).to_have_text(["Waits for 30 audit items", f"{accepted} predictions accepted"])


def test_a_finishs_failed_checks_are_read_and_its_target_changed(lead, api):
    project = Project(api, noise=0.4)
    project.set(max_error=0.1)
    missed = sum(one["missed"] for one in project.work()["classes"])
    lead.project(project.id, "finish").sees("Done", "Checks that the model failed")
    expect(lead.rows("Failed checks")).to_have_count(min(missed, 10))
    assert lead.page.locator(".chart circle").count() > 2
    failed = api.items(f"{project.at}/finish/errors")[0]["node"]
    api.label(project.id, {failed: "ruled"}, annotator="lead", final=True)
    lead.project(project.id, "items").sees("Accepted prediction")
    lead.project(project.id, "finish")
    expect(lead.rows("Failed checks").first).to_contain_text("ruled")
    lead.follow("Change the target")
    lead.field("Errors allowed").fill("1")
    lead.page.get_by_text("classes that must not be missed").click()
    lead.page.get_by_label("b (%)").fill("90")
    lead.press("Change the target")
    lead.sees("at most 1% errors", "Find at least 90%", "Likely left for people")
    assert project.finish["min_recall"] == {"b": 0.9}
    lead.press("Stop")
    lead.page.get_by_role("dialog").get_by_role("button", name="Stop").click()
    lead.sees("How many errors do you allow?")


def test_items_with_long_ids_show_their_accepted_predictions(lead, api):
    class Addresses(Project):
        def files(self, nodes):
            ids = "".join(f"https://example.org/{'é' * 200}/{v}\n" for v in nodes)
            return super().files(nodes) | {"nodes": f"id\n{ids}"}

    project = Addresses(api, truth=lambda node: "abc"[int(node.rpartition("/")[2]) % 3])
    project.set(max_error=0.1)
    project.work()
    accepted = sum(
        row["source"] == "accepted" for row in api.ok(f"GET {project.at}/dataset?limit=25")["items"]
    )
    assert accepted
    lead.project(project.id, "items")
    expect(lead.page.get_by_role("row").filter(has_text="Accepted prediction")).to_have_count(accepted)


def test_messages_have_the_pages_words(lead):
    lead.open()
    said = lead.page.evaluate(
        """async (messages) => {
          const { worded } = await import("./web/core/wording.js");
          return messages.map(([sentence, coded]) => worded(sentence, coded));
        }""",
        [
            [one, code_of(one)]
            for one in (
                Message("audit_nodes_not_blind", nodes=1),
                Message("audit_too_large", unlabelled=20, size=30),
                Message("llm_run_under_way", id="0663e9"),
                Message("label_column_has_role", column="node", role="text"),
            )
        ],
    )
    assert said[0].endswith(": 1 audit item.") and said[1].startswith("Only 20 items are left")
    assert "0663e9" not in said[2] and said[3].startswith("'node' has") and "“Label column”" in said[3]
