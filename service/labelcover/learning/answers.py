"""From a run's probabilities to each node's label and confidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from labelcover.labels import sets

_CELLS = 1 << 22


@dataclass(frozen=True)
class Answers:
    labels: list[str]
    codes: np.ndarray
    """Each node's place in `labels`."""
    confidence: np.ndarray
    """The chance that its whole label is right, to six decimals."""

    def of(self, nodes: np.ndarray) -> "Answers":
        return Answers(self.labels, self.codes[nodes], self.confidence[nodes])

    def having(self, name: str) -> np.ndarray:
        return np.array([name in sets.split(label) for label in self.labels], bool)[self.codes]


def answers(
    probabilities: np.ndarray, classes: Sequence[str], multi_label: bool, now: Callable[[str], str] = str
) -> Answers:
    """`now` gives a class's present name. Classes that have become one add up."""
    place = {name: at for at, name in enumerate(dict.fromkeys(map(now, classes)))}
    columns = [place[now(name)] for name in classes]
    merging = sparse.csr_array((np.ones(len(classes), np.float32), (np.arange(len(classes)), columns)))
    names, count = list(place), len(probabilities)
    codes, confidence = np.empty(count, np.int32), np.empty(count)
    found: dict[str, int] = {} if multi_label else place
    for start in range(0, count, step := max(1, _CELLS // len(classes))):
        block = slice(start, start + step)
        rows = probabilities[block]
        if len(names) < len(classes) and multi_label:
            rows = 1 - np.exp(np.log(np.maximum(1 - rows, 1e-30)) @ merging)
        elif len(names) < len(classes):
            rows = rows @ merging
        if multi_label:
            distinct, which = np.unique(rows >= 0.5, axis=0, return_inverse=True)
            labels = (sets.join(names[at] for at in np.flatnonzero(row)) for row in distinct)
            codes[block] = np.array([found.setdefault(label, len(found)) for label in labels])[which]
            confidence[block] = np.maximum(rows, 1 - rows).prod(axis=1, dtype=float)
        else:
            codes[block], confidence[block] = rows.argmax(axis=1), rows.max(axis=1)
    return Answers(list(found), codes, np.minimum(confidence, 1).round(6))
