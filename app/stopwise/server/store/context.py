"""One installation's stores, as a process holds them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from stopwise.errors import Unavailable
from stopwise.server.settings import Settings
from stopwise.server.store.blobs import Blobs
from stopwise.server.store.database import Database, cause
from stopwise.server.store.job_queue import QUEUE_JOBS, JobKind
from stopwise.server.store.private import private_folder

Wake = Callable[[JobKind], None]
"""Tells workers, after a commit, that work is due. It never blocks or fails: a sweep makes up for a miss."""


@dataclass(frozen=True)
class AppContext:
    settings: Settings
    database: Database
    blobs: Blobs
    wake: Wake

    @property
    def cache(self) -> Path:
        return self.settings.data_dir / "cache"

    def wake_queue_jobs(self) -> None:
        for kind in QUEUE_JOBS:
            self.wake(kind)

    @classmethod
    def open(
        cls, settings: Settings, wake: Wake = lambda _: None, *, holds_labels: bool = True
    ) -> "AppContext":
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The folder itself may hold other things, so its mode is left as its owner has set it.
        for name in ("blobs", "cache", "workers"):
            private_folder(settings.data_dir / name)
        return cls(settings, Database(settings.database, holds_labels=holds_labels), _blobs(settings), wake)


@contextmanager
def plain_failures() -> Iterator[None]:
    """For commands: a store that cannot be used is one line, not a traceback."""
    try:
        yield
    except DBAPIError as error:
        raise Unavailable("database_unavailable", f"Cannot use the database: {cause(error)}") from None
    except OSError as error:
        place = f"Cannot use {error.filename}: " if error.filename else ""
        raise Unavailable("files_unavailable", f"{place}{error.strerror or error}.") from None


def _blobs(settings: Settings) -> Blobs:
    if not settings.blob_url:
        return Blobs(settings.data_dir / "blobs")
    from stopwise.server.store.bucket import Bucket

    bucket = Bucket(settings.blob_url.get_secret_value(), settings.data_dir / "cache" / "blobs")
    bucket.check()
    return bucket
