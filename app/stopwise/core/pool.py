"""The items of a data set, as the arrays that methods work on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stopwise.queues.known import Rows

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Features:
    matrix: NDArray[np.float32]
    """A row per item, C-contiguous and finite. It may be a read-only memory map."""
    extras: Arrays = field(default_factory=dict)
    """Whatever is not one fixed-width row per item, such as keypoint positions."""

    def __len__(self) -> int:
        return len(self.matrix)


@dataclass(frozen=True)
class Pool:
    features: Features
    duplicates: Indices
    """For each item, the position of the first identical item, which stands for them all."""
    known: Indices
    """For each item, the index in `known_names` of the label that came with the file, or -1."""
    known_names: Sequence[str] = ()

    @classmethod
    def unlabelled(cls, features: Features, duplicates: Indices | None = None) -> "Pool":
        count = len(features)
        return cls(features, np.arange(count) if duplicates is None else duplicates, np.full(count, -1))

    @property
    def rows(self) -> Rows:
        return Rows(self.duplicates, self.known, self.known_names)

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
