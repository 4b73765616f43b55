"""Uploading, listing and deleting data sets."""

import time
from typing import IO
from uuid import uuid4

from sqlalchemy import Connection, delete, select, update

from stopwise.contract.datasets import Dataset, ReadOptions
from stopwise.errors import Conflict, NotFound
from stopwise.store import agenda
from stopwise.store.blobs import digest_of
from stopwise.store.database import insert
from stopwise.store.site import Site
from stopwise.store.tables import additions, datasets, queues


def upload(site: Site, name: str, file: IO[bytes], filename: str, options: ReadOptions) -> bool:
    """Store a file for a worker to prepare; False if it is the same upload again."""
    dataset_id = uuid4().hex
    values = {
        "id": dataset_id,
        "name": name,
        "upload": site.blobs.put_file(dataset_id, file),
        "filename": filename,
        "options": options.model_dump(mode="json", exclude_defaults=True),
        "summary": Dataset(name=name, state="preparing").model_dump(mode="json"),
        "created_at": time.time(),
    }
    with site.database.write() as connection:
        # An upload that failed does not keep its name from a mended one.
        _delete(connection, name, only_failed=True)
        if_new = insert(connection, datasets).values(values).on_conflict_do_nothing()
        if connection.scalar(if_new.returning(datasets.c.id)):
            agenda.add(connection, "prepare", dataset_id)
        stored = connection.execute(select(datasets).where(datasets.c.name == name)).one()
    if stored.id == dataset_id:
        site.wake("prepare")
        return True
    site.blobs.delete(dataset_id)
    if (digest_of(stored.upload), stored.options) != (digest_of(str(values["upload"])), values["options"]):
        raise Conflict(
            "dataset_exists",
            f"A data set named {name!r} exists with another file or options. Delete it or use a new name.",
        )
    return False


def get(site: Site, name: str) -> Dataset:
    with site.database.read() as connection:
        summary = connection.scalar(select(datasets.c.summary).where(datasets.c.name == name))
    if summary is None:
        raise unknown(name)
    return Dataset.model_validate(summary)


def list_all(site: Site) -> list[Dataset]:
    with site.database.read() as connection:
        summaries = connection.scalars(select(datasets.c.summary).order_by(datasets.c.name))
        return [Dataset.model_validate(summary) for summary in summaries]


def remove(site: Site, name: str, *, only_failed: bool = False) -> None:
    with site.database.write() as connection:
        users = select(queues.c.name).join(datasets).where(datasets.c.name == name).limit(5)
        if used_by := connection.scalars(users).all():
            raise Conflict(
                "dataset_in_use", f"Delete the queues on this data set first: {', '.join(used_by)}."
            )
        added = connection.scalars(select(additions.c.id).join(datasets).where(datasets.c.name == name)).all()
        deleted = _delete(connection, name, only_failed=only_failed)
    if deleted:
        for owner in (deleted, *added):
            site.blobs.delete(owner)
    elif not only_failed:
        raise unknown(name)


def require_ready(connection: Connection, name: str) -> tuple[str, Dataset]:
    """The data set's id and summary. It cannot be deleted or grow until the transaction ends."""
    lock = update(datasets).where(datasets.c.name == name).values(created_at=datasets.c.created_at)
    row = connection.execute(lock.returning(datasets.c.id, datasets.c.summary)).first()
    if not row:
        raise unknown(name)
    dataset = Dataset.model_validate(row.summary)
    if dataset.error:
        raise Conflict("dataset_failed", f"The data set could not be read: {dataset.error.detail}")
    if dataset.state != "ready":
        raise Conflict(
            "dataset_not_ready", "The data set is still being prepared. Try again when it is ready."
        )
    return row.id, dataset


def unknown(name: str) -> NotFound:
    return NotFound("unknown_dataset", f"There is no data set named {name!r}. GET /v1/datasets lists them.")


def _delete(connection: Connection, name: str, *, only_failed: bool) -> str | None:
    statement = delete(datasets).where(datasets.c.name == name).returning(datasets.c.id)
    if only_failed:
        statement = statement.where(datasets.c.summary["state"].as_string() == "failed")
    deleted: str | None = connection.scalar(statement)
    if deleted:
        agenda.remove(connection, [deleted])
    return deleted
