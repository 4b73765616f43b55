"""Replays a search for one class: what each stop would have cost, and how fast the finds came."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from tqdm import tqdm

from stopwise.contract.spec import QueueSpec
from stopwise.core.pool import Indices, Pool
from stopwise.errors import InvalidInput
from stopwise.features.cores import cores
from stopwise.goals import goal_of
from stopwise.goals.find.outlook import Forecast
from stopwise.queues.events import Measured
from stopwise.queues.state import QueueState
from stopwise.simulation.chart import Axis, Series, chart
from stopwise.simulation.data import Data
from stopwise.simulation.page import cells, page, section
from stopwise.simulation.parallel import in_parallel
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.settings import Settings, checked
from stopwise.simulation.summary import Spread
from stopwise.simulation.table import aligned
from stopwise.simulation.task import Task

_HEADINGS = ("stop", "labels", "90% of runs", "missed", "recall", "cost", "in hindsight", "held")
_NOTES = (
    "Cost is labels + miss_cost x missed, averaged over the runs; in hindsight, at each run's best stop.",
    "Held is the share of runs in which the interval of what remained, or the certificate, was right.",
)
_USUAL_COSTS = (20.0, 100.0, 500.0)
_GROWTH = 0.05
"""By default, as a live queue's model lags too."""
_FOR_MODELS = {"gamma", "learner", "sampling", "stopping", "folds", "mistake_weights", "metric", "max_pool"}


@dataclass(frozen=True)
class Ending:
    labels: int
    missed: int
    held: bool


@dataclass(frozen=True)
class Trace:
    found: Indices
    """After each number of labels, from none."""
    total: int
    endings: list[Ending]
    """For each miss cost, or for the recall."""

    def labels_to(self, recall: float) -> int | None:
        is_reached = self.found >= recall * self.total
        return int(is_reached.argmax()) if is_reached.any() else None

    def least_cost(self, miss_cost: float) -> float:
        return float((np.arange(len(self.found)) + miss_cost * (self.total - self.found)).min())


@dataclass(frozen=True)
class Searches:
    """Call it with a seed to get a trace. One run serves every miss cost, as none changes the order."""

    task: Task
    spec: QueueSpec
    conditions: Conditions
    wanted: str
    miss_costs: list[float]
    recall: float | None

    def __call__(self, seed: int) -> Trace:
        duplicates, is_find = self.task.pool.duplicates, np.array(self.task.labels) == self.wanted
        finds = set(duplicates[is_find].tolist())

        def is_over(state: QueueState) -> bool:
            if self.recall or not state.last_measured or not finds <= state.labels.keys():
                return False
            return not Forecast.logged(state.last_measured.signals).best_depth(max(self.miss_costs))

        state = replay(
            self.task, self.spec.model_copy(update={"seed": seed}), self.conditions, until=is_over
        ).state
        read = duplicates[list(state.labels)]
        is_new = np.isin(np.arange(len(read)), np.unique(read, return_index=True)[1])
        found = np.append(0, (is_new & np.isin(read, list(finds))).cumsum())
        if self.recall:
            rows = np.count_nonzero(is_find & np.isin(duplicates, read)) / np.count_nonzero(is_find)
            return Trace(
                found,
                len(finds),
                [Ending(state.paid, len(finds) - int(found[-1]), bool(rows >= self.recall))],
            )
        forecasts = [Forecast.logged(step.signals) for step in state.trail if isinstance(step, Measured)]
        endings = []
        for miss_cost in self.miss_costs:
            stops = (
                each for each in forecasts if not (each.best_depth(miss_cost) or each.needs_held(miss_cost))
            )
            last = next(stops, forecasts[-1])
            missed, (_, low, high) = len(finds) - int(found[last.read]), last.remaining
            endings.append(Ending(last.read, missed, bool(low <= missed <= high)))
        return Trace(found, len(finds), endings)


class Outcome(msgspec.Struct, frozen=True):
    stop: str
    labels: Spread
    missed: float
    recall: float
    cost: float | None
    hindsight: float | None
    held: float

    def cells(self) -> list[str]:
        return [
            self.stop,
            f"{self.labels.mean:,.0f}",
            f"{self.labels.low:,.0f} to {self.labels.high:,.0f}",
            f"{self.missed:.1f}",
            f"{self.recall:.1%}",
            *("" if cost is None else f"{cost:,.0f}" for cost in (self.cost, self.hindsight)),
            f"{self.held:.0%}",
        ]


class SearchSimulation(msgspec.Struct, frozen=True):
    data: str
    find: str
    pool: int
    total: int
    """Items of the class. Identical items count once, here and in `pool`."""
    runs: int
    outcomes: list[Outcome]
    curve: list[tuple[int, Spread]]
    """The recall after so many labels."""
    notes: list[str]

    @property
    def description(self) -> str:
        return (
            f"{self.total:,} of {self.pool:,} items are {self.find!r}, {self.runs} run{'s' * (self.runs > 1)}"
        )

    def json(self) -> str:
        return msgspec.json.encode(self).decode()

    def html(self) -> str:
        by_chance = [(labels, Spread.of([labels / self.pool])) for labels, _ in self.curve]
        lines = [Series("Stopwise", 0, self.curve), Series("random order", None, by_chance)]
        finds = chart(
            "Finds", Axis("labels paid for", "{:,.0f}".format), Axis("recall", "{:.0%}".format), lines
        )
        rows = [cells(_HEADINGS, "th"), *(cells(outcome.cells()) for outcome in self.outcomes)]
        table = f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
        sections = [
            section("The stops", " ".join(self.notes), "sheet", [table]),
            section(
                "The search",
                "The line is the mean, and the band holds the middle 90% of the runs.",
                "charts",
                [finds],
            ),
        ]
        return page("simulation", self.data, self.description, sections)

    def __str__(self) -> str:
        lines = aligned([list(_HEADINGS), *(outcome.cells() for outcome in self.outcomes)], 1)
        return "\n".join([f"{self.data}: {self.description}", "", *lines, "", *self.notes])


def searches(labelled: Pool, settings: Settings) -> Searches:
    """The pool is every labelled row."""
    assert settings.find is not None
    if stray := sorted(_FOR_MODELS & settings.model_fields_set):
        raise InvalidInput(
            "invalid_setting", f"{stray[0]}: a search does not use it. Leave it out, or leave out find."
        )
    rows = np.flatnonzero(labelled.known >= 0)
    miss_costs = settings.miss_cost or ([] if settings.recall is not None else list(_USUAL_COSTS))
    goal: dict[str, Any] = {"kind": "find", "class": settings.find, "confidence": settings.confidence}
    queue = {
        "dataset": "simulation",
        "classes": [labelled.known_names[code] for code in np.unique(labelled.known[rows])],
        "goal": goal | {"recall": settings.recall, "miss_cost": max(miss_costs, default=None)},
        "stopping": "never" if miss_costs else "auto",
        "class_descriptions": {settings.find: settings.describe} if settings.describe else None,
    }
    spec = checked(QueueSpec, queue | settings.model_dump(include={"budget", "max_lag"}))
    goal_of(spec).check(spec, len(rows))
    growth = settings.growth if "growth" in settings.model_fields_set else _GROWTH
    task = Task.of(labelled, rows, rows[:0])
    conditions = Conditions(settings.wrong, settings.annotators, growth)
    return Searches(
        Task(task.pool, task.labels), spec, conditions, settings.find, miss_costs, settings.recall
    )


def simulate(
    data: Data, labelled: Pool, notes: list[str], settings: Settings, workers: int | None, quiet: bool | None
) -> SearchSimulation:
    work, seeds = searches(labelled, settings), range(settings.seed, settings.seed + settings.runs)
    results = in_parallel(work, seeds, min(workers or cores(), settings.runs))
    traces = list(tqdm(results, "Simulating", settings.runs, leave=False, unit="run", disable=quiet))
    total, longest = traces[0].total, max(len(trace.found) for trace in traces) - 1
    miss_costs: list[float | None] = [*work.miss_costs] or [None]
    return SearchSimulation(
        data="arrays" if isinstance(data, Pool | tuple) else Path(data).name,
        find=work.wanted,
        pool=work.task.pool.distinct,
        total=total,
        runs=settings.runs,
        outcomes=[_outcome(work, traces, at, miss_cost) for at, miss_cost in enumerate(miss_costs)],
        curve=[
            (labels, Spread.of([trace.found[min(labels, len(trace.found) - 1)] / total for trace in traces]))
            for labels in np.unique(np.linspace(0, longest, 60).astype(int)).tolist()
        ],
        notes=[*_NOTES, *notes],
    )


def _outcome(work: Searches, traces: list[Trace], at: int, miss_cost: float | None) -> Outcome:
    endings = [trace.endings[at] for trace in traces]
    labels, missed = (
        Spread.of([end.labels for end in endings]),
        float(np.mean([end.missed for end in endings])),
    )
    return Outcome(
        stop=f"miss_cost {miss_cost:g}" if miss_cost else f"recall {work.recall:g}",
        labels=labels,
        missed=missed,
        recall=1 - missed / traces[0].total,
        cost=miss_cost and labels.mean + miss_cost * missed,
        hindsight=miss_cost and float(np.mean([trace.least_cost(miss_cost) for trace in traces])),
        held=float(np.mean([end.held for end in endings])),
    )
