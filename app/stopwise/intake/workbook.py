"""XLSX, XLS and ODS workbooks."""

import io
from collections.abc import Collection

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput
from stopwise.intake.extents import check_extent
from stopwise.intake.layout import find_header, head_size, table_under
from stopwise.intake.table import Table, as_series, fold, listing, quote, spell


def read_workbook(data: bytes, format: str, options: ReadOptions, known: Collection[str], room: int) -> Table:
    check_extent(data, format, room)
    try:
        book, merges = CalamineWorkbook.from_filelike(io.BytesIO(data)), format != "ODS"
    except CalamineError as error:
        detail = f"The file is no workbook, is damaged or has a password ({error})."
        raise InvalidInput("unreadable_file", f"{detail} Save it as .xlsx, with no password.") from error
    sheet = book.get_sheet_by_name(_choose_sheet(book, options.sheet, known), load_merged_cells=merges)
    rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    head = [[spell(cell) for cell in row] for row in rows[: head_size(options)]]
    header_row, header = find_header(head, options, known)
    # A value merged downwards is stored once but holds for each of its rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        if top >= header_row and left < len(header):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    columns = [as_series(cells[header_row:]) for cells in zip(*rows, strict=True)]
    table = table_under(header_row, header, columns, format, options)
    if others := [name for name in book.sheet_names if name != sheet.name]:
        table.notes.append(f"Read the sheet {quote(sheet.name)} and left out {listing(others)}.")
    return table


def _choose_sheet(book: CalamineWorkbook, wanted: str | None, known: Collection[str]) -> str:
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        for sheet in worksheets:
            if fold(sheet.name) == fold(wanted):
                return sheet.name
        choices = listing(sheet.name for sheet in worksheets)
        raise InvalidInput("unknown_sheet", f"The workbook has no sheet {quote(wanted)}. It has: {choices}.")

    names = set(map(fold, known))
    ranks = {}
    for name in (sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible):
        if len(worksheets) == 1:
            return name
        cells = book.get_sheet_by_name(name, load_merged_cells=False)
        head = {fold(spell(cell)) for row in cells.to_python(nrows=20) for cell in row}
        ranks[name] = (len(names & head), cells.height * cells.width, cells.width)
    if not ranks:
        raise InvalidInput("empty_file", "The workbook has no visible sheet. Name one with the sheet option.")
    best = max(ranks, key=ranks.__getitem__)
    found, size, width = ranks[best]
    # Notes are much smaller than the table, and of another width.
    rivals = [name for name, (f, s, w) in ranks.items() if f == found and s and (4 * s > size or w == width)]
    if len(rivals) > 1:
        detail = f"Several sheets hold a table: {listing(rivals)}. Keep one, or set the sheet option."
        raise InvalidInput("ambiguous_sheet", detail)
    return best
