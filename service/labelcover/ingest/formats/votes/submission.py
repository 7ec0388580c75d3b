"""A submission: votes as they were read, before they are checked against a graph and stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from labelcover.labels import sets
from labelcover.labels.votes import LONGEST_NAME, Vote
from labelcover.messages import brief, code_of
from labelcover.runtime.errors import BadInput, BadRow, BadRows

MOST_REJECTED = 1000
"""Bad rows past this many are only counted."""


@dataclass
class Submission:
    votes: list[Vote] = field(default_factory=list)
    rejected: list[BadRow] = field(default_factory=list)
    bad_rows: int = 0
    warnings: list[str] = field(default_factory=list)
    whole_tasks: set[int] = field(default_factory=set)
    """Label Studio tasks for which `votes` holds every annotation that they had at the time `as_of`."""
    as_of: float = 0.0
    projects: set[int] = field(default_factory=set)
    """Those that `whole_tasks` belong to."""
    overruled: int = 0
    """Annotations that a reviewer rejected."""
    hint: str = ""
    """What may be wrong with the whole file, where some of its ids are unknown."""
    is_our_export: bool = False
    """Whether `holdout` may tell of the node, as an audit holds it out, and not of the vote."""
    multi_label: bool = False
    """Whether it was read for a graph whose nodes may have several classes."""
    by_invitation: bool = False

    @contextmanager
    def row(self, place: str) -> Iterator[None]:
        """Note a bad row and go on, so that one answer can name them all."""
        try:
            yield
        except BadInput as error:
            self.reject(place, error.message)

    def reject(self, place: str, reason: str) -> None:
        self.bad_rows += 1
        if self.bad_rows <= MOST_REJECTED:
            self.rejected.append({"place": place, "reason": reason, **code_of(reason)})

    def refuse_bad_rows(self, remedy: str) -> None:
        if self.bad_rows:
            named = " ".join(f"{row['place']}: {row['reason']}" for row in self.rejected[:20])
            more = f" In all, {self.bad_rows:,} rows are bad; see `rejected`." if self.bad_rows > 20 else ""
            hint = f" {self.hint}" if self.hint else ""
            refusal = BadRows(f"{named}{more}{hint} Nothing was stored. {remedy}")
            refusal.rows = self.rejected
            raise refusal


def text_of(value: Any, name: str) -> str:
    """A node, a label or an annotator. An integer stands for its decimal text."""
    if value is None or (isinstance(value, str) and not (value if name == "node" else value.strip())):
        raise BadInput(f"it has no `{name}`.")
    if type(value) not in (str, int):
        raise BadInput(f"`{name}` is {brief(value)}, not text or a whole number. Put it in quotes.")
    text = str(value)
    if not is_storable(text):
        raise BadInput(f"`{name}` holds a NUL character or half of a surrogate pair.")
    if name != "node" and len(text) > LONGEST_NAME:
        raise BadInput(f"`{name}` is longer than {LONGEST_NAME} characters.")
    return text


def label_of(names: list[Any]) -> str:
    """Any number of classes as one label."""
    texts = [text_of(name, "label") for name in names]
    if any(sets.SEPARATOR in text for text in texts):
        raise BadInput("a class has the control character U+001F in its name.")
    if len((label := sets.join(texts)).encode()) > sets.LONGEST_LABEL:
        raise BadInput(f"the names of its classes have more than {sets.LONGEST_LABEL:,} bytes in all.")
    return label


def is_storable(text: str) -> bool:
    return "\0" not in text and (text.isascii() or text.encode(errors="replace").decode() == text)
