"""The whole loop against a running service: upload, pick, label, train, and pick again.

    python examples/loop.py [URL]        with LABELCOVER_KEY set, if the service needs a key

The 400 support tickets here are generated, and truth.csv stands in for the annotators.
"""

import csv
import os
import sys
import time
from pathlib import Path

import requests

URL = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8000"
HERE = Path(__file__).parent
TRUTH = dict(csv.reader((HERE / "truth.csv").read_text().splitlines()[1:]))


def call(method: str, path: str, **options: object) -> dict:
    response = requests.request(method, URL + path, auth=("", os.getenv("LABELCOVER_KEY", "")), **options)
    if not response.ok:
        sys.exit(response.json()["detail"])
    return response.json()


def pick_and_label(graph: str, **request: object) -> None:
    picks = call("POST", "/recommend", json={"graph_id": graph, **request})["nodes"]
    labels = [{"node": pick["id"], "label": TRUTH[pick["id"]]} for pick in picks]
    call("POST", f"/graphs/{graph}/labels", json={"labels": labels})


files = {"file": (HERE / "edges.csv").read_bytes(), "nodes": (HERE / "nodes.csv").read_bytes()}
graph = call("POST", "/graphs", files=files, data={"name": "tickets", "text_column": "text"})["id"]

# Random picks that are held out of training are what measures accuracy.
pick_and_label(graph, k=60, strategy="random", audit=True)

for labels in (6, 12):
    pick_and_label(graph, k=6, strategy="soft_cover")
    run = call("POST", "/train", json={"graph_id": graph})
    while run["status"] in ("queued", "running"):
        time.sleep(0.5)
        run = call("GET", f"/runs/{run['id']}")
    if run["status"] != "succeeded":
        sys.exit(run["error"])
    low, high = run["metrics"]["interval"]
    print(f"{labels} labels: accuracy {run['metrics']['accuracy']:.0%} ({low:.0%} to {high:.0%})")

for row in call("GET", f"/runs/{run['id']}/predictions?limit=3")["items"]:
    print(f"{row['node']}: {row['label']} ({row['confidence']:.0%})")
