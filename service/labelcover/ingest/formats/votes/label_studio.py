"""Label Studio's files and messages: its annotations as votes."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from labelcover.ingest.formats.votes.submission import Submission, label_of, text_of
from labelcover.ingest.formats.votes.tags import KINDS, Path, Tags, paths_in, paths_in_cell
from labelcover.labels.votes import Vote
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

OWN_COLUMNS = frozenset(
    ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "state")
)
"""What its JSON-MIN and CSV exports add to a task's data."""
TASK_COLUMNS = ("node_id", "text", "rank")
"""What every task of ours has."""
AUDIT_COLUMN = "blind_audit"
"""It marks the tasks of an audit's export, which never get a prediction with a choice."""
_REVIEW_COLUMNS = ("reviews", "last_action", "ground_truth")


def read_tasks(tasks: Sequence[tuple[str, Any]], tags: Tags, multi_label: bool = False) -> Submission:
    """Read the full JSON export."""
    submission = Submission(multi_label=multi_label)
    for _, task in tasks:
        with suppress(BadInput):
            note_tags(tags, part(task, "annotations", list))
    tag = tags.chosen
    for place, task in tasks:
        with submission.row(place):
            bad_rows = submission.bad_rows
            for annotation in part(task, "annotations", list):
                add_annotation(submission, place, task, annotation, tags)
            if submission.bad_rows == bad_rows:
                submission.whole_tasks.add(number(task, "id"))
                if project := _project(task):
                    submission.projects.add(project)
            submission.as_of = max(submission.as_of, _time(task) or 0)
    submission.as_of = max([submission.as_of, *(vote.updated_at or 0 for vote in submission.votes)])
    return _with_choices(submission, tags.named and tag)


def note_tags(tags: Tags, annotations: list[Any]) -> None:
    """Tell `tags` of the choices in these annotations. A damaged one is named when its vote is read."""
    for annotation in annotations:
        with suppress(BadInput):
            for tag, paths in _results(annotation):
                if paths is not None:
                    tags.add(tag, paths)


def _results(annotation: Any) -> list[tuple[str, list[Path] | None]]:
    return [
        (str(result.get("from_name")), paths_in(part(result, "value", dict)))
        if part(result, "type", str) in KINDS
        else ("", None)
        for result in part(annotation, "result", list)
    ]


def _with_choices(submission: Submission, tag: str | None) -> Submission:
    """Make sure that annotations are not passed over in silence, as when the wrong tag is read."""
    if submission.overruled:
        submission.warnings.append(Message("annotations_rejected", count=submission.overruled))
    empty = sum(vote.status == "empty" for vote in submission.votes) - submission.bad_rows
    if tag and {vote.label for vote in submission.votes} - {None} == {""}:
        empty = len(submission.votes)
    if empty > 0 and not any(vote.label for vote in submission.votes):
        if tag:
            raise BadInput("no_choices_under_tag", count=empty, tag=tag)
        raise BadInput("no_choices", count=empty)
    if empty > 0:
        submission.warnings.append(Message("annotations_empty", count=empty))
    return submission


def add_annotation(
    submission: Submission, place: str, task: Any, annotation: Any, tags: Tags, guess: bool = False
) -> None:
    """Add one annotation's vote. `guess` says that it was copied from a prediction, with nobody looking."""
    with submission.row(place):
        vote = _empty_vote(
            place, part(task, "data", dict), number(task, "id"), annotation, "completed_by", "id"
        )
        vote = vote._replace(project_id=_project(task), blind=_is_blind(task, annotation))
        # A person who accepts a prediction leaves a lead time. The bulk action that copies them does not.
        guess |= bool(annotation.get("parent_prediction")) and annotation.get("lead_time") is None
        results = _results(annotation)
        if annotation.get("was_cancelled"):
            submission.votes.append(vote._replace(status="skipped", final=False))
        elif guess:
            submission.votes.append(vote._replace(status="withdrawn"))
        else:
            _add_choices(submission, _reviewed(vote, annotation), results, tags)


def _is_blind(task: dict[str, Any], annotation: dict[str, Any]) -> bool:
    """Label Studio keeps the predictions that it has fetched, and shows them even after an audit's draw."""
    if isinstance(shown := annotation.get("prediction"), dict) and "result" in shown:
        return not shown["result"]
    return not annotation.get("parent_prediction") or bool(task["data"].get(AUDIT_COLUMN))


def read_flat(
    rows: Sequence[tuple[str, Any]], tags: Tags, shown: Collection[str], multi_label: bool = False
) -> Submission:
    """Read the JSON-MIN or the CSV export: a row for each annotation, with a column for each tag."""
    data = {*OWN_COLUMNS, *TASK_COLUMNS, AUDIT_COLUMN, *_REVIEW_COLUMNS, *shown} - {tags.named}
    results = {}
    for place, row in rows:
        cells = row.items() if isinstance(row, dict) else ()
        results[place] = [(name, _flat_paths(cell)) for name, cell in cells if name not in data]
        for name, paths in results[place]:
            if paths:
                tags.add(name, paths)
    tag = tags.chosen

    submission = Submission(multi_label=multi_label)
    for place, row in rows:
        with submission.row(place):
            task_id = number(row, "id")
            if row.get("annotation_id") not in (None, ""):
                vote = _empty_vote(place, row, task_id, row, "annotator", "annotation_id")
                vote = vote._replace(blind=bool(row.get(AUDIT_COLUMN)))  # A row tells of no prediction.
                paths_in_cell(row.get(tag))  # It refuses a damaged cell.
                if row.get("lead_time", 0) in (None, ""):
                    raise BadInput("annotation_may_be_copied")
                _add_choices(submission, _reviewed(vote, row), results[place], tags)
    return _with_choices(submission, tags.named and tag)


def _flat_paths(cell: Any) -> list[Path] | None:
    with suppress(BadInput):
        return paths_in_cell(cell)
    return None


def _empty_vote(place: str, data: Any, task_id: int, annotation: Any, who: str, which: str) -> Vote:
    """An annotation's vote, so far without its choice."""
    if "node_id" not in data:
        raise BadInput("task_without_node_id")
    annotation_id, person = number(annotation, which), annotation.get(who)
    if isinstance(person, str):  # pandas writes 2 as 2.0 in a column that has blanks.
        person = person.removesuffix(".0")
    return Vote(
        place=place,
        node=text_of(data["node_id"], "node"),
        annotator=text_of(
            (person.get("id") if isinstance(person, dict) else person) or "unknown", "annotator"
        ),
        status="empty",
        annotation_id=annotation_id,
        task_id=task_id,
        updated_at=_time(annotation),
        final=None
        if "ground_truth" not in annotation
        else annotation["ground_truth"] in (True, "True", "true"),
    )


def _reviewed(vote: Vote, annotation: dict[str, Any]) -> Vote:
    """Label Studio Enterprise's last review decides, unless the annotator has answered it with a change."""
    listed = annotation.get("reviews")
    reviews = [one for one in listed if isinstance(one, dict)] if isinstance(listed, list) else []
    action = annotation.get("last_action")
    if not any(review.get("accepted") is False for review in reviews):
        return vote._replace(status="withdrawn") if action == "rejected" else vote
    last = max(reversed(reviews), key=lambda review: _time(review, "created_at") or 0)
    reviewed, updated = _time(last, "created_at") or 0, vote.updated_at or 0
    rejected = last.get("accepted") is False and not (action == "updated" and updated > reviewed)
    # A review need not touch its annotation, so its own time tells which of two exports is the later.
    vote = vote._replace(updated_at=max(reviewed, updated) or None)
    return vote._replace(status="withdrawn") if rejected else vote


def _add_choices(
    submission: Submission, vote: Vote, results: list[tuple[str, list[Path] | None]], tags: Tags
) -> None:
    choices = [tags.class_of(path) for tag, paths in results if tag == tags.chosen for path in paths or ()]
    # To submit with nothing ticked is the only way to say that none applies. Work under a tag that we
    # cannot read says no such thing.
    is_answer = bool(choices) or all(paths is not None for _, paths in results)
    if vote.status == "withdrawn":
        submission.overruled += 1
    elif submission.multi_label and is_answer:
        vote = vote._replace(status="labelled", label=label_of(choices))
    elif len(choices) == 1:
        vote = vote._replace(status="labelled", label=text_of(choices[0], "label"))
    elif choices:
        submission.reject(vote.place, Message("several_choices", node=vote.node, choices=choices))
    submission.votes.append(vote)


def node_of(task: Any) -> str:
    """The node that a task shows, or "", which no graph has, if it is not one of our tasks."""
    try:
        return text_of(part(task, "data", dict).get("node_id"), "node")
    except BadInput:
        return ""


def _project(task: dict[str, Any]) -> int | None:
    return None if task.get("project") is None else number(task, "project")


def _time(record: dict[str, Any], name: str = "updated_at") -> float | None:
    try:
        return datetime.fromisoformat(record[name]).timestamp()
    except (KeyError, TypeError, ValueError, OverflowError):
        return None


def part(record: Any, name: str, kind: type) -> Any:
    if not isinstance(record, dict) or not isinstance(record.get(name), kind):
        raise BadInput("label_studio_field_missing", field=name)
    return record[name]


def number(record: Any, name: str) -> int:
    text = str(part(record, name, int | str)).removesuffix(".0")  # type: ignore[arg-type]
    if not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise BadInput("bad_label_studio_id", field=name, value=text)
    return int(text)
