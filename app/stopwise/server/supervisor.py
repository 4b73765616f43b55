"""Keeps child processes running for as long as this one runs.

Their standard input is a pipe that only this process writes to. They end when it closes, so none outlives
its parent, however that dies.
"""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Self

from stopwise.server.settings import Settings
from stopwise.server.store.job_queue import JOB_KINDS, JobKind

logger = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, settings: Settings) -> None:
        # Jobs are small and run side by side, so a numeric library's own threads would only get in the way.
        threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        self._environment = threads | dict(os.environ) | {"STOPWISE_DATA_DIR": str(settings.data_dir)}
        self._reader, self.pipe = os.pipe()
        os.set_blocking(self.pipe, False)
        self._stopping = threading.Event()
        self._watchers: list[threading.Thread] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        # Closes the pipe but keeps its number taken, so that a late wake cannot land in another file.
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.pipe)
        for watcher in self._watchers:
            watcher.join(5)

    def start(self, module: str, *arguments: object, files: Sequence[int] = ()) -> None:
        """Run `python -m module`, which inherits `files`, and again whenever it ends."""
        command = [sys.executable, "-P", "-m", module, *map(str, arguments)]

        def watch() -> None:
            while True:
                # In a group of its own, so that Ctrl-C reaches only the parent.
                code = subprocess.call(
                    command, stdin=self._reader, env=self._environment, pass_fds=files, process_group=0
                )
                if not self._stopping.is_set():
                    logger.warning("%s ended with code %s and is starting again", " ".join(command[3:]), code)
                if self._stopping.wait(0.5):
                    return

        self._watchers.append(threading.Thread(target=watch, daemon=True))
        self._watchers[-1].start()


def wake_through(pipe: int, kind: JobKind) -> None:
    with suppress(BlockingIOError, BrokenPipeError):
        os.write(pipe, bytes([JOB_KINDS.index(kind)]))


def wakes() -> Iterator[JobKind]:
    """In a child: what comes through the pipe, until the parent has gone."""
    while codes := os.read(sys.stdin.fileno(), 4096):
        yield from (JOB_KINDS[code] for code in set(codes))
