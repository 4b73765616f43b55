"""Handing a worker more items for a data set."""

from typing import IO, Any
from uuid import uuid4

from stopwise.contract.additions import Addition
from stopwise.errors import NotFound, StopwiseError, Unavailable
from stopwise.server.service.datasets import require_ready
from stopwise.server.store import datasets, job_queue
from stopwise.server.store.blobs import digest_of
from stopwise.server.store.context import AppContext
from stopwise.server.store.datasets import AddedFile


def submit(app: AppContext, name: str, file: IO[bytes], filename: str, options: dict[str, Any]) -> str:
    """The id of the addition, which is an earlier one's if it had the same file."""
    addition_id = uuid4().hex
    digest = digest_of(app.blobs.put_file(addition_id, file))
    with app.database.write() as connection:
        dataset_id = require_ready(connection, name).id
        stored = datasets.add_file(connection, AddedFile(addition_id, dataset_id, digest, filename, options))
    if stored != addition_id:
        app.blobs.delete(addition_id)
        return stored
    app.blobs.keep(addition_id)
    app.wake("prepare")
    return addition_id


def outcome(app: AppContext, addition_id: str, *, needs_worker: bool) -> Addition | None:
    """None until a worker has dealt with it; its error is raised."""
    with app.database.read() as connection:
        file = datasets.added_file(connection, addition_id)
        if not file:
            raise NotFound("unknown_dataset", "The data set has been deleted.")
        if file.error:
            raise StopwiseError.from_json(file.error)
        if file.added is not None:
            return Addition(
                added=file.added, items=datasets.get(connection, file.dataset_id).summary["items"]
            )
        if needs_worker and not job_queue.has_live_worker(connection, ["prepare"]):
            raise Unavailable("no_worker", "The file is stored, and will be added once a worker is running.")
    return None
