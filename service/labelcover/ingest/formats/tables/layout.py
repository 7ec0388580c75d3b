"""Where a table starts: its title rows and its header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

HEAD = 200
"""Rows that the guesses look at."""
_MOST_TITLES = 30

is_number = re.compile(r"[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]+)?").fullmatch
_is_figure = re.compile(r"[+-]?[.,]?[0-9][0-9.,:/ \xa0-]*([eE][+-]?[0-9]+)?").fullmatch  # Dates too.
_is_year = re.compile("(19|20)[0-9]{2}").fullmatch
_is_word = re.compile(r"(?i)(?!(n/?a|nan|null|none|inf|missing|unknown)$)[^\W\d].*").fullmatch
_TEXT_HEADING = re.compile(
    r"(answer|comment|content|feedback|message|note|post|question|response|review|sentence|text|tweet)s?|body"
)
_NEO4J = re.compile(r".*(:(?:start_id|end_id|id))(?:\(.*\))?(?:\{.*\})?")


def key(name: str) -> str:
    """A column's name as it is compared: `Node ID` is `node_id`, and Neo4j's `user:ID(User)` is `:id`."""
    name = name[:1000].strip().lower()  # Any cell may be asked about, however long.
    if len(name) < 200 and (neo4j := _NEO4J.fullmatch(name)):
        return neo4j[1]
    return re.sub(r"[\s.\-]+", "_", name)


def recognised(row: Sequence[str], known: Collection[str]) -> int:
    """How many known names a row has, counting up to two."""
    return min(2, len({name for name in map(key, row[:1000]) if name in known}))


def extent(row: Sequence[str]) -> int:
    """The width of a row without its trailing empty cells."""
    return next((place for place in range(len(row), 0, -1) if row[place - 1]), 0)


def usual(widths: Sequence[int]) -> int:
    """The most common width, and the later one of a tie, since titles come first."""
    return Counter(reversed(widths)).most_common(1)[0][0] if widths else 0


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


@dataclass(frozen=True)
class Layout:
    titles: int
    """Rows above the table."""
    header: bool | None
    """None where the first row of the table could be either."""


def find_layout(
    rows: list[list[str]], lines: list[int], known: Collection[str], header: bool | None
) -> Layout:
    if header is not False:
        is_one_column = all(extent(row) == 1 for row in rows)
        place = lone_heading(rows, lines, known) if is_one_column else _known_header(rows, known)
        if place is not None:
            return Layout(place, True)
    titles = _titles(rows, lines)
    if header is None and titles < len(rows):
        header = _is_header(rows[titles], rows[titles + 1 :])
    return Layout(titles, header)


def lone_heading(rows: list[list[str]], lines: list[int], known: Collection[str]) -> int | None:
    """Find the heading of a single column. A title has the table's width there, so other signs must tell."""
    cells = [row[0] for row in rows]
    gaps = [place for place in range(1, len(cells)) if lines[place] > lines[place - 1] + 1]
    for place, cell in enumerate(cells[:_MOST_TITLES]):
        below = cells[place + 1 :]
        heads_texts = 2 * sum(" " in text for text in below) > len(below)
        is_named = key(cell) in known or (heads_texts and place < 4 and _TEXT_HEADING.fullmatch(key(cell)))
        # Otherwise this could be a list of names, of which one happens to be `id`.
        is_titled = (
            place in gaps or (heads_texts and place < 4) or all(" " in above for above in cells[:place])
        )
        if is_named and is_titled:
            return place
    if len(gaps) == 1 and gaps[0] < 4 and _is_name(cells[gaps[0]]):
        below = cells[gaps[0] + 1 :]
        if len(below) > 4 and 10 * sum(map(_is_name, below)) < len(below):
            return gaps[0]
    return None


def _is_name(cell: str) -> bool:
    return len(cell) < 30 and cell.count(" ") < 2


def _known_header(rows: list[list[str]], known: Collection[str]) -> int | None:
    scores = [recognised(row, known) for row in rows[:_MOST_TITLES]]
    for place in sorted(range(len(scores)), key=lambda place: -scores[place]):
        row, score = rows[place], scores[place]
        if not score:
            break
        titled = all(_filled(above) < _filled(row) for above in rows[:place])
        if score == 2 and titled:
            return place
        # Nodes may be called `source` or `id`. Such names come again, or stand under rows like their own.
        names = {cell for cell in row if key(cell) in known}
        others = [other for other in rows if other != row]
        if score == 2 and not any(names.intersection(other) for other in others):
            return place
        if score == 1 and titled and _filled(row) >= usual([_filled(other) for other in rows[place:]]):
            if len(row) > 1 and any(row[1] in other and row[0] in other for other in others):
                continue
            if not any(names.intersection(other[:2]) for other in others):
                return place
    return None


def _titles(rows: list[list[str]], lines: list[int]) -> int:
    width = usual([extent(row) for row in rows])
    filled = usual([_filled(row) for row in rows])
    if rows[0][1:] == [str(width - 1)] and rows[0][0].isdecimal() and width != 2:
        stated = rows[0][0][:20]  # word2vec's first line has the numbers of rows and of columns.
        if int(stated) >= len(rows) - 1 and all(extent(row) == width for row in rows[1:]):
            return 1
    titles = 0
    for place, row in enumerate(rows[: min(_MOST_TITLES, len(rows) - 1)]):
        if _filled(row) == 1 < filled and extent(row) < width and titles == place:
            titles += 1
        elif extent(row) == width or all(map(is_number, row)):
            break
        elif lines[place + 1] > lines[place] + 1:  # Rows of another width, set off by a blank line.
            titles = place + 1
    return titles


def heads_figures(rows: list[list[str]]) -> bool:
    """Tell whether the first row is a header though it has numbers, as `shop,2030,2031` is.

    Its numbers are years above figures that are none, or it has a word above a column of figures.
    """
    first, *below = rows
    columns = [
        (heading, cells)
        for place, heading in enumerate(first[:50])
        if len(cells := [row[place] for row in below if place < len(row) and row[place]]) > 2
    ]
    figures = [(heading, cells) for heading, cells in columns if all(map(_is_figure, cells))]
    years = [cells for heading, cells in figures if _is_year(heading)]
    has_years = bool(years) and all(map(_is_year, filter(is_number, first)))
    are_names = all(10 * sum(map(bool, map(_is_year, cells))) < len(cells) for cells in years)
    return (has_years and are_names) or any(_is_word(heading) for heading, _ in figures)


def _is_header(first: list[str], below: list[list[str]]) -> bool | None:
    first = first[: extent(first)]
    counting = [str(number) for number in range(len(first))]
    if first[1:] == counting[:-1] and (not first[0] or (len(first) > 3 and not is_number(first[0]))):
        return True  # pandas' default names, after the name of its index.
    numeric = [
        place
        for place in range(min(len(first), 50))
        if (cells := [row[place] for row in below if place < len(row) and row[place]])
        and all(map(_is_figure, cells))
    ]
    if len(first) > 1 and first == counting and below:
        if not any(cell.isdigit() for row in below for cell in row[:2]):
            return True  # The same without an index, above text or fractions.
        return None
    if any(map(_is_figure, first)):
        return False
    if any(first[place] for place in numeric):
        # Unless it is an edge whose names come again, as `ansa,brovik,NA` with its missing weight.
        recurs = len(first) > 1 and first[0] and any(set(first[:2]) & set(row[:2]) for row in below)
        return not recurs
    return None
