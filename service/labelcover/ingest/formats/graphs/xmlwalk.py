"""Streaming XML, without entities, for GraphML and GEXF."""

from collections.abc import Callable
from typing import Any
from xml.parsers import expat

from labelcover.ingest.formats.content import Content
from labelcover.runtime.errors import BadInput

Start = Callable[[str, str, dict[str, str], int], bool | None]
"""Takes a tag, its parent's tag, its attributes and its line. Gives True to be sent the element's text."""


def walk(
    content: Content, root: str, start: Start, text: Callable[[str], None], open_nodes: list[int]
) -> None:
    """`start` adds each node to `open_nodes`, and its end takes it off, since nodes may hold nodes."""
    name, settings = content.name, content.settings
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    path = [""]
    wanted: list[tuple[int, list[str]]] = []

    def opening(tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if len(path) == 1 and tag != root:
            raise BadInput("wrong_xml_root", file=name, tag=tag[:80], root=root)
        if len(path) > settings.max_nesting:
            settings.check("max_nesting", len(path), f"{name}, line {parser.CurrentLineNumber}: the nesting")
        if start(tag, path[-1], attributes, parser.CurrentLineNumber):
            wanted.append((len(path), []))
            parser.CharacterDataHandler = wanted[-1][1].append
        path.append(tag)

    def closing(tag: str) -> None:
        if path.pop() == "node" and open_nodes:
            open_nodes.pop()
        if wanted and wanted[-1][0] == len(path):
            text("".join(wanted.pop()[1]))
            parser.CharacterDataHandler = wanted[-1][1].append if wanted else None

    def entity(*details: Any) -> None:
        raise BadInput("xml_entities", file=name, line=parser.CurrentLineNumber)

    def doctype(root: str, system: str | None, public: str | None, has_definitions: bool) -> None:
        if has_definitions:
            entity()

    parser.StartElementHandler, parser.EndElementHandler = opening, closing
    parser.StartDoctypeDeclHandler, parser.SkippedEntityHandler = doctype, entity
    fed = 0
    try:
        for block in content.blocks():
            data = (block if fed else block.lstrip()).encode()
            parser.Parse(data)
            fed += len(data)
            held = fed - parser.CurrentByteIndex + sum(sum(map(len, parts)) for _, parts in wanted)
            content.check_line(held, parser.CurrentLineNumber)
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise BadInput(
            "invalid_xml", file=name, line=error.lineno, reason=expat.ErrorString(error.code)
        ) from None


def typed(text: str, kind: str) -> Any:
    """An attribute's value. One that does not fit its declared type stays text."""
    try:
        if kind in ("int", "integer", "long", "short", "byte"):
            return int(text)
        if kind in ("float", "double"):
            return int(text) if text.isdigit() and len(text) > 15 else float(text)
        if kind == "boolean":
            return {"true": True, "1": True, "false": False, "0": False}[text.strip().lower()]
    except (ValueError, KeyError):
        pass
    return text
