"""Which column of a label table holds which field of a vote."""

import re
from collections.abc import Collection, Iterable

from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.tables.parquet import index_advice
from labelcover.ingest.formats.tables.table import Table
from labelcover.ingest.formats.votes.answers import ACCEPTING, REJECTING, TRUTH, WITHHOLDING, items
from labelcover.ingest.formats.votes.label_studio import OWN_COLUMNS
from labelcover.labels.votes import VOTE_STATUSES
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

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
# Prodigy's and Argilla's names. Ours come first, and so does a column of the node table.
_OTHER_TOOLS = {
    "node": r"meta(data)?_(node_)?id",
    "label": r"accept|annotation|.+_responses",
    "annotator": r"_annotator_id|annotation_agent|.+_responses_users",
}
_VERDICT = r"answer|review|verdict|decision|(review|.+_responses)_status"
_FLAGS = {"approval": r"(is_)?(accept(ed)?|approved|correct)", "rejection": r"(is_)?(rejected|discarded)"}


def export_names(names: Iterable[str]) -> dict[str, str]:
    """The name that exports give each column of node data, such that none is read back as a vote's field."""
    exported: dict[str, str] = {}
    for name in names:
        new = name
        while key(new) in RESERVED or new in exported.values():
            new = f"data_{new}"
        exported[name] = new
    return exported


def fields_of(
    table: Table, shown: Collection[str], id_column: str | None, label_column: str | None
) -> dict[int, str]:
    """The field that each column holds, or its word on the label. Guesses add a warning."""
    given = {"node": (id_column, "id_column"), "label": (label_column, "label_column")}
    fields = {table.chosen(wanted, name): field for field, (wanted, name) in given.items() if wanted}
    for field, names in COLUMNS.items():
        if field not in fields.values() and (at := table.find(names)) is not None:
            fields.setdefault(at, field)
    at = table.find(["status"])
    if at is not None and "data_status" in map(key, shown) and _words(table, at).isdisjoint(VOTE_STATUSES):
        fields = {column: field for column, field in fields.items() if field != "status"}  # The node table's.
    ours = {*shown, *PICK_COLUMNS, "pick_reason"}

    def spare(pattern: str = ".*") -> list[int]:
        free = (at for at, name in enumerate(table.names) if at not in fields and name not in ours)
        return [at for at in free if re.fullmatch(pattern, key(table.names[at]))]

    named = len(fields)
    for field, pattern in _OTHER_TOOLS.items():
        if field not in fields.values() and len(found := spare(pattern)) == 1:
            fields[found[0]] = field
    lacking = [field for field in ("node", "label") if field not in fields.values()]
    if len(unnamed := spare("(?!text$).*")) == len(lacking):
        fields |= zip(unnamed, lacking, strict=True)
    if "node" not in fields.values() or not {"label", "status"} & {*fields.values()}:
        hint = index_advice(table.read_as)
        raise BadInput("vote_columns_unknown", file=table.name, columns=table.labels, hint=hint)
    guessed = len(fields) > named

    for at in spare(_VERDICT):
        words = _words(table, at)
        if "verdict" not in fields.values() and (words & REJECTING or words <= ACCEPTING | WITHHOLDING):
            fields[at] = "verdict"
    for flag, pattern in _FLAGS.items():
        fields |= {at: flag for at in spare(pattern)[:1] if _words(table, at) <= TRUTH.keys()}
    unused = [at for at in spare() if table.names[at]]
    taken = [f"{table.label(at)!r} as the {field}" for at, field in fields.items()]
    if table.header and unused:
        rest = [table.names[at] for at in unused]
        table.warnings.append(Message("vote_columns_left_out", file=table.name, taken=taken, columns=rest))
    elif table.header and guessed:
        table.warnings.append(Message("vote_columns_guessed", file=table.name, taken=taken))
    table.warnings += [
        Message("rejections_not_read", file=table.name, column=table.label(at))
        for at in unused[:100]
        if _words(table, at) & REJECTING
    ]
    return fields


def _words(table: Table, column: int) -> set[str]:
    cells = table.columns[column].unique()[:100].to_pylist()
    return {key(str(word)) for cell in cells if cell for word in items(cell)}
