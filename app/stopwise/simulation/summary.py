"""What a simulation found, averaged over its runs."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from stopwise.simulation.trial import Ending, Trial

HINDSIGHT = "hindsight"
"""The one number of labels that was cheapest on average over the runs."""
ORACLE = "oracle"
"""The cheapest stop of each single run, which also profits from the noise of its test set."""
_CURVE_POINTS = 200


class Spread(Struct, frozen=True):
    """The mean over the runs, and their 5th and 95th percentiles."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Any) -> "Spread":
        return cls(float(np.mean(values)), *np.quantile(values, [0.05, 0.95]).tolist())


class Outcome(Struct, frozen=True):
    learner: str
    sampling: str
    stopping: str
    gamma: float
    labels: Spread
    error: Spread
    cost: Spread
    """Error + gamma x labels."""
    cost_standard_error: float | None
    """Of the mean; None for a single run."""
    extra_cost: float | None
    """Mean cost / hindsight's mean cost - 1. None where hindsight costs nothing."""
    oracle_extra_cost: Spread | None
    """Each run's cost / its oracle's cost - 1, as the thesis reports it."""
    unstopped: int
    """Runs in which the pool or the budget ran out before the rule said stop."""


class Curve(Struct, frozen=True):
    learner: str
    sampling: str
    labels: list[int]
    error: list[Spread]


class Summary(Struct, frozen=True):
    data: str
    notes: list[str]
    """What the reader passed over."""
    classes: dict[str, int]
    """Labelled rows per class."""
    unlabelled_rows: int
    """Left out."""
    pool: int
    test: int
    runs: int
    """Shuffles x folds."""
    settings: dict[str, Any]
    outcomes: list[Outcome]
    curves: list[Curve]

    def outcome(self, **wanted: str | float) -> Outcome:
        """The first outcome with the given `learner`, `sampling`, `stopping` and `gamma`."""
        for outcome in self.outcomes:
            if all(getattr(outcome, name) == value for name, value in wanted.items()):
                return outcome
        raise KeyError(wanted)

    def json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode()


def outcomes(learner: str, sampling: str, gamma: float, trials: Sequence[Trial]) -> list[Outcome]:
    """One for each rule, then hindsight's and the oracle's."""
    errors = _aligned(trials)
    best = int(np.argmin(errors.mean(axis=0) + gamma * np.arange(errors.shape[1])))
    own_best = [int(np.argmin(trial.errors + gamma * np.arange(len(trial.errors)))) for trial in trials]
    endings = {name: [trial.endings[name] for trial in trials] for name in trials[0].endings}
    for name, stops in ((HINDSIGHT, [best] * len(trials)), (ORACLE, own_best)):
        endings[name] = [Ending(stop, row[stop]) for stop, row in zip(stops, errors, strict=True)]
    costs = {name: np.array([e.error + gamma * e.labels for e in ends]) for name, ends in endings.items()}
    return [
        Outcome(
            learner,
            sampling,
            name,
            gamma,
            labels=Spread.of([ending.labels for ending in endings[name]]),
            error=Spread.of([ending.error for ending in endings[name]]),
            cost=Spread.of(cost),
            cost_standard_error=float(cost.std(ddof=1) / np.sqrt(len(cost))) if len(cost) > 1 else None,
            extra_cost=float(cost.mean() / costs[HINDSIGHT].mean() - 1) if costs[HINDSIGHT].any() else None,
            oracle_extra_cost=Spread.of(cost / costs[ORACLE] - 1) if costs[ORACLE].all() else None,
            unstopped=sum(not ending.stopped for ending in endings[name]),
        )
        for name, cost in costs.items()
    ]


def curve(learner: str, sampling: str, trials: Sequence[Trial]) -> Curve:
    errors = _aligned(trials)
    sizes = np.unique(np.geomspace(1, errors.shape[1], _CURVE_POINTS).round().astype(int)) - 1
    return Curve(learner, sampling, sizes.tolist(), [Spread.of(errors[:, size]) for size in sizes])


def _aligned(trials: Sequence[Trial]) -> Any:
    """A row a run. Runs that ended sooner keep their last error."""
    length = max(len(trial.errors) for trial in trials)
    return np.array([np.pad(trial.errors, (0, length - len(trial.errors)), "edge") for trial in trials])
