"""The classes that one cell of a label file names."""

import ast
import json
import re
import warnings
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from typing import Any

SEPARATORS = "|;\n,"

_ITEM = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|-?[0-9]++(?:\.[0-9]*+)?""")
_LIST = re.compile(r"\[(.*)\]|c?\((.*)\)|\{(.*)\}", re.DOTALL)
_BRACKETED = re.compile(r"\[([^\[\]]*)\]|\{([^{}:]*)\}|\(([^()]*,[^()]*)\)")
_MARKS = (r"\|", ";", "\n", ",", r"(?<=\S)#(?=\w)")
"""Those that are least likely to be part of a name come first. doccano joins with #, and C# ends in one."""
_BIT = re.compile(r"(?i)[01](\.0*)?|true|false")
_MOST_PARTS = 10
"""That one name is looked for in."""


def items(cell: Any) -> list[Any]:
    """Give what a cell lists, as JSON, Python, NumPy or R write lists. Any other cell is a list of itself."""
    if isinstance(cell, str) and cell[-1:] in "])}" and len(cell) < 10_000:
        return list(_items(cell))
    return cell if isinstance(cell, list) else [] if cell is None else [cell]


@lru_cache(maxsize=1000)
def _items(cell: str) -> tuple[Any, ...]:
    with suppress(ValueError, RecursionError):
        # An object comes back as it is, to be refused: its keys may be classes, or anything else.
        found = json.loads(cell)
        return tuple(found) if isinstance(found, list) else (found,)
    match = _LIST.fullmatch(cell)
    inner = "".join(match.groups("")) if match else ""
    tokens = _ITEM.findall(inner)
    # `(1)` and `[spam]` may be names, and so may `(0, 10)`, an interval.
    plain = cell[:1] == "(" and not re.search("['\"]", inner)
    if not tokens or plain or _ITEM.sub("", inner).strip(", \r\n"):
        return (cell,)
    try:
        with warnings.catch_warnings(action="ignore"):
            return tuple(ast.literal_eval(token) if token[0] in "'\"" else token for token in tokens)
    except (ValueError, SyntaxError):
        return (cell,)


def unbracketed(cell: str) -> str:
    """Take off the brackets of a list whose names have no quotes, as Java and PostgreSQL write it."""
    match = _BRACKETED.fullmatch(cell)
    return "".join(match.groups("")) if match else cell


def trimmed(cell: str) -> str:
    """Take off spare separators, such as the one that Microsoft Forms puts after each choice."""
    return cell.strip(SEPARATORS + " \r\t")


def split(cell: str, known: Collection[str]) -> list[str]:
    """Cut a cell at its strongest mark, but never inside a `known` name or between round brackets."""
    cell = trimmed(cell)
    for mark in _MARKS if cell not in known else ():
        if len(parts := _parts(cell, mark, known)) > 1:
            return [name for part in parts for name in _known_parts(part, known)]
    return [cell] if cell else []


def _known_parts(part: str, known: Collection[str]) -> list[str]:
    """People mix their marks, as in `a, b; c`."""
    names = split(part, known)
    return names if all(name in known for name in names) else [trimmed(part)]


def _parts(cell: str, mark: str, known: Collection[str]) -> list[str]:
    cuts = [match.start() for match in re.finditer(mark, cell)]
    starts, ends = [0, *(cut + 1 for cut in cuts)], [*cuts, len(cell)]
    parts, first = [], 0
    while first < len(starts):
        lasts = range(first, min(first + _MOST_PARTS, len(ends)))
        runs = {last: cell[starts[first] : ends[last]].strip() for last in lasts}
        whole = [last for last in reversed(lasts) if runs[last] in known]
        closed = (last for last in lasts if runs[last].count("(") <= runs[last].count(")"))
        last = whole[0] if whole else next(closed, first)
        parts.append(runs[last])
        first = last + 1
    return parts


def bits(names: list[Any]) -> list[str]:
    """Give a cell's values if they are all 0 or 1, and there are several. Otherwise the list is empty."""
    values = " ".join(map(str, names)).split()
    return values if len(values) > 1 and all(map(_BIT.fullmatch, values)) else []


def whole(value: Any) -> Any:
    """pandas writes 1 as 1.0 in a column that has blanks."""
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
