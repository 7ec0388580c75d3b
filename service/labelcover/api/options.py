"""The fields that say how to read an upload, made from `ReadOptions`."""

from typing import Any, get_args

from marshmallow import fields

from labelcover.api import inputs
from labelcover.ingest.formats.graphs.detect import FORMATS
from labelcover.ingest.options import ColumnType, Group, Option, ReadOptions, Role, options_of
from labelcover.labels.votes import LONGEST_NAME, SOURCES


class ColumnChange(inputs.Schema):
    name = inputs.Text("The column", required=True)
    type = inputs.Choice("A type that all its cells have", get_args(ColumnType))
    role = inputs.Choice(
        "`text`, `feature`, `label`, or null for a column that is only shown", get_args(Role)
    )
    hidden = inputs.Flag(
        "Never show it to an invitation. A column that becomes a `label` is hidden by default"
    )


def _field(option: Option) -> fields.Field:
    match option.name:
        case "format":
            return inputs.Choice(option.description, FORMATS)
        case "vote_source":
            return inputs.Choice(option.description, SOURCES)
        case "annotator":
            return inputs.Text(option.description, LONGEST_NAME)
        case "neighbours":
            return inputs.Whole(option.description, 1, 1000)
        case "hidden_columns" | "feature_columns":
            return inputs.List(inputs.Text("A column. In a form, several between commas"), option.description)
        case "columns":
            return inputs.List(ColumnChange, option.description)
    return inputs.Flag(option.description) if option.kind is bool else inputs.Text(option.description)


def option_fields(*groups: Group) -> dict[str, fields.Field]:
    """Make the fields for a schema's `Meta.include`."""
    return {option.name: _field(option) for option in options_of(*groups)}


def take_options(body: dict[str, Any]) -> ReadOptions:
    """Remove the options from a request's fields. Its `annotator` is about picks, so it stays."""
    names = [option.name for option in options_of(*set(get_args(Group)) - {"labels"})]
    return ReadOptions(**{name: body.pop(name) for name in names if name in body})
