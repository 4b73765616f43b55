"""Runs through the real core, recorded so that any stop rule and price can be scored on them afterwards."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmarks.defaults.tables import RESULTS
from stopwise.contract.spec import QueueSettings, QueueSpec
from stopwise.queues.answers import Label
from stopwise.queues.events import Measured
from stopwise.sampling.auto import Auto
from stopwise.simulation.replay import Conditions, Run, replay
from stopwise.simulation.task import Task
from stopwise.stopping._auto.signals import GROWTH, Reader


class Paced(Auto):
    """The default sampling as it is under the default stop, with picks to spare until the next refit."""

    def __init__(self, spec: QueueSpec) -> None:
        super().__init__(spec.model_copy(update={"stopping": "auto"}))

    def rank(self, training, candidates, count):
        return super().rank(training, candidates, count + count // 8 + 1)


def watched(task: Task, spec: QueueSpec, wrong: float = 0.0, sampler=Paced) -> Run:
    """A run that never stops and logs the default stop's signals. It refits at the stop's checkpoints."""
    if spec.sampling != "auto":
        return replay(task, spec, Conditions(wrong, growth=GROWTH), gauges=[Reader()])
    # The lag is a share of the size at the end of a step, and a checkpoint's of the size at its start.
    conditions = Conditions(wrong, growth=GROWTH / (1 + GROWTH) + 1e-9)
    return replay(task, spec, conditions, sampler=sampler, gauges=[Reader()])


@dataclass(frozen=True)
class Record:
    spec: np.ndarray
    pool_size: np.ndarray
    imported: np.ndarray
    """The class of each label that came free."""
    paid: np.ndarray
    errors: np.ndarray
    """The test error at each of `paid`."""
    answers: np.ndarray
    """A row for each: class, stamped class, the stamp's training size, whether it was a random draw."""
    measured_at: np.ndarray
    """Answers before each measurement."""
    names: np.ndarray
    signals: np.ndarray
    """A row for each measurement and a column for each of `names`; NaN where it was not read."""

    @classmethod
    def of(cls, run: Run) -> "Record":
        state, pool = run.state, run.task.pool
        codes = {name: code for code, name in enumerate(state.spec.classes)}
        answers, readings, measured_at = [], [], []
        for step in state.trail:
            if isinstance(step, Measured):
                readings.append(step.signals)
                measured_at.append(len(answers))
            elif isinstance(step, Label):
                stamp = state.draws[step.item]
                answers.append(
                    (codes[step.name], codes[stamp.prediction], stamp.trained_on, stamp.lane == "random")
                )
        names = sorted({name for reading in readings for name in reading})
        paid = sorted(run.errors)
        parts = (
            state.spec.model_dump_json(),
            pool.distinct,
            np.array([codes[name] for name in pool.known_labels().values()], int),
            paid,
            [run.errors[count] for count in paid],
            np.array(answers, np.int32),
            measured_at,
            names,
            [[reading.get(name, np.nan) for name in names] for reading in readings],
        )
        return cls(*map(np.asarray, parts))

    def settings(self, **changes) -> QueueSettings:
        return QueueSettings.stored(json.loads(str(self.spec)) | changes)

    def readings(self) -> list[dict[str, float]]:
        names = self.names.tolist()
        return [
            {name: value for name, value in zip(names, row, strict=True) if value == value}
            for row in self.signals.tolist()
        ]

    def error_at(self, paid):
        """Straight lines join the refits."""
        return np.interp(paid, self.paid, self.errors)


def kept(group: str, key: str, compute: Callable[..., dict], *arguments) -> dict[str, np.ndarray]:
    """The arrays of an earlier call if there was one, so that a benchmark resumes."""
    path = RESULTS / group / f"{key}.npz"
    if not path.exists():
        arrays, unfinished = compute(*arguments), path.with_suffix(".part")
        path.parent.mkdir(parents=True, exist_ok=True)
        with unfinished.open("wb") as file:
            np.savez_compressed(file, **arrays)
        unfinished.rename(path)
    with np.load(path) as saved:
        return dict(saved)


def recorded(group: str, key: str, run: Callable[[], Run]) -> Record:
    return Record(**kept(group, key, lambda: vars(Record.of(run()))))
