"""Data sets, and the files that are added to them."""

import time
from typing import Any

from msgspec import Struct, convert, to_builtins
from sqlalchemy import ColumnElement, Connection, delete, select, update

from stopwise.contract.datasets import Dataset, ReadOptions
from stopwise.server.store import job_queue
from stopwise.server.store.database import insert
from stopwise.server.store.manifest import Manifest
from stopwise.server.store.tables import additions, datasets


class Upload(Struct):
    id: str
    name: str
    upload: str
    """The file's blob."""
    filename: str
    options: dict[str, Any]
    summary: dict[str, Any]
    manifest: dict[str, Any] | None = None

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions.model_construct(**self.options)

    @property
    def dataset(self) -> Dataset:
        return Dataset.model_validate(self.summary)


class AddedFile(Struct):
    id: str
    dataset_id: str
    digest: str
    """Of its bytes, then a space and that of its sheet if it names one."""
    filename: str
    options: dict[str, Any]
    added: int | None = None
    error: dict[str, str] | None = None

    @property
    def blob(self) -> str:
        return f"{self.id}/{self.digest.partition(' ')[0]}"


def create(connection: Connection, new: Upload) -> Upload:
    """Gives the data set that has the name afterwards, which is another if it was taken."""
    row = to_builtins(new) | {"created_at": time.time()}
    if_new = insert(connection, datasets).values(row).on_conflict_do_nothing()
    if connection.scalar(if_new.returning(datasets.c.id)):
        job_queue.add(connection, "prepare", new.id)
    (stored,) = _uploads(connection, datasets.c.name == new.name)
    return stored


def get(connection: Connection, dataset_id: str) -> Upload:
    for found in _uploads(connection, datasets.c.id == dataset_id):
        return found
    raise job_queue.ClaimLost


def lock(connection: Connection, name: str) -> Upload | None:
    """It cannot be deleted or grow until the transaction ends."""
    this = datasets.c.name == name
    connection.execute(update(datasets).where(this).values(created_at=datasets.c.created_at))
    return next(iter(_uploads(connection, this)), None)


def in_format(connection: Connection, format: int) -> list[Upload]:
    ready = _uploads(connection, datasets.c.manifest.is_not(None))
    return [upload for upload in ready if upload.manifest and upload.manifest.get("format", 1) == format]


def summaries(connection: Connection, name: str | None = None) -> list[Dataset]:
    query = select(datasets.c.summary).order_by(datasets.c.name)
    found = connection.scalars(query.where(datasets.c.name == name) if name else query)
    return [Dataset.model_validate(summary) for summary in found]


def publish(connection: Connection, dataset_id: str, summary: Dataset, manifest: Manifest) -> None:
    values = {"summary": summary.model_dump(mode="json"), "manifest": to_builtins(manifest)}
    connection.execute(update(datasets).where(datasets.c.id == dataset_id).values(values))


def report(connection: Connection, dataset_id: str, summary: Dataset) -> None:
    """Say how preparing goes, unless it has finished."""
    unfinished = update(datasets).where(datasets.c.id == dataset_id, datasets.c.manifest.is_(None))
    connection.execute(unfinished.values(summary=summary.model_dump(mode="json")))


def remove(connection: Connection, name: str, *, only_failed: bool) -> list[str]:
    """Gives the owners of its blobs, and none if nothing was deleted."""
    if only_failed and not ((found := lock(connection, name)) and found.dataset.state == "failed"):
        return []
    added = connection.scalars(select(additions.c.id).join(datasets).where(datasets.c.name == name)).all()
    statement = delete(datasets).where(datasets.c.name == name).returning(datasets.c.id)
    if not (deleted := connection.scalar(statement)):
        return []
    job_queue.remove(connection, [deleted])
    return [deleted, *added]


def add_file(connection: Connection, new: AddedFile) -> AddedFile:
    """Gives it back, or an earlier addition of the same file."""
    same = additions.c.dataset_id == new.dataset_id, additions.c.digest == new.digest
    connection.execute(delete(additions).where(*same, additions.c.error.is_not(None)))
    if earlier := _files(connection, *same):
        return earlier[0]
    connection.execute(additions.insert(), to_builtins(new) | {"created_at": time.time()})
    job_queue.request(connection, ["prepare"], new.dataset_id)
    return new


def added_file(connection: Connection, addition_id: str) -> AddedFile | None:
    return next(iter(_files(connection, additions.c.id == addition_id)), None)


def added_files(connection: Connection, dataset_id: str) -> list[AddedFile]:
    """Oldest first, whether done, refused or waiting."""
    return _files(connection, additions.c.dataset_id == dataset_id)


def close_file(
    connection: Connection, addition_id: str, *, added: int | None = None, error: dict[str, str] | None = None
) -> None:
    connection.execute(
        update(additions).where(additions.c.id == addition_id).values(added=added, error=error)
    )


def _uploads(connection: Connection, *conditions: ColumnElement[bool]) -> list[Upload]:
    return convert(connection.execute(select(datasets).where(*conditions)).mappings().all(), list[Upload])


def _files(connection: Connection, *conditions: ColumnElement[bool]) -> list[AddedFile]:
    query = select(additions).where(*conditions).order_by(additions.c.created_at)
    return convert(connection.execute(query).mappings().all(), list[AddedFile])
