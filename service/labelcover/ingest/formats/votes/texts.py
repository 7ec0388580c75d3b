"""Telling whether a cell has an item's text, after what spreadsheets and other tools do to text."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from decimal import Decimal

_TYPOGRAPHY = str.maketrans("‘’‚“”„«»‐–—−", '\'\'\'"""""----', "\u200b\ufeff\ufe0f\xad")
_NUMBER = re.compile(r"[+-]?[0-9]{1,30}([.,][0-9]{1,30})?")
_ERROR = re.compile(r"#(NAME\?|VALUE!|REF!|ERROR!)")
_SHORTEST_EDITED = 20
"""In a shorter text, one word or mark may change the meaning."""
_LIMITS = {255, 256, 500, 512, 1000, 1024, 2000, 4000, 32767, 50000}
"""The lengths at which spreadsheets and databases cut a text. At any other, it needs an ellipsis."""


def plain(text: str) -> str:
    """Give a text without the differences of case, spacing, quotes and a last full stop."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY))
    text = " ".join(text.replace("_x000D_", " ").casefold().split())
    if _NUMBER.fullmatch(text):
        return str(Decimal(text.replace(",", ".")).normalize())
    return text.strip("'\" ").rstrip(". ") or text


def is_same(text: str, own: str) -> bool:
    if text == own or (_ERROR.fullmatch(text) and own.lstrip()[:1] in "=+-@"):  # It was taken for a formula.
        return True
    return bool(matches([text], [own]))


def is_edit(text: str, own: str) -> bool:
    """Tell whether a text is `own` cut short, with a note after it, or with a few letters changed."""
    short, long = sorted((plain(text), plain(own)), key=len)
    if len(short) < _SHORTEST_EDITED or long.startswith(short):
        return len(short) >= _SHORTEST_EDITED
    some, others = ({form[at : at + 3] for at in range(len(form) - 2)} for form in (short, long))
    has_same_numbers = re.findall(r"\d+", short) == re.findall(r"\d+", long)
    return has_same_numbers and 4 * len(some ^ others) <= len(some) + len(others)


def matches(texts: Collection[str], own: Iterable[str]) -> dict[str, list[str]]:
    """For each of `texts` that may be one of the distinct texts in `own`, give those that it may be."""
    by_form, by_remains = defaultdict(list), defaultdict(list)
    damaged = {text: _remains(text) for text in texts if "?" in text or "\ufffd" in text}
    for one in own:
        by_form[plain(one)].append(one)
        if damaged and not one.isascii():
            by_remains[_remains(one)].append(one)
    forms = sorted(by_form) if any(map(_is_cut, texts)) else []

    def candidates(text: str) -> list[str]:
        form = plain(text)
        if found := by_form.get(form) or by_form.get(plain(_decoded(text))):
            return found
        if 2 * len(damaged.get(text, "")) > len(text) and (found := by_remains.get(damaged[text])):
            return found
        first = bisect_left(forms, form) if _is_cut(text) else len(forms)
        return [one for long in forms[first : first + 2] if long.startswith(form) for one in by_form[long]]

    return {text: found for text in texts if (found := candidates(text))}


def _is_cut(text: str) -> bool:
    is_at_limit = len(text) in _LIMITS or len(text) + 1 in _LIMITS  # It may have ended in a space.
    return is_at_limit or (len(text) >= 30 and text.endswith(("...", "…")))


def _remains(text: str) -> str:
    """Excel's plain CSV has a question mark for each character that the system's code page lacks."""
    return plain(text.translate(_TYPOGRAPHY).encode("ascii", "ignore").decode().replace("?", ""))


def _decoded(text: str) -> str:
    """Excel opens UTF-8 without a byte order mark as Windows-1252, and then saves what it shows."""
    with suppress(UnicodeError):
        return text.encode("cp1252").decode()
    return text
