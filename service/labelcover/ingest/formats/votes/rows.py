"""Votes as our own rows, which is what a request's JSON has, and what every file is turned into."""

from collections.abc import Iterable
from typing import Any

from labelcover.ingest.formats.votes.answers import Row
from labelcover.ingest.formats.votes.submission import Submission, label_of, text_of
from labelcover.labels.votes import ANONYMOUS, SOURCES, VOTE_STATUSES, Vote
from labelcover.messages import brief, quoted
from labelcover.runtime.errors import BadInput

FIELDS = ("node", "label", "annotator", "holdout", "status", "labels", "final", "source")


def read_rows(rows: Iterable[Row], annotator: str | None = None, multi_label: bool = False) -> Submission:
    """Each row has its place. `annotator` is for the rows that name none."""
    submission = Submission(multi_label=multi_label)
    for place, row in rows:
        with submission.row(place):
            submission.votes.append(_vote(place, row, annotator, multi_label))
    return submission


def _vote(place: str, row: Any, annotator: str | None, multi_label: bool) -> Vote:
    if not isinstance(row, dict):
        raise BadInput(f'{brief(row)} is not a row such as {{"node": "a", "label": "spam"}}.')
    if unknown := [name for name in row if name not in FIELDS]:
        raise BadInput(f"a row has no field {quoted(unknown)}. Its fields are {', '.join(FIELDS)}.")
    given = {name: value for name, value in row.items() if value is not None}
    status, source = given.get("status", "labelled"), given.get("source", "person")
    if status not in VOTE_STATUSES:
        raise BadInput(
            f"`status` is {brief(status)}, not one of {', '.join(VOTE_STATUSES)}. "
            "If it means something else, rename it or remove it."
        )
    if source not in SOURCES:
        raise BadInput(f"`source` is {brief(source)}, not one of {', '.join(SOURCES)}.")
    for flag in ("holdout", "final"):
        if not isinstance(given.get(flag, False), bool):
            raise BadInput(f"`{flag}` is {brief(given[flag])}, not true or false.")
    if given.get("final") and (source == "model" or status == "skipped"):
        raise BadInput("a `final` vote is a person's ruling, so it can be neither a model's nor a skip.")
    if status != "labelled" and given.keys() & {"label", "labels"}:
        raise BadInput(f"it has both a label and the status {status}. Give one of them.")
    unnamed = annotator or ("model" if source == "model" else ANONYMOUS)
    return Vote(
        place=place,
        node=text_of(given.get("node"), "node"),
        annotator=text_of(given["annotator"], "annotator") if "annotator" in given else unnamed,
        status=status,
        label=_label(given, multi_label) if status == "labelled" else None,
        holdout=given.get("holdout"),
        final=given.get("final"),
        source=source,
    )


def _label(row: dict[str, Any], multi_label: bool) -> str:
    field = "labels" if "labels" in row else "label"
    value = row.get(field)
    if not multi_label:
        if field == "labels" or isinstance(value, list | dict):
            raise BadInput(
                f"`{field}` is {brief(value)}, a list or several classes. A node has one class, as its "
                "`label`, unless the class list has `multi_label`."
            )
        return text_of(value, "label")
    if field == "labels" and ("label" in row or not isinstance(value, list)):
        raise BadInput('give either `labels`, a list such as ["a", "b"] or [], or one `label`.')
    return label_of(value if isinstance(value, list) else [value])
