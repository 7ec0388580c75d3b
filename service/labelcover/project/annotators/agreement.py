"""How well annotators agree, from the nodes on which several have voted."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TypedDict

from scipy import special

from labelcover.labels import weighted
from labelcover.labels.votes import Vote

FEWEST = 10
"""Shared nodes below which no figure is given."""


class Annotator(TypedDict):
    name: str
    votes: int
    shared: int
    agreement: float | None
    reliability: float | None
    interval: list[float] | None


class Team(TypedDict):
    items: list[Annotator]
    alpha: float | None
    shared: int
    warnings: list[str]


def assess(totals: Mapping[str, int], by_node: list[list[Vote]]) -> Team:
    """From each one's count of labelled votes, and the `overlapping` ones. The most reliable is first."""
    matches: dict[str, list[float]] = defaultdict(list)
    for votes in by_node:
        counts = Counter(vote.label for vote in votes)
        for vote in votes:
            matches[vote.annotator].append((counts[vote.label] - 1) / (len(votes) - 1))
    # Two people who disagree are each as likely to be the one who is wrong.
    is_told = len(matches) > 2 or sum(any(vote.final for vote in votes) for votes in by_node) >= FEWEST
    accuracy = weighted.fit(by_node).accuracy if is_told else {}

    def row(name: str) -> Annotator:
        count = len(matches.get(name, ()))
        right = accuracy.get(name) if count >= FEWEST else None
        return {
            "name": name,
            "votes": totals[name],
            "shared": count,
            "agreement": sum(matches[name]) / count if count >= FEWEST else None,
            "reliability": right,
            "interval": None if right is None else _interval(right, count),
        }

    items = sorted(
        map(row, totals), key=lambda one: (-(one["reliability"] or -1), -one["votes"], one["name"])
    )
    warnings = []
    if few := sum(one["shared"] < FEWEST for one in items):
        warnings.append(
            f"{few:,} of {len(items):,} annotators have too little overlap to be judged: fewer than {FEWEST} "
            "nodes that another person has labelled too. Set the queue's `overlap`, such as to 0.1."
        )
    if len(by_node) >= FEWEST and not is_told:
        warnings.append(
            "Two annotators alone cannot be told apart, so there is no `reliability`. It takes a third, "
            f"or a lead's final votes on {FEWEST} of their nodes."
        )
    overall = alpha([[str(vote.label) for vote in votes] for votes in by_node])
    return Team(
        items=items, alpha=overall if len(by_node) >= FEWEST else None, shared=len(by_node), warnings=warnings
    )


def _interval(share: float, count: int) -> list[float]:
    """Jeffreys' 95% interval. It takes the fitted labels for true, so it is somewhat narrow."""
    return special.betaincinv(share * count + 0.5, (1 - share) * count + 0.5, [0.025, 0.975]).tolist()


def alpha(units: list[list[str]]) -> float | None:
    """Krippendorff's alpha for nominal values: 1 less the disagreement seen over that of chance."""
    units = [values for values in units if len(values) > 1]
    totals = Counter(value for values in units for value in values)

    def unlike_pairs(counts: Counter[str]) -> float:
        return (counts.total() ** 2 - sum(count**2 for count in counts.values())) / (counts.total() - 1)

    if len(totals) < 2:
        return None
    return 1 - sum(unlike_pairs(Counter(values)) for values in units) / unlike_pairs(totals)
