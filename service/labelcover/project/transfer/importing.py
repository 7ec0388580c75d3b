"""Making a new graph of a project's pack. Nothing in the pack is trusted, and all its ids are replaced."""

import json
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, get_args

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from labelcover.features import encoder
from labelcover.graph.soundness import require
from labelcover.ingest.formats import packs
from labelcover.ingest.formats.source import Source
from labelcover.ingest.recipe import Recipe
from labelcover.labels.consensus import LABEL_STATUSES
from labelcover.labels.history import ACTIONS
from labelcover.labels.votes import SOURCES, VoteStatus
from labelcover.project.acceptances import verdicts
from labelcover.project.assignments.tables import Purpose
from labelcover.project.export import dataset
from labelcover.project.finish import finishes
from labelcover.project.intake import uploads
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow, UploadRow
from labelcover.project.transfer import layout
from labelcover.project.transfer.files import Files
from labelcover.project.votes import feed, labels
from labelcover.project.votes.tables import EventRow
from labelcover.runtime.errors import BadInput, full_disk_as_refusal
from labelcover.runtime.jobs import durable
from labelcover.runtime.progress import Progress
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.database import outage_as_refusal
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow

Row = dict[str, Any]
_ROWS_AT_ONCE = 5000
_CHOICES = {
    "annotators": {"kind": SOURCES},
    "votes": {"status": get_args(VoteStatus)},
    "guesses": {"status": get_args(VoteStatus)},
    "labels": {"status": LABEL_STATUSES},
    "history": {"action": (*ACTIONS, *feed.TYPES), "source": SOURCES},
    "assignments": {"kind": ("lease", "pick"), "purpose": get_args(Purpose)},
}
_WITH_FILES = ("graphs", "runs", "acceptances", "finishes")


def submit(work: UnitOfWork, file: Source, name: str | None) -> UploadRow:
    """Leave it to a job."""
    durable.check_room(work)
    return uploads.enqueue(work, UploadRow(id=new_id(), name=name, options={}), {"file": file}, "import")


def run_job(work: UnitOfWork, job: JobRow, progress: Progress) -> None:
    row = work.get(UploadRow, job.id)
    row.graph_id = create(work, uploads.files_of(work, row)["file"], row.name, row.id).id
    durable.succeed(work, job)


def create(work: UnitOfWork, file: Source, name: str | None, id: str) -> GraphRow:
    with (
        packs.reading(file, work.settings, layout.KIND, layout.FORMAT) as (pack, _),
        outage_as_refusal(),
        full_disk_as_refusal(),
    ):
        _Import(work, pack, id).store(name)
        _read_back(work, id)
    return work.get(GraphRow, id)


class _Import:
    def __init__(self, work: UnitOfWork, pack: packs.Reader, id: str) -> None:
        self.work, self.id, self.files = work, id, Files(work, pack, id)
        self.tables = {name: _checked(name, pack.table(layout.entry(name))) for name in layout.TABLES}
        # Ids sort by age, and the new ones keep that order.
        old = [self.tables[name]["id"].to_pylist() for name in ("runs", "recommendations", "acceptances")]
        new = sorted(new_id() for some in old for _ in some)
        self.ids = dict(zip(sorted(one for some in old for one in some), new, strict=True))
        self.events: list[int] = []
        """The new ids of the history."""

    def store(self, name: str | None) -> None:
        """Files come first, and rows last."""
        rows = {table: list(self._rows(table)) for table in _WITH_FILES}
        [graph] = rows["graphs"]
        self._store_files(graph, rows)
        graph |= {"id": self.id, "name": name or graph["name"], "outdated": False}
        del graph["created_at"]
        for table in layout.TABLES:
            self._insert(table, iter(rows[table]) if table in rows else self._rows(table))
        jobs = [
            {"id": self.ids[id], "owner_id": self.ids[id]} for id in self.tables["runs"]["id"].to_pylist()
        ]
        ended = {"kind": "run", "status": "succeeded", "progress": 1.0, "graph_id": self.id}
        self.work.add_all([JobRow(**one, **ended) for one in jobs])
        for blob in {*self.files.versions.values()} - {graph["blob"]}:
            self.work.discard(blob, after_owner_id=self.id)

    def _store_files(self, graph: Row, rows: dict[str, list[Row]]) -> None:
        for row in (graph, *rows["runs"]):
            _check_encoder(row["recipe"], self.work.settings)
        current = self.files.graph(graph["version"])
        graph |= graphs.sizes(current) | {"blob": self.files.version(graph["version"])}
        for name in ("votes", "guesses", "labels", "replacements", "assignments"):
            is_known = pc.is_in(self.tables[name]["node"], current.ids)
            require(pc.all(is_known, min_count=0).as_py(), f"`{name}` has unknown nodes")
        for row in rows["runs"]:
            row["blob"] = self.files.run(row["id"], self.ids[row["id"]], row)
            row["graph_blob"] = self.files.version(row["graph_version"])
        for row in rows["acceptances"]:
            row["blob"] = self.files.acceptance(row["id"], self.ids[row["id"]])
        for row in rows["finishes"]:
            row["blob"] = self.files.finish(current)

    def _rows(self, name: str) -> Iterator[Row]:
        table = self.tables[name]
        stored = [
            one for one in layout.columns(name) if layout.is_json(one) and one.name in table.column_names
        ]
        for batch in table.to_batches(_ROWS_AT_ONCE):
            for row in batch.to_pylist():
                yield row | {one.name: _value(one, row[one.name], self.work.settings) for one in stored}

    def _insert(self, name: str, rows: Iterator[Row]) -> None:
        owner = {"workspace": self.work.workspace} | ({} if name == "graphs" else {"graph_id": self.id})
        while some := [self._moved(name, row) | owner for row in islice(rows, _ROWS_AT_ONCE)]:
            self.work.session.connection().execute(sa.insert(layout.table(name)), some)
        if name == "history" and len(self.tables["acceptances"]):
            ids = sa.select(EventRow.id).filter_by(graph_id=self.id).order_by(EventRow.id)
            self.events = [*self.work.session.scalars(ids)]

    def _moved(self, name: str, row: Row) -> Row:
        """Give a row the new ids. What the queue had prepared or given out is free again."""
        if name in ("history", "assignments"):
            del row["id"]
        for column in ("id", "run_id", "recommendation_id"):
            if name != "graphs" and row.get(column) is not None:
                row[column] = self.ids[row[column]]
        if name == "history" and "run_id" in (details := row["details"] or {}):
            details["run_id"] = self.ids.get(details["run_id"], details["run_id"])
        elif name == "assignments" and row["kind"] == "lease" and row["until"]:
            row["until"] = 0
        elif name == "acceptances":
            before = bisect_right(self.tables["history"]["id"].to_numpy(), row["after_event"])
            row["after_event"] = self.events[before - 1] if before else 0
        elif name == "label_queues":
            settings = row["settings"].checked()
            row["settings"] = replace(
                settings, acceptance=settings.acceptance and self.ids[settings.acceptance]
            )
            row["prepared_from"] = ""
        return row


def _checked(name: str, table: pa.Table) -> pa.Table:
    """A column that an earlier release lacked gets its default. One that we do not know is refused."""
    schema = layout.schema(name)
    table = table.cast(pa.schema(map(schema.field, table.column_names)))
    for column, choices in _CHOICES.get(name, {}).items():
        require({*table[column].unique().to_pylist()} <= {*choices}, f"`{name}` has an unknown `{column}`")
    texts = (one for one in table.columns if one.type == pa.large_string())
    require(not any(pc.any(pc.match_substring(one, "\0")).as_py() for one in texts), f"`{name}` has a NUL")
    return table.sort_by("id") if name in ("history", "assignments") else table


def _value(column: sa.Column, text: str | None, settings: Settings) -> Any:
    """Make of JSON what reading its row would make, so that no row is stored which cannot be read."""
    if text is None:
        return None
    settings.check("max_json_bytes", len(text), f"The size of a cell of `{column.table.name}`")
    convert = getattr(column.type, "process_result_value", lambda value, dialect: value)
    return convert(json.loads(text), None)


def _check_encoder(recipe: Recipe, settings: Settings) -> None:
    """A pack must not have the service load a model that its operator has not named."""
    named, allowed = recipe.encoder, encoder.allowed(settings)
    if named and not (
        named.source in [*allowed.values(), *encoder.BUILT_IN.values()]
        if named.model
        else named.name in allowed
    ):
        raise BadInput("import_needs_encoder", name=named.name, model=named.model or "FOLDER")


def _read_back(work: UnitOfWork, id: str) -> None:
    """Work out what users will ask for, so that a pack whose parts do not fit is refused now."""
    require(labels.agree_with_votes(work, id), "its labels are not what its votes add up to")
    if row := finishes.row_of(work, id):
        finishes.read(work, id, row, row.goal.checked()).shown()
    for acceptance in verdicts.newest_first(work, id):
        verdicts.verdict(work, acceptance)
    list(dataset.read(work, id, None, None, finishes.current(work, id)).rows(0, 100))
