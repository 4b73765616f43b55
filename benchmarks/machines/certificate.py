"""The human labels that a certificate takes, beside PAC labelling (Candès, Ilyas and Zrnic 2025)."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.stats import norm

from benchmarks.certification import certify, remembered
from stopwise.contract.datasets import ReadOptions
from stopwise.core.pool import Features
from stopwise.features.reading import prepare
from stopwise.simulation.task import Task

SETS = ("stance", "phrases", "imagenetv2")
LIMITS = (0.05, 0.1)
SEEDS = {"stance": 12, "phrases": 2, "imagenetv2": 2}
_PAC_RUNS, _SMALL_RUNS = 100, 100


@cache
def load(data: Path, name: str):
    options = ReadOptions(
        label_column="label", suggestion_column="machine", confidence_column="machine_confidence"
    )
    return prepare(data / "machine" / f"{name}.csv.gz", f"{name}.csv.gz", options).pool


def pac_labelling(is_wrong: np.ndarray, confidence: np.ndarray, limit: float, seed: int) -> tuple[int, bool]:
    """With its asymptotic bound, on a sample of a quarter of the items and at most 1,000.

    Ties in confidence are broken at random, which only helps it.
    """
    random, count = np.random.default_rng(seed), len(is_wrong)
    is_wrong = is_wrong[np.lexsort((random.random(count), -confidence))]
    sample = random.integers(count, size=min(count // 4, 1_000))
    share = np.bincount(sample, is_wrong[sample], count).cumsum() / len(sample)
    kept = np.count_nonzero(share + norm.ppf(0.95) * np.sqrt(share * (1 - share) / len(sample)) <= limit)
    unchecked = np.setdiff1d(np.arange(kept), sample)
    return count - len(unchecked), is_wrong[unchecked].sum() > limit * count


def report(data: Path, names=SETS) -> None:
    print("| Set | Limit | Stopwise | PAC labelling | Ratio | Exceeded, ours | Exceeded, PAC |")
    ratios = []
    for name in names:
        pool = load(data, name)
        rows, answers = np.arange(len(pool.known)), pool.suggestions
        task = replace(Task.of(pool, rows, rows[:0]), holdout=None)
        is_wrong = np.array(answers.names)[answers.codes] != np.array(task.labels)
        for limit in LIMITS:
            runs = [
                remembered(f"machine.{name}.{limit}.{seed}", certify, task, limit, seed, 0.1)
                for seed in range(SEEDS[name])
            ]
            ours, exceeded = np.mean(runs, axis=0)
            peer = [pac_labelling(is_wrong, answers.confidence, limit, seed) for seed in range(_PAC_RUNS)]
            theirs, their_exceeded = np.mean(peer, axis=0)
            ratios.append(ours / theirs)
            shares = f"{ours / len(rows):.3f} | {theirs / len(rows):.3f} | {ratios[-1]:.2f}"
            print(f"| {name} | {limit:.0%} | {shares} | {exceeded:.0%} | {their_exceeded:.0%} |", flush=True)
    print(f"Geometric mean: {np.exp(np.log(ratios).mean()):.2f}")
    runs = [remembered(f"machine.small.{seed}", _small, data, seed) for seed in range(_SMALL_RUNS)]
    print(f"Of {len(runs)} small certificates, {1 - np.mean(runs, axis=0)[1]:.1%} hold.")


def _small(data: Path, seed: int):
    """On 500 rows of stance, with nothing but the machine's answers."""
    pool = load(data, "stance")
    rows = np.random.default_rng(seed).permutation(len(pool.known))[:500]
    task = Task.of(replace(pool, features=Features.blank(len(pool.known))), rows, rows[:0])
    return certify(replace(task, holdout=None), LIMITS[seed % 2], seed, 0.2)
