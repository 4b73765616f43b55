"""Uploading, listing and deleting data sets."""

from typing import IO
from uuid import uuid4

from stopwise.contract.base import Fault
from stopwise.contract.datasets import Dataset, ReadOptions
from stopwise.errors import Conflict, NotFound
from stopwise.server.store import datasets, job_queue, queues
from stopwise.server.store.blobs import digest_of
from stopwise.server.store.context import AppContext
from stopwise.server.store.database import Connection
from stopwise.server.store.datasets import Upload


def upload(app: AppContext, name: str, file: IO[bytes], filename: str, options: ReadOptions) -> bool:
    """Store a file for a worker to prepare; False if it is the same upload again."""
    dataset_id = uuid4().hex
    new = Upload(
        id=dataset_id,
        name=name,
        upload=app.blobs.put_file(dataset_id, file),
        filename=filename,
        options=options.model_dump(mode="json", exclude_defaults=True),
        summary=Dataset(name=name, state="preparing").model_dump(mode="json"),
    )
    with app.database.write() as connection:
        # An upload that failed does not keep its name from a mended one.
        datasets.remove(connection, name, only_failed=True)
        stored = datasets.create(connection, new)
    if stored.id == dataset_id:
        app.wake("prepare")
        return True
    app.blobs.delete(dataset_id)
    if (digest_of(stored.upload), stored.options) != (digest_of(new.upload), new.options):
        raise Conflict(
            "dataset_exists",
            f"A data set named {name!r} exists with another file or options. Delete it or use a new name.",
        )
    return False


def get(app: AppContext, name: str) -> Dataset:
    with app.database.read() as connection:
        for dataset in datasets.summaries(connection, name):
            if dataset.state == "preparing" and not job_queue.has_live_worker(connection, ["prepare"]):
                detail = "No worker is running. The file is stored, and will be read once one starts."
                dataset.notice = Fault(code="no_worker", detail=detail)
            return dataset
    raise unknown(name)


def list_all(app: AppContext) -> list[Dataset]:
    with app.database.read() as connection:
        return datasets.summaries(connection)


def remove(app: AppContext, name: str, *, only_failed: bool = False) -> None:
    with app.database.write() as connection:
        found = datasets.lock(connection, name)
        if found and (users := queues.find(connection, dataset_id=found.id)):
            names = ", ".join(queue.name for queue in users[:5])
            raise Conflict("dataset_in_use", f"Delete the queues on this data set first: {names}.")
        owners = datasets.remove(connection, name, only_failed=only_failed)
    for owner in owners:
        app.blobs.delete(owner)
    if not owners and not only_failed:
        raise unknown(name)


def require_ready(connection: Connection, name: str) -> Upload:
    """It cannot be deleted or grow until the transaction ends."""
    found = datasets.lock(connection, name)
    if not found:
        raise unknown(name)
    if error := found.dataset.error:
        raise Conflict("dataset_failed", f"The data set could not be read: {error.detail}")
    if not found.manifest:
        raise Conflict(
            "dataset_not_ready", "The data set is still being prepared. Try again when it is ready."
        )
    return found


def unknown(name: str) -> NotFound:
    return NotFound("unknown_dataset", f"There is no data set named {name!r}. GET /v1/datasets lists them.")
