"""Claims due jobs, runs them, and records how they went."""

import logging
import pkgutil
import time
from collections import Counter

from sqlalchemy.exc import OperationalError

from stopwise.errors import StopwiseError, Unavailable
from stopwise.jobs.workbench import Workbenches
from stopwise.store import agenda
from stopwise.store.agenda import JOB_KINDS, Claim, ClaimLost, JobKind
from stopwise.store.log import QueueGone
from stopwise.store.site import Site

logger = logging.getLogger(__name__)

# By name, so that a worker pays only for the imports of the jobs that it runs.
_JOBS = {
    "assess": "stopwise.jobs.assess:assess",
    "retrain": "stopwise.jobs.retrain:retrain",
    "task": "stopwise.jobs.tasks:perform",
    "prepare": "stopwise.jobs.prepare:prepare",
}
# Someone is waiting for these, so a failure ends them. A queue's own jobs are tried until they work.
_GIVE_UP = {"task": "stopwise.jobs.tasks:give_up", "prepare": "stopwise.jobs.prepare:give_up"}
_MOST_ATTEMPTS = 5


class Worker:
    """Each kind of job may run in a thread of its own."""

    def __init__(self, site: Site, name: str) -> None:
        self.site = site
        self.name = name
        self._benches = {kind: Workbenches(site) for kind in JOB_KINDS}
        self._running: dict[JobKind, Claim] = {}
        self._totals = {kind: Counter(runs=0, failures=0, microseconds=0) for kind in JOB_KINDS}

    def run_next(self, kind: JobKind) -> bool:
        """Run the job of this kind that has waited longest; False if none is due."""
        with self.site.database.write() as connection:
            claim = agenda.claim(connection, kind, self.name)
        if not claim:
            return False
        self._running[kind], started = claim, time.perf_counter()
        try:
            self._run(claim)
        except (ClaimLost, QueueGone):
            logger.info("A %s job was taken over or deleted", kind)
        finally:
            del self._running[kind]
            self._totals[kind].update(runs=1, microseconds=round((time.perf_counter() - started) * 1e6))
        return True

    def heartbeat(self) -> None:
        """Call every few seconds, also while jobs run."""
        with self.site.database.write() as connection:
            agenda.heartbeat(connection, self.name, self._totals, list(self._running.values()))

    def _run(self, claim: Claim) -> None:
        try:
            if claim.kind in _GIVE_UP and claim.attempts > _MOST_ATTEMPTS:
                raise Unavailable("job_failed", "Workers keep dying on this job. They may need more memory.")
            pkgutil.resolve_name(_JOBS[claim.kind])(self._benches[claim.kind], claim)
        except ClaimLost:
            raise
        except Exception as error:
            self._fail(claim, error)

    def _fail(self, claim: Claim, error: Exception) -> None:
        may_pass = isinstance(error, OperationalError | OSError) and claim.attempts < _MOST_ATTEMPTS
        if not isinstance(error, StopwiseError):
            logger.exception("A %s job failed", claim.kind)
            self._totals[claim.kind]["failures"] += 1
            self._benches[claim.kind].clear()
            error = Unavailable("job_failed", f"The {claim.kind} job failed: {_headline(error)}")
        if claim.kind in _GIVE_UP and not may_pass:
            pkgutil.resolve_name(_GIVE_UP[claim.kind])(self.site, claim, error)
        else:
            with self.site.database.write() as connection:
                agenda.postpone(connection, claim, error.detail)


def _headline(error: Exception) -> str:
    return "".join(filter(str.isprintable, f"{type(error).__name__}: {error}".partition("\n")[0]))[:300]
