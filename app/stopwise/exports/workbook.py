"""XLSX, written as it is sent. The libraries for it give no byte until the last row is in."""

import zipfile
from typing import IO

import numpy as np
import polars as pl

from stopwise.errors import TooLarge
from stopwise.exports.answers import AnswerRows
from stopwise.exports.rows import Rows

_MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_MOST_CHARACTERS = 32_767
_MOST_EXACT = 10**15

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_LINK = (
    f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{_RELATIONS}/{{}}" Target="{{}}"/></Relationships>'
)
_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/></Types>',
    "_rels/.rels": _LINK.format("officeDocument", "xl/workbook.xml"),
    "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATIONS}">'
    '<sheets><sheet name="labels" sheetId="1" r:id="rId1"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": _LINK.format("worksheet", "worksheets/sheet1.xml"),
}
# XML cannot hold these at all, so the format has an escape of its own.
_BANNED = (*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF)
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"} | {chr(c): f"_x{c:04X}_" for c in _BANNED}


def write_xlsx(rows: Rows | AnswerRows, file: IO[bytes]) -> None:
    _check(rows)
    cells = rows.items.cells
    # Older spreadsheets cannot open the zip format's large variant, so it is used only if it may be needed.
    is_huge = 80 * len(rows) * len(rows.schema) + 2 * (len(cells.others.data) + len(cells.lines.data)) > 2**31
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, text in _PARTS.items():
            book.writestr(zipfile.ZipInfo(name), text)
        with book.open("xl/worksheets/sheet1.xml", "w", force_zip64=is_huge) as sheet:
            sheet.write(f"<worksheet {_MAIN}><sheetData>".encode())
            sheet.write(_xml(pl.DataFrame([rows.schema.names()], orient="row")))
            for frame in rows:
                sheet.write(_xml(frame))
            sheet.write(b"</sheetData></worksheet>")


def _xml(frame: pl.DataFrame) -> bytes:
    cells = [_cell(pl.nth(at), dtype).fill_null("<c/>") for at, dtype in enumerate(frame.dtypes)]
    text: str = frame.select(pl.concat_str(pl.lit("<row>"), *cells, pl.lit("</row>")).str.join()).item()
    return text.encode()


def _cell(values: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype == pl.Boolean:
        return '<c t="b"><v>' + values.cast(pl.UInt8).cast(pl.String) + "</v></c>"
    text = values.cast(pl.String)
    if dtype.is_numeric():
        number = "<c><v>" + text + "</v></c>"
        # A spreadsheet keeps 15 digits, so a longer whole number stays text.
        return (
            pl.when(values.abs() < _MOST_EXACT).then(number).otherwise(_text(text))
            if dtype.is_integer()
            else number
        )
    return _text(text.str.replace_all("_(x[0-9A-Fa-f]{4}_)", "_x005F_$1").str.replace_many(_ESCAPES))


def _text(escaped: pl.Expr) -> pl.Expr:
    """A cell of this type is never run."""
    return '<c t="inlineStr"><is><t xml:space="preserve">' + escaped + "</t></is></c>"


def _check(rows: Rows | AnswerRows) -> None:
    def refuse(limit: str) -> TooLarge:
        return TooLarge("too_large_for_xlsx", f"A workbook holds {limit}. Export as csv, jsonl or parquet.")

    if len(rows) > _MOST_ROWS or len(rows.schema) > _MOST_COLUMNS:
        raise refuse(f"at most {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns")
    if rows.originals:
        for position in np.flatnonzero(np.diff(rows.items.cells.others.offsets) > _MOST_CHARACTERS).tolist():
            cells = rows.items.cells[position].values()
            if any(len(str(cell).encode("utf-16-le")) > 2 * _MOST_CHARACTERS for cell in cells):
                item = rows.items.id(position)
                raise refuse(f"at most {_MOST_CHARACTERS:,} characters a cell, and item {item!r} has more")
