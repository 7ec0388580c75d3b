"""Which tag of a Label Studio project holds the class, and which classes its values name."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from labelcover.ingest.formats.votes.submission import text_of
from labelcover.runtime.errors import BadInput

KINDS = ("choices", "taxonomy")
"""The kinds of result that give a whole item a class."""
Path = tuple[str, ...]
"""A choice, after those that it stands under in a taxonomy."""
_JOINTS = (" / ", "/", " > ")


@dataclass
class Tags:
    """The tags of those kinds that a config or an export shows, each with its choices."""

    known: Callable[[], Collection[str]] = frozenset
    """Gives the project's classes. It is called only where they are needed."""
    named: str | None = None
    paths: dict[str, set[Path]] = field(default_factory=lambda: defaultdict(set))

    def add(self, tag: str, paths: Iterable[Path]) -> None:
        self.paths[tag].update(paths)

    @cached_property
    def chosen(self) -> str | None:
        """The tag that was named, the only one, the one with the project's classes, or else `label`."""
        if self.named or len(self.paths) < 2:
            return self.named or next(iter(self.paths), None)
        shares = {
            tag: sum(path[-1] in self._known for path in paths) / max(len(paths), 1)
            for tag, paths in self.paths.items()
        }
        fitting = [tag for tag, share in shares.items() if share >= 0.5 or share * len(self.paths[tag]) > 1]
        if len(fitting) == 1 and not shares.get("label"):
            return fitting[0]
        if "label" in shares:
            return "label"
        raise BadInput("label_tag_ambiguous", columns=sorted(shares))

    @cached_property
    def _known(self) -> Collection[str]:
        return self.known()

    @cached_property
    def _by_leaf(self) -> Mapping[str, set[Path]]:
        found = defaultdict(set)
        for path in self.paths.get(self.chosen or "", ()):
            found[path[-1]].add(path)
        return found

    def class_of(self, path: Path) -> str:
        """Name a taxonomy's choice by its last part, unless the project has its whole path as a class."""
        if len(path) == 1:
            return path[0]
        if whole := [name for joint in _JOINTS if (name := joint.join(path)) in self._known]:
            return whole[0]
        if len(alike := self._by_leaf.get(path[-1], ())) > 1:
            raise BadInput("taxonomy_leaf_repeats", name=path[-1], paths=sorted(map(" / ".join, alike)))
        return path[-1]


def paths_in(value: Any) -> list[Path] | None:
    """Read the `value` of a result. None where it is of another kind, such as a span or a rating."""
    kind = next((kind for kind in KINDS if isinstance(value, dict) and kind in value), None)
    if kind is None or value.keys() & {"start", "x", "points"}:  # A region's choice is not the item's.
        return None
    if not isinstance(value[kind], list) or [] in value[kind]:
        raise BadInput("label_studio_field_missing", field=kind)
    paths = (one if isinstance(one, list) else [one] for one in value[kind])
    return [tuple(text_of(name, "label") for name in path) for path in paths]


def paths_in_cell(cell: Any) -> list[Path] | None:
    """Read what JSON-MIN and CSV have under a tag's name, as `paths_in` does."""
    if isinstance(cell, str) and cell.startswith(("{", "[{")):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    if not isinstance(cell, dict | list):
        return [] if cell in (None, "") else [(text_of(cell, "label"),)]
    found = [paths_in(value) for value in (cell if isinstance(cell, list) else [cell])]
    return None if None in found else [path for paths in found for path in paths or ()]
