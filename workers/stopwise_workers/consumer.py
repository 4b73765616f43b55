"""One Celery worker for one kind of job, so that neither a slow job nor a crash holds up another kind."""

import sys
import threading
from typing import cast

from stopwise.server import logs
from stopwise.server.broker import TASK, Waker, celery_app, queue_of
from stopwise.server.jobs.loop import WorkerLoop
from stopwise.server.settings import Settings
from stopwise.server.store.context import AppContext
from stopwise.server.store.job_queue import JobKind
from stopwise.server.supervisor import wakes


def main(kind: JobKind) -> None:
    settings = Settings.load()
    logs.configure(settings)
    assert settings.broker_url
    celery = celery_app(settings.broker_url)
    loop = WorkerLoop(AppContext.open(settings, Waker(celery), holds_labels=False), kind, [kind])

    def drain(kind: JobKind) -> None:
        loop.drain(kind)

    def end_with_parent() -> None:
        list(wakes())
        loop.end()

    celery.task(drain, name=TASK)
    loop.start()
    threading.Thread(target=end_with_parent, daemon=True).start()
    # Jobs run in this very process, which keeps its queues' ledgers and models from one to the next.
    celery.WorkController(
        pool="solo",
        concurrency=1,
        queues=[queue_of(kind)],
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


if __name__ == "__main__":
    main(cast(JobKind, sys.argv[1]))
