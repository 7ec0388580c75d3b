"""Which columns of a graph's nodes are its features, and how each of them was read."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from labelcover.features import cells
from labelcover.features import columns as matrix
from labelcover.features.columns import Encoding
from labelcover.graph.core import Graph
from labelcover.ingest import columns, usable
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.recipe import ALL, NONE, Column, Reason, Recipe
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_FOR_DISPLAY = {"cost", "importance", "x", "y", "z", "size", "color", "colour"}
"""Beside edges, a table with no more than these is for weighing picks or for drawing."""


def choose(
    recipe: Recipe, before: Recipe, graph: Graph, options: ReadOptions, offered: Collection[str]
) -> Recipe:
    """Give columns the role `feature`, or take it away. `offered` are those of this upload's node table.

    `recipe.columns` has what the options change, and `before.columns` does not.
    """
    every = [column.copy() for column in recipe.columns]
    ours = {column["name"]: column for column in every if column["role"] != "id"}
    was, earlier = set(before.feature_columns), {column["name"]: column for column in before.columns}
    restarts = options.feature_columns is not None or (before.usable and not recipe.usable)
    used, reasons = (set(), {}) if restarts else (set(was), dict(before.unused))
    asked = _asked(options, every, recipe, before)
    for name, column in ours.items():
        is_hidden = column["hidden"] and not (name in earlier and earlier[name]["hidden"])
        if name in used and (column["role"] == "label" or (is_hidden and recipe.usable)):
            used.remove(name)
            reasons[name] = "label" if column["role"] == "label" else "hidden"
        if name in was and column["role"] == "feature":
            column["role"] = None

    typed = {columns.named(one["name"], every)["name"] for one in options.columns or () if one.get("type")}
    offered = ours if options.feature_columns else offered
    for name, column in ours.items():
        is_open = reasons[name] in usable.PASSING if name in reasons else name in offered
        is_offered = recipe.usable and is_open and column["role"] != "feature"
        if name not in used and name != recipe.text_column and (asked.get(name) or is_offered):
            assert graph.data is not None
            kind, reason = usable.judge(name, graph.data[name])
            if asked.get(name) and reason == "nested":
                raise BadInput("feature_column_nested", column=name)
            reason = "label" if column["role"] == "label" else "hidden" if column["hidden"] else reason
            if reason and not asked.get(name):
                reasons[name] = reason
                continue
            used.add(name)
            column["type"] = column["type"] if name in typed else kind
    refused = {name for name, is_wanted in asked.items() if not is_wanted}
    used, reasons = used - refused, reasons | dict.fromkeys(refused, "request")
    is_for_display = _FOR_DISPLAY.issuperset(map(str.lower, used)) and not (was or asked)
    if is_for_display and recipe.usable == "by default" and graph.edge_count:
        used, reasons = set(), reasons | dict.fromkeys(used, "display")

    for name in used:
        ours[name]["role"] = "text" if ours[name]["role"] == "text" else "feature"
    names = [name for name in ours if name in used and name != recipe.text_column]
    unused = {name: reason for name, reason in reasons.items() if name not in used}
    return replace(recipe, columns=every, feature_columns=names, unused=unused)


def _asked(options: ReadOptions, every: list[Column], recipe: Recipe, before: Recipe) -> dict[str, bool]:
    """The columns that the request makes features, and those that it says are none."""
    names = filter(None, columns.listed(options.feature_columns, every))
    known = {column["name"] for column in every}
    asked = {
        columns.named(name, every)["name"]: True for name in names if name in known or name not in (ALL, NONE)
    }
    for change in options.columns or ():
        name, role = columns.named(change["name"], every)["name"], change.get("role", "text")
        if role is None and name in before.feature_columns:
            asked[name] = False
        elif role == "feature" and (
            name in before.feature_columns or columns.named(name, every)["role"] is None
        ):
            asked[name] = True
    for name in filter(asked.get, asked):
        column = columns.named(name, every)
        if column["role"] == "id" or (recipe.labelling and recipe.labelling["column"] == name):
            raise BadInput("feature_column_has_role", column=name, role=column["role"])
    return asked


def are_touched(options: ReadOptions, recipe: Recipe) -> bool:
    """Tell whether the options may change which columns are features, or how they are read."""
    used = {key(one["name"]): one for one in recipe.columns if one["name"] in recipe.feature_columns}
    features = {key(one["name"]) for one in recipe.columns if one["role"] == "feature"}
    for change in options.columns or ():
        column = used.get(name := key(change["name"]))
        if column and any(column.get(field) != value for field, value in change.items() if field != "name"):
            return True
        if change.get("role") == "feature" and name not in features:
            return True
    names = [*columns.listed(options.hidden_columns, recipe.columns), options.label_column or ""]
    return any(key(name) in used for name in names)


def fit(recipe: Recipe, graph: Graph) -> Recipe:
    """Fit the encoding on the nodes that have features of their own."""
    types = {one["name"]: one["type"] for one in recipe.columns if one["name"] in recipe.feature_columns}
    if not types:
        return replace(recipe, encoding=[])
    assert graph.data is not None
    table = graph.data.select(list(types))
    if graph.featureless is not None:
        table = table.take(np.delete(np.arange(graph.n), graph.featureless))
    return replace(recipe, encoding=matrix.fit(table, {name: types[name] for name in recipe.feature_columns}))


def read_as(recipe: Recipe) -> dict[str, dict[str, Any]]:
    """Say of each column how it was read, or why it was left out."""
    encodings, said = {one["name"]: one for one in recipe.encoding}, {}
    for column in recipe.columns:
        name = column["name"]
        if column["role"] != "id" and name in encodings:
            said[name] = _described(encodings[name])
        elif name == recipe.text_column:
            said[name] = {"type": "text"}
        elif column["role"] != "feature":
            by_role: Reason | None = column["role"] if column["role"] in ("id", "label") else None
            said[name] = {"left_out": by_role or recipe.unused.get(name, "request")}
    return said


def _described(encoding: Encoding) -> dict[str, Any]:
    if encoding["type"] == "text":
        return {"type": "text"}
    facts = {"values": len(encoding["values"]), "blanks": encoding["blanks"], "misfits": encoding["misfits"]}
    facts["prefix"] = encoding["prefix"] if encoding["prefix"] < matrix.LONGEST_VALUE else 0
    said = {"type": encoding["type"], "features": len(encoding["parts"]), **encoding["notation"]}
    return said | {name: value for name, value in facts.items() if value}


def warnings(recipe: Recipe, before: Recipe, graph: Graph) -> list[Message]:
    found = []
    if answers := [
        name for name, why in recipe.unused.items() if why == "answers" and name not in before.unused
    ]:
        found.append(Message("answer_columns_left_out", columns=answers))
    for one in recipe.encoding:
        name, kind = one["name"], one["type"]
        if one["misfits"]:
            odd = cells.misfits(graph.column(name), kind, one["notation"])
            found.append(
                Message("cells_read_as_blank", column=name, type=kind, count=len(odd), cells=odd.unique())
            )
        if kind == "date" and not one["notation"] and cells.is_ambiguous(graph.column(name)):
            found.append(Message("dates_read_month_first", column=name))
    return found
