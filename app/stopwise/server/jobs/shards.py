"""Spreads the featurising of one upload over the workers that prepare.

The job's own worker goes through all chunks in order. Each shard starts further on, so most are ready when
it gets there. A shard's worker that is slow, busy or dead therefore costs nothing but its help.
"""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from stopwise.features.dataset import Context, Shard, ShardDone
from stopwise.features.reading import prepare
from stopwise.server.store import datasets, job_queue, shards
from stopwise.server.store.context import AppContext
from stopwise.server.store.job_queue import Claim
from stopwise.server.store.shards import ShardRow


class ShardJobs:
    """Those of one data set, as a context manager that withdraws them."""

    def __init__(self, app: AppContext, dataset_id: str) -> None:
        self._app = app
        self._dataset_id = dataset_id
        self._count = 0

    def __enter__(self) -> "ShardJobs":
        return self

    def __exit__(self, *_: object) -> None:
        if self._count > 1:
            with self._app.database.write() as connection:
                shards.remove(connection, self._dataset_id)
            self._app.blobs.delete(_owner(self._dataset_id))

    def start(self) -> None:
        if self._count:
            return
        with self._app.database.write() as connection:
            shards.remove(connection, self._dataset_id)  # Those of an attempt that crashed.
            workers = job_queue.live_workers(connection).values()
            count = self._count = max(sum("prepare" in kinds for kinds in workers), 1)
            for number in range(1, count):
                shards.add(connection, ShardRow(self._dataset_id, number / count, (number + 1) / count))
        self._app.wake("prepare")

    def result(self, key: str) -> Path | None:
        with suppress(FileNotFoundError):
            if (
                self._count > 1
                and (path := self._app.blobs.path(f"{_owner(self._dataset_id)}/{key}")).exists()
            ):
                return path
        return None


def compute(app: AppContext, claim: Claim, shard: ShardRow) -> None:
    def hand_in(key: str, path: Path) -> None:
        # Workers that share their blobs' folder share the cache beside it too.
        if app.settings.blob_url:
            app.blobs.put(_owner(shard.dataset_id), lambda file: file.write(path.read_bytes()), key)
        with app.database.read() as connection:
            ours = shards.ids_of(connection, shard.dataset_id)
            # Another upload should not wait for a worker that is only helping.
            if claim.subject not in ours or job_queue.is_waiting(connection, "prepare", but=ours):
                raise ShardDone

    with app.database.read() as connection:
        upload = datasets.get(connection, shard.dataset_id)
    context = Context(cache=app.cache, shard=Shard(shard.start, shard.end, hand_in))
    with suppress(ShardDone):
        prepare(app.blobs.path(upload.upload), upload.filename, upload.read_options, context)
    with app.database.write() as connection:
        job_queue.finish(connection, claim)


def _owner(dataset_id: str) -> str:
    """Of the chunks handed in. No table names it, so backups leave it out and leftovers are pruned."""
    return sha256(dataset_id.encode()).hexdigest()[:32]
