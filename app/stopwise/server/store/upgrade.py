"""Brings stored data sets, and their queues' guarantees, to today's format. Migrations lack the blobs."""

import time
from typing import Any

import msgspec
import numpy as np
from sqlalchemy import Connection

from stopwise.contract.datasets import Report
from stopwise.core.pool import Indices
from stopwise.core.row_labels import RowLabels
from stopwise.goals.dataset.audit_state import AuditState
from stopwise.intake.items import Items
from stopwise.queues.events import Event, Superseded
from stopwise.queues.state import QueueState
from stopwise.server.store import datasets, job_queue, log, migrate, queues
from stopwise.server.store.blobs import Blobs, owner_of
from stopwise.server.store.context import AppContext
from stopwise.server.store.manifest import Manifest
from stopwise.server.store.replica import Replica

_RENAMED = {"twins": "duplicates", "given": "known", "given_names": "known_names"}


def upgrade(app: AppContext, *, may_migrate: bool = True) -> None:
    """The schema, then the data. Safe to start from several processes at once, and again after a crash."""
    migrate.migrate(app.database, may_upgrade=may_migrate)
    with app.database.read() as connection:
        names = [upload.name for upload in datasets.in_format(connection, 1)]
    for name in names:
        with app.database.write() as connection:
            upload = datasets.lock(connection, name)
            if upload and upload.manifest and "format" not in upload.manifest:
                _from_format_1(connection, app.blobs, upload)


def _from_format_1(connection: Connection, blobs: Blobs, upload: datasets.Upload) -> None:
    """It took rows for duplicates if they agreed in the columns that are learned from."""
    fields, summary = _renamed(upload.manifest), upload.dataset
    assert summary.report
    fields |= {group: _renamed(fields[group]) for group in ("items", "pool")}
    manifest = msgspec.convert(fields, Manifest)

    had_duplicates = bool(summary.report.duplicates)
    duplicates = _true_duplicates(manifest.open_items(blobs), summary.report)
    key = blobs.put_arrays(owner_of(manifest.pool["duplicates"]), {"duplicates": duplicates})
    manifest.items |= key
    manifest.pool |= key
    pool = manifest.open_pool(blobs)
    manifest.distinct = pool.distinct
    summary.report.duplicates = len(duplicates) - pool.distinct
    datasets.publish(connection, upload.id, summary, manifest)
    for queue in queues.find(connection, dataset_id=upload.id):
        log.advance(connection, queue.id)
        state = Replica(connection, blobs, queue.id).state
        events = _old_audit(state, had_duplicates) + _old_certificate(connection, queue.id, state)
        if events:
            log.append(connection, queue.id, events)
        job_queue.request(connection, job_queue.QUEUE_JOBS, queue.id)


def _old_audit(state: QueueState, had_duplicates: bool) -> list[Event]:
    """Format 1 drew distinct, unlabelled items along the queue's random order, not rows."""
    is_biased = had_duplicates or state.known or state.first_size < state.known.size
    reason = "It was drawn by an earlier release, which misjudged duplicates, imports and added items."
    return [Superseded(time.time(), reason)] if state.audit and is_biased else []


def _old_certificate(connection: Connection, queue_id: str, state: QueueState) -> list[Event]:
    """Format 1 logged none, and only its last plan says that there was one."""
    progress = log.outdated_plan(connection, queue_id).get("progress")
    if not state.last_snapshot or not progress or progress["phase"] != "certified":
        return []
    labels = RowLabels.of(state)
    audit = AuditState.of(state, state.last_snapshot, labels)
    given = audit.figures(labels, max(event.at for event in (state.last_snapshot, *state.last_edit.values())))
    unanswered = np.count_nonzero(~np.isin(audit.ranking.items, list(state.labels)))
    given = msgspec.structs.replace(given, model_labelled=int(unanswered))
    if state.snapshot and not len(audit.untrusted):
        return [given]
    reason = (
        "It was given by an earlier release, which did not check labels that were imported, "
        "copied from another row or given before a class was added."
    )
    return [given, Superseded(time.time(), reason)]


def _renamed(fields: Any) -> dict[str, Any]:
    return {_RENAMED.get(name, name): value for name, value in fields.items()}


def _true_duplicates(items: Items, report: Report) -> Indices:
    duplicates = np.arange(len(items))
    first: dict[object, int] = {}
    for row in np.flatnonzero(np.bincount(items.duplicates)[items.duplicates] > 1).tolist():
        duplicates[row] = first.setdefault((items.duplicates[row], items.content(row, report.columns)), row)
    return duplicates
