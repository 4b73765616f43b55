"""Delete what nothing needs any more."""

import time

from sqlalchemy import delete, select

from stopwise.store import agenda
from stopwise.store.site import Site
from stopwise.store.tables import datasets, tasks, workers

KEEP_SECONDS = 3_600


def tidy(site: Site, keep_seconds: float = KEEP_SECONDS) -> None:
    """Old task results, with the models and uploads in them; dead workers; blobs that a crash left behind."""
    cutoff = time.time() - keep_seconds
    with site.database.write() as connection:
        finished = tasks.c.result.is_not(None) | tasks.c.error.is_not(None)
        old = delete(tasks).where(tasks.c.asked_at < cutoff, finished).returning(tasks.c.id)
        agenda.remove(connection, connection.scalars(old).all())
        connection.execute(delete(workers).where(workers.c.seen_at < cutoff))
        needed = {*connection.scalars(select(datasets.c.id)), *connection.scalars(select(tasks.c.id))}
    for owner in set(site.blobs.owners(changed_before=cutoff)) - needed:
        site.blobs.delete(owner)
