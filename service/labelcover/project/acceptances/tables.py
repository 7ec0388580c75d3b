"""The table of acceptances."""

from sqlalchemy.orm import Mapped, mapped_column

from labelcover.project.acceptances.risk import Plan, Target
from labelcover.runtime.storage.base import Resource, Stored, part_of

FILE = "ranking.arrow"


class AcceptanceRow(Resource):
    """All that was fixed before its audit was drawn. The decision follows from this and the votes."""

    __tablename__ = "acceptances"
    graph_id: Mapped[str] = part_of("graphs", index=True)
    run_id: Mapped[str] = part_of("runs", index=True)
    recommendation_id: Mapped[str] = part_of("recommendations", index=True)
    target: Mapped[Target] = mapped_column(Stored(Target))
    plan: Mapped[Plan] = mapped_column(Stored(Plan))
    seed: Mapped[int]
    blob: Mapped[str]
    """The folder of its ranking."""
    after_event: Mapped[int]
