"""The recorded votes of DATA/crowd, on the items that have any."""

import csv
import gzip
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.core.pool import Features, Pool
from stopwise.features.reading import prepare
from stopwise.simulation.people.team import Recorded
from stopwise.simulation.task import Task

NAMES = ("music", "dogs", "ducks", "stance")
_KEPT = Path(__file__).parents[1] / ".results" / "people"


@dataclass(frozen=True)
class Crowd:
    pool: Pool
    classes: list[str]
    truth: np.ndarray
    votes: list[list[tuple[str, str]]]

    @property
    def task(self):
        return Task(self.pool, [self.classes[code] for code in self.truth])

    def runs(self, seeds):
        """A small set is noisier and cheaper, so it gets more."""
        return seeds * max(600 // len(self.truth), 1)

    def spec(self, **settings):
        return QueueSpec(
            dataset="d", classes=self.classes, stopping="never", answers_per_item="auto", **settings
        )

    def coded(self, seed):
        """Each item's votes in the order of a replay, as rows of item, annotator and label."""
        names = {
            name: code
            for code, name in enumerate(sorted({name for given in self.votes for name, _ in given}))
        }
        return [
            [(item, names[name], self.classes.index(label)) for name, label in given]
            for item, given in enumerate(Recorded.shuffled(self.votes, seed).votes)
        ]

    def majority(self, votes):
        """Ties go to the earliest vote."""
        counts = np.zeros((len(self.truth), len(self.classes)))
        np.add.at(counts, (votes[:, 0], votes[:, 2]), 1 - np.arange(len(votes)) * 1e-9)
        return counts.argmax(axis=1)


@cache
def load(data: Path, name: str) -> Crowd:
    items, votes = (_rows(data / "crowd" / f"{name}{part}.csv.gz") for part in ("", "-answers"))
    by_id = {}
    for vote in votes:
        by_id.setdefault(vote["id"], {})[vote["annotator"]] = vote["label"]
    rows = [at for at, item in enumerate(items) if item["id"] in by_id]
    classes = sorted({item["label"] for item in items})
    return Crowd(
        Pool.unlabelled(Features(_matrix(data, name, list(items[0]), len(items))[rows])),
        classes,
        np.array([classes.index(items[at]["label"]) for at in rows]),
        [list(by_id[items[at]["id"]].items()) for at in rows],
    )


def _rows(path):
    with gzip.open(path, "rt", newline="") as file:
        return list(csv.DictReader(file))


def _matrix(data, name, columns, count):
    if len(columns) == 2:
        return np.zeros((count, 1), np.float32)
    if not (path := _KEPT / f"{name}.npy").exists():
        file = data / "crowd" / f"{name}.csv.gz"
        machine = [column for column in columns if column.startswith("machine")]
        options = ReadOptions(label_column="label", ignore_columns=machine)
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, prepare(file, file.name, options).pool.features.matrix)
    return np.load(path)
