"""What an audit shows of each class. A bound on all errors says nothing of a rare one."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypedDict

from scipy import special

from labelcover.labels import sets

LEVEL = 0.1
"""Of the sign test that most of a class is missed. Four misses of four are the fewest that pass it."""


class ClassErrors(TypedDict):
    name: str
    audited: int
    missed: int


def errors(pairs: Iterable[tuple[str | None, str]]) -> list[ClassErrors]:
    """Count each class's nodes, from pairs of people's label and the prediction. The most missed is first."""
    audited: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    for label, prediction in pairs:
        audited.update(sets.split(label))
        missed.update({*sets.split(label)} - {*sets.split(prediction)})
    names = sorted(audited, key=lambda name: (-missed[name], name))
    return [ClassErrors(name=name, audited=audited[name], missed=missed[name]) for name in names]


def mostly_missed(found: list[ClassErrors], stands_for: float, predicted: Mapping[str, int]) -> list[str]:
    """Name the classes of which the audit shows more to be missed than the run predicts in all.

    Each audited node `stands_for` so many accepted ones.
    """
    return [
        one["name"]
        for one in found
        if special.bdtr(one["audited"] - one["missed"], one["audited"], 0.5) <= LEVEL
        and one["missed"] * stands_for > predicted.get(one["name"], 0)
    ]
