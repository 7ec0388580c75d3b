"""Splitting delimited text into cells.

pyarrow's reader does not tell quoted cells from bare ones, whose spaces we trim, nor the line of a row,
and it lets an open quote swallow the rest of a file. This one pass does all three, and splits on spaces.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from labelcover.graph.jit import kernel
from labelcover.ingest.formats.content import Content
from labelcover.runtime.errors import BadInput

TAB, LF, CR, SPACE, QUOTE, APOSTROPHE, BACKSLASH, BRACE, END_BRACE = b"\t\n\r \"'\\{}"


@dataclass(frozen=True)
class Rows:
    """Consecutive rows of any widths, without the blank ones."""

    cells: pa.StringArray
    starts: np.ndarray
    """Row i is `cells[starts[i]:starts[i + 1]]`."""
    lines: np.ndarray
    types: np.ndarray | None = None
    """In a workbook: a flag for the type of each of `cells`, or 0 for an empty one."""

    @classmethod
    def of(cls, rows: list[list[str]], lines: list[int]) -> "Rows":
        cells = pa.array([cell for row in rows for cell in row], pa.string())
        return cls(cells, np.cumsum([0, *map(len, rows)]), np.array(lines, np.int64))

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def widths(self) -> np.ndarray:
        return np.diff(self.starts)

    def after(self, count: int) -> "Rows":
        count = min(count, len(self))
        return replace(self, starts=self.starts[count:], lines=self.lines[count:])

    def column_types(self, index: int) -> int:
        """Give the flags of all the types in a column."""
        assert self.types is not None
        places = self.starts[:-1] + index
        return int(np.bitwise_or.reduce(self.types[places[places < self.starts[1:]]]))

    def head(self, count: int) -> list[list[str]]:
        bounds = self.starts[: count + 1]
        cells = self.cells[bounds[0] : bounds[-1]].to_pylist()
        return [cells[start:end] for start, end in pairwise((bounds - bounds[0]).tolist())]

    def column(self, index: int) -> pa.StringArray:
        """One cell of each row, empty where the row is too short."""
        places = self.starts[:-1] + index
        missing = places >= self.starts[1:]
        if not missing.any():
            return self.cells.take(places)
        return self.cells.take(pa.array(places, mask=missing)).fill_null("")


def split(text: str, separator: str, line: int = 1) -> Rows:
    """The rows of a sample, as far as they are well formed."""
    return _rows(text.encode(), separator, line, True, True)[0]


def split_blocks(
    blocks: Iterable[str], separator: str, content: Content, line: int = 1, quoting: bool = True
) -> Iterator[Rows]:
    """The rows of a text that starts on `line`. A `separator` of " " means any run of spaces and tabs."""
    data, retry_at = b"", 0
    blocks = iter(blocks)
    final = False
    while not final:
        block = next(blocks, None)
        final = block is None
        data += (block or "").encode()
        if len(data) < retry_at and not final:
            continue
        rows, used, line, open_quote, broken = _rows(data, separator, line, final, quoting)
        if len(rows):
            yield rows
        data = data[used:]
        # Wait for enough text that a long row is scanned only a few times, and that a wide table's blocks
        # have many rows, since each column of each block has a fixed cost.
        retry_at = min(max(2 * len(data), 2000 * used // len(rows) if len(rows) else 0), content.longest_line)
        if broken or (open_quote and len(data) > content.longest_line):
            raise BadInput("unclosed_quote_in_cell", file=content.name, line=open_quote)
        content.check_line(len(data), line)


def _rows(
    data: bytes, separator: str, line: int, final: bool, quoting: bool
) -> tuple[Rows, int, int, int, bool]:
    # The kernel leans on a line end as its sentinel. Short of the end, it stops at the last whole line.
    if final:
        data += b"\n"
    size = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
    text, ends, starts, lines, used, line, open_quote, broken = _scan(
        np.frombuffer(data, np.uint8, size), ord(separator), line, quoting
    )
    cells = pa.StringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(text))
    return Rows(cells, starts, lines), used, line, open_quote, broken or (final and open_quote > 0)


@kernel
def _scan(data: np.ndarray, separator: int, line: int, quoting: bool) -> tuple:
    """Split whole lines. Stops before a row whose quote is still open, or is closed in mid-cell."""
    size = len(data)
    text = np.empty(size, np.uint8)
    ends, starts = np.empty(size + 1, np.int32), np.empty(size + 1, np.int32)
    lines = np.empty(size, np.int64)
    ends[0] = starts[0] = 0
    spaced = separator == SPACE
    stops = np.zeros(256, np.bool_)
    stops[LF] = stops[CR] = stops[separator] = True
    stops[TAB] |= spaced
    at = out = cell = row = used = open_quote = 0
    row_line, broken = line, False
    while at < size:
        while data[at] == SPACE or (data[at] == TAB and separator != TAB):
            at += 1
        bare = data[at] != QUOTE or not quoting
        if not bare:
            after, filled, breaks = _quoted(data, at, text, out, separator)
            if after < size and (stops[data[after]] or (spaced and data[after - 1] != QUOTE)):
                at, out, line = after, filled, line + breaks
            elif breaks:
                open_quote, broken = line, after < size
                break
            else:
                bare = True  # As in `"Red" Elsby`: the quotes are part of the text.
        if bare:
            begin = out
            # NetworkX ends a row with its attributes, unquoted, as in {'weight': 1, 'kind': 'x'}.
            braced = data[at] == BRACE and cell - starts[row] >= 2 and (spaced or data[at + 1] == APOSTROPHE)
            while at + 1 < size and data[at] == 0xC2 and data[at + 1] == 0xA0:
                at += 2
            byte = data[at]
            while not stops[byte] or (
                braced and byte != LF and byte != CR and (spaced or data[at - 1] != END_BRACE)
            ):
                text[np.uint32(out)] = byte
                out += 1
                at += 1
                byte = data[np.uint32(at)]
            while out > begin:
                if text[out - 1] == SPACE or text[out - 1] == TAB:
                    out -= 1
                elif text[out - 1] == 0xA0 and text[out - 2] == 0xC2:  # A no-break space.
                    out -= 2
                else:
                    break
        if not (spaced and bare and out == ends[cell]):
            cell += 1
            ends[cell] = out
        if data[at] == LF or data[at] == CR:
            at += 2 if data[at] == CR and at + 1 < size and data[at + 1] == LF else 1
            if out > ends[starts[row]]:
                lines[row] = row_line
                row += 1
                starts[row] = cell
            cell = starts[row]
            line += 1
            used, row_line = at, line
        elif stops[data[at]]:
            at += 1
    ends = ends[: starts[row] + 1].copy()
    return text, ends, starts[: row + 1].copy(), lines[:row].copy(), used, row_line, open_quote, broken


@kernel
def _quoted(data: np.ndarray, at: int, text: np.ndarray, out: int, separator: int) -> tuple[int, int, int]:
    """Copy a quoted cell. Gives the place after it and its spaces, the new `out`, and its line breaks."""
    size, breaks = len(data), 0
    at += 1
    while at < size:
        byte = data[at]
        escapes = byte == QUOTE or (byte == BACKSLASH and separator == SPACE)  # R's write.table writes \".
        if escapes and data[at + 1] == QUOTE:
            at += 1
        elif byte == QUOTE:
            at += 1
            while data[at] == SPACE or (data[at] == TAB and separator != TAB):
                at += 1
            break
        breaks += byte == LF or (byte == CR and (at + 1 == size or data[at + 1] != LF))
        text[out] = data[at]
        out += 1
        at += 1
    return at, out, breaks
