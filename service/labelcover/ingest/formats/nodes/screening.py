"""Which columns of numbers may be features. The answers may not, nor what would drown the others."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.tables.table import Table
from labelcover.ingest.recipe import Recipe
from labelcover.messages import Message

LABEL_NAMES = (
    r"((true|gold|node|class|target|encoded)_?)?(labels?|class(es)?|targets?)(_?(id|idx|index|num|code|encoded))?"
    r"|ground_?truth|truth|gold|y_true"
)
NAMED_LIKE_LABELS = re.compile(rf"{LABEL_NAMES}|.*_labels?")
_ANSWERS = re.compile(LABEL_NAMES + r"|(train|val|valid|validation|test)_mask")
_KINDS_OF_ANSWER = "labels?|class|target|category|answer|outcome|topic|intent|community|cluster|split"
MAYBE_ANSWERS = re.compile(rf"(.*_)?({_KINDS_OF_ANSWER})(_.*)?")
_TIME = re.compile(
    r"(.*_)?(time|timestamp|ts|date|datetime|epoch|unixtime|created|updated|modified)(_.*|at)?"
)
_SAMPLE = 10_000
_SWAMPING = 10
"""At this ratio to all others together, a column decides 99% of a cosine."""

Parts = Mapping[int, np.ndarray]
"""The numbers in each column of a table, with the shape (rows, 1), or wider for a column of lists."""


def digest(names: Iterable[str]) -> str:
    return hashlib.sha256(json.dumps(list(map(key, names))).encode()).hexdigest()[:16]


def is_answer(table: Table, column: int, recipe: Recipe) -> bool:
    """Tell whether a column is named as answers are, or has the role `label` in the graph."""
    name = key(table.names[column][:200])
    return bool(_ANSWERS.fullmatch(name)) or any(
        known["role"] == "label" and key(known["name"]) == name for known in recipe.columns
    )


def may_be_answers(name: str, is_codes: bool, is_few: bool) -> bool:
    """Judge a column of a node table by its key. `is_few` says that it has few values, as classes do."""
    is_bare = re.fullmatch(f"{_KINDS_OF_ANSWER}|y", name)  # `product_category` in words is no answer.
    return bool(
        _ANSWERS.fullmatch(name) or (is_few and is_bare) or (is_codes and MAYBE_ANSWERS.fullmatch(name))
    )


def of_graph(table: Table, columns: list[int], recipe: Recipe, width: int) -> list[int] | None:
    """The graph's own choice, if it was made from these columns. A few new rows must not change it."""
    same = [column for column in columns if key(table.label(column)) not in recipe.left_out]
    if table.header:
        return same if digest(table.names[column] for column in same) == recipe.columns_digest else None
    return same if len(same) == width else None


def screened(table: Table, parts: Parts, recipe: Recipe, spared: Collection[int]) -> list[int]:
    """The columns to keep, of those not named as answers. The `spared` ones stay, whatever they seem."""
    rows = slice(None, None, len(table) // _SAMPLE + 1)
    sample = {column: part[rows].astype(np.float64) for column, part in parts.items()}
    names = {column: key(table.names[column][:200]) for column in parts}
    plain = [column for column, part in sample.items() if part.shape[1] == 1]
    whole = [column for column in plain if not (sample[column] % 1).any()]
    told = set(spared)

    def untold(columns: Iterable[int]) -> list[str]:
        """Name those of the columns that no warning has named yet."""
        found = [column for column in columns if column not in told]
        told.update(found)
        return list(map(table.label, found))

    file, warn = table.name, table.warnings.append
    is_coordinate = any(names[column] == "x" for column in plain)
    out = [c for c in whole if names[c] == "y" and not is_coordinate and len(parts) > 1]
    out += [c for c in whole if MAYBE_ANSWERS.fullmatch(names[c]) and len(plain) < 1000]
    out = sorted({*out, *_odd_one_out(sample, whole)}.difference(spared))
    if columns := untold(out):
        warn(Message("answers_left_out", file=file, columns=columns))
    times = [c for c in plain if _TIME.fullmatch(names[c]) or (c in whole and is_epoch(sample[c]))]
    # Similarity takes the numbers as they are, whereas models scale each column.
    if recipe.neighbours and (large := _swamping({c: sample[c] for c in parts if c not in out})):
        embedding = _is_embedding([c for c in parts if c not in out and c not in large], names, plain)
        sure = [c for c in large if c in plain and (c in times or (embedding and names[c]))]
        out += sure
        if columns := untold(sure):
            warn(Message("large_feature_left_out", file=file, columns=columns))
    if columns := untold(c for c in times if is_epoch(sample[c])):
        warn(Message("time_among_features", file=file, columns=columns))
    if len(plain) < len(parts) and (columns := untold(plain)):
        warn(Message("column_joined_to_lists", file=file, columns=columns))
    return [column for column in parts if column in spared or column not in out]


def is_epoch(values: np.ndarray) -> bool:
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
