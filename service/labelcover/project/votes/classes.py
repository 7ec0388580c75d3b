"""A graph's class list: setting it, and merging classes."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from labelcover.labels import sets, spelling
from labelcover.labels.classes import ClassList
from labelcover.labels.weighted import Weights
from labelcover.messages import quoted
from labelcover.messages.hints import suggestion
from labelcover.project.items.tables import GraphRow
from labelcover.project.votes import labels, votes
from labelcover.project.votes.tables import ClassListRow, VoteRow
from labelcover.runtime.errors import BadInput, Conflict
from labelcover.runtime.storage.store import UnitOfWork


def describe(work: UnitOfWork, graph_id: str) -> dict[str, Any]:
    """The listed classes in their order, then any others that have votes."""
    classes = labels.class_list(work, work.get(GraphRow, graph_id).id)
    counts: Counter[str] = Counter()
    for consensus, size in labels.sizes(work, graph_id).items():
        counts.update(dict.fromkeys(sets.split(consensus.label), size))
    others = sorted(labels.vote_counts(work, graph_id)["class"].keys() - {*classes.names})
    items = [{**item, "count": counts[item["name"]], "listed": True} for item in classes.items]
    items += [{"name": name, "description": "", "count": counts[name], "listed": False} for name in others]
    warnings = spelling.of_alike(classes.names + others)
    if others and classes.items:
        warnings.append(
            f"{quoted(others)} have votes, but are not on the list. Add them, or merge them into one that is."
            + suggestion(others[0], classes.names)
        )
    return classes.as_dict() | {"items": items, "warnings": warnings}


def _locked_row(work: UnitOfWork, graph_id: str) -> ClassListRow:
    labels.lock(work, graph_id)
    row = work.session.get(ClassListRow, work.get(GraphRow, graph_id).id)
    if row is None:
        row = ClassListRow(
            graph_id=graph_id, workspace=work.workspace, classes=ClassList(), weights=Weights()
        )
        work.session.add(row)
        work.session.flush()
    return row


def update(work: UnitOfWork, graph_id: str, **fields: Any) -> None:
    """The fields that are not given stay as they are."""
    row = _locked_row(work, graph_id)
    old, new = row.classes, replace(row.classes, **fields)
    if twice := [name for name, count in Counter(new.names).items() if count > 1]:
        raise BadInput(f"`items` names {quoted(twice)} more than once. List each class once.")
    if new.closed and not new.items:
        raise BadInput("`closed` with no `items` would refuse every vote. List the classes.")
    if new.multi_label and new.consensus == "weighted":
        raise BadInput("`consensus: weighted` does not go with `multi_label`. Use `majority`.")
    if new.multi_label != old.multi_label:
        _check_switch(work, graph_id, new.multi_label)
    # A name that is listed again is a class again.
    row.classes = replace(
        new, aliases={name: to for name, to in new.aliases.items() if name not in new.names}
    )
    if (new.multi_label, new.consensus) != (old.multi_label, old.consensus):
        labels.follow_rule(work, row)


def _check_switch(work: UnitOfWork, graph_id: str, to_several: bool) -> None:
    not_one = (VoteRow.label == "") | VoteRow.label.contains(sets.SEPARATOR)
    if count := work.session.scalar(sa.select(sa.func.count()).where(VoteRow.graph_id == graph_id, not_one)):
        fault = "a control character in their class" if to_several else "no class or several"
        raise Conflict(
            f"Switching `multi_label` would lose {count:,} votes, which have {fault}. "
            "Correct or retract those first."
        )


def merge(work: UnitOfWork, graph_id: str, names: Sequence[str], to: str) -> int:
    """Make the classes `names` into `to`, which may be new. Gives the number of votes that changed."""
    row = _locked_row(work, graph_id)
    classes = row.classes
    known = {*classes.names, *labels.vote_counts(work, graph_id)["class"]}
    sources = {name for name in names if name != to and classes.aliases.get(name) != to}
    if unknown := sorted(sources - known):
        now = classes.aliases.get(unknown[0])
        hint = f" It was merged into {quoted([now])}." if now else suggestion(unknown[0], known)
        raise BadInput(f"`from` names {quoted(unknown)}, which is neither listed nor voted for.{hint}")
    if to in classes.aliases and classes.aliases[to] not in sources:
        raise BadInput(
            f"`to` is {quoted([to])}, an old name of {quoted([classes.aliases[to]])}. Give that name."
        )
    if not sources:
        return 0
    row.classes = merged = classes.merged(sources, to, time.time())
    if merged.closed and to not in merged.names:
        raise BadInput(f"The list is closed, and has no class {quoted([to])}.{suggestion(to, merged.names)}")
    found = labels.votes_where(work, graph_id, VoteRow.label.is_not(None))
    changed = [v._replace(label=new) for v in found if (new := merged.current(str(v.label))) != v.label]
    if any(len(str(vote.label).encode()) > sets.LONGEST_LABEL for vote in changed):
        raise BadInput(
            f"With that name, a vote's classes would pass {sets.LONGEST_LABEL:,} bytes. Use a shorter one."
        )
    with labels.changing(work, graph_id, {vote.node for vote in changed}, "merge"):
        votes.rewrite(work, graph_id, changed)
    return len(changed)
