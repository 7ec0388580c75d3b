"""Gathering nodes, their attributes and edges from a file that lists them one by one."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from labelcover.graph.grow import spread
from labelcover.ingest.formats import weights
from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs.edgecells import Attributes
from labelcover.ingest.formats.ids import check_ids
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.tables.values import from_values
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_MOST_ATTRIBUTES = 1000


class Collector:
    def __init__(self, content: Content, weight: str | None, unit: str = "line") -> None:
        self.content, self.name, self.settings, self.unit = content, content.name, content.settings, unit
        self.numbers: dict[str, int] = {}
        self.places = array("q")
        """Where each node is first named."""
        self.declared: dict[int, None] = {}
        self.ends = array("i")
        self.attributes: dict[str, dict[int, Any]] = {}
        self.warnings: list[Message] = []
        self.weight = weight
        """The attribute of edges that has their weights. `edge_places` is kept only with it."""
        self.edge_places = array("q")
        self.edge_attributes = Attributes(weight)
        self.edge_defaults: dict[str, Any] = {}
        self.directed: bool | None = None
        """What the file says of its edges."""
        self.exceptions: dict[int, bool] = {}
        """What some edges say of themselves."""

    def place(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"

    def node(self, name: str | None, place: int) -> int:
        if name is None:
            raise BadInput("node_without_id", place=self.place(place), key="id")
        number = self.mention(name, place)
        if number in self.declared:
            raise BadInput("node_declared_twice", place=self.place(place), id=name)
        self.declared[number] = None
        return number

    def edge(self, source: str | None, target: str | None, place: int) -> None:
        if source is None or target is None:
            raise BadInput("edge_without_end", place=self.place(place))
        self.ends.append(self.mention(source, place))
        self.ends.append(self.mention(target, place))
        if self.weight:
            self.edge_places.append(place)
        self.content.check_edges(len(self.ends) // 2)

    def edge_attribute(self, name: str, value: Any) -> None:
        """Of the last edge."""
        if self.ends:
            self.edge_attributes.set(len(self.ends) // 2 - 1, name, value)

    def edge_direction(self, directed: bool) -> None:
        """Of the last edge."""
        if directed != self.directed:
            self.exceptions[len(self.ends) // 2 - 1] = directed

    def _checked_weights(self, column: str) -> np.ndarray:
        found, places = self.edge_attributes, self.edge_places
        values = found.of(next(filter(found.is_weight, found.values), column), len(places))
        if values and all(value is None for value in values):
            if names := [name for name in found.values if not found.is_weight(name)]:
                raise BadInput("no_such_edge_attribute", column=column, file=self.name, attributes=names)
            raise BadInput("no_edge_attributes", column=column, file=self.name)
        default = next((value for name, value in self.edge_defaults.items() if found.is_weight(name)), None)
        return weights.of_values(values, column, lambda at: self.place(places[at]), default)

    def attribute(self, node: int, name: str, value: Any) -> None:
        if name not in self.attributes:
            if len(self.attributes) == _MOST_ATTRIBUTES:  # Each becomes a column with a cell for every node.
                raise BadInput("too_many_attributes", file=self.name, most=_MOST_ATTRIBUTES)
            self.attributes[name] = {}
        self.attributes[name][node] = value

    def default(self, name: str, value: Any) -> None:
        """Give an attribute to each declared node that lacks it."""
        for node in self.declared.keys() - self.attributes.get(name, {}).keys():
            self.attribute(node, name, value)

    def mention(self, name: str, place: int) -> int:
        """Give a node's number. A new name gets the next one, whether or not the file declares it."""
        number = self.numbers.get(name)
        if number is None:
            number = self.numbers[name] = len(self.numbers)
            self.places.append(place)
            if number >= self.settings.max_nodes or len(name) > self.settings.max_id_length:
                self.settings.check("max_nodes", number + 1, f"The number of nodes in {self.name}, so far,")
                self.settings.check("max_id_length", len(name), f"{self.place(place)}: the length of an id")
        return number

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
                Message("rounded_ids", file=self.name, attribute=attribute, example=large[0])
            )

    def finish(self, names_from: Sequence[str] = ()) -> Parsed:
        """The first of the attributes `names_from` that tells all nodes apart replaces their ids."""
        n, ids = len(self.numbers), list(self.numbers)
        read_as = {}
        if self.declared and (stray := self.undeclared()):
            place, count = self.place(stray[1]), n - len(self.declared)
            self.warnings.append(Message("undeclared_nodes_added", place=place, id=stray[0], count=count))
        present = [name for wanted in names_from for name in self.attributes if name.lower() == wanted]
        for attribute in present:
            names = [_name(self.attributes[attribute].get(node)) for node in range(n)]
            if all(names) and len(set(names)) == n:
                ids, read_as["ids_from"] = names, attribute
                self._note_rounding(attribute, self.attributes.pop(attribute).values())
                break
        if present and not read_as:
            self.warnings.append(Message("names_not_unique", file=self.name, attribute=present[0]))

        # The declared nodes come first and in their order, which the rows of a feature array follow.
        order = [*self.declared, *(node for node in range(n) if node not in self.declared)]
        position = np.empty(n, np.int32)
        position[order] = np.arange(n)
        ends = position[np.frombuffer(self.ends, np.int32)]
        found = pa.array([ids[node] for node in order], pa.large_string())
        check_ids(found, self.settings, lambda at: self.place(self.places[order[at]]))
        data = {}
        for name, values in self.attributes.items():
            if any(value != ids[node] for node, value in values.items()):  # Tools repeat the id as a label.
                column = spread(from_values(list(values.values())), position[list(values)], n)
                data[name.encode(errors="replace").decode()] = column
        parsed = Parsed(found, ends[0::2], ends[1::2], data, len(self.declared) == n, read_as, self.warnings)
        parsed.weights = self._checked_weights(self.weight) if self.weight else None
        for name, value in self.edge_defaults.items():
            self.edge_attributes.default(name, value, len(parsed.sources))
        self.edge_attributes.add_to(parsed, self.name)
        parsed.directed = self.directed
        if self.exceptions:
            parsed.directed = np.full(len(parsed.sources), bool(self.directed))
            parsed.directed[list(self.exceptions)] = list(self.exceptions.values())
        return parsed


def _name(value: Any) -> str:
    if type(value) is float and value.is_integer() and abs(value) <= 2**53:
        value = int(value)
    return str(value) if type(value) in (str, int, float) else ""
