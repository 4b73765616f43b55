"""What an expert would assemble today: margin sampling, and a stop rule or budget tuned for each gamma."""

import subprocess
from functools import cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.defaults.runs import kept
from stopwise.core.pool import Pool
from stopwise.simulation.task import Task
from stopwise.stopping._auto.signals import checkpoints
from tests.peers import peer_python

LEARNERS = ("forest", "logistic")
_MOST_LABELS = 1_600
_ROUND = 10


def interpreter() -> Path:
    return peer_python("defaults", "scikit-activeml==1.0.1")


@cache
def _process() -> subprocess.Popen:
    command = [interpreter(), Path(__file__).with_name("skactiveml_peer.py")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask(job: str, learner: str, **arrays) -> dict:
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "task.npz"), Path(folder, "result.npz")
        np.savez(source, **arrays)
        print(job, learner, source, target, sep="\t", file=_process().stdin, flush=True)
        _process().stdout.readline()
        return dict(np.load(target))


def recorded(learner: str, table: str, labelled: Pool, seed: int) -> dict:
    return kept(f"peer-{learner}", f"{table}-{seed}", _run, learner, labelled, seed)


def _run(learner: str, labelled: Pool, seed: int) -> dict:
    task, codes = Task.split(labelled, seed), {name: code for code, name in enumerate(labelled.known_names)}
    return ask(
        "run",
        learner,
        pool=task.pool.features.matrix,
        labels=[codes[name] for name in task.labels],
        test=task.holdout.features.matrix,
        test_labels=[codes[name] for name in task.holdout.labels],
        classes=len(codes),
        seed=seed,
        sizes=checkpoints(min(len(task.labels) - 1, _MOST_LABELS)),
    )


def stops(run: dict) -> dict[str, float]:
    """The labels paid for under each budget, and under small-text's three rules at many thresholds."""
    sizes, rounds = run["sizes"], [0]
    for at, size in enumerate(sizes):
        if size >= sizes[rounds[-1]] + _ROUND:
            rounds.append(at)
    choices = run["choices"][rounds[1:]]
    agreement = np.array([np.mean(earlier == later) for earlier, later in pairwise(choices)])
    shares = np.array([np.bincount(row, minlength=256) / len(row) for row in choices])
    chance = (shares[:-1] * shares[1:]).sum(axis=1)
    kappas = np.where(chance < 1, (agreement - chance) / (1 - chance + 1e-12), 0)
    readings = {
        "stabilizing": 1 - np.append([0] * 3, np.convolve(kappas, np.ones(3) / 3, "valid")),
        "change": np.append(1, np.where(chance < 1, 1 - agreement, 1)),
        "uncertainty": np.where(shares.max(axis=1) < 1, run["entropies"][rounds[1:]], 1),
    }
    paid = {f"budget {size}": min(size, sizes[-1]) for size in checkpoints(_MOST_LABELS)}
    for rule, values in readings.items():
        for threshold in np.geomspace(0.001, 0.9, 30):
            met = np.flatnonzero(values <= threshold)
            paid[f"{rule} {threshold:.3f}"] = sizes[rounds[1 + met[0]]] if len(met) else sizes[-1]
    return paid
