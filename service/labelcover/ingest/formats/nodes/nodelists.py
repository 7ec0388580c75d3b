"""The lists of nodes that the command line takes as files."""

from labelcover.ingest.formats.content import first_character
from labelcover.ingest.formats.source import Source
from labelcover.ingest.formats.tables.table import read_table
from labelcover.ingest.formats.votes.headings import COLUMNS
from labelcover.runtime.settings import Settings

_IDS = ("node_id", "node", "id")


def read_ids(source: Source, settings: Settings, encoding: str | None) -> list[str]:
    table = read_table(source, settings, known=_IDS, encoding=encoding)
    return table.columns[table.find(_IDS) or 0].to_pylist()


def holds_votes(source: Source, settings: Settings, encoding: str | None, multi_label: bool) -> bool:
    """Whether a file says more of its nodes than their ids."""
    if first_character(source, settings, encoding) in ("[", "{"):
        return True
    table = read_table(source, settings, known=_IDS, encoding=encoding)
    if multi_label:  # It may have a column for each class.
        return len(table.names) > 1
    return table.find([*COLUMNS["label"], "annotation_id"]) is not None
