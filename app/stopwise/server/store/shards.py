"""Parts of one upload's featurising, each of which is a `prepare` job of its own."""

from typing import NamedTuple
from uuid import uuid4

from sqlalchemy import Connection, delete, select

from stopwise.server.store import job_queue
from stopwise.server.store.tables import shards


class ShardRow(NamedTuple):
    dataset_id: str
    start: float
    end: float
    """With `start`, fractions of all the chunks."""


def add(connection: Connection, shard: ShardRow) -> None:
    shard_id = uuid4().hex
    connection.execute(shards.insert(), {"id": shard_id} | shard._asdict())
    job_queue.add(connection, "prepare", shard_id)


def get(connection: Connection, shard_id: str) -> ShardRow | None:
    row = connection.execute(select(shards).where(shards.c.id == shard_id)).first()
    return ShardRow(row.dataset_id, row.start, row.end) if row else None


def ids_of(connection: Connection, dataset_id: str) -> list[str]:
    return list(connection.scalars(select(shards.c.id).where(shards.c.dataset_id == dataset_id)))


def remove(connection: Connection, dataset_id: str) -> None:
    job_queue.remove(connection, ids_of(connection, dataset_id))
    connection.execute(delete(shards).where(shards.c.dataset_id == dataset_id))
