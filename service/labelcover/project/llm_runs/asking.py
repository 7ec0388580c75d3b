"""The job that asks a language model about some nodes. Each answer is stored as it comes."""

from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import sqlalchemy as sa

from labelcover.ingest.formats.votes.submission import Submission
from labelcover.labels.classes import ClassList
from labelcover.labels.votes import Vote
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.llm_runs import llm_runs
from labelcover.project.llm_runs.chat import Chat, Reply
from labelcover.project.llm_runs.tables import LlmPartRow, LlmRunRow
from labelcover.project.votes import stored, votes
from labelcover.project.votes.rules import Version
from labelcover.runtime.errors import BadInput, Conflict
from labelcover.runtime.jobs import durable
from labelcover.runtime.jobs.runner import POLL_SECONDS
from labelcover.runtime.progress import Progress
from labelcover.runtime.storage.store import Store, UnitOfWork
from labelcover.runtime.storage.tables import JobRow

ALL_REFUSED = 20
"""A run fails once the server has refused so many of its nodes, or all, and has answered none."""


def run_job(work: UnitOfWork, job: JobRow, progress: Progress) -> None:
    """An attempt that follows a crash asks only about the nodes that still lack an answer."""
    run = work.get(LlmRunRow, job.owner_id)
    failed = sa.exists().where(JobRow.owner_id == run.id, JobRow.status == "failed")
    if run.is_cancelled or work.session.scalar(sa.select(failed)):
        durable.change(work.session, JobRow.id == job.id, status="cancelled")
        return
    try:
        _ask(work, run, work.get(LlmPartRow, job.id), progress)
    except (BadInput, Conflict) as refusal:  # The run fails, so its other jobs stop paying.
        with work.store.session() as session:
            durable.change(session, (JobRow.owner_id == run.id) & (JobRow.id != job.id), status="cancelled")
            durable.change(session, JobRow.id == job.id, status="failed", error=refusal.message)
        raise
    durable.succeed(work, job)
    number = int(job.id.removeprefix(run.id)) + llm_runs.LANES
    if work.session.get(LlmPartRow, llm_runs.part_id(run, number)):
        llm_runs.enqueue(work, run, number)


def _ask(work: UnitOfWork, run: LlmRunRow, part: LlmPartRow, progress: Progress) -> None:
    owner, model = work.get(GraphRow, run.graph_id), llm_runs.model_named(work.settings, run.llm)
    graph, chat = graphs.load(work, owner.blob), Chat(run.llm, model, run.prompt.longest_answer)
    done = {*stored.guessed_by(work, owner.id, run.llm, part.nodes)}

    def ask(node: str) -> None:
        reply = chat.ask(run.prompt.messages(graph, owner.recipe.hidden, node))
        if reply or not chat.stop.is_set():
            _store(work.store, run, part.id, node, reply or Reply(None, None, 0, 0), owner.version)

    with ThreadPoolExecutor(model.parallel) as pool:
        calls = [pool.submit(ask, node) for node in part.nodes if node not in done]
        try:
            while True:
                ended, waiting = wait(calls, POLL_SECONDS, FIRST_EXCEPTION)
                progress(len([call.result() for call in ended]) / max(len(calls), 1))
                if not waiting:
                    return
        finally:
            chat.stop.set()


def _store(store: Store, run: LlmRunRow, part_id: str, node: str, reply: Reply, version: int) -> None:
    label = None if reply.text is None else run.prompt.label_in(reply.text)
    guess = Vote(node, run.llm, "skipped", source="model", version=version)
    if label is not None:
        guess = guess._replace(status="labelled", label=label, confidence=reply.confidence)

    def read(graph: Version, classes: ClassList) -> Submission:
        if classes.multi_label != run.prompt.multi_label or not classes.allows(
            label and classes.current(label)
        ):
            raise Conflict("llm_classes_changed")
        return Submission(votes=[guess])

    with store.work(run.workspace) as work:
        if is_answer := reply.text is not None:
            votes.store(work, run.graph_id, read, votes.Sender())
        added = label is not None, is_answer and label is None, not is_answer, *reply[2:]
        counts = {
            name: getattr(LlmPartRow, name) + int(n) for name, n in zip(llm_runs.COUNTS, added, strict=True)
        }
        work.session.execute(sa.update(LlmPartRow).filter_by(id=part_id).values(counts))
        so_far = {} if is_answer else llm_runs.describe(work, run)
    if (
        so_far
        and not so_far["answered"] + so_far["abstained"]
        and so_far["refused"] >= min(ALL_REFUSED, run.total)
    ):
        raise Conflict("llm_refuses_items", llm=run.llm)
