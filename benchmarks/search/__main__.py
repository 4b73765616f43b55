"""python -m benchmarks.search reviews|others|certificates DATA [--seeds N] [--sets NAME ...]"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import gmean

from benchmarks.search import rivals
from stopwise.contract.datasets import ReadOptions
from stopwise.core.pool import Features, Pool
from stopwise.features.dataset import Context
from stopwise.features.reading import prepare
from stopwise.simulation.search import searches
from stopwise.simulation.settings import Settings

MISS_COSTS = [20, 100, 500]
GROWTH = 0.05
"""Both sides refit when their labels have grown by this share."""
OTHERS = [
    "text/sms-spam",
    *(f"tables/{name}" for name in ["mammography", "oil-spill", "shuttle", "usps", "yeast", "churn"]),
]


def read(path, cache):
    return prepare(path, path.name, ReadOptions(label_column="label"), Context(cache=cache)).pool


def distinct(pool, rows=None):
    """Each item once, so that both sides count alike."""
    rows = np.unique(pool.duplicates) if rows is None else rows
    return Pool(pool.features.take(rows), np.arange(len(rows)), pool.known[rows], pool.known_names)


def traces(pool, wanted, seeds, **goal):
    return list(map(searches(pool, Settings(find=wanted, growth=GROWTH, **goal)), seeds))


def costs(runs):
    ends = np.array([[(end.labels, end.missed) for end in run.endings] for run in runs]).mean(axis=0)
    return ends[:, 0] + MISS_COSTS * ends[:, 1]


def held(runs):
    return np.mean([[end.held for end in run.endings] for run in runs], axis=0)


def show(name, **figures):
    print(
        f"{name:24}", *(f"{key} {np.round(value, 2).tolist()}" for key, value in figures.items()), flush=True
    )


def reviews(data, seeds, sets, cache):
    ours, theirs = {}, {}
    for path in sorted(data.glob("*.csv.gz")):
        if (name := path.name.split(".")[0]) not in (sets or [name]):
            continue
        pool = read(path, cache)
        is_find = pool.known == pool.known_names.index("relevant")
        # ASReview is not charged for a duplicate either.
        orders = rivals.asreview(path, seeds, GROWTH)
        theirs[name] = [is_find[order[pool.duplicates[order] == order]] for order in orders]
        ours[name] = traces(distinct(pool), "relevant", range(seeds), miss_cost=MISS_COSTS)
        show(name, cost=costs(ours[name]), held=held(ours[name]))

    def their_costs(stop):
        """A row for each review, and a column for each miss cost."""
        ends = [[(labels := stop(run), run[labels:].sum()) for run in runs] for runs in theirs.values()]
        labels, missed = np.mean(ends, axis=1).T
        return labels[:, None] + missed[:, None] * MISS_COSTS

    def to_recall(recall):
        own = [np.mean([run.labels_to(recall) for run in runs]) for runs in ours.values()]
        other = [
            [np.argmax(run.cumsum() >= recall * run.sum()) + 1 for run in runs] for runs in theirs.values()
        ]
        return np.array(own) / np.mean(other, axis=1)

    own = np.array([costs(runs) for runs in ours.values()])
    tuned = np.array(
        [their_costs(lambda run, n=n: rivals.after_misses(run, n)) for n in rivals.RUNS_OF_MISSES]
    )
    best = tuned[gmean(tuned, axis=1).argmin(axis=0), :, np.arange(len(MISS_COSTS))].T
    hindsight = [
        [np.mean([run.least_cost(each) for run in runs]) for each in MISS_COSTS] for runs in ours.values()
    ]
    ratios = {
        "to_misses": own / best,
        "hindsight": hindsight / best,
        "to_test": own / their_costs(rivals.after_test),
        "labels_to_95": to_recall(0.95),
        "first_find": to_recall(1e-9),
    }
    for at, name in enumerate(ours):
        show(name, **{key: values[at] for key, values in ratios.items()})
    show("geometric mean", **{key: gmean(values) for key, values in ratios.items()})
    show("all runs", held=held([run for runs in ours.values() for run in runs]))


def rare_task(pool, seed):
    """Up to 3,000 items, of which one class but the commonest makes up 1 to 5%."""
    rng, items = np.random.default_rng(seed), np.unique(pool.duplicates)
    counts = np.bincount(pool.known[items])
    wanted = rng.choice(np.flatnonzero((counts >= 20) & (counts < counts.max())))
    others = rng.permutation(items[pool.known[items] != wanted])[:3_000]
    finds = rng.permutation(items[pool.known[items] == wanted])[: int(len(others) * rng.uniform(0.01, 0.05))]
    return distinct(pool, rng.permutation(np.append(others, finds))), pool.known_names[wanted]


def others(data, seeds, sets, cache):
    every = []
    for name in sets or OTHERS:
        pool = read(data / f"{name}.csv.gz", cache)
        tasks = [rare_task(pool, seed) for seed in range(seeds)]
        runs = [traces(*task, [seed], miss_cost=MISS_COSTS)[0] for seed, task in enumerate(tasks)]
        by_chance = np.mean(
            [(len(task.known) + 1) / (run.total + 1) for (task, _), run in zip(tasks, runs, strict=True)]
        )
        hindsight = [np.mean([run.least_cost(each) for run in runs]) for each in MISS_COSTS]
        first = np.mean([run.labels_to(1e-9) for run in runs]) / by_chance
        show(name, to_hindsight=costs(runs) / hindsight, held=held(runs), first_find=first)
        every += runs
    show("all runs", held=held(every))


def certificates(data, seeds, sets, cache):
    """At 95% recall and confidence, and again with noise for features."""
    for path in sorted(data.glob("*.csv.gz")):
        if (name := path.name.split(".")[0]) not in (sets or [name]):
            continue
        pool = distinct(read(path, cache))
        noise = np.random.default_rng(0).normal(size=(len(pool.known), 4)).astype(np.float32)
        for kind, each in {"": pool, ", noise": replace(pool, features=Features(noise))}.items():
            runs = traces(each, "relevant", range(seeds), recall=0.95)
            labels = np.mean([run.endings[0].labels for run in runs])
            show(name + kind, share_read=labels / len(pool.known), held=held(runs))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (reviews, others, certificates)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--cache", type=Path, help="A folder that keeps the texts' vectors between runs.")
    arguments = vars(parser.parse_args())
    parts[arguments.pop("part")](**arguments)
