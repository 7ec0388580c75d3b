"""`labelcover.recommend`: picks, with no server."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from labelcover.library import arguments
from labelcover.library.reading import options_in, read
from labelcover.selection.registry import DEFAULT_STRATEGY
from labelcover.selection.request import Request
from labelcover.selection.result import Result
from labelcover.selection.select import select


@dataclass(frozen=True, kw_only=True)
class Recommendation(Result):
    nodes: list[Any]
    """The picks as the graph that was given knows them: its own labels, names or numbers."""


def recommend(
    graph: Any,
    k: int | None = None,
    *,
    g: float | None = None,
    r: int = 2,
    strategy: str = DEFAULT_STRATEGY,
    labelled: Iterable[Any] = (),
    exclude: Iterable[Any] = (),
    candidates: Iterable[Any] | None = None,
    targets: Iterable[Any] | None = None,
    seed: int = 0,
    engine: str = "auto",
    optimize: bool = False,
    time_limit: float | None = None,
    features: Any = None,
    labels: Any = None,
    guesses: Any = None,
    class_: str | None = None,
    texts: Iterable[str] | None = None,
    encoder: str | None = None,
    classes: Iterable[str] | Mapping[str, str] = (),
    budget: float | None = None,
    cost_column: Any = None,
    importance_column: Any = None,
    text_column: str | None = None,
    feature_columns: Iterable[str] | None = None,
    id_column: str | None = None,
    two_mode: bool | None = None,
    weight_column: Any = None,
    directed: bool | None = None,
    partial_features: bool = False,
) -> Recommendation:
    """The `k` nodes whose `r`-hop balls cover the most, or a minimal set that covers the fraction `g`.

    `graph` is an igraph or NetworkX graph, a PyTorch Geometric `Data`, a SciPy sparse matrix, or pairs of
    node ids, such as an (m, 2) array. Or it is a table whose similar rows are linked: an array of features,
    or a data frame, whose index or `id_column` names the nodes. `feature_columns` and `text_column` name the
    columns, or the nodes' attributes, to learn from. With neither, they are a frame's every usable column.

    `features`, for `soft_cover`, has a row for each node in the graph's own order; for pairs, in the sorted
    order of the ids. A DataFrame's index may name the nodes instead, and its columns may be of any type. A
    `Data` brings its `x`. `texts` has one for each node, and becomes features by `encoder` or else by TF-IDF.
    With `graph=None`, similar rows are linked. `classes` lists names, or maps them to descriptions, for an
    encoder to start from.

    `labelled`, `exclude`, `candidates` and `targets` are lists of nodes, or masks in the order of `features`.
    `labels` maps nodes to their classes, or to lists of classes; or names such an attribute; or is a data
    frame with a column of 0 and 1 for each class. `class_` is the one to `find`. `guesses` maps the name of
    each cheap labeller to its own such labels, or to a data frame with the columns `label` and `confidence`.

    `cost_column` and `importance_column` each name an attribute of the nodes, or are the column itself: a
    number for each node in the order of `features`, or a dict or Series by node. `weight_column` names an
    attribute of the edges, or has a number for each. The edges' direction and attributes are learnt from, as
    are a data frame's columns beside `source` and `target`. The rest is as in POST /recommend. Bad input
    raises `ValueError`.

    >>> recommend([("a", "b"), ("b", "c"), ("c", "d"), ("d", "e")], k=1).nodes
    ['c']
    """
    reading = options_in(locals())
    lists = {"labelled": labelled, "exclude": exclude, "candidates": candidates, "targets": targets}
    nodes = {name: arguments.listed(name, items) for name, items in lists.items() if items is not None}
    options: dict[str, Any] = {"seed": seed, "engine": engine, "optimize": optimize, "time_limit": time_limit}
    amounts = {}
    for field, column in (("cost_column", cost_column), ("importance_column", importance_column)):
        if column is not None:
            options[field] = column if isinstance(column, str) else f"<{field.removesuffix('_column')}>"
            amounts[options[field]] = field, column
    options |= nodes
    request = Request(k, g, r, strategy, budget=budget, wanted=class_, **options).checked()

    given = read(graph, labels, features, texts, reading)
    ids: dict[str, Any] = {name: arguments.ids_of(given, name, items) for name, items in nodes.items()}
    state = arguments.state_of(given, labels, classes, class_, guesses)[0]
    answer = select(arguments.with_amounts(given, amounts), replace(request, **ids), state)
    answer.warnings[:0] = given.warnings
    answer = replace(answer, read_as=given.read_as) if "columns" in given.read_as else answer
    return Recommendation(**vars(answer), nodes=[given.nodes[id] for id in answer.ids])
