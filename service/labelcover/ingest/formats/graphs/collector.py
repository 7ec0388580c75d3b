"""Gathering nodes, their attributes and edges from a file that lists them one by one."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from labelcover.graph.grow import spread
from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs import weights
from labelcover.ingest.formats.ids import check_ids
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.tables.values import from_values
from labelcover.messages import quoted
from labelcover.runtime.errors import BadInput

_MOST_ATTRIBUTES = 1000


class Collector:
    def __init__(self, content: Content, weight: str | None, unit: str = "line") -> None:
        self.name, self.settings, self.unit = content.name, content.settings, unit
        self.numbers: dict[str, int] = {}
        self.places = array("q")
        """Where each node is first named."""
        self.declared: dict[int, None] = {}
        self.ends = array("i")
        self.attributes: dict[str, dict[int, Any]] = {}
        self.warnings: list[str] = []
        self.weight = weight
        """The attribute of edges that is wanted. `weights` and `edge_places` are kept only with it."""
        self.weights: list[Any] = []
        self.edge_places = array("q")
        self.default_weight: Any = None
        self.edge_attributes: dict[str, None] = {}

    def refuse(self, place: int, problem: str) -> BadInput:
        return BadInput(f"{self.name}, {self.unit} {place}: {problem}")

    def node(self, name: str | None, place: int) -> int:
        if name is None:
            raise self.refuse(place, "a node has no `id`. Give each node one.")
        number = self._number(name, place)
        if number in self.declared:
            raise self.refuse(place, f"two nodes have the id {quoted([name])}. Give each node its own.")
        self.declared[number] = None
        return number

    def edge(self, source: str | None, target: str | None, place: int) -> None:
        if source is None or target is None:
            raise self.refuse(place, "an edge lacks its `source` or its `target`. Give each edge both.")
        self.ends.append(self._number(source, place))
        self.ends.append(self._number(target, place))
        if self.weight:
            self.weights.append(None)
            self.edge_places.append(place)
        if len(self.ends) > 2 * self.settings.max_edges:
            self.settings.check(
                "max_edges", len(self.ends) // 2, f"The number of edges in {self.name}, so far,"
            )

    def is_weight(self, name: str) -> bool:
        return self.weight is not None and name.lower() == self.weight.lower()

    def edge_attribute(self, name: str, value: Any) -> None:
        """Of the last edge."""
        if self.weights and self.is_weight(name):
            self.weights[-1] = value
        elif self.weights and len(self.edge_attributes) < 20:
            self.edge_attributes[name] = None

    def _checked_weights(self, column: str) -> np.ndarray:
        if self.weights and all(value is None for value in self.weights):
            has = quoted(list(self.edge_attributes), 20) or "no attributes"
            raise BadInput(f"`weight_column` is {quoted([column])}, but the edges of {self.name} have {has}.")

        def place(edge: int) -> str:
            return f"{self.name}, {self.unit} {self.edge_places[edge]}"

        return weights.of_values(self.weights, column, place, self.default_weight)

    def mention(self, name: str, place: int) -> None:
        """Keep a node that may have no edges, in a format that does not declare its nodes."""
        self._number(name, place)

    def attribute(self, node: int, name: str, value: Any) -> None:
        if name not in self.attributes:
            if len(self.attributes) == _MOST_ATTRIBUTES:  # Each becomes a column with a cell for every node.
                raise BadInput(
                    f"The nodes of {self.name} have more than {_MOST_ATTRIBUTES:,} different attributes. "
                    "Keep those that annotators need, and send numbers as `features`."
                )
            self.attributes[name] = {}
        self.attributes[name][node] = value

    def _number(self, name: str, place: int) -> int:
        number = self.numbers.get(name)
        if number is None:
            number = self.numbers[name] = len(self.numbers)
            self.places.append(place)
            if number >= self.settings.max_nodes or len(name) > self.settings.max_id_length:
                self.settings.check("max_nodes", number + 1, f"The number of nodes in {self.name}, so far,")
                self.settings.check("max_id_length", len(name), f"{self._place(number)}: the length of an id")
        return number

    def _place(self, node: int) -> str:
        return f"{self.name}, {self.unit} {self.places[node]}"

    def undeclared(self) -> tuple[str, int] | None:
        """The first node that only edges name, and where."""
        if len(self.declared) == len(self.numbers):
            return None
        return next((name, self.places[v]) for name, v in self.numbers.items() if v not in self.declared)

    def _note_rounding(self, attribute: str, values: Iterable[Any]) -> None:
        """Some tools write a numeric name with six digits, as 1.23457e+06."""
        large = [value for value in values if type(value) is float and abs(value) > 1e6]
        if large and all(float(f"{value:.6g}") == value for value in large):
            self.warnings.append(
                f"{self.name}: the ids come from {attribute!r}, whose numbers look rounded to six digits, as "
                f"{large[0]:.6g}. If they are damaged, make that attribute text and export the graph again."
            )

    def finish(self, names_from: Sequence[str] = ()) -> Parsed:
        """The first of the attributes `names_from` that tells all nodes apart replaces their ids."""
        n, ids = len(self.numbers), list(self.numbers)
        read_as = {}
        if self.declared and (stray := self.undeclared()):
            self.warnings.append(
                f"{self.name}, {self.unit} {stray[1]}: an edge names {quoted([stray[0]])}, which is not "
                f"among the nodes. It was added, as were all {n - len(self.declared):,} such."
            )
        present = [name for wanted in names_from for name in self.attributes if name.lower() == wanted]
        for attribute in present:
            names = [_name(self.attributes[attribute].get(node)) for node in range(n)]
            if all(names) and len(set(names)) == n:
                ids, read_as["ids_from"] = names, attribute
                self._note_rounding(attribute, self.attributes.pop(attribute).values())
                break
        if present and not read_as:
            self.warnings.append(
                f"{self.name}: some nodes lack {present[0]!r} or share it, so the file's own ids were kept."
            )

        # The declared nodes come first and in their order, which the rows of a feature array follow.
        order = [*self.declared, *(node for node in range(n) if node not in self.declared)]
        position = np.empty(n, np.int32)
        position[order] = np.arange(n)
        ends = position[np.frombuffer(self.ends, np.int32)]
        found = pa.array([ids[node] for node in order], pa.large_string())
        check_ids(found, self.settings, lambda at: self._place(order[at]))
        data = {}
        for name, values in self.attributes.items():
            if any(value != ids[node] for node, value in values.items()):  # Tools repeat the id as a label.
                column = spread(from_values(list(values.values())), position[list(values)], n)
                data[name.encode(errors="replace").decode()] = column
        parsed = Parsed(found, ends[0::2], ends[1::2], data, len(self.declared) == n, read_as, self.warnings)
        parsed.weights = self._checked_weights(self.weight) if self.weight else None
        return parsed


def _name(value: Any) -> str:
    if type(value) is float and value.is_integer() and abs(value) <= 2**53:
        value = int(value)
    return str(value) if type(value) in (str, int, float) else ""
