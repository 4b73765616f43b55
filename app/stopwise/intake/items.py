"""What annotators see of a data set, packed into arrays so that one item is read without loading the rest."""

from bisect import bisect_left
from collections.abc import Hashable, Iterable
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from functools import cached_property
from itertools import pairwise
from math import isnan
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from stopwise.contract.datasets import ColumnReport, LeftOut
from stopwise.core.pool import Arrays, Floats, Indices
from stopwise.intake.lines import Lines, as_number

HIDDEN: tuple[LeftOut, ...] = ("label", "suggestion", "confidence")
"""Columns of these kinds hold answers, and no annotator sees them."""
NOT_CONTENT = ("id", "row_number", *HIDDEN)
"""Rows that differ only in columns of these kinds are duplicates."""


@dataclass(frozen=True)
class Packed:
    """A list of byte strings, end to end."""

    data: NDArray[np.uint8]
    offsets: Indices
    """Where each starts, then where the last ends."""

    @classmethod
    def of(cls, parts: Iterable[bytes]) -> "Packed":
        parts = list(parts)
        return cls(np.frombuffer(b"".join(parts), np.uint8), np.cumsum([0, *map(len, parts)]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, position: int) -> bytes:
        return self.data[self.offsets[position] : self.offsets[position + 1]].tobytes()

    def cut(self, rows: slice) -> list[bytes]:
        offsets = self.offsets[rows.start : rows.stop + 1]
        data = self.data[offsets[0] : offsets[-1]].tobytes()
        return [data[start:stop] for start, stop in pairwise((offsets - offsets[0]).tolist())]


@dataclass(frozen=True)
class Cells:
    """Each item's cells. Number columns are kept apart, since JSON would take thrice the room."""

    names: Packed
    """UTF-8, in the file's order."""
    numeric: Indices
    """Which of the names has each column of `numbers`."""
    whole: NDArray[np.bool_]
    numbers: Floats
    """From a format that has numbers of its own: a row for each item, with NaN for a gap."""
    others: Packed
    """A JSON object for each item. It also holds the text that an added file has in place of `numbers`."""
    lines: Lines = field(default_factory=Lines)
    """The number columns that came as text."""

    @classmethod
    def of_texts(cls, name: str, texts: Iterable[str]) -> "Cells":
        others = Packed.of(msgspec.json.encode({name: text}) for text in texts)
        return cls(
            Packed.of([name.encode()]),
            np.empty(0, int),
            np.empty(0, bool),
            np.empty((len(others), 0)),
            others,
        )

    @cached_property
    def columns(self) -> list[str]:
        return [self.names[at].decode() for at in range(len(self.names))]

    @cached_property
    def number_columns(self) -> list[str]:
        return [self.columns[at] for at in self.numeric.tolist()]

    def __getitem__(self, position: int) -> dict[str, Any]:
        numbers = zip(self.number_columns, self.numbers[position].tolist(), self.whole.tolist(), strict=True)
        cells: dict[str, Any] = {
            name: None if isnan(value) else int(value) if whole else value for name, value, whole in numbers
        }
        cells |= {self.columns[at]: as_number(cell) for at, cell in self.lines[position].items()}
        for name, cell in msgspec.json.decode(self.others[position]).items():
            cells[name] = as_number(cell) if name in cells and isinstance(cell, str) else cell
        return {name: cells[name] for name in self.columns if name in cells}


@dataclass(frozen=True)
class Items:
    ids: Packed
    """UTF-8."""
    id_order: Indices
    """Positions, sorted by the bytes of their ids."""
    duplicates: Indices
    """For each item, the position of the first identical item."""
    cells: Cells
    pictures: Packed
    """A JPEG to show for each item of an image data set; otherwise an empty list."""

    def __len__(self) -> int:
        return len(self.ids)

    def id(self, position: int) -> str:
        return self.ids[position].decode()

    def content(self, position: int, columns: Iterable[ColumnReport]) -> Hashable:
        """All that annotators judge an item by."""
        if len(self.pictures):
            return self.pictures[position]
        cells = self.cells[position]
        return tuple(cells.get(column.name) for column in columns if column.read_as not in NOT_CONTENT)

    def find(self, item_id: str) -> int | None:
        rank, is_there = self.rank(item_id.encode())
        return int(self.id_order[rank]) if is_there else None

    def rank(self, wanted: bytes) -> tuple[int, bool]:
        """Where an id belongs in `id_order`, and whether it is there."""
        rank = bisect_left(self.id_order, wanted, key=self.ids.__getitem__)
        return rank, rank < len(self) and self.ids[self.id_order[rank]] == wanted

    def arrays(self) -> Arrays:
        return _flatten(self)

    @classmethod
    def restore(cls, arrays: Arrays) -> "Items":
        items: Items = _assemble(cls, arrays)
        return items


def _flatten(whole: Any, prefix: str = "") -> dict[str, NDArray[Any]]:
    """Nested dataclasses of arrays, by dotted name."""
    arrays: dict[str, NDArray[Any]] = {}
    for member in fields(whole):
        part, name = getattr(whole, member.name), prefix + member.name
        arrays |= _flatten(part, f"{name}.") if is_dataclass(part) else {name: part}
    return arrays


def _assemble(shape: Any, arrays: Arrays, prefix: str = "") -> Any:
    """A part that was not stored takes its default."""
    parts = {}
    for member in fields(shape):
        name = prefix + member.name
        if is_dataclass(member.type):
            parts[member.name] = _assemble(member.type, arrays, f"{name}.")
        elif name in arrays or member.default_factory is MISSING:
            parts[member.name] = arrays[name]
    return shape(**parts)
