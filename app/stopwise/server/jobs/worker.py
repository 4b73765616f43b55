"""Claims due jobs, runs them, and records how they went."""

import json
import logging
import pkgutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from stopwise.errors import StopwiseError, Unavailable
from stopwise.features.hub import NotDownloaded, downloads
from stopwise.server.jobs.context import TrainingContexts
from stopwise.server.jobs.progress import reporter
from stopwise.server.repeat import surviving
from stopwise.server.store import job_queue
from stopwise.server.store.context import AppContext
from stopwise.server.store.database import FAILURES
from stopwise.server.store.job_queue import JOB_KINDS, Claim, ClaimLost, JobKind
from stopwise.server.store.log import QueueGone

logger = logging.getLogger(__name__)

# By name, so that a worker pays only for the imports of the jobs that it runs.
_JOBS = {
    "assess": "stopwise.server.jobs.assess:assess",
    "retrain": "stopwise.server.jobs.retrain:retrain",
    "task": "stopwise.server.jobs.tasks:perform",
    "prepare": "stopwise.server.jobs.prepare:prepare",
}
# Someone is waiting for these, so a failure ends them. A queue's own jobs are tried until they work.
_GIVE_UP = {"task": "stopwise.server.jobs.tasks:give_up", "prepare": "stopwise.server.jobs.prepare:give_up"}
_MOST_ATTEMPTS = 5
_DYING = "Workers keep dying on this job. They may need more memory."


class Worker:
    """Each kind of job may run in a thread of its own."""

    def __init__(self, app: AppContext, name: str, kinds: Sequence[JobKind] = JOB_KINDS) -> None:
        self.app = app
        self.name = name
        self.contexts = {kind: TrainingContexts(app) for kind in kinds}
        self._held: set[Claim] = set()
        self._one_suspect = threading.Lock()
        # Kinds for which the database may hold a claim in this name that nobody is working on.
        self._in_doubt = set(kinds)
        self._totals = {kind: Counter(runs=0, failures=0, microseconds=0) for kind in kinds}

    def seconds_until_due(self, kind: JobKind) -> float:
        """Unlike a claim, this look takes no lock."""
        if kind in self._in_doubt:
            return 0
        with self.app.database.read() as connection:
            return job_queue.seconds_until_due(connection, kind)

    def run_next(self, kind: JobKind) -> bool:
        """Run the job of this kind that has waited longest; False if none is due."""
        is_in_doubt = kind in self._in_doubt
        self._in_doubt.add(kind)
        with self.app.database.write() as connection:
            if is_in_doubt:
                job_queue.release_all(connection, self.name, kind)
            claim = job_queue.claim(connection, kind, self.name)
        if claim and claim.is_suspect:
            self._aside(self._run_alone, claim)
        elif claim:
            try:
                with downloads(None):
                    self._holding(self.run, claim)
            except NotDownloaded as missing:
                self._aside(partial(self._download, missing), claim)
        self._in_doubt.remove(kind)
        return claim is not None

    def heartbeat(self) -> None:
        """Call every few seconds, also while jobs run."""
        # A row at a time, since a request locks a queue's two jobs in an order of its own.
        for claim in self._held.copy():
            with self.app.database.write() as connection:
                job_queue.extend(connection, claim)
        with self.app.database.write() as connection:
            job_queue.heartbeat(connection, self.name, self._totals)

    def sign_off(self) -> None:
        """Hand running jobs on to other workers. Call just before the process ends."""
        for claim in self._held.copy():
            with suppress(ClaimLost), self.app.database.write() as connection:
                job_queue.hand_back(connection, claim)
        with self.app.database.write() as connection:
            job_queue.sign_off(connection, self.name)

    def run(self, claim: Claim) -> None:
        try:
            if claim.kind in _GIVE_UP and claim.attempts > _MOST_ATTEMPTS:
                raise Unavailable("job_failed", _DYING)
            pkgutil.resolve_name(_JOBS[claim.kind])(self.contexts[claim.kind], claim)
        except (ClaimLost, NotDownloaded):
            raise
        except Exception as error:
            self._fail(claim, error)

    def _holding(self, work: Callable[[Claim], None], claim: Claim) -> None:
        self._held.add(claim)
        started = time.perf_counter()
        try:
            work(claim)
        except (ClaimLost, QueueGone):
            logger.info("A %s job was taken over or deleted", claim.kind)
        finally:
            self._held.remove(claim)
            self._totals[claim.kind].update(runs=1, microseconds=round((time.perf_counter() - started) * 1e6))

    def _aside(self, work: Callable[[Claim], None], claim: Claim) -> None:
        """While other jobs of its kind go on."""

        def attempt() -> None:
            with surviving():
                self._holding(work, claim)

        threading.Thread(target=attempt, daemon=True).start()

    def _download(self, missing: NotDownloaded, claim: Claim) -> None:
        try:
            with downloads(self._download_progress(claim)):
                missing.args[0]()
        except StopwiseError as error:
            self._fail(claim, error)
        else:
            with self.app.database.write() as connection:
                job_queue.hand_back(connection, claim)
            self.app.wake(claim.kind)

    def _download_progress(self, claim: Claim) -> Callable[[float], None]:
        return reporter(self.app, claim.subject, "downloading") if claim.kind == "prepare" else lambda _: None

    def _run_alone(self, claim: Claim) -> None:
        with self.app.database.write() as connection:
            job_queue.extend(connection, claim, _DYING)
        # It ends when its standard input closes, so it cannot outlive this process.
        command = [sys.executable, "-P", "-m", "stopwise_workers.alone", json.dumps(claim)]
        with self._one_suspect, subprocess.Popen(command, stdin=subprocess.PIPE) as process:
            code = process.wait()
        if not code:
            return
        ending = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"ended with code {code}"
        detail = f"The {claim.kind} job {ending}. {_DYING}"
        logger.error("%s", detail, extra={"fields": {"subject": claim.subject}})
        self._totals[claim.kind]["failures"] += 1
        if claim.kind in _GIVE_UP:
            self._fail(claim, Unavailable("job_failed", detail))
        else:
            with self.app.database.write() as connection:
                job_queue.extend(connection, claim, detail)  # Left to lapse, which counts one more death.

    def _fail(self, claim: Claim, error: Exception) -> None:
        may_pass = isinstance(error, (*FAILURES, OSError)) and claim.attempts < _MOST_ATTEMPTS
        if not isinstance(error, StopwiseError):
            logger.exception("A %s job failed", claim.kind, extra={"fields": {"subject": claim.subject}})
            self._totals[claim.kind]["failures"] += 1
            self.contexts[claim.kind].clear()
            error = Unavailable("job_failed", f"The {claim.kind} job failed: {_headline(error)}")
        if claim.kind in _GIVE_UP and not may_pass:
            pkgutil.resolve_name(_GIVE_UP[claim.kind])(self.app, claim, error)
        else:
            with self.app.database.write() as connection:
                job_queue.postpone(connection, claim, error.detail)


def _headline(error: Exception) -> str:
    return "".join(filter(str.isprintable, f"{type(error).__name__}: {error}".partition("\n")[0]))[:300]
