"""Starts the embedded worker, wakes it, and starts it again if it dies."""

import logging
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

from stopwise.settings import Settings
from stopwise.store.agenda import JOB_KINDS, JobKind

logger = logging.getLogger("stopwise.supervisor")


class Supervisor:
    def __init__(self, settings: Settings) -> None:
        # Jobs are small and run side by side, so a numeric library's own threads would only get in the way.
        threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        self._environment = threads | dict(os.environ) | {"STOPWISE_DATA_DIR": str(settings.data_dir)}
        self._reader, self._writer = os.pipe()
        os.set_blocking(self._writer, False)

    def start(self) -> None:
        """There is no stop: the worker ends when this process, and so its end of the pipe, does."""
        threading.Thread(target=self._watch, daemon=True).start()

    def wake(self, kind: JobKind) -> None:
        with suppress(BlockingIOError):
            os.write(self._writer, bytes([JOB_KINDS.index(kind)]))

    def _watch(self) -> None:
        command = [sys.executable, "-P", "-m", "stopwise_workers.embedded"]
        while True:
            # In a session of its own, so that Ctrl-C reaches only the server.
            code = subprocess.call(command, stdin=self._reader, env=self._environment, start_new_session=True)
            logger.warning("The worker ended with code %s and is starting again", code)
            time.sleep(0.5)
