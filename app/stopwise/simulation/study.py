"""Every learner x sampling x stop rule x gamma, over several runs."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from tqdm import tqdm

from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.core import methods
from stopwise.core.pool import Pool
from stopwise.errors import InvalidInput
from stopwise.features.cores import cores
from stopwise.simulation import search, summary
from stopwise.simulation.data import Data, class_counts, read
from stopwise.simulation.parallel import in_parallel
from stopwise.simulation.replay import Conditions
from stopwise.simulation.report import report
from stopwise.simulation.settings import Settings, checked
from stopwise.simulation.summary import HINDSIGHT, ORACLE, Summary
from stopwise.simulation.table import as_text
from stopwise.simulation.task import Task
from stopwise.simulation.trial import Job, Trials

_QUEUE_SETTINGS = {"budget", "max_lag", "observations", "look_ahead", "mistake_weights"}
_FOR_SEARCHES = {"miss_cost", "recall", "confidence", "describe"}


class Simulation(Summary, frozen=True):
    """A summary that can show itself."""

    def html(self) -> str:
        return report(self)

    def __str__(self) -> str:
        return as_text(self)


def simulate(
    data: Data, *, workers: int | None = None, progress: bool | None = None, **options: Any
) -> Simulation | search.SearchSimulation:
    """Replay labelled data: a file, or `(X, y)`. Options are the fields of `Settings` and `ReadOptions`.

    `gamma`, `learner`, `sampling` and `stopping` each take one value or a list. A method is a name or a
    class; a learner may also be a scikit-learn classifier. Progress shows on a terminal by default.
    """
    reading = checked(
        ReadOptions, {name: options.pop(name) for name in ReadOptions.model_fields & options.keys()}
    )
    settings = checked(Settings, options)
    if settings.find is None and (stray := sorted(_FOR_SEARCHES & settings.model_fields_set)):
        raise InvalidInput("invalid_setting", f"{stray[0]}: it needs find, the class to search for.")
    if settings.find is not None and settings.metric != "error":
        raise InvalidInput("invalid_setting", "metric: a search has none. Give find or metric, not both.")
    if workers is not None and workers < 1:
        raise InvalidInput("invalid_setting", f"workers: Input should be at least 1, not {workers}.")
    learners, samplers = _named("learners", settings.learner), _named("sampling", settings.sampling)
    rules = _named("stopping", [rule for rule in settings.stopping if rule not in (HINDSIGHT, ORACLE)])

    quiet = None if progress is None else not progress
    labelled, notes = read(data, reading, quiet)
    if settings.find is not None:
        return search.simulate(data, labelled, notes, settings, workers, quiet)
    classes = class_counts(labelled, settings.folds or 2)
    queue = {
        "dataset": "simulation",
        "classes": list(classes),
        "gamma": 0,
        "goal": {"kind": "model", "metric": settings.metric},
    }
    spec = checked(QueueSpec, queue | settings.model_dump(include=_QUEUE_SETTINGS))
    # The rules under study follow a run that does not stop by itself.
    spec = spec.model_copy(update={"stopping": "never"})
    conditions = Conditions(settings.wrong, settings.annotators, settings.growth, settings.tail_growth)
    work = Trials(spec, conditions, settings.gamma, learners, samplers, rules)

    setups = list(product(learners, samplers))
    runs = settings.runs * (settings.folds or 1)
    jobs = (Job(task, seed, *setup) for seed, task in _tasks(labelled, settings) for setup in setups)
    total = runs * len(setups)
    results = in_parallel(work, jobs, min(workers or cores(), total))
    done = list(tqdm(results, "Simulating", total, leave=False, unit="run", disable=quiet, smoothing=0))
    by_setup = {setup: done[at :: len(setups)] for at, setup in enumerate(setups)}

    first = next(_tasks(labelled, settings))[1]
    names = {"learner": list(learners), "sampling": list(samplers), "stopping": list(rules)}
    names["stopping"] += [ORACLE] * (ORACLE in settings.stopping)
    return Simulation(
        data="arrays" if isinstance(data, Pool | tuple) else Path(data).name,
        notes=notes,
        classes=classes,
        unlabelled_rows=len(labelled.known) - sum(classes.values()),
        pool=len(first.labels),
        test=len(first.holdout.labels) if first.holdout else 0,
        runs=runs,
        settings=dict(settings) | names,
        outcomes=[
            outcome
            for gamma, ((learner, sampling), trials) in product(settings.gamma, by_setup.items())
            for outcome in summary.outcomes(learner, sampling, gamma, [run[gamma] for run in trials])
        ],
        curves=[
            summary.curve(*setup, [run[min(settings.gamma)] for run in trials])
            for setup, trials in by_setup.items()
        ],
    )


def _tasks(labelled: Pool, settings: Settings) -> Iterator[tuple[int, Task]]:
    for seed in range(settings.seed, settings.seed + settings.runs):
        if settings.folds:
            tasks = Task.folds(labelled, seed, settings.folds, settings.max_pool)
            yield from enumerate(tasks, settings.seed + (seed - settings.seed) * settings.folds)
        else:
            yield seed, Task.split(labelled, seed, settings.max_pool)


def _named(family: methods.Family, chosen: list[Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for method in chosen:
        if family == "learners" and hasattr(method, "get_params"):
            from stopwise.learners._scikit import ScikitLearner

            estimator = method() if isinstance(method, type) else method
            name, method = type(estimator).__name__, partial(ScikitLearner, estimator=estimator)
        elif callable(method):
            name = getattr(method, "__name__", type(method).__name__)
        else:
            name, method = str(method), methods.load(family, str(method))
        namesakes = sum(other.partition(" #")[0] == name for other in named)
        named[f"{name} #{namesakes + 1}" if namesakes else name] = method
    return named
