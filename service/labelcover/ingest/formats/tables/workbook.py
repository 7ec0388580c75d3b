"""A table as an Excel workbook, sent while it is written.

openpyxl gathers a whole sheet on disk before it gives a byte, which takes minutes for a large data set.
"""

import datetime
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.cells import Column, as_texts, shown
from labelcover.runtime.errors import BadInput

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 1_048_576, 16_384, 32_767
"""Excel's limits. It counts a cell's length in UTF-16."""

_EXACT_DIGITS = 15
_DAY_ZERO = datetime.datetime(1899, 12, 30)
_FIRST_DAY, _LAST_DAY = 61, 2_958_465
"""Excel's calendar is right from March 1900 to the year 9999."""
_NUMBER_FORMATS = {"general": 0, "text": 49, "date": 164, "moment": 165, "time": 21}
_STYLES = {name: place for place, name in enumerate(_NUMBER_FORMATS)}
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
"""Excel writes these as `_x000D_`, and so also the underscore of a text that looks like that."""

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_MEDIA = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_CELL_FORMATS = "".join(
    f'<xf numFmtId="{number}" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>'
    for number in _NUMBER_FORMATS.values()
)
_PARTS = {
    "[Content_Types].xml": f"""<Types xmlns="{_PACKAGE}/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml" ContentType="{_MEDIA}.sheet.main+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_MEDIA}.worksheet+xml"/>
<Override PartName="/xl/styles.xml" ContentType="{_MEDIA}.styles+xml"/>
</Types>""",
    "_rels/.rels": f"""<Relationships xmlns="{_PACKAGE}/relationships">
<Relationship Id="rId1" Type="{_RELATIONS}/officeDocument" Target="xl/workbook.xml"/>
</Relationships>""",
    "xl/workbook.xml": f"""<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}">
<sheets><sheet name="Data set" sheetId="1" r:id="rId1"/></sheets>
</workbook>""",
    "xl/_rels/workbook.xml.rels": f"""<Relationships xmlns="{_PACKAGE}/relationships">
<Relationship Id="rId1" Type="{_RELATIONS}/worksheet" Target="worksheets/sheet1.xml"/>
<Relationship Id="rId2" Type="{_RELATIONS}/styles" Target="styles.xml"/>
</Relationships>""",
    "xl/styles.xml": f"""<styleSheet xmlns="{_MAIN}">
<numFmts count="2"><numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd"/>
<numFmt numFmtId="165" formatCode="yyyy\\-mm\\-dd\\ hh:mm:ss"/></numFmts>
<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill>
<fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="{len(_NUMBER_FORMATS)}">{_CELL_FORMATS}</cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>""",
}


def check_size(rows: int, columns: int) -> None:
    """Refuse a table that Excel would cut short. `rows` is without the header."""
    for unit, count, most in (("rows", rows, MOST_ROWS - 1), ("columns", columns, MOST_COLUMNS)):
        if count > most:
            raise BadInput("too_large_for_workbook", count=count, unit=unit, most=most)


def measure(name: str, column: Column, ids: pa.Array) -> int:
    """Count a column's bytes as text, and refuse a cell that Excel would cut short. `ids` names each row."""
    texts = as_texts(column)
    for row in pc.indices_nonzero(pc.greater(pc.binary_length(texts), LONGEST_CELL)).to_pylist():
        if (length := len(texts[row].as_py().encode("utf-16-le")) // 2) > LONGEST_CELL:
            node = ids[row].as_py()
            raise BadInput(
                "cell_too_long_for_workbook", column=name, node=node, length=length, most=LONGEST_CELL
            )
    return texts.nbytes


class _Pipe(io.BytesIO):
    """A file that zipfile cannot go back in, so that what it has written can be sent."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def drained(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written


def write_workbook(names: Sequence[str], tables: Iterable[pa.Table], rows: int, size: int) -> Iterator[bytes]:
    """Write tables that have passed the checks. They have so many `rows` and about `size` bytes of text."""
    from openpyxl.utils import get_column_letter

    letters = [get_column_letter(place + 1) for place in range(len(names))]
    may_pass_2_gb = 100 * rows * len(names) + 7 * size >= 1 << 31
    pipe, line = _Pipe(), 1
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, part in _PARTS.items():
            archive.writestr(name, _XML + part)
        with archive.open("xl/worksheets/sheet1.xml", "w", force_zip64=may_pass_2_gb) as sheet:
            sheet.write(_top(len(names), f"{letters[-1]}{rows + 1}").encode())
            sheet.write(_row(line, letters, map(_text, names)).encode())
            for table in tables:
                cells = enumerate(zip(*map(_cells, table.columns), strict=True), line + 1)
                sheet.write("".join(_row(at, letters, row) for at, row in cells).encode())
                line += len(table)
                yield pipe.drained()
            sheet.write(b"</sheetData></worksheet>")
    yield pipe.drained()


def _top(width: int, last_cell: str) -> str:
    """The columns are wide enough for a date with its time, which Excel would otherwise show as ####."""
    return (
        f'{_XML}<worksheet xmlns="{_MAIN}"><dimension ref="A1:{last_cell}"/>'
        f'<cols><col min="1" max="{width}" width="20" customWidth="1"/></cols><sheetData>'
    )


def _row(line: int, letters: list[str], cells: Iterable[str | None]) -> str:
    filled = (f'<c r="{at}{line}"{cell}</c>' for at, cell in zip(letters, cells, strict=True) if cell)
    return f'<row r="{line}">{"".join(filled)}</row>'


def _cells(column: Column) -> list[str | None]:
    """Give each cell's XML from its attributes on. What Excel cannot hold exactly is written as text."""
    kind = column.type
    write: Any = _text
    if pa.types.is_boolean(kind):
        write = _boolean
    elif pa.types.is_floating(kind):
        write = _number
    elif pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        write = _exact_number
    elif pa.types.is_date(kind) or pa.types.is_time(kind) or (pa.types.is_timestamp(kind) and not kind.tz):
        write = _moment
    return [None if cell is None else write(cell) for cell in shown(column).to_pylist()]


def _text(text: str) -> str:
    safe = _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text))
    return f' s="{_STYLES["text"]}" t="inlineStr"><is><t xml:space="preserve">{safe}</t></is>'


def _boolean(value: bool) -> str:
    return f' t="b"><v>{value:d}</v>'


def _number(value: object, style: str = "general") -> str:
    return f' s="{_STYLES[style]}"><v>{value}</v>'


def _exact_number(value: int | str) -> str:
    return _number(value) if len(Decimal(value).as_tuple().digits) <= _EXACT_DIGITS else _text(str(value))


def _moment(text: str) -> str:
    """Excel counts dates and times in days, to a millisecond."""
    parts = re.fullmatch(r"(?:([1-9]\d{3}-\d\d-\d\d) ?)?(?:(\d\d:\d\d:\d\d(?:\.\d{3})?)0*)?", text)
    if not parts:
        return _text(text)
    day, time = parts.groups()
    moment = datetime.datetime.fromisoformat(f"{day or _DAY_ZERO.date()} {time or '00:00'}")
    days = (moment - _DAY_ZERO) / datetime.timedelta(days=1)
    if day and not _FIRST_DAY <= days <= _LAST_DAY:
        return _text(text)
    return _number(days, "moment" if day and time else "date" if day else "time")
