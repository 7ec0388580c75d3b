"""How well annotators agree, from the nodes on which several have voted."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TypedDict

from scipy import special

from labelcover.labels import weighted
from labelcover.labels.votes import Source, Vote
from labelcover.labels.weighted import FEWEST
from labelcover.messages import Message


class Annotator(TypedDict):
    name: str
    kind: Source
    votes: int
    skips: int
    shared: int
    agreement: float | None
    reliability: float | None
    interval: list[float] | None


class Team(TypedDict):
    items: list[Annotator]
    alpha: float | None
    shared: int
    warnings: list[Message]


def assess(kinds: Mapping[str, Source], totals: Counter[tuple[str, str]], by_node: list[list[Vote]]) -> Team:
    """From each one's count of votes by status, and the `overlapping` votes. The most reliable is first.

    Rulings are not independent opinions, so they only tell who was right.
    """
    opinions = ([vote for vote in votes if not vote.is_ruling] for votes in by_node)
    shared = [votes for votes in opinions if len(votes) > 1]
    matches: dict[str, list[float]] = defaultdict(list)
    for votes in shared:
        counts = Counter(vote.label for vote in votes)
        for vote in votes:
            matches[vote.annotator].append((counts[vote.label] - 1) / (len(votes) - 1))
    # One accuracy for each person has an interval that holds, where a whole matrix is too free.
    weights = weighted.fit(by_node, matrices=False)

    def row(name: str) -> Annotator:
        count = len(matches.get(name, ()))
        right = weights.accuracy.get(name) if count >= FEWEST else None
        return {
            "name": name,
            "kind": kinds[name],
            "votes": totals[name, "labelled"],
            "skips": totals[name, "skipped"],
            "shared": count,
            "agreement": sum(matches[name]) / count if count >= FEWEST else None,
            "reliability": right,
            "interval": None if right is None else interval(right, weights.effective[name]),
        }

    items = sorted(map(row, kinds), key=lambda one: (-(one["reliability"] or -1), -one["votes"], one["name"]))
    people, warnings = [one for one in items if one["kind"] == "person"], []
    if few := sum(one["shared"] < FEWEST for one in people):
        warnings.append(Message("too_little_overlap", annotators=few, total=len(people), fewest=FEWEST))
    if len(shared) >= FEWEST and not weighted.is_identifiable(by_node):
        warnings.append(Message("two_annotators", fewest=FEWEST))
    overall = (
        alpha([[str(vote.label) for vote in votes] for votes in shared]) if len(shared) >= FEWEST else None
    )
    if len(shared) >= FEWEST and overall is None:
        warnings.append(Message("one_class_only"))
    return Team(items=items, alpha=overall, shared=len(shared), warnings=warnings)


def interval(share: float, count: float) -> list[float]:
    """Clopper and Pearson's 95% interval. It errs on the wide side, as suits an estimated `count`."""
    right, wrong = share * count, (1 - share) * count
    low, high = special.betaincinv([right, right + 1], [wrong + 1, wrong], [0.025, 0.975]).tolist()
    return [low if right > 0 else 0, high if wrong > 0 else 1]


def alpha(units: list[list[str]]) -> float | None:
    """Krippendorff's alpha for nominal values: 1 less the disagreement seen over that of chance."""
    units = [values for values in units if len(values) > 1]
    totals = Counter(value for values in units for value in values)

    def unlike_pairs(counts: Counter[str]) -> float:
        return (counts.total() ** 2 - sum(count**2 for count in counts.values())) / (counts.total() - 1)

    if len(totals) < 2:
        return None
    return 1 - sum(unlike_pairs(Counter(values)) for values in units) / unlike_pairs(totals)
