"""A program written against a release keeps working: openapi.yaml loses and narrows nothing."""

import copy
import math

import pytest
import yaml

from tests.samples import ROOT
from tests.upgrade.releases import FOLDER, RELEASES

FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
INTENDED = ["GET /graphs/{id}/labels 200.items[].status: enum"]
"""The breaks that users gain by. CHANGELOG.md has the upgrade step of each."""


def load(folder):
    """The document's operations, with every reference written out."""
    document = yaml.load((folder / "openapi.yaml").read_text(encoding="utf-8"), yaml.CSafeLoader)

    def resolved(part):
        if isinstance(part, list):
            return list(map(resolved, part))
        if not isinstance(part, dict):
            return part
        if "$ref" in part:
            *_, kind, name = part["$ref"].split("/")
            return resolved(document["components"][kind][name])
        return {name: resolved(value) for name, value in part.items()}

    return {
        f"{method.upper()} {path}": {"security": document["security"]} | resolved(operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }


def types(schema):
    given = schema.get("type", ["string", "number", "boolean", "array", "object", "null"])
    named = {given} if isinstance(given, str) else set(given)
    return named | ({"integer"} if "number" in named else set())


def schema_breaks(old, new, place, sent):
    """What a client sends may only widen, and what it gets may only narrow, or gain fields."""
    if "anyOf" in old or "anyOf" in new:
        for form in old.get("anyOf", [old]):
            yield from min(
                (list(schema_breaks(form, one, place, sent)) for one in new.get("anyOf", [new])), key=len
            )
        return
    narrow, wide = (old, new) if sent else (new, old)
    if types(narrow) - types(wide) or (sent and old.get("format") != new.get("format")):
        yield f"{place}: type"
    if "enum" in wide and ("enum" not in narrow or set(narrow["enum"]) - set(wide["enum"])):
        yield f"{place}: enum"
    for name in FLOORS + CEILINGS:
        sign = 1 if name in CEILINGS else -1
        if name in wide and sign * narrow.get(name, sign * math.inf) > sign * wide[name]:
            yield f"{place}: {name}"
    if "pattern" in wide and wide["pattern"] != narrow.get("pattern"):
        yield f"{place}: pattern"
    if "default" in old and old["default"] != new.get("default"):
        yield f"{place}: default"
    for name in set(wide.get("required", ())) - set(narrow.get("required", ())):
        yield f"{place}.{name}: required"
    for name, field in old.get("properties", {}).items():
        if name in new.get("properties", {}):
            yield from schema_breaks(field, new["properties"][name], f"{place}.{name}", sent)
        else:
            yield f"{place}.{name}: gone"
    for inner in ("items", "additionalProperties"):
        if isinstance(old.get(inner), dict):
            yield from schema_breaks(old[inner], new.get(inner) or {}, f"{place}[]", sent)


def content_breaks(old, new, place, sent):
    for media, form in old.get("content", {}).items():
        if media not in new.get("content", {}):
            yield f"{place} {media}: gone"
        elif "schema" in form:
            yield from schema_breaks(form["schema"], new["content"][media].get("schema", {}), place, sent)


def without_null(schema):
    """Releases listed it for the fields of a query, where nobody can send it."""
    choices = {"enum": [one for one in schema["enum"] if one is not None]} if "enum" in schema else {}
    return schema | {"type": sorted(types(schema) - {"null"})} | choices


def parameters(operation):
    """As the schema of one object."""
    given = {f"{one['in']} {one['name']}": one for one in operation.get("parameters", [])}
    return {
        "properties": {name: without_null(one["schema"]) for name, one in given.items()},
        "required": [name for name, one in given.items() if one.get("required")],
    }


def breaks(released, current):
    for route, old in released.items():
        if (new := current.get(route)) is None:
            yield f"{route}: gone"
            continue
        if old["operationId"] != new["operationId"]:
            yield f"{route}: operationId"
        if new["security"] and any(way not in new["security"] for way in old["security"] or [None]):
            yield f"{route}: security"
        yield from schema_breaks(parameters(old), parameters(new), route, sent=True)
        if new.get("requestBody", {}).get("required") and "requestBody" not in old:
            yield f"{route}: body required"
        yield from content_breaks(old.get("requestBody", {}), new.get("requestBody", {}), route, sent=True)
        for status, response in old["responses"].items():
            now = new["responses"].get(status)
            if now is None or response.get("headers", {}).keys() - now.get("headers", {}).keys():
                yield f"{route} {status}: gone"
            else:
                yield from content_breaks(response, now, f"{route} {status}", sent=False)


@pytest.mark.parametrize("release", RELEASES)
def test_openapi_yaml_offers_all_that_a_release_did(release):
    assert list(breaks(load(FOLDER / release), load(ROOT))) == INTENDED


def asked(operations):
    return operations["POST /recommend"]["requestBody"]["content"]["application/json"]["schema"]


def answered(operations):
    return operations["POST /recommend"]["responses"]["200"]["content"]["application/json"]["schema"]


@pytest.mark.parametrize(
    ("change", "found"),
    [
        (lambda api: api.pop("GET /runs"), "GET /runs: gone"),
        (lambda api: api["GET /runs"]["parameters"].pop(), "GET /runs.query graph_id: gone"),
        (lambda api: api["GET /health"].update(security=[{"bearer": []}]), "GET /health: security"),
        (lambda api: api["POST /recommend"]["responses"].pop("202"), "POST /recommend 202: gone"),
        (lambda api: asked(api)["properties"].pop("seed"), "POST /recommend.seed: gone"),
        (lambda api: asked(api).update(required=["k"]), "POST /recommend.k: required"),
        (lambda api: asked(api)["properties"]["k"].update(maximum=99), "POST /recommend.k: maximum"),
        (lambda api: asked(api)["properties"]["r"].update(minimum=1), "POST /recommend.r: minimum"),
        (lambda api: asked(api)["properties"]["strategy"]["enum"].pop(0), "POST /recommend.strategy: enum"),
        (
            lambda api: asked(api)["properties"]["exclude"]["items"].update(type="string"),
            "POST /recommend.exclude[]: type",
        ),
        (lambda api: answered(api)["required"].remove("bound"), "POST /recommend 200.bound: required"),
        (lambda api: answered(api)["properties"]["r"].update(type="number"), "POST /recommend 200.r: type"),
        (
            lambda api: answered(api)["properties"]["status"]["enum"].append("x"),
            "POST /recommend 200.status: enum",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_break_is_found(change, found):
    released = load(FOLDER / RELEASES[0])
    changed = copy.deepcopy(released)
    change(changed)
    assert list(breaks(released, changed)) == [found]
