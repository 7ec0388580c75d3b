"""Where a finish stands. It takes no model, so it is worked out from the votes whenever anyone looks."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import gammaincinv

from labelcover.labels import sets
from labelcover.labels.node_labels import NodeLabels
from labelcover.selection.finish.betting import Evidence
from labelcover.selection.finish.claims import Claim
from labelcover.selection.finish.findings import Finding, contradicted
from labelcover.selection.finish.goal import Goal
from labelcover.selection.finish.ledger import LOOSE, Ledger

State = Literal["learning", "checking", "done"]
LOST_LEVEL = 0.25
"""Of the test that most of a class is missed, which takes two missed draws at least."""


@dataclass(frozen=True)
class Status:
    goal: Goal
    ledger: Ledger
    known: NodeLabels
    findings: Mapping[int, Finding]
    deadlocks: Mapping[int, str] = field(default_factory=dict)
    """The conflicts that three people have not settled, each with the one of their labels to fall back on."""

    def __post_init__(self) -> None:
        """Frozen nodes leave the pool when people answer or skip them unasked, and when they go blank."""
        has_left = ~self.is_unanswered | self.is_skipped | self.ledger.is_blank
        nodes = np.flatnonzero(has_left & (self.ledger.parts != LOOSE) & self.ledger.pool())
        object.__setattr__(self, "ledger", self.ledger.taking(nodes))

    def on(self, ledger: Ledger) -> "Status":
        return replace(self, ledger=ledger, findings=self.findings if len(ledger.taken) else {})

    @cached_property
    def is_unanswered(self) -> np.ndarray:
        return self.known.subjects & ~self.known.having(lambda one: one.is_answered)

    @cached_property
    def is_skipped(self) -> np.ndarray:
        return self.is_unanswered & self.known.having(lambda one: one.status == "skipped")

    @cached_property
    def is_open(self) -> np.ndarray:
        """Mark the nodes whose predictions are to be accepted. A frozen one that has gone blank is not."""
        return self.is_unanswered & ~(self.ledger.is_blank & (self.ledger.parts != LOOSE))

    @cached_property
    def sizes(self) -> dict[int, int]:
        """The open nodes of each part, the loose ones first and then from the newest part on."""
        counts = np.bincount(self.ledger.parts[self.is_open] + 1, minlength=self.ledger.part_count + 1)
        return {part: int(counts[part + 1]) for part in (LOOSE, *reversed(range(self.ledger.part_count)))}

    @cached_property
    def conflicts(self) -> int:
        return int(self.known.having(lambda one: one.status == "conflict").sum()) - len(self.ties)

    @cached_property
    def ties(self) -> Mapping[int, str]:
        """A few deadlocks are accepted, each as an error, so that a team can finish without its lead."""
        return self.deadlocks if 4 * len(self.deadlocks) <= min(one.limit for one in self._claims) else {}

    @cached_property
    def state(self) -> State:
        is_blank = self.is_unanswered & self.ledger.is_blank
        if self.is_refuted or LOOSE in self.behind or (is_blank & self.is_open).any():
            return "learning"
        return "checking" if self.behind or self.conflicts or is_blank.any() else "done"

    @cached_property
    def claims(self) -> list[Claim]:
        return [claim._replace(limit=claim.limit - len(self.ties)) for claim in self._claims]

    @cached_property
    def _claims(self) -> list[Claim]:
        """The one on all errors is first. Those on lost classes are no promise, and take none of its risk."""
        goal, risk = self.goal, self.goal.risk * self.ledger.share_of_risk
        recalls = dict.fromkeys(self.lost, (0.5, 0.5)) | {n: (r, risk) for n, r in goal.min_recall.items()}
        allowed = goal.allowed(int(self.is_open.sum()), self.known.total)
        return [Claim(max(allowed, self.ledger.granted), risk)] + [
            Claim.of_class(name, recall, self.labelled[name] + self.accepted[name], own)
            for name, (recall, own) in recalls.items()
        ]

    def risk(self, claim: Claim, part: int) -> float:
        """The parts share a claim's risk by their sizes. The loose nodes have what they would if frozen."""
        frozen = (*self._frozen, self.sizes[LOOSE] * (part == LOOSE))
        return claim.risk * frozen[part] / sum(frozen)

    def evidence(self, claim: Claim, part: int) -> Evidence:
        ledger, own = self.ledger, self.ledger.parts[self.ledger.taken] == part
        least, most = np.zeros(len(own)), np.ones(len(own))
        places, pairs, which, is_wrong = self._found
        most[places] = np.array([claim.loss(*pair) for pair in pairs])[which]
        least[places] = most[places] * is_wrong
        columns = ledger.chances, ledger.bets, least, most, self.is_open[ledger.taken]
        before, erased = np.r_[0, np.cumsum(own)], []
        for one in (one for one in ledger.erased if one.part == part):
            loss = claim.loss(one.prediction, one.label) if one.judgement else 1
            erased.append([before[one.after], one.chance, one.bet, loss * (one.judgement == "wrong"), loss])
        chances, bets, least, most, is_open = (column[own] for column in columns)
        return Evidence(chances, bets, least, most, is_open, np.reshape(erased, (-1, 5)))

    @cached_property
    def bounds(self) -> dict[Claim, dict[int, int]]:
        """The most loss that each part's open predictions have. Errors are whole, so theirs is one less."""

        def bound(claim: Claim, part: int, size: int) -> int:
            if part == LOOSE or not size:
                return size
            above = self.evidence(claim, part).least_ruled_out(size, self.risk(claim, part))
            return min(size, above if claim.name else max(above - 1, 0))

        return {
            claim: {part: bound(claim, part, n) for part, n in self.sizes.items()} for claim in self.claims
        }

    @property
    def most_errors(self) -> int:
        return sum(self.bounds[self.claims[0]].values()) + len(self.ties)

    def room(self, claim: Claim, part: int) -> float:
        """Give the loss that a part may have: its share of the limit, or all that the others leave."""
        bounds, later = self.bounds[claim], (*self._frozen[1:], self.sizes[LOOSE])
        total = max(self.known.total, sum(later), 1)
        if not self.ledger.part_count:
            return claim.limit
        share = (total - sum(later) if part == 0 else later[part - (part > 0)]) / total
        return max(share * claim.limit, claim.limit - sum(bounds.values()) + bounds[part])

    @cached_property
    def behind(self) -> dict[int, list[Claim]]:
        """The parts that need more labels, each with the claims that it fails. There is none if all hold."""
        found = {
            part: [claim for claim, bounds in self.bounds.items() if bounds[part] > self.room(claim, part)]
            for part in self.sizes
        }
        return {part: claims for part, claims in found.items() if claims}

    @cached_property
    def is_held_by_skips(self) -> bool:
        """Whether no other label would help. A class's limit grows as its missed nodes are found."""
        errors, *others = self.claims
        limits = [
            one.limit
            + Claim.of_class(one.name, one.recall, round(sum(self.misses.get(one.name, ()))), 0).limit
            for one in others
            if self.ledger.is_steady or self.ledger.part_count
        ]
        return bool(self.is_skipped.sum() > min([errors.limit, *limits]))

    @cached_property
    def is_refuted(self) -> bool:
        """Whether people have contradicted more predictions of a part than its evidence allows for."""
        is_wrong, errors = np.isin(self.ledger.taken, contradicted(self.ledger, self.known)), self.claims[0]
        is_wrong &= ~self.ledger.is_blank[self.ledger.taken]
        return any(
            replace(
                self.evidence(errors, part), least=is_wrong[self.ledger.parts[self.ledger.taken] == part]
            ).rules_out(0, self.risk(errors, part))
            for part in range(self.ledger.part_count)
            if self.sizes[part]
        )

    @cached_property
    def wanted(self) -> np.ndarray:
        """The nodes that are waiting for a first answer, in the order in which to ask."""
        ledger = self.ledger
        nodes = np.r_[np.flatnonzero(~self.is_open & self.is_unanswered), ledger.asked, self._needed]
        nodes = nodes[self.is_unanswered[nodes]]
        if LOOSE in self.behind:
            skipped = np.flatnonzero(self.is_skipped & (ledger.parts == LOOSE))
            nodes = np.r_[nodes, skipped[~np.isin(skipped, nodes)]]
        return nodes[:0] if self.state == "done" else nodes

    def awaiting_others(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the answered nodes that need someone else: for a first blind answer, and for a second one."""
        nodes = self._needed[~self.is_unanswered[self._needed]]
        nodes = nodes[~self.known.having(lambda one: one.final)[nodes] & ~self.ledger.is_blank[nodes]]
        is_drawn = np.isin(nodes, self.ledger.taken[self.ledger.chances > 0])
        judgements = np.array([self.findings.get(node, (None, ""))[1] for node in nodes.tolist()], object)
        return nodes[is_drawn & (judgements == "")], nodes[judgements == "waiting"]

    @cached_property
    def labelled(self) -> Counter[str]:
        """The nodes that people have given each class."""
        labels = (one and one.label for one in self.known.kinds)
        return sets.by_class(zip(labels, np.bincount(self.known.which).tolist(), strict=False))

    @cached_property
    def accepted(self) -> Counter[str]:
        """The open nodes that are predicted to have each class."""
        sizes = np.bincount(self.ledger.predicted.codes[self.is_open & ~self.ledger.is_blank]).tolist()
        return sets.by_class(zip(self.ledger.predicted.labels, sizes, strict=False))

    @cached_property
    def draws(self) -> list[tuple[str, Finding, float]]:
        """The prediction and the finding of each answered draw, and the nodes that it stands for."""
        ledger = self.ledger
        places = self._found[0][ledger.chances[self._found[0]] > 0]
        nodes = ledger.taken[places]
        weights = 1 / ledger.chances[places] / np.bincount(ledger.parts[nodes])[ledger.parts[nodes]]
        findings = map(self.findings.__getitem__, nodes.tolist())
        return [*zip(ledger.predictions(nodes), findings, weights.tolist(), strict=True)]

    @cached_property
    def misses(self) -> dict[str, list[float]]:
        """For each class, the nodes that each of its missed draws stands for."""
        found: dict[str, list[float]] = {}
        for prediction, (label, judgement), weight in self.draws:
            for name in {*sets.split(label)} - {*sets.split(prediction)} if judgement == "wrong" else ():
                found.setdefault(name, []).append(weight)
        return found

    @cached_property
    def lost(self) -> list[str]:
        """The classes of which draws have shown more nodes to be missed than are labelled as that class."""
        shown = (
            name
            for name, some in self.misses.items()
            if len(some) > 1
            and gammaincinv(len(some), LOST_LEVEL) * np.mean(some) > self.labelled[name] + self.accepted[name]
        )
        # One stays lost until half of it is found, unless the answers that showed it are taken back.
        return sorted({*shown, *(name for name in self.ledger.lost if self.labelled[name] > 1)})

    @cached_property
    def _needed(self) -> np.ndarray:
        return self.ledger.taken[np.isin(self.ledger.parts[self.ledger.taken], [*self.behind])]

    @cached_property
    def _frozen(self) -> tuple[int, ...]:
        return tuple(np.bincount(self.ledger.parts + 1)[1:].tolist())

    @cached_property
    def _found(self) -> tuple[np.ndarray, list[tuple[str, str | None]], np.ndarray, np.ndarray]:
        """The places among the taken nodes that have a finding, the distinct pairs of prediction and label,
        the pair of each place, and whether it is wrong for certain."""
        places = np.flatnonzero(np.isin(self.ledger.taken, [*self.findings]))
        nodes, pairs = self.ledger.taken[places], dict[tuple[str, str | None], int]()
        findings = [self.findings[node] for node in nodes.tolist()]
        each = zip(self.ledger.predictions(nodes), findings, strict=True)
        which = np.array([pairs.setdefault((said, one.label), len(pairs)) for said, one in each], int)
        return places, [*pairs], which, np.array([one.judgement == "wrong" for one in findings], bool)
