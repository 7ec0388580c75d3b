"""Labelling: the keys, several people, and votes that cannot be sent."""

import re

import pytest

from tests.backends import free_port
from tests.harness import Server, until
from tests.page.browser import PHONE, expect
from tests.page.projects import invitation, notes, votes
from tests.samples import path


@pytest.fixture
def graph(project):
    return project[0]


@pytest.fixture
def ann(new_tab, api, graph):
    return new_tab().open(invitation(api, graph, "ann"))


def test_two_people_get_different_items_and_a_lead_is_named_first(lead, ann, api, graph):
    lead.project(graph, "label").field("Your name").fill("lea")
    lead.page.keyboard.press("Enter")
    expected = {}
    for _ in range(25):
        expected |= {(ann.answer("1"), "ann"): "billing", (lead.answer("2"), "lea"): "bug"}
    for tab in (ann, lead):
        tab.sees("25 answers, all saved")
    assert votes(api, graph) == expected and len({node for node, _ in expected}) == 50

    held = ann.item()
    lead.follow("Picks")
    lead.press("Pick")
    expect(lead.rows("Picks")).to_have_count(10)
    assert held == ann.item() and held not in lead.rows("Picks").locator(".id").all_inner_texts()
    until(lambda: {one["annotator"] for one in api.ok(f"GET /graphs/{graph}/queue")["leases"]} == {"ann"}, 20)


def test_a_second_tab_has_items_of_its_own_and_gives_back_only_those(ann, new_tab, api, graph):
    def held():
        return {one["node"] for one in api.ok(f"GET /graphs/{graph}/queue")["leases"]}

    shown, own = ann.item(), held()
    assert shown in own
    second = new_tab().open(ann.page.url.partition("#")[2])
    assert second.item() not in own
    second.page.goto("about:blank")
    until(lambda: held() == own, 20)


def test_skip_and_undo(ann, api, graph):
    first, skipped, hopeless = ann.answer("1"), ann.answer("s"), ann.answer("x")
    ann.sees("3 answers, all saved")
    assert [votes(api, graph)[node, "ann"] for node in (skipped, hopeless)] == ["skipped", "unlabelable"]
    api.ok(f"DELETE /graphs/{graph}/labels?node={first}")  # Undoing what is already gone blocks nothing.
    for _ in range(3):
        ann.page.keyboard.press("u")
    ann.sees("Undone: billing")
    assert [ann.answer("2"), ann.answer("3")] == [first, skipped]
    ann.sees("2 answers, all saved")
    assert votes(api, graph) == {(first, "ann"): "bug", (skipped, "ann"): "other"}

    ann.page.keyboard.down("1")
    ann.page.keyboard.down("1")  # A key that is held counts once.
    ann.sees("3 answers, all saved")


def test_search_among_150_classes(ann, api, graph):
    names = [f"{thing}_{a}{b}" for thing in ("sux", "Café") for a in "abcde" for b in "abcdefghijklmno"]
    items = [{"name": name, "description": f"About {name}"} for name in names]
    api.ok(f"PUT /graphs/{graph}/classes", json={"items": items, "closed": True})
    ann.page.reload()
    expected = {}
    # The letters s, u and x are shortcuts elsewhere.
    for typed, name in (("sux_ec\n", "sux_ec"), ("cafe eo\n", "Café_eo"), ("2", "sux_ab")):
        expected[ann.item(), "ann"] = name
        ann.page.keyboard.type(typed)
    expected[ann.item(), "ann"] = "skipped"
    ann.press("Skip")
    expected[ann.item(), "ann"] = "sux_db"
    ann.page.keyboard.type("no such\n")
    ann.sees("No class matches.")
    ann.page.keyboard.press("Escape")
    ann.page.keyboard.type("sux d")
    ann.page.keyboard.press("ArrowDown")
    ann.sees("About sux_db")
    ann.check_access()
    ann.page.keyboard.press("Enter")
    ann.sees("5 answers, all saved")
    assert votes(api, graph) == expected


def test_several_classes_and_new_ones(new_tab, api, graph):
    api.ok(f"PUT /graphs/{graph}/classes", json={"multi_label": True})
    ann = new_tab().open(invitation(api, graph, "ann"))
    expected = {}
    for typed, names in (("1232\n", ["billing", "other"]), ("n", []), ("2/=new\n\n", ["=new", "bug"])):
        expected[ann.item(), "ann"] = names
        ann.page.keyboard.type(typed)
    ann.sees("3 answers, all saved")
    assert votes(api, graph) == expected
    assert ann.field("Search the classes").input_value() == ""


def test_by_touch_to_the_last_item(new_tab, api):
    graph = api.upload(path(2))
    api.ok(f"PUT /graphs/{graph}/classes", json={"items": [{"name": "yes"}, {"name": "no"}]})
    ann = new_tab(device=PHONE).open(invitation(api, graph, "ann"))
    ann.check_access()
    for name in ("yes", "no"):
        ann.button(name).tap()
    ann.sees("Nothing is left for you")
    ann.page.keyboard.press("1")
    ann.sees("2 answers, all saved")
    assert sorted(votes(api, graph).values()) == ["no", "yes"]


def test_votes_made_offline_outlast_another_project_and_a_reload(lead, api, graph):
    other, _ = notes(api, "Other")
    lead.project(graph, "label").field("Your name").fill("lea")
    lead.press("Start")
    lead.item()
    lead.context.set_offline(True)
    expected = {(lead.answer("1"), "lea"): "billing" for _ in range(4)}
    lead.page.keyboard.press("u")
    expected[lead.answer("2"), "lea"] = "bug"
    lead.sees("6 answers unsent, for Notes")

    lead.page.route("**/labels", lambda route: route.abort())
    lead.context.set_offline(False)
    lead.project(other, "label").page.reload()
    lead.item()
    lead.sees("6 answers unsent, for Notes")
    assert votes(api, graph) == {}
    lead.page.unroute("**/labels")
    lead.lacks("unsent")
    until(lambda: votes(api, graph) == expected, 20)
    assert votes(api, other) == {}


def test_a_vote_whose_answer_is_lost_counts_once(ann, api, graph):
    def lose_answer(route):
        route.fetch()
        api.ok(f"DELETE /graphs/{graph}/labels?annotator=ann")  # Counted again, it would come back.
        route.abort()

    ann.page.route("**/labels", lose_answer, times=1)
    ann.answer("1")
    ann.sees("1 answer, all saved")
    assert [one["action"] for one in api.items(f"/graphs/{graph}/labels/history")] == ["vote", "retraction"]


def test_a_refused_vote_is_shown_and_a_revoked_link_loses_none(lead, ann, api, graph):
    ann.item()
    api.ok(f"PUT /graphs/{graph}/classes", json={"items": [{"name": "billing"}], "closed": True})
    refused = ann.answer("2")
    ann.sees(f"“bug” for {refused} in Notes was refused: 'bug' is not on the class list")
    ann.press("Dismiss")
    ann.lacks("refused")

    ann.context.set_offline(True)
    kept = ann.answer("1")
    lead.project(graph, "team").press("Revoke the invitation of ann")
    lead.press("Revoke")
    expect(lead.rows("Invitations")).to_have_count(0)
    ann.context.set_offline(False)
    ann.sees("This invitation does not work")
    assert votes(api, graph) == {}
    ann.open(invitation(api, graph, "ann")).item()
    assert until(lambda: votes(api, graph), 20) == {(kept, "ann"): "billing"}


def test_labelling_and_training_outlast_a_restart(new_tab, tmp_path):
    pytest.importorskip("torch")
    with Server(tmp_path, "--port", str(free_port())) as server:
        api = server.client()
        graph, truth = notes(api)
        api.label(graph, {node: truth[node] for node in ("0", "60", "120")})
        ann, lead = new_tab(url=server.url).open(invitation(api, graph, "ann")), new_tab(url=server.url)
        ann.item()
        lead.project(graph, "models").press("Train")
        lead.sees(re.compile("Training auto|Waiting for its turn"))
        server.kill()

        expected = {(ann.answer("3"), "ann"): "other" for _ in range(10)}
        ann.sees("10 answers unsent", "Waiting for the service")
        lead.sees("The service does not answer")
        server.start()
        expected[ann.answer("1"), "ann"] = "billing"
        ann.sees("11 answers, all saved")
        assert expected.items() < votes(api, graph).items() and len(expected) == 11
        assert len(api.items(f"/graphs/{graph}/labels/history", annotator="ann")) == 11
        expect(lead.rows("Runs")).to_have_count(1)
        lead.lacks("does not answer")


def test_links_show_their_direction_and_cells_as_text(new_tab, api):
    edges = "from,to,memo,label\nb,a,<b>paid</b>,secret\na,b,refund,secret\n"
    graph = api.ok("POST /graphs", files={"file": edges})["id"]
    api.ok(f"PUT /graphs/{graph}/classes", json={"items": [{"name": "x"}, {"name": "y"}]})
    ann = new_tab().open(invitation(api, graph, "ann"))
    ann.sees("From this item · memo: ", "To this item · memo: ", "<b>paid</b>")
    assert "secret" not in ann.page.content()
