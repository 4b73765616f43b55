"""Rows that nothing needs any more."""

from sqlalchemy import Connection, delete, select, union

from stopwise.server.store.tables import additions, datasets, jobs, queues, shards, tasks, workers

_IDS = union(*(select(table.c.id) for table in (datasets, additions, shards, queues, tasks)))


def delete_unused(connection: Connection, before: float) -> set[str]:
    """Old task results, dead workers and jobs without a subject. Gives all that may still own blobs."""
    finished = tasks.c.result.is_not(None) | tasks.c.error.is_not(None)
    connection.execute(delete(tasks).where(tasks.c.asked_at < before, finished))
    connection.execute(delete(jobs).where(jobs.c.subject.not_in(_IDS)))
    connection.execute(delete(workers).where(workers.c.seen_at < before))
    return set(connection.scalars(_IDS))
