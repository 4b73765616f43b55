"""The queues that this process has in memory."""

import threading
from collections.abc import Iterator

from stopwise.errors import NotFound
from stopwise.server.service.session import QueueSession
from stopwise.server.store import queues
from stopwise.server.store.context import AppContext
from stopwise.server.store.log import Position, QueueGone

_MOST = 512


class Sessions:
    def __init__(self, app: AppContext) -> None:
        self.app = app
        self._open: dict[str, QueueSession] = {}
        self._lock = threading.Lock()

    def remembered(self, name: str) -> QueueSession | None:
        """Without asking the database. If the queue has since been deleted, using it raises QueueGone."""
        return self._open.get(name)

    def get(self, name: str) -> QueueSession:
        for session, _ in self.each(name):
            return session
        self._open.pop(name, None)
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

    def _session(self, queue_id: str, name: str) -> QueueSession:
        if (session := self._open.get(name)) and session.id == queue_id:
            return session
        # Outside the lock, since opening may download the items. If two threads do, the first session stays.
        opened = QueueSession(self.app, queue_id, name)
        with self._lock:
            if (session := self._open.get(name)) and session.id == queue_id:
                return session
            if len(self._open) >= _MOST:
                self.forget(next(iter(self._open)))
            self._open[name] = opened
            return opened
