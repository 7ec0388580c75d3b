"""How often each cheap labeller is right, measured against people."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from labelcover.labels import sets
from labelcover.labels.weighted import FEWEST
from labelcover.messages import Message
from labelcover.project.annotators import agreement
from labelcover.project.progress import samples
from labelcover.project.votes import stored, team
from labelcover.runtime.storage.store import UnitOfWork

MOST_CONFUSIONS = 5


def assess(work: UnitOfWork, graph_id: str) -> dict[str, Any]:
    """Give the team, with each model's accuracy on the nodes that it has answered."""
    found = team.assess(work, graph_id)
    models = [one["name"] for one in found["items"] if one["kind"] == "model"]
    sample, answers = samples.fair(work, graph_id) if models else {}, defaultdict(list)
    for vote in stored.on_nodes(work, graph_id, [*sample]) if sample else ():
        if vote.source == "model" and vote.label is not None and not vote.outdated:
            answers[vote.annotator].append((vote.label, *sample[vote.node]))
    measured = {name: _measured(answers[name]) for name in models}
    if unmeasured := [name for name in models if measured[name]["accuracy"] is None]:
        found["warnings"].append(Message("labellers_unmeasured", names=unmeasured, fewest=FEWEST))
    nothing: dict[str, Any] = {"accuracy": None, "measured_on": 0, "confusions": []}
    return {**found, "items": [{**one, **measured.get(one["name"], nothing)} for one in found["items"]]}


def _measured(answers: list[tuple[str, str, float]]) -> dict[str, Any]:
    """Each is a guess, people's label, and its weight."""
    weights = np.array([weight for *_, weight in answers])
    if (count := samples.effective(weights)) < FEWEST:
        return {"accuracy": None, "measured_on": len(answers), "confusions": []}
    shares: dict[tuple[str, str], float] = defaultdict(float)
    for guess, label, weight in answers:
        if guess != label:
            shares[guess, label] += float(weight / weights.sum())
    accuracy = max(0, 1 - sum(shares.values()))
    confusions = [
        {"guess": ", ".join(sets.split(guess)), "label": ", ".join(sets.split(label)), "share": share}
        for (guess, label), share in Counter(shares).most_common(MOST_CONFUSIONS)
    ]
    figures = {"accuracy": accuracy, "interval": agreement.interval(accuracy, count)}
    return figures | {"measured_on": len(answers), "confusions": confusions}
