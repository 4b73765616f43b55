"""Time from a label to a fresh model, ranking and forecast: `python -m benchmarks.defaults.speed`."""

import time
from timeit import timeit

import numpy as np
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from benchmarks.defaults import peer
from stopwise.contract.spec import QueueSpec
from stopwise.core.assessor import Assessor
from stopwise.core.pool import Features, Pool
from stopwise.core.trainer import Trainer
from stopwise.learners.auto import Auto as Learner
from stopwise.queues.events import Answered, DrawRecord, Imported, Leased, Measured
from stopwise.queues.state import QueueState
from stopwise.sampling._lanes import plan
from stopwise.sampling.auto import Auto as Sampler
from stopwise.stopping._auto.signals import checkpoints
from stopwise.stopping.auto import Auto as Rule


def seconds_per_label(pool: Pool, labels: np.ndarray, size: int, learner: Learner) -> list[float]:
    """For the five labels up to `size`, after a worker has kept up with those before."""
    spec = QueueSpec(dataset="speed", classes=[str(code) for code in range(labels.max() + 1)], gamma=1e-4)
    state, trainer, sampler, gauge = (
        QueueState(spec, pool.rows),
        Trainer(pool, learner, 0),
        Sampler(spec),
        Rule.gauge(),
    )
    seconds = []
    for known in [*checkpoints(size - 6)[-7:], *range(size - 5, size + 1)]:
        state.fold(Answered(0, item, "a", 0, str(labels[item])) for item in range(len(state.labels), known))
        start = time.perf_counter()
        training = trainer.train(state)
        plan(state, training, sampler)
        gauge(training)
        seconds.append(time.perf_counter() - start)
    return seconds[-5:]


def rule_seconds(pool: Pool, labels: np.ndarray) -> tuple[float, float]:
    """To replay 5,000 labels with a measurement after each, and to give one outlook."""
    spec = QueueSpec(dataset="speed", classes=[str(code) for code in range(labels.max() + 1)], gamma=1e-9)
    state, known = (
        QueueState(spec, pool.rows),
        QueueState(spec, pool.rows).fold([Imported(0, {item: str(labels[item]) for item in range(100)})]),
    )
    signals = Rule.gauge()(Trainer(pool, Learner(pool.features, 0), 0).train(known))
    sizes = np.array(checkpoints(5_000))
    for item in range(5_000):
        state.apply(Leased(0, item, "a", 1, DrawRecord("active" if item % 20 else "random", "0", 0.5, item)))
        state.apply(Answered(0, item, "a", 0, str(labels[item])))
        state.apply(Measured(0, item + 1, signals | {"auto_size": float(sizes[sizes <= item + 1][-1])}))
    assessor = Assessor(pool, Rule, Sampler(spec))
    return timeit(lambda: assessor.advance(state), number=1), timeit(
        lambda: assessor.assess(state), number=20
    ) / 20


def main() -> None:
    print("| Pool | Labels | Stopwise | At a checkpoint | Peer, forest | Peer, logistic |")
    print("|---|---|---|---|---|---|")
    for rows, wanted in [(20_000, (21, 104, 1_000)), (25_000, (20_000,))]:
        matrix, labels = make_classification(rows, 50, n_informative=15, n_classes=3, random_state=0)
        pool = Pool.unlabelled(Features(matrix.astype(np.float32)))
        learner = Learner(pool.features, 0)
        for size in (checkpoints(round(1.06 * size))[-1] for size in wanted):
            *between, at_checkpoint = seconds_per_label(pool, labels, size, learner)
            theirs = [
                peer.ask("time", name, pool=pool.features.matrix, labels=labels, size=size)["seconds"]
                for name in peer.LEARNERS
            ]
            times = (f"{1e3 * seconds:.0f} ms" for seconds in (np.median(between), at_checkpoint, *theirs))
            print(f"| {rows:,} x 50", f"{size:,}", *times, sep=" | ", end=" |\n", flush=True)
    replay, outlook = rule_seconds(pool, labels)
    print(f"Replay of 5,000 labels: {1e3 * replay:.0f} ms. Outlook: {1e3 * outlook:.2f} ms.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
