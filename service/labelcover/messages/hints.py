"""Saying what a name that is not known may have been meant as."""

from collections.abc import Collection

from rapidfuzz import fuzz, process

from labelcover.messages import Message


def suggestion(name: str, names: Collection[str]) -> str:
    """A sentence, with a space before it, that names the one of `names` close to `name`, or nothing."""
    close = process.extractOne(name, list(names), scorer=fuzz.ratio, processor=_plain, score_cutoff=75)
    return " " + Message("did_you_mean", name=close[0]) if close else ""


def _plain(text: str) -> str:
    return text.casefold().replace("_", " ").strip()
