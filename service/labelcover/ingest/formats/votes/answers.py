"""What the cells of a label file mean: placeholders, lists, and other tools' verdicts on a label."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from labelcover.ingest.formats.tables.layout import key
from labelcover.labels import spelling
from labelcover.labels.classes import ClassList
from labelcover.labels.votes import VOTE_STATUSES
from labelcover.messages import Message

Row = tuple[str, Any]
"""A place in a file, and what stands there: a dict of a vote's fields, if it is sound."""

TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
ACCEPTING = {"accept", "accepted", "approve", "approved", "complete", "completed", "done", "finished"}
ACCEPTING |= {
    "submitted",
    "validated",
    "labeled",
    "annotated",
    "reviewed",
    "verified",
    "confirmed",
    "final",
    "ok",
}
REJECTING = {"reject", "rejected", "discard", "discarded", "declined"}
WITHHOLDING = REJECTING | {"ignore", "ignored", "skip", "pending", "draft", "default"}
"""Prodigy's and Argilla's words, and the like, for a label that nobody stands by."""

_ITEM = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|-?[0-9]++(?:\.[0-9]*+)?""")
_LIST = re.compile(r"\[(.*)\]|c?\((.*)\)|\{(.*)\}", re.DOTALL)
_JOINED = re.compile(r"\S\s*[|;,\n]\s*\S|\w#\w|\[['\"]")


@dataclass
class Answers:
    """The rows that are votes, and a warning for each kind that is not."""

    name: str
    verbatim: bool = False
    no_label: Collection[str] = ()
    classes: ClassList = field(default_factory=ClassList)
    left_out: Counter[str | None] = field(default_factory=Counter)
    """Rows by the verdict that withholds their label, or under None if they have no label."""
    warnings: list[Message] = field(default_factory=list)

    def votes(self, rows: list[Row]) -> list[Row]:
        rows = [(place, one) for place, row in rows for one in self._unpacked(row)]
        # A row with a `status` of ours means its label, so our own export comes back as it was.
        labels = {_label(row) for _, row in rows if isinstance(row, dict) and not row.get("status")} - {""}
        marks = labels.intersection(self.no_label)
        if not self.verbatim:
            marks |= spelling.placeholders(labels) - self._known
            self._note_joined(labels - marks - self._known)
        kept = [(place, row) for place, row in rows if not _is_marked(row, marks)]
        count, named = len(rows) - len(kept), sorted(marks)
        if not marks <= {*self.no_label}:
            self.warnings.append(Message("placeholders_left_out", file=self.name, count=count, labels=named))
        elif marks:
            self.warnings.append(Message("no_label_rows_left_out", file=self.name, count=count, labels=named))
        self.warnings += [self._left_out(verdict, count) for verdict, count in self.left_out.items()]
        return kept

    def _left_out(self, verdict: str | None, count: int) -> Message:
        if verdict:
            return Message("withheld_rows_left_out", file=self.name, count=count, verdict=verdict)
        if self.classes.multi_label:
            return Message("rows_without_label_list", file=self.name, count=count)
        return Message("rows_without_label", file=self.name, count=count)

    def _unpacked(self, row: Any) -> Iterator[Any]:
        if not isinstance(row, dict):
            yield row
            return
        for one in _by_annotator(row):
            one = dict(one)
            said = [one.pop("verdict", None)]
            if key(str(one.get("status"))) in ACCEPTING | WITHHOLDING:
                said.append(one.pop("status"))
            if self.classes.multi_label:
                one["label"] = self._class_list(one.pop("labels", one.get("label")), one.get("status"))
            elif not self.verbatim and one.get("status") not in VOTE_STATUSES:
                # Several classes stay a list, which makes a bad row.
                found = items(one.get("label"))
                one["label"] = found if len(found) > 1 else next(iter(found), None)
            if one.get("label") in (None, "") and one.get("status") not in VOTE_STATUSES:
                self.left_out[None] += 1
            elif withheld := [word for word in said if word and key(str(word)) in WITHHOLDING]:
                self.left_out[withheld[0]] += 1
            else:
                yield one

    @cached_property
    def _known(self) -> set[str]:
        return {*self.classes.names, *self.classes.aliases}

    def _class_list(self, cell: Any, status: Any) -> Any:
        """A cell's classes as a list. A single name stays text, since it may be a placeholder."""
        if cell in (None, ""):
            return [] if status == "labelled" else None
        if not isinstance(cell, str) or cell in self._known:
            return cell
        if (found := items(cell)) != [cell]:
            return found
        # The mark that is least likely to be part of a name decides.
        mark = next((mark for mark in "|;\n#," if mark in cell.strip(mark) and not self.verbatim), None)
        return [name for part in cell.split(mark) if (name := part.strip())] if mark else cell

    def _note_joined(self, labels: set[str]) -> None:
        """doccano joins a row's classes with #, and people with other marks. Any may be in a name."""

        def is_joined(label: str) -> bool:
            parts = [part for cut in re.split(r"[+/&]| and ", label) if (part := cut.strip())]
            return bool(_JOINED.search(label)) or (len(parts) > 1 and labels.issuperset(parts))

        if joined := sorted(label for label in labels if len(label) < 1000 and is_joined(label)):
            self.warnings.append(Message("joined_labels", file=self.name, labels=joined))


def _by_annotator(row: dict[str, Any]) -> list[dict[str, Any]]:
    """Argilla has one row for a record, with lists of its responses, their users and their statuses."""
    people, labels, verdicts = (row.get(name) for name in ("annotator", "label", "verdict"))
    if not str(people)[:1] == str(labels)[:1] == "[" or not 0 < len(items(people)) == len(items(labels)):
        return [row | {"verdict": _first_withholding(items(verdicts))} if verdicts else row]
    people, labels, verdicts = items(people), items(labels), items(verdicts)
    verdicts = verdicts if len(verdicts) == len(people) else [_first_withholding(verdicts)] * len(people)
    # A record is pending until enough people have answered, which says nothing against those who have.
    shared = {name: cell for name, cell in row.items() if name != "status" or not verdicts[0]}
    return [
        shared | {"annotator": person, "label": label, "verdict": verdict}
        for person, label, verdict in zip(people, labels, verdicts, strict=True)
    ]


def _first_withholding(verdicts: list[Any]) -> Any:
    return next((word for word in verdicts if key(str(word)) in WITHHOLDING), None)


def _label(row: dict[str, Any]) -> str:
    return str(row["label"]) if type(row.get("label")) in (str, int) else ""


def _is_marked(row: Any, marks: set[str]) -> bool:
    return isinstance(row, dict) and not row.get("status") and _label(row) in marks


def items(cell: Any) -> list[Any]:
    """What a cell lists, as JSON, Python, NumPy or R write a list. Any other cell is a list of itself."""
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
