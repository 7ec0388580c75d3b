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
from itertools import islice
from pathlib import Path
from typing import Any

from flask import request
from marshmallow import RAISE, Schema, ValidationError, fields
from werkzeug.datastructures import MultiDict

from labelcover.api import inputs
from labelcover.api.inputs import by_key
from labelcover.ingest.formats.jsontext import parse_json
from labelcover.ingest.formats.source import Source
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput, Refusal, UnsupportedMedia
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.store import Store

BULKY_BYTES = 1 << 20
_FLAGS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Received:
    """A body that has arrived whole, and is not parsed yet: JSON, a file of large JSON, or a form."""

    content: bytes | Path | MultiDict

    @property
    def values(self) -> list[str | Source]:
        """A form's texts and files."""
        pairs = self.content.items(multi=True) if isinstance(self.content, MultiDict) else ()
        return [value for _, value in pairs]

    def is_bulky(self, with_files: bool) -> bool:
        """Say whether it makes so many Python objects that a web thread must not."""
        sizes = (len(v) if isinstance(v, str) else v.path.stat().st_size * with_files for v in self.values)
        return isinstance(self.content, Path) or sum(sizes) > BULKY_BYTES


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
    elif not request.mimetype:
        raise UnsupportedMedia("content_type_missing")
    elif not form_schema:
        raise UnsupportedMedia("json_expected", content_type=request.mimetype)
    elif not json_schema:
        raise UnsupportedMedia("form_expected", content_type=request.mimetype)
    else:
        raise UnsupportedMedia("json_or_form_expected", content_type=request.mimetype)


def body(
    received: Received, json_schema: Schema | None, form_schema: Schema | None, settings: Settings
) -> dict[str, Any]:
    content = received.content
    if isinstance(content, MultiDict):
        assert form_schema
        return _load(form_schema, _typed(form_schema, content))
    assert json_schema
    value = _json(content.read_bytes() if isinstance(content, Path) else content, settings)
    if not isinstance(value, dict):
        raise BadInput("body_not_object", known=list(by_key(json_schema)))
    return _load(json_schema, value)


def query(schema: Schema) -> dict[str, Any]:
    return _load(schema, _typed(schema, request.args))


def _json(data: bytes, settings: Settings) -> Any:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal("body_not_utf8") from None
    return parse_json(text, "The body", settings, object_pairs_hook=_unique)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(name, times)] = Counter(name for name, _ in pairs).most_common(1)
        raise Refusal("field_repeated", field=name, times=times)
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
        field, values = by_key(schema).get(name), [value for value in given if value != ""]
        if isinstance(field, inputs.Items | inputs.List):
            typed[name] = _list(field, values) if values else None
        elif len(values) > 1:
            raise BadInput("field_repeated", field=name, times=len(values))
        else:
            typed[name] = _value(field, values[0]) if values else None
    return typed


def _list(field: inputs.Items | inputs.List, values: list[Any]) -> list[Any]:
    if isinstance(field, inputs.List):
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


def _load(schema: Schema, given: dict[str, Any]) -> dict[str, Any]:
    names = by_key(schema)
    unknown = [name for name in given if name not in names]
    if unknown and schema.unknown == RAISE:
        raise _unknown(unknown, list(names))
    try:
        loaded = schema.load(given)
    except ValidationError as error:
        faults = list(islice(_faults("", error.messages), 20))
        if len(faults) == 1:
            raise BadInput(faults[0]) from None
        places = [fault.values["field"] for fault in faults]
        raise BadInput("invalid_fields", fields=places, faults=" ".join(faults)) from None
    defaults = {name: field.load_default for name, field in schema.fields.items() if field.load_default}
    return defaults | {name: value for name, value in loaded.items() if value is not None}


def _unknown(unknown: list[str], known: list[str]) -> BadInput:
    close = difflib.get_close_matches(unknown[0][:80].lower(), known, 1, 0.7)
    if close:
        return BadInput("field_misspelt", fields=unknown, meant=close[0], known=known)
    if known:
        return BadInput("unknown_fields", fields=unknown, known=known)
    return BadInput("no_fields_expected", fields=unknown)


def _faults(place: str, errors: Any) -> Iterator[Message]:
    """Flatten marshmallow's errors. Each is a function from its field's place to its message."""
    if isinstance(errors, dict):
        for name, inner in errors.items():
            yield from _faults(place if name == "_schema" else f"{place}[{name}]" if place else name, inner)
    else:
        yield from (fault(place) for fault in errors)
