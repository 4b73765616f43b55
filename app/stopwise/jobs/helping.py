"""Spreads the featurising of one upload over the workers that prepare.

The job's own worker goes through all chunks in order. Each helper starts further on, so most are ready
when it gets there. A helper that is slow, busy or dead therefore costs nothing but its help.
"""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from sqlalchemy import delete, select

from stopwise.contract.datasets import ReadOptions
from stopwise.features.prepare import prepare
from stopwise.features.prepared import Context, Share, ShareDone
from stopwise.store import agenda
from stopwise.store.agenda import Claim
from stopwise.store.site import Site
from stopwise.store.tables import datasets, jobs

_MARK = " share "


class Crew:
    """The helpers of one data set, as a context manager that dismisses them."""

    def __init__(self, site: Site, dataset_id: str) -> None:
        self._site = site
        self._dataset_id = dataset_id
        self._shares = 0

    def __enter__(self) -> "Crew":
        return self

    def __exit__(self, *_: object) -> None:
        if self._shares > 1:
            self._dismiss()
            self._site.blobs.delete(_owner(self._dataset_id))

    def call(self) -> None:
        if self._shares:
            return
        self._dismiss()  # Those of an attempt that crashed.
        with self._site.database.write() as connection:
            self._shares = max(
                sum("prepare" in kinds for kinds in agenda.live_workers(connection).values()), 1
            )
            for number in range(1, self._shares):
                agenda.add(connection, "prepare", f"{self._dataset_id}{_MARK}{number}/{self._shares}")
        self._site.wake("prepare")

    def result(self, key: str) -> Path | None:
        with suppress(FileNotFoundError):
            if (
                self._shares > 1
                and (path := self._site.blobs.path(f"{_owner(self._dataset_id)}/{key}")).exists()
            ):
                return path
        return None

    def _dismiss(self) -> None:
        with self._site.database.write() as connection:
            connection.execute(delete(jobs).where(jobs.c.subject.startswith(self._dataset_id + _MARK)))


def is_share(claim: Claim) -> bool:
    return _MARK in claim.subject


def compute_share(site: Site, claim: Claim) -> None:
    dataset_id, _, fraction = claim.subject.partition(_MARK)
    number, shares = map(int, fraction.split("/"))
    unfinished = select(datasets).where(datasets.c.id == dataset_id, datasets.c.manifest.is_(None))

    def hand_in(key: str, path: Path) -> None:
        site.blobs.put(_owner(dataset_id), lambda file: file.write(path.read_bytes()), key)
        with site.database.read() as connection:
            # Another upload should not wait for a worker that is only helping.
            if (
                agenda.is_waiting(connection, "prepare", but=dataset_id)
                or not connection.execute(unfinished).first()
            ):
                raise ShareDone

    with site.database.read() as connection:
        row = connection.execute(unfinished).first()
    if row:
        share = Share(number / shares, (number + 1) / shares, hand_in)
        context = Context(cache=site.settings.data_dir / "cache", share=share)
        with suppress(ShareDone):
            prepare(site.blobs.path(row.upload), row.filename, ReadOptions(**row.options), context)
    with site.database.write() as connection:
        agenda.finish(connection, claim)


def _owner(dataset_id: str) -> str:
    """Of the chunks handed in. No table names it, so backups leave it out and leftovers are pruned."""
    return sha256(dataset_id.encode()).hexdigest()[:32]
