"""Tells those who wait for an upload how far it is."""

import time
from collections.abc import Callable

from stopwise.contract.datasets import Dataset, Progress, Stage
from stopwise.server.store import datasets, shards
from stopwise.server.store.context import AppContext

_SECONDS = 0.5


def reporter(app: AppContext, subject: str, stage: Stage) -> Callable[[float], None]:
    """`subject` is that of a `prepare` job. A shard's says nothing, as the upload's own job does."""
    started = reported = time.monotonic()

    def report(done: float) -> None:
        nonlocal reported
        is_last = done == 1 and stage == "downloading"
        if is_last or (done > 0 and time.monotonic() > reported + _SECONDS):
            reported = time.monotonic()
            left = round((reported - started) * (1 - done) / done, 1)
            sofar = Progress(stage=stage, done=done, seconds_left=left)
            with app.database.write() as connection:
                if not shards.get(connection, subject):
                    name = datasets.get(connection, subject).name
                    datasets.report(
                        connection, subject, Dataset(name=name, state="preparing", progress=sofar)
                    )

    return report
