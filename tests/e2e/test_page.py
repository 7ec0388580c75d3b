"""The web page in a real Chromium. LABELCOVER_TEST_SCREENSHOTS names a folder for pictures of it."""

import importlib.util
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.backends import lacking
from tests.samples import ROOT, csv_rows

NASTY = "<script>alert(1)</script>"
NASTY_CLASS = "<img src=x onerror=alert(2)>"
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def page(server):
    if not (shutil.which("chromium") and all(map(importlib.util.find_spec, ["playwright", "torch"]))):
        lacking("Chromium, and the `services` and `train` extras")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=45_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1200, "height": 800})
        page.set_default_timeout(45_000)
        surprises = []
        page.on("dialog", lambda dialog: (surprises.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", surprises.append)
        page.on("request", lambda sent: sent.url.startswith(server.url) or surprises.append(sent.url))
        yield page
        browser.close()
    assert surprises == []


def snapshot(page, name):
    if folder := os.environ.get("LABELCOVER_TEST_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)


def file(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def test_from_upload_to_predictions(page, server, api):
    from playwright.sync_api import expect

    texts = {name: (ROOT / "examples" / f"{name}.csv").read_text() for name in ("edges", "nodes", "truth")}
    [hub] = api.picks(api.ok("POST /graphs", files={"file": texts["edges"]})["id"], k=1)
    api.ok(f"DELETE /graphs/{api.items('/graphs')[0]['id']}")
    texts = {
        name: text.replace(hub, NASTY).replace(",bug\n", f",{NASTY_CLASS}\n") for name, text in texts.items()
    }
    truth = {row["id"]: row["label"] for row in csv_rows(texts["truth"])}

    def press(name):
        page.get_by_role("button", name=name, exact=True).press("Enter")

    page.goto(server.url)
    for key, note in (("wrong", "kept only"), (api.key, "not known")):
        expect(page.locator("#key-note")).to_contain_text(note)
        snapshot(page, "key")
        page.keyboard.type(f"{key}\n")
    expect(page.locator("#graph")).to_have_attribute("aria-busy", "false")
    snapshot(page, "empty")

    page.set_input_files("[name=file]", file("<b>.csv", "source,target\na,b\nc\n"))
    press("Upload")
    expect(page.locator("#graph .error")).to_contain_text("<b>.csv, line 3")
    snapshot(page, "error")

    dropped = page.evaluate_handle(
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 'tickets.csv')); return d }",
        texts["edges"],
    )
    page.dispatch_event(".drop.main", "drop", {"dataTransfer": dropped})
    page.set_input_files("[name=nodes]", file("nodes.csv", texts["nodes"]))
    page.get_by_text("Reading options").press("Enter")
    page.get_by_label("Text column").fill("text")
    press("Upload")
    expect(page.locator("#summary")).to_contain_text("Nodes400")
    expect(page.locator("#curve polyline")).to_have_count(3)
    press("Train")
    expect(page.locator("#training .error")).to_contain_text("two classes")
    snapshot(page, "uploaded")

    page.locator("#curve").click(position={"x": 75, "y": 5})
    expect(page.get_by_label("3 hops")).to_be_checked()
    page.get_by_label("2 hops").check()
    page.get_by_label("Percent to cover").fill("60")
    page.keyboard.press("Enter")
    expect(page.locator("#picks-summary")).to_contain_text(re.compile(r"r = 26\d\.\d%"))
    page.get_by_label("Nodes to pick").fill("12")
    page.keyboard.press("Enter")
    expect(page.locator("#pick-rows tr")).to_have_count(12)
    expect(page.locator("#drawing text")).to_have_count(12)
    expect(page.locator("#pick-rows b").first).to_have_text(NASTY)
    with page.expect_download() as download:
        press("Download CSV")
    picks = [row["id"] for row in csv_rows(download.value.path().read_text())]

    page.get_by_label(f"Label of {NASTY}").focus()
    for node in picks:
        page.keyboard.type(truth[node])
        page.keyboard.press("Tab")
    expect(page.locator("#label-counts")).to_contain_text("12 labelled")
    press("Train")
    expect(page.locator("#run-progress")).to_be_visible()
    snapshot(page, "training")
    expect(page.locator("#accuracy")).to_contain_text("Not measured")

    page.reload()
    expect(page.get_by_label(f"Label of {NASTY}")).to_have_value(truth[NASTY])
    press("Pick 50 at random to measure accuracy")
    expect(page.locator("#pick-rows tr")).to_have_count(50)
    audit = "id,label\n" + "".join(
        f"{id},{truth[id]}\n" for id in page.locator("#pick-rows b").all_inner_texts()
    )
    page.set_input_files("#label-file", file("audit.csv", audit))
    expect(page.locator("#label-counts")).to_contain_text("50 held out")
    press("Train")
    expect(page.locator("#accuracy")).to_contain_text(f"95% interval{NASTY_CLASS}")
    expect(page.locator("#prediction-rows tr")).to_have_count(100)
    page.wait_for_function(
        "() => [...document.querySelectorAll('#plots img')].every(plot => plot.naturalWidth)"
    )
    expect(page.locator("#plots img")).to_have_count(4)
    snapshot(page, "trained")

    page.get_by_label("Find a node").fill(NASTY)
    press("Explain")
    expect(page.locator("#prediction-rows")).to_contain_text(f"{NASTY}{truth[NASTY]}Leans most on {NASTY}")
    page.set_viewport_size({"width": 400, "height": 800})
    snapshot(page, "narrow")
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 400


def test_the_api_docs_render(page, server):
    from playwright.sync_api import expect

    page.goto(f"{server.url}/docs")
    expect(page.get_by_text("Ask which nodes to label.")).to_be_visible()
    snapshot(page, "docs")
