"""Every problem and warning that users get: a stable code, its values, and a sentence made of them.

The sentences are in the TOML files beside this one, under their codes. A code is public, so it is never
renamed or given another meaning. A sentence names each value as `str.format` does, and may ask for:

    {names:quoted}     users' text, or the first five of a list of such; `quoted20` shows twenty
    {names:listed}     our own words, between commas
    {value:brief}      any JSON value, cut short
"""

import reprlib
import string
import tomllib
from collections.abc import Mapping, Sized
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypedDict

UNCODED = "uncoded"
"""The code of a sentence that was stored before messages had codes."""
MOST_ITEMS, MOST_CHARACTERS = 100, 1000
"""Of a list and of a text among a message's values."""


class Code(TypedDict):
    code: str
    values: dict[str, Any]


class Message(str):
    """A sentence that knows its code and its values."""

    code: str
    values: dict[str, Any]

    def __new__(cls, code: str, /, **values: Any) -> "Message":
        text = _Formatter().vformat(catalogue()[code], (), values)
        return _made(text, code, {name: _as_json(value) for name, value in values.items()})

    def __reduce__(self) -> tuple:
        return _made, (str(self), self.code, self.values)


def _made(text: str, code: str, values: dict[str, Any]) -> Message:
    message = str.__new__(Message, text)
    message.code, message.values = code, values
    return message


def code_of(message: str) -> Code:
    if isinstance(message, Message):
        return Code(code=message.code, values=message.values)
    return Code(code=UNCODED, values={})


def to_stored(message: str) -> dict[str, Any]:
    return {"text": message, **code_of(message)}


def from_stored(stored: str | dict[str, Any]) -> Message:
    return _made(stored, UNCODED, {}) if isinstance(stored, str) else _made(**stored)


@cache
def catalogue() -> dict[str, str]:
    """The sentence of each code. Line breaks in the files are only there to keep lines short."""
    files = (tomllib.loads(file.read_text("utf-8")) for file in Path(__file__).parent.glob("*.toml"))
    return {code: text.strip("\n").replace("\n", " ") for file in files for code, text in file.items()}


def quoted(values: Any, most: int = 5) -> str:
    """List users' values in a message, cut short where they are many or long."""
    values = [values] if isinstance(values, str) else values
    texts = map(str, islice(values, most))
    shown = ", ".join(repr(text if len(text) <= 80 else text[:80] + "...") for text in texts)
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def brief(value: object) -> str:
    """A JSON value as a message shows it."""
    try:
        return "null" if value is None else reprlib.repr(value)
    except ValueError:
        return "a value with too long a number"


class _Formatter(string.Formatter):
    def format_field(self, value: Any, spec: str) -> str:
        if spec.startswith("quoted"):
            return quoted(value, int(spec.removeprefix("quoted") or 5))
        if spec == "listed":
            return ", ".join(map(str, value))
        return brief(value) if spec == "brief" else format(value, spec)


def _as_json(value: Any) -> Any:
    if isinstance(value, Sized) and not isinstance(value, str | bytes | Mapping):
        return [_as_scalar(item) for item in islice(value, MOST_ITEMS)]  # type: ignore[call-overload]
    return _as_scalar(value)


def _as_scalar(value: Any) -> Any:
    for method in ("as_py", "tolist"):  # Arrow's and NumPy's own scalars.
        value = getattr(value, method)() if hasattr(value, method) else value
    if isinstance(value, int | float) and abs(value) < 1e300:
        return value
    if isinstance(value, str | Exception | Path):
        return str(value)[:MOST_CHARACTERS]
    return None if value is None else brief(value)
