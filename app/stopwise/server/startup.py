"""What `serve` and `worker` both do first."""

import os
import signal
import sys

from stopwise.server import logs
from stopwise.server.jobs.tidy import tidy
from stopwise.server.repeat import repeat
from stopwise.server.settings import Settings
from stopwise.server.store.blobs import allow_many_files
from stopwise.server.store.context import AppContext, Wake, plain_failures
from stopwise.server.store.upgrade import upgrade

TIDY_SECONDS = 600


def start(settings: Settings, wake: Wake = lambda _: None) -> AppContext:
    logs.configure(settings)
    os.umask(0o077)  # Also for a cache that is deleted and made again.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit())
    allow_many_files()
    with plain_failures():
        app = AppContext.open(settings, wake)
        upgrade(app, may_migrate=app.database.is_embedded)
    repeat(lambda: tidy(app), TIDY_SECONDS)
    return app
