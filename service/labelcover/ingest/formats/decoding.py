"""Bytes become text here."""

import io
import re
from itertools import islice

from labelcover.runtime.errors import BadInput

_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (850, 866, 874, 932, 949, *range(1250, 1259))),
    *(f"iso8859-{part}" for part in (1, 2, 5, 7)),
    *("big5", "euc-jp", "gb18030", "koi8-r", "mac-roman"),
]
"""What spreadsheets and editors save. Each further candidate makes wrong guesses on short files likelier."""


def decode(data: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    """Give a file's text and its encoding. A byte that does not fit is refused, and never replaced."""
    if not encoding:
        text = data.decode(errors="replace")
        broken = text.count("\ufffd") - data.count("\ufffd".encode()) if "\ufffd" in text else 0
        if not broken:
            return text, "utf-8"
        # Other encodings seldom form a UTF-8 character by chance, and chardet overlooks a damaged UTF-8.
        whole = len(text) - len(text.encode("ascii", "ignore")) - broken
        encoding = "utf-8" if whole >= broken else _guess(data)
    try:
        text = data.decode(encoding)
        text.encode()  # Some codecs let lone surrogates through.
    except UnicodeError as error:
        line = len((data[: getattr(error, "start", 0)] + b".").splitlines())
        raise BadInput("wrong_encoding", file=name, line=line, encoding=encoding) from None
    except (LookupError, ValueError):
        raise BadInput("unknown_encoding", encoding=encoding) from None
    return text, encoding


def _guess(data: bytes, usual: str = "Windows-1252", odds: float = 3) -> str:
    """Ask chardet. A few accented names fit many encodings, and `usual` is far the commonest of them."""
    import chardet

    if b"\0" not in data and not data.startswith(b"<?xml"):  # A table's ASCII would drown the rest.
        lines = islice((line for line in io.BytesIO(data.replace(b"\r", b"\n")) if not line.isascii()), 2000)
        words = re.split(rb'[\s,;"]', b"".join(lines)[: 1 << 20])
        data = b" ".join(word for word in words if not word.isascii()) or data
    found = chardet.detect_all(
        data, ignore_threshold=True, include_encodings=_ENCODINGS, prefer_superset=True
    )
    best = max(found, key=lambda one: one["confidence"] * (odds if one["encoding"] == usual else 1))
    return best["encoding"] or "utf-8"
