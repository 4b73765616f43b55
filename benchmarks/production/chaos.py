"""Label while parts are killed, frozen or out of disk, then hold the log against what annotators were told.

uv run python -m benchmarks.production.chaos [--database sqlite|postgresql] [--answers N] [--kills N]
"""

import argparse
import asyncio
import os
import random
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import cycle, islice

from sqlalchemy import select

from benchmarks.production.annotators import Crew
from benchmarks.production.deployment import DATABASES, Deployment
from stopwise.jobs.workbench import Workbenches
from stopwise.store.tables import queues
from tests.helpers import Queue, as_csv, blobs, ok, upload
from tests.servers import client
from tests.stores import children, eventually

# On SQLite, an embedded worker and Celery workers compete for the same jobs.
LAYOUTS = {"sqlite": [False, True], "postgresql": [True, True]}


def run(database, answers, kills, annotators=32, seed=0):
    """Raises AssertionError if anything was lost, doubled or miscounted."""
    with Deployment(database, LAYOUTS[database]) as parts:
        features, truth = blobs(answers + 10 * annotators, spread=2)
        dataset = upload(parts.http, as_csv(features))
        queue = Queue(parts.http, dataset, truth, gamma=0, stopping="never", lease_seconds=86_400)
        crew, started = Crew(parts.urls, queue), time.monotonic()
        faults = Faults(parts, crew, random.Random(seed))
        asyncio.run(_label_through(faults.schedule(kills), crew, answers, annotators))
        queue.http = parts.enter_context(client(parts.urls[0]))
        check(parts, crew, queue)
        return {
            "answers": len(crew.acknowledged),
            "faults": dict(faults.done),
            "retries": dict(crew.retries),
            "seconds": round(time.monotonic() - started),
        }


async def _label_through(faults, crew, answers, annotators):
    """Each fault has its share of the answers, and strikes while they are in flight."""

    def strike():
        for number, fault in enumerate(faults, 1):
            before, crew.allowed = crew.allowed, answers * number // len(faults)
            while len(crew.acknowledged) < before + (crew.allowed - before) // 4 and not crew.is_done:
                time.sleep(0.002)
            if not crew.is_done:
                fault()

    work = asyncio.create_task(crew.work(annotators))
    work.add_done_callback(lambda _: setattr(crew, "is_done", True))
    await asyncio.to_thread(strike)
    crew.is_done = True
    await work


class Faults:
    def __init__(self, parts, crew, chance):
        self.parts, self.crew, self.chance = parts, crew, chance
        self.done = Counter()

    def schedule(self, kills):
        parts = self.parts
        targets = {
            "API": self._kill_api,
            "workers": self._kill_workers,
            "Redis": partial(_restart, parts.redis),
        }
        if parts.postgresql:
            targets["PostgreSQL"] = partial(_restart, parts.postgresql)
        faults = [*islice(cycle(targets.items()), kills)]
        faults += [("frozen Redis", self._freeze_redis), ("full disk", self._fill_disk)]
        self.chance.shuffle(faults)
        self.done.update(name for name, _ in faults)
        return [fault for _, fault in faults]

    def _kill_api(self):
        _restart(self.chance.choice(self.parts.apis))

    def _kill_workers(self):
        """All the Celery workers at once, or the one that assesses or retrains, or an embedded one."""
        daemons = (self.parts.worker, *self.parts.apis)

        def busy():
            return [pid for part in daemons for pid in children(part.process.pid) if _serves_labelling(pid)]

        if self.chance.random() < 0.25:
            _restart(self.parts.worker)
        else:
            os.kill(self.chance.choice(eventually(busy)), signal.SIGKILL)

    def _freeze_redis(self):
        """It thaws only once this fault's whole share of answers has been accepted."""
        self.parts.redis.process.send_signal(signal.SIGSTOP)
        eventually(lambda: len(self.crew.acknowledged) >= self.crew.allowed, 300)
        self.parts.redis.process.send_signal(signal.SIGCONT)

    def _fill_disk(self):
        """No process that writes the database may write a byte, until requests have been refused."""
        parts, refused = self.parts, self.crew.retries[503]
        writers = [parts.postgresql] if parts.postgresql else [*parts.apis, parts.worker]
        for writer in writers:
            _limit_files(writer, "0")
        self.crew.allowed += 10  # Quick annotators may have used up this fault's share already.
        eventually(lambda: self.crew.retries[503] >= refused + 10)
        for writer in writers:
            _limit_files(writer, "unlimited")
        if parts.postgresql:  # It shuts down when it cannot write its log.
            _restart(parts.postgresql)


def _restart(daemon):
    daemon.kill()
    daemon.start()


def _serves_labelling(pid):
    with suppress(OSError), open(f"/proc/{pid}/cmdline", "rb") as command:  # noqa: PTH123
        return command.read().endswith((b"assess\0", b"retrain\0", b"embedded\0"))
    return False


def _limit_files(daemon, size):
    if daemon.process.poll() is None:
        for pid in (daemon.process.pid, *children(daemon.process.pid)):
            command = ["prlimit", f"--pid={pid}", f"--fsize={size}:"]
            subprocess.run(command, user=daemon.options.get("user"), stderr=subprocess.DEVNULL)


def check(parts, crew, queue):
    status, log = queue.status(), []
    while page := ok(queue.http.get(f"{queue.path}/log", params={"after": len(log), "limit": 10_000}))[
        "events"
    ]:
        log += page
    answered = [
        (event["item"], event["annotator"], event["label"]) for event in log if event["kind"] == "answered"
    ]
    assert sorted(answered) == sorted(crew.acknowledged), "An answer was lost or doubled"
    assert status["labels"] == len(answered) == crew.allowed

    leases = Counter(event["item"] for event in log if event["kind"] == "leased")
    assert set(leases.values()) == set(map(len, crew.shown.values())) == {1}, "An item was leased twice"
    assert leases.keys() == crew.shown.keys()

    site = parts.site()
    with site.database.read() as connection:
        row = connection.execute(select(queues)).one()
    assert row.head == len(log), "The log has a gap"
    bench = Workbenches(site).get(row.id)
    replayed = bench.new_assessor().assess(bench.ledger).outlook.now
    for url in parts.urls:
        with client(url) as http:
            status = ok(http.get(queue.path, params={"wait": 120}))
        assert status["fresh"] and status["trained_on"] == len(answered)
        assert status["expected_error"] == {"mean": replayed.mean, "low": replayed.low, "high": replayed.high}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=DATABASES)
    parser.add_argument("--answers", type=int, default=20_000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in [options.database] if options.database else DATABASES:
        print(name, "passed:", run(name, options.answers, options.kills, seed=options.seed), flush=True)
