"""The queues that this process has in memory."""

import threading
from collections.abc import Iterator

from sqlalchemy import select

from stopwise.errors import NotFound
from stopwise.service.desk import Desk
from stopwise.store.log import Position
from stopwise.store.site import Site
from stopwise.store.tables import queues

_MOST = 512


class Desks:
    def __init__(self, site: Site) -> None:
        self.site = site
        self._open: dict[str, Desk] = {}
        self._lock = threading.Lock()

    def remembered(self, name: str) -> Desk | None:
        """Without asking the database. If the queue has since been deleted, using it raises QueueGone."""
        return self._open.get(name)

    def get(self, name: str) -> Desk:
        for desk, _ in self.each(name):
            return desk
        self._open.pop(name, None)
        raise NotFound("unknown_queue", f"There is no queue named {name!r}. GET /v1/queues lists them.")

    def each(self, only: str | None = None) -> Iterator[tuple[Desk, Position]]:
        query = select(queues.c.id, queues.c.name, queues.c.head, queues.c.published)
        with self.site.database.read() as connection:
            rows = connection.execute(query.where(queues.c.name == only) if only else query).all()
        for row in sorted(rows, key=lambda row: row.name):
            yield self._desk(row.id, row.name), Position(row.head, row.published)

    def forget(self, name: str) -> None:
        self._open.pop(name, None)

    def _desk(self, queue_id: str, name: str) -> Desk:
        if (desk := self._open.get(name)) and desk.id == queue_id:
            return desk
        # Outside the lock, since opening may download the items. If two threads do, the first desk stays.
        opened = Desk(self.site, queue_id, name)
        with self._lock:
            if (desk := self._open.get(name)) and desk.id == queue_id:
                return desk
            if len(self._open) >= _MOST:
                self.forget(next(iter(self._open)))
            self._open[name] = opened
            return opened
