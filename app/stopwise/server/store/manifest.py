"""A ready data set's arrays, as blobs named by a manifest."""

from typing import Any

import msgspec
import numpy as np
from sqlalchemy import Connection, select

from stopwise.contract.datasets import Kind
from stopwise.contract.spec import QueueSettings
from stopwise.core.pool import Arrays, Features, Indices, Pool
from stopwise.errors import Conflict
from stopwise.intake.items import Items
from stopwise.queues.known import Rows
from stopwise.queues.suggestions import Suggestions
from stopwise.server.store.blobs import Blobs
from stopwise.server.store.log import QueueGone
from stopwise.server.store.tables import datasets, queues

FORMAT = 2


class Manifest(msgspec.Struct):
    """A stored format. Each `dict[str, str]` gives blob keys by array name."""

    kind: Kind
    text_column: str | None
    items: dict[str, str]
    pool: dict[str, str]
    extras: dict[str, str]
    known_names: list[str]
    distinct: int
    recipe: dict[str, Any]
    encoder: dict[str, str]
    format: int = FORMAT
    machine: str | None = None
    """The name of the column of suggestions, whose arrays are in `pool`."""
    suggested_names: list[str] = []

    @classmethod
    def read(cls, stored: Any) -> "Manifest":
        if stored.get("format") != FORMAT:
            raise Conflict(
                "other_format", "Another version of Stopwise wrote this data set. Upgrade all parts."
            )
        return msgspec.convert(stored, cls)

    @classmethod
    def of_queue(cls, connection: Connection, queue_id: str) -> "Manifest":
        """A known label that is none for this queue has a blank name."""
        query = select(datasets.c.manifest, queues.c.spec).join(queues).where(queues.c.id == queue_id)
        stored = connection.execute(query).first()
        if stored is None:
            raise QueueGone
        manifest, settings = cls.read(stored.manifest), QueueSettings.stored(stored.spec)
        manifest.known_names = [name if settings.takes_label(name) else "" for name in manifest.known_names]
        return manifest

    def open_items(self, blobs: Blobs) -> Items:
        return Items.restore(blobs.arrays(self.items))

    def open_rows(self, blobs: Blobs) -> Rows:
        arrays = blobs.arrays({name: self.pool[name] for name in self.pool if name != "matrix"})
        return Rows(arrays["duplicates"], self._known(arrays), self.known_names, self._suggestions(arrays))

    def open_pool(self, blobs: Blobs) -> Pool:
        arrays = blobs.arrays(self.pool)
        features = Features(arrays["matrix"], blobs.arrays(self.extras))
        return Pool(
            features, arrays["duplicates"], self._known(arrays), self.known_names, self._suggestions(arrays)
        )

    def _suggestions(self, arrays: Arrays) -> Suggestions | None:
        if self.machine is None:
            return None
        return Suggestions(self.machine, self.suggested_names, arrays["suggested"], arrays["confidence"])

    def _known(self, arrays: Arrays) -> Indices:
        known = arrays["known"]
        return np.where(known == self.known_names.index(""), -1, known) if "" in self.known_names else known
