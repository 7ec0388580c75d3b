"""Votes as our own rows, which is what a request's JSON has, and what every file is turned into."""

from collections.abc import Iterable
from typing import Any

from labelcover.ingest.formats.votes.answers import Row
from labelcover.ingest.formats.votes.submission import Submission, label_of, text_of
from labelcover.labels.votes import ANONYMOUS, SOURCES, VOTE_STATUSES, Vote
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

FIELDS = (
    "node",
    "label",
    "annotator",
    "holdout",
    "status",
    "labels",
    "final",
    "source",
    "confidence",
    "outdated",
    "version",
)


def read_rows(
    rows: Iterable[Row], annotator: str | None = None, multi_label: bool = False, source: str = "person"
) -> Submission:
    """Each row has its place. `annotator` and `source` are for the rows that name none."""
    submission = Submission(multi_label=multi_label)
    for place, row in rows:
        with submission.row(place):
            submission.votes.append(_vote(place, row, annotator, multi_label, source))
    return submission


def _vote(place: str, row: Any, annotator: str | None, multi_label: bool, source: Any) -> Vote:
    if isinstance(row, Message):
        raise BadInput(row)
    if not isinstance(row, dict):
        raise BadInput("not_a_vote", value=row)
    if unknown := [name for name in row if name not in FIELDS]:
        raise BadInput("unknown_vote_field", fields=unknown, known=FIELDS)
    given = {name: value for name, value in row.items() if value is not None}
    status, source = given.get("status", "labelled"), given.get("source", source)
    for field, value, choices in (("status", status, VOTE_STATUSES), ("source", source, SOURCES)):
        if value not in choices:
            raise BadInput("vote_field_not_a_choice", field=field, value=value, choices=choices)
    for flag in ("holdout", "final", "outdated"):
        if not isinstance(given.get(flag, False), bool):
            raise BadInput("vote_field_not_a_flag", field=flag, value=given[flag])
    if given.get("final") and (source == "model" or status == "skipped"):
        raise BadInput("ruling_is_no_answer")
    if status != "labelled" and given.keys() & {"label", "labels"}:
        raise BadInput("label_with_status", status=status)
    confidence = given.get("confidence")
    if confidence is not None and source != "model":
        raise BadInput("confidence_of_a_person")
    if confidence is not None and not (type(confidence) in (int, float) and 0 <= confidence <= 1):
        raise BadInput("bad_guess_confidence", value=confidence)
    if type(given.get("version", 1)) is not int:
        raise BadInput("bad_vote_version", value=given["version"])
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
        confidence=confidence,
        outdated=given.get("outdated"),
        version=given.get("version"),
        unsigned=annotator is None and "annotator" not in given,
    )


def _label(row: dict[str, Any], multi_label: bool) -> str:
    field = "labels" if "labels" in row else "label"
    value = row.get(field)
    if not multi_label:
        if field == "labels" or isinstance(value, list | dict):
            raise BadInput("several_classes_in_vote", field=field, value=value)
        return text_of(value, "label")
    if field == "labels" and ("label" in row or not isinstance(value, list)):
        raise BadInput("label_or_labels")
    return label_of(value if isinstance(value, list) else [value])
