"""What every worker process does, however it is woken: run due jobs, sweep, and show signs of life."""

import fcntl
import os
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NoReturn

from stopwise.server.jobs.context import LONGEST_REST
from stopwise.server.jobs.worker import Worker
from stopwise.server.repeat import repeat, surviving
from stopwise.server.store.context import AppContext
from stopwise.server.store.job_queue import JobKind

SWEEP_SECONDS = 1.0
HEARTBEAT_SECONDS = 2.0


class WorkerLoop:
    def __init__(self, app: AppContext, role: str, kinds: Sequence[JobKind]) -> None:
        self._worker = Worker(app, _free_name(app.settings.data_dir, role), kinds)
        self._turns = {kind: threading.Lock() for kind in kinds}
        self._due = {kind: threading.Event() for kind in kinds}

    def start(self) -> None:
        repeat(self._worker.heartbeat, HEARTBEAT_SECONDS)
        for kind in self._due:
            threading.Thread(target=self._sweep, args=[kind], daemon=True).start()

    def wake(self, kind: JobKind) -> None:
        self._due[kind].set()

    def drain(self, kind: JobKind) -> None:
        """In the caller's thread. A job that is resting is left to the sweep."""
        if self._run_due(kind)[1] < SWEEP_SECONDS:
            self.wake(kind)

    def _run_due(self, kind: JobKind) -> tuple[bool, float]:
        """Whether any job was due, and the seconds until the next is."""
        ran, wait = False, SWEEP_SECONDS
        with self._turns[kind], surviving():
            while (wait := self._worker.seconds_until_due(kind)) <= 0 and self._worker.run_next(kind):
                ran = True
            self._worker.contexts[kind].forget_deleted()
        return ran, max(wait, 0.001)

    def end(self) -> NoReturn:
        """Jobs publish atomically, so none needs to finish."""
        threading.Timer(2, os._exit, [0]).start()
        with surviving():
            self._worker.sign_off()
        os._exit(0)

    def _sweep(self, kind: JobKind) -> None:
        """After finding work that nothing announced, look often, so that a dead broker slows little."""
        pause, wait, due = 0.0, 0.0, self._due[kind]
        while True:
            if wait <= LONGEST_REST:
                time.sleep(wait)  # Deaf to the burst of answers that it rests from.
                due.set()
            was_woken = due.wait(min(pause, wait))
            due.clear()
            ran, wait = self._run_due(kind)
            pause = 0.01 if ran and not was_woken else min(pause * 1.25 + 0.001, SWEEP_SECONDS)


def _free_name(data_dir: Path, role: str) -> str:
    """The first that no live process here holds. A restart thus gets its old name, and its claims, back."""
    folder = data_dir / "workers"
    # The inode tells apart two data folders on one host.
    place = f"{folder.stat().st_ino:x}@{socket.gethostname()}"
    for number in count(1):
        name = f"{role}.{number}.{place}"
        lock = os.open(folder / name, os.O_CREAT | os.O_WRONLY, 0o600)
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        os.close(lock)
    return name
