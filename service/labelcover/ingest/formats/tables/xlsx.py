"""Excel workbooks."""

import datetime
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import reduce
from itertools import chain, islice
from operator import or_
from typing import IO, Any

import numpy as np
import pyarrow as pa

from labelcover.ingest.formats.archive import check_packing
from labelcover.ingest.formats.content import BLOCK, Content, check_unpacked, damaged
from labelcover.ingest.formats.tables.cells import Rows
from labelcover.ingest.formats.tables.layout import extent, key, recognised
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_LAST_ROW = 1_048_576
_STRICT = {
    b"purl.oclc.org/ooxml/spreadsheetml/main": b"schemas.openxmlformats.org/spreadsheetml/2006/main",
    b"purl.oclc.org/ooxml/officeDocument/": b"schemas.openxmlformats.org/officeDocument/2006/",
}
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff]|FFF[EF])_")
_FORMULA = re.compile(rb"[<:]f[ >/]")
_MERGED = re.compile(rb'[<:]mergeCell ref="([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})"')
_TEXT, _WHOLE, _FRACTION, _BOOLEAN, _DATE, _MOMENT, _TIME = (1 << bit for bit in range(7))
_TYPES = {
    _WHOLE: pa.int64(),
    _WHOLE | _FRACTION: pa.float64(),
    _BOOLEAN: pa.bool_(),
    _DATE: pa.date32(),
    _DATE | _MOMENT: pa.timestamp("us"),
    _TIME: pa.time64("us"),
}

_Row = tuple[int, list[str], list[int]]
"""A filled row's number, its texts and their types."""


def read_sheet(
    content: Content, known: Collection[str], wanted: str | None
) -> tuple[str, Iterator[Rows], list[Message]]:
    """The name and the rows of the sheet that holds the table, and a warning if others have content."""
    name = content.name
    with damaged(name, ".xlsx"), warnings.catch_warnings(action="ignore"):
        _check_parts(content)
        file = _transitional(content)
        sheets = _sheets(file, data_only=True)
        heads = {
            title: {line: row for line, row, _ in islice(_rows(sheet, name), 30)}
            for title, sheet in sheets.items()
            if (title.lower() == wanted.lower() if wanted else sheet.sheet_state == "visible")
        }
    if wanted and not heads:
        raise BadInput("no_such_sheet", sheet=wanted, file=name, sheets=list(sheets))
    heads = {title: head for title, head in heads.items() if head}
    if not heads:
        raise BadInput("empty_workbook", file=name)

    def likeness(title: str) -> tuple[int, bool]:
        head = heads[title].values()
        return max(recognised(row, known) for row in head), sum(len(row) > 1 for row in head) > 1

    best = max(heads, key=likeness)
    others = [title for title in heads if title != best]
    names = {title: set(map(key, head[_heading(head, known)])) for title, head in heads.items()}
    if twins := [title for title in others if names[title] == names[best]]:
        raise BadInput("sheets_alike", file=name, sheets=[best, *twins])
    with damaged(name, ".xlsx"), warnings.catch_warnings(action="ignore"):
        _check_formulas(file, sheets[best], name)
        merged = _merged(sheets[best], below=_heading(heads[best], known))
    notes = [Message("sheet_guessed", file=name, sheet=best, others=others)] if others else []
    return best, _blocks(_filled_down(_rows(sheets[best], name), merged), name), notes


def column_type(flags: list[int]) -> pa.DataType:
    """Give the type that holds all of a column's cells, from `Rows.column_types`."""
    found = reduce(or_, flags)
    return next((kind for held, kind in _TYPES.items() if found and found | held == held), pa.large_string())


def _sheets(file: IO[bytes], data_only: bool) -> dict[str, Any]:
    from openpyxl import load_workbook

    book = load_workbook(file, read_only=True, data_only=data_only, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some writers declare a wrong size, which would cut the table short.
    return {sheet.title: sheet for sheet in book.worksheets}


def _heading(head: dict[int, list[str]], known: Collection[str]) -> int:
    """Give the number of the row that is likeliest to be the header."""
    return max(head, key=lambda line: (recognised(head[line], known), len(head[line])))


def _check_formulas(file: IO[bytes], sheet: Any, name: str) -> None:
    """Refuse a formula that no spreadsheet has worked out. Programs save it with no value, or with 0."""
    if not any(map(_FORMULA.search, _xml(sheet))):
        return
    archive = zipfile.ZipFile(file)
    books = (archive.read(part) for part in archive.namelist() if part.endswith("workbook.xml"))
    is_stale = any(re.search(rb'fullCalcOnLoad="(1|true)"', book) for book in books)
    formulas = _sheets(file, data_only=False)[sheet.title]
    for written, computed in islice(zip(formulas.iter_rows(), sheet.iter_rows(), strict=True), _LAST_ROW):
        for formula, cell in zip(written, computed, strict=True):
            is_missing = cell.value is None and cell.data_type != "str"  # That is an empty text.
            if formula.data_type == "f" and (is_missing or (is_stale and cell.value == 0)):
                raise BadInput("formula_without_value", file=name, sheet=sheet.title, cell=formula.coordinate)


def _xml(sheet: Any) -> Iterator[bytes]:
    """Give a sheet's XML in pieces of whole tags. Searching it spares most workbooks a second parsing."""
    with sheet._get_source() as file:
        rest = b""
        while block := file.read(BLOCK):
            whole, _, rest = (rest[-BLOCK:] + block).rpartition(b">")
            yield whole + b">"


def _merged(sheet: Any, below: int) -> dict[int, list[tuple[int, int]]]:
    """List under their first rows the column and last row of the cells that are merged downwards."""
    from openpyxl.utils import column_index_from_string

    merged = defaultdict(list)
    for column, first, last in chain.from_iterable(map(_MERGED.findall, _xml(sheet))):
        if below < int(first) < int(last):
            merged[int(first)].append((column_index_from_string(column.decode()) - 1, int(last)))
    return merged


def _filled_down(rows: Iterator[_Row], merged: dict[int, list[tuple[int, int]]]) -> Iterator[_Row]:
    """Give each row the merged cells that it shows. The file has their values only in their first rows."""
    spans: list[tuple[int, int, str, int]] = []
    for line, row, types in rows:
        spans = [span for span in spans if line <= span[1]]
        for column, _, text, kind in spans:
            row += [""] * (column + 1 - len(row))
            types += [0] * (column + 1 - len(types))
            row[column], types[column] = text, kind
        spans += [(at, last, row[at], types[at]) for at, last in merged.get(line, ()) if at < len(row)]
        yield line, row, types


def _check_parts(content: Content) -> None:
    parts = zipfile.ZipFile(content.file).infolist()
    if any(part.filename.endswith("/data.pkl") for part in parts):
        raise BadInput("torch_file", file=content.name)
    if not any(part.filename.startswith("xl/") for part in parts):
        raise BadInput("zip_not_workbook", file=content.name)
    # zipfile never gives more than a part declares. openpyxl streams the sheets and holds the other XML.
    check_unpacked(sum(part.file_size for part in parts), content.size, content.name, content.settings)
    for part in parts:
        check_packing(part, content.name)
    held = sum(p.file_size for p in parts if not p.filename.startswith(("xl/worksheets/sheet", "xl/media/")))
    content.settings.check("max_json_bytes", held, f"The size of the text and styles in {content.name}")


def _transitional(content: Content) -> IO[bytes]:
    """The workbook under the namespaces that openpyxl knows. Strict Open XML has others for the same tags."""
    archive = zipfile.ZipFile(content.file)
    if "xl/workbook.xml" not in archive.namelist() or not any(
        strict in archive.read("xl/workbook.xml") for strict in _STRICT
    ):
        return content.file
    size = sum(part.file_size for part in archive.infolist())
    content.settings.check("max_json_bytes", size, f"The size of {content.name}, a Strict Open XML workbook,")
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as copy:
        for part in archive.infolist():
            data = archive.read(part)
            for strict, usual in _STRICT.items():
                data = data.replace(b'="http://' + strict, b'="http://' + usual)
            copy.writestr(part.filename, data)
    return file


def _blocks(rows: Iterator[_Row], name: str) -> Iterator[Rows]:
    while True:
        with damaged(name, ".xlsx"), warnings.catch_warnings(action="ignore"):
            block = list(islice(rows, 2000))
            if not block:
                return
            lines, texts, types = zip(*block, strict=True)
            made = Rows.of(list(texts), list(lines))
            made = replace(made, types=np.fromiter(chain.from_iterable(types), np.uint8))
        yield made


def _rows(sheet: Any, name: str) -> Iterator[_Row]:
    for line, cells in enumerate(sheet.iter_rows(), 1):
        if line > _LAST_ROW:
            raise BadInput("too_many_sheet_rows", file=name, most=_LAST_ROW)
        read = list(map(_read, cells))
        row = [text for text, _ in read]
        if width := extent(row):
            yield line, row[:width], [kind if text else 0 for text, kind in read[:width]]


def _read(cell: Any) -> tuple[str, int]:
    value = cell.value
    if value is None:
        return "", _TEXT
    if isinstance(value, str):
        return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value).strip(" \t\r\n\xa0"), _TEXT
    if isinstance(value, bool):
        return str(value).upper(), _BOOLEAN
    if isinstance(value, int | float):
        if abs(value) >= 1e15 or value % 1:
            return str(value), _FRACTION if isinstance(value, float) else _TEXT
        if value >= 0 and re.fullmatch("00+", cell.number_format):
            return str(int(value)).zfill(len(cell.number_format)), _TEXT  # The sheet shows 7 as 007.
        return str(int(value)), _WHOLE
    if isinstance(value, datetime.datetime):
        return (str(value), _MOMENT) if value.time() != datetime.time() else (str(value.date()), _DATE)
    return str(value), {datetime.date: _DATE, datetime.time: _TIME}.get(type(value), _TEXT)
