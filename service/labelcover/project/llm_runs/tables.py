"""The tables of the runs that ask a language model."""

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from labelcover.project.llm_runs.prompt import Prompt
from labelcover.runtime.storage.base import Resource, Stored, part_of


class LlmRunRow(Resource):
    __tablename__ = "llm_runs"
    graph_id: Mapped[str] = part_of("graphs", index=True)
    llm: Mapped[str]
    """Only its name, which is also that of its guesses. Its address and key are the worker's settings."""
    k: Mapped[int | None]
    prompt: Mapped[Prompt] = mapped_column(Stored(Prompt))
    total: Mapped[int]
    is_cancelled: Mapped[bool] = mapped_column(default=False)


class LlmPartRow(Resource):
    """Some of a run's nodes. Once it is its turn, it gets a job with the same id."""

    __tablename__ = "llm_parts"
    run_id: Mapped[str] = part_of("llm_runs", index=True)
    nodes: Mapped[list[str]] = mapped_column(JSON)
    answered: Mapped[int] = mapped_column(default=0)
    abstained: Mapped[int] = mapped_column(default=0)
    refused: Mapped[int] = mapped_column(default=0)
    prompt_tokens: Mapped[int] = mapped_column(default=0)
    completion_tokens: Mapped[int] = mapped_column(default=0)
