"""UCINET's DL, for one network of one mode: an edge list, a node list or a full matrix."""

import re
from collections.abc import Iterator

from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs.collector import Collector
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.tables.layout import is_number
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_WORD = re.compile(r'"([^"]*)"|([^\s,]+)')
_LAYOUTS = {"edgelist1": "el1", "nodelist1": "nl1", "fullmatrix": "fm"}
_HEAD = re.compile(
    r"dl|n\s*=?\s*(?P<n>[0-9]{1,18})|nm\s*=\s*1\b|format\s*=?\s*(?P<layout>\w+)|diagonal\s*=?\s*present"
    r"|(?P<embedded>(?:labels\s*)?embedded):?|labels\s*:(?P<labels>.*?)(?=^\s*(?:labels\s+embedded|format\b)|\Z)"
    r"|(?P<other>[^\s,]+)",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)


def read_dl(content: Content, weight: str | None) -> Parsed:
    lines = content.lines()
    head = _head(content, lines)
    layout = head.get("layout", "fm").lower()
    layout = _LAYOUTS.get(layout, layout)
    if "other" in head or "n" not in head or layout not in _LAYOUTS.values():
        word = head.get("other", layout)
        raise BadInput("dl_unsupported_head", file=content.name, word=word, layouts=list(_LAYOUTS))
    n, embedded, graph = int(head["n"]), "embedded" in head, Collector(content, weight)
    if weight and layout == "nl1":
        raise BadInput("no_weights", file=content.name, format="dl nodelist1")
    graph.edge_defaults[weight or "weight"] = 1
    content.check_declared(n)
    names = _words(head.get("labels", "")) or ([] if embedded else [str(v + 1) for v in range(n)])
    for name in names:
        graph.node(name, 1)

    def node(word: str, line: int) -> str:
        if embedded:
            return word
        if not (word.isdecimal() and len(word) < 19 and 0 < int(word) <= min(n, len(names))):
            raise BadInput("node_number_out_of_range", place=graph.place(line), word=word, nodes=n)
        return names[int(word) - 1]

    rows = ((line, words) for line, text in lines if (words := _words(text)))
    if layout == "fm":
        _add_matrix(graph, ((line, word) for line, words in rows for word in words), n, names, embedded)
    for line, words in rows:
        source = node(words[0], line)
        graph.mention(source, line)
        for word in words[1 : 2 if layout == "el1" else None]:
            graph.edge(source, node(word, line), line)
            if layout == "el1" and words[2:]:
                graph.edge_attribute(weight or "weight", words[2])
    if len(graph.numbers) != n:
        graph.warnings.append(
            Message("dl_node_count_differs", file=content.name, declared=n, named=len(graph.numbers))
        )
    return graph.finish()


def _head(content: Content, lines: Iterator[tuple[int, str]]) -> dict[str, str]:
    above = []
    for _, text in lines:
        before, *after = re.split(r"\bdata\s*:\s*$", text, flags=re.IGNORECASE)
        above.append(before)
        if after:
            found = (match for match in _HEAD.finditer("\n".join(above)) if match.lastgroup)
            return {str(match.lastgroup): match[str(match.lastgroup)] for match in reversed(list(found))}
    raise BadInput("dl_no_data_line", file=content.name)


def _words(text: str) -> list[str]:
    return [bare or inside for inside, bare in _WORD.findall(text)]


def _add_matrix(
    graph: Collector, cells: Iterator[tuple[int, str]], n: int, names: list[str], embedded: bool
) -> None:
    def cell() -> tuple[int, str]:
        if found := next(cells, None):
            return found
        raise BadInput("dl_matrix_cut_short", file=graph.name, nodes=n)

    columns = [cell()[1] for _ in range(n)] if embedded else names
    if len(columns) != n:
        raise BadInput("dl_label_count_differs", file=graph.name, count=len(columns), nodes=n)
    for row in columns:
        source = cell()[1] if embedded else row
        for target in columns:
            line, word = cell()
            if not is_number(word):
                raise BadInput("malformed_matrix", place=graph.place(line), rows=n, columns=n)
            graph.mention(target, line)
            if float(word.replace(",", ".")):
                graph.edge(source, target, line)
                if graph.weight or word != "1":
                    graph.edge_attribute(graph.weight or "weight", word.replace(",", "."))
    if extra := next(cells, None):
        raise BadInput("malformed_matrix", place=graph.place(extra[0]), rows=n, columns=n)
