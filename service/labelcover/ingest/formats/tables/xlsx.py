"""Excel workbooks."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from itertools import islice
from typing import IO, Any

from labelcover.ingest.formats.archive import check_packing
from labelcover.ingest.formats.content import Content, check_unpacked, damaged
from labelcover.ingest.formats.tables.cells import Rows
from labelcover.ingest.formats.tables.layout import extent, recognised
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_LAST_ROW = 1_048_576
_STRICT = {
    b"purl.oclc.org/ooxml/spreadsheetml/main": b"schemas.openxmlformats.org/spreadsheetml/2006/main",
    b"purl.oclc.org/ooxml/officeDocument/": b"schemas.openxmlformats.org/officeDocument/2006/",
}
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff]|FFF[EF])_")


def read_sheet(
    content: Content, known: Collection[str], wanted: str | None
) -> tuple[str, Iterator[Rows], list[Message]]:
    """The name and the rows of the sheet that holds the table, and a warning if others have content."""
    from openpyxl import load_workbook

    name = content.name
    with damaged(name, ".xlsx"), warnings.catch_warnings(action="ignore"):
        _check_parts(content)
        book = load_workbook(_transitional(content), read_only=True, data_only=True, keep_links=False)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        for sheet in sheets.values():
            sheet.reset_dimensions()  # Some writers declare a wrong size, which would cut the table short.
        heads = {
            title: [row for _, row in islice(_rows(sheet, name), 30)]
            for title, sheet in sheets.items()
            if (title.lower() == wanted.lower() if wanted else sheet.sheet_state == "visible")
        }
    if wanted and not heads:
        raise BadInput("no_such_sheet", sheet=wanted, file=name, sheets=list(sheets))
    heads = {title: head for title, head in heads.items() if head}
    if not heads:
        raise BadInput("empty_workbook", file=name)

    def likeness(title: str) -> tuple[int, bool]:
        head = heads[title]
        return max(recognised(row, known) for row in head), sum(len(row) > 1 for row in head) > 1

    best = max(heads, key=likeness)
    notes = []
    if others := [title for title in heads if title != best]:
        notes.append(Message("sheet_guessed", file=name, sheet=best, others=others))
    return best, _blocks(sheets[best], name), notes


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


def _blocks(sheet: Any, name: str) -> Iterator[Rows]:
    rows = _rows(sheet, name)
    while True:
        with damaged(name, ".xlsx"), warnings.catch_warnings(action="ignore"):
            block = list(islice(rows, 2000))
            if not block:
                return
            made = Rows.of([row for _, row in block], [line for line, _ in block])
        yield made


def _rows(sheet: Any, name: str) -> Iterator[tuple[int, list[str]]]:
    for line, cells in enumerate(sheet.iter_rows(), 1):
        if line > _LAST_ROW:
            raise BadInput("too_many_sheet_rows", file=name, most=_LAST_ROW)
        row = [_text(cell) for cell in cells]
        if width := extent(row):
            yield line, row[:width]


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value).strip(" \t\r\n\xa0")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    if isinstance(value, int) and value >= 0 and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # The sheet shows 7 as 007.
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)
