"""An upload of images: its files, and the table that lists them if it has one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from stopwise.contract.datasets import ReadOptions
from stopwise.errors import InvalidInput, TooLarge
from stopwise.intake import archives, limits
from stopwise.intake.archives import Entry, is_archive, list_archive
from stopwise.intake.arrays import is_parquet, picture_column, read_parquet
from stopwise.intake.files import is_document, read_bytes, refusing_damage
from stopwise.intake.folders import Contents, rows_naming
from stopwise.intake.table import Table, as_text, quote

_MOST_TABLES = 10
_MOST_CHARTS = 20


@dataclass(frozen=True)
class ImageSet:
    entries: list[Entry]
    tables: list[tuple[Table, dict[str, int]]] = field(default_factory=list)
    """Those that list the images, each with its row for an entry's name."""


def holds_images(path: Path, options: ReadOptions) -> bool:
    with path.open("rb") as file, refusing_damage():
        if not is_archive(file):
            return is_parquet(file.read(5)) and picture_column(path) is not None
        entries = list_archive(file, options.encoding)
        contents = Contents.of(entries)
        images = len(contents.images)
        if (
            is_document(entries)
            or max(len(contents.texts), len(contents.tables) - 1) > 2 * images
            or not images
        ):
            return False
        if images > _MOST_CHARTS or not contents.tables:
            return True
        # A few pictures beside a longer table that does not list them are its charts.
        tables = _tables(contents, options, path)
        if any(rows for _, rows in tables.values()):
            return True
        all_read = len(tables) == len(contents.tables)
        return images > (1 if all_read else 3) and sum(len(table) for table, _ in tables.values()) <= images


@contextmanager
def open_images(path: Path, filename: str, options: ReadOptions, first_id: int = 0) -> Iterator[ImageSet]:
    """An archive, a Parquet file, or one image on its own."""
    with path.open("rb") as file:
        with refusing_damage():
            if is_archive(file):
                found = _of_archive(file, options, path)
            elif is_parquet(file.read(5)):
                found = _of_parquet(path, options, first_id)
            else:
                found = ImageSet([Entry(filename, path.stat().st_size, path.read_bytes)])
        yield found


def _of_archive(file: IO[bytes], options: ReadOptions, path: Path) -> ImageSet:
    entries = list_archive(file, options.encoding)
    tables = {name: found for name, found in _tables(Contents.of(entries), options, path).items() if found[1]}
    return ImageSet([entry for entry in entries if entry.name not in tables], list(tables.values()))


def _tables(contents: Contents, options: ReadOptions, path: Path) -> dict[str, tuple[Table, dict[str, int]]]:
    """Those that can be read. Only the user who asks for labels needs to hear of the others."""
    paths, tables = [entry.name for entry in contents.images], {}
    known, room = options.answer_columns, limits.room(path.stat().st_size)
    for entry in contents.tables if len(contents.tables) <= _MOST_TABLES else ():
        with suppress(*[] if known and len(contents.tables) == 1 else [InvalidInput]):
            limits.check_bytes(entry.size, room)
            table = read_bytes(entry.read(), entry.name, options, known, room)
            table = replace(table, format=quote(entry.name))
            tables[entry.name] = table, rows_naming(table, entry.name, paths)
    return tables


def _of_parquet(path: Path, options: ReadOptions, first_id: int) -> ImageSet:
    """As Hugging Face writes them: each image's bytes, often with the path that it had."""
    limits.check_bytes(path.stat().st_size)
    column = picture_column(path)
    if column is None:
        raise InvalidInput("no_images", "The Parquet file has no column of images.")
    table = read_parquet(path.read_bytes(), limits.room(path.stat().st_size), keep=column)
    if len(table) > archives.MAX_FILES:
        raise TooLarge(
            "too_many_files", f"The file holds too many images; the limit is {archives.MAX_FILES:,}."
        )
    pictures = table.cells.pop(column)
    name = table.key("id") or table.key(f"{column.removesuffix('.bytes')}.path")
    ids = as_text(table.cells.pop(name) if name else pl.Series(np.arange(len(table)) + first_id)).to_list()

    def read(row: int) -> bytes:
        return pictures[row] or b""

    sizes = pictures.bin.size().fill_null(0)
    entries = [Entry(ids[row], size, partial(read, row)) for row, size in enumerate(sizes)]
    return ImageSet(entries, [(table, {entry.name: row for row, entry in enumerate(entries)})])
