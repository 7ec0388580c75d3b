"""/llm-runs"""

from typing import Any

from labelcover.api import common, inputs, outputs
from labelcover.api.common import GraphPageQuery, LongWorkSchema, page_of, row_page
from labelcover.api.finishes import COMPUTING
from labelcover.api.routing import Reply, Routes
from labelcover.api.waiting import PREFER_WAIT, until_ended
from labelcover.project.llm_runs import llm_runs
from labelcover.project.llm_runs.tables import LlmRunRow
from labelcover.runtime.errors import BadInput
from labelcover.runtime.jobs import durable
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.request import LARGEST, LARGEST_SEED

routes = Routes("Language models")


class AskingModel(inputs.Schema):
    graph_id = inputs.Text("The graph whose nodes to ask about", required=True)
    llm = inputs.Name("One of the `llms` of GET /methods. Its guesses get this name", required=True)
    k = inputs.Whole("Ask about so many picks of `soft_cover`. Give this or `all`", 1, LARGEST)
    all = inputs.Flag("Ask about every node")
    seed = inputs.Whole("Drives the picks and the choice of examples (default 0)", 0, LARGEST_SEED)
    dry_run = inputs.Flag("Only count the calls and estimate the tokens: send nothing, and store nothing")


class ChatMessage(outputs.Schema):
    role = outputs.text()
    content = outputs.text()


class LlmRunSchema(outputs.Warned, LongWorkSchema):
    id = outputs.text("Null for a dry run", null=True)
    created_at = outputs.time(null=True)
    graph_id = outputs.text()
    llm = outputs.text()
    k = outputs.whole(null=True)
    calls = outputs.whole("The nodes to ask about, with one call each")
    answered = outputs.whole("Those that have got a guess")
    abstained = outputs.whole("Those whose answer was no class")
    refused = outputs.whole("Those that got no answer. Another run asks about them again")
    prompt_tokens = outputs.whole("As the server has counted them so far. For a dry run, an estimate of all")
    completion_tokens = outputs.whole("Likewise")
    messages = outputs.list_of(ChatMessage, "For a dry run: the first call's prompt", sometimes=True)


@routes(
    "POST /llm-runs",
    {202: LlmRunSchema(), 200: LlmRunSchema()},
    json=AskingModel(),
    heavy=COMPUTING,
    creates=True,
)
def create_llm_run(work: UnitOfWork, body: dict[str, Any]) -> Reply:
    """Ask a language model about a graph's nodes, and store its answers as guesses.

    This sends the nodes' visible columns to the server that the operator has set under that name. Nodes that
    the model has answered before are left out.
    """
    if ("k" in body) == body.get("all", False):
        raise BadInput("llm_needs_k_or_all")
    dry_run = body.get("dry_run", False)
    shown = llm_runs.submit(work, body["graph_id"], body["llm"], body.get("k"), body.get("seed", 0), dry_run)
    if dry_run:
        return Reply(shown, 200, {"Cache-Control": "no-store"})
    return Reply(shown, 202, {"Location": f"/llm-runs/{shown['id']}"})


@routes("GET /llm-runs", {200: page_of(LlmRunSchema)}, query=GraphPageQuery())
def list_llm_runs(work: UnitOfWork, query: dict[str, Any]) -> dict[str, Any]:
    """List the runs of language models, newest first."""
    page = row_page(work, LlmRunRow, query)
    return page | {"items": [llm_runs.describe(work, row) for row in page["items"]]}


@routes("GET /llm-runs/{id}", {200: LlmRunSchema()}, headers=PREFER_WAIT)
def get_llm_run(work: UnitOfWork, id: str) -> dict[str, Any]:
    """Get how far a language model's run has come, and the tokens that it has used."""
    shown = llm_runs.describe(work, work.get(LlmRunRow, id))
    until_ended(shown["status"])
    return shown


@routes("POST /llm-runs/{id}/cancel", {200: LlmRunSchema()})
def cancel_llm_run(work: UnitOfWork, id: str) -> dict[str, Any]:
    """Stop asking. The guesses so far stay."""
    row = work.get(LlmRunRow, id)
    common.cancel(work, id, llm_runs.describe(work, row)["status"])
    row.is_cancelled = True  # For a job that is being queued just now.
    return llm_runs.describe(work, row)


@routes("DELETE /llm-runs/{id}", {204: None})
def delete_llm_run(work: UnitOfWork, id: str) -> None:
    """Delete a language model's run, and stop it. Its guesses stay until they are retracted."""
    durable.delete(work, work.get(LlmRunRow, id))
