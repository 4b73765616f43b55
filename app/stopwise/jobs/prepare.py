"""Read an upload into items and features."""

import time
from typing import Any

from sqlalchemy import select, update

from stopwise.contract.base import Fault
from stopwise.contract.datasets import Dataset, Progress, ReadOptions
from stopwise.errors import StopwiseError
from stopwise.features import prepare as reading
from stopwise.features.prepared import Context
from stopwise.jobs import helping
from stopwise.jobs.grow import grow, refuse_addition
from stopwise.jobs.stored import store
from stopwise.jobs.workbench import Workbenches
from stopwise.store import agenda
from stopwise.store.agenda import Claim
from stopwise.store.site import Site
from stopwise.store.tables import datasets


def prepare(benches: Workbenches, claim: Claim) -> None:
    site = benches.site
    if helping.is_share(claim):
        return helping.compute_share(site, claim)
    with site.database.read() as connection:
        row = connection.execute(select(datasets).where(datasets.c.id == claim.subject)).one()
    if row.manifest:
        return grow(site, claim, row.id)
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

    with helping.Crew(site, row.id) as crew:
        context = Context(progress=progress, cache=site.settings.data_dir / "cache", helpers=crew)
        prepared = reading.prepare(
            site.blobs.path(row.upload), row.filename, ReadOptions(**row.options), context
        )
    summary = Dataset(
        name=row.name, state="ready", kind=prepared.kind, items=len(prepared.items), report=prepared.report
    )
    _publish(site, claim, summary, manifest=store(site, row.id, prepared))
    return site.blobs.keep(row.id)


def give_up(site: Site, claim: Claim, error: StopwiseError) -> None:
    if refuse_addition(site, claim, error):
        return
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
