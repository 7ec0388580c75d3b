"""What the cells of a label file mean: placeholders, lists, and other tools' verdicts on a label."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.votes.cells import bits, items, split, trimmed, unbracketed, whole
from labelcover.labels import spelling
from labelcover.labels.classes import ClassList
from labelcover.labels.votes import VOTE_STATUSES
from labelcover.messages import Message

Row = tuple[str, Any]
"""A place in a file, and what stands there: a dict of a vote's fields if it is sound, or why it is not."""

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


@dataclass
class Answers:
    """The rows that are votes, and a warning for each kind that is not."""

    name: str
    verbatim: bool = False
    no_label: Collection[str] = ()
    classes: ClassList = field(default_factory=ClassList)
    in_use: Collection[str] = ()
    """The classes that have votes already."""
    left_out: Counter[str | None] = field(default_factory=Counter)
    """Rows by the verdict that withholds their label, or under None if they have no label."""
    warnings: list[Message] = field(default_factory=list)

    def votes(self, rows: list[Row]) -> list[Row]:
        rows = [(place, one) for place, row in rows for one in self._unpacked(row)]
        cells = Counter(cell for _, row in rows if (cell := self._cell(row)))
        marks = cells.keys() & self.no_label
        if not self.verbatim:
            texts = {cell for cell in cells if isinstance(cell, str)} - self.known
            marks |= spelling.placeholders(texts | self.known, self.classes.listed) & texts
        kept = [(place, row) for place, row in rows if not marks or self._cell(row) not in marks]
        count, named = len(rows) - len(kept), sorted(marks)
        if not marks <= {*self.no_label}:
            self.warnings.append(Message("placeholders_left_out", file=self.name, count=count, labels=named))
        elif marks:
            self.warnings.append(Message("no_label_rows_left_out", file=self.name, count=count, labels=named))
        self.warnings += [self._left_out(verdict, count) for verdict, count in self.left_out.items()]
        if self.verbatim:
            return kept
        read = self._several if self.classes.multi_label else self._single
        meanings = self._respelled(read(cells.keys() - marks - self.known), cells)
        return self._as_known([(place, _meaning(row, meanings.get(self._cell(row)))) for place, row in kept])

    def _as_known(self, rows: list[Row]) -> list[Row]:
        """Even in a download of ours, pandas may have made 2.0 of the class 2, or Excel TRUE of true."""
        labels = [row.get("label") if isinstance(row, dict) else None for _, row in rows]
        uses = Counter(label for label in labels if isinstance(label, str))
        usual = spelling.respelled(uses, self.classes.names, self.known)
        known = {name: one for name, one in usual.items() if one != name and one in self.known}
        return [
            (place, _meaning(row, known.get(label) if isinstance(label, str) else None))
            for (place, row), label in zip(rows, labels, strict=True)
        ]

    @cached_property
    def known(self) -> set[str]:
        return {*self.classes.names, *self.classes.aliases, *self.in_use}

    def _left_out(self, verdict: str | None, count: int) -> Message:
        if verdict:
            return Message("withheld_rows_left_out", file=self.name, count=count, verdict=verdict)
        if self.classes.multi_label:
            return Message("rows_without_label_list", file=self.name, count=count)
        return Message("rows_without_label", file=self.name, count=count)

    def _cell(self, row: Any) -> Any:
        """The label that needs reading, as a text or a tuple of names, or else None.

        A row with a `status` of ours means its label, so our own downloads come back as they were.
        """
        if not isinstance(row, dict):
            return None
        label = row.get("label")
        if row.get("status") and not (self.classes.multi_label and isinstance(label, str)):
            return None
        if isinstance(label, list):
            return tuple(map(str, label)) if all(isinstance(name, str | int) for name in label) else None
        return str(label) if type(label) in (str, int) else None

    def _unpacked(self, row: Any) -> Iterator[Any]:
        if not isinstance(row, dict):
            yield row
            return
        for one in _by_annotator(row):
            one = dict(one)
            said = [one.pop("verdict", None)]
            if key(str(one.get("status"))) in ACCEPTING | WITHHOLDING:
                said.append(one.pop("status"))
            one["label"] = self._listed(one)
            if one["label"] in (None, "") and one.get("status") not in VOTE_STATUSES:
                self.left_out[None] += 1
            elif withheld := [word for word in said if word and key(str(word)) in WITHHOLDING]:
                self.left_out[withheld[0]] += 1
            else:
                yield one

    def _listed(self, row: dict[str, Any]) -> Any:
        """A row's label, as a list where it is written as one."""
        several, status = self.classes.multi_label, row.get("status")
        cell = whole(row.pop("labels") if several and "labels" in row else row.get("label"))
        if cell in (None, ""):
            return [] if several and status == "labelled" else None
        if (isinstance(cell, str) and cell in self.known) or (not several and self.verbatim):
            return cell
        if (not several and status in VOTE_STATUSES) or (found := items(cell)) == [cell]:
            return cell
        found = list(map(whole, found))
        return found if several or len(found) > 1 else next(iter(found), None)

    def _single(self, cells: set[Any]) -> dict[Any, Any]:
        """What each cell stands for, where a node has one class."""
        texts = {cell for cell in cells if isinstance(cell, str)}
        names, all_bracketed = texts | self.known, all(unbracketed(text) != text for text in texts)
        found: dict[Any, Any] = {
            cell: Message("several_classes_in_cell", cell=list(cell)) for cell in cells - texts if cell
        }
        for text in texts:
            name, inner = trimmed(text) or text, trimmed(unbracketed(text))
            is_list = text[0] != "(" and unbracketed(text) != text
            if is_list and inner and (inner in names or all_bracketed or "," in inner):
                name = inner
            if name not in self.known and _is_joined(name, names, is_list):
                found[text] = Message("several_classes_in_cell", cell=text)
            else:
                found[text] = name
        new = {name for name in found.values() if type(name) is str} - self.known
        if joined := sorted(name for name in new if len(split(name, ())) > 1):
            self.warnings.append(Message("joined_labels", file=self.name, labels=joined))
        for text in spelling.undecided(names) & texts:
            found[text] = Message("class_or_no_label", label=text)
        return found

    def _several(self, cells: set[Any]) -> dict[Any, Any]:
        """What each cell stands for, where a node may have several classes."""
        texts = {cell: unbracketed(cell) for cell in cells if isinstance(cell, str)}
        names = self.known | {name for text in texts.values() for name in split(text, self.known)}
        found = {cell: split(texts[cell], names) if cell in texts else list(cell) for cell in cells}
        # `[0, 1]` may be two classes, but only beside other lists or where 0 is one.
        only_bits = "0" not in self.known and all(map(bits, filter(None, found.values())))
        return {
            cell: Message("vector_in_cell", cell=cell)
            if (values := bits(listed)) and (only_bits or len({*values}) < len(values))
            else listed
            for cell, listed in found.items()
        }

    def _respelled(self, meanings: dict[Any, Any], cells: Counter[Any]) -> dict[Any, Any]:
        """Spreadsheets give a name a capital, and pandas gives a number a decimal point."""
        uses: Counter[str] = Counter()
        for cell, meaning in meanings.items():
            if not isinstance(meaning, Message):
                uses.update(dict.fromkeys([meaning] if isinstance(meaning, str) else meaning, cells[cell]))
        usual = spelling.respelled(uses, self.classes.names, self.known)
        usual = {name: one if one in self.known else one.replace("\xa0", " ") for name, one in usual.items()}
        return {
            cell: [usual[name] for name in meaning]
            if isinstance(meaning, list)
            else usual.get(meaning, meaning)
            for cell, meaning in meanings.items()
        }


def _meaning(row: Any, meaning: Any) -> Any:
    if meaning is None:
        return row
    return meaning if isinstance(meaning, Message) else row | {"label": meaning}


def _is_joined(text: str, names: set[str], is_list: bool) -> bool:
    """Names often have a comma or a slash, so those join classes only where the parts are classes."""
    if len(parts := split(text, ())) > 1:
        return is_list or bool(re.search(r"[|;\n]|\w#\w", text)) or not names.isdisjoint(parts)
    parts = [part for cut in re.split(r"[+/&]| and ", text) if (part := cut.strip())]
    return len(parts) > 1 and names.issuperset(parts) and not all(map(str.isdecimal, parts))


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
