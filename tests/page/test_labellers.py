"""Cheap labellers, on a service without keys that has a language model."""

import re

import pytest

from tests.harness import Server
from tests.llm_server import MockLlm, completion
from tests.page.browser import expect, sheet
from tests.page.projects import notes


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with MockLlm() as mock, Server(tmp_path_factory.mktemp("open"), llms=mock.setting()) as running:
        yield mock, running


def test_a_model_is_costed_and_asked_and_each_labeller_is_measured(service, new_tab):
    mock, server = service
    graph, truth = notes(api := server.client())
    mock.reply = lambda item, body: completion(truth[item["text"].split()[1]])
    api.label(graph, {node: truth[node] for node in api.picks(graph, k=30, strategy="random", audit=True)})
    lead = new_tab(url=server.url).project(graph, "labellers")
    lead.press("See the cost")
    lead.sees(re.compile(r"Calls\s+180\s+Tokens to send"))
    lead.check_access()
    assert mock.calls == []
    lead.press("Ask about 180 items")
    lead.sees("180 of 180 items answered")

    lead.follow("Upload their answers")
    lead.choose(sheet("rule.csv", "id,label,annotator\n" + "".join(f"{v},bug,rule\n" for v in truth)))
    lead.press("Store 180 votes")
    lead.sees("Stored")
    lead.follow("Back to the labellers")
    measured = [re.compile(r"^mock\s*180100%.*on 30 labels"), re.compile(r"^rule.*Says bug where it is ")]
    expect(lead.rows("Cheap labellers")).to_have_text(measured)
    lead.press("Remove rule")
    lead.press("Remove")
    expect(lead.rows("Cheap labellers")).to_have_count(1)
    assert api.ok(f"GET /graphs/{graph}/progress")["statuses"]["labelled"] == 30


def test_without_keys_team_says_that_a_link_confines_nobody(service, new_tab):
    server = service[1]
    lead = new_tab(url=server.url).project(notes(server.client())[0], "team")
    lead.sees("can also open the whole page as a lead")
    lead.lacks("nothing else")
