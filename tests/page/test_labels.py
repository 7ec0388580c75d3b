"""The lead's work on labels: browsing, settling, and sheets."""

import csv
import io
import re

import pandas as pd

from tests.page.browser import PHONE, expect, sheet
from tests.page.projects import votes
from tests.samples import csv_rows


def label_of(api, graph, node):
    return api.items(f"/graphs/{graph}/labels", node=node)[0]["label"]


def test_earlier_labels_are_found_corrected_and_downloaded(lead, api, project):
    graph, truth = project
    api.label(graph, {node: truth[node] for node in map(str, range(0, 180, 2))}, annotator="ann")
    lead.project(graph, "labels").field("Class").select_option("bug")
    lead.follow("Next page")
    lead.page.reload()
    expect(lead.rows("Labels")).to_have_count(5)
    lead.field("Item's id").fill("4")
    lead.press("Find")
    lead.press("Change 4")
    lead.sees("note 4", "Give it a final label")
    lead.check_access()
    lead.page.keyboard.press("3")
    lead.sees("lead (ruling): other")
    rows = lead.download_rows("Download votes")
    assert len(rows) == 91 and {row["label"] for row in rows if row["node"] == "4"} == {"billing", "other"}

    lead.press("Change 4")
    lead.press("Retract the ruling of lead")
    lead.lacks("ruling")
    assert label_of(api, graph, 4) == "billing"


def test_conflicts_and_likely_wrong_labels_are_settled(lead, api, project):
    graph, truth = project
    api.label(graph, truth | {"7": "other"}, annotator="ann")
    api.label(graph, {"100": "billing"}, annotator="bo")
    lead.project(graph).follow("Settle the conflicts")
    expect(lead.rows("Conflicts")).to_contain_text(re.compile("note 100.*ann: bug.*bo: billing"))
    lead.press("Settle 100 as bug")
    lead.sees("No conflicts")
    lead.press("Look for wrong labels")
    expect(lead.rows("Likely wrong labels").first).to_contain_text("note 7")
    lead.press("Change 7")
    lead.press("billing")
    expect(lead.rows("Likely wrong labels").first).to_contain_text("settled")
    assert [label_of(api, graph, node) for node in (100, 7)] == ["bug", "billing"]


def test_a_sheet_changes_nothing_until_its_effect_has_been_seen(lead, api, project):
    graph, _ = project
    api.label(graph, {1: "billing", 2: "billing"})
    before = votes(api, graph)
    lead.project(graph, "labels").follow("Upload labels")
    lead.choose(sheet("notes.csv", "id,topic\n1,call back\n2,ask Bo\n"))
    lead.sees("This file names no annotator")
    lead.field("Annotator").fill("anonymous")
    lead.page.keyboard.press("Tab")
    lead.sees("2 items would lose the present label.", "call back")
    lead.check_access()

    lead.choose(sheet("mine.csv", "id,label,topic\n1,x,bug\n3,y,other\nnobody,z,bug\n"))
    lead.field("Label column").select_option("topic")
    lead.field("Annotator").fill("anonymous")
    lead.page.keyboard.press("Tab")
    expect(lead.rows("Labels that would change").first).to_have_text("1billingbug")
    expect(lead.rows("Bad rows")).to_contain_text("nobody")
    assert votes(api, graph) == before
    lead.press("Store 2 votes, and leave out the bad rows")
    lead.sees("Stored: 1 new vote, and 1 changed vote.")
    assert votes(api, graph) == before | {("1", "anonymous"): "bug", ("3", "anonymous"): "other"}


def test_a_workbooks_sheet_is_chosen_and_may_be_a_models(lead, api, project):
    graph, _ = project
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for name, label in (("First", "bug"), ("Second", "other")):
            pd.DataFrame({"id": [7], "label": label}).to_excel(writer, sheet_name=name, index=False)
    lead.project(graph, "labels").follow("Upload labels")
    lead.choose({"name": "book.xlsx", "mimeType": "application/zip", "buffer": book.getvalue()})
    lead.field("Labelled by").select_option("model")
    lead.field("Sheet").fill("Second")
    lead.page.keyboard.press("Tab")
    expect(lead.rows("The first rows of book.xlsx").first).to_have_text("7other")
    lead.press("Store 1 vote")
    lead.sees("Stored: 1 new vote")
    [item] = api.items(f"/graphs/{graph}/labels")
    assert (item["status"], item["votes"][0]["label"]) == ("guessed", "other")


def test_a_corrected_data_set_is_stored_once_the_lead_says_so(lead, api, project):
    graph, _ = project
    api.label(graph, {1: "billing"}, annotator="ann")
    lead.project(graph, "labels").follow("Upload labels")
    lead.choose(sheet("dataset.csv", "node,label,source,confidence\n1,bug,vote,\n"))
    lead.page.get_by_label("Store my corrections").check()
    lead.press("Store 1 vote")
    lead.sees("Stored: 1 new vote")
    assert label_of(api, graph, 1) == "bug"


def test_picks_download_as_a_sheet_to_fill_in(lead, api, project):
    graph, truth = project
    lead.project(graph, "picks").press("Pick")
    rows = lead.download_rows("Sheet to fill in")
    assert [row["label"] for row in rows] == [""] * 10
    filled = io.StringIO()
    csv.writer(filled).writerows([rows[0], *((row | {"label": truth[row["id"]]}).values() for row in rows)])
    lead.project(graph, "labels?upload=1").choose(sheet("picks.csv", filled.getvalue()))
    lead.press("Store 10 votes")
    lead.sees("Stored: 10 new votes")
    stored = csv_rows(api.ok(f"GET /graphs/{graph}/labels?format=csv"))
    assert {row["node"]: row["label"] for row in stored} == {row["id"]: truth[row["id"]] for row in rows}


def test_a_refusal_is_in_the_pages_words_and_on_the_screen(new_tab, api, project):
    graph, _ = project
    lead = new_tab(api.key, device=PHONE).project(graph, "team")

    def refusal():
        alert = lead.page.get_by_role("alert")
        expect(alert).to_be_in_viewport(ratio=0.9)
        assert not re.search(r"`|\b(GET|POST|PUT|Prefer|fraction|nodes?)\b", alert.inner_text())
        return alert.inner_text()

    lead.field("Second opinions").fill("70")
    lead.field("Checks of doubtful labels").fill("40")
    lead.press("Save")
    assert refusal() == "“Second opinions” and “Checks of doubtful labels” may add up to 100% at most."
    lead.field("Checks of doubtful labels").fill("0.7")
    lead.press("Save")
    lead.sees("Saved")
    assert api.ok(f"GET /graphs/{graph}/queue").items() >= {"overlap": 0.7, "review": 0.007}.items()

    lead.project(graph, "models").press("Train")
    assert "two classes" in refusal()
    lead.project(graph, "picks?id=gone")
    assert "no such recommendation" in refusal()
    show_rows = lead.project(graph, "labels?upload=1").hold("**/previews")
    with lead.page.expect_response(lambda answer: answer.request.method == "POST"):
        lead.choose(sheet("wide.csv", "id,a,b\n" + "1,x,y\n" * 5))
    lead.page.wait_for_timeout(200)  # The refusal has come first, and could be drawn by now.
    show_rows()
    lead.sees("Id column")
    expect(lead.page.get_by_role("table")).to_be_visible()
    assert "“Label column”" in refusal()


def test_a_lead_does_not_overwrite_anothers_guidelines(lead, api, project):
    at = f"/graphs/{project[0]}/classes"
    lead.project(project[0], "classes").field("Only these classes").check()
    api.ok(f"PUT {at}", json={"guidelines": "The other lead's"})
    lead.press("Save")
    lead.sees("Saved")
    assert api.ok(f"GET {at}").items() >= {"closed": True, "guidelines": "The other lead's"}.items()
    lead.field("Guidelines").fill("Mine")
    api.ok(f"PUT {at}", json={"guidelines": "Changed again"})
    lead.press("Save")
    lead.sees("Someone else has changed")
    assert api.ok(f"GET {at}")["guidelines"] == "Changed again"


def test_a_conflict_that_is_settled_below_leaves_the_table_above(lead, api, project):
    graph, truth = project
    api.label(graph, truth, annotator="ann")
    api.label(graph, {"100": "billing"}, annotator="bo")
    lead.project(graph, "review").press("Look for wrong labels")
    expect(lead.rows("Conflicts")).to_have_count(1)
    lead.press("Change 100")
    lead.press("bug")
    expect(lead.rows("Likely wrong labels").filter(has_text="settled")).to_have_count(1)
    lead.sees("No conflicts")


def test_find_offers_to_label_an_item_that_has_no_label(lead, api, project):
    lead.project(project[0], "labels?node=7").sees("This item has no label yet", "note 7")
    lead.press("Label 7")
    lead.press("bug")
    expect(lead.rows("Labels")).to_contain_text("lead (ruling): bug")


def test_the_first_click_stores_and_a_new_conflict_is_shown_as_one(lead, api, project):
    graph, _ = project
    api.label(graph, {1: "billing"}, annotator="ann")
    lead.project(graph, "labels?upload=1").choose(sheet("mine.csv", "id,label\n1,bug\n2,bug\n"))
    expect(lead.rows("Labels that would change").first).to_have_text("1billingIn conflict")
    lead.field("Annotator").fill("bo")
    lead.press("Store 2 votes")
    lead.sees("Stored: 2 new votes")
    assert votes(api, graph) == {("1", "ann"): "billing", ("1", "bo"): "bug", ("2", "bo"): "bug"}

    lead.choose(sheet("mine.csv", "id,label\n2,other\n"))
    lead.sees("Store 1 vote")
    lead.field("Annotator").fill("bo")
    lead.press("Store 1 vote")
    lead.sees("something else would change")
    assert votes(api, graph)["2", "bo"] == "bug"


def test_search_results_are_labelled_and_erased_at_once(lead, api):
    rows = "".join(
        f"{at},{'Refund my order' if at < 30 else 'Where is the parcel'} {at}\n" for at in range(40)
    )
    graph = api.ok("POST /graphs", files={"nodes": f"id,text\n{rows}"}, data={"text_column": "text"})["id"]
    api.label(graph, {0: "post", 35: "post", 1: "money"}, annotator="ann")
    lead.project(graph, "items").field("Words").fill("refund")
    lead.press("Search")
    lead.press("Select all 30")
    lead.sees("30 items selected")
    lead.page.get_by_label("Select 2", exact=True).uncheck()
    lead.check_access()
    lead.press("Label them")
    lead.press("money")
    lead.sees("Labelled otherwise now: 1 item")
    with lead.page.expect_request("**/labels") as sent:
        lead.press("Label 29 items as money")
    lead.sees("Labelled: 29 items as money", "In conflict")
    assert sent.value.post_data_json["blind"] is False
    assert {int(node) for node, name in votes(api, graph) if name == "lead"} == {*range(30)} - {2}

    lead.project(graph, "items?q=parcel").follow("Like 35")
    lead.sees("The items most like 35")
    lead.rows("Items").first.get_by_role("checkbox").check()
    lead.press("Erase")
    lead.page.get_by_role("dialog").get_by_role("button", name="Erase").click()
    lead.sees("Erased: 1 item")
    assert api.ok(f"GET /graphs/{graph}/nodes?q=parcel")["total"] == 9
