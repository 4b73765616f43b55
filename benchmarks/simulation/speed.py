"""One run with a refit after every label, beside scikit-activeml with scikit-learn's AdaBoost."""

import time
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.simulation.peers import ask
from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.simulation.data import load
from stopwise.simulation.replay import replay
from stopwise.simulation.task import Task


@click.command()
@click.argument("data", type=Path)
@click.option("--table", default="spambase")
@click.option("--labels", default=1_000)
def main(data, table, labels):
    labelled = load(data / "tables" / f"{table}.csv.gz", ReadOptions(label_column="label"))
    task, classes = Task.split(labelled, seed=0), list(labelled.known_names)
    spec = QueueSpec(dataset="d", classes=classes, learner="adaboost", sampling="active", stopping="never")
    with threadpool_limits(1):
        replay(task, spec.model_copy(update={"budget": 20}))  # Loads the compiled kernels.
        started = time.process_time()
        run = replay(task, spec.model_copy(update={"budget": labels}))
        ours = time.process_time() - started

    peer = ask(
        "loop",
        pool=task.pool.features.matrix,
        truth=np.array([classes.index(name) for name in task.labels]),
        test=task.holdout.features.matrix,
        test_truth=np.array([classes.index(name) for name in task.holdout.labels]),
        labels=labels,
    )
    print(f"{table}, {labels:,} margin picks, 100 stumps, processor time on one thread")
    print(f"Stopwise         {ours:7.2f} s, final test error {run.errors[labels]:.4f}")
    print(f"scikit-activeml  {peer['seconds']:7.2f} s, final test error {peer['error']:.4f}")
    without_tests = (peer["seconds"] - peer["testing"]) / ours
    print(
        f"{peer['seconds'] / ours:.0f} times as fast; {without_tests:.0f} times if the peer skips the tests"
    )


if __name__ == "__main__":
    main()
