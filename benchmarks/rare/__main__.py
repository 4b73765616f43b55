"""The figures of docs/rare.md: `python -m benchmarks.rare DATA [SECTION ...]`. It resumes if interrupted."""

import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from benchmarks.defaults import setups, tables
from benchmarks.defaults.report import COST, COVERED, PAID, print_table
from benchmarks.defaults.runs import Paced, Record, kept, recorded, watched
from benchmarks.defaults.scoring import GAMMAS, best, stops
from benchmarks.rare import sets
from benchmarks.rare.practice import as_macro_f1
from stopwise.core.metrics import MacroF1
from stopwise.core.pool import Pool
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Holdout, Task
from stopwise.stopping._auto.prior import shipped

SEEDS = range(10)
_MANY_SEEDS = range(40)
"""A single wait varies by as much as its mean."""
_DEAR = GAMMAS[:4]
"""The gammas that a short run is long enough for."""
_LONG = 700


def first(data: Path) -> None:
    """The label that shows the second class, over its expected place among random draws."""
    pools = {name: partial(lambda name, _: sets.labelled(data, name), name) for name in sets.reviews(data)}
    pools |= {name: partial(lambda name, _: sets.labelled(data, name), name) for name in sets.LOPSIDED[:4]}
    pools |= {
        f"{name}, 2%": partial(setups.with_rare_class, sets.labelled(data, name))
        for name in tables.large_names(data)
    }
    waits = {
        name: np.mean(
            [kept("first", f"{name}-{seed}", _wait, pool(seed), seed)["wait"] for seed in _MANY_SEEDS], 0
        )
        for name, pool in pools.items()
    }
    rows = [
        (name, *(f"{wait:.0f}" for wait in each), f"{each[0] / each[1]:.2f}") for name, each in waits.items()
    ]
    mean = np.mean([ours / random for ours, random, _ in waits.values()])
    print_table(
        ("", "Label", "At random", "In these shuffles", "Ratio"), [*rows, ("Mean", "", "", "", f"{mean:.2f}")]
    )


def _wait(labelled: Pool, seed: int) -> dict:
    """Every answer names the commonest class, as it would until the first item of another."""
    rows = np.random.default_rng(seed).permutation(len(labelled.known))[:4_000]
    task = Task.of(labelled, rows, rows[:0])
    usual = labelled.known_names[np.bincount(labelled.known).argmax()]
    is_rare = np.array(task.labels) != usual
    distinct = is_rare[np.unique(task.pool.duplicates)]
    at_random, alike = (len(distinct) + 1) / (distinct.sum() + 1), Task(task.pool, [usual] * len(rows))
    # How lucky the seed is: the place of the first in the order that the hunt draws from.
    order = task.pool.random_order(seed)
    in_order = is_rare[order[round(0.05 * len(order)) :]].argmax() + 1
    budget = round(at_random) + 8
    while True:
        spec = setups.spec_of(labelled, seed, budget=budget)
        asked = is_rare[list(replay(alike, spec, Conditions(growth=0.1), sampler=Paced).state.labels)]
        if asked.any():
            return {"wait": [asked.argmax() + 1, at_random, in_order]}
        budget *= 3


def weighted(data: Path) -> None:
    """A class of 2% whose misses weigh 20, beside the thesis's set-up."""
    rows = {}
    for name in tables.large_names(data):
        records = [setups.record(data, "minority", name, seed) for seed in SEEDS]
        ours = _stops(records, "auto", "weighted")
        theirs = _stops([setups.record(data, "minority thesis", name, seed) for seed in SEEDS], "obsv")
        rows[name] = _row(ours, ours[..., COST].mean(axis=0) / theirs[..., COST].mean(axis=0), records)
    _print("Cost / thesis", rows)


@dataclass(frozen=True)
class _ScoredByF1(Holdout):
    def error(self, training, classes) -> float:
        return MacroF1.unfitted(len(classes)).loss(self.confusion(training, classes))


def macro_f1(data: Path) -> None:
    """1 - macro-F1 + gamma x labels, under that metric and under plain error."""

    def run(name: str, seed: int, change):
        labelled = sets.labelled(data, name)
        task = Task.split(labelled, seed)
        task = replace(task, holdout=_ScoredByF1(task.holdout.features, task.holdout.labels))
        return watched(task, change(setups.spec_of(labelled, seed, budget=_LONG)))

    rows = {}
    for name in sets.LOPSIDED:
        records, plain = (
            [recorded(group, f"{name}-{seed}", partial(run, name, seed, change)) for seed in SEEDS[:5]]
            for group, change in (("macro-f1", as_macro_f1), ("macro-f1-of-error", lambda spec: spec))
        )
        ours, theirs = _stops(records, "auto", "macro_f1"), _stops(plain, "auto", "prior")
        rows[name] = _row(ours, ours[..., COST].mean(axis=0) / theirs[..., COST].mean(axis=0), records)
    _print("Cost / error goal's", rows)


def reviews(data: Path) -> None:
    """The reviews with under 5% of relevant papers, with and without a weight on missing one."""

    def run(name: str, weight: int, seed: int):
        labelled = sets.labelled(data, name)
        usual, rare = np.array(labelled.known_names)[np.argsort(-np.bincount(labelled.known))].tolist()
        weights = {rare: {usual: weight}} if weight > 1 else None
        return watched(
            Task.split(labelled, seed), setups.spec_of(labelled, seed, budget=500, mistake_weights=weights)
        )

    rows = []
    for name in sets.reviews(data):
        labelled = sets.labelled(data, name)
        if np.mean(labelled.known == (rare := sets.rarest(labelled))) > 0.05:
            continue
        for weight, gamma in ((1, 3e-5), (50, 3e-4)):
            records = [
                recorded(f"reviews-{weight}", f"{name}-{seed}", partial(run, name, weight, seed))
                for seed in SEEDS[:5]
            ]
            ends = _stops(records, "auto", "weighted" if weight > 1 else "prior", [gamma])[:, 0]
            found = [
                np.sum(record.answers[: int(paid), 0] == rare)
                for record, paid in zip(records, ends[:, PAID], strict=True)
            ]
            paid, cost, covered = ends.mean(axis=0)
            rows.append(
                (name, weight, gamma, f"{paid:.0f}", f"{np.mean(found):.0f}", f"{cost:.3f}", f"{covered:.0%}")
            )
    print_table(("", "Weight", "Gamma", "Labels", "Positives", "Cost", "Interval holds"), rows)


def _stops(records: list[Record], rule: str, prior: str | None = None, gammas=_DEAR) -> np.ndarray:
    """By record and gamma."""
    found = [stops(record, rule, prior and shipped(prior), gammas) for record in records]
    return np.array([[(stop.paid, stop.cost, stop.covered) for stop in row] for row in found])


def _row(ours: np.ndarray, ratios: np.ndarray, records: list[Record]) -> np.ndarray:
    """For each gamma: labels, cost, ratio, extra cost and coverage."""
    means = ours.mean(axis=0)
    extra = means[:, COST] / best(records)[: len(_DEAR)] - 1
    return np.column_stack([means[:, PAID], means[:, COST], ratios, extra, means[:, COVERED]])


def _print(ratio: str, rows: dict[str, np.ndarray]) -> None:
    every = np.array(list(rows.values()))
    rows = rows | {f"gamma {gamma:g}": every[:, at] for at, gamma in enumerate(_DEAR)}
    lines = []
    for name, part in (rows | {"All": np.concatenate(every)}).items():
        (paid, cost, over), (extra, covered) = gmean(part[:, :3]), part[:, 3:].mean(axis=0)
        lines.append((name, f"{paid:.0f}", f"{cost:.3f}", f"{over:.2f}", f"{extra:.0%}", f"{covered:.0%}"))
    print_table(("", "Labels", "Cost", ratio, "Extra cost", "Interval holds"), lines)


if __name__ == "__main__":
    sections = {section.__name__: section for section in (first, weighted, macro_f1, reviews)}
    with threadpool_limits(1):
        for name in sys.argv[2:] or sections:
            print(f"\n## {name}\n")
            sections[name](Path(sys.argv[1]))
            sys.stdout.flush()
