"""The people in a crowd's table: a column of workers, or a column for each person."""

import re
from collections.abc import Sequence

from labelcover.ingest.formats.tables.layout import is_number, key
from labelcover.ingest.formats.tables.table import Table
from labelcover.ingest.formats.votes.answers import TRUTH
from labelcover.ingest.formats.votes.identity import SAMPLE

WORKER = r"annotator|labell?er|rater|worker|coder|judge|contributor|turker|assessor"
_BY = r"(labell?ed|annotated|coded|rated|completed)_by"
WORKER_HEADING = rf"_?({WORKER}|user|person|participant)(_?(id|name|email))?|{_BY}"
"""That of a column which says whose each row is."""
_PERSON = re.compile(rf"({WORKER}|reviewer|expert|person|user)_?([0-9]+|[a-z])|({WORKER})_.+")
_ABOUT_A_PERSON = re.compile(
    r"_(id|name|email|age|gender|notes?|comments?|remarks?|reason|rationale|confidence|date|time|seconds)$"
)
_NO_PERSON = re.compile(
    r"(^|_)(pred[a-z]*|model|llm|gpt[0-9a-z]*|auto|guess[a-z]*|suggest[a-z]*|gold|true|truth|actual|final"
    r"|majority|consensus|primary|secondary|first|second|main|sub|old|new|before|after|is|has)(_|$)"
    r"|^(label|class|tag|topic|category|choice)s?_?[0-9]+$"
)


def names_a_person(heading: str) -> bool:
    return bool(_PERSON.fullmatch(key(heading))) and not _ABOUT_A_PERSON.search(key(heading))


def name_in(heading: str) -> str:
    """Give the annotator of a column such as `label_ann`."""
    return re.sub(r"(?i)^labels?[ _.:-]+|[ _.-]+labels?$", "", heading) or heading


def people(table: Table, columns: Sequence[int]) -> list[int]:
    """Find those of the columns that are people's: by their headings, or as all give the same answers."""
    words = {at: _words(table, at) for at in columns}
    named = [at for at in columns if names_a_person(table.names[at])]
    chosen = named if len(named) > 1 else [at for at in columns if words[at]]
    if len(chosen) < 2 or any(_NO_PERSON.search(key(table.names[at])) for at in chosen):
        return []
    widest = max((words[at] for at in chosen), key=len)
    if chosen is named:  # Unless they hold the people's names, beside columns of their labels.
        return [] if any(key(name).startswith("label") for name in table.names) else named
    if all(is_number(word) or word in TRUTH or len(word) == 1 for word in widest):
        return []  # They may as well be ticks or scores, with a column for each class.
    return chosen if all(2 * len(words[at] & widest) > len(words[at]) for at in chosen) else []


def _words(table: Table, column: int) -> set[str]:
    cells = table.columns[column].unique()[:SAMPLE].to_pylist()
    return {word for cell in cells for word in re.findall(r"\w[^|;,\n\"'\]]*", cell.casefold())}
