"""Signing in, uploading, and looking after projects and their classes."""

import os
import re

import pytest

from tests.page.browser import expect, sheet
from tests.page.projects import votes
from tests.samples import edge_file, path

TEXTS = "who,comment\n" + "".join(f"u{at},Parcel {at} came late and the box was wet\n" for at in range(30))


def create(lead, api):
    lead.press("Create the project")
    lead.sees("Confirm the classes")
    return api.items("/graphs")[0]


def test_a_key_can_be_changed_and_forgotten_and_shows_its_workspace(new_tab, api, other_api):
    api.ok("POST /graphs", json={"edges": path(3), "name": "Ours"})
    tab = new_tab().open()
    tab.check_access()
    tab.field("Key").fill("wrong")
    tab.press("Continue")
    tab.sees("That key is not known")
    for client, projects in ((api, "Ours"), (other_api, "No projects yet")):
        tab.field("Key").fill(client.key)
        tab.field("Remember it").check()
        tab.press("Continue")
        tab.page.reload()
        tab.sees(f"Workspace {client.ok('GET /me')['workspace']}", projects)
        tab.press("Sign out")
    tab.page.reload()
    tab.sees("Sign in")
    assert tab.page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_a_sheet_of_texts_is_read_as_one_and_never_without_its_text(lead, api):
    lead.open("/new").choose(sheet("comments.csv", TEXTS))
    expect(lead.field("Text column")).to_have_value("comment")
    expect(lead.rows("The first rows of comments.csv").first).to_contain_text("Parcel 0 came late")
    lead.check_access()
    lead.field("Text column").select_option("")
    lead.sees("nothing tells them apart")
    expect(lead.button("Create the project")).to_be_disabled()
    lead.field("Text column").select_option("comment")
    lead.field("Text encoder").select_option("")
    assert api.items("/graphs") == []
    made = create(lead, api)
    assert (made["name"], made["nodes"], made["read_as"]["text_column"]) == ("comments", 30, "comment")


def test_a_sheet_brings_its_labels_and_can_be_added_again(lead, api):
    rows = "".join(f"Parcel {at} came late and wet,{'post' * (at < 3)}\n" for at in range(9))
    lead.open("/new").choose(sheet("week.csv", f"comment,topic\n{rows}"))
    lead.field("Label column").select_option("topic")
    lead.field("Text encoder").select_option("")
    made = create(lead, api)
    lead.project(made["id"], "data").follow("Add data")
    lead.choose(sheet("week.csv", f"comment,topic\n{rows}Parcel lost,post\n"))
    lead.press("See what would change")
    counts = re.compile(r"New items\s+1\s+Replaced items\s+0\s+Unchanged items\s+9\s+New labels\s+1")
    lead.sees("What would change", counts)
    assert api.ok(f"GET /graphs/{made['id']}")["nodes"] == 9
    lead.press("Add to the project")
    lead.sees("The data was added", counts)
    assert len(api.items(f"/graphs/{made['id']}/labels")) == 4


def test_files_are_told_apart_can_be_removed_and_are_not_used_again(lead, api):
    files = {
        "links.csv": edge_file(path(4)),
        "items.csv": "id,kind\n" + "".join(f"{v},a\n" for v in range(9)),
    }
    lead.open("/new")
    dropped = lead.page.evaluate_handle(
        """files => {
          const transfer = new DataTransfer();
          for (const [name, text] of Object.entries(files)) transfer.items.add(new File([text], name));
          return transfer;
        }""",
        files | {"more.csv": edge_file(path(50))},
    )
    lead.page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    lead.sees("links.csv and more.csv are each taken as “Links”")
    lead.press("Remove more.csv")
    assert create(lead, api)["nodes"] == 9

    lead.follow("Projects")
    lead.follow("New project")
    lead.choose(sheet("links.csv", files["links.csv"]))
    assert create(lead, api)["nodes"] == 4
    lead.follow("Data")
    lead.follow("Add data")
    lead.choose(sheet("more.csv", edge_file(path(50))))
    lead.press("See what would change")
    lead.press("Add to the project")
    lead.sees(re.compile(r"Items\s+50\s+Links\s+49"))


def test_a_file_that_was_mended_on_disk_can_be_sent(lead, api, tmp_path):
    file = tmp_path / "<b>links.csv"
    file.write_text("source,target\na,b\nc\n")
    lead.open("/new").choose(file)
    lead.sees("<b>links.csv, line 3")
    expect(lead.button("Create the project")).to_be_disabled()
    file.write_text("source,target\na,b\nc,d\n")
    lead.choose(file)
    expect(lead.button("Create the project")).to_be_enabled()

    file.write_text("source,target\na,b\nc,d\ne,f\n")
    os.utime(file, (0, 0))
    lead.press("Create the project")
    lead.sees("has changed on disk since you chose it")
    lead.lacks("does not answer")
    lead.choose(file)
    assert create(lead, api)["nodes"] == 6


def test_an_upload_shows_its_work_and_survives_a_reload(lead, api):
    reading, following = lead.hold("**/previews"), lead.hold("**/uploads/*")
    lead.open("/new").choose(sheet("links.csv", edge_file(path(4))))
    lead.sees("Reading the file…")
    reading()
    lead.press("Create the project")
    lead.sees("This goes on if you leave the page.")
    lead.page.reload()
    lead.sees("This goes on if you leave the page.")
    following()
    lead.sees("Confirm the classes")
    assert len(api.items("/graphs")) == 1


def test_projects_are_renamed_and_deleted(lead, api):
    _, doomed = (api.ok("POST /graphs", json={"edges": path(3), "name": name})["id"] for name in "AB")
    lead.open().press("Rename A")
    lead.page.get_by_role("textbox", name="Name").fill("<i>Tickets</i>")
    lead.page.keyboard.press("Enter")
    lead.sees("<i>Tickets</i>")
    lead.press("Delete B")
    lead.check_access()
    lead.press("Delete")
    expect(lead.rows("Projects")).to_have_count(1)
    assert [graph["name"] for graph in api.items("/graphs")] == ["<i>Tickets</i>"]
    lead.project(doomed).sees("There is no such project")


def test_classes_are_ordered_renamed_and_merged(lead, api, project):
    graph, _ = project
    api.label(graph, {0: "billing", 1: "bug", 2: "other"})
    lead.project(graph, "classes").press("Move up other")
    expect(lead.rows("Classes").nth(1)).to_contain_text("other")
    for old, new, button in (("billing", "money", "Save"), ("bug", "other", "Merge")):
        lead.press(f"Edit {old}")
        lead.page.get_by_role("textbox", name="Name").fill(new)
        lead.page.get_by_role("dialog").get_by_role("button", name=button).click()
        expect(lead.button(f"Edit {old}")).to_have_count(0)
    listed = api.ok(f"GET /graphs/{graph}/classes")["items"]
    assert [(one["name"], one["count"]) for one in listed] == [("money", 1), ("other", 2)]


def test_the_api_docs_render(new_tab, server):
    tab = new_tab()
    tab.page.goto(f"{server.url}/docs")
    tab.sees("Ask which nodes to label.")


def test_a_table_without_texts_is_enough(lead, api):
    rows = "".join(f"{at},{20 + at % 7},{'DSL' if at % 2 else 'Fibre'}\n" for at in range(12))
    lead.open("/new").choose(sheet("customers.csv", f"id,age,plan\n{rows}"))
    assert create(lead, api)["features"] == 2


def test_signing_out_reaches_other_tabs_and_forgets_the_name(new_tab, api, project):
    lead = new_tab().open()
    lead.field("Key").fill(api.key)
    lead.field("Remember it").check()
    lead.press("Continue")
    lead.project(project[0], "label").field("Your name").fill("lea")
    lead.press("Start")
    lead.item()
    other = lead.context.new_page()
    other.goto(lead.url)
    other.get_by_role("button", name="Sign out").click()
    lead.sees("Sign in")
    assert lead.page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_links_stay_until_they_are_copied_and_a_lost_one_is_replaced(lead, api, project):
    lead.project(project[0], "team").sees("and nothing else")
    for name in ("ann", "bo"):
        lead.field("Annotator's name").fill(name)
        lead.press("Invite")
        lead.sees(f"Send this link to {name}")
    lead.follow("Overview")
    lead.follow("Team")
    old = lead.field("The link of ann").input_value()
    lead.press("New link for ann")
    lead.press("New link")
    expect(lead.field("The link of ann")).not_to_have_value(old)
    links = old, lead.field("The link of ann").input_value()
    assert [api.service.client(one.rpartition("=")[2]).get("/me").status_code for one in links] == [401, 200]


def test_an_upload_that_fails_unseen_is_listed_and_its_error_goes_once_it_is_mended(lead, api):
    rows = "".join(f"Parcel {at} came late and wet,{'ab'[at % 2]}\n" for at in range(9))
    broken = sheet("week.csv", f"comment,label\n{rows}Parcel lost,{'x' * 300}\n")
    for leaves in (True, False):
        lead.open("/new").choose(broken)
        lead.field("Text encoder").select_option("")
        lead.press("Create the project")
        if leaves:
            lead.page.wait_for_url("**upload=*")
            lead.open().sees("week, sent on", "was not stored")
            lead.press("Dismiss")
            lead.lacks("was not stored")
    lead.sees("Nothing was stored")
    lead.choose(sheet("week.csv", f"comment,label\n{rows}"))
    expect(lead.page.get_by_role("alert")).to_have_count(0)
    create(lead, api)
    assert [one["status"] for one in api.items("/uploads")] == ["succeeded"]


def test_unsaved_classes_and_guidelines_are_kept_and_told_of(lead, api, project):
    lead.project(project[0], "classes").field("Guidelines").fill("Be kind")
    lead.field("New classes").fill("refund")
    lead.follow("Team")
    lead.sees("You have not saved the guidelines and rules", "You have not saved the classes")
    lead.check_access()
    lead.press("Discard")
    lead.follow("Go back to them")
    lead.press("Save")
    lead.sees("Saved")
    saved = api.ok(f"GET /graphs/{project[0]}/classes")
    assert (saved["guidelines"], len(saved["items"])) == ("Be kind", 3)


@pytest.mark.parametrize(
    ("typed", "verbatim", "classes"),
    [
        ("billing:Charges, fees\na, b;c", False, {"billing": "Charges, fees", "a": "", "b": "", "c": ""}),
        ("- 9:30\n2. over 1,000\nodd (a, b)", False, {"9:30": "", "over 1,000": "", "odd (a, b)": ""}),
        ("LOC:city\nyes, but", True, {"LOC:city": "", "yes, but": ""}),
    ],
)
def test_classes_are_read_as_people_type_them(lead, api, typed, verbatim, classes):
    graph = api.upload(path(3))
    lead.project(graph, "classes").field("New classes").fill(typed)
    lead.field("Each line is one name").set_checked(verbatim)
    expect(lead.page.locator("form .tag")).to_have_text([*classes])
    lead.press("Add classes")
    expect(lead.rows("Classes")).to_have_count(len(classes))
    listed = api.ok(f"GET /graphs/{graph}/classes")["items"]
    assert {one["name"]: one["description"] for one in listed} == classes


def test_a_project_is_exported_and_imported_and_a_person_erased(lead, api, project):
    graph, _ = project
    api.label(graph, {0: "billing", 1: "billing"}, annotator="ann/b?")
    api.label(graph, {2: "bug"}, annotator="bo")
    expect(lead.open().rows("Projects").locator("td").nth(2)).to_have_text("3")
    with lead.page.expect_download() as download:
        lead.press("Export Notes")
    lead.press("Import")
    lead.choose(download.value.path())
    lead.sees("Next step")
    lead.follow("Team")
    for name, with_answers in (("ann/b?", False), ("bo", True)):
        lead.press(f"Erase {name}")
        lead.field("Erase their answers too").set_checked(with_answers)
        lead.press("Erase")
        expect(lead.button(f"Erase {name}")).to_have_count(0)
    copy = api.items("/graphs")[0]["id"]
    assert [(node, name[:7]) for node, name in votes(api, copy)] == [("0", "erased-"), ("1", "erased-")]
    assert len(votes(api, graph)) == 3


def test_a_column_is_hidden_and_another_becomes_the_labels(lead, api):
    rows = "".join(f"{at},{20 + at % 7},{'DSL' if at % 2 else 'Fibre'}\n" for at in range(12))
    graph = api.ok("POST /graphs", files={"nodes": f"id,age,plan\n{rows}"})["id"]
    lead.project(graph, "data").press("Hide age")
    expect(lead.button("Show age")).to_be_visible()
    lead.press("Use plan as labels")
    lead.press("Use as labels")
    expect(lead.button("Show plan")).to_be_visible()
    assert len(votes(api, graph)) == 12
