"""Our own downloads, told by their columns, so that each comes back in as what it is."""

import re
from collections.abc import Collection, Iterable
from typing import Any, Literal

import pyarrow.compute as pc

from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.tables.table import Table
from labelcover.ingest.formats.votes.answers import Row
from labelcover.ingest.formats.votes.crowd import WORKER
from labelcover.ingest.formats.votes.headings import RESERVED
from labelcover.labels.votes import SOURCES
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

Kind = Literal["dataset", "predictions"]
PREDICTED = ("predicted", "accepted")
"""The sources of the data set's rows that no person has answered."""
_SHARES = ("p(", "probabilities_")


def refuse_others(name: str, columns: Iterable[str]) -> None:
    """Refuse the downloads that hold no votes, though they may look it."""
    keys = set(map(key, columns))
    if keys >= {"node", "action", "previous"}:
        raise BadInput("history_as_votes", file=name)
    if keys >= {"graph_id", "recommendation_id", "rank"}:
        raise BadInput("batch_as_votes", file=name)
    if keys >= {"data", "predictions"} and "annotations" not in keys:
        raise BadInput("tasks_as_votes", file=name)


def listed_votes(rows: list[Row]) -> list[Row] | None:
    """Give the votes in a JSON page of labels, as the rows of a request. None if it is no such page."""
    found = []
    for place, item in rows:
        votes = item.get("votes") if isinstance(item, dict) and "node" in item else None
        if not isinstance(votes, list) or not all(isinstance(vote, dict) for vote in votes):
            return None
        for vote in votes:
            said = {name: value for name, value in vote.items() if value is not None}
            found.append((place, {"node": item["node"], "holdout": item.get("holdout"), **said}))
    return found


def kind_of(table: Table, label_column: str | None, shown: Collection[str]) -> Kind | None:
    """Tell a data set or a run's predictions, unless the labels are in a column that the user has added."""
    keys = list(map(key, table.names))
    ours = [at for at, name in enumerate(keys) if name in ("label", "labels")]
    if not ours or (label_column and table.chosen(label_column, "label_column") not in ours):
        return None
    if "rank" in keys and "node" not in keys:  # A sheet of picks, whose other columns are node data.
        return None
    if "source" in keys:
        sources = {key(cell) for cell in table.columns[keys.index("source")].unique().to_pylist()}
        if sources & {"vote", *PREDICTED} or (sources == {""} and {"node", "confidence"} <= {*keys}):
            return "dataset"
        if sources & {*SOURCES}:
            return None
    if any(name.startswith(_SHARES) for name in keys) or {"confidence", "hops"} <= {*keys}:
        return "predictions"
    added = [name for name in keys if name not in shown]
    if label_column or any(names_predictions(name) or re.match(f"_?({WORKER})", name) for name in added):
        return None  # The labels are someone's, whatever a confidence beside them is about.
    if "confidence" in keys and ("confidence" not in shown or "data_confidence" in keys):
        # No person says that they are 0.8731 sure.
        is_computed = pc.match_substring_regex(table.columns[keys.index("confidence")], r"^0[.,][0-9]{3}")
        return "predictions" if pc.any(is_computed).as_py() else None
    return None


def names_predictions(heading: str) -> bool:
    return bool(re.fullmatch(r"(.+_)?pred(s|icted|ictions?)?(_(label|class|category)s?)?", key(heading)))


def tidy(table: Table, kind: Kind) -> None:
    """Leave the columns that make votes, under the names that a file of votes has for them."""
    has_lists = table.find(["labels"]) is not None  # Then `label` is empty, or only the likeliest of them.
    own = RESERVED - {"node", "label", "labels"} if table.find(["node"]) is not None else set()
    for at, name in reversed(list(enumerate(map(key, table.names)))):
        is_figure = kind == "predictions" and (name.startswith(_SHARES) or name == "hops")
        if is_figure or (name == "label" and has_lists):
            del table.names[at], table.columns[at]
        elif name == "confidence" or (name == "source" and kind == "dataset"):
            table.names[at] = f"vote_{name}"
        elif kind == "dataset" and name in own:
            table.names[at] = f"data_{name}"  # The user's own, such as `status`.


def as_written(row: Any) -> Any:
    """A label that we wrote is a class, whatever it looks like."""
    return row | {"status": "labelled"} if isinstance(row, dict) and "label" in row else row


def of_dataset(rows: list[Row], sent_as: str) -> list[Row]:
    """Make guesses of a data set's predictions. As a model's file, it has nothing else."""
    found = []
    for place, row in rows:
        if isinstance(row, dict):
            source, confidence = row.pop("vote_source", None), row.pop("vote_confidence", None)
            if ("label" not in row and source != "vote") or (sent_as == "model" and source not in PREDICTED):
                continue
            row = as_written(row) if source else row
            if "label" not in row:
                row = Message("emptied_dataset_label")
            elif source in PREDICTED:
                row |= {"vote_source": "model", "vote_confidence": confidence}
            elif source not in (None, "vote"):
                row = Message("unknown_dataset_source", source=source)
        found.append((place, row))
    return found
