"""Answers a second and their times, with every answer synced.

uv run python -m benchmarks.production.load [--database sqlite|postgresql] [SCENARIO ...]

one_queue    32 annotators give a new queue its first 10,000 answers, then more with Redis frozen
many_queues  100 queues, each with an annotator who never rests
scale        one annotator on a small queue, on a pool of 1,000,000 x 50, and on a log of 50,000 labels
"""

import argparse
import asyncio
import io
import re
import signal
import time
from pathlib import Path

import numpy as np
from sqlalchemy import select

from stopwise.queues.events import Answered, DrawRecord, Leased
from stopwise.server.store import job_queue, log
from stopwise.server.store.tables import queues
from tests.helpers import Queue, ok, upload
from tests.production.annotators import Annotators
from tests.production.deployment import DATABASES, Deployment
from tests.stores import children

# What `stopwise serve` does by itself, and one API process with `stopwise worker`.
LAYOUTS = {"sqlite": [False], "postgresql": [True]}


def table(parts, rows, columns):
    """Two noisy classes with a curved boundary: the data set's name and the true labels."""
    chance = np.random.default_rng(rows)
    features = chance.standard_normal((rows, columns), np.float32)
    score = features[:, :5].sum(axis=1) + features[:, 0] * features[:, 1] + chance.standard_normal(rows)
    np.save(file := io.BytesIO(), features)
    return upload(parts.http, file.getvalue(), "items.npy"), np.where(score > 0, "a", "b").tolist()


def crew_for(parts, data, **spec):
    queue = Queue(parts.http, *data, gamma=0, **spec)
    queue.status()
    # With a token from the database, as annotators have, a request also pays for looking it up.
    token = ok(parts.http.post("/v1/tokens", json={"role": "admin", "name": "annotators"}))["token"]
    return Annotators(parts.urls, queue, token)


async def timed(title, annotators, answers):
    started = time.perf_counter()
    seconds = await annotators.label(answers, annotators=32)
    rate = answers / (time.perf_counter() - started)
    p50, p99, worst = np.percentile(seconds, [50, 99, 100]) * 1e3
    print(
        f"  {title}: {rate:.0f} answers/s; p50 {p50:.0f} ms, p99 {p99:.0f} ms, worst {worst:.0f} ms",
        flush=True,
    )


async def one_queue(parts):
    data = table(parts, 100_000, 20)
    annotators = crew_for(parts, data)
    await timed("default methods, answers 1 to 10,000", annotators, 10_000)
    # With training out of the way, the request path alone sets the pace.
    annotators = crew_for(parts, data, learner="adaboost", sampling="mixed", stopping="never", max_lag=1_000)
    await timed("AdaBoost and max_lag 1,000, answers 1 to 10,000", annotators, 10_000)
    if parts.redis:
        parts.redis.process.send_signal(signal.SIGSTOP)
        await timed("3,000 more with Redis frozen", annotators, 3_000)


async def many_queues(parts, seconds=20):
    data = table(parts, 5_000, 20)
    crews = [crew_for(parts, data) for _ in range(100)]
    for annotators in crews:
        annotators.allowed, annotators.is_done = 4_000, True
    work = asyncio.gather(*(annotators.work(1) for annotators in crews))
    await asyncio.sleep(seconds)
    counts = [len(annotators.acknowledged) for annotators in crews]
    for annotators in crews:
        annotators.allowed = 0
    await work
    worst = max(max(annotators.seconds) for annotators in crews)
    print(f"  {sum(counts) / seconds:.0f} answers/s; longest wait {worst:.1f} s")
    print(f"  answers a queue: least {min(counts)}, median {np.median(counts):.0f}, most {max(counts)}")
    started = time.perf_counter()
    ok(parts.http.get("/v1/queues"))
    print(f"  status of all: {(time.perf_counter() - started) * 1e3:.0f} ms")


def prefill(parts, queue, labels):
    """Write a history straight into the log, with one item in twenty drawn at random."""
    events, now = [], time.time()
    for item, label in enumerate(queue.truth[:labels]):
        stamp = DrawRecord(
            "active" if item % 20 else "random", queue.truth[item - (item % 3 == 2)], 0.8, item
        )
        events += [Leased(now, item, "earlier", now + 600, stamp), Answered(now, item, "earlier", 0, label)]
    with parts.app().database.write() as connection:
        queue_id = connection.scalar(select(queues.c.id).where(queues.c.name == queue.name))
        log.append(connection, queue_id, events)
        job_queue.request(connection, ["retrain", "assess"], queue_id)
    assert queue.status()["labels"] == labels


async def scale(parts):
    sizes = {"small": (2_000, 50), "large pool": (1_000_000, 50), "long log": (60_000, 50)}
    crews = {name: crew_for(parts, table(parts, *size)) for name, size in sizes.items()}
    prefill(parts, crews["long log"].queue, 50_000)
    seconds = {name: [] for name in crews}
    for _ in range(5):  # In turns, so that all three meet the same machine.
        for name, annotators in crews.items():
            for other in crews.values():
                other.queue.status()
            seconds[name] += await annotators.label(100)
    for name, times in seconds.items():
        for average in (np.median, np.mean):
            ratio = average(times) / average(seconds["small"])
            print(f"  {name}: {average.__name__} {average(times) * 1e3:.2f} ms, {ratio:.2f} x small")
    print(f"  the large matrix is {1_000_000 * 50 * 4 / 1e6:.0f} MB")
    for pid in children((parts.worker or parts.apis[0]).process.pid):
        kind = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[-2]
        memory = dict(re.findall(r"(VmHWM|VmRSS):\s+(\d+)", Path(f"/proc/{pid}/status").read_text()))
        peak, now = (int(memory[name]) * 1_024 / 1e6 for name in ("VmHWM", "VmRSS"))
        print(f"  {kind}: peak {peak:.0f} MB, now {now:.0f} MB")


async def warm_up(parts):
    """Imports and compiled kernels are paid for once in a worker's life."""
    await crew_for(parts, table(parts, 1_000, 20)).label(300)


if __name__ == "__main__":
    scenarios = {scenario.__name__: scenario for scenario in (one_queue, many_queues, scale)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--database", choices=DATABASES)
    parser.add_argument("scenario", nargs="*", default=list(scenarios))
    options = parser.parse_args()
    for name in options.scenario:
        for database in [options.database] if options.database else DATABASES:
            print(f"{name} on {database}", flush=True)
            with Deployment(database, LAYOUTS[database]) as parts:
                asyncio.run(warm_up(parts))
                asyncio.run(scenarios[name](parts))
