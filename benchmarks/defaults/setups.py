"""The set-ups that are compared on the scored tables, each recorded once for every table and seed."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.defaults import tables
from benchmarks.defaults.runs import Paced, Record, kept, recorded, watched
from benchmarks.defaults.scoring import GAMMAS, SHORT
from stopwise.contract.spec import QueueSpec
from stopwise.core.pool import Features, Pool
from stopwise.learners import auto
from stopwise.learners._auto.stack import weigh
from stopwise.sampling.active import Active
from stopwise.simulation.replay import Conditions, Run, replay
from stopwise.simulation.task import MAX_POOL, Task
from stopwise.stopping._auto.signals import GROWTH

MINORITY_WEIGHT = 20.0


class _Margin(Paced):
    def rank(self, training, candidates, count):
        return Active.rank(self, training, candidates, count + count // 8 + 1)


def with_rare_class(pool: Pool, seed: int) -> Pool:
    """The second commonest class, thinned to 2% of the rows, against all others."""
    is_rare = pool.known == np.argsort(np.bincount(pool.known))[-2]
    rare, rest = np.flatnonzero(is_rare), np.flatnonzero(~is_rare)
    rows = np.append(rest, np.random.default_rng(seed).permutation(rare)[: round(len(rest) / 49)])
    return Pool(
        Features(pool.features.matrix[rows]), pool.duplicates[rows], is_rare[rows] * 1, ["usual", "rare"]
    )


def _shuffled(pool: Pool, seed: int) -> Pool:
    return Pool(
        pool.features, pool.duplicates, np.random.default_rng(seed).permutation(pool.known), pool.known_names
    )


@dataclass(frozen=True)
class Setup:
    settings: dict = field(default_factory=dict)
    budget: int | None = None
    """By default, well past the best stop of the first seed, which labels everything."""
    wrong: float = 0.0
    change: Callable[[Pool, int], Pool] = lambda pool, seed: pool
    sampler: type = Paced
    without: tuple[int, ...] = ()
    """Members of the blend that get no weight."""

    def run(self, labelled: Pool, seed: int, budget: int) -> Run:
        labelled = self.change(labelled, seed)
        task, spec = Task.split(labelled, seed), spec_of(labelled, seed, budget=budget, **self.settings)
        if spec.learner != "auto":
            return replay(task, spec, Conditions(self.wrong, growth=GROWTH))
        with patch.object(auto, "weigh", self._weigh) if self.without else nullcontext():
            return watched(task, spec, self.wrong, self.sampler)

    def _weigh(self, held_out, labels, label_weights, prior):
        used, weights = np.delete(np.arange(len(prior)), self.without), np.zeros(len(prior))
        share = prior.sum() / prior[used].sum()
        weights[used] = weigh([held_out[at] for at in used], labels, label_weights, share * prior[used])
        return weights


_THESIS = {"learner": "adaboost", "sampling": "mixed"}
_PRICED = {"mistake_weights": {"rare": {"usual": MINORITY_WEIGHT}}}
ABLATIONS = {
    "no forest": Setup(budget=SHORT, without=(0,)),
    "no linear model": Setup(budget=SHORT, without=(1,)),
    "no graph": Setup(budget=SHORT, without=(2,)),
    "no kernels": Setup(budget=SHORT, without=(3, 4, 5)),
    "plain margin picks": Setup(budget=SHORT, sampler=_Margin),
}
SETUPS = ABLATIONS | {
    "defaults": Setup(),
    "thesis": Setup(_THESIS, 2_500),
    "random": Setup({"sampling": "random"}),
    "wrong": Setup(budget=SHORT, wrong=0.1),
    "wrong thesis": Setup(_THESIS, SHORT, wrong=0.1),
    "minority": Setup(_PRICED, budget=SHORT, change=with_rare_class),
    "minority thesis": Setup(_THESIS | _PRICED, SHORT, change=with_rare_class),
    "noise": Setup(budget=SHORT, change=_shuffled),
    "noise thesis": Setup(_THESIS, SHORT, change=_shuffled),
}
PACES = {
    "1 annotator, max_lag 0": (0, Conditions()),
    "1 annotator, a refit at every 10% of growth": (0, Conditions(growth=0.1)),
    "1 annotator, the default max_lag used in full": (8, Conditions(growth=0.1)),
    "8 annotators, max_lag 0": (0, Conditions(annotators=8)),
    "8 annotators, the default max_lag used in full": (8, Conditions(annotators=8, growth=0.1)),
}


def spec_of(labelled: Pool, seed: int, **settings) -> QueueSpec:
    plain = {"dataset": "benchmark", "classes": list(labelled.known_names), "gamma": 0, "stopping": "never"}
    return QueueSpec(**plain | settings, seed=seed)


def record(data: Path, name: str, table: str, seed: int) -> Record:
    setup = SETUPS[name]

    def run() -> Run:
        budget = setup.budget or (_long_enough(record(data, name, table, 0)) if seed else MAX_POOL)
        return setup.run(tables.scored(data, table), seed, budget)

    return recorded(name.replace(" ", "-"), f"{table}-{seed}", run)


def paced(data: Path, pace: str, table: str, seed: int) -> np.ndarray:
    """The labels and the cost of a whole run that the default stop itself ends, at gamma 3e-4."""

    def outcome() -> dict:
        labelled, (lag, conditions) = tables.scored(data, table), PACES[pace]
        spec = spec_of(labelled, seed, gamma=3e-4, stopping="auto", max_lag=lag)
        run = replay(Task.split(labelled, seed), spec, conditions)
        return {"outcome": [run.state.paid, run.errors[run.state.paid] + spec.gamma * run.state.paid]}

    return kept(f"pace-{list(PACES).index(pace)}", f"{table}-{seed}", outcome)["outcome"]


def _long_enough(first: Record) -> int:
    """Rules also go on for longer where the error stays high."""
    best = (first.errors + GAMMAS.min() * first.paid).argmin()
    return int(1.5 * first.paid[best] + 400 + 1_000 * first.errors[best] ** 0.5)
