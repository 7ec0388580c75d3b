"""GML. igraph's reader turns ids into floats and leaves entities undecoded, and NetworkX's is strict."""

import re
from collections.abc import Iterator
from html.entities import name2codepoint
from typing import Any

from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs.collector import Collector
from labelcover.ingest.formats.parsed import Parsed
from labelcover.runtime.errors import BadInput

_TOKEN = re.compile(r'"[^"]*"?|[\[\]]|#.*|[^\s\[\]"]+')
_ENTITY = re.compile(r"&(?:#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6})|(\w{2,8}));")
_is_integer = re.compile(r"-?(0|[1-9][0-9]{0,99})").fullmatch
_is_real = re.compile(r"[+-]?(([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=e))(e[+-]?[0-9]+)?|inf|nan)", re.I).fullmatch
_DRAWING = {"graphics", "LabelGraphics"}

Pairs = list[tuple[str, Any]]
"""A list's keys and values. A value is a token as written, or pairs in turn."""


def read_gml(content: Content, weight: str | None) -> Parsed:
    graph = Collector(content, weight)
    graph.directed = False
    opened: list[tuple[str, int, Pairs]] = []
    key, graphs, by_igraph = None, 0, False
    for line, tokens in _lines(content):
        for token in tokens:
            if key is None and token == "]" and opened:
                name, start, pairs = opened.pop()
                if len(opened) == 1 and opened[0][0].lower() == "graph":
                    _add(graph, name.lower(), pairs, start)
                elif len(opened) > 1:
                    opened[-1][2].append((name, pairs))
            elif key is None and not (token[0].isalpha() or token[0] == "_"):
                raise BadInput("gml_key_expected", place=graph.place(line), token=token)
            elif token == "]":
                raise BadInput("gml_value_expected", place=graph.place(line), key=key)
            elif key is None:
                key = token
            elif token == "[":
                if not opened and key.lower() == "graph" and (graphs := graphs + 1) > 1:
                    raise BadInput("second_graph", place=graph.place(line))
                opened.append((key, line, []))
                key = None
                if len(opened) > content.settings.max_nesting:
                    content.settings.check("max_nesting", len(opened), f"{graph.place(line)}: the nesting")
            else:
                if len(opened) > 1:
                    opened[-1][2].append((key, token))
                elif opened and key.lower() == "directed":
                    graph.directed = token != "0"
                by_igraph = by_igraph or (key == "Creator" and "igraph" in token)
                key = None
    if opened:
        raise BadInput("gml_unclosed_bracket", place=graph.place(opened[-1][1]))
    if not graphs:
        raise BadInput("not_in_format", file=content.name, sign="graph [", format="GML")
    if stray := graph.undeclared():
        raise BadInput("gml_undeclared_node", place=graph.place(stray[1]), id=stray[0])
    counters = all(map(_is_integer, graph.numbers))
    # NetworkX keeps the user's ids in `label`. igraph keeps them in `name`, and draws `label`.
    return graph.finish((("name", "label") if by_igraph else ("label", "name")) if counters else ())


def _lines(content: Content) -> Iterator[tuple[int, list[str]]]:
    """The tokens of each line, less comments. A string may span lines."""
    lines = content.lines()
    for number, line in lines:
        if '"' not in line and "#" not in line:
            yield number, line.replace("[", " [ ").replace("]", " ] ").split()
            continue
        tokens = _TOKEN.findall(line)
        while tokens[-1].count('"') == 1 and tokens[-1][0] == '"':
            parts, size = [tokens.pop()], 0
            for _, line in lines:
                parts.append(line)
                size += len(line) + 1
                content.check_line(size, number)
                if '"' in line:
                    break
            else:
                raise BadInput("gml_unclosed_quote", file=content.name, line=number)
            tokens += _TOKEN.findall("\n".join(parts))
        yield number, [token for token in tokens if token[0] != "#"]


def _add(graph: Collector, kind: str, pairs: Pairs, line: int) -> None:
    scalars = {key.lower(): _text(value) for key, value in pairs if isinstance(value, str)}
    if kind == "edge":
        graph.edge(scalars.get("source"), scalars.get("target"), line)
        for key, value in pairs:
            is_own = key.lower() in ("source", "target", "id", "key")
            if isinstance(value, str) and (not is_own or graph.edge_attributes.is_weight(key)):
                graph.edge_attribute(key, _value(value))
    elif kind == "node":
        node = graph.node(scalars.get("id"), line)
        for key, value in _value(pairs).items():
            if key.lower() != "id" and key not in _DRAWING:
                graph.attribute(node, key, value)


def _value(value: str | Pairs) -> Any:
    if isinstance(value, str):
        return int(value) if _is_integer(value) else float(value) if _is_real(value) else _text(value)
    grouped: dict[str, list[Any]] = {}
    for key, item in value:
        grouped.setdefault(key, []).append(_value(item))
    return {
        key: items[0] if len(items) == 1 else [item for item in items if item != "_networkx_list_start"]
        for key, items in grouped.items()
    }


def _text(token: str) -> str:
    return _ENTITY.sub(_character, token[1:-1]) if token[0] == '"' else token


def _character(entity: re.Match[str]) -> str:
    decimal, hexadecimal, name = entity.groups()
    code = name2codepoint.get(name, -1) if name else int(decimal) if decimal else int(hexadecimal, 16)
    return chr(code) if 0 <= code < 0xD800 or 0xDFFF < code <= 0x10FFFF else entity[0]
