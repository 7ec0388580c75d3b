"""All that a finish fixes before people answer. Where it stands follows from this and their answers."""

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from labelcover.graph.shrink import Removal
from labelcover.learning.answers import Answers

LOOSE = -1
"""The part of the nodes whose predictions are not frozen, and still follow the model."""

_ARRAYS = "parts", "asked", "earlier", "taken", "chances", "bets"
_NUMBERS = "earlier_labels", "is_steady", "tries", "refuted", "modesty", "granted"
_no_nodes = partial(np.empty, 0, np.int64)


class Erased(NamedTuple):
    """What is kept of a taken node that was erased, or erasing the wrong ones would improve the evidence."""

    after: int
    """How many of `taken` came before it."""
    part: int
    chance: float
    bet: float
    prediction: str
    label: str | None
    judgement: str | None
    """With `label`, its `Finding`. None if it had none."""


@dataclass(frozen=True)
class Ledger:
    predicted: Answers
    parts: np.ndarray
    """For each node, the part that it was frozen with. Rows that are added later make parts of their own."""
    is_blank: np.ndarray
    """Whether a node lacks a prediction: it is new, or its text was replaced after the prediction."""
    asked: np.ndarray = field(default_factory=_no_nodes)
    """The loose nodes that the model is to learn from next."""
    earlier: np.ndarray = field(default_factory=_no_nodes)
    """A checksum of each node's prediction as it was with `earlier_labels`, to see how many change."""
    earlier_labels: int = 0
    is_steady: bool = False
    """Whether few had changed by then, since the time before."""

    taken: np.ndarray = field(default_factory=_no_nodes)
    """The frozen nodes that have left the pools of their parts, in that order."""
    chances: np.ndarray = field(default_factory=partial(np.empty, 0))
    """With which each of those was drawn, or 0."""
    bets: np.ndarray = field(default_factory=partial(np.empty, 0))
    doubts: Mapping[str, np.ndarray] = field(default_factory=dict)
    """By a claim's key: the loss that the model expected of each draw."""

    erased: Sequence[Erased] = ()
    granted: int = 0
    """The errors that were promised when nodes were erased. They stay allowed until a goal is set again."""

    tries: int = 1
    refuted: int = 0
    """The tries that ended because people contradicted more predictions than the evidence allowed for."""
    lost: Sequence[str] = ()
    """The classes that draws have shown to be mostly missed."""
    modesty: float = 1
    """What earlier tries have shown: a factor on the odds of the errors that the model expects."""

    @classmethod
    def empty(cls, n: int) -> "Ledger":
        nothing = Answers([""], np.zeros(n, np.int32), np.zeros(n))
        return cls(nothing, np.full(n, LOOSE, np.int32), np.ones(n, bool))

    @property
    def part_count(self) -> int:
        return int(self.parts.max(initial=LOOSE)) + 1

    @property
    def share_of_risk(self) -> float:
        """The first try takes nine tenths of it, and any number of others take the rest."""
        return 0.9 if self.tries == 1 else 0.1 / (self.tries * (self.tries - 1))

    def predictions(self, nodes: np.ndarray) -> list[str]:
        return [self.predicted.labels[code] for code in self.predicted.codes[nodes].tolist()]

    def checksums(self) -> np.ndarray:
        return np.array([zlib.crc32(label.encode()) for label in self.predicted.labels])[self.predicted.codes]

    def expected(self, key: str) -> np.ndarray:
        return self.doubts.get(key, np.zeros(len(self.taken)))

    def following(self, model: Answers) -> "Ledger":
        """Give the loose nodes the model's predictions."""
        old, is_loose = self.predicted, self.parts == LOOSE
        labels = [*dict.fromkeys([*model.labels, *(() if is_loose.all() else old.labels)])]
        place = {label: at for at, label in enumerate(labels)}
        before, after = (
            np.array([place.get(label, 0) for label in one.labels], np.int32)[one.codes]
            for one in (old, model)
        )
        confidence = np.where(is_loose, model.confidence, old.confidence)
        predicted = Answers(labels, np.where(is_loose, after, before), confidence)
        return replace(self, predicted=predicted, is_blank=self.is_blank & ~is_loose)

    def freezing(self, is_frozen: np.ndarray) -> "Ledger":
        return replace(self, parts=np.where(is_frozen, self.part_count, self.parts), asked=_no_nodes())

    def taking(
        self,
        nodes: np.ndarray,
        chances: np.ndarray | float = 0,
        bets: np.ndarray | float = 0,
        doubts: Mapping[str, np.ndarray] = {},
    ) -> "Ledger":
        if not len(nodes):
            return self
        none = np.zeros(len(nodes))
        joined = {key: np.r_[self.expected(key), doubts.get(key, none)] for key in {**self.doubts, **doubts}}
        grown = replace(self, taken=np.r_[self.taken, nodes], chances=np.r_[self.chances, none + chances])
        return replace(grown, bets=np.r_[self.bets, none + bets], doubts=joined)

    def pool(self) -> np.ndarray:
        """Mark the nodes that have not been taken."""
        is_left = np.ones(len(self.parts), bool)
        is_left[self.taken] = False
        return is_left

    def afresh(self, modesty: float, is_refuted: bool = False) -> "Ledger":
        """Start another try, with no frozen prediction and no evidence."""
        fresh = replace(self.empty(len(self.parts)), lost=self.lost, is_steady=True, modesty=modesty)
        return replace(fresh, tries=self.tries + 1, refuted=self.refuted + is_refuted)

    def moved(self, places: np.ndarray, n: int) -> "Ledger":
        """Give it for a graph that has grown to `n` nodes, among which the earlier ones have these places."""

        def spread(values: np.ndarray, other: object) -> np.ndarray:
            found = np.full(n, other, values.dtype)
            found[places] = values
            return found

        old = self.predicted
        predicted = Answers(old.labels, spread(old.codes, 0), spread(old.confidence, 0))
        grown = replace(self, parts=spread(self.parts, LOOSE), is_blank=spread(self.is_blank, True))
        grown = replace(grown, earlier=_no_nodes(), earlier_labels=0)
        return replace(grown, predicted=predicted, asked=places[self.asked], taken=places[self.taken])

    def without(self, removal: Removal, findings: Mapping[int, tuple[str | None, str]]) -> "Ledger":
        stays, parts = removal.is_kept[self.taken], self.parts[removal.kept]
        gone, before = np.flatnonzero(~stays), np.r_[0, np.cumsum(stays)].tolist()
        nodes = self.taken[gone]
        columns = (gone, self.parts[nodes], self.chances[gone], self.bets[gone])
        rows = zip(nodes.tolist(), self.predictions(nodes), *(one.tolist() for one in columns), strict=True)
        new = [
            Erased(at, part, chance, bet, prediction, *findings.get(node, (None, None)))
            for node, prediction, at, part, chance, bet in rows
        ]
        in_order, left = sorted([*self.erased, *new], key=attrgetter("after")), np.unique(parts)
        return replace(
            self,
            predicted=self.predicted.of(removal.kept),
            parts=parts,
            is_blank=self.is_blank[removal.kept],
            asked=removal.moved(self.asked),
            earlier=self.earlier[removal.kept] if len(self.earlier) else self.earlier,
            taken=removal.moved(self.taken),
            chances=self.chances[stays],
            bets=self.bets[stays],
            doubts={key: some[stays] for key, some in self.doubts.items()},
            erased=[one._replace(after=before[one.after]) for one in in_order if one.part in left],
        )

    def renamed(self, now: Callable[[str], str]) -> "Ledger":
        predicted = replace(self.predicted, labels=[*map(now, self.predicted.labels)])
        erased = [
            one._replace(prediction=now(one.prediction), label=one.label and now(one.label))
            for one in self.erased
        ]
        return replace(self, predicted=predicted, erased=erased, lost=sorted({*map(now, self.lost)}))

    def replacing(self, nodes: np.ndarray) -> "Ledger":
        """These nodes have other texts. Those that no evidence rests on are as good as new rows."""
        is_replaced = np.isin(np.arange(len(self.parts)), nodes)
        parts = np.where(is_replaced & self.pool(), LOOSE, self.parts)
        return replace(self, parts=parts, is_blank=self.is_blank | is_replaced)

    def as_arrays(self) -> dict[str, Any]:
        texts = {"labels": self.predicted.labels, "lost": self.lost, "keys": [*self.doubts]}
        texts["erased"] = [*map(json.dumps, self.erased)]
        return {
            **{name: pa.array(some, pa.string()) for name, some in texts.items()},
            **{name: getattr(self, name) for name in _ARRAYS},
            **{name: np.array([getattr(self, name) + 0]) for name in _NUMBERS},
            "doubts": np.array([*self.doubts.values()]),
            "codes": self.predicted.codes,
            "confidence": self.predicted.confidence,
            "is_blank": self.is_blank.astype(np.int8),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Ledger":
        return cls(
            predicted=Answers(arrays["labels"].to_pylist(), arrays["codes"], arrays["confidence"]),
            is_blank=arrays["is_blank"].astype(bool),
            lost=arrays["lost"].to_pylist(),
            erased=[Erased(*json.loads(text)) for text in arrays["erased"].to_pylist()],
            doubts=dict(zip(arrays["keys"].to_pylist(), arrays["doubts"], strict=True)),
            **{name: arrays[name] for name in _ARRAYS},
            **{name: arrays[name].item() for name in _NUMBERS},
        )
