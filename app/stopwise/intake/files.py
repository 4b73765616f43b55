"""Tells from a file's content what it is, unpacks it, and hands it to its reader."""

import gzip
import io
import re
import tokenize
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
import polars as pl
from bs4.dammit import UnicodeDammit
from python_calamine import CalamineError

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput
from stopwise.intake import limits
from stopwise.intake.arrays import read_embeddings, read_parquet
from stopwise.intake.delimited import read_delimited
from stopwise.intake.records import read_json
from stopwise.intake.table import Table, listing, quote
from stopwise.intake.workbook import read_workbook

_FORMATS = "Upload CSV, TSV, XLSX, Parquet, JSON, JSON Lines, a .npy array or a zip of images."
_TABLES = {".csv", ".tsv", ".tab", ".data", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".gz"}
_PAPERS = {".txt", ".md", ".pdf", ".names"}
_OFFICE_PARTS = {"[Content_Types].xml", "mimetype"}
# What the libraries raise for a damaged file.
_DAMAGE = (
    zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, ValueError, RuntimeError, tokenize.TokenError,
    CalamineError, pl.exceptions.PolarsError, pl.exceptions.PanicException,
)  # fmt: skip


def holds_images(path: Path) -> bool:
    """Whether it is a zip of something other than a workbook, tables and their papers."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return False
    try:
        with zipfile.ZipFile(path) as archive:
            office = not _OFFICE_PARTS.isdisjoint(archive.namelist())
            return not office and any(
                _suffix(name) not in {*_TABLES, *_PAPERS, ".npy"} for name in _members(archive)
            )
    except _DAMAGE:
        return False


def read_table(path: Path, filename: str, options: ReadOptions, known: Collection[str] = ()) -> Table:
    """`known` are column names that the caller expects, which help to find the sheet and the header.

    Their cells keep their spelling.
    """
    limits.check_bytes(path.stat().st_size)
    try:
        table = _read(path.read_bytes(), filename, options, known)
    except _DAMAGE as error:
        cause = (str(error).splitlines() or [type(error).__name__])[0][:200]
        raise InvalidInput("unreadable_file", f"The file is damaged or cut short: {cause}") from error
    table = table.without(np.isin(table.rows, options.skip_rows), "as asked")
    if not len(table) or not table.cells:
        raise InvalidInput(
            "no_rows", f"The file has no data rows. Its columns: {listing(table.cells) or 'none'}."
        )
    _check_lengths(table)
    return table


def _read(data: bytes, filename: str, options: ReadOptions, known: Collection[str], depth: int = 0) -> Table:
    if depth > 2:
        raise InvalidInput("unreadable_file", "The file is packed several times over. Unpack it first.")
    if data.startswith(b"\x1f\x8b"):
        return _read(_gunzip(data), filename.removesuffix(".gz"), options, known, depth + 1)
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "xl/workbook.xml" in archive.namelist():
                return read_workbook(data, options, known)
            names = _table_members(archive)
            limits.check_bytes(sum(archive.getinfo(name).file_size for name in names))
            return _side_by_side(
                *(_read(archive.read(name), name, options, known, depth + 1) for name in names)
            )
    if data.startswith(b"PAR1\x15") or (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
        return read_parquet(data)
    if data.startswith(b"\x93NUMPY"):
        return read_embeddings(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        detail = "The file is an old .xls workbook or has a password. Save it as .xlsx, with no password."
        raise InvalidInput("unreadable_file", detail)
    return _read_text(data, filename, options, known)


def _gunzip(data: bytes) -> bytes:
    unpacked = io.BytesIO()
    with gzip.open(io.BytesIO(data)) as file:
        while block := file.read(2**22):
            unpacked.write(block)
            limits.check_bytes(unpacked.tell())
    return unpacked.getvalue()


def _suffix(name: str) -> str:
    path = PurePosixPath(name.lower())
    return ".md" if path.name in {"readme", "license", "licence"} else path.suffix


def _members(archive: zipfile.ZipFile) -> list[str]:
    return [name for name in archive.namelist() if not re.search(r"(^|/)(__MACOSX/|\.[^./])|/$", name)]


def _table_members(archive: zipfile.ZipFile) -> list[str]:
    """A table, an array of embeddings, or one of each."""
    members = _members(archive)

    def ending(suffixes: Collection[str]) -> list[str]:
        return [name for name in members if _suffix(name) in suffixes]

    arrays = ending({".npy"})
    tables = ending(_TABLES) or ([] if arrays else ending({".txt"}))
    if len(tables) > 1 or len(arrays) > 1 or not tables + arrays:
        found = listing(members, 10) or "nothing"
        raise InvalidInput("not_a_table", f"A zip must hold images or one table, not {found}. {_FORMATS}")
    return tables + arrays


def _side_by_side(table: Table, embeddings: Table | None = None) -> Table:
    if embeddings is None:
        return table
    if len(embeddings) != len(table):
        detail = f"The table has {len(table):,} data rows but the array has {len(embeddings):,}."
        raise InvalidInput("bad_embeddings", detail)
    if "embedding" in table.cells:
        raise InvalidInput("repeated_column", "The array becomes the column 'embedding'. Rename the table's.")
    return replace(table, cells=table.cells | embeddings.cells, format=f"{table.format}, with a NumPy array")


def _read_text(data: bytes, filename: str, options: ReadOptions, known: Collection[str]) -> Table:
    data, encoding = _as_utf8(data, options.encoding)
    start = data[:4096].decode(errors="ignore").lstrip()
    if not start and (data.isspace() or not data):
        raise InvalidInput("empty_file", "The file is empty.")
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", start)) > max(len(start) / 50, 1) or start.startswith("%PDF"):
        raise InvalidInput("unreadable_file", f"The file is binary data of no known format. {_FORMATS}")
    if encoding is None:
        detail = f"The file is not text in UTF-8 or {options.encoding}. Save it as UTF-8, or set encoding."
        raise InvalidInput("unreadable_file", detail)
    if re.match(r"<[!?]|<html|```", start, re.IGNORECASE):
        detail = f"The file is not a table: it starts with the markup {quote(start.splitlines()[0])}."
        raise InvalidInput("not_a_table", f"{detail} {_FORMATS}")
    if options.separator is None and re.match(r'\{\s*["\'}]|\[\s*([]["{]|[\d.]+\s*[],])|//.*\s+[{[]', start):
        table = read_json(data)
    else:
        table = read_delimited(data, filename, options, known)
    return replace(table, format=f"{table.format} in {encoding}")


def _as_utf8(data: bytes, legacy: str) -> tuple[bytes, str | None]:
    """The text, and the encoding that it was in, if it is one that the user can expect."""
    if data.isascii():
        return data, "utf-8"
    decoded = UnicodeDammit(data, user_encodings=["utf-8", legacy])
    if not decoded.markup:
        return b"", "utf-8"
    encoding = decoded.original_encoding or ""
    expected = encoding.startswith(("utf-", legacy.lower())) and not decoded.contains_replacement_characters
    return (decoded.unicode_markup or "").encode(errors="replace"), encoding if expected else None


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
