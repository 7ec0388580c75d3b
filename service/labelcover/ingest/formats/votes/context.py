"""What helps to read a file of labels: what its project knows, and what its sender says."""

from collections.abc import Collection
from dataclasses import dataclass, field

from labelcover.graph.core import Graph
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.votes.headings import export_names
from labelcover.ingest.recipe import Recipe
from labelcover.labels.classes import ClassList


@dataclass(frozen=True, kw_only=True)
class Options:
    """The fields of the upload, as the API describes them."""

    annotator: str | None = None
    source: str = "person"
    id_column: str | None = None
    label_column: str | None = None
    annotator_column: str | None = None
    annotator_columns: str | None = None
    encoding: str | None = None
    header: bool | None = None
    delimiter: str | None = None
    sheet: str | None = None
    verbatim: bool = False
    no_label: str = ""

    @property
    def names_columns(self) -> bool:
        return bool(self.id_column or self.label_column or self.annotator_column or self.annotator_columns)


@dataclass(frozen=True)
class Context:
    graph: Graph
    recipe: Recipe = field(default_factory=Recipe)
    classes: ClassList = field(default_factory=ClassList)
    in_use: Collection[str] = ()
    """The classes that have votes already."""
    people: Collection[str] = ()
    """The annotators so far."""
    replaced: Collection[str] = ()
    """The nodes that have had another text."""

    @property
    def text_column(self) -> str | None:
        """The column of node data that people read when they label."""
        by_role = [column["name"] for column in self.recipe.columns if column["role"] == "text"]
        names = (self.recipe.text_column, *by_role, "text")
        return next((name for name in names if name in self.graph.data_columns), None)

    @property
    def shown(self) -> set[str]:
        """The keys of the headings under which a file may repeat the node data."""
        names = [*map(key, self.graph.data_columns)]
        return {*map(key, export_names(names).values()), *(f"data_{name}" for name in names)}

    def has_nodes(self, ids: Collection[str]) -> bool:
        return bool(ids) and bool((self.graph.find(list(ids)) >= 0).all())
