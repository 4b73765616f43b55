"""The worker process that `stopwise serve` runs when there is no broker.

Each byte on standard input names a kind of job that is due. The process ends when that input does, so it
never outlives the server.
"""

import logging
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from functools import partial

from stopwise.jobs.tidy import tidy
from stopwise.jobs.worker import Worker
from stopwise.settings import Settings
from stopwise.store import agenda
from stopwise.store.agenda import JOB_KINDS, JobKind
from stopwise.store.site import Site

SWEEP_SECONDS = 1.0
logger = logging.getLogger("stopwise.worker")


def main() -> None:
    # A thread that holds the database's write lock must not wait long for the interpreter's.
    sys.setswitchinterval(0.0005)
    due = {kind: threading.Event() for kind in JOB_KINDS}
    site = Site.open(Settings(), lambda kind: due[kind].set(), holds_labels=False)
    worker = Worker(site, f"embedded@{socket.gethostname()}")
    with site.database.write() as connection:
        agenda.release_all(connection, worker.name)

    def drain(kind: JobKind) -> Callable[[], None]:
        def step() -> None:
            due[kind].clear()
            while worker.run_next(kind):
                pass

        return step

    _repeat(worker.heartbeat, lambda: time.sleep(2))
    _repeat(lambda: tidy(site), lambda: time.sleep(600))
    for kind, signal in due.items():
        _repeat(drain(kind), partial(signal.wait, SWEEP_SECONDS))

    while signals := os.read(sys.stdin.fileno(), 4096):
        for code in set(signals):
            due[JOB_KINDS[code]].set()
    os._exit(0)  # Jobs publish atomically, so none needs to finish.


def _repeat(step: Callable[[], object], pause: Callable[[], object]) -> None:
    def loop() -> None:
        while True:
            try:
                step()
            except Exception:
                logger.exception("The worker could not reach its stores, and will try again")
            pause()

    threading.Thread(target=loop, daemon=True).start()


if __name__ == "__main__":
    main()
