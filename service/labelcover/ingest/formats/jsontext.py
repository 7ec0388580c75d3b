"""JSON within the limits."""

import json
import re
from typing import Any

import numpy as np

from labelcover.ingest.formats.content import Content
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

JSON_START = (
    r'\A\s*+(?://[^\r\n]*+\s*+)*+(?:\{\s*+(?:["\'][^\r\n]*?["\']\s*+:|\}\s*+\Z|\w+\s*+:\s)'
    r"|\[\s*+(?:[\[{]|\]\s*+\Z))"
)
"""More than a bracket, which may as well start an id."""
_UNSTRUCTURED = bytes(set(range(256)) - set(b'[]{}"'))
_STEP = np.zeros(256, np.int8)
_STEP[list(b"[{")], _STEP[list(b"]}")] = 1, -1


def read_json(content: Content) -> tuple[Any, list[int]]:
    """A file's value. JSON Lines give a list, and the line of each item."""
    text, name, settings = content.text(), content.name, content.settings
    if not re.match(r"\s*+(?:\[[^\r\n]*\]|\{[^\r\n]*\})[ \t]*+[\r\n]\s*+[\[{]", text):
        return parse_json(text, name, settings), []
    lines = {at: line for at, line in content.lines() if line.strip()}
    return [parse_json(line, name, settings, at) for at, line in lines.items()], list(lines)


def parse_json(text: str, name: str, settings: Settings, first_line: int = 1, **options: Any) -> Any:
    """Parse `text`, which starts on line `first_line` of the file or body called `name`."""
    settings.check("max_json_bytes", len(text), f"The size of {name} in bytes")
    if text.count("[") + text.count("{") > settings.max_nesting:
        settings.check("max_nesting", _depth(text), f"The depth of nesting in {name}")
    try:
        return json.loads(text, **options)
    except json.JSONDecodeError as error:
        line = error.lineno + first_line - 1
        raise BadInput("invalid_json", file=name, line=line, column=error.colno, reason=error.msg) from None
    except (ValueError, RecursionError):
        raise BadInput("json_too_deep_or_long", file=name) from None


def _depth(text: str) -> int:
    plain = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(plain.translate(None, _UNSTRUCTURED), np.uint8)
    steps = _STEP[marks]
    steps[np.logical_xor.accumulate(marks == ord('"'))] = 0
    depth = deepest = 0
    for start in range(0, len(steps), 1 << 20):
        depths = depth + np.cumsum(steps[start : start + (1 << 20)])
        depth, deepest = int(depths[-1]), max(deepest, int(depths.max()))
    return deepest
