"""Checks that the price-blind stop rules stop where small-text's do, given the same predictions."""

import sys
from itertools import product
from pathlib import Path

import click
import numpy as np

from benchmarks.simulation.peers import ask
from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.core import methods
from stopwise.sampling.eer import pool_sample
from stopwise.simulation.data import load
from stopwise.simulation.replay import replay
from stopwise.simulation.task import Task
from stopwise.stopping._watch import ROUND

RULES = ("stabilizing", "classification_change", "overall_uncertainty")
TABLES = ("wdbc", "spambase", "banknote", "mushroom", "hypothyroid", "dna")


def watch(task, spec):
    """Our stops, the sizes of the rounds that have seen two classes, and those rounds' probabilities."""
    rounds = {}

    def record(training):
        if len(training.items) % ROUND == 0 and len(set(training.labels)) > 1:
            rounds[len(training.items)] = training.probabilities(pool_sample(training))
        return {}

    rules = {name: methods.load("stopping", name) for name in RULES}
    run = replay(task, spec, gauges=[record, *(rule.gauge() for rule in rules.values())])
    stops = {name: run.stop_of(rule, spec) for name, rule in rules.items()}
    return stops, list(rounds), np.array(list(rounds.values()))


@click.command()
@click.argument("data", type=Path)
def main(data):
    ours, sizes, rounds = {}, {}, {}
    for table in TABLES:
        labelled = load(data / "tables" / f"{table}.csv.gz", ReadOptions(label_column="label"))
        for learner, sampling in product(("adaboost", "perceptron"), ("random", "active")):
            key = f"{table} {learner} {sampling}"
            setup = {"learner": learner, "sampling": sampling, "stopping": "never", "budget": 305}
            spec = QueueSpec(dataset="d", classes=list(labelled.known_names), **setup)
            ours[key], sizes[key], rounds[key] = watch(Task.split(labelled, seed=0), spec)

    pairs = [
        (f"{key} {name}", ours[key][name], None if number is None else sizes[key][number])
        for key, stops in ask("stops", **rounds).items()
        for name, number in stops.items()
    ]
    differences = [f"{name}: ours {one}, small-text's {other}" for name, one, other in pairs if one != other]
    stopped = sum(one is not None for _, one, _ in pairs)
    print(
        f"{len(pairs) - len(differences)} of {len(pairs)} agree; ours stopped in {stopped}",
        *differences,
        sep="\n",
    )
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()
