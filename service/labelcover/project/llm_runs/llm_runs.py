"""Starting a run that asks a language model, and telling how far it has come."""

from collections import Counter, defaultdict
from itertools import zip_longest
from typing import Any

import numpy as np
import sqlalchemy as sa

from labelcover.graph.core import Graph
from labelcover.labels import sets
from labelcover.labels.classes import Class, ClassList
from labelcover.messages import Message
from labelcover.project.annotators import roster
from labelcover.project.assignments import assignments
from labelcover.project.finish import finishes
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.llm_runs.prompt import Prompt
from labelcover.project.llm_runs.tables import LlmPartRow, LlmRunRow
from labelcover.project.picks import recommendations
from labelcover.project.votes import known, rules, stored
from labelcover.runtime.errors import BadInput, Conflict
from labelcover.runtime.jobs import durable
from labelcover.runtime.settings import LanguageModel, Settings
from labelcover.runtime.storage.base import UNFINISHED, new_id
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.runtime.storage.tables import JobRow
from labelcover.selection.request import Request

LANES, PART = 8, 100
"""So many jobs of at most so many nodes are queued at a time, and each queues another as it ends. So workers
share a run, and other jobs get their turn."""
EXAMPLES = 8
SAMPLE = 100
"""The prompts that a dry run measures."""
BYTES_PER_TOKEN, TOKENS_PER_MESSAGE = 4, 4
COUNTS = "answered", "abstained", "refused", "prompt_tokens", "completion_tokens"


def model_named(settings: Settings, name: str) -> LanguageModel:
    if name not in (models := settings.language_models()):
        raise BadInput("llm_unknown", llm=name, names=[*models] or ["none"])
    return models[name]


def submit(
    work: UnitOfWork, graph_id: str, llm: str, k: int | None, seed: int, dry_run: bool
) -> dict[str, Any]:
    """It asks about the `k` picks of `soft_cover`, or about all. Nodes that it has answered are left out."""
    owner, classes = graphs.in_use(work, graph_id), rules.class_list(work, graph_id)
    model_named(work.settings, llm)
    graph = graphs.load(work, owner.blob)
    if not {*graph.data_columns} - owner.recipe.hidden:
        raise BadInput("llm_needs_columns")
    prompt, done = _prompt(work, graph_id, graph, classes, seed), stored.guessed_by(work, graph_id, llm)
    if k is None:
        is_open = graph.subjects
        is_open[graph.find(done)] = False
        nodes = graph.names(graph.upload_order[is_open[graph.upload_order]])
    else:
        request = Request(k=k, r=0, strategy="soft_cover", seed=seed, labelled=done)
        nodes = recommendations.compute(work, owner, request).ids
    row = LlmRunRow(graph_id=graph_id, llm=llm, k=k, prompt=prompt, total=len(nodes))
    if dry_run:
        return describe(work, row) | _estimate(prompt, graph, owner, nodes)

    work.lock(f"ask {graph_id} {llm}")
    own = sa.select(LlmRunRow.id).filter_by(graph_id=graph_id, llm=llm)
    going = sa.select(JobRow.owner_id).where(JobRow.owner_id.in_(own), JobRow.status.in_(UNFINISHED))
    if other := work.session.scalar(going.limit(1)):  # The two would pay for the same answers.
        raise Conflict("llm_run_under_way", id=other)
    durable.check_room(work)
    roster.enrol(work, graph_id, {llm: "model"})
    row.id, size = new_id(), min(PART, max(1, -(-len(nodes) // LANES)))
    parts = [nodes[first : first + size] for first in range(0, len(nodes), size)]
    work.add(row)
    work.add_all([LlmPartRow(id=part_id(row, at), run_id=row.id, nodes=one) for at, one in enumerate(parts)])
    for at in range(min(LANES, len(parts))):
        enqueue(work, row, at)
    return describe(work, row)


def part_id(row: LlmRunRow, number: int) -> str:
    return f"{row.id}{number:08}"


def enqueue(work: UnitOfWork, row: LlmRunRow, number: int) -> None:
    durable.enqueue(
        work, [JobRow(id=part_id(row, number), kind="llm", owner_id=row.id, graph_id=row.graph_id)]
    )


def _prompt(work: UnitOfWork, graph_id: str, graph: Graph, classes: ClassList, seed: int) -> Prompt:
    """The examples go round the labels. None is a label that measures or checks anything."""
    labels, row = known.node_labels(work, graph_id, graph), finishes.row_of(work, graph_id)
    nodes = labels.split(graph.find([*assignments.audited(work, graph_id)]))[0]
    if row:
        ledger = finishes.read(work, graph_id, row, row.goal).status.ledger
        nodes = np.setdiff1d(nodes, ledger.taken[ledger.chances > 0])
    nodes, by_label = np.random.default_rng(seed).permutation(nodes)[:1000], defaultdict(list)
    for id, label in zip(graph.names(nodes), labels.labels(nodes), strict=True):
        by_label[label].append((id, label))
    examples = [one for turn in zip_longest(*by_label.values()) for one in turn if one][:EXAMPLES]
    used = sorted(sets.by_class((one.label, 1) for one in labels.kinds if one))
    items = [*classes.items] or [Class(name=name, description="") for name in used]
    if len(items) < (1 if classes.multi_label else 2):
        raise BadInput("llm_needs_classes")
    return Prompt(items, classes.guidelines, classes.multi_label, dict(examples))


def _estimate(prompt: Prompt, graph: Graph, owner: GraphRow, nodes: list[str]) -> dict[str, Any]:
    chats = [prompt.messages(graph, owner.recipe.hidden, id) for id in nodes[:: len(nodes) // SAMPLE + 1]]
    sizes = (
        len(one["content"].encode()) / BYTES_PER_TOKEN + TOKENS_PER_MESSAGE for chat in chats for one in chat
    )
    answer = np.mean([len(one["name"].encode()) for one in prompt.classes]) / BYTES_PER_TOKEN + 2
    return {
        "prompt_tokens": round(sum(sizes) * len(nodes) / max(len(chats), 1)),
        "completion_tokens": round(answer * len(nodes)),
        "messages": chats[0] if chats else [],
    }


def describe(work: UnitOfWork, row: LlmRunRow) -> dict[str, Any]:
    """It has failed as soon as any of its jobs has."""
    sums = sa.select(*(sa.func.coalesce(sa.func.sum(getattr(LlmPartRow, name)), 0) for name in COUNTS))
    jobs = sa.select(JobRow).filter_by(owner_id=row.id).execution_options(populate_existing=True)
    unended = work.session.scalars(jobs.where(JobRow.status != "succeeded")).all()
    counts = dict(
        zip(
            COUNTS, map(int, work.session.execute(sums.where(LlmPartRow.run_id == row.id)).one()), strict=True
        )
    )
    statuses, replies = Counter(job.status for job in unended), counts["answered"] + counts["abstained"]
    if row.is_cancelled or statuses["failed"]:
        status = "cancelled" if row.is_cancelled else "failed"
    elif any(statuses[one] for one in UNFINISHED):
        status = "running" if statuses["running"] or replies else "queued"
    else:
        status = "succeeded"
    erring = next((job for job in sorted(unended, key=lambda job: job.status != "failed") if job.error), None)
    warnings = []
    if counts["refused"]:
        warnings.append(Message("llm_left_nodes", nodes=counts["refused"]))
    if counts["abstained"] > max(counts["answered"], 10):
        warnings.append(Message("llm_abstains", nodes=counts["abstained"]))
    return {
        **{name: getattr(row, name) for name in ("id", "created_at", "graph_id", "llm", "k")},
        **counts,
        "status": status,
        "progress": 1.0 if status == "succeeded" else min(replies / max(row.total, 1), 0.99),
        "error": erring and erring.error,
        "error_code": erring and erring.error_code,
        "calls": row.total,
        "warnings": warnings,
    }
