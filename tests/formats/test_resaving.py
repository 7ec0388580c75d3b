"""Every ordinary way of saving the same three tables gives the same graph."""

import csv
import gzip
import io
import itertools
import random

from openpyxl import Workbook

EDGES = [
    ["source", "target", "weight"],
    ["007", "Möllner", 0.5],
    ["7", "Vell, Ansa", 1.25],
    ["NA", "007", 2.5],
]
NODES = [
    ["id", "text"],
    ["NA", 'Say "hi"; twice'],
    ["7", "Café"],
    ["007", "a, b"],
    ["Vell, Ansa", "two\nlines"],
]
NODES += [["Möllner", "=x"]]
FEATURES = [["id", "a", "b"], *([row[0], place + 0.5, -place / 4] for place, row in enumerate(NODES[:0:-1]))]

WAYS = {
    "encoding": ["utf-8", "utf-8-sig", "utf-16", "cp1252"],
    "end": ["\n", "\r\n", "\r"],
    "separator": [",", ";", "\t", "|", ", "],
    "decimal": [".", ","],
    "quoting": [csv.QUOTE_MINIMAL, csv.QUOTE_ALL],
    "case": [str.lower, str.upper, str.title],
    "above": [[], [["Export of March"], []], [["Made by", "Ansa"], ["Rows", "5"], []], [["# a comment"]]],
    "pad": ["", "blank rows", "trailing separator", "no final line end"],
    "packing": [bytes, gzip.compress],
}


def resave(table, encoding, end, separator, decimal, quoting, case, above, pad, packing):
    def line(row):
        cells = [str(cell).replace(".", decimal) if isinstance(cell, float) else cell for cell in row]
        return separator.join(map(written, cells)) + (separator if pad == "trailing separator" else "")

    def written(cell):
        text = io.StringIO()
        csv.writer(
            text, delimiter=separator[0], quoting=csv.QUOTE_MINIMAL if cell[0] == "#" else quoting
        ).writerow([cell])
        return text.getvalue().removesuffix("\r\n")

    lines = list(map(line, [*above, list(map(case, table[0])), *table[1:]]))
    if pad == "blank rows":
        lines[-1:] = ["", "  ", lines[-1], separator * 2, ""]
    return packing((end.join(lines) + end * (pad != "no final line end")).encode(encoding))


def outcome(reading, edges, data):
    texts = {node: list(row.values()) for node, row in data(reading).items()}
    return edges(reading), texts, reading.graph.features.tolist()


def expected():
    features = {row[0]: row[1:] for row in FEATURES[1:]}
    order = ["7", "NA", "007", "Möllner", "Vell, Ansa"]
    edges = {tuple(sorted(row[:2])) for row in EDGES[1:]}
    return edges, {row[0]: row[1:] for row in NODES[1:]}, [features[node] for node in order]


def test_text_resavings(read, edges, data):
    ways = random.Random(0).sample(list(itertools.product(*WAYS.values())), 120)
    for way in ways:
        reading = read(*(resave(table, *way) for table in (EDGES, NODES, FEATURES)))
        assert outcome(reading, edges, data) == expected(), way


def test_workbooks(read, edges, data):
    def workbook(table):
        book = Workbook()
        for row in [["Export of March"], [], *table]:
            book.active.append(row)
        for row in book.active.iter_rows():
            for cell in row:
                cell.data_type = "s" if cell.data_type == "f" else cell.data_type
        return book.save

    assert outcome(read(*map(workbook, (EDGES, NODES, FEATURES))), edges, data) == expected()
