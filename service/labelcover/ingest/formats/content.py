"""A file's bytes and text, through gzip where it is packed."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import IO, cast

from labelcover.ingest.formats.source import Source
from labelcover.runtime.errors import BadInput, Refusal, TooLarge
from labelcover.runtime.settings import Settings, variable

BLOCK = 1 << 20
LONGEST_LINE = 1 << 26

_GUESSES = {"windows-1252": "Windows-1252", "latin-1": "Latin-1"}
_MOST_PACKING = 200
_BINARY = {b"PAR1": "parquet", b"PK\x03\x04": "zip", b"PK\x05\x06": "zip", b"\x93NUMPY": "npy"}
_PICKLE = "a Python pickle, which could run code and is never loaded. Save it as CSV, Parquet or .npy"
_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old .xls or a password-protected workbook. Save it as plain .xlsx or CSV",
    b"BZh91AY&SY": "packed with bzip2. Unpack it, or pack it with gzip",
    b"\xfd7zXZ": "packed with xz. Unpack it, or pack it with gzip",
    b"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it, or pack it with gzip",
    b"7z\xbc\xaf": "a 7-Zip archive. Unpack it",
    b"\x1f\x8b": "gzipped twice. Unpack it once",
    b"\x89HDF": "an HDF5 file. Save it as CSV, Parquet or .npy",
    b"ARROW1\0": "an Arrow (Feather) file. Save it as Parquet",
    b"SQLite format 3\0": "a SQLite database. Export the table as CSV",
    b"%PDF-": "a PDF. Send the data as CSV",
    b"\x89PNG": "an image. Send the data as CSV",
    **{bytes([0x80, protocol]): _PICKLE for protocol in range(2, 6)},
}


@dataclass(frozen=True)
class Content:
    file: IO[bytes]
    name: str
    size: int
    """Bytes, once unpacked."""
    settings: Settings
    given_encoding: str | None = None

    def start(self, size: int = 256) -> bytes:
        self.file.seek(0)
        return self.file.read(size)

    @cached_property
    def kind(self) -> str:
        """`parquet`, `zip`, `npy` or `text`."""
        start = self.start(512)
        for magic, what in _FOREIGN.items():
            if start.startswith(magic):
                raise BadInput(f"{self.name} is {what}.")
        if start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]:
            raise BadInput(f"{self.name} is a tar archive. Unpack it, and send the file inside.")
        if start.startswith(b"PAR1") and b"\0" not in start:  # PAR1 is also a gene, so a likely first id.
            return "text"
        return next((kind for magic, kind in _BINARY.items() if start.startswith(magic)), "text")

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        """The text and its encoding."""
        from bs4.dammit import EncodingDetector, UnicodeDammit

        data = self.start(self.size)
        if self.given_encoding:
            return _decode_as(data, self.given_encoding, self.name), self.given_encoding
        # Latin-1 fits any bytes, so the library never goes on to whichever guesser happens to be installed.
        tried = ["utf-8", EncodingDetector.find_declared_encoding(data) or "utf-8", "windows-1252", "latin-1"]
        found = UnicodeDammit(data, user_encodings=tried)
        return found.unicode_markup or "", found.original_encoding or "utf-8"

    @property
    def encoding(self) -> str:
        name = codecs.lookup(self._decoded[1]).name
        return name if self.given_encoding else name.removesuffix("-le").removesuffix("-be")

    def notes(self) -> list[str]:
        """A warning where the encoding is a guess."""
        guess = _GUESSES.get(self._decoded[1])
        if self.given_encoding or not guess:
            return []
        return [f"{self.name} was read as {guess}. If its letters look wrong, name its `encoding`."]

    def blocks(self) -> Iterator[str]:
        """The text from its start, piece by piece, with its line ends as they are."""
        text = self._decoded[0].lstrip("\ufeff")
        return (text[at : at + BLOCK] for at in range(0, max(len(text), 1), BLOCK))

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, and without its line end."""
        rest, number = "", 1
        for block in self.blocks():
            text = rest + block
            whole = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
            lines = text[:whole].replace("\r\n", "\n").replace("\r", "\n").split("\n")[:-1]
            yield from enumerate(lines, number)
            rest, number = text[whole:], number + len(lines)
            check_line(len(rest), self.name, number)
        yield number, rest.rstrip("\r")

    def check_declared(self, nodes: int) -> None:
        """Each node costs memory, whether or not the file spends a byte on it."""
        self.settings.check("max_nodes", nodes, f"The number of nodes that {self.name} declares")
        if nodes > max(1_000_000, self.settings.max_nodes // 20) + 2 * self.size:
            raise TooLarge(
                f"{self.name} declares {nodes:,} nodes in only {self.size:,} bytes, so nearly all are empty. "
                "Correct that number, send the edges as an edge list, or raise "
                f"{variable('max_nodes')} to 20 times the number."
            )

    def text(self) -> str:
        self.settings.check("max_json_bytes", self.size, f"The size of {self.name} in bytes")
        return self._decoded[0].lstrip("\ufeff")


def _decode_as(data: bytes, encoding: str, name: str) -> str:
    try:
        text = data.decode(encoding)
        text.encode()  # Some codecs let lone surrogates through.
    except UnicodeError as error:
        line = 1 + data.count(b"\n", 0, getattr(error, "start", 0))
        raise BadInput(
            f"{name}, line {line}: the text is not valid {encoding}. "
            "Save the whole file as UTF-8, or name its true `encoding`."
        ) from None
    except (LookupError, ValueError):
        raise BadInput(
            f"`encoding` is {encoding!r}, which is unknown. Try utf-8, utf-16 or cp1252."
        ) from None
    return text


@contextmanager
def opened(source: Source, settings: Settings, encoding: str | None = None) -> Iterator[Content]:
    with source.path.open("rb") as raw:
        packed = raw.read(2) == b"\x1f\x8b"
        raw.seek(0)
        file = cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if packed else raw
        size = _unpacked_size(file, raw, source.name, settings) if packed else source.path.stat().st_size
        settings.check("max_unpacked_bytes", size, f"The size of {source.name} in bytes")
        if not size:
            raise BadInput(f"{source.name} is empty. Export it again.")
        yield Content(file, source.name, size, settings, encoding)


def check_unpacked(size: int, packed: int, name: str, settings: Settings) -> None:
    """Refuse content past the limit, and a bomb long before it gets there. Real data packs about 5 to 1."""
    settings.check("max_unpacked_bytes", size, f"The unpacked size of {name} in bytes")
    if size > max(1 << 27, settings.max_unpacked_bytes // 64) and size > _MOST_PACKING * packed:
        raise TooLarge(
            f"{name} unpacks to more than {_MOST_PACKING} times its size, as a decompression bomb does. "
            "Send it unpacked or as a sparse matrix, or raise "
            f"{variable('max_unpacked_bytes')} to 64 times its unpacked size."
        )


def check_line(length: int, name: str, line: int) -> None:
    if length > LONGEST_LINE:
        raise TooLarge(f"{name}, line {line}: the line is longer than {LONGEST_LINE:,} bytes. Break it up.")


def _unpacked_size(file: IO[bytes], raw: IO[bytes], name: str, settings: Settings) -> int:
    """Measure a gzip stream before anything of it is kept, so that a bomb costs no memory or disk."""
    size = 0
    try:
        while data := file.read(BLOCK):
            size += len(data)
            check_unpacked(size, raw.tell(), name, settings)
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(
            f"{name} is a gzip file that is damaged or cut short ({error}). Download or pack it again."
        ) from None
    return size


def first_character(source: Source, settings: Settings, encoding: str | None = None) -> str:
    """The first character of a text file that is not a space, or "" for any other file."""
    with opened(source, settings, encoding) as content:
        return next(content.blocks()).lstrip()[:1] if content.kind == "text" else ""


@contextmanager
def damaged(name: str, kind: str) -> Iterator[None]:
    """Turn a library's error into a refusal. On a damaged file, libraries raise errors of any type."""
    try:
        yield
    except (Refusal, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise BadInput(f"{name} cannot be read as {kind} ({reason}). Save or export it again.") from None
