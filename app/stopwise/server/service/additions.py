"""Handing a worker more items for a data set."""

from hashlib import sha256
from typing import IO, Any
from uuid import uuid4

from stopwise.contract.additions import Addition
from stopwise.errors import NotFound, StopwiseError, Unavailable
from stopwise.server.service.datasets import require_ready
from stopwise.server.store import datasets, job_queue
from stopwise.server.store.blobs import digest_of
from stopwise.server.store.context import AppContext
from stopwise.server.store.datasets import AddedFile


def submit(
    app: AppContext, name: str, file: IO[bytes], filename: str, options: dict[str, Any]
) -> str | Addition:
    """The id of the addition to wait for, or the reply if the data set has that file already."""
    addition_id = uuid4().hex
    digest = _with_sheet(app.blobs.put_file(addition_id, file), options)
    with app.database.write() as connection:
        upload, stored = require_ready(connection, name), None
        if digest != _with_sheet(upload.upload, upload.options):
            stored = datasets.add_file(
                connection, AddedFile(addition_id, upload.id, digest, filename, options)
            )
    if stored and stored.id == addition_id:
        app.blobs.keep(addition_id)
        app.wake("prepare")
    else:
        app.blobs.delete(addition_id)
    return stored.id if stored and stored.added is None else Addition(added=0, items=upload.summary["items"])


def _with_sheet(blob: str, options: dict[str, Any]) -> str:
    """Each sheet of a workbook, or table of an archive, is a file of its own."""
    sheet = options.get("sheet")
    return f"{digest_of(blob)} {sha256(sheet.encode()).hexdigest()}" if sheet else digest_of(blob)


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
