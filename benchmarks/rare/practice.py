"""The runs that the stop's corrections are fitted to, all made from the tuning tables."""

from dataclasses import replace

import numpy as np

from benchmarks.defaults import tables
from benchmarks.defaults.practice import blurred, varied
from benchmarks.defaults.runs import Record, recorded, watched
from benchmarks.defaults.setups import spec_of
from stopwise.contract.goals import ModelGoal
from stopwise.core.pool import Pool
from stopwise.simulation.replay import Run
from stopwise.simulation.task import Task

_LEAST_ROWS = 1_000
"""A smaller table has too few rows of a rare class to test on."""
_WIDEST = 200
_LEAST_OF_CLASS = 25


def table_of(number: int) -> str:
    shapes = {name: tables.tuning(name).features.matrix.shape for name in sorted(tables.TUNING)}
    names = [name for name, (rows, width) in shapes.items() if rows >= _LEAST_ROWS and width <= _WIDEST]
    return names[number % len(names)]


def practice(prior: str, number: int) -> Record:
    return recorded(f"practice-{prior}", str(number), lambda: _run(prior, number))


def as_macro_f1(spec):
    """Unchecked, since a request may not pair this metric with a rule that never stops."""
    return spec.model_copy(update={"goal": ModelGoal(metric="macro_f1")})


def _run(prior: str, seed: int) -> Run:
    random = np.random.default_rng([seed, len(prior)])
    labelled = tables.tuning(table_of(seed))
    if random.random() < 0.5:
        labelled = varied(labelled, random)
    if random.random() < 0.12:
        labelled = blurred(labelled, random)
    kinds = [0.72, 0.1, 0.18] if prior == "weighted" else [0.35, 0.35, 0.3]
    labelled = [_one_rare, _tapered, lambda pool, _: pool][random.choice(3, p=kinds)](labelled, random)

    task = Task.split(labelled, seed, max_pool=random.choice([800, 2_000, 4_000], p=[0.15, 0.45, 0.4]))
    classes = list(labelled.known_names)
    if random.random() < 0.06:
        given = np.full(len(task.labels), -1)
        count = int(_between(10, len(given) / 3, random))
        given[:count] = [classes.index(name) for name in task.labels[:count]]
        task = replace(task, pool=replace(task.pool, known=given, known_names=classes))
    learner = "adaboost" if random.random() < 0.03 and labelled.features.matrix.shape[1] < 50 else "auto"
    spec = spec_of(
        labelled,
        seed,
        learner=learner,
        sampling="random" if random.random() < 0.12 else "auto",
        mistake_weights=_weights(labelled, random) if prior == "weighted" else None,
        budget=450 if learner != "auto" else int(random.choice([450, 900], p=[0.6, 0.4])),
    )
    wrong = random.choice([0, 0.01, 0.05], p=[0.92, 0.04, 0.04])
    return watched(task, spec if prior == "weighted" else as_macro_f1(spec), wrong)


def _between(low: float, high: float, random: np.random.Generator) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _one_rare(pool: Pool, random: np.random.Generator) -> Pool:
    """One class, thinned, against all others."""
    is_rare = pool.known == random.choice(pool.known)
    is_rare ^= is_rare.mean() > 0.6
    two = replace(pool, known=is_rare.astype(int), known_names=["usual", "rare"])
    return _thinned(two, np.array([1, _between(0.008, 0.1, random)]) * np.count_nonzero(~is_rare), random)


def _tapered(pool: Pool, random: np.random.Generator) -> Pool:
    """Classes of every size."""
    counts = np.bincount(pool.known)
    sizes = counts.max() * np.geomspace(_between(0.003, 0.1, random), 1, len(counts))
    return _thinned(pool, sizes[np.argsort(np.argsort(counts * random.uniform(0.7, 1, len(counts))))], random)


def _thinned(pool: Pool, sizes: np.ndarray, random: np.random.Generator) -> Pool:
    least = _LEAST_OF_CLASS if len(sizes) == 2 else _LEAST_OF_CLASS // 5
    rows = np.concatenate(
        [
            random.permutation(np.flatnonzero(pool.known == code))[: max(round(size), least)]
            for code, size in enumerate(sizes)
        ]
    )
    return Pool(pool.features.take(rows), pool.duplicates[rows], pool.known[rows], pool.known_names)


def _weights(pool: Pool, random: np.random.Generator) -> dict[str, dict[str, float]]:
    """Mostly on missing the rarest class, by about as much as it is rare."""
    names, shares = pool.known_names, np.bincount(pool.known).clip(1) / len(pool.known)
    kind = random.choice(3, p=[0.8, 0.1, 0.1])
    dear = [[shares.argmin()], [random.integers(len(names))], np.flatnonzero(shares < shares.max())][kind]
    factor = _between(0.12, 4 if kind != 1 else 30, random)
    return {
        names[code]: {
            other: float(np.clip(factor / shares[code], 2, 300)) for other in names if other != names[code]
        }
        for code in (dear if len(dear) else [0])
    }
