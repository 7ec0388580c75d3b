"""Take the manual's pictures of the page, from the example messages.

python -m benchmarks.pictures
"""

import json

from benchmarks.page import running
from tests.harness import until
from tests.page.projects import invitation
from tests.samples import ROOT, csv_rows

EXAMPLES, IMAGES = ROOT / "examples", ROOT / "docs" / "images"
ANSWERS_SHOWN = 24


def main() -> None:
    truth = {row["id"]: row["label"] for row in csv_rows((EXAMPLES / "messages-truth.csv").read_text())}
    classes = json.loads((EXAMPLES / "classes.json").read_text())
    names = [one["name"] for one in classes["items"]]
    with running() as (api, new_tab):
        fields = {"name": "Support messages", "text_column": "text", "encoder": "default"}
        table = (EXAMPLES / "messages.csv").read_text()
        graph = api.ok("POST /graphs", files={"nodes": table}, data=fields)["id"]
        api.ok(f"PUT /graphs/{graph}/classes", json=classes)
        api.ok(f"PUT /graphs/{graph}/finish", json={"max_error": 0.05})

        desk, answers = new_tab().open(invitation(api, graph, "ann")), 0
        while node := desk.item():
            if answers == ANSWERS_SHOWN:
                desk.sees(f"{answers} answers, all saved", "Similar items")
                desk.page.screenshot(path=IMAGES / "page.png")
            desk.answer(str(names.index(truth[node]) + 1))
            answers += 1
        until(lambda: api.ok(f"GET /graphs/{graph}/finish")["state"] == "done")

        lead = new_tab().project(graph, "finish")
        lead.sees("Accepted from the model", "Accepted prediction")
        lead.page.screenshot(path=IMAGES / "finish.png", full_page=True)


if __name__ == "__main__":
    main()
