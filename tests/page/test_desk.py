"""Labelling: the keys, several people, and votes that cannot be sent."""

import re
import time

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
    for typed, names in (("1232\n", ["billing", "other"]), ("n", []), ("2/=new\n", ["=new", "bug"])):
        expected[ann.item(), "ann"] = names
        ann.page.keyboard.type(typed)
    ann.sees("To make it a new one for the whole team")
    for key in ("ArrowDown", "Enter", "Enter"):
        ann.page.keyboard.press(key)
    ann.sees("3 answers, all saved")
    assert votes(api, graph) == expected
    assert ann.field("Search the classes").input_value() == ""


def test_by_touch_to_the_last_item(new_tab, api):
    graph = api.upload(path(2))
    api.ok(f"PUT /graphs/{graph}/classes", json={"items": [{"name": "yes"}, {"name": "no"}]})
    ann = new_tab(device=PHONE).open(invitation(api, graph, "ann"))
    ann.check_access()
    for name in ("yes", "no"):
        ann.tap(name)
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
    api.ok(f"PUT /graphs/{graph}/classes", json={"closed": False})
    ann.press("Send again")
    assert until(lambda: votes(api, graph), 20) == {(refused, "ann"): "bug"}
    ann.lacks("refused")
    api.ok(f"DELETE /graphs/{graph}/labels?annotator=ann")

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


@pytest.mark.slow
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
    expect(ann.page.get_by_label("Its content")).to_contain_text("memo: refund")


def set_classes(api, graph, names, **rules):
    items = [{"name": name, "description": f"All about {name}"} for name in names]
    api.ok(f"PUT /graphs/{graph}/classes", json={"items": items, **rules})


MANY = [f"kind_{a}{b}" for a in "abc" for b in "abcdefgh"]


@pytest.mark.parametrize("by", ["click", "keyboard"])
def test_a_pressed_button_does_not_take_the_next_enter(ann, api, graph, by):
    api.ok(f"PUT /graphs/{graph}/classes", json={"multi_label": True})
    ann.page.reload()
    expected = {}
    for button, first in (("None applies", []), ("Skip", "skipped"), ("Undo", None)):
        node = ann.item()
        ann.press(button) if by == "click" else ann.reach(ann.button(button)).press("Enter")
        expected |= {} if first is None else {(node, "ann"): first}
        expected[ann.item(), "ann"] = ["billing", "other"] if first is None else ["billing", "bug"]
        ann.page.keyboard.type("23\n" if first is None else "12\n")
    ann.sees("4 answers, all saved")
    assert votes(api, graph) == expected


def test_a_double_click_or_tap_labels_one_item(ann, new_tab, api, graph):
    first, bo = ann.item(), new_tab(device=PHONE).open(invitation(api, graph, "bo"))
    ann.button("bug").dblclick()
    second, box = bo.item(), bo.button("other").bounding_box()
    touches, now = bo.context.new_cdp_session(bo.page), time.time()
    for step, kind in enumerate(["touchStart", "touchEnd"] * 2):
        points = [{"x": box["x"] + 20, "y": box["y"] + 20}] * (kind == "touchStart")
        touches.send(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, "timestamp": now + step / 20}
        )
    for tab in (ann, bo):
        tab.sees("1 answer, all saved")
    assert votes(api, graph) == {(first, "ann"): "bug", (second, "bo"): "other"}


def test_neither_an_arrow_nor_a_typo_stores_anything(new_tab, api, project):
    graph, truth = project
    api.label(graph, {node: truth[node] for node in map(str, range(0, 180, 10))})
    set_classes(api, graph, ["billing", "bug", "other", *MANY])
    ann = new_tab().open(invitation(api, graph, "ann"))
    skipped = set()
    while ann.item() and not ann.page.locator(".suggestion").count():
        skipped.add((ann.answer("ArrowRight"), "ann"))
    node, suggested = ann.item(), ann.page.locator(".suggestion b").inner_text()
    ann.page.keyboard.press("ArrowUp")
    ann.page.keyboard.type("biling\n")
    ann.page.keyboard.press("Escape")
    assert ann.item() == node
    ann.page.keyboard.press("Shift+Enter")
    ann.sees(re.compile(rf"{len(skipped) + 1} answers?, all saved"))
    own = {key: said for key, said in votes(api, graph).items() if key[1] == "ann"}
    assert own == dict.fromkeys(skipped, "skipped") | {(node, "ann"): suggested}


def test_the_chosen_column_is_the_text_and_a_table_has_none(new_tab, lead, api):
    rows = "".join(f"Late {at},We are sorry to hear that it was so very late,{at % 3}\n" for at in range(9))
    files = {"nodes": f"question,reply,label\n{rows}"}
    graph = api.ok("POST /graphs", files=files, data={"text_column": "question"})["id"]
    ann = new_tab().open(invitation(api, graph, "ann"))
    expect(ann.page.locator(".item .text")).to_have_text(re.compile(r"^Late \d$"))
    expect(lead.project(graph, "items").rows("Items").first).to_contain_text("Late 0")

    rows = "".join(
        f"{20 + at // 2},{'Bank transfer (automatic)' if at % 2 else 'Cheque'},x\n" for at in range(9)
    )
    table = api.ok("POST /graphs", files={"nodes": f"age,payment,label\n{rows}"})["id"]
    lead.project(table, "label").field("Your name").fill("lea")
    lead.press("Start")
    expect(lead.page.locator(".item dt")).to_have_text(["age", "payment"])
    lead.sees("Similar items", "payment: ")
    lead.lacks("label: x")
    expect(lead.page.locator(".item .text")).to_have_count(0)


def test_answers_outlast_a_reload_and_can_be_corrected(ann, api, graph):
    first, second, third = ann.answer("1"), ann.answer("s"), ann.answer("2")
    ann.sees("3 answers, all saved")
    ann.page.reload()
    ann.sees("3 answers, all saved", "Last: bug")
    ann.item()
    ann.page.keyboard.press("u")
    ann.sees("Your answer: bug")
    assert ann.answer("s") == third

    ann.press("Your answers")
    expect(ann.rows("Your answers").locator(".id")).to_have_text([third, second, first])
    ann.page.keyboard.press("1")  # The desk is behind the list.
    ann.check_access()
    ann.press(f"Change {first}")
    assert ann.answer("3") == first
    until(lambda: votes(api, graph)[first, "ann"] == "other", 20)
    ann.page.keyboard.press("u")
    ann.sees("Your answer: billing", "3 answers, all saved")
    assert votes(api, graph) == {(first, "ann"): "billing", (second, "ann"): "skipped", (third, "ann"): "bug"}


def test_keys_stay_through_a_renaming_and_after_a_search(ann, api, graph):
    ann.item()
    api.ok(f"POST /graphs/{graph}/classes/merge", json={"from": ["billing"], "to": "money"})
    ann.page.evaluate("dispatchEvent(new Event('focus'))")
    ann.sees("money")
    expected = {(ann.answer("1"), "ann"): "money", (ann.item(), "ann"): "other"}
    ann.page.keyboard.type("/oth\n")
    expected[ann.answer("2"), "ann"] = "bug"
    ann.sees("3 answers, all saved")
    assert votes(api, graph) == expected


def test_on_a_phone_all_that_labelling_needs_is_in_view(new_tab, api):
    rows = "".join(f"{at},Start {at}. {'The parcel came late. ' * 80}\n" for at in range(20))
    graph = api.ok("POST /graphs", files={"nodes": f"id,text\n{rows}"}, data={"text_column": "text"})["id"]
    set_classes(api, graph, MANY, multi_label=True)
    ann = new_tab(device=PHONE).open(invitation(api, graph, "ann"))
    ann.item()
    for name in ("Undo", "Skip"):
        expect(ann.button(name)).to_be_in_viewport(ratio=1)
    ann.page.get_by_text("What each class means").tap()
    ann.sees("All about kind_ch")
    ann.context.set_offline(True)
    for _ in range(2):
        ann.tap("kind_ch")
        ann.tap("Save kind_ch")  # Playwright taps nothing that is covered.
        ann.sees("unsent")
        expect(ann.page.locator(".item .id")).to_be_in_viewport()


@pytest.mark.parametrize("status", [200, 401, 404])
def test_a_proxys_own_answer_is_an_outage_and_no_refusal(ann, api, graph, status):
    ann.item()
    ann.page.route("**/labels", lambda route: route.fulfill(status=status, body="<h1>Try later</h1>"))
    node = ann.answer("1")
    ann.sees("1 answer unsent")
    ann.page.unroute("**/labels")
    assert until(lambda: votes(api, graph), 20) == {(node, "ann"): "billing"}


def test_a_lone_lead_gets_skipped_items_again_at_the_end(lead, api):
    graph = api.upload(path(3))
    set_classes(api, graph, ["yes", "no"])
    lead.project(graph, "label").field("Your name").fill("lea")
    lead.press("Start")
    skipped = lead.answer("s")
    while lead.answer("1"):
        pass
    lead.press("Look again at 1 skipped item")
    assert lead.answer("2") == skipped
    lead.sees("3 answers, all saved")
    lead.lacks("skipped item")
    assert votes(api, graph)[skipped, "lea"] == "no"


def test_on_a_phone_a_wide_row_leaves_room_for_the_classes(new_tab, api):
    rows = [
        [f"column{at}" for at in range(20)],
        *([f"{row * at % 7}" for at in range(20)] for row in range(30)),
    ]
    graph = api.ok("POST /graphs", files={"nodes": "\n".join(map(",".join, rows))})["id"]
    api.ok(f"PUT /graphs/{graph}/classes", json={"items": [{"name": "stays"}, {"name": "leaves"}]})
    ann = new_tab(device=PHONE).open(invitation(api, graph, "ann"))
    ann.item()
    footer = ann.page.locator(".footer").bounding_box()
    for option in ann.page.locator(".option").all():
        expect(option).to_be_in_viewport(ratio=1)
        assert option.bounding_box()["y"] + option.bounding_box()["height"] <= footer["y"]
    assert ann.page.locator(".option").count() == 2
