"""Each view of a project whose every text is markup, under axe-core."""

import csv
import io

import pytest

from tests.page.browser import DESKTOP, PHONE, expect
from tests.page.projects import invitation


def markup(what):
    return f"<img src=x onerror=alert('{what}')>&amp;"


def test_users_text_stays_text_and_all_is_accessible(new_tab, api):
    pytest.importorskip("torch")
    classes = [markup("class"), "constructor", "a_very_long_name_without_any_space_" * 2]
    truth = {f"{markup('id')}?#{at}": classes[at % 3] for at in range(90)}
    table = io.StringIO()
    texts = ([node, f"{markup('text')} about {label}", "x" * 300] for node, label in truth.items())
    csv.writer(table).writerows([["id", "text", markup("column")], *texts])
    upload = {"files": {"nodes": table.getvalue()}, "data": {"text_column": "text", "name": markup("name")}}
    graph = api.ok("POST /graphs", **upload)["id"]
    items = [{"name": name, "description": markup("description")} for name in classes]
    api.ok(f"PUT /graphs/{graph}/classes", json={"items": items, "guidelines": markup("guidelines")})
    audit = api.picks(graph, k=6, strategy="random", audit=True)
    learnt = [node for node in truth if node not in audit][:12]
    api.label(graph, {node: truth[node] for node in (*audit, *learnt)}, annotator=markup("annotator"))
    run = api.train(graph)["id"]
    api.label(graph, {learnt[0]: next(one for one in classes if one != truth[learnt[0]])}, annotator="bo")
    api.label(graph, {learnt[1]: classes[0]}, annotator=markup("model"), source="model")
    picks = api.ok("POST /recommend", json={"graph_id": graph, "k": 3, "with_data": True})["id"]
    api.ok("POST /acceptances", json={"run_id": run, "max_error": 0.3})
    link = invitation(api, graph, markup("annotator"))

    views = {
        "": "class",
        "data": "column",
        "items": "text",
        "labellers": "model",
        "classes": "description",
        "team": "annotator",
        "picks": "name",
        f"picks?id={picks}": "text",
        "labels": "annotator",
        "review": "class",
        "models": "name",
        f"models?run={run}": "text",
        "finish": "name",
        "finish?audit=1": "name",
        "finish?goal=1": "name",
    }
    # One pass for each width, and with it one for each colour scheme.
    for device in (DESKTOP, PHONE | {"color_scheme": "dark"}):
        tab = new_tab(api.key, device=device)
        for view, shown in views.items():
            tab.project(graph, view).sees(markup(shown))
            tab.check_access()
            for text in tab.page.locator(".chart text").all()[:1]:
                assert text.bounding_box()["height"] >= 12
        tab.open(link).sees(*map(markup, ["name", "id", "text", "column", "guidelines", "description"]))
        tab.check_access()

    tab.project(graph, f"models?run={run}").page.get_by_text("How predictions depend").click()
    expect(tab.page.locator(".plots img")).to_have_count(4)
    tab.field("Text").fill("about constructor")
    tab.press("Predict")
    expect(tab.page.get_by_role("status").filter(has_text="sure")).to_contain_text("constructor")
