"""Tells from a file's content what it is, unpacks it, and hands it to its reader."""

import io
import re
import tokenize
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO
from xml.parsers.expat import ExpatError

import numpy as np
import polars as pl
from python_calamine import CalamineError

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput
from stopwise.intake import archives, foreign, limits
from stopwise.intake.archives import Entry, is_archive, list_archive, unpacking
from stopwise.intake.arrays import is_parquet, read_embeddings, read_parquet
from stopwise.intake.decoding import decode
from stopwise.intake.delimited import read_delimited
from stopwise.intake.folders import Contents, read_texts, rows_naming
from stopwise.intake.labelling_tools import read_fasttext, without_bookkeeping
from stopwise.intake.records import read_json, read_ris
from stopwise.intake.table import Table, listing, quote
from stopwise.intake.workbook import read_workbook

_JSON = re.compile(r'\{\s*["\'}]|\[\s*([]["{]|[\d.]+\s*[],])|//.*\s+[{[]')
_RIS = re.compile(r"(^|[\r\n])TY  - [^\r\n]*\s+[A-Z][A-Z\d]  - ")
# What the libraries raise for a damaged file.
_DAMAGE = (
    *archives.DAMAGE, RuntimeError, tokenize.TokenError, CalamineError, ExpatError, KeyError,
    pl.exceptions.PolarsError, pl.exceptions.PanicException,
)  # fmt: skip


def read_table(path: Path, filename: str, options: ReadOptions, known: Collection[str] = ()) -> Table:
    """`known` are column names that the caller expects, which help to find the sheet and the header."""
    limits.check_bytes(path.stat().st_size)
    return read_bytes(path.read_bytes(), filename, options, known, limits.room(path.stat().st_size))


def read_bytes(data: bytes, filename: str, options: ReadOptions, known: Collection[str], room: int) -> Table:
    with refusing_damage():
        table = without_bookkeeping(
            _Reader(options, known, room).read(data, filename), known, options.label_column
        )
    table = table.without(np.isin(table.rows, options.skip_rows), "as asked")
    if not len(table) or not table.cells:
        raise InvalidInput(
            "no_rows", f"The file has no data rows. Its columns: {listing(table.cells) or 'none'}."
        )
    _check_lengths(table)
    return table


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = (str(error).splitlines() or [type(error).__name__])[0][:200]
        raise InvalidInput("unreadable_file", f"The file is damaged or cut short: {cause}") from error


def is_document(entries: Sequence[Entry]) -> bool:
    """Whether the zip is an office file."""
    return any(entry.name in ("[Content_Types].xml", "mimetype") for entry in entries)


@dataclass(frozen=True)
class _Reader:
    options: ReadOptions
    known: Collection[str]
    room: int
    """The bytes that the upload may unpack to."""

    def read(self, data: bytes, filename: str, depth: int = 0) -> Table:
        if depth > 2:
            raise InvalidInput("unreadable_file", "The file is packed several times over. Unpack it first.")
        if is_archive(file := io.BytesIO(data)):
            entries = list_archive(file, self.options.encoding)
            return self._document(data, entries) if is_document(entries) else self._archive(entries, depth)
        if (inner := unpacking(file)) is not file:
            return self.read(self._unpacked(inner), PurePosixPath(filename).stem, depth + 1)
        if is_parquet(data):
            return read_parquet(data, self.room)
        if data.startswith(b"\x93NUMPY"):
            return read_embeddings(data)
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            return read_workbook(data, "XLS", self.options, self.known, self.room)
        foreign.refuse_binary(data, filename)
        return self._text(data, filename)

    def _unpacked(self, file: IO[bytes]) -> bytes:
        unpacked = io.BytesIO()
        while block := file.read(2**22):
            unpacked.write(block)
            limits.check_bytes(unpacked.tell(), self.room)
        return unpacked.getvalue()

    def _document(self, data: bytes, entries: list[Entry]) -> Table:
        limits.check_bytes(sum(entry.size for entry in entries), self.room)
        parts = {entry.name: entry for entry in entries}
        if "mimetype" in parts and b"spreadsheet" in parts["mimetype"].read():
            return read_workbook(data, "ODS", self.options, self.known, self.room)
        foreign.refuse_document(parts)
        return read_workbook(data, "XLSX", self.options, self.known, self.room)

    def _archive(self, entries: list[Entry], depth: int) -> Table:
        """Text files, or else a table, an array of embeddings, or one of each."""
        contents, sheet = Contents.of(entries), self.options.sheet
        chosen = [entry for entry in entries if sheet in (entry.name, PurePosixPath(entry.name).name)]
        used = (
            contents.texts if contents.texts and not chosen else (chosen or contents.tables) + contents.arrays
        )
        limits.check_bytes(sum(entry.size for entry in used), self.room)
        if used and used is contents.texts:
            table = self._listed(read_texts(used, self.options.encoding), contents.tables, depth)
        elif not used or len(contents.arrays) > 1:
            found = listing((entry.name for entry in entries), 10) or "nothing"
            detail = f"An archive must hold images, text files or a table, not {found}. {foreign.FORMATS}"
            raise InvalidInput("not_a_table", detail)
        elif len(used) > 1 + len(contents.arrays):
            found = listing((entry.name for entry in used), 10)
            detail = f"The archive holds several tables: {found}. Keep one, or set sheet={used[0].name}."
            raise InvalidInput("ambiguous_sheet", detail)
        else:
            reader = (
                replace(self, options=self.options.model_copy(update={"sheet": None})) if chosen else self
            )
            table = _side_by_side(*(reader.read(entry.read(), entry.name, depth + 1) for entry in used))
        names = {entry.name for entry in used}
        if others := [entry.name for entry in entries if entry.name not in names]:
            table.notes.append(f"Files of the archive that are no items: {listing(others, 10)}.")
        return table

    def _listed(self, texts: Table, tables: list[Entry], depth: int) -> Table:
        """With the columns of answers in a table that lists the text files."""
        wanted = self.options.answer_columns
        if not wanted or len(tables) != 1 or texts.ids is None:
            return texts
        limits.check_bytes(tables[0].size, self.room)
        table = self.read(tables[0].read(), tables[0].name, depth + 1)
        rows = rows_naming(table, tables[0].name, texts.ids.to_list())
        if not rows:
            return texts
        places = pl.Series([rows.get(path) for path in texts.ids])
        found = {name: table.cells[name].gather(places) for name in map(table.match, wanted) if name}
        return replace(texts, cells=texts.cells | found)

    def _text(self, data: bytes, filename: str) -> Table:
        decoded = decode(data, self.options.encoding)
        data, start = decoded.utf8, decoded.utf8[:65_536].decode(errors="ignore").lstrip()
        if not start and (data.isspace() or not data):
            raise InvalidInput("empty_file", "The file is empty.")
        if self.options.separator and not filename.lower().endswith((".json", ".jsonl")):
            table = read_delimited(data, filename, self.options, self.known)
        elif _JSON.match(start):
            table = read_json(data, self.options.sheet, self.known)
        elif _RIS.search(start[:1_000]):
            table = read_ris(data)
        elif start.startswith("__label__"):
            table = read_fasttext(data)
        else:
            foreign.refuse_text(start)
            table = read_delimited(data, filename, self.options, self.known)
        format, notes = f"{table.format} in {decoded.encoding}", decoded.notes + table.notes
        return replace(table, format=format, notes=notes, encoding=decoded.encoding)


def _side_by_side(table: Table, embeddings: Table | None = None) -> Table:
    if embeddings is None:
        return table
    if len(embeddings) != len(table):
        detail = f"The table has {len(table):,} data rows but the array has {len(embeddings):,}."
        raise InvalidInput("bad_embeddings", detail)
    if "embedding" in table.cells:
        raise InvalidInput("repeated_column", "The array becomes the column 'embedding'. Rename the table's.")
    return replace(table, cells=table.cells | embeddings.cells, format=f"{table.format}, with a NumPy array")


def _check_lengths(table: Table) -> None:
    # Every item is stored with the names of its columns.
    size = len(table) * sum(map(len, table.cells))
    for name, cells in table.cells.items():
        if cells.dtype == pl.String and (weight := int(cells.estimated_size())) > limits.MAX_CELL_LENGTH:
            size += weight
            lengths = cells.str.len_chars().fill_null(0).to_numpy()
            if lengths.max() > limits.MAX_CELL_LENGTH:
                raise limits.long_cell(f"{table.place(int(lengths.argmax()))}, column {quote(name)},")
    limits.check_bytes(size // 2)
