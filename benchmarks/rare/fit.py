"""Rebuilds the stop's priors for weighted error and macro-F1: `python -m benchmarks.rare.fit`."""

from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.defaults.fit import fit
from benchmarks.defaults.lessons import Lesson, Lessons
from benchmarks.rare.practice import practice, table_of
from stopwise.stopping._auto import prior as shipped

RUNS = {"weighted": 600, "macro_f1": 600}


def lessons_of(prior: str) -> list[Lesson]:
    records = {number: practice(prior, number) for number in range(RUNS[prior])}
    return [
        Lesson.of(table_of(number), record) for number, record in records.items() if len(record.signals) > 2
    ]


if __name__ == "__main__":
    with threadpool_limits(1):
        for name in RUNS:
            prior = fit(Lessons.of(lessons_of(name)))
            np.savez_compressed(Path(shipped.__file__).with_name(f"{name}.npz"), **vars(prior))
