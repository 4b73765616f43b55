"""What `serve` and `worker` both do first."""

import os
import resource
import signal
import sys
from contextlib import suppress

from stopwise.server import logs
from stopwise.server.jobs.loop import repeat
from stopwise.server.jobs.tidy import tidy
from stopwise.server.settings import Settings
from stopwise.server.store.context import AppContext, Wake, plain_failures
from stopwise.server.store.upgrade import upgrade

TIDY_SECONDS = 600


def start(settings: Settings, wake: Wake = lambda _: None) -> AppContext:
    logs.configure(settings)
    os.umask(0o077)  # Also for a cache that is deleted and made again.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit())
    # Each mapped array holds a file open, and a hundred queues pass the usual limit of 1,024.
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        wanted = 65_536 if most == resource.RLIM_INFINITY else most
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))
    with plain_failures():
        app = AppContext.open(settings, wake)
        upgrade(app, may_migrate=app.database.is_embedded)
    repeat(lambda: tidy(app), TIDY_SECONDS)
    return app
