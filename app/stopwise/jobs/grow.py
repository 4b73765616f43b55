"""Add a file's items to a ready data set, and tell its queues in the same transaction."""

import time
from dataclasses import replace
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, select, update

from stopwise.contract.datasets import Dataset, ReadOptions
from stopwise.core import edits
from stopwise.core.events import Changed, Event, Grown
from stopwise.errors import InvalidInput, StopwiseError
from stopwise.features.growth import extend
from stopwise.features.prepared import Context, Prepared
from stopwise.jobs.stored import reopen, store
from stopwise.store import agenda, log
from stopwise.store.agenda import Claim
from stopwise.store.prepared import Manifest
from stopwise.store.site import Site
from stopwise.store.tables import additions, datasets, queues


def grow(site: Site, claim: Claim, dataset_id: str) -> None:
    with site.database.read() as connection:
        row = connection.execute(select(datasets).where(datasets.c.id == dataset_id)).one()
        addition = _oldest_waiting(connection, dataset_id)
        versions = select(additions.c.id).where(additions.c.dataset_id == dataset_id, additions.c.added > 0)
        earlier = connection.scalars(versions.order_by(additions.c.created_at.desc()).limit(2)).all()
    if not addition:
        with site.database.write() as connection:
            return agenda.finish(connection, claim)

    summary = Dataset.model_validate(row.summary)
    assert summary.report
    old = reopen(site, msgspec.convert(row.manifest, Manifest), summary.report)
    path, context = (
        site.blobs.path(f"{addition.id}/{addition.digest}"),
        Context(cache=site.settings.data_dir / "cache"),
    )
    reader = replace(old, encoder=old.encoder.reading(addition.options))
    grown = replace(
        extend(reader, path, addition.filename, ReadOptions(**row.options), context), encoder=old.encoder
    )
    summary.items, summary.report = len(grown.items), grown.report
    values = {"manifest": store(site, addition.id, grown), "summary": summary.model_dump(mode="json")}

    with site.database.write() as connection:
        connection.execute(update(datasets).where(datasets.c.id == dataset_id).values(values))
        for queue in connection.execute(select(queues).where(queues.c.dataset_id == dataset_id)).all():
            _tell(connection, queue, old, grown)
        _close(connection, claim, addition.id, added=len(grown.items) - len(old.items))
    site.wake("retrain")
    site.wake("assess")
    # The version just replaced stays until the next one, since a reader may be about to open it.
    for owner in earlier[1:]:
        site.blobs.delete(owner)
    return None


def refuse_addition(site: Site, claim: Claim, error: StopwiseError) -> bool:
    """False if the job was not adding items."""
    with site.database.write() as connection:
        if addition := _oldest_waiting(connection, claim.subject):
            _close(connection, claim, addition.id, error=error.as_json())
    if addition:
        site.blobs.delete(addition.id)
    return addition is not None


def _tell(connection: Connection, queue: Row[Any], old: Prepared, grown: Prepared) -> None:
    log.advance(connection, queue.id)
    events: list[Event] = [Grown(time.time(), len(old.items), len(grown.items))]
    if names := grown.pool.given_names[len(old.pool.given_names) :]:
        ledger = log.empty_ledger(connection, queue.id)
        log.catch_up(connection, queue.id, ledger)
        try:
            found = edits.new_classes(ledger.spec, map(ledger.current_name, names))
        except InvalidInput as error:
            raise InvalidInput(error.code, f"For the queue {queue.name!r}: {error}") from None
        events += [Changed(time.time(), {"classes": [*ledger.spec.classes, *found]})] if found else []
    log.append(connection, queue.id, events)
    agenda.request(connection, ["retrain", "assess"], queue.id)


def _oldest_waiting(connection: Connection, dataset_id: str) -> Row[Any] | None:
    waiting = additions.c.dataset_id == dataset_id, additions.c.added.is_(None), additions.c.error.is_(None)
    return connection.execute(select(additions).where(*waiting).order_by(additions.c.created_at)).first()


def _close(connection: Connection, claim: Claim, addition_id: str, **outcome: Any) -> None:
    connection.execute(update(additions).where(additions.c.id == addition_id).values(outcome))
    agenda.request(connection, ["prepare"], claim.subject)  # For any addition that waits behind this one.
    agenda.finish(connection, claim)
