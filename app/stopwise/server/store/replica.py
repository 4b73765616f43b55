"""A queue's state as one process has folded it, with the version of the data set that goes with it."""

from stopwise.queues.events import Event, Grown
from stopwise.queues.state import QueueState
from stopwise.server.store import log
from stopwise.server.store.blobs import Blobs
from stopwise.server.store.database import Connection
from stopwise.server.store.manifest import Manifest


class Replica:
    def __init__(self, connection: Connection, blobs: Blobs, queue_id: str, until: int | None = None) -> None:
        """With `until`, the queue as it was after so many events."""
        self.id = queue_id
        self._blobs = blobs
        # In this order, so that the log has every addition that the manifest has.
        self.manifest = Manifest.of_queue(connection, queue_id)
        events = log.read(connection, queue_id, 0)
        size = next((event.before for event in events if isinstance(event, Grown)), None)
        self.state = QueueState(
            log.first_settings(connection, queue_id), self.manifest.open_rows(blobs), size
        )
        self._fold(connection, events[:until])

    def catch_up(self, connection: Connection) -> None:
        self._fold(connection, log.read(connection, self.id, self.state.head))

    def _fold(self, connection: Connection, events: list[Event]) -> None:
        known = self.state.known
        for event in events:
            if isinstance(event, Grown) and event.items > len(known.rows.duplicates):
                self.manifest = Manifest.of_queue(connection, self.id)
                known.rows = self.manifest.open_rows(self._blobs)
            self.state.apply(event)
