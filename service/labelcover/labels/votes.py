"""A vote: what one annotator says of one node."""

from typing import Literal, NamedTuple

VoteStatus = Literal["labelled", "skipped", "unlabelable", "empty", "withdrawn"]
"""The last two are Label Studio annotations that are no vote: one with no choice, and one retracted here."""
VOTE_STATUSES: tuple[VoteStatus, ...] = ("labelled", "skipped", "unlabelable")
"""Those of the votes that count."""

Source = Literal["person", "model"]
SOURCES: tuple[Source, ...] = ("person", "model")

ANONYMOUS = "anonymous"
ERASED = "erased-"
"""What the pseudonym of an erased person starts with."""
LONGEST_NAME = 200
"""Characters in a label or an annotator's name."""


class Vote(NamedTuple):
    node: str
    annotator: str
    status: VoteStatus
    label: str | None = None
    """One class, or several as `sets.join` writes them."""
    holdout: bool | None = None
    """None keeps what an earlier vote said."""
    annotation_id: int = 0
    """Label Studio's id for the annotation, or 0. Its deletions name only annotations or tasks."""
    task_id: int | None = None
    project_id: int | None = None
    """Only the full export and the webhook tell it."""
    updated_at: float | None = None
    """When the annotator voted: by Label Studio's clock for its votes, and by ours for stored others."""
    final: bool | None = None
    """Whether it settles the node, as a lead's ruling does. None where the sender did not say."""
    source: Source = "person"
    """A model's vote is a guess. It is stored apart, and settles nothing."""
    confidence: float | None = None
    """How sure a model is of its guess, from 0 to 1."""
    outdated: bool | None = None
    """Whether the node's text has been replaced since its author saw it. It then counts no more."""
    place: str = ""
    """Where it stood in the request, such as `labels.csv, line 4`."""
    version: int | None = None
    """The version of the graph that its author saw, where a file tells."""
    unsigned: bool = False
    """Whether its sender named no annotator for it."""
    blind: bool = True
    """False where its author may have seen a prediction, or chose the node. Only the history keeps it."""

    @property
    def is_ruling(self) -> bool:
        """Whether it stands beside its author's ordinary vote. A final annotation is that vote as well."""
        return bool(self.final) and not self.annotation_id

    @property
    def key(self) -> tuple[str, str, int, bool]:
        """A later vote with the same key replaces this one."""
        return self.node, self.annotator, self.annotation_id, self.is_ruling

    def says_as(self, other: "Vote") -> bool:
        return self._content() == other._content()

    def _content(self) -> tuple:
        return self.status, self.label, self.holdout, bool(self.final), self.confidence, bool(self.outdated)
