"""From a spreadsheet of texts to a finished data set, by the page alone.

LABELCOVER_TEST_FIREFOX names a Firefox in which to go through it as well.
"""

import importlib.util
import io
import os
import re

import openpyxl
import pytest

from tests.backends import lacking
from tests.page.browser import PHONE, expect, launched
from tests.samples import ROOT, csv_rows

FIREFOX = os.environ.get("LABELCOVER_TEST_FIREFOX")
CLASSES = {
    "billing": "Charges, invoices and ways to pay",
    "delivery": "Shipping, tracking and late parcels",
    "returns": "Sending something back, exchanges and refunds",
    "account": "Logging in, passwords and personal data",
    "faulty_product": "Something is broken or does not work",
}
MESSAGES = csv_rows((ROOT / "examples/messages.csv").read_text())
TRUTH = {row["id"]: row["label"] for row in csv_rows((ROOT / "examples/messages-truth.csv").read_text())}


@pytest.fixture(params=["chromium", *["firefox"] * bool(FIREFOX)], scope="module")
def browser(request):
    if not importlib.util.find_spec("sentence_transformers"):
        lacking("the `train` and `text` extras")
    with launched(request.param == "firefox" and FIREFOX) as running:
        yield running


@pytest.fixture(scope="module")
def workbook():
    """It has a title, no ids, and labels for every other row."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["Support messages, spring"], [], ["Message", "Topic"]):
        book.active.append(row)
    for at, row in enumerate(MESSAGES):
        book.active.append([row["text"], TRUTH[row["id"]] if at % 2 else None])
    book.save(file)
    return {"name": "spring.xlsx", "mimeType": "application/zip", "buffer": file.getvalue()}


def check_finished(rows, most_errors):
    assert [row["Message"] for row in rows] == [row["text"] for row in MESSAGES]
    is_right = [row["label"] == TRUTH[sent["id"]] for row, sent in zip(rows, MESSAGES, strict=True)]
    assert all(right for right, row in zip(is_right, rows, strict=True) if row["source"] == "vote")
    assert {row["source"] for row in rows} == {"vote", "accepted"}
    assert sum(row["source"] == "accepted" for row in rows) > 150
    assert is_right.count(False) <= most_errors * len(rows)


def true_class(node):
    """The workbook's rows are numbered from 0."""
    return TRUTH[MESSAGES[int(node)]["id"]]


def test_a_workbook_becomes_a_finished_data_set_by_keyboard_alone(new_tab, api, workbook):
    lead = new_tab().open()

    def enter(name, role="button"):
        lead.reach(lead.page.get_by_role(role, name=name, exact=True)).press("Enter")

    lead.reach(lead.field("Key")).type(f"{api.key}\n")
    enter("Start your first project", "link")
    with lead.page.expect_file_chooser() as chooser:
        lead.reach(lead.page.locator("[type=file]")).press("Space")
    chooser.value.set_files(workbook)
    lead.sees("“Topic” may hold labels for 300 of 600 rows, with 5 classes")
    expect(lead.field("Text column")).to_have_value("Message")
    enter("Use as labels")
    lead.sees("They will be stored")
    enter("Create the project")
    lead.sees("600 items read", "5 classes")
    lead.reach(lead.field("Guidelines")).type("Choose what the customer needs first.")
    enter("Confirm the classes")
    expect(lead.field("Errors allowed")).to_have_value("5")
    enter("Start labelling")
    lead.reach(lead.field("Your name")).type("lea\n")
    lead.sees("Choose what the customer needs first.", "Similar items", "Until it is done")
    lead.lacks("Topic")
    while node := lead.item():
        lead.page.keyboard.press(str(sorted(CLASSES).index(true_class(node)) + 1))
    lead.sees(re.compile(r"With 95% confidence, at most [\d.]+% of the whole data set"))
    with lead.page.expect_download() as download:
        enter("Download CSV")
    check_finished(csv_rows(download.value.path().read_text("utf-8-sig")), 0.05)


def test_a_workbook_becomes_a_finished_data_set_on_a_phone(new_tab, api, workbook):
    lead = new_tab(api.key, device=PHONE).open()
    lead.follow("New project")
    lead.choose(workbook)
    lead.tap("Use as labels")
    lead.check_access()
    lead.tap("Create the project")
    lead.sees("5 classes")
    lead.check_access()
    lead.tap("Confirm the classes")
    lead.field("Errors allowed").fill("15")
    lead.check_access()
    lead.tap("Start labelling")
    lead.field("Your name").fill("lea")
    lead.tap("Start")
    while node := lead.item():
        lead.tap(true_class(node))
    lead.check_access()
    check_finished(lead.download_rows("Download CSV"), 0.15)
    lead.follow("Overview")
    lead.sees("Every item has its label", re.compile(r"Left for people\s+0"))


def test_a_team_labels_until_it_is_done(new_tab, api):
    lead, people = new_tab(api.key).open("/new"), {"ann": new_tab(), "bo": new_tab()}
    lead.choose(ROOT / "examples/messages.csv")
    lead.press("Create the project")
    lead.field("New classes").fill("\n".join(map(": ".join, CLASSES.items())))
    lead.press("Confirm the classes")
    lead.field("Errors allowed").fill("10")
    lead.press("Start labelling")
    lead.sees("Your name")
    lead.follow("Team")
    for name in people:
        lead.field("Annotator's name").fill(name)
        lead.press("Invite")
        lead.sees(f"Send this link to {name}")
    for name, tab in people.items():
        tab.page.goto(lead.field(f"The link of {name}").input_value())
        tab.sees(CLASSES["returns"])
    lead.follow("Finish")
    lead.sees("The model is learning", "Likely left for people")

    finish = f"GET /graphs/{api.items('/graphs')[0]['id']}/finish"
    while True:
        held = [(tab, node) for tab in people.values() if (node := tab.item())]
        if not held and api.ok(finish)["state"] == "done":
            break
        for tab, node in held:
            tab.page.keyboard.press(str([*CLASSES].index(TRUTH[node]) + 1))
    lead.sees("Accepted from the model", "The forecast over time")
    expect(lead.rows("The finish by class")).to_have_count(5)
    lead.check_access()
    rows = lead.download_rows("Download CSV")
    assert [row["node"] for row in rows] == [*TRUTH]
    assert sum(row["source"] == "accepted" for row in rows) > 300
    assert sum(row["label"] != TRUTH[row["node"]] for row in rows) <= 60
