"""Which column of a label table holds which field of a vote."""

import re
from dataclasses import dataclass, field

from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.tables.parquet import index_advice
from labelcover.ingest.formats.tables.table import Table
from labelcover.ingest.formats.votes import crowd, identity
from labelcover.ingest.formats.votes.answers import ACCEPTING, REJECTING, TRUTH, WITHHOLDING
from labelcover.ingest.formats.votes.cells import items
from labelcover.ingest.formats.votes.context import Context, Options
from labelcover.ingest.formats.votes.headings import COLUMNS, FLAGS, PICK_COLUMNS
from labelcover.labels.votes import SOURCES, VOTE_STATUSES
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

# Prodigy's, Argilla's and Mechanical Turk's names. Ours come first, and so does a column of the node table.
_OTHER_TOOLS = {
    "node": r"(meta(data)?|input)_(node_)?id",
    "label": r"accept|annotation|.+_responses|answer_.+",
    "annotator": r"_annotator_id|annotation_agent|.+_responses_users",
}
_NOTES = r"(text|notes?|comments?|remarks?|.*_(notes?|comments?))"
_VERDICT = r"answer|review|verdict|decision|(review|assignment_?|.+_responses)_?status"


@dataclass
class Columns:
    table: Table
    context: Context
    options: Options
    fields: dict[int, str] = field(default_factory=dict)
    """The field that each column holds, or its word on the label."""
    people: list[int] = field(default_factory=list)
    """Those that each have one person's labels."""
    shared: identity.Shared | None = None
    by_text: bool = False
    """Whether the nodes are found by the `shared` column, as there are no ids."""

    def __post_init__(self) -> None:
        """Settle the columns, or refuse the table. A guess adds a warning to the table's."""
        self._shown = self.context.shown
        self._name_fields()
        named = len(self.fields)
        self._guess_by_heading()
        free = {at: (name, self.sample(at)) for at, name in enumerate(self.table.names) if self._is_free(at)}
        self.shared = identity.shared_column(self.context, free)
        self._find_nodes()
        self._find_labels()
        if not (self.by_text or self.has("node")) or not (self.people or self.has("label", "status")):
            sheets = (f" {one}" for one in self.table.warnings if one.code == "sheet_guessed")
            hint = next(sheets, index_advice(self.table.read_as))
            raise BadInput("vote_columns_unknown", file=self.table.name, columns=self.table.labels, hint=hint)
        is_guessed = len(self.fields) > named or (self.people and not self.options.annotator_columns)
        self._find_verdicts()
        self._tell(bool(is_guessed))

    def has(self, *names: str) -> bool:
        return any(name in names for name in self.fields.values())

    def of(self, name: str) -> int:
        return next(at for at, one in self.fields.items() if one == name)

    def sample(self, at: int) -> list[str]:
        return self.table.columns[at][: identity.SAMPLE].to_pylist()

    def _is_free(self, at: int) -> bool:
        return at not in self.fields and at not in self.people

    def _spare(self, pattern: str = ".*") -> list[int]:
        """List the columns that mean nothing so far, and that no download of ours would have."""
        return [
            at
            for at, name in enumerate(self.table.names)
            if self._is_free(at) and not (self.shared and self.shared.at == at)
            if key(name) not in self._shown and key(name) not in (*PICK_COLUMNS, "pick_reason")
            if re.fullmatch(pattern, key(name))
        ]

    def _words(self, at: int) -> set[str]:
        cells = self.table.columns[at].unique()[:100].to_pylist()
        return {key(str(word)) for cell in cells if cell for word in items(cell)}

    def _take(self, name: str, found: list[int]) -> None:
        if len(found) == 1 and not self.has(name):
            self.fields[found[0]] = name

    def _name_fields(self) -> None:
        table, options = self.table, self.options
        self.by_text = key(options.id_column or "") == "none" and table.find(["none"]) is None
        given = {
            "node": ("id_column", None if self.by_text else options.id_column),
            "label": ("label_column", options.label_column),
            "annotator": ("annotator_column", options.annotator_column),
        }
        for name, (option, wanted) in given.items():
            if wanted and self.fields.setdefault(table.chosen(wanted, option), name) != name:
                raise BadInput("column_named_twice", field=option, column=wanted)
        if listed := options.annotator_columns:
            names = [listed] if listed in table.names else map(str.strip, listed.split(","))
            self.people = [*dict.fromkeys(table.chosen(name, "annotator_columns") for name in names)]
            if self.has("label", "annotator") or not self.fields.keys().isdisjoint(self.people):
                raise BadInput("column_named_twice", field="annotator_columns", column=listed)

        for name, headings in (COLUMNS | {"node": self._id_headings()}).items():
            at = table.find(headings)
            if at is not None and self._is_free(at) and not (self.people and name in ("label", "annotator")):
                self._take(name, [at])
        is_own_status = self.has("status") and "data_status" in self._shown
        if is_own_status and self._words(self.of("status")).isdisjoint(VOTE_STATUSES):
            del self.fields[self.of("status")]

    def _id_headings(self) -> tuple[str, ...]:
        """The project's own name for its ids is one. Where it has none, its data's names are not."""
        recipe, (*ours, plain, name) = self.context.recipe, COLUMNS["node"]
        if self.by_text:
            return ()
        if self.table.find(["gain"]) is not None and self.table.find(["covered"]) is not None:
            return (plain, *ours, name)
        data = {*map(key, self.context.graph.data_columns)} if recipe.numbered else set()
        data -= {key(heading)[5:] for heading in self.table.names if key(heading).startswith("data_")}
        headings = (*ours, *filter(None, [recipe.id_column]), plain, name)
        return tuple(heading for heading in headings if heading not in data)

    def _guess_by_heading(self) -> None:
        for name, pattern in _OTHER_TOOLS.items():
            if not (self.by_text if name == "node" else self.people):
                self._take(name, self._spare(pattern))
        # In a graph of users, a column `user` has the nodes.
        workers = [
            at
            for at in self._spare(crowd.WORKER_HEADING)
            if self.has("node") or re.search(crowd.WORKER, key(self.table.names[at])) or not self._has_ids(at)
        ]
        self._take("annotator", [] if self.people else workers[:1])
        self._take("vote_source", [at for at in self._spare("source") if self._words(at) & {*SOURCES}])
        if self.options.source == "model" or self.has("vote_source"):
            self._take("vote_confidence", self._spare("confidence"))

    def _has_ids(self, at: int) -> bool:
        return self.context.has_nodes(self.sample(at))

    def _find_nodes(self) -> None:
        """Under a heading that says nothing, ids count only where the texts bear them out, if any do."""
        shared, graph = self.shared, self.context.graph
        if self.has("node"):
            return
        spare = self._spare(f"(?!{_NOTES}$).*")
        if not (shared or self.by_text):
            with_ids = [at for at in spare[:20] if self.table.names[at] and self._has_ids(at)]
            if len(spare) == 2 - bool(self.people or self.has("label")):
                self._take("node", spare[:1])
            elif with_ids == [0]:
                self._take("node", with_ids)
        elif shared and not self.by_text:
            named = [at for at in spare[:20] if self.table.names[at] and self._has_ids(at)]
            cells = self.table.columns[shared.at].to_pylist()
            for at in named if self.has("label") or len(spare) > 1 else ():
                if identity.agree(graph, shared.name, self.table.columns[at].to_pylist(), cells):
                    self._take("node", [at])
        self.by_text = shared is not None and not self.has("node")

    def _find_labels(self) -> None:
        if self.people or self.has("label"):
            return
        spare = [
            at for at in self._spare(f"(?!{_NOTES}$).*") if self.table.names[at] or not self.table.header
        ]
        if self.table.header and not self.has("annotator"):
            is_picks = self.table.find(["gain"]) is not None  # They repeat the node data, which is no vote.
            own = [at for at, name in enumerate(self.table.names) if crowd.names_a_person(name)]
            self.people = crowd.people(self.table, spare if is_picks else sorted({*spare, *own}))
        if not self.people:
            self._take("label", spare)

    def _find_verdicts(self) -> None:
        for at in self._spare(_VERDICT):
            if (words := self._words(at)) & REJECTING or words <= ACCEPTING | WITHHOLDING:
                self._take("verdict", [at])
        for flag, pattern in FLAGS.items():
            self._take(flag, [at for at in self._spare(pattern)[:1] if self._words(at) <= TRUTH.keys()])
        classes = self._words(self.of("label")) if self.has("label") else set()
        for at in self._spare()[:100]:
            if self._words(at) & REJECTING - classes:
                raise BadInput("rejections_not_read", file=self.table.name, column=self.table.label(at))

    def _tell(self, is_guessed: bool) -> None:
        table = self.table
        taken = [f"{table.label(at)!r} as the {name}" for at, name in self.fields.items()]
        taken += [f"{table.label(at)!r} as one person's labels" for at in self.people]
        unused = [table.names[at] for at in self._spare() if table.names[at]]
        if table.header and unused:
            table.warnings.append(
                Message("vote_columns_left_out", file=table.name, taken=taken, columns=unused)
            )
        elif table.header and is_guessed:
            table.warnings.append(Message("vote_columns_guessed", file=table.name, taken=taken))
