"""Work that is due, and who is doing it. The database alone knows; a message only wakes a worker."""

import math
import time
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

from sqlalchemy import Connection, bindparam, case, delete, func, select, update

from stopwise.server.store.database import insert
from stopwise.server.store.tables import jobs, workers

JobKind = Literal["assess", "retrain", "task", "prepare"]
JOB_KINDS: tuple[JobKind, ...] = get_args(JobKind)
QUEUE_JOBS: tuple[JobKind, ...] = ("retrain", "assess")
"""What labelling needs."""
CLAIM_SECONDS = 15.0
"""A claim, and the belief that a worker is alive, last this long after its last heartbeat."""
_SUSPECT_DEATHS = 2
"""One may be chance."""
_LONGEST_PAUSE = 600


class Claim(NamedTuple):
    kind: JobKind
    subject: str
    """The id of a queue, a task, a data set or a shard."""
    wanted: int
    token: int
    attempts: int
    deaths: int

    @property
    def is_suspect(self) -> bool:
        """Of killing the process that runs it."""
        return self.deaths >= _SUSPECT_DEATHS


class ClaimLost(Exception):
    """Another worker has taken the job over, or its subject is gone."""


_subject = jobs.c.subject == bindparam("of")
_REQUEST = (
    update(jobs)
    .where(jobs.c.kind.in_([bindparam("first"), bindparam("last")]), _subject)
    .values(wanted=jobs.c.wanted + 1)
)
_kind = jobs.c.kind == bindparam("job")
_LONGEST_DUE = (
    select(jobs.c.subject)
    .where(_kind, jobs.c.wanted > jobs.c.done, jobs.c.ready_at <= bindparam("now"))
    .order_by(jobs.c.ready_at)
    .limit(1)
)
_SOONEST = select(func.min(jobs.c.ready_at)).where(_kind, jobs.c.wanted > jobs.c.done)
_CLAIM = (
    update(jobs)
    .where(_kind, jobs.c.subject == _LONGEST_DUE.with_for_update(skip_locked=True).scalar_subquery())
    .values(token=jobs.c.token + 1, attempts=jobs.c.attempts + 1)
    # A job that is due and still has a worker's name was never given back.
    .values(deaths=jobs.c.deaths + case((jobs.c.worker.is_(None), 0), else_=1))
    .returning(jobs.c.kind, jobs.c.subject, jobs.c.wanted, jobs.c.token, jobs.c.attempts, jobs.c.deaths)
)
_RELEASE = update(jobs).where(_kind, _subject, jobs.c.token == bindparam("held"))
_EXTEND = _RELEASE.where(jobs.c.worker.is_not(None))
_LIVE = select(workers.c.name, workers.c.totals).where(workers.c.seen_at > bindparam("since"))


def add(connection: Connection, kind: JobKind, subject: str) -> None:
    connection.execute(jobs.insert(), {"kind": kind, "subject": subject, "ready_at": time.time()})


def request(connection: Connection, kinds: Sequence[JobKind], subject: str) -> None:
    """Make one or both of a queue's jobs due again."""
    connection.execute(_REQUEST, {"first": kinds[0], "last": kinds[-1], "of": subject})


def remove(connection: Connection, subjects: Sequence[str]) -> None:
    connection.execute(delete(jobs).where(jobs.c.subject.in_(subjects)))


def claim(connection: Connection, kind: JobKind, worker: str) -> Claim | None:
    now = time.time()
    arguments = {"job": kind, "now": now, "worker": worker, "ready_at": now + CLAIM_SECONDS}
    row = connection.execute(_CLAIM, arguments).first()
    return Claim(*row) if row else None


def seconds_until_due(connection: Connection, kind: JobKind) -> float:
    ready_at: float | None = connection.scalar(_SOONEST, {"job": kind})
    return math.inf if ready_at is None else ready_at - time.time()


def finish(connection: Connection, held: Claim, rest: float = 0) -> None:
    """Call in the transaction that publishes the job's result, which a lost claim then rolls back.

    The job does not run again for `rest` seconds.
    """
    _release(
        connection, held, done=held.wanted, ready_at=time.time() + rest, attempts=0, deaths=0, error=None
    )


def postpone(connection: Connection, held: Claim, error: str) -> None:
    ready_at = time.time() + min(2 ** min(held.attempts, 8) / 8, 30)
    _release(connection, held, ready_at=ready_at, deaths=0, error=error.replace("\0", ""))


def hand_back(connection: Connection, held: Claim) -> None:
    """As if it had not been tried."""
    _release(connection, held, ready_at=time.time(), attempts=held.attempts - 1)


def _release(connection: Connection, held: Claim, **values: Any) -> None:
    arguments = {"job": held.kind, "of": held.subject, "held": held.token, "worker": None}
    if not connection.execute(_RELEASE, arguments | values).rowcount:
        raise ClaimLost


def extend(connection: Connection, held: Claim, error: str | None = None) -> None:
    """A suspect's claim lasts longer with each death, so it rests even if no process lives to see to that."""
    seconds = min(CLAIM_SECONDS * 2 ** min(max(held.deaths - _SUSPECT_DEATHS, 0), 8), _LONGEST_PAUSE)
    arguments = {"job": held.kind, "of": held.subject, "held": held.token, "ready_at": time.time() + seconds}
    connection.execute(_EXTEND, arguments | ({"error": error} if error else {}))


def heartbeat(connection: Connection, worker: str, totals: Mapping[JobKind, Any]) -> None:
    """`totals` has an entry for each kind of job that the worker takes."""
    values = {"seen_at": time.time(), "totals": totals}
    statement = insert(connection, workers).values(name=worker, **values)
    connection.execute(statement.on_conflict_do_update(index_elements=["name"], set_=values))


def release_all(connection: Connection, worker: str, kind: JobKind) -> None:
    """Free at once what a worker of this name has left claimed, unless it is a suspect."""
    claimed = update(jobs).where(
        jobs.c.worker == worker, jobs.c.kind == kind, jobs.c.deaths < _SUSPECT_DEATHS
    )
    connection.execute(claimed.values(ready_at=time.time(), token=jobs.c.token + 1))


def sign_off(connection: Connection, worker: str) -> None:
    connection.execute(delete(workers).where(workers.c.name == worker))


def live_workers(connection: Connection) -> dict[str, dict[JobKind, Any]]:
    """Their totals, by name."""
    return {row.name: row.totals for row in connection.execute(_LIVE, {"since": time.time() - CLAIM_SECONDS})}


def has_live_worker(connection: Connection, kinds: Collection[JobKind] = QUEUE_JOBS) -> bool:
    """Whether each of these kinds has one."""
    return {kind for totals in live_workers(connection).values() for kind in totals} >= set(kinds)


def is_waiting(connection: Connection, kind: JobKind, but: Collection[str]) -> bool:
    """Whether a job is due that no worker has, and whose subject is not among `but`."""
    others = _LONGEST_DUE.where(jobs.c.subject.not_in(but))
    return connection.scalar(others, {"job": kind, "now": time.time()}) is not None


def count_due(connection: Connection) -> dict[JobKind, int]:
    due = select(jobs.c.kind, func.count()).where(jobs.c.wanted > jobs.c.done).group_by(jobs.c.kind)
    return {row[0]: row[1] for row in connection.execute(due)}


def errors(connection: Connection) -> dict[str, str]:
    """Why jobs are failing, by subject."""
    failing = select(jobs.c.subject, jobs.c.error).where(jobs.c.error.is_not(None))
    return {row.subject: row.error for row in connection.execute(failing)}
