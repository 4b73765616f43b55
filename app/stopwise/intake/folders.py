"""What the files of an archive are, and what their paths say about them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import polars as pl

from stopwise.errors import InvalidInput
from stopwise.intake import limits
from stopwise.intake.archives import Entry
from stopwise.intake.decoding import decode
from stopwise.intake.foreign import media_type
from stopwise.intake.table import Table

IMAGES = {f".{kind}" for kind in "jpg jpeg jfif png webp tif tiff bmp gif avif heic heif".split()}  # noqa: SIM905
_TABLE = re.compile(r"\.(csv|tsv|tab|data?|jsonl?|ndjson|parquet|xlsx?|ods|ris|arff|gz|bz2|xz)")
_PAPER = re.compile(r"(?i)(^|[/._-])(read_?me|licen[cs]e|copying|citation)([._-][^/]*)?$|(^|/)index$")
_FEW = 5
_MOST_SNIFFED = 2**28
_MANY_LINES = 50


@dataclass(frozen=True)
class Contents:
    images: list[Entry]
    texts: list[Entry]
    """Each is one item."""
    tables: list[Entry]
    arrays: list[Entry]

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Contents":
        images = [entry for entry in entries if entry.suffix in IMAGES]
        tables = [entry for entry in entries if _TABLE.fullmatch(entry.suffix)]
        arrays = [entry for entry in entries if entry.suffix == ".npy"]
        others = [entry for entry in entries if not _PAPER.search(entry.name)]
        texts = [entry for entry in others if entry.suffix == ".txt"]
        # Files without a telling name are taken for what the first of them is.
        unnamed = [entry for entry in others if not re.fullmatch(r"\.\d?[a-z][a-z\d]{0,6}", entry.suffix)]
        if unnamed and unnamed[0].size < _MOST_SNIFFED:
            family = media_type(unnamed[0].read()).partition("/")[0]
            images, texts = images + unnamed * (family == "image"), texts + unnamed * (family == "text")
        # A few texts are papers beside a table, or else are tables themselves if they are long.
        if len(texts) <= _FEW and (tables or arrays):
            texts = []
        elif len(texts) == 1 or (len(texts) <= _FEW and not images and any(map(_is_long, texts))):
            tables, texts = texts, []
        return cls(images, texts, tables, arrays)


def _is_long(entry: Entry) -> bool:
    return entry.size > limits.MAX_CELL_LENGTH or entry.read().count(b"\n") > _MANY_LINES


def read_texts(entries: Sequence[Entry], encoding: str | None) -> Table:
    """An item for each file, with its path as the id."""
    limits.check_shape(len(entries), 1)
    texts, encodings, notes = [], dict[str, None](), []
    for entry in entries:
        if entry.size > 4 * limits.MAX_CELL_LENGTH:
            raise limits.long_cell(repr(entry.name))
        decoded = decode(entry.read(), encoding, repr(entry.name))
        texts.append(decoded.utf8.decode())
        encodings[decoded.encoding] = None
        notes += decoded.notes
    return Table(
        {"text": pl.Series(texts, dtype=pl.String)},
        np.arange(len(texts)) + 1,
        f"text files in {', '.join(encodings)}",
        notes[:_FEW],
        row_noun="file",
        ids=pl.Series([entry.name for entry in entries]),
        roles={"text": "text"},
    )


def folder_labels(paths: Sequence[str], *, required: bool) -> list[str | None]:
    """The name of each file's own folder; none for a file that lies beside the class folders."""
    folders = [PurePosixPath(path).parent for path in paths]
    top = min(folders, key=lambda folder: len(folder.parts))
    wraps_all = all(folder.is_relative_to(top) for folder in folders) and len(set(folders)) > 1
    labels = [None if wraps_all and folder == top else folder.name or None for folder in folders]
    if required and not any(labels):
        raise InvalidInput("no_folders", "folder_labels is set, but no file of the archive is in a folder.")
    return labels


def rows_naming(table: Table, table_path: str, paths: Sequence[str]) -> dict[str, int]:
    """The row for each of `paths`, by the column that names most of them. Empty if none lists them."""
    folder = f"{PurePosixPath(table_path).parent}/"
    owners: dict[str, str | None] = {}
    for path in paths:
        parts = path.split("/")
        for name in {*("/".join(parts[at:]) for at in range(len(parts))), PurePosixPath(path).stem}:
            owners[name] = None if name in owners else path

    def named(cells: pl.Series) -> list[str | None]:
        names = (str(cell).strip().replace("\\", "/").removeprefix("./") for cell in cells)
        return [
            owners.get(folder + name) or owners.get(name) or owners.get(name.rpartition("/")[2])
            for name in names
        ]

    columns = [
        cells for cells in table.cells.values() if cells.dtype == pl.String or cells.dtype.is_integer()
    ]
    found = max(map(named, columns[:50]), key=lambda found: len(set(found) - {None}), default=[])
    rows = {path: row for row, path in enumerate(found) if path}
    # A chart called 1.png is not listed by a column of counts.
    return rows if 2 * len(rows) >= min(len(table), max(len(paths), 6)) else {}
