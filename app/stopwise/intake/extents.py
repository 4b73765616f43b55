"""The workbook reader fills the rectangle round a sheet's values, so a far-off cell could exhaust memory."""

import io
import re
import struct
import zipfile
from collections.abc import Iterator
from xml.parsers import expat

from stopwise.intake import limits

_CELL_BYTES = 32
_CELL = re.compile(rb"""\sr=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]{0,150}(?<!/)>""")
_SHARED_CELL = re.compile(rb"""t=["']s["'][^<]{0,150}<(?:\w+:)?v>(\d{1,12})<""")


def check_extent(data: bytes, format: str, room: int) -> None:
    for rows, columns, text in {"XLSX": _xlsx, "XLS": _xls, "ODS": _ods}[format](data):
        limits.check_shape(rows - 1, columns)
        limits.check_bytes(text, room)
        limits.check_bytes(min(_CELL_BYTES * rows * columns, limits.MAX_BYTES), room)


_Extents = Iterator[tuple[int, int, int]]
"""The rows, columns and characters so far."""


def _xlsx(data: bytes) -> _Extents:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        long = _long_shared_strings(archive)
        for name in archive.namelist():
            rows = columns = text = 0
            with archive.open(name) as part:
                tail = b""
                while block := part.read(2**22):
                    xml, tail = tail + block, block[-200:]
                    if long:
                        text += sum(long.get(int(index), 0) for index in _SHARED_CELL.findall(xml))
                    if cells := _CELL.findall(xml):
                        letters, numbers = map(set, zip(*cells, strict=True))
                        rows = max(rows, *map(int, numbers))
                        columns = max(columns, *map(_column_number, letters))
                    yield rows, columns, text


def _long_shared_strings(archive: zipfile.ZipFile) -> dict[int, int]:
    """Their sizes by index. The reader copies a shared string into each cell that refers to it."""
    parts = (archive.read(name) for name in archive.namelist() if name.lower().endswith("sharedstrings.xml"))
    sizes = (enumerate(map(len, re.split(rb"<(?:\w+:)?si[\s>/]", part)[1:])) for part in parts)
    return {index: size for part in sizes for index, size in part if size > 2 * _CELL_BYTES}


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _xls(data: bytes) -> _Extents:
    """Records of a text or a number give their row and column. All sheets are read at once."""
    sheets = data.split(b"\x09\x08\x10\x00\x00\x06\x10\x00")
    rows = columns = 0
    for sheet in sheets:
        found = re.findall(
            rb"(?s)(?:\xfd\x00\x0a|\x03\x02\x0e|\x7e\x02\x0a|\x05\x02\x08)\x00(...\x00)", sheet
        )
        cells = list(struct.iter_unpack("<HH", b"".join(found)))
        rows += max((row + 1 for row, _ in cells), default=0)
        columns = max([columns, *(column + 1 for _, column in cells)])
        yield rows, columns, 0


def _ods(data: bytes) -> _Extents:
    """A row or a cell says how often it repeats. All sheets are read at once."""
    rows = columns = text = row = column = down = across = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal rows, columns, text, row, column, down, across
        if tag == "table:table":
            row = rows
        elif tag == "table:table-row":
            down, column = int(attributes.get("table:number-rows-repeated", 1)), 0
            row += down
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            across = int(attributes.get("table:number-columns-repeated", 1))
            column += across
            if any(name.startswith(("office:", "table:formula")) for name in attributes):
                rows, columns = row, max(columns, column)
                count(attributes.get("office:string-value", ""))
        elif tag == "text:s":
            text += down * across * int(attributes.get("text:c", 1))

    def count(characters: str) -> None:
        nonlocal text
        text += down * across * len(characters)

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler = start, count
    with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open("content.xml") as part:
        while block := part.read(2**20):
            parser.Parse(block)
            yield rows, columns, text
