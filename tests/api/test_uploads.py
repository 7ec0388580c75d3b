"""Invented samples of what other tools save, each sent over HTTP and held to the best of its outcomes."""

import json

import pytest

from tests.samples import FIXTURES

FOLDER = FIXTURES / "uploads"
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))
CASES = [case for case in EXPECTED if "recommend" not in case]
PICKED = [case for case in EXPECTED if "recommend" in case]
STORED = {
    "foreign-ids": {"labels": {}},
    "list-cells": {"labels": {}},
    "graphml-rounded": {"nodes": 3, "edges": 2},
}
"""What must be stored where the best outcome is a warning or a refusal."""


def send(api, route, part):
    files = {field: (name, (FOLDER / name).read_bytes()) for field, name in part["files"].items()}
    answer = api.post(route, files=files, data=part["form"])
    assert answer.status_code in (200, 201, 422), answer.text
    said = " ".join(answer.json()["warnings"]) if answer.ok else answer.json()["detail"]
    for name in part["files"].values():
        said = said.replace(name, "")
    return answer.json(), said.lower()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_uploads(api, case):
    right = case["right"][0]
    found, said = send(api, "/graphs", case["graph"])
    if "labels" in case:
        route = f"/graphs/{found['id']}/labels"
        _, said = send(api, route, case["labels"])
        found["labels"] = {item["node"]: item["label"] for item in api.items(route)}
    if "says" in right:
        assert any(word in said for word in right["says"]), said
        right = STORED[case["case"]]
    assert {name: found.get(name) for name in right} == right, said


@pytest.mark.parametrize("case", PICKED, ids=lambda case: case["case"])
def test_identical_items_are_picked_once(api, case):
    picks = api.picks(send(api, "/graphs", case["graph"])[0]["id"], **case["recommend"])
    assert len(picks) == case["recommend"]["k"]
    assert sum(int(node) < case["right"][0]["at_most_one_pick_below"] for node in picks) <= 1
