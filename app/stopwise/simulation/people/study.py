"""Each number of answers an item, over several runs with the same people."""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.errors import InvalidInput
from stopwise.features.answer_tables import read_answers
from stopwise.features.cores import cores
from stopwise.features.dataset import Prepared
from stopwise.simulation.data import class_counts, read_file
from stopwise.simulation.parallel import in_parallel
from stopwise.simulation.people.results import Findings, Outcome, Result
from stopwise.simulation.people.run import run
from stopwise.simulation.people.settings import Settings
from stopwise.simulation.people.team import Recorded, Simulated, Team
from stopwise.simulation.settings import checked
from stopwise.simulation.task import Task

_COLUMNS = {
    "id_column": "id",
    "label_column": "label",
    "annotator_column": "annotator",
    "confidence_column": None,
}


class _Job(NamedTuple):
    task: Task
    spec: QueueSpec
    team: Team
    growth: float


def crowd(
    file: str | PathLike[str], *, workers: int | None = None, progress: bool | None = None, **options: Any
) -> Findings:
    """Options are the fields of `Settings` and `ReadOptions`."""
    reading = checked(
        ReadOptions, {name: options.pop(name) for name in ReadOptions.model_fields & options.keys()}
    )
    settings, quiet = checked(Settings, options), None if progress is None else not progress
    prepared, notes = read_file(Path(file), reading, quiet)
    classes = list(class_counts(prepared.pool, 2))
    sizes = [
        size
        for size in dict.fromkeys(settings.answers_per_item)
        if settings.votes or size == "auto" or size <= len(settings.accuracy)
    ]
    queue = {
        "dataset": "simulation",
        "classes": classes,
        "gamma": settings.gamma,
        "stopping": "never" if settings.gamma is None else "auto",
        "budget": settings.budget,
        "annotators": {f"a{at + 1}": {"price": price} for at, price in enumerate(settings.price)},
    }
    draws = (
        _recorded(prepared, settings, classes) if settings.votes else _simulated(prepared, settings, classes)
    )
    jobs = (
        _Job(
            task, checked(QueueSpec, queue | {"seed": seed, "answers_per_item": size}), team, settings.growth
        )
        for seed, task, team in draws
        for size in sizes
    )
    total = settings.runs * len(sizes)
    results = in_parallel(_work, jobs, min(workers or cores(), total))
    done = list(tqdm(results, "Simulating", total, leave=False, unit="run", disable=quiet, smoothing=0))
    outcomes = [Outcome.of(size, done[at :: len(sizes)]) for at, size in enumerate(sizes)]
    return Findings(Path(file).name, notes, settings.model_dump(mode="json"), outcomes)


def _work(job: _Job) -> Result:
    return Result.of(run(*job))


def _simulated(
    prepared: Prepared, settings: Settings, classes: list[str]
) -> Iterator[tuple[int, Task, Team]]:
    accuracies = {
        f"a{at + 1}": 1 / len(classes) if share == "random" else share
        for at, share in enumerate(settings.accuracy)
    }
    for seed in range(settings.seed, settings.seed + settings.runs):
        task = Task.split(prepared.pool, seed, settings.max_pool)
        yield seed, task, Simulated(task.labels, accuracies, seed)


def _recorded(prepared: Prepared, settings: Settings, classes: list[str]) -> Iterator[tuple[int, Task, Team]]:
    """The labelled items that have votes are the pool, and the other labelled ones the test set."""
    assert settings.votes
    if not settings.votes.is_file():
        raise InvalidInput("no_such_file", f"There is no file {str(settings.votes)!r}.")
    votes: dict[int, list[tuple[str, str | None]]] = {}
    for name, (labels, _) in read_answers(settings.votes, _COLUMNS, None).items():
        for item, label in labels.items():
            if (row := prepared.items.find(item)) is None:
                raise InvalidInput("unknown_item", f"The votes name an item {item!r} that the file lacks.")
            if label not in classes:
                raise InvalidInput(
                    "unknown_class", f"{name!r} votes {label!r}, which is no class of the file."
                )
            votes.setdefault(row, []).append((str(name), label))
    labelled = np.flatnonzero(prepared.pool.known >= 0)
    has_votes = np.isin(labelled, list(votes))
    if not has_votes.any():
        raise InvalidInput("no_labels", "No item has both a vote and a true label.")
    task = Task.of(prepared.pool, labelled[has_votes], labelled[~has_votes])
    task = replace(task, holdout=None) if has_votes.all() else task
    for seed in range(settings.seed, settings.seed + settings.runs):
        yield seed, task, Recorded.shuffled([votes[row] for row in labelled[has_votes].tolist()], seed)
