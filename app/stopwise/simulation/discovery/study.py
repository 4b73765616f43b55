"""Every sampler on the same pools."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.core import methods
from stopwise.core.engine import MakeSampler
from stopwise.errors import InvalidInput
from stopwise.features.cores import cores
from stopwise.simulation.data import Data, class_counts, load
from stopwise.simulation.discovery.report import report
from stopwise.simulation.discovery.results import Findings
from stopwise.simulation.discovery.scenario import MADE_JUNK, Scenario
from stopwise.simulation.discovery.settings import Settings
from stopwise.simulation.discovery.trace import Job, trace
from stopwise.simulation.parallel import in_parallel
from stopwise.simulation.settings import checked


class Discovery(Findings):
    """Findings that can show themselves as a page."""

    def html(self) -> str:
        return report(self)


def discover(data: Data, *, workers: int | None = None, **options: Any) -> Discovery:
    """Replay a file, or `(X, y)`, with junk and hidden classes. Options are `Settings` and `ReadOptions`."""
    given = {name: options.pop(name) for name in ReadOptions.model_fields & options.keys()}
    reading, settings = checked(ReadOptions, given), checked(Settings, options)
    methods.check("learners", settings.learner)
    samplers = {name: methods.load("sampling", name) for name in settings.sampling}
    scenario = _scenario(data, reading, settings)
    class_counts(scenario.labelled, 1)

    total = settings.runs * len(samplers)
    seeds = range(settings.seed, settings.seed + settings.runs)
    results = in_parallel(trace, jobs(scenario, samplers.values(), seeds), min(workers or cores(), total))
    done = list(tqdm(results, "Simulating", total, leave=False, unit="run", disable=None))
    traces = {name: done[at :: len(samplers)] for at, name in enumerate(samplers)}
    return Discovery(Path(data).name if isinstance(data, str | PathLike) else "arrays", scenario, traces)


def jobs(scenario: Scenario, samplers: Iterable[MakeSampler], seeds: Iterable[int]) -> Iterator[Job]:
    settings = scenario.settings
    for seed in seeds:
        task = scenario.task(seed)
        spec = QueueSpec(
            dataset="discovery",
            classes=list(task.pool.known_names),
            open_classes=True,
            learner=settings.learner,
            gamma=0,
            budget=settings.queries,
            seed=seed,
        )
        yield from (Job(task, spec, sampler, settings.growth) for sampler in samplers)


def _scenario(data: Data, reading: ReadOptions, settings: Settings) -> Scenario:
    if settings.junk_classes and "junk" in settings.model_fields_set:
        raise InvalidInput("invalid_setting", "Give junk or junk_classes, not both.")
    if settings.junk not in MADE_JUNK:
        return _with_junk_file(data, reading, settings)
    labelled = load(data, reading)
    if not settings.junk_classes:
        return Scenario(labelled, settings)
    if unknown := [name for name in settings.junk_classes if name not in labelled.known_names]:
        raise InvalidInput("invalid_setting", f"junk_classes: no row has the label {unknown[0]!r}.")
    is_junk = np.isin(labelled.known, [labelled.known_names.index(name) for name in settings.junk_classes])
    named = replace(labelled, known=np.where(is_junk, -1, labelled.known))
    return Scenario(named, settings, labelled.features.matrix[np.unique(labelled.duplicates[is_junk])])


def _with_junk_file(data: Data, reading: ReadOptions, settings: Settings) -> Scenario:
    from stopwise.features.reading import encode, prepare

    junk = Path(settings.junk)
    if not junk.is_file():
        raise InvalidInput(
            "invalid_setting", f"junk: {settings.junk!r} is not scattered, clustered or a file."
        )
    if not isinstance(data, str | PathLike) or not Path(data).is_file():
        raise InvalidInput("no_such_file", "With a file of junk, the labelled data must be a file too.")
    prepared = prepare(Path(data), Path(data).name, reading)
    return Scenario(prepared.pool, settings, encode(junk, junk.name, prepared.encoder)[1].matrix)
