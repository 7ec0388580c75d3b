"""The job that asks a language model about some nodes. Each answer is stored as it comes."""

from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import sqlalchemy as sa

from labelcover.ingest.formats.votes.submission import Submission
from labelcover.labels.votes import Vote
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.llm_runs import llm_runs
from labelcover.project.llm_runs.chat import Chat, Reply
from labelcover.project.llm_runs.tables import LlmPartRow, LlmRunRow
from labelcover.project.votes import stored, votes
from labelcover.runtime.errors import Conflict
from labelcover.runtime.jobs import durable
from labelcover.runtime.jobs.runner import POLL_SECONDS
from labelcover.runtime.progress import Progress
from labelcover.runtime.storage.store import Store, UnitOfWork
from labelcover.runtime.storage.tables import JobRow

ALL_REFUSED = 3
"""A job fails if it has at least so many nodes, and the server refuses each."""


def run_job(work: UnitOfWork, job: JobRow, progress: Progress) -> None:
    """An attempt that follows a crash asks only about the nodes that still lack an answer."""
    run, part = work.get(LlmRunRow, job.owner_id), work.session.get_one(LlmPartRow, job.id)
    failed = sa.exists().where(JobRow.owner_id == run.id, JobRow.status == "failed")
    if run.is_cancelled or work.session.scalar(sa.select(failed)):
        durable.change(work.session, JobRow.id == job.id, status="cancelled")
        return
    owner, model = work.get(GraphRow, run.graph_id), llm_runs.model_named(work.settings, run.llm)
    graph, chat = graphs.load(work, owner.blob), Chat(run.llm, model, run.prompt.longest_answer)
    done = {*stored.guessed_by(work, owner.id, run.llm, part.nodes)}

    def ask(node: str) -> bool:
        if reply := chat.ask(run.prompt.messages(graph, owner.recipe.hidden, node)):
            _store(work.store, run, job.id, node, reply, owner.version)
        return bool(reply)

    with ThreadPoolExecutor(model.parallel) as pool:
        calls = [pool.submit(ask, node) for node in part.nodes if node not in done]
        try:
            while (ended := wait(calls, POLL_SECONDS, FIRST_EXCEPTION)).not_done:
                progress(sum(call.result() for call in ended.done) / len(calls))
        finally:
            chat.stop.set()
    if not (sum(call.result() for call in calls) or done) and len(calls) >= min(ALL_REFUSED, run.total):
        raise Conflict("llm_refuses_items", llm=run.llm)

    durable.succeed(work, job)
    number = int(job.id.removeprefix(run.id)) + llm_runs.LANES
    if work.session.get(LlmPartRow, llm_runs.part_id(run, number)):
        llm_runs.enqueue(work, run, number)


def _store(store: Store, run: LlmRunRow, part_id: str, node: str, reply: Reply, version: int) -> None:
    label = run.prompt.label_in(reply.text)
    guess = Vote(node, run.llm, "skipped", source="model", version=version)
    if label is not None:
        guess = guess._replace(status="labelled", label=label, confidence=reply.confidence)
    with store.work(run.workspace) as work:
        votes.store(work, run.graph_id, lambda *_: Submission(votes=[guess]), votes.Sender(partial=True))
        added = zip(llm_runs.COUNTS, (label is not None, label is None, *reply[2:]), strict=True)
        counts = {name: getattr(LlmPartRow, name) + int(count) for name, count in added}
        work.session.execute(sa.update(LlmPartRow).filter_by(id=part_id).values(counts))
