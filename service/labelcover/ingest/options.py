"""How to read an upload. The API's fields and the command line's flags are made from these options."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple, Required, TypedDict, get_args

from labelcover.features.column_type import ColumnType

Role = Literal["id", "text", "feature", "label"]
Group = Literal["table", "file", "shape", "nodes", "hidden", "labels", "changes"]
"""Options that are offered together."""


class ColumnChange(TypedDict, total=False):
    name: Required[str]
    type: ColumnType | None
    role: Role | None
    hidden: bool | None


def _option(group: Group, description: str) -> Any:
    return field(default=None, metadata={"group": group, "description": description})


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None leaves an option to be guessed, or to the graph that grows.

    `header`, `delimiter` and `sheet` are about the first file given, and `encoding` is about all.
    """

    header: bool | None = _option("table", "Whether the table's first row names its columns")
    delimiter: str | None = _option("table", "What separates a text table's cells")
    encoding: str | None = _option("table", "The text's encoding, such as cp1252")
    format: str | None = _option("file", "The graph file's format, where it is not detected")
    source: str | None = _option("file", "The column of each edge's one end, by name or by number from 1")
    target: str | None = _option("file", "The column of each edge's other end")
    sheet: str | None = _option("file", "The workbook's sheet")
    two_mode: bool | None = _option(
        "shape",
        "The two ends of an edge are different kinds of node, and each id gets its kind as a prefix. "
        "By default, only where a file declares that and its sides share ids",
    )
    weight_column: str | None = _option(
        "shape",
        "The column or attribute with each edge's weight. With any name, a matrix's entries are the weights, "
        "as is a third item after each pair of ids in JSON",
    )
    directed: bool | None = _option(
        "shape",
        "Whether to keep the edges' direction. By default it is kept, unless the file declares none, "
        "lists every edge both ways, or always has the lower id first",
    )
    partial_features: bool | None = _option(
        "shape", "Nodes without a row of features, or without a text, take their neighbours'"
    )
    id_column: str | None = _option(
        "nodes", "The id column of `nodes` and `features`. `none` numbers the rows"
    )
    text_column: str | None = _option(
        "nodes", "A column of `nodes` to make features of: by `encoder`, or else by TF-IDF"
    )
    feature_columns: Sequence[str] | None = _option(
        "nodes",
        "The columns of `nodes` to learn from: numbers, categories, dates and texts. `all` is "
        "every usable one, which is the default with neither `features` nor `text_column`. `none` is none",
    )
    encoder: str | None = _option(
        "nodes", "A sentence encoder: `default`, `multilingual`, or another in LABELCOVER_ENCODERS"
    )
    neighbours: int | None = _option(
        "nodes",
        "Without `file`, how many nearest neighbours to link each node to (default 10, or 5 with `encoder`)",
    )
    keep_columns: str | None = _option(
        "nodes", "Columns of `features` to learn from though they may be the answers, between commas"
    )
    label_column: str | None = _option(
        "labels",
        "A column whose cells are stored as votes. It is hidden, is never a feature, and is remembered",
    )
    annotator: str | None = _option("labels", "Whose votes those are (default `anonymous`)")
    vote_source: str | None = _option(
        "labels", "With `model`, they are guesses. Without `file`, `source` says the same"
    )
    no_label: str | None = _option("labels", "Cells that stand for no label, between commas, as in `-1,?`")
    verbatim: bool | None = _option(
        "labels", "Store each cell as it is written, even one that looks like a placeholder or a list"
    )
    hidden_columns: Sequence[str] | None = _option(
        "hidden", "Columns never to show to an invitation, beside those named like labels or hidden before"
    )
    columns: Sequence[ColumnChange] | None = _option(
        "changes", "Changes to the graph's columns. A column or a field that is left out stays as it is"
    )

    def as_dict(self) -> dict[str, Any]:
        """Give the options that are set."""
        values = {one.name: getattr(self, one.name) for one in fields(ReadOptions)}
        return {name: value for name, value in values.items() if value is not None}


class Option(NamedTuple):
    name: str
    kind: Any
    description: str


def options_of(*groups: Group) -> list[Option]:
    return [
        Option(one.name, get_args(one.type)[0], one.metadata["description"])
        for one in fields(ReadOptions)
        if one.metadata["group"] in groups
    ]
