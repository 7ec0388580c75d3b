"""The fields of responses."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial
from typing import Any

import marshmallow
from marshmallow import fields

from labelcover.api.streaming import LongList
from labelcover.messages import code_of


class Schema(marshmallow.Schema):
    """A response. Every field is always there, unless it is marked `sometimes`."""

    def on_bind_field(self, field_name: str, field_obj: fields.Field) -> None:
        field_obj.required = not field_obj.metadata.get("sometimes")


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


class _Time(fields.DateTime):
    def _serialize(self, value: Any, *args: Any, **kwargs: Any) -> str | None:
        return None if value is None else iso_time(value)


class _ReadyList(fields.List):
    def _serialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        return LongList(value)


class _Codes(fields.List):
    def _serialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        return list(map(code_of, value))


def _field(
    kind: Any, description: str = "", null: bool = False, sometimes: bool = False, **options: Any
) -> Any:
    metadata = {"description": description, "sometimes": sometimes, **options.pop("metadata", {})}
    return kind(allow_none=null, metadata={name: one for name, one in metadata.items() if one}, **options)


text = partial(_field, fields.String)
whole = partial(_field, fields.Integer)
number = partial(_field, fields.Float)
flag = partial(_field, fields.Boolean)
time = partial(_field, _Time)
mapping = partial(_field, fields.Dict)
anything = partial(_field, fields.Raw)


def choice(values: Iterable[str], description: str = "", null: bool = False, **options: Any) -> fields.Field:
    return text(description, null, metadata={"enum": [*values, *[None] * null]}, **options)


def nested(schema: type[Schema], description: str = "", **options: Any) -> fields.Field:
    return _field(partial(fields.Nested, schema), description, **options)


def list_of(item: fields.Field | type[Schema], description: str = "", **options: Any) -> fields.Field:
    inner = item if isinstance(item, fields.Field) else nested(item)
    return _field(partial(fields.List, inner), description, **options)


def ready_list(schema: type[Schema], description: str = "", **options: Any) -> fields.Field:
    """A long list that is already in its final form, and is documented but not copied. It may be lazy."""
    return _field(partial(_ReadyList, nested(schema)), description, **options)


def several() -> fields.Field:
    """The field `labels`, which stands beside a null `label`."""
    return list_of(text(), "With `multi_label`: the classes", null=True, sometimes=True)


class CodeSchema(Schema):
    code = text("Stable, unlike the sentence")
    values = mapping("What the sentence was made of. Long lists and texts are cut short")


class Warned(Schema):
    warnings = list_of(text(), "What else to know, or to check")
    warning_codes = _field(
        partial(_Codes, nested(CodeSchema)),
        "The code and the values of each of `warnings`",
        attribute="warnings",
        dump_only=True,
    )
