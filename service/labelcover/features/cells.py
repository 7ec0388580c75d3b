"""Reading cells as the numbers, truth values and dates that people write in them."""

from contextlib import suppress
from typing import NamedTuple, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.features.column_type import ColumnType
from labelcover.graph.cells import Column, as_texts, is_text, shown

_BLANK = r"^(|n/?a|n\.a\.|nan|nat|<na>|null|none|nil|\\n|missing|unknown|-?inf|[-–—?.]+|#[a-z/0]+[!?]?)$"
_TRUE, _FALSE = (
    r"^(true|yes|y|t|ja|wahr|oui|vrai|s[ií]\pM?|sim|1)$",
    r"^(false|no|n|f|nein|falsch|non|faux|n[aã]\pM?o|nee|0)$",
)
_CURRENCY = r"(?:us|[acr])?\p{Sc}|%|\b(?:usd|eur|gbp|chf|jpy|cny|inr|cad|aud|sek|nok|dkk|pln|kr|rs)\b\.?"
_PLAIN = r"^-?[0-9]+(\.[0-9]+)?(e-?[0-9]+)?$"
_AMOUNT = (
    r"^(?P<sign>[-−(+]?) *(?P<digits>[0-9.,' ]*[0-9][.,]?(?:e[-+]?[0-9]+)?) *"
    r"(?P<unit>[\pL°][\pL/]*[23.]?)? *(?P<end>[-)]?)$"
)
_NUMBER = (
    r"^(([0-9]+|[1-9][0-9]{{0,2}}([{0}' ][0-9]{{2,3}})*[{0}' ][0-9]{{3}})([{1}][0-9]*)?|[{1}][0-9]+)(e.*)?$"
)
_DURATION = (
    r"^(?:(?P<d>-?[0-9]+) days?,? )?(?P<h>[0-9]+):(?P<m>[0-5][0-9])(?::(?P<s>[0-5][0-9](?:\.[0-9]+)?))?$"
)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<m>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY, _YEAR = r"(?P<d>[0-9]{1,2})(?:st|nd|rd|th)?", r"(?P<y>[12][0-9]{3}|[0-9]{2})"
_TIME = r"(?:(?:t|,? +)(?P<h>[0-9]{1,2})[:.](?P<min>[0-9]{2})[0-9:.,]* ?(?P<half>[ap]m)?[-+ a-z0-9:/_]*)?$"
_NUMERIC_DATE = rf"(?P<m>[0-9]{{1,2}})[-/.] ?(?P<d>[0-9]{{1,2}})[-/.] ?{_YEAR}"
_DATES = (
    r"(?P<y>[12][0-9]{3})[-/.年](?P<m>[0-9]{1,2})[-/.月](?P<d>[0-9]{1,2})日?",
    _NUMERIC_DATE,
    rf"{_DAY}[-/. ]*{_MONTH}[-/, ]*{_YEAR}",
    rf"{_MONTH}[- ](?:{_DAY},? )?{_YEAR}",
    r"(?P<y>(?:19|20)[0-9]{2})[-/](?P<m>[01][0-9])(?P<d>)",
)
_ISO = r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}([t ][0-9]{2}:[0-9]{2}[-+:.0-9z]*)?$"
_WEEKDAY = r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_SAMPLE = 1000
_MOST = 0.9
"""The share of a column's cells that settles its type or its unit."""


class Notation(TypedDict, total=False):
    """How a column writes what could be read in two ways."""

    decimal: str
    unit: str
    day_first: bool


class Values(NamedTuple):
    numbers: np.ndarray
    """NaN for a blank or a misfit. A date is its days since 1970."""
    misfits: np.ndarray
    """A mask of the cells that are filled, and are not of the type."""


def distinct(column: Column) -> tuple[pa.Array, np.ndarray]:
    """Give a column's distinct cells, normalised and in lower case, and each row's place among them."""
    texts = as_texts(column).fill_null("")
    coded = (texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts).dictionary_encode()
    words = coded.dictionary
    words = pc.utf8_normalize(words, "NFKC") if pc.string_is_ascii(words).false_count else words
    return pc.utf8_lower(pc.utf8_trim_whitespace(words)), coded.indices.to_numpy()


def filled(column: Column) -> pa.Array:
    """Sample the cells that are not blank, evenly, as `distinct` spells them."""
    cells = shown(column).drop_null() if column.null_count or is_text(column.type) else column
    words, places = distinct(cells.take(np.arange(0, len(cells), len(cells) // _SAMPLE + 1)))
    return words.take(places[~matches(words, _BLANK)[places]])


def type_of(column: Column) -> ColumnType:
    """Guess from a sample. A few words among numbers or dates are taken for blanks."""
    cells = filled(column)
    if not len(cells):
        return "text"
    if _is_number(column.type):
        return "number"
    if not read(cells, "boolean", {}).misfits.any() and not matches(cells, "^[01]$").all():
        return "boolean"
    kinds: list[ColumnType] = ["date"] if matches(cells, r"^0[0-9]+$").any() else ["number", "date"]  # 007
    for kind in kinds if matches(cells, "[0-9]").any() else ():
        notation = notation_of(cells, kind)
        if any(read(some, kind, notation).misfits.mean() <= 1 - _MOST for some in (cells, cells.unique())):
            return kind
    return "category" if len(cells.unique()) <= len(cells) / 2 else "text"


def notation_of(column: Column, kind: ColumnType) -> Notation:
    """Find what the cells tell. Dates that never show whether the day comes first have no `day_first`."""
    if kind == "date":
        some = column.filter(~matches(as_texts(column), "^[0-9]{4}"))
        found = _groups(distinct(some)[0], _WEEKDAY + _NUMERIC_DATE + _TIME)
        first, second = (int((_floats(found[part]) > 12).sum()) for part in "md")
        return {"day_first": first > second} if first or second else {}
    if kind != "number" or _is_number(column.type):
        return {}
    cells = filled(column)
    if matches(cells, _PLAIN).all() and not matches(cells, r"^-?[0-9]{1,3}\.[0-9]{3}$").any():
        return {}
    found, notation = _amounts(cells), Notation()
    digits, units = found["digits"].drop_null(), pc.value_counts(found["unit"].drop_null()).to_pylist()
    for unit in units:
        if unit["values"] and unit["counts"] >= _MOST * len(digits):
            notation["unit"] = unit["values"]
    by_point, by_comma = _fits(digits, "."), _fits(digits, ",")
    # Where every cell reads both ways, 1.250 beside 980 is a thousand and more.
    is_grouped = by_comma.all() and matches(digits, r"\.").any() and matches(digits, "^[0-9]{3}$").any()
    return notation | {"decimal": ","} if by_comma.sum() > by_point.sum() or is_grouped else notation


def read(column: Column, kind: ColumnType, notation: Notation) -> Values:
    """Read a column of the type `number`, `boolean` or `date`."""
    if kind == "number" and is_text(column.type) and not notation:
        with suppress(pa.ArrowInvalid):  # Arrow reads a column of plain numbers far more quickly.
            column = shown(column).cast(pa.float64())
    if kind == "number" and _is_number(column.type):
        numbers = _floats(shown(column))
        return Values(np.where(np.abs(numbers) < 1e30, numbers, np.nan), np.abs(numbers) >= 1e30)
    words, places = distinct(column)
    if kind == "boolean":
        numbers = np.select([matches(words, _TRUE), matches(words, _FALSE)], [1.0, 0.0], np.nan)
    else:
        numbers = _numbers(words, notation) if kind == "number" else _days(words, notation)
    numbers = np.where(np.abs(numbers) < 1e30, numbers, np.nan)  # Sums of them must fit 32 bits.
    return Values(numbers[places], (np.isnan(numbers) & ~matches(words, _BLANK))[places])


def misfits(column: Column, kind: ColumnType, notation: Notation) -> Column:
    """Give the cells that are filled, and are not of the type."""
    return column[:0] if kind in ("text", "category") else column.filter(read(column, kind, notation).misfits)


def is_ambiguous(column: Column) -> bool:
    """Tell whether some dates are written as 01/02/2030, which may be in either month."""
    return bool(matches(filled(column), r"^[0-9]{1,2}[-/][0-9]{1,2}[-/]").any())


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def _groups(words: pa.Array, pattern: str) -> dict[str, pa.Array]:
    """Each named group's text, which is null where the cell does not match."""
    found = pc.extract_regex(words, pattern)
    return {field.name: cells for field, cells in zip(found.type, found.flatten(), strict=True)}


def _floats(cells: Column, empty: str | None = None) -> np.ndarray:
    if is_text(cells.type):
        cells = pc.if_else(pc.equal(cells, ""), pa.scalar(empty, cells.type), cells)
    return np.array(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def _amounts(words: pa.Array) -> dict[str, pa.Array]:
    bare = pc.replace_substring_regex(pc.replace_substring_regex(words, _CURRENCY, ""), r"[\pZ’]", " ")
    found = _groups(pc.utf8_trim_whitespace(bare), _AMOUNT)
    return found | {"unit": pc.replace_substring_regex(found["unit"], r"(..)s\.?$", r"\1")}


def _fits(digits: pa.Array, decimal: str) -> np.ndarray:
    return matches(digits, _NUMBER.format(".,".replace(decimal, ""), decimal))


def _numbers(words: pa.Array, notation: Notation) -> np.ndarray:
    """A time of day or a duration is its seconds."""
    decimal, numbers = notation.get("decimal", "."), np.full(len(words), np.nan)
    is_plain = matches(words, _PLAIN if decimal == "." else "^-?[0-9]+$")
    numbers[is_plain] = _floats(words.filter(is_plain))
    rest = np.flatnonzero(~is_plain & ~matches(words, _BLANK))
    if not len(rest):  # Compiling the other patterns takes longer than reading a usual column.
        return numbers
    words = words.take(rest)
    clock = _groups(words, _DURATION)
    numbers[rest] = sum(
        _floats(clock[part], "0") * size for part, size in zip("dhms", (86400, 3600, 60, 1), strict=True)
    )
    found = _amounts(words)
    has_unit = pc.is_in(found["unit"], pa.array(["", notation.get("unit", "")])).to_numpy(
        zero_copy_only=False
    )
    signs = np.where(matches(found["sign"], "[-−(]") | matches(found["end"], "-"), -1, 1)
    for mark in (".,".replace(decimal, ""), decimal):  # The column's own reading wins, where both fit.
        fits = _fits(found["digits"], mark) & has_unit
        digits = pc.replace_substring_regex(found["digits"].filter(fits), f"[^-+0-9e{mark}]", "")
        numbers[rest[fits]] = signs[fits] * _floats(pc.replace_substring(digits, ",", "."))
    return numbers


def _days(words: pa.Array, notation: Notation) -> np.ndarray:
    """A time is taken as it is written, whatever its zone."""
    days, has_digit = np.full(len(words), np.nan), matches(words, "[0-9]")
    with suppress(pa.ArrowInvalid):  # Far quicker than the patterns, but it refuses 30 February.
        is_iso = matches(words, _ISO)
        times = pc.ascii_upper(pc.utf8_slice_codeunits(words.filter(is_iso), 0, 16)).cast(pa.timestamp("s"))
        days[is_iso] = times.cast(pa.int64()).to_numpy() / 86400
    for pattern in _DATES:
        rest = np.flatnonzero(np.isnan(days) & has_digit)
        if not len(rest):
            break
        cells = words.take(rest)
        found = _groups(cells, _WEEKDAY + pattern + _TIME)
        month = pc.add(pc.index_in(found["m"], pa.array(_MONTHS)), 1) if _MONTH in pattern else found["m"]
        year, month, day = _floats(found["y"]), _floats(month), _floats(found["d"], "1")
        if pattern == _NUMERIC_DATE:
            day_first = notation.get("day_first", matches(cells, r"^[0-9]+\."))
            swapped = (month > 12) | (day_first & (day <= 12))
            month, day = np.where(swapped, day, month), np.where(swapped, month, day)
        year += np.where(year < 50, 2000, np.where(year < 100, 1900, 0))
        hour = _floats(found["h"], "0")
        hour = np.where(matches(found["half"], "m"), hour % 12 + 12 * matches(found["half"], "p"), hour)
        fits = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
        start = ((year - 1970) * 12 + month - 1)[fits].astype(int).astype("M8[M]").astype("M8[D]").astype(int)
        days[rest[fits]] = start + (day - 1 + hour / 24 + _floats(found["min"], "0") / 1440)[fits]
    return days
