"""A vote never counts for another text than the one that its author saw."""

import pytest

from labelcover.project.votes.outdating import outdate
from tests.api.test_people import labels
from tests.api.test_team import ask, nodes


@pytest.fixture
def graph(any_api):
    return any_api.ok("POST /graphs", files={"nodes": "id,text\na,first\nb,second\n"})["id"]


def replace_text(api, graph):
    api.ok(f"PATCH /graphs/{graph}", files={"nodes": "id,text\na,another\n"})
    with api.store.work(api.ok("GET /me")["workspace"]) as work:
        outdate(work, graph, ["a"])


def test_a_labelled_item_whose_text_is_replaced_goes_to_review_and_keeps_its_votes(any_api, graph):
    any_api.label(graph, {"a": "x", "b": "y"}, annotator="ann")
    any_api.label(graph, {"a": "x"}, annotator="lead", final=True)
    replace_text(any_api, graph)
    assert labels(any_api, graph) == {"a": "conflict", "b": "y"}
    assert [(v["label"], v["outdated"]) for v in any_api.items(f"/graphs/{graph}/labels")[0]["votes"]] == [
        ("x", True)
    ] * 2
    [item] = ask(any_api, graph, "ann", 2)
    assert (item["node"], item["reason"], item["data"]) == ("a", "review", {"text": "another"})
    any_api.label(graph, {"a": "x"}, annotator="ann")
    assert labels(any_api, graph) == {"a": "x", "b": "y"}


def test_no_earlier_file_vouches_for_the_new_text(any_api, graph):
    at, own = f"/graphs/{graph}/labels", "node,label,annotator\na,x,ann\n"
    any_api.ok(f"POST {at}", files={"file": own})
    earlier = any_api.get(f"{at}?format=csv").content
    replace_text(any_api, graph)
    for file in (own, earlier, any_api.get(f"{at}?format=csv").content):
        assert any_api.ok(f"POST {at}", files={"file": file})["unchanged"] == 1
        assert labels(any_api, graph) == {"a": "conflict"}
    any_api.ok(f"POST {at}", files={"file": "node,label,annotator,vote_outdated\na,x,ann,false\n"})
    assert labels(any_api, graph) == {"a": "x"}
    any_api.label(graph, {"a": "z"}, annotator="ann")
    any_api.ok(f"POST {at}", files={"file": earlier})
    assert labels(any_api, graph) == {"a": "z"}


def test_an_answer_to_an_item_that_was_given_out_before_the_change_is_asked_for_again(any_api, graph):
    ask(any_api, graph, "ann", 2)
    replace_text(any_api, graph)
    any_api.label(graph, {"a": "x", "b": "y"}, annotator="ann")
    assert labels(any_api, graph) == {"a": "conflict", "b": "y"}
    assert nodes(ask(any_api, graph, "ann", 2)) == ["a"]
