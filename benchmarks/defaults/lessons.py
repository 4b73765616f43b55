"""Recorded runs as the rows that the stop's prior is fitted to."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.defaults import practice, setups, tables
from benchmarks.defaults.runs import Record
from stopwise.stopping._auto.prior import PASSED_ON, enriched, horizons, to_level

GAMMAS = np.geomspace(6e-3, 2e-5, 9)
PRACTICE_RUNS = 1_015
_SEEDS = {"defaults": 4, "random": 2}
_NOT_INPUTS = {*PASSED_ON, "macro_f1"}


@dataclass(frozen=True)
class Lesson:
    """One run, with a row for each checkpoint."""

    table: str
    readings: list[dict[str, float]]
    levels: np.ndarray
    ahead: np.ndarray
    gains: np.ndarray
    """NaN where the run ended too soon to tell."""
    stakes: np.ndarray
    """About what a queue that stops here has cost."""
    costs: np.ndarray
    """For each gamma, the cost of stopping here over the least on the run's smoothed curve."""
    counted: np.ndarray
    """For each gamma, whether the run was long enough for it."""

    @classmethod
    def of(cls, table: str, record: Record) -> "Lesson":
        readings = list({reading["size"]: enriched(reading) for reading in record.readings()}.values())
        size, unit = (np.array([reading[name] for reading in readings]) for name in ("size", "unit"))
        paid = np.maximum(size - len(record.imported), 0)
        error, ahead = record.error_at(paid), horizons(size[:, None])
        whole = record.paid[-1] + len(record.imported) >= record.pool_size
        gains = (error[:, None] - record.error_at(paid[:, None] + ahead)) / unit[:, None]
        gains[(paid[:, None] + ahead > record.paid[-1]) & ~whole] = np.nan
        smooth = np.convolve(np.pad(error, 1, "edge"), [0.25, 0.5, 0.25], "valid")
        spent = GAMMAS * (paid[:, None] + 1) + 0.0005
        costs = (error[:, None] + spent) / (smooth[:, None] + spent).min(axis=0)
        counted = whole | (GAMMAS * record.paid[-1] > min(0.03, error[-1]))
        levels, stakes = to_level(np.minimum(error / unit, 1)), smooth / unit + 0.003 + 0.3 / (size + 5)
        return cls(table, readings, levels, ahead, gains, stakes, costs, counted)


@cache
def gather(data: Path) -> list[Lesson]:
    records = [(practice.table_of(number), practice.practice(number)) for number in range(PRACTICE_RUNS)]
    for name, seeds in _SEEDS.items():
        for table in tables.scored_names(data):
            records += [(table, setups.record(data, name, table, seed)) for seed in range(seeds)]
    return [Lesson.of(table, record) for table, record in records if len(record.signals) > 2]


@dataclass(frozen=True)
class Lessons:
    """Many runs, their rows end to end."""

    names: np.ndarray
    signals: np.ndarray
    levels: np.ndarray
    ahead: np.ndarray
    gains: np.ndarray
    stakes: np.ndarray
    slots: np.ndarray
    """A column for each run: its rows in order, padded with -1."""
    costs: np.ndarray
    """By slot, gamma and run."""
    counted: np.ndarray

    @classmethod
    def of(cls, runs: list[Lesson]) -> "Lessons":
        readings = [reading for run in runs for reading in run.readings]
        names = sorted(set().union(*readings) - _NOT_INPUTS)
        signals = np.array([[reading.get(name, np.nan) for name in names] for reading in readings])
        lengths = np.array([len(run.readings) for run in runs])
        place = np.arange(lengths.max() + 1)[:, None]
        slots = np.where(place < lengths, lengths.cumsum() - lengths + place, -1)
        levels, ahead, gains, stakes, costs = (
            np.asfortranarray(np.concatenate([getattr(run, name) for run in runs]), np.float32)
            for name in ("levels", "ahead", "gains", "stakes", "costs")
        )
        costs = np.ascontiguousarray(costs[slots].transpose(0, 2, 1))
        counted = np.array([run.counted for run in runs]).T
        return cls(np.array(names), signals, levels, ahead, gains, stakes, slots, costs, counted)
