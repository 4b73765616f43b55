"""Formats that name each value: JSON, JSON Lines and RIS."""

import io
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl
import rispy

from stopwise.errors import InvalidInput
from stopwise.intake import limits
from stopwise.intake.layout import name_columns
from stopwise.intake.table import Table, as_series, listing, spell

Record = dict[str, Any]
_BATCH = 5_000
_RIS_NAMES = rispy.TAG_KEY_MAPPING | {"T1": "title", "N2": "abstract", "A1": "authors"}


def read_json(data: bytes, sheet: str | None, known: Collection[str]) -> Table:
    """`data` is UTF-8."""
    lines = (
        (n, line) for n, line in enumerate(io.TextIOWrapper(io.BytesIO(data), "utf-8"), 1) if line.strip()
    )
    start = list(islice(lines, 2))
    if len(start) == 2 and _is_object(start[0][1]):
        records = ((number, _parse(line.rstrip(), number)) for number, line in chain(start, lines))
        return _tabulate(records, "JSON Lines", "line")
    return _tabulate(enumerate(_records(_parse(data.decode(), 1), sheet, known), 1), "JSON", "record")


def read_ris(data: bytes) -> Table:
    """References are judged by their title and abstract, so only those are learned from."""
    # A tag that a word processor has touched would become part of the value above it.
    text = re.sub(
        r"(?m)^([A-Z][A-Z\d])[ \xa0]{2}[-\u2013\u2014]", r"\1  -", re.sub(r"\r\n?", "\n", data.decode())
    )
    limits.check_shape(started := len(re.findall(r"(?m)^TY  -", text)), 1)
    try:
        references = rispy.loads(text, mapping=_RIS_NAMES, enforce_list_tags=False)
    except (LookupError, TypeError) as error:
        raise InvalidInput("bad_ris", "The RIS file has a line that belongs to no tag.") from error
    if len(references) != started:
        detail = f"The RIS file starts {started:,} references with TY but ends {len(references):,} with ER."
        raise InvalidInput("bad_ris", f"{detail} Export it again.")
    records = (
        {name: "; ".join(value) if isinstance(value, list) else value for name, value in _flatten(reference)}
        for reference in references
    )
    table = _tabulate(enumerate(records, 1), "RIS", "record")
    texts = table.cells.keys() & {"title", "abstract"}
    return replace(table, roles={name: "text" if name in texts else "ignored" for name in table.cells})


def _is_object(line: str) -> bool:
    return line.lstrip().startswith("{") and line.rstrip().endswith(("}", "},"))


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise InvalidInput("bad_json", f"The JSON is broken at {place}: {error.msg}.") from error
    except ValueError as error:
        raise InvalidInput("bad_json", f"The JSON from line {first_line} has too long a number.") from error


def _records(document: Any, sheet: str | None, known: Collection[str]) -> list[Any]:
    """The records of a list, of an object round such lists, or of the objects that pandas writes."""
    if not isinstance(document, dict):
        return [{"text": item} if isinstance(item, str) else item for item in document]
    parts = list(document.values())
    lists = [part for part in parts if isinstance(part, list)]
    if tables := _wrapped(document, known):
        if len(tables) > 1 and sheet not in tables:
            detail = (
                f"The JSON holds several lists of items: {listing(tables, 10)}. Set sheet to one of them."
            )
            raise InvalidInput("ambiguous_sheet", detail)
        return tables.get(sheet or "") or next(iter(tables.values()))
    names, rows = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(rows, list):
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return [dict(zip(map(spell, names), row, strict=True)) for row in rows]
    elif len(lists) == len(parts) > 1 and len(set(map(len, lists))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    elif parts and all(isinstance(part, dict) for part in parts):
        keys = dict.fromkeys(chain(*parts))
        if not all(key.isdigit() for key in keys):
            return [{"key": key} | part for key, part in document.items()]
        limits.check_shape(len(keys), len(parts))
        return [{name: column.get(key) for name, column in document.items()} for key in keys]
    return [document]


def _wrapped(document: Record, known: Collection[str]) -> dict[str, list[Any]]:
    """The outermost lists of objects, by path, unless they are cells of items, as a text's spans are."""
    values, parts = dict(_flatten(document)), list(document.values())
    tables = {path: v for path, v in values.items() if isinstance(v, list) and v and isinstance(v[0], dict)}
    inner = {name for table in tables.values() if "start" not in table[0] for name in table[0]}
    is_one_item = any(isinstance(values.get(name), str) for name in known if name not in inner)
    are_items = len(parts) > 1 and all(isinstance(p, dict) and p.keys() & parts[0].keys() for p in parts)
    if is_one_item or are_items:
        return {}
    return {path: table for path, table in tables.items() if path in document} or tables


def _flatten(record: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _tabulate(numbered: Iterator[tuple[int, Any]], format: str, noun: str) -> Table:
    numbers: list[int] = []
    pieces: dict[str, list[pl.Series]] = {}
    while batch := list(islice(numbered, _BATCH)):
        records = []
        for number, record in batch:
            if not isinstance(record, dict):
                raise InvalidInput(
                    "not_a_table", f"The file is not a table: {noun} {number} is no JSON object."
                )
            records.append(dict(_flatten(record)) if dict in map(type, record.values()) else record)
        new = [name for name in dict.fromkeys(chain(*records)) if name not in pieces]
        limits.check_shape(len(numbers) + len(batch), len(pieces) + len(new))
        pieces |= {name: [as_series([None] * len(numbers))] for name in new}
        for name, column in pieces.items():
            column.append(as_series([record.get(name) for record in records]))
        numbers += [number for number, _ in batch]
    cells, notes = name_columns(
        [spell(name) for name in pieces], [_join(column) for column in pieces.values()]
    )
    return Table(cells, np.array(numbers, np.int64), format, notes, row_noun=noun)


def _join(pieces: list[pl.Series]) -> pl.Series:
    types = {piece.dtype for piece in pieces if piece.count()}
    if len(types) > 1:
        return as_series([cell for piece in pieces for cell in piece.to_list()])
    dtype = types.pop() if types else pl.String()
    return pl.concat([piece.cast(dtype) for piece in pieces])
