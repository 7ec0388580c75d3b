"""Delimited and space-separated text: its comments and its separator."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from labelcover.ingest.formats.content import BLOCK, Content
from labelcover.ingest.formats.tables.cells import CR, LF, SPACE, Rows, split, split_blocks
from labelcover.ingest.formats.tables.export import unescaped
from labelcover.ingest.formats.tables.layout import HEAD, is_number, lone_heading, recognised, usual
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_SEPARATORS = "\t;|, "  # In a tie the earlier wins: commas and spaces are the likelier to be inside cells.
_MOST_COMMENTS = 1_000_000
NO_SEPARATOR = "\n"
"""That of a single column, in which each line is one cell."""
_UNPAIRED_QUOTE = re.compile(r'"(?<![^\t\r\n]")(?:[^"\t\r\n]++|"")*+(?!")')
"""A quote that starts a cell, and has no partner before the next tab or line end."""
_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_PREAMBLE = re.compile(r'[ \t]*([#%][^\r\n]*|"?sep=[^\r\n]"?[,;\t ]*|)(?:\r\n|\r|\n|\Z)', re.IGNORECASE)


@dataclass(frozen=True)
class Delimited:
    rows: Iterator[Rows]
    separator: str
    quoted: bool
    """Whether the first row starts with a quote."""
    warnings: list[Message]


def read_delimited(content: Content, known: Collection[str], delimiter: str | None, pairs: bool) -> Delimited:
    """`pairs` says that the table has two columns at least, so that spaces are likely to part them."""
    if pairs:
        _refuse_too_many_lines(content)
    blocks = content.blocks()
    headings = () if pairs else ("#,", "#;")  # Spreadsheets put `#` above their row numbers.
    text, line, comment, comment_line, declared = "", 1, "", 0, None
    for block in blocks:
        text, at = text + block, 0
        while (above := _PREAMBLE.match(text, at)) and above.end() < len(text):
            if above[1].startswith(headings) and above[1][2:].strip(",; "):
                break
            if above[1][:1] in ("#", "%"):
                comment, comment_line = above[1], line
            elif above[1]:
                declared = above[1].partition("=")[2][0]
            at, line = above.end(), line + 1
            if line > _MOST_COMMENTS:
                raise BadInput("too_many_comments", file=content.name, most=_MOST_COMMENTS)
        text = text[at:]
        if not above or len(text) > 1 << 16:
            break
    if _PREAMBLE.fullmatch(text):
        text = ""
    if text.startswith(("```", "~~~")):
        raise BadInput("code_fence", file=content.name)
    if "\0" in text and text.count("\0") * 10 > len(text):
        raise BadInput("nul_bytes", file=content.name)

    separator = _parse_delimiter(delimiter or declared)
    if separator is None:
        is_one_column = not pairs and (_is_one_column(text, known) or _is_prose(text, known))
        separator = NO_SEPARATOR if is_one_column else _separator(text, known, pairs, content.name)
    quoting = separator != "\t" or text.startswith('"') or not _is_plain_tsv(content, line)
    rows = split_blocks(chain([text], blocks), separator, content, line, quoting)
    head = _sample(text, separator)
    if comment and head and not recognised(head[0], known):
        width = usual([len(row) for row in head])
        if names := _commented_header(comment, separator, width, known):
            rows = chain([Rows.of([names], [comment_line])], rows)
        elif _may_be_row(comment, separator, head):
            raise BadInput("comment_or_row", file=content.name, line=comment_line, text=comment)
    restored = (replace(block, cells=unescaped(block.cells)) for block in rows)
    return Delimited(restored, separator, text.startswith('"'), content.notes())


def _is_one_column(text: str, known: Collection[str]) -> bool:
    """Tell whether a lone heading stands above the rows. Their commas are then part of their text."""
    sample = split(text[: 1 << 15], NO_SEPARATOR)
    lines = sample.head(HEAD)
    if (place := lone_heading(lines, sample.lines.tolist(), known)) is None:
        return False
    heading = lines[place][0]
    is_known = recognised([heading], known)
    if not is_known and any(mark in heading for mark in _SEPARATORS[:-1]):
        return False
    # It may instead be a title above a wider table, or a row of one.
    for mark in _SEPARATORS[:-1]:
        rows = [row for row in _sample(text, mark) if row != [heading]]
        if _regularity(rows[place:]) >= 0.8:
            is_prose = place < len(lines) - 1 and mark + " " in lines[place + 1][0]
            if _known_names(rows, known) or not (is_known or is_prose):
                return False
    return True


def _is_prose(text: str, known: Collection[str]) -> bool:
    """Tell whether most lines are sentences, with spaces after their commas, and make no table."""
    lines = [row[0][:1000] for row in _sample(text, NO_SEPARATOR)]
    sentences = sum(
        sum(map(str.isalpha, line.split())) > 2 and not re.search(r'[\t"]\s*"|\t|[,;|]\S', line)
        for line in lines
    )
    if 2 * sentences <= len(lines) or len(lines) < 3:
        return False
    samples = [_sample(text, mark) for mark in _SEPARATORS]
    is_headed = recognised(samples[-1][0], known) == 2 if samples[-1] else False
    return not (
        is_headed
        or any(_regularity(rows) >= 0.8 for rows in samples)
        or any(_known_names(rows, known) for rows in samples[:-1])
    )


def _is_plain_tsv(content: Content, first_line: int) -> bool:
    """Tell whether quotes are mere text: one has no partner in its cell, yet every line is a whole row."""
    if '"' not in content.whole or not _UNPAIRED_QUOTE.search(content.whole):
        return False
    tabs = 0
    for number, line in content.lines():
        if number < first_line or not line.strip():
            continue
        if tabs and (line.count("\t") != tabs or line.startswith("\t")):
            return False
        tabs = line.count("\t")
    return True


def _may_be_row(comment: str, separator: str, rows: list[list[str]]) -> bool:
    """Tell whether a comment is like `#python,#java`: as wide as the table, and not words above numbers."""
    width = usual([len(row) for row in rows])
    if not re.match(r"[#%]\w", comment) or list(split(comment, separator).widths) != [width]:
        return False
    [cells] = split(comment[1:], separator).head(1)
    whole = [row for row in rows if len(row) == width]
    return not any(
        not is_number(cell) and all(is_number(row[place]) for row in whole)
        for place, cell in enumerate(cells)
    )


def _refuse_too_many_lines(content: Content) -> None:
    """Counting lines takes a tenth of the time of reading them, and no memory."""
    most = content.settings.max_edges + _MOST_COMMENTS
    content.file.seek(0)
    lines = 0
    # A row has three bytes at least. Within quotes a line may not be a row, so they end the count.
    while content.size > 3 * most and (block := content.file.read(BLOCK)) and b'"' not in block:
        data = np.frombuffer(block, np.uint8)
        lines += int(np.count_nonzero(((data[1:] == LF) | (data[1:] == CR)) & (data[:-1] > SPACE)))
        if lines > most:
            content.settings.check("max_edges", lines, f"The number of lines in {content.name}, so far,")


def _parse_delimiter(delimiter: str | None) -> str | None:
    if not delimiter:
        return None
    separator = _NAMED.get(delimiter.lower(), delimiter)
    if len(separator) > 1 or not separator.isascii() or separator in '"\r\n':
        raise BadInput("bad_delimiter", delimiter=delimiter)
    return separator


def _commented_header(comment: str, separator: str, width: int, known: Collection[str]) -> list[str] | None:
    """The column names that NumPy and SNAP write as a comment, or a header whose first column is `#`."""
    for text in (comment.lstrip("#% \t"), comment):
        for names in split(text, separator).head(1):
            if len(names) == width and recognised(names, known) >= (min(2, width) if separator == " " else 1):
                return names
    return None


def _sample(text: str, separator: str) -> list[list[str]]:
    size = 1 << 15
    while len(rows := split(text[:size], separator)) < 8 and size < len(text):
        size *= 4
    return rows.head(min(HEAD, max(1, len(rows) - (size < len(text)))))  # The last row may be cut short.


def _separator(text: str, known: Collection[str], pairs: bool, name: str) -> str:
    """Find the separator that makes the most regular table."""
    samples = {mark: _sample(text, mark) for mark in _SEPARATORS}
    fits = {mark: _regularity(rows) for mark, rows in samples.items()}
    named = {mark: _known_names(rows, known) for mark, rows in samples.items()}
    scores = {mark: (named[mark], fits[mark]) for mark in _SEPARATORS[:-1]}
    best = max(scores, key=scores.__getitem__)
    spaced, tabbed = samples[" "], [cell for row in samples["\t"] if len(row) > 1 for cell in row]

    def most(test: Callable[[list[str]], bool]) -> bool:
        return 2 * sum(map(test, spaced)) > len(spaced)

    # NetworkX's attributes and decimal commas hold other separators, and KONECT mixes tabs with spaces.
    if most(_has_attributes):
        return "\t" if fits["\t"] == 1 else " "
    if most(_is_numeric):
        mixed = fits[" "] > fits["\t"] or any(
            " " in cell and is_number(cell.split()[0]) for cell in tabbed if cell.strip()
        )
        return " " if mixed or not tabbed else "\t"
    if named[" "] == 2 and fits[" "] > max(fits[mark] for mark in scores):
        return " "
    if named[best]:
        return best
    if pairs and best == "\t" and fits[" "] > fits[best] and not any(" " in cell for cell in tabbed):
        return " "
    if fits[best] >= 0.5:
        for rival in scores:
            is_tied = best not in (rival, "\t") and scores[rival] == scores[best]
            if is_tied and not (rival == "," and _has_only_inner_commas(samples[best])):
                raise BadInput("delimiter_ambiguous", file=name, delimiter=best, rival=rival)
        return best
    # A table of nodes may be one column of names, so spaces part it only where something more says so.
    valued = most(lambda row: (len(row) > 2 and bool(is_number(row[-1]))) or _is_linqs(row))
    if fits[" "] and (pairs or valued or named[" "] or text.startswith('"')):
        return " "
    return best if fits[best] else ","


def _has_only_inner_commas(rows: list[list[str]]) -> bool:
    """Tell whether each comma is a decimal mark, or has a space after it as in prose."""
    return all(is_number(cell) or not re.search(r",\S", cell) for row in rows for cell in row)


def _has_attributes(row: list[str]) -> bool:
    return len(row) == 3 and row[2][:1] + row[2][-1:] == "{}" and row[0][-1:] not in ",;|"


def _is_linqs(row: list[str]) -> bool:
    """An id, features and a class."""
    return len(row) > 3 and all(map(is_number, row[1:-1]))


def _is_numeric(row: list[str]) -> bool:
    return len(row) > 1 and all(is_number(cell) and cell == cell.strip(",") for cell in row)


def _known_names(rows: list[list[str]], known: Collection[str]) -> int:
    """How many known names the likeliest header has."""
    width = usual([len(row) for row in rows])
    fitting = (row for row in rows[:30] if len(row) > 1 and (len(row) >= width - 1 or row is rows[0]))
    return max((recognised(row, known) for row in fitting), default=0)


def _regularity(rows: list[list[str]]) -> float:
    """The share of rows that have the usual width, of those with several cells."""
    widths = [len(row) for row in rows]
    return widths.count(usual([width for width in widths if width > 1])) / max(1, len(rows))
