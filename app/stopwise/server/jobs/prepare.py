"""The job that reads an upload into items and features."""

from stopwise.contract.base import Fault
from stopwise.contract.datasets import Dataset
from stopwise.errors import StopwiseError
from stopwise.features import reading
from stopwise.features.dataset import Context
from stopwise.server.jobs.context import TrainingContexts
from stopwise.server.jobs.dataset_blobs import store
from stopwise.server.jobs.grow import grow, refuse_addition
from stopwise.server.jobs.progress import reporter
from stopwise.server.jobs.shards import ShardJobs, compute
from stopwise.server.store import datasets, job_queue, shards
from stopwise.server.store.context import AppContext
from stopwise.server.store.job_queue import Claim


def prepare(contexts: TrainingContexts, claim: Claim) -> None:
    app = contexts.app
    with app.database.read() as connection:
        subject = shards.get(connection, claim.subject) or datasets.get(connection, claim.subject)
    if isinstance(subject, shards.ShardRow):
        compute(app, claim, subject)
    elif subject.manifest:
        grow(app, claim, subject)
    else:
        _read(app, claim, subject)


def _read(app: AppContext, claim: Claim, upload: datasets.Upload) -> None:
    with ShardJobs(app, upload.id) as jobs:
        context = Context(progress=reporter(app, upload.id, "preparing"), cache=app.cache, shards=jobs)
        prepared = reading.prepare(
            app.blobs.path(upload.upload), upload.filename, upload.read_options, context
        )
    summary = Dataset(
        name=upload.name, state="ready", kind=prepared.kind, items=len(prepared.items), report=prepared.report
    )
    manifest = store(app, upload.id, prepared)
    with app.database.write() as connection:
        datasets.publish(connection, upload.id, summary, manifest)
        job_queue.finish(connection, claim)
    app.blobs.keep(upload.id)


def give_up(app: AppContext, claim: Claim, error: StopwiseError) -> None:
    if refuse_addition(app, claim, error):
        return
    with app.database.write() as connection:
        job_queue.finish(connection, claim)
        # A shard's failure is met again, and reported, by the upload's own job.
        if not shards.get(connection, claim.subject):
            name, fault = (
                datasets.get(connection, claim.subject).name,
                Fault(code=error.code, detail=error.detail),
            )
            datasets.report(connection, claim.subject, Dataset(name=name, state="failed", error=fault))
