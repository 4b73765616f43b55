"""One installation's stores, as a process holds them."""

from collections.abc import Callable
from dataclasses import dataclass

from stopwise.settings import Settings
from stopwise.store.agenda import JobKind
from stopwise.store.blobs import Blobs
from stopwise.store.database import Database

Wake = Callable[[JobKind], None]
"""Tells workers, after a commit, that work is due. It never blocks or fails: a sweep makes up for a miss."""


@dataclass(frozen=True)
class Site:
    settings: Settings
    database: Database
    blobs: Blobs
    wake: Wake

    @classmethod
    def open(cls, settings: Settings, wake: Wake, *, holds_labels: bool = True) -> "Site":
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        database = Database(settings.database, holds_labels=holds_labels)
        return cls(settings, database, Blobs(settings.data_dir / "blobs"), wake)
