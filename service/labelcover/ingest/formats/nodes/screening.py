"""Which columns of numbers may be features. The answers may not, nor what would drown the others."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.tables.table import Table
from labelcover.messages import quoted

_ANSWERS = re.compile(
    r"((true|gold|node|class|target|encoded)_?)?(labels?|class(es)?|targets?)(_?(id|idx|index|num|code|encoded))?"
    r"|ground_?truth|truth|gold|y_true|(train|val|valid|validation|test)_mask"
)
_MAYBE_ANSWERS = re.compile(
    r"(.*_)?(labels?|class|target|category|answer|outcome|topic|intent|community|cluster|split)(_.*)?"
)
_TIME = re.compile(
    r"(.*_)?(time|timestamp|ts|date|datetime|epoch|unixtime|created|updated|modified)(_.*|at)?"
)
_SAMPLE = 10_000
_SWAMPING = 10
"""At this ratio to all others together, a column decides 99% of a cosine."""

Parts = Mapping[int, np.ndarray]
"""The numbers in each column of a table, with the shape (rows, 1), or wider for a column of lists."""


@dataclass(frozen=True)
class Use:
    """What the features are for."""

    makes_edges: bool = False
    """Similarity takes them as they are, whereas models scale each column."""
    digest: str | None = None
    left_out: Collection[str] = ()
    """With `digest`, the columns that the graph has so far, and those that came with them."""
    partial: bool = False
    """Whether a row that is wholly empty, or NaN, stands for a node without features."""


def digest(names: Iterable[str]) -> str:
    return hashlib.sha256(json.dumps(list(map(key, names))).encode()).hexdigest()[:16]


def is_answer(table: Table, column: int) -> bool:
    return bool(_ANSWERS.fullmatch(key(table.names[column][:200])))


def of_graph(table: Table, columns: list[int], use: Use) -> list[int] | None:
    """The graph's own choice, if it was made from these columns. A few new rows must not change it."""
    same = [column for column in columns if key(table.names[column]) not in use.left_out]
    return same if table.header and digest(table.names[column] for column in same) == use.digest else None


def screened(table: Table, parts: Parts, use: Use) -> list[int]:
    """The columns to keep, of those not named as answers. Each doubt adds a warning."""
    rows = slice(None, None, len(table) // _SAMPLE + 1)
    sample = {column: part[rows].astype(np.float64) for column, part in parts.items()}
    names = {column: key(table.names[column][:200]) for column in parts}
    plain = [column for column, part in sample.items() if part.shape[1] == 1]
    whole = [column for column in plain if not (sample[column] % 1).any()]
    told: set[int] = set()

    def tell(columns: Iterable[int], what: str) -> list[int]:
        if found := [column for column in columns if column not in told]:
            told.update(found)
            table.warnings.append(f"{table.name}: {quoted([table.label(c) for c in found])} {what}")
        return found

    is_coordinate = any(names[column] == "x" for column in plain)
    out = tell((c for c in whole if names[c] == "y" and not is_coordinate and len(parts) > 1), LEFT_OUT)
    times = [c for c in plain if _TIME.fullmatch(names[c]) or (c in whole and _is_epoch(sample[c]))]
    if use.makes_edges and (large := _swamping({c: sample[c] for c in parts if c not in out})):
        embedding = _is_embedding([c for c in parts if c not in out and c not in large], names, plain)
        sure = [c for c in large if c in plain and (c in times or (embedding and names[c]))]
        cause = "has far larger numbers than the rest, and would alone decide which nodes are alike"
        out += tell(sure, f"{cause}, so it was left out. To use it, scale it to their size.")
        tell(large, f"{cause}. Remove it, or scale it to their size.")
    tell(
        (c for c in times if _is_epoch(sample[c])),
        "looks like a time, and is a feature. If it is none, remove it.",
    )
    doubtful = [c for c in plain if _MAYBE_ANSWERS.fullmatch(names[c]) and c in whole and len(plain) < 1000]
    tell([*doubtful, *_odd_one_out(sample, whole)], KEPT)
    if len(plain) < len(parts):
        tell(plain, "was joined to the lists of numbers as a further feature. If it is none, remove it.")
    return [column for column in parts if column not in out]


LEFT_OUT = "may hold the answers or a split, and was left out. If it is a feature, rename it."
KEPT = "may hold the answers, and is among the features. If it does, remove it."


def _is_epoch(values: np.ndarray) -> bool:
    """Whether they are the years 1990 to 2050, in seconds since 1970 or in their thousandths and so on."""
    return any(6e8 < values.min() / unit <= values.max() / unit < 2.6e9 for unit in (1, 1e3, 1e6, 1e9))


def _swamping(sample: Parts) -> list[int]:
    """The few largest columns, if the least of them dwarfs all the rest."""
    power = {column: np.square(part).sum() for column, part in sample.items()}
    ranked = sorted(power, key=lambda column: -power[column])
    for count in range(min(5, len(ranked) - 1), 0, -1):
        rest = ranked[count:]
        width = sum(sample[column].shape[1] for column in rest)
        if width > 1 and 0 < _SWAMPING**2 * sum(map(power.__getitem__, rest)) < power[ranked[count - 1]]:
            return sorted(ranked[:count])
    return []


def _is_embedding(columns: list[int], names: Mapping[int, str], plain: Collection[int]) -> bool:
    """Whether they hold lists, or are numbered as e0, e1 and so on."""
    return not set(plain).issuperset(columns) or len({names[c].rstrip("0123456789") for c in columns}) == 1


def _odd_one_out(sample: Parts, whole: list[int]) -> list[int]:
    """A first or last column of class numbers, beside nothing but fractions or nothing but flags."""
    if len(sample) < 4:
        return []
    unflagged = [column for column, part in sample.items() if ((part != 0) & (part != 1)).any()]
    ends = {min(sample), max(sample)}.intersection(whole)
    odd = [found[0] for found in (whole, unflagged) if len(found) == 1 and found[0] in ends]
    return [c for c in odd[:1] if 1 < len(np.unique(sample[c])) < min(200, len(sample[c]))]
