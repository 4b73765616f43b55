"""From the logged belief to the stop: go on while some depth's finds pay for its labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from stopwise.contract.goals import FindGoal
from stopwise.core.pool import Floats, Indices
from stopwise.queues import versions
from stopwise.queues.results import Assessment, CurvePoint, Outlook
from stopwise.queues.state import QueueState
from stopwise.queues.versions import Input

_DEPTHS = 14
_TO_GO_SPREAD = (1 / 8, 2)
"""About nine stops in ten come between these multiples of the labels that are expected in all."""


@dataclass(frozen=True)
class Forecast:
    read: int
    found: int
    unread: int
    remaining: Floats
    """The mean, and the ends of a 90% interval."""
    finds: Floats
    """Expected within each of `depths_of(unread)`, leaving out items that were handed out already."""
    held: float
    """The chance of the likeliest item that is out, and that nobody has skipped."""

    @classmethod
    def logged(cls, signals: Mapping[str, float]) -> "Forecast":
        read, found, unread, held, *rest = (signals[name] for name in _SIGNALS)
        return cls(int(read), int(found), int(unread), np.array(rest[:3]), np.array(rest[3:]), held)

    def signals(self) -> dict[str, float]:
        shares = (float(f"{value:.4g}") for value in (self.held, *self.remaining, *self.finds))
        return dict(zip(_SIGNALS, (self.read, self.found, self.unread, *shares), strict=True))

    def best_depth(self, miss_cost: float) -> int:
        """Where labels + miss_cost x missed is expected to be least."""
        depths = np.append(0, depths_of(self.unread))
        return int(depths[(depths - miss_cost * np.append(0, self.finds)).argmin()])

    def needs_held(self, miss_cost: float) -> bool:
        return self.held * miss_cost > 1

    def outlook(self, miss_cost: float | None) -> Outlook:
        """The error is the share of all items that are of the class and unread."""
        size, depths, (mean, *_) = self.read + self.unread, depths_of(self.unread), self.remaining
        left = (1 - np.append(0, self.finds) / (mean or 1)).clip(0)
        points = zip(
            np.append(0, depths).tolist(), np.outer(left, self.remaining / size).tolist(), strict=True
        )
        curve = [CurvePoint(self.read + depth, *errors) for depth, errors in dict(points).items()]
        best = int((self.finds / depths.clip(1)).argmax())
        to_go = None
        if miss_cost is not None:
            likely = self.best_depth(miss_cost)
            low, high = (
                int(np.clip((self.read + likely) * factor - self.read, min(likely, 1), self.unread))
                for factor in _TO_GO_SPREAD
            )
            to_go = likely, low, high
        gain, remaining = float(self.finds[best] / size), self.remaining.tolist()
        gamma = 1 / (miss_cost * size) if miss_cost else 0.0
        return Outlook(
            curve[0], max(int(depths[best]), 1), gain, to_go, curve, remaining=tuple(remaining), gamma=gamma
        )


_SIGNALS = [
    f"find_{name}" for name in ("read", "found", "unread", "held", "mean", "low", "high", *range(_DEPTHS))
]


def assess(state: QueueState, goal: FindGoal) -> Assessment:
    """Only a belief that has seen every find and every edit can stop a search, so a late find reopens it."""
    measured = state.last_measured
    if not measured:
        size = state.known.size
        blind = Forecast(0, 0, size, np.array([size / 2, 0, size]), depths_of(size) / 2, 0)
        return Assessment(state.head, state.paid, None, blind.outlook(None))
    forecast = Forecast.logged(measured.signals)
    if certificate := state.certificate:
        forecast.remaining.clip(max=certificate.figures.allowed, out=forecast.remaining)
    is_edited = state.versions.outdated(measured.seen or 0, (Input.HISTORY, Input.POOL, Input.CLASSES))
    since = takewhile(lambda label: label.seq > (measured.seen or 0), reversed(state.labels.values()))
    is_current = not is_edited and all(label.name != goal.name for label in since)
    is_current |= not state.versions.outdated(measured.seen or 0, versions.MODEL)
    miss_cost = None if state.spec.stopping == "never" else goal.miss_cost
    is_done = is_current and miss_cost is not None and forecast.unread and not forecast.best_depth(miss_cost)
    return Assessment(
        state.head,
        state.paid,
        state.paid if is_done else None,
        forecast.outlook(miss_cost),
        needs_held=bool(is_done) and forecast.needs_held(miss_cost or 0),
    )


def depths_of(unread: int) -> Indices:
    return np.geomspace(1, max(unread, 1), _DEPTHS).round().clip(max=unread).astype(np.int64)
