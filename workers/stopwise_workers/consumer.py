"""One Celery worker for one kind of job, so that neither a slow job nor a crash holds up another kind."""

import sys
import threading
from typing import cast

from stopwise import logs
from stopwise.settings import Settings
from stopwise.store.agenda import JobKind
from stopwise.store.site import Site
from stopwise_workers.broker import TASK, Waker, celery_app, queue_of
from stopwise_workers.shift import Shift
from stopwise_workers.supervisor import wakes


def main(kind: JobKind) -> None:
    settings = Settings.load()
    logs.configure(settings)
    assert settings.broker_url
    app = celery_app(settings.broker_url)
    shift = Shift(Site.open(settings, Waker(app), holds_labels=False), kind, [kind])

    def drain(kind: JobKind) -> None:
        shift.drain(kind)

    def end_with_parent() -> None:
        list(wakes())
        shift.end()

    app.task(drain, name=TASK)
    shift.start()
    threading.Thread(target=end_with_parent, daemon=True).start()
    # Jobs run in this very process, which keeps its queues' ledgers and models from one to the next.
    app.WorkController(
        pool="solo",
        concurrency=1,
        queues=[queue_of(kind)],
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


if __name__ == "__main__":
    main(cast(JobKind, sys.argv[1]))
