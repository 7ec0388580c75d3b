"""Which format a graph file is in. Its content decides, since names are often wrong or missing."""

import re
from collections.abc import Callable

from labelcover.ingest.formats.arrays import is_npz, read_adjacency, read_edge_array
from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs.gexf import read_gexf
from labelcover.ingest.formats.graphs.gml import read_gml
from labelcover.ingest.formats.graphs.graphml import read_graphml
from labelcover.ingest.formats.graphs.jsongraph import read_json_graph
from labelcover.ingest.formats.graphs.matrixmarket import read_matrix_market
from labelcover.ingest.formats.graphs.pajek import read_pajek
from labelcover.ingest.formats.graphs.rowwise import read_adjacency_list
from labelcover.ingest.formats.graphs.ucinet import read_dl
from labelcover.ingest.formats.jsontext import JSON_START
from labelcover.ingest.formats.parsed import Parsed
from labelcover.runtime.errors import BadInput

READERS: dict[str, Callable[[Content, str | None], Parsed]] = {
    "graphml": read_graphml,
    "gexf": read_gexf,
    "gml": read_gml,
    "pajek": read_pajek,
    "mtx": read_matrix_market,
    "json": read_json_graph,
    "npy": read_edge_array,
    "npz": read_adjacency,
    "adjlist": read_adjacency_list,
    "dl": read_dl,
}
"""Each takes the name of the edges' weights, or None to ignore them."""
FORMATS = ("csv", "tsv", "edgelist", "parquet", "xlsx", *READERS)

_BINARY = {"parquet": "parquet", "zip": "xlsx", "npy": "npy"}
_COMMENTS = r"\A(?:\s++|[#%][^\r\n]*+|/\*[^\r\n]*+)*+"
_GML_PAIR = r'(?:\w++\s++(?:"[^"]*+"|[-+.\w]++)\s++|#[^\r\n]*+\s*+)'
_SIGNS = {
    "mtx": r"\A\s*+%++\s*+MatrixMarket",
    "pajek": _COMMENTS + r"\*(?:vertices|network|partition|vector|permutation|cluster|hierarchy)\s",
    "gml": _COMMENTS + _GML_PAIR + r"{0,20}?graph\s*+\[",
    "json": JSON_START,
    "dl": r"\A\s*+dl[\s,]++(?:n[rcm]?\s*+=|n\s++[0-9]++[\s,]++(?:format|labels|data)|format\s*+=)",
    "xml": r"\A\s*+<(?:\?xml|!--|!DOCTYPE|html|(?:\w+:)?(?:graphml|gexf)[\s>/])",
}
_JSON = "json", r'\A\s*+[\[{]|[\[{]\s*+["\[{]'
_EXTENSIONS = {  # Each format, and a trace that even a damaged file of it has.
    "graphml": ("graphml", r"<\w+[\s>]|/>"),
    "gexf": ("gexf", r"<\w+[\s>]|/>"),
    "json": _JSON,
    "cyjs": _JSON,
    "mtx": ("mtx", r"(?i)matrix\s*market|" + _COMMENTS + r"(?:[0-9]++[ \t]++){2}[0-9]++\s"),
    "gml": ("gml", r"\w\s*+\["),
}
_UNSUPPORTED = {  # Each format's sign, its name, and the format that its tools can write instead.
    r'\A\s*+(?:strict\s++)?(?:di)?graph\s*+(?:"[^"]*+"|\w*+)\s*+\{\s': ("DOT", "GraphML"),
    r"\A\s*+nodedef>": ("GDF", "GraphML"),
    r"\A\s*+\|.*+\s*+\|[ :]*+--": ("Markdown", "CSV"),
    r"(?m)\Ac\s[\s\S]*?^p (?:edge|sp|col) \d|\Ap (?:edge|sp|col) \d": ("DIMACS", "CSV"),
}


def detect(content: Content, given: str | None) -> str:
    if given and (given := given.lower()) not in FORMATS:
        raise BadInput("unknown_format", format=given, formats=FORMATS)
    binary = "npz" if content.kind == "zip" and is_npz(content) else _BINARY.get(content.kind)
    if given and given != binary and (binary or given in (*_BINARY.values(), "npz")):
        raise BadInput("wrong_format", format=given, file=content.name, found=binary or "text")
    return binary or given or _text_format(next(content.blocks()), content.name)


def _text_format(start: str, name: str) -> str:
    kind = next(
        (kind for kind, sign in _SIGNS.items() if re.match(sign, start[:100_000], re.IGNORECASE)), None
    )
    if kind == "xml":
        if root := re.search(r"<(?:\w+:)?(graphml|gexf)[\s>/]", start):
            return root[1]
        raise BadInput("unknown_xml", file=name)
    if kind:
        return kind
    for sign, (found, instead) in _UNSUPPORTED.items():
        if re.match(sign, start[:10_000]):
            raise BadInput("unsupported_graph_format", file=name, format=found, instead=instead)
    if re.match(r"\([^()]*, [^()]*\) \(", start[:10_000]):
        raise BadInput("tuples_as_ids", file=name)
    if start.startswith("version https://git-lfs"):
        raise BadInput("git_lfs_pointer", file=name)
    if re.search(r"(?im)^[ \t]*+\*vertices[ \t]++[0-9]", start[:10_000]):  # Below a title.
        return "pajek"
    # A damaged file of these kinds must be refused, and not read as rows of words.
    kind, trace = _EXTENSIONS.get(name.lower().removesuffix(".gz").rpartition(".")[2], ("csv", ""))
    return kind if re.search(trace, start[:1000]) else "csv"
