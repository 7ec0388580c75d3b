"""A submission: votes as they were read, before they are checked against a graph and stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from labelcover.labels import sets
from labelcover.labels.votes import LONGEST_NAME, Vote
from labelcover.messages import Message, code_of
from labelcover.runtime.errors import BadInput, BadRow, BadRows

MOST_REJECTED = 1000
"""Bad rows past this many are only counted."""


@dataclass
class Submission:
    votes: list[Vote] = field(default_factory=list)
    rejected: list[BadRow] = field(default_factory=list)
    bad_rows: int = 0
    warnings: list[Message] = field(default_factory=list)
    whole_tasks: set[int] = field(default_factory=set)
    """Label Studio tasks for which `votes` holds every annotation that they had at the time `as_of`."""
    as_of: float = 0.0
    projects: set[int] = field(default_factory=set)
    """Those that `whole_tasks` belong to."""
    overruled: int = 0
    """Annotations that a reviewer rejected."""
    hint: Message | None = None
    """What may be wrong with the whole file, where some of its ids are unknown."""
    is_our_export: bool = False
    """Whether `holdout` may tell of the node, as an audit holds it out, and not of the vote."""
    multi_label: bool = False
    """Whether it was read for a graph whose nodes may have several classes."""
    is_file: bool = False
    is_dataset: bool = False
    """Whether it is our data set, whose labels are what votes add up to, and not themselves votes."""
    predicted: list[Vote] = field(default_factory=list)
    """The rows of such a data set that no person had answered."""

    @contextmanager
    def row(self, place: str) -> Iterator[None]:
        """Note a bad row and go on, so that one answer can name them all."""
        try:
            yield
        except BadInput as error:
            self.reject(place, error.message)

    def reject(self, place: str, reason: Message) -> None:
        self.bad_rows += 1
        if self.bad_rows <= MOST_REJECTED:
            self.rejected.append({"place": place, "reason": reason, **code_of(reason)})

    def refuse_bad_rows(self, remedy: str) -> None:
        if self.bad_rows:
            named = [f"{row['place']}: {row['reason']}" for row in self.rejected[:20]]
            more = [Message("see_rejected", rows=self.bad_rows)] * (self.bad_rows > 20)
            faults = " ".join([*named, *more, *filter(None, [self.hint])])
            refusal = BadRows("bad_rows", faults=faults, remedy=remedy)
            refusal.rows = self.rejected
            raise refusal


def text_of(value: Any, name: str) -> str:
    """A node, a label or an annotator. An integer stands for its decimal text."""
    if value is None or (isinstance(value, str) and not (value if name == "node" else value.strip())):
        raise BadInput("row_lacks_field", field=name)
    if type(value) not in (str, int):
        raise BadInput("field_is_not_text", field=name, value=value)
    text = str(value)
    if not is_storable(text):
        raise BadInput("field_is_not_storable", field=name)
    if name != "node" and len(text) > LONGEST_NAME:
        raise BadInput("name_too_long", field=name, most=LONGEST_NAME)
    return text


def label_of(names: list[Any]) -> str:
    """Any number of classes as one label."""
    texts = [text_of(name, "label") for name in names]
    if any(sets.SEPARATOR in text for text in texts):
        raise BadInput("separator_in_class")
    label = sets.join(texts)
    if len(label.encode()) > sets.LONGEST_LABEL:
        raise BadInput("label_too_long", most=sets.LONGEST_LABEL)
    return label


def is_storable(text: str) -> bool:
    return "\0" not in text and (text.isascii() or text.encode(errors="replace").decode() == text)
