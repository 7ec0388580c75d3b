"""A graph's class list: what annotators may answer, and how their answers are read."""

import hashlib
import json
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypedDict

from labelcover.labels import sets

MOST_CLASSES = 10_000
Rule = Literal["majority", "weighted"]


class Class(TypedDict):
    name: str
    description: str


class Merge(TypedDict):
    names: list[str]
    to: str
    at: float


@dataclass(frozen=True)
class ClassList:
    items: Sequence[Class] = ()
    guidelines: str = ""
    closed: bool = False
    """Whether votes for other names are refused."""
    multi_label: bool = False
    consensus: Rule = "weighted"
    aliases: Mapping[str, str] = field(default_factory=dict)
    """The present name of each class that was merged away."""
    merges: Sequence[Merge] = ()
    """In the order of time."""

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def names(self) -> list[str]:
        return [item["name"] for item in self.items]

    @cached_property
    def listed(self) -> frozenset[str]:
        return frozenset(self.names)

    @cached_property
    def version(self) -> str:
        """It changes whenever anything in the list does."""
        return hashlib.sha256(json.dumps(self.as_dict(), sort_keys=True).encode()).hexdigest()[:16]

    def current(self, label: str) -> str:
        """A vote's label, with the old names in it replaced."""
        return (
            sets.join(self.aliases.get(name, name) for name in sets.split(label)) if self.aliases else label
        )

    def allows(self, label: str | None) -> bool:
        return not self.closed or self.listed.issuperset(sets.split(label))

    def since(self, label: str, start: float, end: float = math.inf) -> str:
        """What a label of the time `start`, such as a run's, had become by the time `end`."""
        for merge in self.merges:
            if start <= merge["at"] <= end:
                label = sets.join(merge["to"] if n in merge["names"] else n for n in sets.split(label))
        return label

    def merged(self, names: Collection[str], to: str, at: float) -> "ClassList":
        """`to` keeps its place and description, or takes those of the first class that becomes it."""
        becoming = [item for item in self.items if item["name"] in names or item["name"] == to]
        kept = next((item for item in becoming if item["name"] == to), becoming[0] if becoming else None)
        items = [
            Class(name=to, description=item["description"]) if item is kept else item
            for item in self.items
            if item is kept or item not in becoming
        ]
        aliases = {old: to if new in names else new for old, new in self.aliases.items() if old != to}
        merges = [*self.merges, Merge(names=sorted(names), to=to, at=at)]
        return replace(self, items=items, aliases=aliases | dict.fromkeys(names, to), merges=merges)
