"""How often the intervals hold on the test sets, and how wide they are."""

import numpy as np

from benchmarks.classes.runs import View
from stopwise.core.class_figures.estimate import estimate
from stopwise.core.class_figures.widths import intervals

_LABELS = {"0": (0, 0), "1 to 3": (1, 3), "4 to 15": (4, 15), "16 or more": (16, np.inf)}


class Scores:
    """A row for each class of each view. Every view counts alike, whatever its number of classes."""

    def __init__(self, seen: list[tuple[str, View, np.ndarray | None]]) -> None:
        """Each view comes with its table's name, and with weights unless the shipped ones are meant."""
        found = [intervals(estimate(view.spec, view.confusion, view.outlook), fit) for _, view, fit in seen]
        _, low, high = np.moveaxis(np.vstack(found).round(6), 2, 0)
        truth, sizes = np.vstack([view.truth for _, view, _ in seen]), [len(rows) for rows in found]
        self._holds = np.where(np.isnan(truth), np.nan, (low <= truth) & (truth <= high))
        self._widths = np.where(np.isnan(truth), np.nan, high - low)
        self._weights = np.repeat(1 / np.array(sizes), sizes)[:, None]
        self.tables = np.repeat([table for table, _, _ in seen], sizes)
        self.moments = np.repeat([view.moment for _, view, _ in seen], sizes)
        self.at_stop = np.char.startswith(self.moments, "gamma")
        self.labels = np.concatenate([view.confusion.labels for _, view, _ in seen])
        self.shares = truth[:, 0]

    def line(self, title: str, rows: np.ndarray) -> str:
        weights = self._weights[rows] * np.isfinite(self._holds[rows])
        with np.errstate(invalid="ignore"):
            holds, widths = (
                np.nansum(weights * column[rows], axis=0) / weights.sum(axis=0)
                for column in (self._holds, self._widths)
            )
        cells = (f"{held:.0%} ({width:.2f})" for held, width in zip(holds, widths, strict=True))
        return f"| {title} | {' | '.join(cells)} |"

    def lines(self) -> list[str]:
        stop = self.at_stop
        groups = (
            {"At the stops": stop}
            | {moment: self.moments == moment for moment in dict.fromkeys(self.moments)}
            | {
                f"Classes with {name} labels": stop & (low <= self.labels) & (self.labels <= high)
                for name, (low, high) in _LABELS.items()
            }
            | {"Classes under 5% of the items": stop & (self.shares < 0.05)}
            | {table: stop & (self.tables == table) for table in dict.fromkeys(self.tables)}
        )
        return [self.line(title, rows) for title, rows in groups.items()]
