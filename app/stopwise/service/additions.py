"""Handing a worker more items for a data set."""

import time
from typing import IO, Any
from uuid import uuid4

from sqlalchemy import delete, select

from stopwise.contract.additions import Addition
from stopwise.errors import NotFound, StopwiseError, Unavailable
from stopwise.service.datasets import require_ready
from stopwise.store import agenda
from stopwise.store.blobs import digest_of
from stopwise.store.site import Site
from stopwise.store.tables import additions, datasets


def submit(site: Site, name: str, file: IO[bytes], filename: str, options: dict[str, Any]) -> str:
    """The id of the addition, which is an earlier one's if it had the same file."""
    addition_id = uuid4().hex
    digest = digest_of(site.blobs.put_file(addition_id, file))
    with site.database.write() as connection:
        dataset_id, _ = require_ready(connection, name)
        same = additions.c.dataset_id == dataset_id, additions.c.digest == digest
        connection.execute(delete(additions).where(*same, additions.c.error.is_not(None)))
        earlier: str | None = connection.scalar(select(additions.c.id).where(*same))
        if not earlier:
            row = {"id": addition_id, "dataset_id": dataset_id, "digest": digest, "created_at": time.time()}
            connection.execute(additions.insert(), row | {"filename": filename, "options": options})
            agenda.request(connection, ["prepare"], dataset_id)
    if earlier:
        site.blobs.delete(addition_id)
        return earlier
    site.blobs.keep(addition_id)
    site.wake("prepare")
    return addition_id


def outcome(site: Site, addition_id: str, *, needs_worker: bool) -> Addition | None:
    """None until a worker has dealt with it; its error is raised."""
    query = select(additions.c.added, additions.c.error, datasets.c.summary).join(datasets)
    with site.database.read() as connection:
        row = connection.execute(query.where(additions.c.id == addition_id)).first()
        if not row:
            raise NotFound("unknown_dataset", "The data set has been deleted.")
        if row.error:
            raise StopwiseError.from_json(row.error)
        if row.added is not None:
            return Addition(added=row.added, items=row.summary["items"])
        if needs_worker and not agenda.has_live_worker(connection, ["prepare"]):
            raise Unavailable("no_worker", "The file is stored, and will be added once a worker is running.")
    return None
