"""A row for every item, written out as it is read."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any, get_args

import msgspec

from stopwise.contract.results import Source
from stopwise.service.desk import Desk

_ROWS_AT_ONCE = 5_000
_COLUMNS = ("id", "label", "source", "confidence")
_FORMULA = re.compile(r"(?![+-]?[\d.]+$)\s*[=+\-@]")


def jsonl(desk: Desk, labelled: dict[str, Any]) -> Iterator[bytes]:
    encoder = msgspec.json.Encoder()
    for rows in _chunks(desk, labelled):
        yield encoder.encode_lines([dict(zip(_COLUMNS, row, strict=True)) for row in rows])


def comma_separated(desk: Desk, labelled: dict[str, Any]) -> Iterator[bytes]:
    yield ",".join(_COLUMNS).encode() + b"\r\n"
    for rows in _chunks(desk, labelled):
        text = io.StringIO()
        csv.writer(text).writerows((_inert(name), _inert(label or ""), *rest) for name, label, *rest in rows)
        yield text.getvalue().encode()


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _chunks(desk: Desk, labelled: dict[str, Any]) -> Iterator[list[tuple[str, str | None, str, float]]]:
    arrays = desk.site.blobs.arrays(labelled["arrays"])
    names, sources = [*labelled["classes"], None], get_args(Source)
    for start in range(0, len(desk.items), _ROWS_AT_ONCE):
        columns = (arrays[name][start : start + _ROWS_AT_ONCE].tolist() for name in _COLUMNS[1:])
        yield [
            (desk.items.id(position), names[label], sources[source], confidence)
            for position, (label, source, confidence) in enumerate(zip(*columns, strict=True), start)
        ]
