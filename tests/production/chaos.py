"""Label while parts are killed, frozen or out of disk, then compare the log with what annotators heard."""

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

from stopwise.server.jobs.context import TrainingContexts
from stopwise.server.store.tables import queues
from tests.helpers import THESIS, Queue, as_csv, blobs, ok, upload
from tests.production.annotators import Annotators
from tests.production.deployment import Deployment
from tests.servers import client
from tests.stores import children, eventually

# On SQLite, an embedded worker and Celery workers compete for the same jobs.
LAYOUTS = {"sqlite": [False, True], "postgresql": [True, True]}


def run(database, answers, kills, count=32, seed=0):
    """Raises AssertionError if anything was lost, doubled or miscounted."""
    with Deployment(database, LAYOUTS[database]) as parts:
        features, truth = blobs(answers + 10 * count, spread=2)
        dataset = upload(parts.http, as_csv(features))
        queue = Queue(
            parts.http, dataset, truth, gamma=0, **THESIS | {"stopping": "never"}, lease_seconds=86_400
        )
        annotators, started = Annotators(parts.urls, queue), time.monotonic()
        faults = Faults(parts, annotators, random.Random(seed))
        asyncio.run(_label_through(faults.schedule(kills), annotators, answers, count))
        queue.http = parts.enter_context(client(parts.urls[0]))
        check(parts, annotators, queue)
        return {
            "answers": len(annotators.acknowledged),
            "faults": dict(faults.done),
            "retries": dict(annotators.retries),
            "seconds": round(time.monotonic() - started),
        }


async def _label_through(faults, annotators, answers, count):
    """Each fault has its share of the answers, and strikes while they are in flight."""

    def strike():
        for number, fault in enumerate(faults, 1):
            before, annotators.allowed = annotators.allowed, answers * number // len(faults)
            while (
                len(annotators.acknowledged) < before + (annotators.allowed - before) // 4
                and not annotators.is_done
            ):
                time.sleep(0.002)
            if not annotators.is_done:
                fault()

    work = asyncio.create_task(annotators.work(count))
    work.add_done_callback(lambda _: setattr(annotators, "is_done", True))
    await asyncio.to_thread(strike)
    annotators.is_done = True
    await work


class Faults:
    def __init__(self, parts, annotators, chance):
        self.parts, self.annotators, self.chance = parts, annotators, chance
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
        eventually(lambda: len(self.annotators.acknowledged) >= self.annotators.allowed, 300)
        self.parts.redis.process.send_signal(signal.SIGCONT)

    def _fill_disk(self):
        """No process that writes the database may write a byte, until requests have been refused."""
        parts, refused = self.parts, self.annotators.retries[503]
        writers = [parts.postgresql] if parts.postgresql else [*parts.apis, parts.worker]
        for writer in writers:
            _limit_files(writer, "0")
        self.annotators.allowed += 10  # Quick annotators may have used up this fault's share already.
        eventually(lambda: self.annotators.retries[503] >= refused + 10)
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


def check(parts, annotators, queue):
    status, log = queue.status(), []
    while page := ok(queue.http.get(f"{queue.path}/log", params={"after": len(log), "limit": 10_000}))[
        "events"
    ]:
        log += page
    answered = [
        (event["item"], event["annotator"], event["label"]) for event in log if event["kind"] == "answered"
    ]
    assert sorted(answered) == sorted(annotators.acknowledged), "An answer was lost or doubled"
    assert status["labels"] == len(answered) == annotators.allowed

    leases = Counter(event["item"] for event in log if event["kind"] == "leased")
    assert set(leases.values()) == set(map(len, annotators.shown.values())) == {1}, "An item was leased twice"
    assert leases.keys() == annotators.shown.keys()

    app = parts.app()
    with app.database.read() as connection:
        row = connection.execute(select(queues)).one()
    assert row.head == len(log), "The log has a gap"
    context = TrainingContexts(app).get(row.id)
    replayed = context.engine.assess(context.state).outlook.now
    for url in parts.urls:
        with client(url) as http:
            status = ok(http.get(queue.path, params={"wait": 120}))
        assert status["fresh"] and status["trained_on"] == len(answered)
        assert status["expected_error"] == {"mean": replayed.mean, "low": replayed.low, "high": replayed.high}
