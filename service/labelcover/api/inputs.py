"""The fields of requests. They are strict, and their errors say what was expected and what came."""

from collections.abc import Callable, Sequence
from typing import Any

import marshmallow
from marshmallow import ValidationError, fields, validate

from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.votes.submission import is_storable
from labelcover.labels.sets import SEPARATOR
from labelcover.labels.votes import LONGEST_NAME
from labelcover.messages import Message


def _invalid(fault: Callable[[str], Message]) -> ValidationError:
    """A field does not know its place in the body, so its message is made later, by whoever does."""
    return ValidationError([fault])


_MISSING: dict[str, Any] = {
    key: [lambda at: Message("field_required", field=at)] for key in ("required", "null")
}


def by_key(schema: marshmallow.Schema) -> dict[str, fields.Field]:
    """The fields by the names that requests use, which may be words that Python keeps for itself."""
    return {field.data_key or name: field for name, field in schema.fields.items()}


class Schema(marshmallow.Schema):
    """A request. Unknown fields are refused, and null stands for leaving an optional field out."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        known = list(by_key(self))
        self.error_messages |= {
            "type": lambda at: Message("field_not_object", field=at, known=known),  # type: ignore[dict-item]
            "unknown": lambda at: Message("field_not_known", field=at),  # type: ignore[dict-item]
        }

    def on_bind_field(self, field_name: str, field_obj: fields.Field) -> None:
        field_obj.allow_none = not field_obj.required
        field_obj.error_messages |= _MISSING


def _about(description: str, **schema: Any) -> dict[str, Any]:
    """Field options that document it."""
    return {"metadata": {"description": description, **schema}}


class Text(fields.String):
    def __init__(self, description: str, most: int | None = 1000, **options: Any) -> None:
        self.most = most
        super().__init__(**_about(description, **{"maxLength": most} if most else {}), **options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> str:
        if not isinstance(value, str) or not is_storable(value):
            raise _invalid(lambda at: Message("field_not_text", field=at, value=value))
        if self.most and len(value) > self.most:
            raise _invalid(lambda at: Message("field_too_long", field=at, most=self.most))
        return value


class Name(Text):
    """Of a class or an annotator. As in a vote, an integer stands for its decimal text."""

    def __init__(self, description: str, **options: Any) -> None:
        super().__init__(description, LONGEST_NAME, **options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> str:
        name = super()._deserialize(str(value) if type(value) is int else value)
        if not name.strip() or SEPARATOR in name:
            raise _invalid(lambda at: Message("field_not_name", field=at, value=value))
        return name


class Choice(Text):
    def __init__(self, description: str, choices: Sequence[str], **options: Any) -> None:
        self.choices = list(choices)
        super().__init__(description, None, validate=validate.OneOf(choices), **options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> str:
        choices = self.choices
        if value not in choices:
            raise _invalid(lambda at: Message("field_not_a_choice", field=at, choices=choices, value=value))
        return value


class Whole(fields.Integer):
    def __init__(self, description: str, least: int, most: int, **options: Any) -> None:
        super().__init__(**_about(description, minimum=least, maximum=most), **options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> int:
        if type(value) is not int and not (isinstance(value, float) and value.is_integer()):
            raise _invalid(lambda at: Message("field_not_whole_number", field=at, value=value))
        least, most = self.metadata["minimum"], self.metadata["maximum"]
        if not least <= value <= most:
            raise _invalid(
                lambda at: Message("field_out_of_range", field=at, least=least, most=most, value=value)
            )
        return int(value)


class Number(fields.Float):
    """Its range is only documented here. Whatever uses the number checks it, and can say more."""

    def __init__(self, description: str, required: bool = False, **limits: float) -> None:
        super().__init__(required=required, **_about(description, **limits))

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> float:
        if type(value) not in (int, float) or not abs(value) < 1e300:
            raise _invalid(lambda at: Message("field_not_number", field=at, value=value))
        return float(value)


class Flag(fields.Boolean):
    def __init__(self, description: str) -> None:
        super().__init__(**_about(description))

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> bool:
        if not isinstance(value, bool):
            raise _invalid(lambda at: Message("field_not_flag", field=at, value=value))
        return value


NODE_ID = {"type": ["string", "integer"]}


class Items(fields.Raw):
    """A list that may be long. Its items are checked in bulk, where they are used."""

    def __init__(self, description: str, items: dict[str, Any], required: bool = False) -> None:
        super().__init__(required=required, **_about(description, type="array", items=items))

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> list[Any]:
        if not isinstance(value, list):
            raise _invalid(lambda at: Message("field_not_list", field=at, value=value))
        return value


class NodeIds(Items):
    def __init__(self, description: str) -> None:
        super().__init__(description, NODE_ID)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> list[str]:
        ids = super()._deserialize(value)
        bad = [id for id in ids if type(id) is not int and not (isinstance(id, str) and is_storable(id))]
        if bad:
            raise _invalid(lambda at: Message("field_not_node_ids", field=at, value=bad[0]))
        return list(map(str, ids))


class File(fields.Raw):
    def __init__(self, description: str, required: bool = False) -> None:
        super().__init__(required=required, **_about(description, type="string", format="binary"))

    def _deserialize(self, value: Any, attr: str | None, *args: Any, **kwargs: Any) -> Source:
        if not isinstance(value, Source):
            raise _invalid(lambda at: Message("field_not_file", field=at))
        return value


class List(fields.List):
    """A short list, each of whose items is checked as a field is."""

    def __init__(
        self, item: Any, description: str, least: int = 0, most: int | None = None, **options: Any
    ) -> None:
        self.least, self.most = least, most
        inner = item if isinstance(item, fields.Field) else fields.Nested(item)
        inner.error_messages |= _MISSING
        sizes = {name: size for name, size in (("minItems", least), ("maxItems", most)) if size}
        super().__init__(inner, **_about(description, **sizes), **options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> list[Any]:
        if not isinstance(value, list):
            raise _invalid(lambda at: Message("field_not_list", field=at, value=value))
        least, most, count = self.least, self.most, len(value)
        if most and not least <= count <= most:
            raise _invalid(
                lambda at: Message("field_list_length", field=at, least=least, most=most, count=count)
            )
        return super()._deserialize(value, *args, **kwargs)


class Shares(fields.Raw):
    """A few names, each with a number. Whatever uses the numbers checks them."""

    def __init__(self, description: str, most: int) -> None:
        share = {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}
        super().__init__(**_about(description, type="object", additionalProperties=share, maxProperties=most))

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise _invalid(lambda at: Message("field_not_shares", field=at))
        most, count = self.metadata["maxProperties"], len(value)
        if count > most:
            raise _invalid(lambda at: Message("field_list_length", field=at, least=0, most=most, count=count))
        return {Name("")._deserialize(name): share for name, share in value.items()}


class Ignored(fields.Raw):
    def __init__(self) -> None:
        super().__init__(**_about("Ignored, so that what GET gives can be sent back"))

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> None:
        return None
