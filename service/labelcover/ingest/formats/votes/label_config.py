"""Label Studio's labelling config, and our predictions in its terms."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from xml.etree import ElementTree

from labelcover.ingest.formats.votes.tags import KINDS, Path, Tags
from labelcover.labels import sets
from labelcover.labels.classes import Class, ClassList
from labelcover.runtime.errors import BadInput

_DEEPEST = 20
"""Levels of a taxonomy that tell its choices apart."""


@dataclass(frozen=True)
class Choices:
    """The tag of a labelling config that holds the class."""

    from_name: str = "label"
    to_name: str = "text"
    classes: Mapping[str, str] | None = None
    """What Label Studio calls each class. None where any class will do."""

    def knowing(self, aliases: Mapping[str, str]) -> "Choices":
        """A config from before a merge can show the merged class under an old name."""
        if not self.classes:
            return self
        merged = {new: self.classes[old] for old, new in aliases.items() if old in self.classes}
        return replace(self, classes=merged | dict(self.classes))

    def prediction(self, model_version: str, label: str, score: float) -> dict[str, Any] | None:
        names = sets.split(label)
        if self.classes is not None and not self.classes.keys() >= {*names}:
            return None
        tags = {"from_name": self.from_name, "to_name": self.to_name}
        value = {"choices": [self.classes[name] for name in names] if self.classes else names}
        result = [{**tags, "type": "choices", "value": value}] * bool(names)
        return {"model_version": model_version, "score": score, "result": result}


def _class_tags(xml: str) -> dict[str, ElementTree.Element]:
    if "<!DOCTYPE" in xml:  # Entities can be declared nowhere else.
        raise BadInput("config_with_doctype")
    try:
        every = ElementTree.fromstring(xml).iter()
    except (ElementTree.ParseError, ValueError) as error:
        raise BadInput("config_not_xml", reason=error) from None
    return {
        tag.get("name", "label"): tag
        for tag in every
        if tag.tag.lower() in KINDS and tag.get("perRegion") != "true"
    }


def note_config(tags: Tags, xml: str) -> None:
    """Tell `tags` of all the choices that a config offers."""
    for name, tag in _class_tags(xml).items():
        tags.add(name, ())
        below: list[tuple[Path, ElementTree.Element]] = [((), tag)]
        while below:
            above, parent = below.pop()
            for one in parent:
                path = (*above, one.get("alias") or one.get("value", "")) if one.tag == "Choice" else above
                tags.add(name, [path] if one.tag == "Choice" else [])
                below.append((path[-_DEEPEST:] if tag.tag == "Taxonomy" else (), one))


def read_config(xml: str, known: Callable[[], Collection[str]] = frozenset) -> Choices:
    """Find the Choices tag to predict for, by the rule that votes are read with, or else the first."""
    offered = {name: tag for name, tag in _class_tags(xml).items() if tag.tag == "Choices"}
    if not offered:
        raise BadInput("config_without_choices")
    tags, tag = Tags(known), next(iter(offered.values()))
    note_config(tags, xml)
    with suppress(BadInput):
        tag = offered.get(tags.chosen or "", tag)
    # Label Studio stores a choice under its alias, where it has one. Votes from elsewhere use its value.
    stored = [(one.get("value", ""), one.get("alias") or one.get("value", "")) for one in tag.iter("Choice")]
    classes = dict(stored) | {name: name for _, name in stored}
    return Choices(tag.get("name", "label"), tag.get("toName", "text").split(",")[0], classes or None)


def write_config(classes: ClassList, items: list[Class], choices: Choices) -> str:
    view = ElementTree.Element("View")
    if classes.guidelines:
        panel = ElementTree.SubElement(ElementTree.SubElement(view, "Collapse"), "Panel", value="Guidelines")
        ElementTree.SubElement(panel, "Header", value=_escaped(classes.guidelines), size="5")
    ElementTree.SubElement(view, "Text", name=choices.to_name, value="$text")
    kind = "multiple" if classes.multi_label else "single"
    tag = ElementTree.SubElement(view, "Choices", name=choices.from_name, toName=choices.to_name, choice=kind)
    for item in items:
        choice = ElementTree.SubElement(tag, "Choice", value=_escaped(item["name"]))
        if "$" in item["name"]:
            choice.set("alias", item["name"])
        if item["description"]:
            choice.set("hint", _escaped(item["description"]))
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"


def _escaped(text: str) -> str:
    """Label Studio takes `$word` for a field of the task, and XML cannot hold control characters."""
    return "".join(letter for letter in text.replace("$", "＄") if letter >= " " or letter == "\n")
