"""Numbers as a text file spelt them. Keeping its lines costs less than checking each number's spelling."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stopwise.core.pool import Indices

PLAIN_WHOLE = r"0|-?[1-9][0-9]{0,14}"
PLAIN = (
    rf"{PLAIN_WHOLE}|-?(0|[1-9][0-9]{{0,14}})\.(0|0*[0-9]{{0,16}}[1-9])|-?[1-9](\.[0-9]*[1-9])?e-[0-9]{{1,2}}"
)
"""Spellings that a number keeps in JSON, unlike 3.10, 007 and +44."""
_PLAIN, _PLAIN_WHOLE = re.compile(PLAIN), re.compile(PLAIN_WHOLE)
_STEP = 2**20


@dataclass(frozen=True)
class Lines:
    """A line of delimited text with regular quotes for each item."""

    data: NDArray[np.uint8] = field(default_factory=lambda: np.empty(0, np.uint8))
    spans: Indices = field(default_factory=lambda: np.empty((0, 2), np.int64))
    """Where each starts and ends."""
    mark: NDArray[np.uint8] = field(default_factory=lambda: np.frombuffer(b",", np.uint8))
    columns: Indices = field(default_factory=lambda: np.empty(0, np.int64))
    """For each cell of a line, the position of its column, or -1 if it is not to be used."""

    @classmethod
    def of(cls, text: bytes | memoryview, mark: str, columns: Indices, start: int = 0) -> "Lines":
        data = np.frombuffer(text, np.uint8)
        ends = line_ends(data, start)
        spans = np.column_stack([np.append(start, ends)[:-1], ends])
        return cls(data, spans, np.frombuffer(mark.encode(), np.uint8), columns)

    @cached_property
    def separator(self) -> str:
        return self.mark.tobytes().decode()

    @cached_property
    def places(self) -> dict[int, int]:
        """Of each column in a line."""
        return {column: place for place, column in enumerate(self.columns.tolist()) if column >= 0}

    def __getitem__(self, position: int) -> dict[int, str]:
        if not self.places:
            return {}
        start, end = self.spans[position]
        line, mark = self.data[start:end].tobytes().decode().rstrip("\r\n"), re.escape(self.separator)
        cells = re.findall(rf'((?:"[^"]*")+|[^{mark}]*){mark}', line + self.separator)
        cells = [cell[1:-1].replace('""', '"') if cell.startswith('"') else cell for cell in cells]
        return {column: cells[place] for column, place in self.places.items()}

    def text(self, rows: slice | Indices) -> bytes:
        """Each line ends in a line break."""
        data, spans = self.data.data, self.spans[rows]
        if (
            len(spans)
            and (spans[1:, 0] == spans[:-1, 1]).all()
            and (self.data[spans[:-1, 1] - 1] == 10).all()
        ):
            spans = np.array([[spans[0, 0], spans[-1, 1]]])
        return b"".join(bytes(data[start:end]).removesuffix(b"\n") + b"\n" for start, end in spans.tolist())

    def joined(self, other: "Lines") -> "Lines":
        spans = np.concatenate([self.spans, other.spans + len(self.data)])
        return replace(self, data=np.concatenate([self.data, other.data]), spans=spans)


def line_ends(data: NDArray[np.uint8], start: int = 0) -> Indices:
    """The position after each line."""
    ends = [np.flatnonzero(data[at : at + _STEP] == 10) + at + 1 for at in range(start, len(data), _STEP)]
    unended = [len(data)] if len(data) > start and data[-1] != 10 else []
    return np.concatenate([*ends, np.array(unended, np.int64)])


def as_number(cell: str) -> int | float | str | None:
    """A cell of a number column, as a number unless that would change how it looks."""
    bare = cell.strip(" ")
    return (
        int(bare) if _PLAIN_WHOLE.fullmatch(bare) else float(bare) if _PLAIN.fullmatch(bare) else cell or None
    )
