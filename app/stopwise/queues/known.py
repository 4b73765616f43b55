"""Labels that nobody gave in the queue: those of the data set's label column, and imported ones."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stopwise.queues.suggestions import Suggestions


@dataclass(frozen=True)
class Rows:
    """What a queue's state needs of its data set. The fields are those of a `Pool`."""

    duplicates: NDArray[np.int64]
    known: NDArray[np.int64]
    known_names: Sequence[str]
    suggestions: Suggestions | None = None


class KnownLabels:
    """Kept as an array, since a file may bring millions.

    Duplicates share a label, except that each keeps the one that the file gave it.
    """

    def __init__(self, rows: Rows, size: int) -> None:
        self.rows = rows
        """Whoever folds a `Grown` event first puts the grown data set here."""
        self.size = 0
        self.names: list[str] = []
        self._codes = np.empty(0, np.int32)
        """For each row, an index into `names`, or -1. Empty until there is a label."""
        self._counts: NDArray[np.intp] | None = None
        self.grow(size, str)

    def __bool__(self) -> bool:
        return bool(len(self._codes))

    def get(self, item: int) -> str | None:
        return self.names[code] if self and (code := self._codes[item]) >= 0 else None

    def coded(self, classes: Sequence[str]) -> NDArray[np.int64]:
        """For each row, an index into `classes`, or -1."""
        if not self:
            return np.full(self.size, -1)
        code_of = {name: code for code, name in enumerate(classes)}
        return np.array([*(code_of[name] for name in self.names), -1])[self._codes]

    def counts(self, answered: Collection[int]) -> Counter[str]:
        """Distinct items by class, leaving out those that a person has answered."""
        found: Counter[str] = Counter()
        if not self:
            return found
        duplicates = self.rows.duplicates[: self.size]
        if self._counts is None:
            self._counts = self._tally(duplicates == np.arange(self.size))
        overridden = self._tally(np.unique(duplicates[np.fromiter(answered, np.int64, len(answered))]))
        for name, count in zip(self.names, (self._counts - overridden).tolist(), strict=True):
            found[name] += count
        return found

    def grow(self, size: int, current_name: Callable[[str], str]) -> None:
        """A file's class names mean what they mean in the queue at the moment that it is added."""
        start, self.size = self.size, size
        known = self.rows.known[start:size]
        rows = np.flatnonzero(known >= 0) if self.rows.known_names else known[:0]
        if not len(rows) and not self:
            return
        self._make_room()
        used, places = np.unique(known[rows], return_inverse=True)
        codes = np.array([self._code(current_name(self.rows.known_names[at])) for at in used], np.int32)
        self._codes[rows + start] = codes[places]
        duplicates = self.rows.duplicates[:size]
        items, first = np.unique(duplicates[rows + start], return_index=True)
        self._codes[items] = np.where(self._codes[items] < 0, codes[places[first]], self._codes[items])
        self._codes = np.where(self._codes < 0, self._codes[duplicates], self._codes)

    def update(self, labels: Mapping[int, str]) -> None:
        self._make_room()
        code_of = {name: self._code(name) for name in dict.fromkeys(labels.values())}
        new = np.full(self.size, -1, np.int32)
        new[list(labels)] = [code_of[name] for name in labels.values()]
        new = new[self.rows.duplicates[: self.size]]
        self._codes = np.where(new < 0, self._codes, new)

    def rename(self, old: str, new: str) -> None:
        self.names = [new if name == old else name for name in self.names]

    def _make_room(self) -> None:
        self._codes = np.pad(self._codes, (0, self.size - len(self._codes)), constant_values=-1)
        self._counts = None

    def _code(self, name: str) -> int:
        if name not in self.names:
            self.names.append(name)
        return self.names.index(name)

    def _tally(self, rows: NDArray[np.int64] | NDArray[np.bool_]) -> NDArray[np.intp]:
        return np.bincount(self._codes[rows] + 1, minlength=len(self.names) + 1)[1:]
