"""The names that mean something in a file of votes."""

from collections.abc import Iterable

from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.votes.label_studio import OWN_COLUMNS

PICK_COLUMNS = ("rank", "id", "gain", "covered")
"""What our CSV of picks starts with. Filled in, it comes back as votes."""
COLUMNS = {
    "node": ("node_id", "node", "id", "name"),
    "label": ("label", "class", "labels", "category"),
    "annotator": ("annotator", "labeller", "labeler", "rater"),
    "holdout": ("holdout", "held_out", "hold_out", "is_holdout"),
    "status": ("status",),
    "vote_final": ("vote_final",),
    "vote_source": ("vote_source",),
    "vote_confidence": ("vote_confidence",),
    "vote_outdated": ("vote_outdated",),
    "vote_version": ("vote_version",),
}
RESERVED = OWN_COLUMNS.union(PICK_COLUMNS, *COLUMNS.values()) - {"name"}
"""Column names that mean something in a file of votes."""
EXPORT_COLUMNS = (
    "node",
    "label",
    "annotator",
    "status",
    "holdout",
    *(name for name in COLUMNS if name.startswith("vote_")),
)
"""Those of our CSV of votes."""
FLAGS = {"approval": r"(is_)?(accept(ed)?|approved|correct)", "rejection": r"(is_)?(rejected|discarded)"}
"""The headings of columns that say by true or false whether a row's label stands."""


def export_names(names: Iterable[str]) -> dict[str, str]:
    """The name that exports give each column of node data, such that none is read back as a vote's field."""
    exported: dict[str, str] = {}
    for name in names:
        new = name
        while key(new) in RESERVED or new in exported.values():
            new = f"data_{new}"
        exported[name] = new
    return exported
