"""What `serve` and `worker` both do first."""

import resource
import signal
import sys
from contextlib import suppress

from stopwise import logs
from stopwise.jobs.tidy import tidy
from stopwise.settings import Settings
from stopwise.store.migrate import migrate
from stopwise.store.site import Site, Wake, plain_failures
from stopwise_workers.shift import repeat

TIDY_SECONDS = 600


def start(settings: Settings, wake: Wake = lambda _: None) -> Site:
    logs.configure(settings)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit())
    # Each mapped array holds a file open, and a hundred queues pass the usual limit of 1,024.
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        wanted = 65_536 if most == resource.RLIM_INFINITY else most
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))
    with plain_failures():
        site = Site.open(settings, wake)
        migrate(site.database, may_upgrade=site.database.is_embedded)
    repeat(lambda: tidy(site), TIDY_SECONDS)
    return site
