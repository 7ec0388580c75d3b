"""Several classes as one label.

A label is the sorted names of its classes, joined. One class is then just its name, so votes, labels and
predictions are stored, grouped and compared in one way, whether or not a node may have several.
"""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

SEPARATOR = "\x1f"
LONGEST_LABEL = 1500
"""Bytes in all the names of one label. PostgreSQL indexes only so long a row."""


def join(names: Iterable[str]) -> str:
    return SEPARATOR.join(sorted(set(names)))


def split(label: str | None) -> list[str]:
    return label.split(SEPARATOR) if label else []


def by_class(labels: Iterable[tuple[str | None, int]]) -> Counter[str]:
    """From counts of labels, which may each have several classes, to counts of classes."""
    found: Counter[str] = Counter()
    for label, count in labels:
        found.update(dict.fromkeys(split(label), count))
    return found


def shown(label: str | None, multi_label: bool, name: str = "label") -> dict[str, Any]:
    """As the API gives it: `label`, or where a node may have several classes, `labels`."""
    return {name: None, f"{name}s": None if label is None else split(label)} if multi_label else {name: label}


def cell(label: str | None, multi_label: bool) -> str | None:
    """As a table gives it. Several classes are a JSON list, which reads back exactly."""
    return json.dumps(split(label), ensure_ascii=False) if multi_label and label is not None else label
