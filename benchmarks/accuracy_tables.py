"""Printing Markdown tables of means over seeds."""

from collections.abc import Iterable

import numpy as np
from scipy import stats


def reach(values: np.ndarray) -> float:
    """Half the width of the mean's 95% t interval."""
    return stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)


def mean(values: Iterable[float]) -> str:
    array = np.array(list(values))
    return f"{array.mean():.1f} ± {reach(array):.1f}"


def line(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(title: str, *cells: str) -> None:
    print(f"\n{title}\n")
    line(*cells)
    print("|---" * len(cells) + "|")
