"""The lists of nodes that the command line takes as files."""

from operator import attrgetter

from labelcover.formats import labels
from labelcover.formats.ballots import STATUSES
from labelcover.formats.content import first_character
from labelcover.formats.source import Source
from labelcover.formats.table import Table, read_table
from labelcover.formats.tally import tally
from labelcover.graph.core import Graph
from labelcover.settings import Settings

_IDS = ("node_id", "node", "id")


def read_lists(
    files: dict[str, Source], graph: Graph, settings: Settings, encoding: str | None
) -> dict[str, list[str]]:
    """The ids in each file. Where `labelled` is a file of votes, they count as they would in the service."""
    lists: dict[str, list[str]] = {}
    settled: list[str] = []
    for name, source in files.items():
        table = None
        if name != "labelled" or first_character(source, settings, encoding) not in ("[", "{"):
            table = read_table(source, settings, known=_IDS, encoding=encoding)
        if table is None or (name == "labelled" and _holds_votes(table)):
            shown = labels.export_names(graph.data_columns).values()
            ballots = labels.read_file(source, settings, shown, encoding=encoding)
            ballots.refuse_bad_rows("Mend these rows.")
            votes = (vote for vote in ballots.votes if vote.status in STATUSES)
            found = list(tally(sorted(votes, key=attrgetter("node")), set()))
            lists[name] = [one.node for one in found if one.label and not one.holdout]
            settled = [one.node for one in found if one.status != "skipped"]
        else:
            lists[name] = table.columns[table.find(_IDS) or 0].to_pylist()
    if settled:
        lists["exclude"] = lists.get("exclude", []) + sorted({*settled} - {*lists["labelled"]})
    return lists


def _holds_votes(table: Table) -> bool:
    return table.find([*labels.COLUMNS["label"], "annotation_id"]) is not None
