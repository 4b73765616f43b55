"""The human labels that a certified data set takes.

`python -m benchmarks.certification DATA [SET ...]`. Runs are kept, so it resumes.
"""

import json
import sys
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import betaincinv
from threadpoolctl import threadpool_limits

from benchmarks.vision import sets
from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.core.learning import fit
from stopwise.features.reading import prepare
from stopwise.goals.dataset import bound
from stopwise.goals.dataset.audit_state import Ranking
from stopwise.goals.dataset.effort import Effort
from stopwise.learners.auto import Auto
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Task

LIMITS = (0.01, 0.02, 0.05)
MOST_ITEMS = 6_000
SEEDS = 3
TOLERANCES = np.array([0, 1, 2, 3, 5, 8, 12, 20, 30, 50, 80])
TUNED_ON = ("spambase", "optdigits", "hypothyroid", "mushroom")
RESULTS = Path(__file__).parent / ".results" / "certification"


@cache
def labelled(data, name):
    if name in (*sets.IMAGE_SETS, *sets.TEXT_SETS):
        return sets.load(data, name, "auto").revealed()
    path = data / "tables" / f"{name}.csv.gz"
    return prepare(path, path.name, ReadOptions(label_column="label")).pool


def task_of(data, name, seed, most):
    """Identical items get the first one's label, as they would from an annotator."""
    pool = labelled(data, name)
    rows = np.random.default_rng(seed).permutation(len(pool.duplicates))[:most]
    task = Task.of(pool, rows, rows[:0])
    return Task(task.pool, [task.labels[original] for original in task.pool.duplicates])


def certify(task, limit, seed, growth):
    """The human labels that it took, and whether the result holds more wrong labels than allowed."""
    goal = {"kind": "dataset", "max_error": limit}
    spec = QueueSpec(dataset="d", classes=sorted(set(task.labels)), goal=goal, seed=seed, stopping="never")
    state = replay(task, spec, Conditions(growth=growth)).state
    ranking = Ranking.of(state.snapshot)
    kept = zip(ranking.items.tolist(), ranking.names(), strict=True)
    wrong = sum(item not in state.labels and name != task.labels[item] for item, name in kept)
    return state.paid, wrong > limit * len(task.labels) + 1e-9


def plain_recipe(task, seed):
    """Train the same learner on a random 20%, then give all the risk to the stage that promises best.

    Gives the human labels for each limit, and the error on the rest of a model trained on 80%.
    """
    pool, (names, truth) = task.pool, np.unique(task.labels, return_inverse=True)
    order, learner = pool.random_order(seed), Auto(pool.features, seed)
    most, few = order[: len(order) * 4 // 5], order[: len(order) // 5]
    full = fit(learner, most, truth[most], len(names)).probabilities(pool.features, order[len(most) :])
    rest = pool.duplicates[~np.isin(pool.duplicates, few)]
    chances = fit(learner, few, truth[few], len(names)).probabilities(pool.features, rest)
    ranks = np.argsort(-chances.max(axis=1), kind="stable")
    rest, wrong = rest[ranks], (chances.argmax(axis=1) != truth[rest])[ranks]
    labels = []
    for limit in LIMITS:
        allowed = int(limit * len(truth) + 1e-9)
        effort = Effort.of(len(rest), np.sort(1 - chances.max(axis=1)), np.ones(len(rest)))
        shares = betaincinv(TOLERANCES + 1, allowed + 1, 0.95)
        tolerated = int(TOLERANCES[effort.to_reach(TOLERANCES, shares, allowed).argmin()])
        size = bound.sample_size(len(rest), allowed, tolerated, 0.05)
        sample = np.sort(np.random.default_rng(seed).choice(len(rest), size, replace=False))
        cut = max(np.append(sample[wrong[sample]], [len(rest)] * (tolerated + 1))[tolerated], allowed)
        labels.append(len(few) + len(np.union1d(rest[sample], rest[cut:])))
    return labels, float(np.mean(full.argmax(axis=1) != truth[order[len(most) :]]))


def remembered(name, compute, *arguments):
    path = RESULTS / f"{name}.json"
    if not path.exists():
        RESULTS.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(compute(*arguments)))
    return json.loads(path.read_text())


def compared(data, name, seed):
    task = task_of(data, name, seed, MOST_ITEMS)
    plain, error = plain_recipe(task, seed)
    ours, exceeded = zip(*(certify(task, limit, seed, 0.1) for limit in LIMITS), strict=True)
    return {"items": len(task.labels), "error": error, "plain": plain, "ours": ours, "exceeded": exceeded}


def savings(data, names):
    groups = {}
    for name in names:
        runs = [remembered(f"{name}.{seed}", compared, data, name, seed) for seed in range(SEEDS)]
        items, error, plain, ours = (
            np.mean([run[key] for run in runs], 0) for key in ("items", "error", "plain", "ours")
        )
        pairs = " | ".join(f"{mine:.0f} / {theirs:.0f}" for mine, theirs in zip(ours, plain, strict=True))
        exceeded = sum(sum(run["exceeded"]) for run in runs)
        print(f"| {name} | {items:.0f} | {error:.1%} | {pairs} | {exceeded} |", flush=True)
        group = (
            "tuned on"
            if name in TUNED_ON
            else "large, accurate"
            if items >= 2_000 and error < 0.1
            else "others"
        )
        groups.setdefault(group, []).append(np.log(ours / plain))
    for group, logs in groups.items():
        print(group, len(logs), np.exp(np.mean(logs, axis=0)).round(2), f"all {np.exp(np.mean(logs)):.2f}")


if __name__ == "__main__":
    folder, *chosen = Path(sys.argv[1]), *sys.argv[2:]
    tables = sorted(path.name.removesuffix(".csv.gz") for path in folder.glob("tables/*.csv.gz"))
    with threadpool_limits(1):
        savings(folder, chosen or [*tables, *sets.IMAGE_SETS, *sets.TEXT_SETS])
