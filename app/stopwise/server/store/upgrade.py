"""Brings stored data sets to today's format. Unlike a migration, this reads and writes blobs."""

from typing import Any

import msgspec
import numpy as np
from sqlalchemy import Connection

from stopwise.contract.datasets import Report
from stopwise.core.pool import Indices
from stopwise.intake.items import Items
from stopwise.server.store import datasets, migrate
from stopwise.server.store.blobs import Blobs, owner_of
from stopwise.server.store.context import AppContext
from stopwise.server.store.manifest import Manifest

_RENAMED = {
    "twins": "duplicates",
    "given": "known",
    "given_names": "known_names",
    "given_count": "known_count",
}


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

    duplicates = _true_duplicates(manifest.open_items(blobs), summary.report)
    key = blobs.put_arrays(owner_of(manifest.pool["duplicates"]), {"duplicates": duplicates})
    manifest.items |= key
    manifest.pool |= key
    pool = manifest.open_pool(blobs)
    manifest.distinct, manifest.known_count = pool.distinct, len(pool.known_labels())
    summary.report.duplicates = len(duplicates) - pool.distinct
    datasets.publish(connection, upload.id, summary, manifest)


def _renamed(fields: Any) -> dict[str, Any]:
    return {_RENAMED.get(name, name): value for name, value in fields.items()}


def _true_duplicates(items: Items, report: Report) -> Indices:
    duplicates = np.arange(len(items))
    first: dict[object, int] = {}
    for row in np.flatnonzero(np.bincount(items.duplicates)[items.duplicates] > 1).tolist():
        duplicates[row] = first.setdefault((items.duplicates[row], items.content(row, report.columns)), row)
    return duplicates
