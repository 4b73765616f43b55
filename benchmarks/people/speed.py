"""Answer + next over HTTP with 200 annotators, beside one answer an item, on a pool of 20,000 x 20."""

import tempfile
import time
from collections import deque
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification

from tests.helpers import Queue, as_csv, ok, upload
from tests.servers import serving

PEOPLE = [f"p{number}" for number in range(200)]
_LISTED = {name: {"price": 1 + at % 3} for at, name in enumerate(PEOPLE)}
SETUPS = {
    "1": {},
    "3, with prices": {"answers_per_item": 3, "annotators": _LISTED},
    "auto, with prices": {"answers_per_item": "auto", "annotators": _LISTED},
}


def steps(queue):
    """Everybody holds an item, and nine answers in ten are right."""
    random, held = np.random.default_rng(0), deque((name, queue.next(name)) for name in PEOPLE)
    while True:
        name, query = held.popleft()
        is_b = (queue.truth[int(query["item"]["id"])] == "b") ^ (random.random() < 0.1)
        started = time.perf_counter()
        reply = ok(queue.answer(query, name, label="ab"[int(is_b)]))["next"]
        yield time.perf_counter() - started
        if reply["kind"] == "query":
            held.append((name, reply))


def report(rounds=8):
    features, labels = make_classification(20_000, 20, n_informative=10, random_state=0)
    truth, seconds = ["ab"[label] for label in labels], {name: [] for name in SETUPS}
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as server, server.client() as http:
        dataset = upload(http, as_csv(features.round(4)))
        queues = {
            name: Queue(http, dataset, truth, stopping="never", **spec) for name, spec in SETUPS.items()
        }
        loops = {name: steps(queue) for name, queue in queues.items()}
        # In turns, so that all meet the same noise from the machine.
        for _ in range(rounds):
            for name, loop in loops.items():
                before = _processor_seconds(server)
                median = np.median([next(loop) for _ in range(100)])
                seconds[name].append([median, (_processor_seconds(server) - before) / 100])
                queues[name].status()
    print("| Answers per item | Median, ms | Ratio | API's processor, ms | Ratio |\n|---|---|---|---|---|")
    for name, taken in seconds.items():
        own, base = (np.median(each[2:], axis=0) for each in (taken, seconds["1"]))
        print(f"| {name} |", *(f"{1e3 * own[at]:.2f} | {own[at] / base[at]:.2f} |" for at in (0, 1)))


def _processor_seconds(server):
    threads = Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9
