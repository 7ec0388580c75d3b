"""A graph's class list: setting it, and merging classes."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from labelcover.labels import sets, spelling
from labelcover.messages import Message
from labelcover.messages.hints import suggestion
from labelcover.project.items import locks
from labelcover.project.votes import checks, labels, rules, stored
from labelcover.runtime.errors import BadInput, Conflict
from labelcover.runtime.storage.statements import among
from labelcover.runtime.storage.store import UnitOfWork


def describe(work: UnitOfWork, graph_id: str, annotator: str | None = None) -> dict[str, Any]:
    """The listed classes in their order, then any others that have votes.

    With `annotator`, the counts are of that person's own votes, so that they tell nothing of a colleague's.
    """
    classes = rules.class_list(work, graph_id)
    if annotator is None:
        counts = sets.by_class((one.label, size) for one, size in labels.sizes(work, graph_id).items())
    else:
        counts = sets.by_class(
            (vote.label, 1)
            for vote in stored.where(work, graph_id, lambda table: table.annotator == annotator)
            if not vote.is_ruling
        )
    others = sorted(stored.class_counts(work, graph_id).keys() - classes.listed)
    items = [{**item, "count": counts[item["name"]], "listed": True} for item in classes.items]
    items += [{"name": name, "description": "", "count": counts[name], "listed": False} for name in others]
    warnings = spelling.of_alike(classes.names + others)
    if others and classes.items:
        warnings.append(
            Message("classes_not_listed", classes=others, hint=suggestion(others[0], classes.names))
        )
    return classes.as_dict() | {"items": items, "version": classes.version, "warnings": warnings}


def update(work: UnitOfWork, graph_id: str, version: str | None = None, **fields: Any) -> None:
    """The fields that are not given stay as they are. `version` is that of the list that was edited."""
    locks.lock_votes(work, graph_id)
    rule = rules.of(work, graph_id)
    old, new = rule.classes, replace(rule.classes, **fields)
    if version not in (None, old.version) and new.version != old.version:
        raise Conflict("class_list_changed", version=old.version)
    if twice := [name for name, count in Counter(new.names).items() if count > 1]:
        raise BadInput("class_listed_twice", classes=twice)
    if new.closed and not new.items:
        raise BadInput("closed_without_classes")
    if new.multi_label != old.multi_label:
        _check_switch(work, graph_id)
    # A name that is listed again is a class again.
    aliases = {name: to for name, to in new.aliases.items() if name not in new.listed}
    rules.save(work, graph_id, rule._replace(classes=replace(new, aliases=aliases)))
    if (new.multi_label, new.consensus) != (old.multi_label, old.consensus):
        labels.tally_again(work, graph_id)


def _check_switch(work: UnitOfWork, graph_id: str) -> None:
    counts = stored.counts(work, graph_id, "label", status="labelled")
    if count := sum(votes for [label], votes in counts.items() if len(sets.split(label)) != 1):
        raise Conflict("multi_label_would_lose_votes", votes=count)


def merge(work: UnitOfWork, graph_id: str, names: Sequence[str], to: str) -> int:
    """Make the classes `names` into `to`, which may be new. Gives the number of votes that changed."""
    locks.lock_votes(work, graph_id)
    rule = rules.of(work, graph_id)
    classes, in_use = rule.classes, [label for [label] in stored.counts(work, graph_id, "label") if label]
    known = {*classes.names, *(name for label in in_use for name in sets.split(label))}
    sources = {name for name in names if name != to and classes.aliases.get(name) != to}
    if unknown := sorted(sources - known):
        if unknown[0] in classes.aliases:
            raise BadInput("class_was_merged", name=unknown[0], into=classes.aliases[unknown[0]])
        raise BadInput("merging_unknown_class", classes=unknown, hint=suggestion(unknown[0], known))
    if to in classes.aliases and classes.aliases[to] not in sources:
        raise BadInput("class_was_merged", name=to, into=classes.aliases[to])
    if not sources:
        return 0
    merged = classes.merged(sources, to, time.time())
    if merged.closed and to not in merged.listed:
        raise BadInput("class_not_listed", name=to, hint=suggestion(to, merged.names))
    moving = [label for label in in_use if merged.current(label) != label]
    if any(len(merged.current(label).encode()) > sets.LONGEST_LABEL for label in moving):
        raise BadInput("merged_label_too_long", most=sets.LONGEST_LABEL)
    changed = checks.renamed(stored.where(work, graph_id, lambda table: among(table.label, moving)), merged)
    before = stored.on_nodes(work, graph_id, {vote.node for vote in changed})
    labels.apply(
        work,
        graph_id,
        rules.save(work, graph_id, rule._replace(classes=merged)),
        before,
        changed,
        (),
        "merge",
    )
    labels.reweigh(work, graph_id)
    return len(changed)
