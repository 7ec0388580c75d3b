"""A file's bytes and text, through gzip where it is packed."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import IO, cast

from labelcover.ingest.formats.decoding import decode
from labelcover.ingest.formats.source import Source
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput, Refusal, TooLarge
from labelcover.runtime.settings import Settings

BLOCK = 1 << 20
STREAMED_FROM = 1 << 24
"""The bytes from which a table that is read in parts is no longer held whole."""

_MOST_COMPRESSION_RATIO = 200
_BINARY = {b"PAR1": "parquet", b"PK\x03\x04": "zip", b"PK\x05\x06": "zip", b"\x93NUMPY": "npy"}
_COMPRESSED = {b"BZh91AY&SY": "bzip2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd"}
_UNSUPPORTED = {
    b"\x89HDF": "HDF5",
    b"ARROW1\0": "Arrow (Feather)",
    b"SQLite format 3\0": "SQLite",
    b"%PDF-": "PDF",
    b"\x89PNG": "PNG",
}


@dataclass(frozen=True)
class Content:
    file: IO[bytes]
    name: str
    size: int
    """Bytes, once unpacked."""
    settings: Settings
    given_encoding: str | None = None
    block_size: int = BLOCK
    longest_line: int = 1 << 26

    def start(self, size: int = 256) -> bytes:
        self.file.seek(0)
        return self.file.read(size)

    @cached_property
    def kind(self) -> str:
        """`parquet`, `zip`, `npy` or `text`."""
        start = self.start(512)
        _refuse_unsupported(start, self.name)
        if start.startswith(b"PAR1") and b"\0" not in start:  # PAR1 is also a gene, so a likely first id.
            return "text"
        return _by_magic(start, _BINARY) or "text"

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        """The text, without its byte order mark, and its encoding."""
        text, encoding = decode(self.start(self.size), self.name, self.given_encoding)
        return text.lstrip("\ufeff"), encoding

    @property
    def whole(self) -> str:
        return self._decoded[0]

    @property
    def encoding(self) -> str:
        name = codecs.lookup(self._decoded[1]).name
        return name if self.given_encoding else name.removesuffix("-le").removesuffix("-be")

    def notes(self) -> list[Message]:
        """A warning where the encoding is a guess."""
        if self.given_encoding or self.encoding.startswith("utf"):
            return []
        return [Message("encoding_guessed", file=self.name, encoding=self._decoded[1])]

    def blocks(self) -> Iterator[str]:
        """The text from its start, piece by piece, with its line ends as they are."""
        text = self.whole
        return (text[at : at + self.block_size] for at in range(0, max(len(text), 1), self.block_size))

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, and without its line end."""
        rest, number = "", 1
        for block in self.blocks():
            text = rest + block
            whole = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
            lines = text[:whole].replace("\r\n", "\n").replace("\r", "\n").split("\n")[:-1]
            yield from enumerate(lines, number)
            rest, number = text[whole:], number + len(lines)
            self.check_line(len(rest), number)
        yield number, rest.rstrip("\r")

    def check_line(self, length: int, line: int) -> None:
        if length > self.longest_line:
            raise TooLarge("line_too_long", file=self.name, line=line, most=self.longest_line)

    def check_edges(self, count: int) -> None:
        if count > self.settings.max_edges:  # Some readers ask at each edge, so the words wait until now.
            self.settings.check("max_edges", count, f"The number of edges in {self.name}, so far,")

    def check_width(self, width: int) -> None:
        self.settings.check("max_feature_width", width, f"The width of {self.name}")

    def check_declared(self, nodes: int) -> None:
        """Each node costs memory, whether or not the file spends a byte on it."""
        self.settings.check("max_nodes", nodes, f"The number of nodes that {self.name} declares")
        if nodes > max(1_000_000, self.settings.max_nodes // 20) + 2 * self.size:
            raise TooLarge("too_many_empty_nodes", file=self.name, nodes=nodes, size=self.size)

    def text(self) -> str:
        self.settings.check("max_json_bytes", self.size, f"The size of {self.name} in bytes")
        return self.whole


@dataclass(frozen=True)
class Streamed(Content):
    """Its `blocks` go through a text of any length. `whole` is only the start, which tells the encoding."""

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        start = self.start(STREAMED_FROM)
        text, encoding = decode(
            start if b"\0" in start else start[: start.rfind(b"\n") + 1] or start,
            self.name,
            self.given_encoding,
        )
        return text.lstrip("\ufeff"), encoding

    def blocks(self) -> Iterator[str]:
        encoding, line = self._decoded[1], 1
        decoder = codecs.getincrementaldecoder(encoding)()
        for at in range(0, self.size, self.block_size):
            self.file.seek(at)
            data = self.file.read(self.block_size)
            try:
                text = decoder.decode(data, at + self.block_size >= self.size)
            except UnicodeDecodeError as error:
                line += error.object.count(b"\n", 0, error.start)
                raise BadInput("wrong_encoding", file=self.name, line=line, encoding=encoding) from None
            line += text.count("\n")
            yield text if at else text.lstrip("\ufeff")


def _by_magic(start: bytes, kinds: dict[bytes, str]) -> str | None:
    return next((kind for magic, kind in kinds.items() if start.startswith(magic)), None)


def _refuse_unsupported(start: bytes, name: str) -> None:
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadInput("old_workbook", file=name)
    if b"\x80\x02" <= start[:2] <= b"\x80\x05":
        raise BadInput("pickle_file", file=name)
    if start.startswith(b"\x1f\x8b"):
        raise BadInput("gzipped_twice", file=name)
    if method := _by_magic(start, _COMPRESSED):
        raise BadInput("unsupported_compression", file=name, method=method)
    if kind := _by_magic(start, _UNSUPPORTED):
        raise BadInput("unsupported_binary_format", file=name, format=kind)
    is_tar = start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]
    if is_tar or start.startswith(b"7z\xbc\xaf"):
        raise BadInput("unsupported_archive", file=name, format="tar" if is_tar else "7-Zip")


@contextmanager
def opened(source: Source, settings: Settings, encoding: str | None = None) -> Iterator[Content]:
    with source.path.open("rb") as raw:
        packed = raw.read(2) == b"\x1f\x8b"
        raw.seek(0)
        file = cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if packed else raw
        size = _unpacked_size(file, raw, source.name, settings) if packed else source.path.stat().st_size
        settings.check("max_unpacked_bytes", size, f"The size of {source.name} in bytes")
        if not size:
            raise BadInput("empty_file", file=source.name)
        yield Content(file, source.name, size, settings, encoding)


def check_unpacked(size: int, packed: int, name: str, settings: Settings) -> None:
    """Refuse content past the limit, and a bomb long before it gets there. Real data packs about 5 to 1."""
    settings.check("max_unpacked_bytes", size, f"The unpacked size of {name} in bytes")
    if size > max(1 << 27, settings.max_unpacked_bytes // 64) and size > _MOST_COMPRESSION_RATIO * packed:
        raise TooLarge("decompression_bomb", file=name, ratio=_MOST_COMPRESSION_RATIO)


def _unpacked_size(file: IO[bytes], raw: IO[bytes], name: str, settings: Settings) -> int:
    """Measure a gzip stream before anything of it is kept, so that a bomb costs no memory or disk."""
    size = 0
    try:
        while data := file.read(BLOCK):
            size += len(data)
            check_unpacked(size, raw.tell(), name, settings)
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput("damaged_gzip", file=name, reason=error) from None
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
        raise BadInput("unreadable_file", file=name, format=kind, reason=reason) from None
