"""A real browser, and a tab that is used as a person would. The benchmarks use these too."""

import contextlib
import importlib.util
import os
import shutil
import tempfile
from pathlib import Path

from tests.backends import lacking
from tests.harness import until
from tests.samples import csv_rows

PATIENCE_MS = int(os.environ.get("LABELCOVER_TEST_PATIENCE_MS", 60_000))
DESKTOP = {"viewport": {"width": 1200, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
_QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


def expect(subject):
    """Playwright's, which is imported late so that the tests can be collected without it."""
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    return expect(subject)


@contextlib.contextmanager
def launched(firefox=None):
    """The system's Chromium, or the Firefox at this path."""
    program = firefox or shutil.which("chromium")
    if not (program and all(map(importlib.util.find_spec, ["playwright", "axe_playwright_python"]))):
        lacking("Chromium, and the `services` extra")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if firefox:
            with tempfile.TemporaryDirectory() as folder:
                options = {"executable_path": program, "channel": "moz-firefox", "downloads_path": folder}
                browser = playwright.firefox.launch(**options)
                browser.downloads = Path(folder)
                yield browser
        else:
            yield playwright.chromium.launch(executable_path=program, args=_QUIET)


def sheet(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


class Tab:
    """With storage of its own. `surprises` has its script errors, alerts and requests to other sites."""

    def __init__(self, browser, url, key=None, device=DESKTOP):
        self.url, self.context, self.surprises = url, browser.new_context(**device), []
        self.downloads = getattr(browser, "downloads", None)
        self.context.set_default_timeout(PATIENCE_MS)
        page = self.page = self.context.new_page()
        page.on("dialog", lambda dialog: (self.surprises.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", lambda error: self.surprises.append(error))
        page.on("request", lambda sent: url in sent.url[: len(url) + 5] or self.surprises.append(sent.url))
        if key:
            page.add_init_script(f"sessionStorage.apiKey = '{key}'")

    def open(self, path="/"):
        self.page.goto(f"{self.url}/#{path}")
        return self

    def project(self, graph, view=""):
        return self.open(f"/projects/{graph}/{view}")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).last

    def press(self, name):
        self.button(name).click()

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=isinstance(name, str)).last.click()

    def field(self, label):
        return self.page.get_by_label(label).filter(visible=True).last

    def choose(self, *files):
        self.page.set_input_files("[type=file]", files)

    def sees(self, *texts):
        for text in texts:
            expect(self.page.locator("body")).to_contain_text(text, use_inner_text=True)

    def lacks(self, text):
        expect(self.page.locator("body")).not_to_contain_text(text, use_inner_text=True)

    def rows(self, table):
        return self.page.get_by_role("table", name=table, exact=True).locator("tbody tr")

    def download(self, button):
        if self.downloads:  # Playwright does not hear of a stock Firefox's.
            self.press(button)
            return until(lambda: "".join(one.read_text("utf-8-sig") for one in self.downloads.glob("*.csv")))
        with self.page.expect_download() as download:
            self.press(button)
        return download.value.path().read_text(encoding="utf-8-sig")

    def download_rows(self, button):
        return csv_rows(self.download(button))

    def hold(self, pattern):
        """Keep such requests waiting, until the function that this returns is called."""
        held = []
        self.page.route(pattern, lambda route: held.append(route))

        def release():
            for route in held:
                route.continue_()
            self.page.unroute(pattern)

        return release

    def item(self):
        """The id of the item to label, once it is there, or None if nothing is left."""
        return self.page.wait_for_function(
            """() => {
              const id = document.querySelector(".desk .item .id");
              const end = document.querySelector(".desk .end [role=status]:not(.busy)");
              return id ? [id.textContent] : end && [null];
            }"""
        ).json_value()[0]

    def answer(self, key):
        """Press a key, and give the item that it was for."""
        node = self.item()
        self.page.keyboard.press(key)
        return node

    def reach(self, target):
        """Press Tab until the keyboard is on something."""
        target.wait_for()
        for _ in range(150):
            if target.evaluate("one => one === document.activeElement"):
                return self.page.keyboard
            self.page.keyboard.press("Tab")
        raise AssertionError(f"The keyboard does not reach {target}")

    def tap(self, name):
        """After a pause, or it might be taken for the second half of a double tap."""
        self.page.wait_for_timeout(360)
        self.button(name).tap()

    def settle(self):
        self.page.locator("h1").wait_for()
        self.page.wait_for_function(
            """async () => {
              for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
            }"""
        )
        expect(self.page.locator(".busy")).to_have_count(0)

    def check_access(self):
        """axe-core finds nothing, and nothing is wider than the screen."""
        from axe_playwright_python.sync_playwright import Axe

        self.settle()
        found = Axe().run(self.page).response["violations"]
        assert [(one["id"], [node["html"] for node in one["nodes"]]) for one in found] == [], self.page.url
        assert self.page.evaluate("document.documentElement.scrollWidth") <= self.page.viewport_size["width"]
