"""Cells that can be read by two conventions, such as 1,234 and 01/02/2024."""

from dataclasses import dataclass, field, replace

import numpy as np

from stopwise.core.pool import Floats
from stopwise.intake.table import Flags, first


@dataclass(frozen=True)
class Parsed:
    ways: dict[str, Floats]
    """The values by each convention, NaN where a cell has none. One entry if the convention is no matter."""
    strays: Flags
    """Cells that are neither gaps nor acceptable values."""
    shown: set[str] = field(default_factory=set)
    """The conventions that some cell can only be read by."""
    doubt: int | None = None
    """The first cell whose value depends on the convention."""
    unit: str | None = None
    plain: bool = False
    """Read as bare numbers with a point, though nothing showed that a point is what they use."""

    @classmethod
    def of(cls, ways: dict[str, Floats], filled: Flags) -> "Parsed":
        (name, values), (other_name, others) = ways.items()
        fits, other_fits = ~np.isnan(values), ~np.isnan(others)
        evidence = {name: fits & ~other_fits, other_name: other_fits & ~fits}
        return cls(
            {name: np.where(fits, values, others), other_name: np.where(other_fits, others, values)},
            filled & ~fits & ~other_fits,
            {way for way, cells in evidence.items() if cells.any()},
            first(fits & other_fits & (values != others)),
        )

    def by(self, way: str | None) -> "Parsed":
        return replace(self, ways={way: self.ways[way]}) if way in self.ways else self

    def values(self) -> Floats:
        """By the first convention left."""
        values = next(iter(self.ways.values()))
        return np.where(self.strays, np.nan, values) if self.strays.any() else values
