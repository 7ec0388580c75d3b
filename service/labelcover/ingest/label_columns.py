"""The columns of a table that may hold labels, so that an upload's form can offer them."""

from collections.abc import Collection
from typing import TypedDict

import pyarrow as pa
import pyarrow.compute as pc

from labelcover.ingest.formats.nodes.screening import MAYBE_ANSWERS, NAMED_LIKE_LABELS
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.tables.table import Table
from labelcover.ingest.formats.tables.values import flat
from labelcover.labels.votes import LONGEST_NAME

MOST_COLUMNS, MOST_CLASSES, SHOWN_CLASSES = 200, 200, 12


class LabelColumn(TypedDict):
    name: str
    named: bool
    filled: int
    class_count: int
    classes: list[str]


def candidates(table: Table, taken: Collection[str | None]) -> list[LabelColumn]:
    """List those that are named like labels, and then those of a few words that many rows still lack."""
    found = []
    for name, column in zip(table.names[:MOST_COLUMNS], table.columns, strict=False):
        named = bool(NAMED_LIKE_LABELS.fullmatch(key(name)))
        if not name or name in taken or pa.types.is_nested(column.type):
            continue
        cells = pc.utf8_trim_whitespace(flat(column, table.name).cast(pa.large_string()))
        cells = cells.filter(pc.not_equal(cells, ""))
        is_partial = len(cells) <= 0.9 * len(table)
        if not len(cells) or not (named or is_partial or MAYBE_ANSWERS.fullmatch(key(name))):
            continue
        counts = pc.value_counts(cells)
        if len(counts) > MOST_CLASSES:
            continue
        spellings = counts.field("values").take(pc.array_sort_indices(counts.field("counts"), "descending"))
        classes: dict[str, str] = {}
        for text in spellings.to_pylist():  # As they will be stored: each in its commonest case.
            classes.setdefault(text.casefold(), text[:LONGEST_NAME])
        shown = [*classes.values()][:SHOWN_CLASSES]
        has_words = any(letter.isalpha() for text in shown for letter in text)
        repeats = len(classes) <= max(len(cells) / 2, SHOWN_CLASSES if named else 0)
        if (repeats or (named and is_partial)) and (named or has_words):
            found.append(
                LabelColumn(
                    name=name, named=named, filled=len(cells), class_count=len(classes), classes=shown
                )
            )
    return sorted(found, key=lambda one: (not one["named"], one["filled"] == len(table)))
