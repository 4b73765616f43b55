"""A task's output as a growing list of blobs, which the API sends on while the rest is being written."""

import io
from collections.abc import Callable
from typing import IO, Any, cast

from stopwise.server.store import tasks
from stopwise.server.store.context import AppContext

_FIRST_BYTES = 2**14
_MOST_BYTES = 2**21


def publish(app: AppContext, task_id: str, write: Callable[[IO[bytes]], object]) -> dict[str, Any]:
    """The task's result, for `service.tasks.Download`."""
    parts = _Parts(app, task_id)
    write(cast(IO[bytes], parts))
    parts.store(len(parts.pending))
    return {"parts": parts.keys}


class _Parts(io.RawIOBase):
    """Cuts at fixed sizes, so that a task that is run again gives the same parts."""

    def __init__(self, app: AppContext, task_id: str) -> None:
        self._app = app
        self._task_id = task_id
        self.pending = bytearray()
        self.keys: list[str] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.pending += data
        while len(self.pending) >= (size := min(_FIRST_BYTES * 4 ** len(self.keys), _MOST_BYTES)):
            self.store(size)
            self._announce()
        return len(data)

    def store(self, size: int) -> None:
        self.keys.append(self._app.blobs.put(self._task_id, lambda file: file.write(self.pending[:size])))
        del self.pending[:size]

    def _announce(self) -> None:
        with self._app.database.write() as connection:
            tasks.publish_part(connection, self._task_id, {"parts": self.keys})
