"""Votes as people send them: JSON rows, JSON Lines, tables, and Label Studio's exports."""

from collections.abc import Collection, Iterable
from typing import Any

from labelcover.errors import BadInput, quoted
from labelcover.formats import label_studio
from labelcover.formats.ballots import Ballot, Ballots, text_of
from labelcover.formats.content import first_character, read_text
from labelcover.formats.jsonedges import brief
from labelcover.formats.jsontext import parse_json
from labelcover.formats.layout import key
from labelcover.formats.source import Source
from labelcover.formats.table import read_table
from labelcover.settings import Settings

ANONYMOUS = "anonymous"
STATUSES = ("labelled", "skipped", "unlabelable")
_FIELDS = ("node", "label", "annotator", "holdout", "status")
_COLUMNS = {
    "node": ("node_id", "node", "id", "name"),
    "label": ("label", "class", "labels", "category"),
    "annotator": ("annotator", "labeller", "labeler"),
    "holdout": ("holdout", "held_out"),
    "status": ("status",),
}
RESERVED = label_studio.OWN_COLUMNS | {name for names in _COLUMNS.values() for name in names} - {"name"}
"""Column names that mean something in a file of votes."""
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_rows(rows: Iterable[tuple[str, Any]], annotator: str | None = None) -> Ballots:
    """Our own rows, each with its place. `annotator` is for the rows that name none."""
    ballots = Ballots()
    for place, row in rows:
        with ballots.row(place):
            ballots.votes.append(_ballot(place, row, annotator or ANONYMOUS))
    return ballots


def _ballot(place: str, row: Any, annotator: str) -> Ballot:
    if not isinstance(row, dict):
        raise BadInput(f'{brief(row)} is not a row such as {{"node": "a", "label": "spam"}}.')
    if unknown := [name for name in row if name not in _FIELDS]:
        raise BadInput(f"a row has no field {quoted(unknown)}. Its fields are {', '.join(_FIELDS)}.")
    status = "labelled" if row.get("status") is None else row["status"]
    if status not in STATUSES:
        raise BadInput(f"`status` is {brief(status)}, not one of {', '.join(STATUSES)}.")
    if status != "labelled" and row.get("label") is not None:
        raise BadInput(f"it has both a label and the status {status}. Give one of them.")
    if not isinstance(row.get("holdout"), bool | None):
        raise BadInput(f"`holdout` is {brief(row['holdout'])}, not true or false.")
    return Ballot(
        place,
        node=text_of(row.get("node"), "node"),
        annotator=annotator if row.get("annotator") is None else text_of(row["annotator"], "annotator"),
        status=status,
        label=text_of(row.get("label"), "label") if status == "labelled" else None,
        holdout=row.get("holdout"),
    )


def read_file(
    source: Source,
    settings: Settings,
    shown: Collection[str] = (),
    *,
    annotator: str | None = None,
    id_column: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
) -> Ballots:
    """Read a file of votes. `shown` are the columns of the graph's node data, which exports repeat."""
    if first_character(source, settings, encoding) in ("[", "{"):
        rows = _json_rows(read_text(source, settings, encoding), source.name, settings)
        first = rows[0][1] if rows and isinstance(rows[0][1], dict) else {}
        if "annotations" in first:
            return label_studio.read_tasks(rows, label_column)
        if "node_id" in first and "id" in first:
            return label_studio.read_flat(rows, label_column, shown)
        return read_rows(rows, annotator)

    known = RESERVED | {"name", *filter(None, (id_column, label_column))}
    table = read_table(source, settings, known=known, encoding=encoding, header=header, delimiter=delimiter)
    places = map(table.place, range(len(table)))
    if table.find(["annotation_id"]) is not None and table.find(["lead_time"]) is not None:
        cells = zip(*(column.to_pylist() for column in table.columns), strict=True)
        flat = [dict(zip(table.names, row, strict=True)) for row in cells]
        return label_studio.read_flat(list(zip(places, flat, strict=True)), label_column, shown)

    columns = {field: table.find(names) for field, names in _COLUMNS.items()}
    if id_column:
        columns["node"] = table.chosen(id_column, "id_column")
    if label_column:
        columns["label"] = table.chosen(label_column, "label_column")
    # Where one column is left for a field, there is no doubt which it is.
    spare = [at for at, name in enumerate(table.names) if at not in columns.values() and name not in shown]
    if columns["node"] is None and len(spare) == (2 if columns["label"] is None else 1):
        columns["node"] = spare.pop(0)
    if columns["label"] is None and columns["node"] is not None and len(spare) == 1:
        columns["label"] = spare[0]
    if columns["node"] is None or (columns["label"] is None and columns["status"] is None):
        has = f"the columns {quoted(table.names, 20)}" if table.header else "no header"
        raise BadInput(
            f"{source.name} has {has}, so its nodes and labels cannot be told. "
            "Name the columns `node` and `label`, or set `id_column` and `label_column`."
        )

    values = {field: table.columns[at].to_pylist() for field, at in columns.items() if at is not None}
    typed = (_typed(dict(zip(values, row, strict=True))) for row in zip(*values.values(), strict=True))
    filled = [
        (place, row) for place, row in zip(places, typed, strict=True) if row.keys() & {"label", "status"}
    ]
    ballots = read_rows(filled, annotator)
    ballots.warnings += table.warnings
    if empty := len(table) - len(filled):
        ballots.warnings.append(f"{source.name}: {empty:,} rows have no label, and were left out.")
    return ballots


def _typed(cells: dict[str, str]) -> dict[str, Any]:
    row: dict[str, Any] = {field: cell for field, cell in cells.items() if cell}
    if "holdout" in row:
        row["holdout"] = _TRUTH.get(row["holdout"].lower(), row["holdout"])
    if "status" in row:
        row["status"] = key(row["status"])
    return row


def _json_rows(text: str, name: str, settings: Settings) -> list[tuple[str, Any]]:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    first = lines[0][1].strip()
    if (
        len(lines) > 1
        and first.startswith("{")
        and first.endswith("}")
        and first.count("{") == first.count("}")
    ):
        return [(f"{name}, line {at}", parse_json(line, name, settings, at)) for at, line in lines]
    value = parse_json(text, name, settings)
    if isinstance(value, dict):
        value = value["labels"] if isinstance(value.get("labels"), list) else [value]
    return [(f"{name}, item {at}", row) for at, row in enumerate(value, 1)]
