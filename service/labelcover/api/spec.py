"""The OpenAPI document, made from the routes."""

import inspect
import re
from http import HTTPStatus
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin

from labelcover.api import (
    answers,
    batches,
    checks,
    classes,
    erasure,
    events,
    finishes,
    finishing,
    graphs,
    label_studio,
    labels,
    llm_runs,
    nodes,
    previews,
    problems,
    recommendations,
    runs,
    scorings,
    system,
    team,
    transfer,
    uploads,
    votes,
)
from labelcover.api.common import BYTES
from labelcover.api.routing import Route

RESOURCES = [
    module.routes
    for module in (
        graphs,
        nodes,
        uploads,
        transfer,
        previews,
        classes,
        recommendations,
        votes,
        labels,
        events,
        team,
        answers,
        runs,
        scorings,
        llm_runs,
        finishes,
        finishing,
        checks,
        erasure,
        batches,
        label_studio,
        system,
    )
]

_DESCRIPTION = """\
Says which nodes of a graph to label, trains a GNN on the labels, and serves its predictions.

Node ids are strings; an integer in a JSON request stands for its decimal text. In a form, send a list as a \
repeated field or as one JSON array. A refused request stores nothing.\
"""
_IDEMPOTENCY = "Any unique text. The same request sent again with it gets the first answer, for 7 days"


def document() -> dict[str, Any]:
    plugin = MarshmallowPlugin()
    # With no keys set none is needed, hence the empty alternative.
    security: list[dict] = [{"bearer": []}, {"basic": []}, {}]
    spec = APISpec(
        "labelcover", system.VERSION, "3.1.0", [plugin], info={"description": _DESCRIPTION}, security=security
    )
    assert plugin.converter
    plugin.converter.add_attribute_function(_null_in_metadata_type)
    for scheme in ("bearer", "basic"):
        spec.components.security_scheme(scheme, {"type": "http", "scheme": scheme})
    refusal = "400, 415 or 422: bad input. 401 or 403: no access. 404: unknown. 409: wrong state. "
    refusal += "413: past a limit. 429 or 503: busy, with Retry-After."
    content = {problems.MEDIA_TYPE: {"schema": problems.Problem}}
    spec.components.response("Problem", {"description": refusal, "content": content})
    for routes in RESOURCES:
        for route in routes:
            spec.path(route.path, operations={route.method.lower(): _operation(route, routes.tag)})
    made = spec.to_dict()
    for operation in (one for path in made["paths"].values() for one in path.values()):
        for parameter in operation.get("parameters", ()):
            _without_null(parameter["schema"])
    return made


def _without_null(schema: dict[str, Any]) -> None:
    """Null leaves out a field of a body, but a query has no such value."""
    if isinstance(schema["type"], list):
        schema["type"] = schema["type"][0]
    if "enum" in schema:
        schema["enum"] = [one for one in schema["enum"] if one is not None]


def _null_in_metadata_type(self: Any, field: Any, ret: dict[str, Any]) -> dict[str, Any]:
    """apispec lets a `type` from the metadata overwrite the null that it added."""
    return {"type": [ret["type"], "null"]} if ret.get("type") == "array" and field.allow_none else {}


def _operation(route: Route, tag: str) -> dict[str, Any]:
    summary, _, description = (route.summary or inspect.getdoc(route.view) or "").partition("\n\n")
    headers = route.headers | ({"Idempotency-Key": _IDEMPOTENCY} if route.creates else {})
    text = {"schema": {"type": "string"}}
    parameters: list[dict] = [
        {"in": "path", "name": name, **text} for name in re.findall("{(.*?)}", route.path)
    ]
    parameters += [
        {"in": "header", "name": name, "description": about, **text} for name, about in headers.items()
    ]
    parameters += [{"in": "query", "schema": route.query}] * bool(route.query)
    schemas = {"application/json": route.json, "multipart/form-data": route.form}
    bodies = {media: {"schema": schema} for media, schema in schemas.items() if schema}
    operation = {
        "operationId": route.name,
        "tags": [tag],
        "summary": summary,
        "description": description,
        "parameters": parameters,
        "requestBody": {"required": True, "content": bodies} if bodies else None,
        "responses": {**_responses(route), "4XX": "Problem", "503": "Problem"},
    }
    return {name: value for name, value in operation.items() if value} | (
        {"security": []} if route.public else {}
    )


def _responses(route: Route) -> dict[str, Any]:
    responses = {}
    for status, schema in route.replies.items():
        content: dict[str, Any] = {"application/json": {"schema": schema}} if schema else {}
        every = route.media if status == 200 else ()
        if not schema and any(not str(media).startswith("text/") for media in every):
            every = (BYTES, *every)  # The one type of binary content that all generators know.
        for media in every:
            if isinstance(media, str):
                binary = {} if media.startswith("text/") else {"format": "binary"}
                content[media] = {"schema": {"type": "string", **binary}}
            else:
                content["application/json"] = {
                    "schema": {"anyOf": [schema, {"type": "array", "items": media}]}
                }
        response: dict[str, Any] = {"description": HTTPStatus(status).phrase}
        if status in (201, 202):
            response["headers"] = {"Location": {"schema": {"type": "string"}}}
        responses[str(status)] = response | ({"content": content} if content else {})
    return responses


if __name__ == "__main__":
    import json

    import yaml

    print(yaml.safe_dump(json.loads(json.dumps(document())), sort_keys=False, width=110), end="")
