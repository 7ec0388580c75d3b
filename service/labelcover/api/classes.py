"""/graphs/{id}/classes"""

from typing import Any, get_args

from marshmallow import fields, validate

from labelcover.api import access
from labelcover.api.fields import (
    Choice,
    Flag,
    Input,
    Name,
    Output,
    ReadyList,
    Text,
    Warned,
    about,
    ignored,
    mapping,
)
from labelcover.api.routing import Heavy, Routes
from labelcover.labels.classes import MOST_CLASSES, Class, Rule
from labelcover.project.queue import serving
from labelcover.project.votes import classes
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Classes")

_REWRITING = Heavy("upload_seconds", "Raise that limit.", stores_rows=True)


class ClassInput(Input):
    error_messages = {
        "type": 'must be an object such as {"name": "spam"}',
        "unknown": "is not a field of a class",
    }
    name = Name("As votes give it", required=True)
    description = Text("What belongs to it. Annotators see this, and an encoder reads it", 2000)
    count = ignored()
    listed = ignored()


class ClassListInput(Input):
    items = fields.List(
        fields.Nested(ClassInput),
        validate=validate.Length(max=MOST_CLASSES, error="must have at most {max} classes"),
        error_messages={"invalid": "must be a list of classes"},
    )
    guidelines = Text("For annotators", 100_000)
    closed = Flag("Refuse votes for other names")
    multi_label = Flag("A node may have any number of classes")
    consensus = Choice(
        "`weighted`, the default, by how reliable each annotator is once they can be told apart; or "
        "`majority`. With `multi_label`, the majority decides each class",
        get_args(Rule),
    )
    version = Text("That of the list that was edited. If someone has changed it since, this is refused")
    aliases = ignored()
    warnings = ignored()
    warning_codes = ignored()


class ClassSchema(Output):
    name = fields.String()
    description = fields.String()
    count = fields.Integer(**about("The nodes that have it as their label. For an invitation, its own votes"))
    listed = fields.Boolean(**about("False for a class that only votes name"))


class ClassListSchema(Warned):
    items = ReadyList(ClassSchema)
    guidelines = fields.String()
    closed = fields.Boolean()
    multi_label = fields.Boolean()
    consensus = fields.String(metadata={"enum": list(get_args(Rule))})
    version = fields.String(**about("It changes whenever the list does"))
    aliases = mapping("The present name of each class that was merged away")


class Merging(Input):
    names = fields.List(
        Name("A class"),
        data_key="from",
        required=True,
        validate=validate.Length(1, MOST_CLASSES, error="must have from {min} to {max} classes"),
        error_messages={"invalid": "must be a list of classes"},
    )
    to = Name("The class that they become. A new name renames", required=True)


class Merged(ClassListSchema):
    changed = fields.Integer(**about("The votes that now have the new name"))


@routes("GET /graphs/{id}/classes", {200: ClassListSchema()}, invited=True)
def get_classes(work: UnitOfWork, id: str) -> dict[str, Any]:
    """Get the class list. Without one, the classes are those voted for."""
    return classes.describe(work, id, access.invited())


@routes("PUT /graphs/{id}/classes", {200: ClassListSchema()}, json=ClassListInput(), heavy=_REWRITING)
def set_classes(work: UnitOfWork, id: str, body: dict[str, Any]) -> dict[str, Any]:
    """Set the class list.

    A field that is left out stays as it is. Taking a class off the list keeps its votes.
    """
    given = {
        name: value for name, value in body.items() if name not in ("aliases", "warnings", "warning_codes")
    }
    if "items" in given:
        given["items"] = [
            Class(name=one["name"], description=one.get("description") or "") for one in body["items"]
        ]
    classes.update(work, id, **given)
    serving.refresh_later(work, id)
    return classes.describe(work, id)


@routes("POST /graphs/{id}/classes/merge", {200: Merged()}, json=Merging(), heavy=_REWRITING, creates=True)
def merge_classes(work: UnitOfWork, id: str, body: dict[str, Any]) -> dict[str, Any]:
    """Merge or rename classes.

    An old name stays an alias, so late votes and old exports land right. Earlier runs stay as they were.
    """
    changed = classes.merge(work, id, body["names"], body["to"])
    serving.refresh_later(work, id)
    return classes.describe(work, id) | {"changed": changed}
