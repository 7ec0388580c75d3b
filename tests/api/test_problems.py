"""Every refusal of the API's own has a code, and the values that its sentence was made of."""

import pytest
import sqlalchemy as sa

from tests.embedded import Embedded
from tests.samples import ASYNC, path


@pytest.mark.parametrize(
    ("status", "line", "sent", "code", "values"),
    [
        (404, "GET /nothing", {}, "unknown_path", {}),
        (404, "GET /runs/a", {}, "not_found", {"resource": "run", "id": "a"}),
        (405, "GET /recommend", {}, "wrong_method", {"allowed": ["OPTIONS", "POST"]}),
        (415, "POST /train", {"data": {"a": 1}}, "json_expected", {}),
        (415, "POST /batches", {"json": {}}, "form_expected", {"content_type": "application/json"}),
        (422, "GET /graphs?limit=1&limit=2", {}, "field_repeated", {"field": "limit", "times": 2}),
        (422, "GET /graphs?limit=0", {}, "field_out_of_range", {"field": "limit", "least": 1, "value": 0}),
        (422, "GET /graphs?limt=1", {}, "field_misspelt", {"fields": ["limt"], "meant": "limit"}),
        (422, "GET /me?a=1", {}, "no_fields_expected", {"fields": ["a"]}),
        (422, "POST /train", {"json": []}, "body_not_object", {}),
        (422, "POST /train", {"json": {}}, "field_required", {"field": "graph_id"}),
        (422, "POST /train", {"json": {"graph_id": None}}, "field_required", {"field": "graph_id"}),
        (422, "POST /train", {"json": {"graph_id": "a" * 1001}}, "field_too_long", {"most": 1000}),
        (422, "POST /recommend", {"json": {"strategy": []}}, "field_not_a_choice", {"field": "strategy"}),
        (422, "POST /recommend", {"json": {"k": "a", "g": "b"}}, "invalid_fields", {"fields": ["k", "g"]}),
    ],
)
def test_a_problem_has_its_code_and_values(api, status, line, sent, code, values):
    problem = api.problem(status, line, **sent)
    assert problem["code"] == code
    assert problem["values"].items() >= values.items()


def test_a_failed_job_has_a_code_that_anyone_can_look_up(api):
    failing = api.post("/graphs", files={"file": ("e.json", "{")}, headers=ASYNC)
    assert failing.json()["error_code"] is None
    failed = api.wait(failing.headers["Location"])
    sentence = api.service.client().ok("GET /codes")["codes"][failed["error_code"]["code"]]
    assert sentence.format(**failed["error_code"]["values"]) == failed["error"]

    fine = api.post("/graphs", json={"edges": path(3)}, headers=ASYNC)
    assert api.wait(fine.headers["Location"]).items() >= {"error": None, "error_code": None}.items()


def test_a_fault_of_our_own_is_a_500_with_a_code(tmp_path):
    with Embedded(tmp_path) as service:
        api = service.client()
        graph = api.upload(path(3))
        with service.store.session() as session:
            session.execute(sa.text("UPDATE graphs SET recipe = '[1]'"))
        assert api.problem(500, f"GET /graphs/{graph}")["code"] == "internal_error"
