"""A machine's answers that came with a data set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Suggestions:
    machine: str
    """The name of their column, which is the machine's in every queue."""
    names: Sequence[str]
    codes: NDArray[np.int64]
    """For each row, an index into `names`, or -1."""
    confidence: NDArray[np.float32]
    """NaN for none."""

    @property
    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]
        return dict(zip(self.names, counts.tolist(), strict=True))

    def of_rows(self, rows: NDArray[np.int64]) -> "Suggestions":
        return replace(self, codes=self.codes[rows], confidence=self.confidence[rows])

    def joined(self, added: "Suggestions | None") -> "Suggestions":
        assert added
        names = list(dict.fromkeys([*self.names, *added.names]))
        codes = np.array([*map(names.index, added.names), -1])[added.codes]
        return Suggestions(
            self.machine, names, np.append(self.codes, codes), np.append(self.confidence, added.confidence)
        )
