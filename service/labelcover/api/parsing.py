"""From a request's JSON, form or query string to checked fields."""

import difflib
import json
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flask import request
from marshmallow import RAISE, Schema, ValidationError, fields
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import UnsupportedMediaType

from labelcover.api.fields import Items
from labelcover.ingest.formats.jsontext import parse_json
from labelcover.ingest.formats.source import Source
from labelcover.messages import quoted
from labelcover.runtime.errors import BadInput, Refusal
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.store import Store

BULKY_BYTES = 1 << 20
_FLAGS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Received:
    """A body that has arrived whole, and is not parsed yet: JSON, a file of large JSON, or a form."""

    content: bytes | Path | MultiDict

    def is_bulky(self, with_files: bool) -> bool:
        """Whether it makes so many Python objects that a web thread must not."""
        if not isinstance(self.content, MultiDict):
            return isinstance(self.content, Path)
        values = [value for _, value in self.content.items(multi=True)]
        sizes = (len(v) if isinstance(v, str) else v.path.stat().st_size * with_files for v in values)
        return sum(sizes) > BULKY_BYTES


@contextmanager
def receive(json_schema: Schema | None, form_schema: Schema | None, store: Store) -> Iterator[Received]:
    settings = store.settings
    if json_schema and request.is_json:
        settings.check("max_json_bytes", request.content_length or 0, "The size of the JSON body in bytes")
        request.max_content_length = min(settings.max_json_bytes, settings.max_upload_bytes)
        if len(start := request.stream.read(BULKY_BYTES + 1)) <= BULKY_BYTES:
            yield Received(start)
            return
        with tempfile.NamedTemporaryFile(dir=store.scratch) as file:
            file.write(start)
            shutil.copyfileobj(request.stream, file, BULKY_BYTES)
            file.flush()
            yield Received(Path(file.name))
    elif form_schema and request.mimetype == "multipart/form-data":
        yield Received(_form())
    else:
        ways = ["JSON with the header `Content-Type: application/json`"] * bool(json_schema)
        ways += ["files as multipart/form-data (with curl, -F)"] * bool(form_schema)
        came = f"is {request.mimetype[:80]}" if request.mimetype else "is missing"
        raise UnsupportedMediaType(f"The request's Content-Type {came}. Send {', or '.join(ways)}.")


def body(
    received: Received, json_schema: Schema | None, form_schema: Schema | None, settings: Settings
) -> dict[str, Any]:
    content = received.content
    if isinstance(content, MultiDict):
        assert form_schema
        return _load(form_schema, _typed(form_schema, content))
    assert json_schema
    return _load(json_schema, _json(content.read_bytes() if isinstance(content, Path) else content, settings))


def query(schema: Schema) -> dict[str, Any]:
    return _load(schema, _typed(schema, request.args))


def _json(data: bytes, settings: Settings) -> dict[str, Any]:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal("The body is not UTF-8, which JSON must be.") from None
    value = parse_json(text, "The body", settings, object_pairs_hook=_unique)
    if not isinstance(value, dict):
        raise BadInput('The body must be a JSON object of fields, such as {"k": 10}.')
    return value


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(name, times)] = Counter(name for name, _ in pairs).most_common(1)
        raise Refusal(f"{quoted([name])} is given {times} times. Give it once.")
    return fields


def _form() -> MultiDict:
    form: MultiDict = MultiDict(request.form)
    for field, file in request.files.items(multi=True):
        file.stream.flush()
        path = Path(file.stream.name)
        if file.filename or path.stat().st_size:  # A browser sends an unused file input as an empty file.
            name = "".join(filter(str.isprintable, file.filename or ""))[-300:]
            form.add(field, Source(path, name or field))
    return form


def _typed(schema: Schema, texts: MultiDict) -> dict[str, Any]:
    """Give a form's or a query's texts the types that they would have in JSON. An empty one is left out."""
    typed: dict[str, Any] = {}
    for name, given in texts.lists():
        field, values = _by_key(schema).get(name), [value for value in given if value != ""]
        if isinstance(field, Items | fields.List):
            typed[name] = _list(field, values) if values else None
        elif len(values) > 1:
            raise BadInput(f"{quoted([name])} is given {len(values)} times. Give it once.")
        else:
            typed[name] = _value(field, values[0]) if values else None
    return typed


def _list(field: Items | fields.List, values: list[Any]) -> list[Any]:
    if isinstance(field, fields.List):
        if isinstance(field.inner, fields.Integer):
            values = [piece for value in values for piece in value.split(",")]
        return [_value(field.inner, value) for value in values]
    if len(values) == 1 and isinstance(values[0], str) and values[0].startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(values[0])
    return values


def _value(field: fields.Field | None, text: Any) -> Any:
    if not isinstance(text, str):
        return text
    if isinstance(field, fields.Boolean):
        return _FLAGS.get(text.lower(), text)
    if isinstance(field, fields.Number):
        with suppress(ValueError):
            return int(text) if re.fullmatch(r"\s*-?[0-9]+\s*", text) else float(text)
    return text


def _by_key(schema: Schema) -> dict[str, fields.Field]:
    """The fields by the names that requests use, which may be words that Python keeps for itself."""
    return {field.data_key or name: field for name, field in schema.fields.items()}


def _load(schema: Schema, given: dict[str, Any]) -> dict[str, Any]:
    names = _by_key(schema)
    if schema.unknown == RAISE and (unknown := [name for name in given if name not in names]):
        close = difflib.get_close_matches(unknown[0][:80].lower(), names, 1)
        hint = f" Did you mean `{close[0]}`?" if close else ""
        known = f"The fields here are {', '.join(names)}." if names else "There are none here."
        raise BadInput(f"Unknown field {quoted(unknown)}.{hint} {known}")
    try:
        loaded = schema.load(given)
    except ValidationError as error:
        raise BadInput(" ".join(list(_sentences("", error.messages))[:20])) from None
    defaults = {name: field.load_default for name, field in schema.fields.items() if field.load_default}
    return defaults | {name: value for name, value in loaded.items() if value is not None}


def _sentences(place: str, messages: Any) -> Iterator[str]:
    if isinstance(messages, dict):
        for name, inner in messages.items():
            yield from _sentences(f"{place}[{name}]" if place else name, inner)
    else:
        yield from (f"`{place}` {message.rstrip('.')}." for message in messages)
