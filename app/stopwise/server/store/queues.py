"""Queues' rows."""

import time
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select

from stopwise.server.store import job_queue, log
from stopwise.server.store.database import insert
from stopwise.server.store.tables import queues


class QueueRow(NamedTuple):
    id: str
    name: str
    dataset_id: str
    position: log.Position


def create(connection: Connection, queue_id: str, name: str, dataset_id: str, spec: dict[str, Any]) -> bool:
    """False if the name is taken."""
    row = {"id": queue_id, "name": name, "dataset_id": dataset_id, "spec": spec, "created_at": time.time()}
    if_new = insert(connection, queues).values(row).on_conflict_do_nothing()
    if not connection.scalar(if_new.returning(queues.c.id)):
        return False
    log.create(connection, queue_id)
    for kind in job_queue.QUEUE_JOBS:
        job_queue.add(connection, kind, queue_id)
    return True


def find(connection: Connection, **equal: str) -> list[QueueRow]:
    """Those with this `id`, `name` or `dataset_id`, or all, by name."""
    query = select(queues.c.id, queues.c.name, queues.c.dataset_id, queues.c.head, queues.c.published)
    rows = connection.execute(query.filter_by(**equal))
    found = (
        QueueRow(row.id, row.name, row.dataset_id, log.Position(row.head, row.published)) for row in rows
    )
    return sorted(found, key=lambda row: row.name)


def ids(connection: Connection) -> set[str]:
    return set(connection.scalars(select(queues.c.id)))


def remove(connection: Connection, queue_id: str) -> None:
    connection.execute(delete(queues).where(queues.c.id == queue_id))
    job_queue.remove(connection, [queue_id])
