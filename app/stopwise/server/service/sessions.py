"""The queues that this process has in memory."""

import random
import resource
import threading
import time
from collections.abc import Iterator

from stopwise.errors import NotFound
from stopwise.server.service.session import QueueSession
from stopwise.server.store import queues
from stopwise.server.store.context import AppContext
from stopwise.server.store.log import Position, QueueGone

_ALWAYS_KEPT = 512
_IDLE_SECONDS = 600
"""Any more go after this long unused. A low limit would make each listing open them all anew."""
_FILES_EACH = 16
_MOST = 4_096
"""Linux allows a process 65,530 maps."""


class Sessions:
    def __init__(self, app: AppContext) -> None:
        self.app = app
        self._open: dict[str, QueueSession] = {}
        self._used: dict[str, float] = {}
        files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        self._most = min(max(files // _FILES_EACH, _ALWAYS_KEPT), _MOST)
        self._lock = threading.Lock()

    def remembered(self, name: str) -> QueueSession | None:
        """Without asking the database. If the queue has since been deleted, using it raises QueueGone."""
        if session := self._open.get(name):
            self._used[name] = time.monotonic()
        return session

    def get(self, name: str) -> QueueSession:
        for session, _ in self.each(name):
            return session
        self.forget(name)
        raise NotFound("unknown_queue", f"There is no queue named {name!r}. GET /v1/queues lists them.")

    def each(self, only: str | None = None) -> Iterator[tuple[QueueSession, Position]]:
        with self.app.database.read() as connection:
            rows = queues.find(connection, name=only) if only else queues.find(connection)
        for row in rows:
            try:
                session = self._session(row.id, row.name)
            except QueueGone:
                continue
            yield session, row.position

    def forget(self, name: str) -> None:
        self._open.pop(name, None)
        self._used.pop(name, None)

    def prune(self) -> None:
        """Let go of idle queues, and of the files of those that another process has deleted."""
        if not (known := self._open.copy()):
            return
        with self.app.database.read() as connection:
            alive = queues.ids(connection)
        cutoff, used = time.monotonic() - _IDLE_SECONDS, self._used.copy()
        spare = set(sorted(known, key=lambda name: used.get(name, 0))[:-_ALWAYS_KEPT])
        with self._lock:
            for name, session in known.items():
                is_idle = name in spare and used.get(name, 0) < cutoff
                if (is_idle or session.id not in alive) and self._open.get(name) is session:
                    self.forget(name)

    def _session(self, queue_id: str, name: str) -> QueueSession:
        if (session := self.remembered(name)) and session.id == queue_id:
            return session
        # Outside the lock, since opening may download the items. If two threads do, the first session stays.
        opened = QueueSession(self.app, queue_id, name)
        with self._lock:
            if (session := self._open.get(name)) and session.id == queue_id:
                return session
            if len(self._open) >= self._most:
                # The oldest is the very one that a listing needs next.
                self.forget(random.choice(list(self._open)))
            self._open[name], self._used[name] = opened, time.monotonic()
            return opened
