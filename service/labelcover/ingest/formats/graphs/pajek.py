"""Pajek's .net. igraph's reader stops at a blank line, and allocates whatever size a file declares."""

import re
from array import array

import numpy as np
import pyarrow as pa

from labelcover.graph.grow import spread
from labelcover.ingest.formats import weights
from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs.edgecells import Attributes
from labelcover.ingest.formats.ids import check_ids, counted
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.tables.layout import is_number
from labelcover.ingest.formats.tables.values import from_values
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_WORD = re.compile(r'"(.*?)"(?=\s|$)|(\S+)')
_SHAPES = {"ellipse", "box", "diamond", "triangle", "cross", "empty", "house", "man", "woman"}
_DRAWING = {
    "x_fact",
    "y_fact",
    "s_size",
    "ic",
    "bc",
    "bw",
    "lc",
    "la",
    "lr",
    "lphi",
    "fos",
    "font",
    "phi",
    "r",
    "q",
}
_SECTIONS = {"*network", "*vertices", "*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix"}
_PROJECT = {"*partition", "*vector", "*permutation", "*cluster", "*hierarchy"}
_MOST_ATTRIBUTES = 100


def read_pajek(content: Content, weight: str | None) -> Parsed:
    reader = _Reader(content, weight)
    lists = -1  # The *Vertices that a partition or the like has had, or -1 outside of one.
    for reader.line, text in content.lines():
        words = text.split()
        if not words or words[0].startswith(("%", "#", "/*")):
            continue
        first = words[0].lower()
        if first in _PROJECT and reader.n >= 0:  # What follows the network in a project file.
            break
        if first in _PROJECT:
            lists = 0
        elif lists >= 0 and first != "*network" and (first, lists) != ("*vertices", 1):
            lists += first == "*vertices"
        elif first[0] == "*":
            lists = -1
            reader.open_section(words)
        elif not reader.section:
            reader.title = reader.title or text.strip()
        elif reader.section == "*vertices":
            reader.add_vertex(words[0], text)
        else:
            reader.add_edges(words)
    return reader.finish()


class _Reader:
    def __init__(self, content: Content, weight: str | None) -> None:
        self.content, self.name, self.settings = content, content.name, content.settings
        self.line, self.section, self.title = 0, "", ""
        self.n = self.first_mode = -1
        self.cell = 0
        """Numbers of the current *Matrix that have been read."""
        self.ends = array("i")
        self.lines: dict[int, int] = {}
        self.columns: dict[str, dict[int, str]] = {"label": {}}
        self.weight = weight
        self.weights: dict[int, tuple[str, int]] = {}
        """The edges that have one, each with its line. The others weigh 1, as in Pajek."""
        self.relation: str | None = None
        self.attributes = Attributes()
        self.directed, self.has_matrix = array("b"), False

    def add_edge(
        self, source: int, target: int, weight: str | None = None, relation: str | None = None
    ) -> None:
        edge = len(self.directed)
        self.ends.extend((source, target))
        self.directed.append(not self.section.startswith("*edges"))
        if weight is not None and (self.weight or weight not in ("1", "1.0")):
            self.weights[edge] = weight, self.line
        if relation or self.relation:
            self.attributes.set(edge, "relation", relation or self.relation)

    @property
    def place(self) -> str:
        return f"{self.name}, line {self.line}"

    def open_section(self, words: list[str]) -> None:
        self._close_section()
        self.section = words[0].lower()
        if self.section not in _SECTIONS:
            raise BadInput("pajek_unknown_section", place=self.place, section=words[0])
        named = re.match(r':([0-9]+)\s*"?([^"]*)', " ".join(words[1:]))  # As in `*Arcs :2 "likes"`.
        self.relation = named and (named[2] or named[1])
        self.has_matrix |= self.section == "*matrix"
        if self.section == "*vertices":
            if self.n >= 0:
                raise BadInput("second_graph", place=self.place)
            sizes = [int(word) for word in words[1:3] if word.isdecimal() and len(word) < 100]
            if not sizes or sizes[0] < sizes[-1]:
                raise BadInput("pajek_no_vertex_count", place=self.place)
            self.n, self.first_mode = sizes[0], sizes[1] if len(sizes) > 1 else 0
            self.content.check_declared(self.n)

    def _matrix_shape(self) -> tuple[int, int]:
        return self.first_mode or self.n, self.n - self.first_mode

    def _close_section(self) -> None:
        rows, columns = self._matrix_shape()
        if self.section == "*matrix" and self.cell != rows * columns:
            raise BadInput(
                "pajek_matrix_cut_short", place=self.place, count=self.cell, rows=rows, columns=columns
            )
        self.cell = 0

    def vertex(self, word: str) -> int:
        if word.isdecimal() and len(word) < 20 and 0 < (number := int(word)) <= self.n:
            return number - 1
        raise BadInput("node_number_out_of_range", place=self.place, word=word, nodes=self.n)

    def add_vertex(self, number: str, text: str) -> None:
        vertex = self.vertex(number)
        if self.lines.setdefault(vertex, self.line) != self.line:
            raise BadInput("pajek_repeated_vertex", place=self.place, vertex=number)
        if (text.count('"') == 1 and re.search(r'\s"', text)) or len(text) > 100_000:
            raise BadInput("pajek_bad_vertex_line", place=self.place)
        words = [bare or inside.replace("&#34;", '"') for inside, bare in _WORD.findall(text)][1:]
        if words and words[0]:
            self.columns["label"][vertex] = words[0]
        # After the position and the shape, NetworkX writes the node's attributes as names and values.
        shape = next((place for place in range(1, min(5, len(words))) if words[place] in _SHAPES), len(words))
        for key, value in zip(words[shape + 1 :: 2], words[shape + 2 :: 2], strict=False):
            if key not in _DRAWING and (key in self.columns or len(self.columns) < _MOST_ATTRIBUTES):
                self.columns.setdefault("label (attribute)" if key == "label" else key, {})[vertex] = value

    def add_edges(self, words: list[str]) -> None:
        if self.n < 0 or self.section == "*network":
            raise BadInput("pajek_edges_before_vertices", place=self.place)
        if self.section in ("*edges", "*arcs"):
            relation = words.pop(0)[:-1] if words[0][-1] == ":" else None
            if len(words) < 2:
                raise BadInput("pajek_edge_without_end", place=self.place)
            weight = words[2] if words[2:] and (self.weight or is_number(words[2])) else None
            self.add_edge(self.vertex(words[0]), self.vertex(words[1]), weight, relation)
        elif self.section == "*matrix":
            self._add_cells(words)
        else:
            source = self.vertex(words[0].lstrip("-"))
            for word in words[1:]:
                self.add_edge(source, self.vertex(word.lstrip("-")))
        self.content.check_edges(len(self.ends) // 2)

    def _add_cells(self, words: list[str]) -> None:
        rows, columns = self._matrix_shape()
        if self.cell + len(words) > rows * columns or not all(map(is_number, set(words))):
            raise BadInput("malformed_matrix", place=self.place, rows=rows, columns=columns)
        for place, word in enumerate(words, self.cell):
            if float(word.replace(",", ".")):
                self.add_edge(place // columns, self.first_mode + place % columns, word.replace(",", "."))
        self.cell += len(words)

    def finish(self) -> Parsed:
        if self.n < 0:
            raise BadInput("not_in_format", file=self.name, sign="*Vertices", format="Pajek")
        self._close_section()
        ends = np.frombuffer(self.ends, np.int32)
        parsed = Parsed(counted(1, self.n), ends[0::2], ends[1::2], ordered=True, first_mode=self.first_mode)
        parsed.directed = None if self.has_matrix else np.frombuffer(self.directed, bool)
        self.attributes.add_to(parsed, self.name)
        if self.weight and len(ends) and not self.weights:
            raise BadInput("no_weights", file=self.name, format="pajek")
        if self.weight or self.weights:
            cells = [self.weights.get(edge, ("1", 0)) for edge in range(len(ends) // 2)]
            parsed.edge_data["weight"] = words = pa.array([word for word, _ in cells], pa.large_string())
            if self.weight:
                parsed.weights = weights.checked(
                    words, self.weight, lambda edge: f"{self.name}, line {cells[edge][1]}"
                )
        if self.title:
            parsed.warnings.append(Message("pajek_title_skipped", file=self.name, title=self.title))
        for name, values in self.columns.items():
            if values:
                parsed.data[name] = spread(from_values(list(values.values())), list(values), self.n)
        if "label" in parsed.data:
            names = parsed.data["label"].fill_null(parsed.ids)
            if len(names.unique()) == self.n:
                check_ids(names, self.settings, lambda v: f"{self.name}, line {self.lines.get(v, 1)}")
                parsed.ids, parsed.read_as["ids_from"] = names, "label"
                del parsed.data["label"]
            else:
                parsed.warnings.append(Message("names_not_unique", file=self.name, attribute="label"))
        return parsed
