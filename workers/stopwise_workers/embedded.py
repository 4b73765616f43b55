"""The worker process that `stopwise serve` runs when there is no broker: a thread for each kind of job."""

import sys

from stopwise.server import logs
from stopwise.server.jobs.loop import WorkerLoop
from stopwise.server.settings import Settings
from stopwise.server.store.context import AppContext
from stopwise.server.store.job_queue import JOB_KINDS
from stopwise.server.supervisor import wakes


def main() -> None:
    # A thread that holds the database's write lock must not wait long for the interpreter's.
    sys.setswitchinterval(0.0005)
    settings = Settings.load()
    logs.configure(settings)
    app = AppContext.open(settings, lambda kind: loop.wake(kind), holds_labels=False)
    loop: WorkerLoop = WorkerLoop(app, "embedded", JOB_KINDS)
    loop.start()
    for kind in wakes():
        loop.wake(kind)
    loop.end()


if __name__ == "__main__":
    main()
