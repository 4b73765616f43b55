"""Rebuilds the stop's corrections for weighted error and macro-F1: `python -m benchmarks.rare.fit`."""

from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.defaults.fit import fit
from benchmarks.defaults.lessons import Lesson, Lessons
from benchmarks.rare.practice import practice, table_of
from stopwise.stopping._auto import prior
from stopwise.stopping._auto.prior import CORRECTIONS, shipped

RUNS = 240
_DECAY = np.array([0.15, *[0.7] * 5], np.float32)
"""Firm but for the level, as these runs are few and their test sets have few rows of a rare class."""


def lessons_of(name: str) -> list[Lesson]:
    records = {number: practice(name, number) for number in range(RUNS)}
    return [
        Lesson.of(table_of(number), record) for number, record in records.items() if len(record.signals) > 2
    ]


if __name__ == "__main__":
    with threadpool_limits(1):
        for name in CORRECTIONS:
            runs = lessons_of(name)
            base = shipped().read([reading for run in runs for reading in run.readings])
            correction = fit(Lessons.of(runs), base, _DECAY)
            np.savez_compressed(Path(prior.__file__).with_name(f"{name}.npz"), **vars(correction))
