"""Processor time from an answer to the next pick (retraining included), on one core, with 40% junk."""

import os
import subprocess
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

from benchmarks.discovery import sets
from stopwise.contract.spec import QueueSpec
from stopwise.core.pool import Features, Pool
from stopwise.simulation.replay import replay
from stopwise.simulation.task import Task
from stopwise.stopping.never import Never
from tests.peers import peer_python

_SET_UPS = [("gp", "emoc", 70), ("gp", "emoc", 600), ("gp", "emoc", 1_900), ("auto", "auto", 70)]
_PICKS = 40


def run(data, runs):
    print("pool | learner, sampling | labels | first ms | median ms | worst ms | MB beyond the features")
    _picks(_task(data, 500), "gp", "emoc")  # Loads the compiled code.
    _picks(_task(data, 500), "auto", "auto")
    for size in (10_000, 1_000_000):
        task = _task(data, size)
        for learner, sampling, labels in _SET_UPS:
            started = _with_labels(task, labels)
            first, *rest = 1000 * _picks(started, learner, sampling)
            tracemalloc.start()
            _picks(started, learner, sampling, 3)
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            cells = (f"{value:.0f}" for value in (first, np.median(rest), max(rest), peak))
            print(f"{size:,}", f"{learner}, {sampling}", labels, *cells, sep=" | ", flush=True)
    _beside_peer(data)


def _beside_peer(data):
    print("\npool | emoc ms | scikit-activeml MonteCarloEER ms | of its candidates | ratio")
    python = peer_python("simulation", "scikit-activeml==1.0.1")
    # On the large pool the peer needs seconds for each candidate, so it is given only one.
    for size, tried in ((470, 400), (10_000, 1)):
        task = _with_labels(_task(data, size), 70)
        ours = np.median(_picks(task, "gp", "emoc")[1:])
        with TemporaryDirectory() as folder:
            file, given = Path(folder, "pool.npz"), task.pool.known
            np.savez(file, task.pool.features.matrix, given, np.flatnonzero(given < 0)[:tried])
            command = [python, Path(__file__).with_name("peer_side.py"), file]
            theirs = float(subprocess.check_output(command, env=os.environ | {"OMP_NUM_THREADS": "1"}))
        cells = (
            f"{1000 * ours:.1f}",
            f"{1000 * theirs:.0f}",
            f"{tried} of {size - 70}",
            f"{theirs / ours:.0f}",
        )
        print(f"{size:,}", *cells, sep=" | ")


def _task(data, size):
    """USPS with clustered junk, repeated with noise up to the size."""
    small, random = sets.scenario(data, "usps-clustered", max_pool=5_000).task(0), np.random.default_rng(0)
    rows = random.integers(len(small.labels), size=size)
    matrix = small.pool.features.matrix[rows]
    noise = random.standard_normal((9_973, matrix.shape[1]), np.float32) * matrix[:999].std() / 10
    for start in range(0, size, len(noise)):
        matrix[start : start + len(noise)] += noise[: size - start]
    return Task(Pool.unlabelled(Features(matrix)), [small.labels[row] for row in rows])


def _with_labels(task, count):
    names, given = sorted(set(task.labels) - {None}), np.full(len(task.labels), -1)
    for item in [item for item, name in enumerate(task.labels[: 3 * count]) if name is not None][:count]:
        given[item] = names.index(task.labels[item])
    # New features, so that nothing prepared for an earlier run is reused.
    return Task(Pool(Features(task.pool.features.matrix), task.pool.duplicates, given, names), task.labels)


def _picks(task, learner, sampling, count=_PICKS):
    methods = {"learner": learner, "sampling": sampling, "classes": list(task.pool.known_names)}
    spec = QueueSpec(dataset="speed", open_classes=True, gamma=0, budget=count, **methods)
    times = [process_time()]
    replay(task, spec, rule=Never, gauges=[lambda training: times.append(process_time()) or {}])
    return np.diff(times)
