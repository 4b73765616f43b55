"""The worker process that `stopwise serve` runs when there is no broker: a thread for each kind of job."""

import sys

from stopwise import logs
from stopwise.settings import Settings
from stopwise.store.agenda import JOB_KINDS
from stopwise.store.site import Site
from stopwise_workers.shift import Shift
from stopwise_workers.supervisor import wakes


def main() -> None:
    # A thread that holds the database's write lock must not wait long for the interpreter's.
    sys.setswitchinterval(0.0005)
    settings = Settings.load()
    logs.configure(settings)
    site = Site.open(settings, lambda kind: shift.wake(kind), holds_labels=False)
    shift: Shift = Shift(site, "embedded", JOB_KINDS)
    shift.start()
    for kind in wakes():
        shift.wake(kind)
    shift.end()


if __name__ == "__main__":
    main()
