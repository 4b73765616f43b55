"""Add a file's items to a ready data set, and tell its queues in the same transaction."""

import time
from dataclasses import replace

import numpy as np

from stopwise.contract.datasets import Report
from stopwise.errors import InvalidInput, StopwiseError
from stopwise.features.dataset import Context, Prepared
from stopwise.features.growth import extend
from stopwise.queues.classes import check_suggestion, new_classes
from stopwise.queues.events import Changed, Event, Grown
from stopwise.queues.state import QueueState
from stopwise.server.jobs.dataset_blobs import reopen, store
from stopwise.server.store import datasets, job_queue, log, queues
from stopwise.server.store.context import AppContext
from stopwise.server.store.database import Connection
from stopwise.server.store.datasets import AddedFile, Upload
from stopwise.server.store.job_queue import Claim
from stopwise.server.store.manifest import Manifest
from stopwise.server.store.replica import Replica


def grow(app: AppContext, claim: Claim, upload: Upload) -> None:
    with app.database.read() as connection:
        addition = _oldest_waiting(connection, upload.id)
        earlier = [file.id for file in datasets.added_files(connection, upload.id) if file.added]
    if not addition:
        with app.database.write() as connection:
            return job_queue.finish(connection, claim)

    summary = upload.dataset
    assert summary.report
    old = reopen(app, Manifest.read(upload.manifest), summary.report)
    path = app.blobs.path(addition.blob)
    reader = replace(old, encoder=old.encoder.reading(addition.options))
    grown = extend(reader, path, addition.filename, upload.read_options, Context(cache=app.cache))
    if grown is reader:
        with app.database.write() as connection:
            datasets.close_file(connection, addition.id, added=0)
            _finish(connection, claim)
        return app.blobs.delete(addition.id)
    summary.items, summary.report = len(grown.items), grown.report
    manifest = store(app, addition.id, replace(grown, encoder=old.encoder))

    with app.database.write() as connection:
        datasets.publish(connection, upload.id, summary, manifest)
        for queue in queues.find(connection, dataset_id=upload.id):
            _tell(connection, app, queue, len(old.items), grown)
        datasets.close_file(connection, addition.id, added=len(grown.items) - len(old.items))
        _finish(connection, claim)
    app.wake_queue_jobs()
    # The version just replaced stays until the next one, since a reader may be about to open it.
    for owner in earlier[-2:-1]:
        app.blobs.delete(owner)
    return None


def refuse_addition(app: AppContext, claim: Claim, error: StopwiseError) -> bool:
    """False if the job was not adding items."""
    with app.database.write() as connection:
        if addition := _oldest_waiting(connection, claim.subject):
            datasets.close_file(connection, addition.id, error=error.as_json())
            _finish(connection, claim)
    if addition:
        app.blobs.delete(addition.id)
    return addition is not None


def _tell(
    connection: Connection, app: AppContext, queue: queues.QueueRow, before: int, grown: Prepared
) -> None:
    log.advance(connection, queue.id)
    known = grown.pool.known[before:]
    events: list[Event] = [Grown(time.time(), before, len(grown.items))]
    names = [grown.pool.known_names[code] for code in np.unique(known[known >= 0])]
    suggestions = grown.pool.suggestions
    if names or suggestions:
        state, first = (
            Replica(connection, app.blobs, queue.id).state,
            log.first_settings(connection, queue.id),
        )
        if found := _further_classes(state, list(filter(first.takes_label, names)), grown.report, queue.name):
            events.append(Changed(time.time(), {"classes": [*state.spec.classes, *found]}))
        counts = suggestions.of_rows(np.arange(before, len(grown.items))).counts if suggestions else {}
        for name, count in counts.items():
            if count and first.takes_label(name):
                place = f"{grown.report.suggestion_places[name]}, for the queue {queue.name!r}"
                check_suggestion(state.spec, state.current_name(name), place)
    log.append(connection, queue.id, events)
    job_queue.request(connection, job_queue.QUEUE_JOBS, queue.id)


def _further_classes(state: QueueState, names: list[str], report: Report, queue: str) -> list[str]:
    try:
        return new_classes(state.spec, map(state.current_name, names))
    except InvalidInput as error:
        unknown = next(name for name in names if state.current_name(name) not in state.spec.classes)
        place = report.label_places[unknown]
        raise InvalidInput(error.code, f"For the queue {queue!r}, {place}: {error}") from None


def _oldest_waiting(connection: Connection, dataset_id: str) -> AddedFile | None:
    files = datasets.added_files(connection, dataset_id)
    return next((file for file in files if file.added is None and not file.error), None)


def _finish(connection: Connection, claim: Claim) -> None:
    job_queue.request(connection, ["prepare"], claim.subject)  # For any addition that waits behind this one.
    job_queue.finish(connection, claim)
