"""Read an upload into items and features."""

import time
from typing import Any

import msgspec
import numpy as np
from sqlalchemy import select, update

from stopwise.contract.base import Fault
from stopwise.contract.datasets import Dataset, Progress, ReadOptions
from stopwise.errors import StopwiseError
from stopwise.features import prepare as reading
from stopwise.features.prepared import Context, Prepared
from stopwise.jobs.workbench import Workbenches
from stopwise.store import agenda
from stopwise.store.agenda import Claim
from stopwise.store.prepared import Manifest
from stopwise.store.site import Site
from stopwise.store.tables import datasets


def prepare(benches: Workbenches, claim: Claim) -> None:
    site = benches.site
    with site.database.read() as connection:
        row = connection.execute(select(datasets).where(datasets.c.id == claim.subject)).one()
    started = reported = time.monotonic()

    def progress(done: float) -> None:
        nonlocal reported
        if done > 0 and time.monotonic() > reported + 0.5:
            reported = time.monotonic()
            sofar = Progress(done=done, seconds_left=round((reported - started) * (1 - done) / done, 1))
            summary = Dataset(name=row.name, state="preparing", progress=sofar).model_dump(mode="json")
            unfinished = update(datasets).where(datasets.c.id == row.id, datasets.c.manifest.is_(None))
            with site.database.write() as connection:
                connection.execute(unfinished.values(summary=summary))

    context = Context(progress=progress, cache=site.settings.data_dir / "cache")
    prepared = reading.prepare(site.blobs.path(row.upload), row.filename, ReadOptions(**row.options), context)
    summary = Dataset(
        name=row.name, state="ready", kind=prepared.kind, items=len(prepared.items), report=prepared.report
    )
    _publish(site, claim, summary, manifest=msgspec.to_builtins(_store(site, row.id, prepared)))


def give_up(site: Site, claim: Claim, error: StopwiseError) -> None:
    with site.database.read() as connection:
        name = connection.scalar(select(datasets.c.name).where(datasets.c.id == claim.subject))
    _publish(
        site,
        claim,
        Dataset(name=name or "", state="failed", error=Fault(code=error.code, detail=error.detail)),
    )


def _publish(site: Site, claim: Claim, summary: Dataset, **values: Any) -> None:
    with site.database.write() as connection:
        this = update(datasets).where(datasets.c.id == claim.subject)
        connection.execute(this.values(summary=summary.model_dump(mode="json"), **values))
        agenda.finish(connection, claim)


def _store(site: Site, dataset_id: str, prepared: Prepared) -> Manifest:
    pool, put = prepared.pool, site.blobs.put_arrays
    return Manifest(
        kind=prepared.kind,
        text_column=prepared.text_column,
        items=put(dataset_id, prepared.items.arrays()),
        pool=put(dataset_id, {"matrix": pool.features.matrix, "twins": pool.twins, "given": pool.given}),
        extras=put(dataset_id, pool.features.extras),
        given_names=list(pool.given_names),
        given_count=len(np.unique(pool.twins[pool.given >= 0])),
        distinct=pool.distinct,
        recipe=prepared.encoder.recipe,
        encoder=put(dataset_id, prepared.encoder.arrays),
    )
