"""The table of finishes."""

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from labelcover.messages import Message
from labelcover.runtime.storage.base import PartOfGraph, Stored
from labelcover.selection.finish.goal import Goal

LEDGER = "ledger.arrow"


class FinishRow(PartOfGraph):
    """A graph's finish, as it was last planned. Where it stands follows from this and the votes."""

    __tablename__ = "finishes"
    goal: Mapped[Goal] = mapped_column(Stored(Goal))
    is_set: Mapped[bool]
    """One that is deleted keeps its evidence, or deleting it would give a new try for nothing."""
    blob: Mapped[str]
    """The folder of its ledger."""
    previous_blob: Mapped[str | None]
    """It is kept for those who have just read the row."""
    merges: Mapped[int]
    """The merges of classes that its ledger's names allow for."""
    planned_from: Mapped[str]
    """Stands for the goal, the class list and the number of guesses."""
    graph_version: Mapped[int]
    answered: Mapped[int]
    """With `asked`: the nodes that people had answered then, and those that it wanted."""
    asked: Mapped[int]
    forecast: Mapped[list[int]] = mapped_column(JSON)
    forecasts: Mapped[list[list[int]] | None] = mapped_column(JSON)
    """Some of those that were made for its goal, oldest first, each after the number of answered nodes."""
    warnings: Mapped[list[Message]]
