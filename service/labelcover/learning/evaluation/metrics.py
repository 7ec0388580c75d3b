"""How good a run is, from held-out labels alone."""

from collections import Counter
from operator import eq
from typing import Any, TypedDict, cast

import numpy as np
from scipy import sparse

from labelcover.labels import sets
from labelcover.learning.answers import answers

Z = 1.959964
"""The normal quantile of a 95% interval."""

FEW = 30
RESAMPLES = 1000
MOST_CONFUSED = 500
"""The most classes for which a confusion matrix is given."""

HOW_TO_MEASURE = (
    "Accuracy is unknown, because no labels were held out of training. To measure it, draw an audit of "
    "about 100 random picks, label them and train again. Coverage and confidence are not accuracy."
)


class Accuracy(TypedDict):
    accuracy: float | None
    interval: list[float] | None
    held_out: int


Interval = list[float] | None


class ClassAccuracy(Accuracy):
    label: str
    precision: float | None
    precision_interval: Interval
    recall: float | None
    recall_interval: Interval
    f1: float | None
    f1_interval: Interval


class Confusion(TypedDict):
    labels: list[str]
    counts: list[list[int]]
    """A row for each true class, and a column for each predicted one."""


class Metrics(Accuracy):
    majority_baseline: float | None
    per_class: list[ClassAccuracy]
    note: str
    macro_f1: float | None
    macro_f1_interval: Interval
    micro_f1: float | None
    micro_f1_interval: Interval
    confusion: Confusion | None
    positive: str | None
    roc_auc: float | None
    roc_auc_interval: Interval
    average_precision: float | None
    average_precision_interval: Interval


def held_out(
    probabilities: np.ndarray,
    classes: list[str],
    truth: list[str],
    trained: list[str],
    multi_label: bool = False,
    unsettled: int = 0,
) -> Metrics:
    """Score the held-out nodes' `probabilities` against their true labels. `trained` are the other labels.

    The baseline always answers the commonest training label. Where several are as common, it is the best of
    them, so that a tie never flatters the model. `unsettled` counts the held-out nodes that people skipped or
    disagree on. Each may be right or wrong, and the accuracy's interval allows for both.
    """
    metrics: dict[str, Any] = dict.fromkeys(Metrics.__annotations__)
    if not truth:
        return cast(Metrics, metrics | {"held_out": 0, "per_class": [], "note": HOW_TO_MEASURE})
    found = answers(probabilities, classes, multi_label)
    predicted = [found.labels[code] for code in found.codes]
    right = sum(map(eq, predicted, truth))
    sizes, seen = Counter(truth), Counter(trained or classes)
    most = max(seen.values())
    baseline = max(sizes[label] for label, count in seen.items() if count == most) / len(truth)
    unseen = {name for label in sizes for name in sets.split(label)} - {*classes}
    names = classes + sorted(unseen)

    notes = [
        f"Measured on {len(truth):,} held-out labels, with 95% intervals. It holds for all items only if "
        "those were drawn at random, as an audit's are."
    ]
    drawn = len(truth) + unsettled
    interval = [wilson(right, drawn)[0], wilson(right + unsettled, drawn)[1]]
    if unsettled:
        notes.append(
            f"People skipped or disagree on {unsettled:,} more. With those, the accuracy is between "
            f"{right / drawn:.1%} and {(right + unsettled) / drawn:.1%}, and its interval allows for that."
        )
    if multi_label:
        notes.append("An item counts as right only if all its classes are.")
    if len(truth) < FEW:
        notes.append(f"Fewer than {FEW} labels say little: hold out more to narrow the interval.")
    if count := sum(size for label, size in sizes.items() if unseen.intersection(sets.split(label))):
        notes.append(f"Classes that training never saw, and so cannot predict, hold {count:,} of them.")
    if interval[0] <= baseline:
        notes.append("The model is not clearly better than always answering the commonest class.")

    true, given = members(truth, names), members(predicted, names)
    weights = _bootstrap_weights(len(truth))
    metrics.update(
        _score(right, len(truth)), interval=interval, majority_baseline=baseline, note=" ".join(notes)
    )
    metrics |= _by_class(true, given, names, weights)
    if not multi_label and len(met := np.flatnonzero(true.sum(axis=0) + given.sum(axis=0))) <= MOST_CONFUSED:
        counts = (true[:, met].T @ given[:, met]).toarray().astype(int).tolist()
        metrics["confusion"] = Confusion(labels=[names[at] for at in met], counts=counts)
    if not multi_label and len(names) == len(sizes) == 2:
        rarer = int(seen[classes[1]] <= seen[classes[0]])
        metrics["positive"] = classes[rarer]
        metrics |= _ranking(true.toarray()[:, rarer], probabilities[:, rarer], weights)
    return cast(Metrics, metrics)


def members(labels: list[str], names: list[str]) -> sparse.csr_array:
    """(labels, classes): 1 where a label has a class."""
    place = {name: at for at, name in enumerate(names)}
    cells = [(row, place[name]) for row, label in enumerate(labels) for name in sets.split(label)]
    ends = np.array(cells, int).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(cells)), ends), (len(labels), len(names)))


def _bootstrap_weights(count: int) -> np.ndarray:
    """How often each label counts: once in the first row, and then as often as each resample draws it."""
    times = int(np.clip(10**7 // count, 100, RESAMPLES))
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), times)
    return np.vstack([np.ones(count, np.float32), draws], dtype=np.float32)


def _with_interval(name: str, values: np.ndarray) -> dict[str, Any]:
    """Give a figure its bootstrap interval. `values` has one for each row of the weights."""
    value, resampled = values[0], values[1:][~np.isnan(values[1:])]
    if np.isnan(value) or not len(resampled):
        return {name: None, f"{name}_interval": None}
    low, high = np.percentile(resampled, [2.5, 97.5])
    return {name: float(value), f"{name}_interval": [float(min(low, value)), float(max(high, value))]}


def _by_class(
    true: sparse.csr_array, given: sparse.csr_array, names: list[str], weights: np.ndarray
) -> dict[str, Any]:
    hits, sizes, calls = (weights @ cells for cells in (true.multiply(given), true, given))
    with np.errstate(invalid="ignore"):
        f1, micro = 2 * hits / (sizes + calls), 2 * hits.sum(axis=1) / (sizes + calls).sum(axis=1)
        macro = np.nansum(f1, axis=1) / np.isfinite(f1).sum(axis=1)

    def row(at: int) -> dict[str, Any]:
        recall, precision = (_score(int(hits[0, at]), int(counts[0, at])) for counts in (sizes, calls))
        shares = {"precision": precision["accuracy"], "precision_interval": precision["interval"]}
        shares |= {"recall": recall["accuracy"], "recall_interval": recall["interval"]}
        return {"label": names[at], **recall, **shares, **_with_interval("f1", f1[:, at])}

    overall = _with_interval("macro_f1", macro) | _with_interval("micro_f1", micro)
    return {"per_class": [row(at) for at in range(len(names))], **overall}


def _ranking(is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
    """The area under the ROC curve, and average precision. Equal scores make one step of each curve."""
    steps = np.unique(-scores, return_inverse=True)[1]
    found, false = (
        weights @ sparse.csr_array((kind, (np.arange(len(steps)), steps)))
        for kind in (is_positive, 1 - is_positive)
    )
    all_found, all_false = found.cumsum(axis=1), false.cumsum(axis=1)
    with np.errstate(invalid="ignore"):
        area = (false * (all_found - found / 2)).sum(axis=1) / (all_found[:, -1] * all_false[:, -1])
        precision = np.nansum(found * all_found / (all_found + all_false), axis=1) / all_found[:, -1]
    return _with_interval("roc_auc", area) | _with_interval("average_precision", precision)


def _score(right: int, count: int) -> Accuracy:
    if not count:
        return {"accuracy": None, "interval": None, "held_out": 0}
    return {"accuracy": right / count, "interval": wilson(right, count), "held_out": count}


def wilson(right: int, count: int) -> list[float]:
    """The 95% score interval of a share. It stays sound for few trials, and at 0 and 1."""
    centre = (right + Z**2 / 2) / (count + Z**2)
    reach = Z * (right * (count - right) / count + Z**2 / 4) ** 0.5 / (count + Z**2)
    return [centre - reach if right else 0.0, centre + reach if right < count else 1.0]
