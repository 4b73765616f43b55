"""The items of a data set, as the arrays that methods work on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stopwise.queues.known import Rows
from stopwise.queues.suggestions import Suggestions

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Arrays = Mapping[str, NDArray[Any]]

_RAGGED = {"regions": "region_offsets", "words": "word_offsets"}
"""Extras of which each item has some rows, with the offsets that cut them into equally many runs an item."""


@dataclass(frozen=True)
class Features:
    matrix: NDArray[np.float32]
    """A row per item, C-contiguous and finite. It may be a read-only memory map."""
    extras: Arrays = field(default_factory=dict)
    """Whatever is not one fixed-width row per item, such as keypoint positions or word counts."""
    of_texts: Callable[[Sequence[str]], "Features"] | None = None
    """Where items have texts: gives other texts the same extras, and the matrix's last columns."""

    def __len__(self) -> int:
        return len(self.matrix)

    @classmethod
    def blank(cls, count: int) -> "Features":
        """Of items that have nothing to learn from, only a machine's answers."""
        return cls(np.zeros((count, 1), np.float32))

    @cached_property
    def is_blank(self) -> bool:
        return self.matrix.shape[1] == 1 and not self.matrix.any()

    def take(self, rows: Indices) -> "Features":
        extras = dict(self.extras)
        for name in _RAGGED.keys() & extras:
            offsets = extras[_RAGGED[name]]
            sizes = np.diff(offsets).reshape(len(self), -1)
            parts = np.split(extras[name], offsets[:: sizes.shape[1]][1:-1])
            extras[name] = np.concatenate([extras[name][:0], *(parts[row] for row in rows)])
            extras[_RAGGED[name]] = np.append(0, sizes[rows].cumsum())
        return replace(self, matrix=np.ascontiguousarray(self.matrix[rows]), extras=extras)

    def joined(self, more: "Features") -> "Features":
        extras = dict(self.extras)
        for name in _RAGGED.keys() & extras:
            extras[name] = np.concatenate([extras[name], more.extras[name]])
            extras[_RAGGED[name]] = joined_offsets(extras[_RAGGED[name]], more.extras[_RAGGED[name]])
        return replace(self, matrix=np.concatenate([self.matrix, more.matrix]), extras=extras)


def joined_offsets(first: Indices, second: Indices) -> Indices:
    return np.concatenate([[0], np.diff(first), np.diff(second)]).cumsum()


@dataclass(frozen=True)
class Pool:
    features: Features
    duplicates: Indices
    """For each item, the position of the first identical item, which stands for them all."""
    known: Indices
    """For each item, the index in `known_names` of the label that came with the file, or -1."""
    known_names: Sequence[str] = ()
    suggestions: Suggestions | None = None

    @classmethod
    def unlabelled(cls, features: Features, duplicates: Indices | None = None) -> "Pool":
        count = len(features)
        return cls(features, np.arange(count) if duplicates is None else duplicates, np.full(count, -1))

    @property
    def rows(self) -> Rows:
        return Rows(self.duplicates, self.known, self.known_names, self.suggestions)

    @property
    def distinct(self) -> int:
        return int(np.count_nonzero(self.duplicates == np.arange(len(self.duplicates))))

    def known_labels(self) -> dict[int, str]:
        """Labels that came with the file. Among identical items the first label counts."""
        rows = np.flatnonzero(self.known >= 0)
        items, first = np.unique(self.duplicates[rows], return_index=True)
        names = [self.known_names[code] for code in self.known[rows[first]]]
        return dict(zip(items.tolist(), names, strict=True))

    def random_order(self, seed: int) -> Indices:
        """Each distinct item once; one with many copies tends to come early, as it would in new data.

        Items added later fall in among the others, which keep their order.
        """
        drawn = self.duplicates[np.random.default_rng(seed).random(len(self.duplicates)).argsort()]
        return drawn[np.sort(np.unique(drawn, return_index=True)[1])]
