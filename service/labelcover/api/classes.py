"""/graphs/{id}/classes"""

from typing import Any, get_args

from labelcover.api import access, inputs, outputs
from labelcover.api.routing import Heavy, Routes
from labelcover.labels.classes import MOST_CLASSES, Class, Rule
from labelcover.project.queue import serving
from labelcover.project.votes import classes
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Classes")

_REWRITING = Heavy("upload_seconds", "Raise that limit.", stores_rows=True)


class ClassInput(inputs.Schema):
    name = inputs.Name("As votes give it", required=True)
    description = inputs.Text("What belongs to it. Annotators see this, and an encoder reads it", 2000)
    count = inputs.Ignored()
    listed = inputs.Ignored()


class ClassListInput(inputs.Schema):
    items = inputs.List(
        ClassInput, "The classes, in the order in which annotators see them", most=MOST_CLASSES
    )
    guidelines = inputs.Text("For annotators", 100_000)
    closed = inputs.Flag("Refuse votes for other names")
    multi_label = inputs.Flag("A node may have any number of classes")
    consensus = inputs.Choice(
        "`weighted`, the default, by how reliable each annotator is once they can be told apart; or "
        "`majority`. With `multi_label`, the majority decides each class",
        get_args(Rule),
    )
    version = inputs.Text(
        "That of the list that was edited. If someone has changed it since, this is refused"
    )
    aliases = inputs.Ignored()
    warnings = inputs.Ignored()
    warning_codes = inputs.Ignored()


class ClassSchema(outputs.Schema):
    name = outputs.text()
    description = outputs.text()
    count = outputs.whole("The nodes that have it as their label. For an invitation, its own votes")
    listed = outputs.flag("False for a class that only votes name")


class ClassListSchema(outputs.Warned):
    items = outputs.ready_list(ClassSchema)
    guidelines = outputs.text()
    closed = outputs.flag()
    multi_label = outputs.flag()
    consensus = outputs.choice(get_args(Rule))
    version = outputs.text("It changes whenever the list does")
    aliases = outputs.mapping("The present name of each class that was merged away")


class Merging(inputs.Schema):
    names = inputs.List(
        inputs.Name("A class"),
        "The classes to merge",
        least=1,
        most=MOST_CLASSES,
        data_key="from",
        required=True,
    )
    to = inputs.Name("The class that they become. A new name renames", required=True)


class Merged(ClassListSchema):
    changed = outputs.whole("The votes that now have the new name")


@routes("GET /graphs/{id}/classes", {200: ClassListSchema()}, invited=True)
def get_classes(work: UnitOfWork, id: str) -> dict[str, Any]:
    """Get the class list. Without one, the classes are those voted for."""
    return classes.describe(work, id, access.invited())


@routes("PUT /graphs/{id}/classes", {200: ClassListSchema()}, json=ClassListInput(), heavy=_REWRITING)
def set_classes(work: UnitOfWork, id: str, body: dict[str, Any]) -> dict[str, Any]:
    """Set the class list.

    A field that is left out stays as it is. Taking a class off the list keeps its votes.
    """
    given = dict(body)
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
