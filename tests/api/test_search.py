"""Finding items by words and by likeness."""

import random
import re
import unicodedata

import pytest

from tests.projects import FILLER, WORDS, message, table, topic
from tests.samples import communities

TEXTS = {
    "a": "My card was declined",
    "b": "Two CARDS, one scar",
    "c": unicodedata.normalize("NFD", "Café: I can’t pay 50% (C++)"),
    "d": "我的信用卡丢了iPhone",
    "e": "declined\nmy   card",
}


@pytest.fixture
def graph(api):
    rows = "id,text,amount\n" + "".join(
        f'{id},"{text}",{at}17\n' for at, (id, text) in enumerate(TEXTS.items())
    )
    return api.ok("POST /graphs", files={"nodes": rows}, data={"text_column": "text"})["id"]


def test_words_match_as_people_type_them(api, graph):
    for words, found in {
        "card": "abe",
        "car declined": "ae",
        '"my card"': "ae",
        "“card was”": "a",
        "ard": "",
        "CAFÉ": "c",
        "can't 50% (c++)": "c",
        ".*": "",
        "\\E[": "",
        "信用卡 iphone": "d",
        "117": "b",
        "two b": "b",
    }.items():
        assert "".join(one["id"] for one in api.items(f"/graphs/{graph}/nodes", q=words)) == found, words


def test_pages_of_a_search_are_those_of_a_plain_one(api):
    graph, rng = api.ok("POST /graphs", files={"nodes": table(range(200))})["id"], random.Random(0)
    for _ in range(20):
        words = [word[: rng.randint(2, 9)] for word in rng.sample([*FILLER, *WORDS["billing"]], 2)]
        rows = {f"m-{n}": f"{message(n)} {'web' if n % 2 else 'phone'}" for n in range(200)}
        plain = [id for id, text in rows.items() if all(re.search(rf"\b{word}", text) for word in words)]
        assert [one["id"] for one in api.items(f"/graphs/{graph}/nodes", q=" ".join(words), limit=7)] == plain
        assert api.ok(f"GET /graphs/{graph}/nodes", params={"q": " ".join(words), "limit": 1})[
            "total"
        ] == len(plain)


def test_the_most_similar_come_first(api):
    files, truth = communities()
    texts = api.ok("POST /graphs", files={"nodes": table(range(90))}, data={"text_column": "text"})["id"]
    for graph, node, kind in [
        (texts, "m-4", topic),
        (api.ok("POST /graphs", files=files)["id"], "70", truth.get),
        (api.ok("POST /graphs", files={"file": files["file"]})["id"], "70", truth.get),
    ]:
        found = api.items(f"/graphs/{graph}/nodes", similar_to=node, limit=50)
        similarities = [one["similarity"] for one in found]
        assert similarities == sorted(similarities, reverse=True) and 0.3 < similarities[0] <= 1
        assert (
            len({one["id"] for one in found} - {node})
            == len(found)
            == api.ok(f"GET /graphs/{graph}")["nodes"] - 1
        )
        assert {kind(one["id"]) for one in found[:5]} == {kind(node)}
    both = api.items(f"/graphs/{texts}/nodes", similar_to="m-4", q="please")
    assert topic(both[0]["id"]) == "delivery" and all("please" in one["data"]["text"] for one in both)


def test_a_search_is_refused_where_it_makes_no_sense_or_would_show_too_much(api, graph):
    for query, code in [
        ({"q": ' "" '}, "search_needs_words"),
        ({"q": "a " * 21}, "search_needs_words"),
        ({"q": "a", "node": "a"}, "search_with_node"),
        ({"similar_to": "z"}, "unknown_nodes"),
    ]:
        assert api.problem(422, f"GET /graphs/{graph}/nodes", params=query)["code"] == code
    token = api.ok(f"POST /graphs/{graph}/invitations", json={"annotator": "ann"})["token"]
    api.service.client(token).refused(403, f"GET /graphs/{graph}/nodes?q=card")
