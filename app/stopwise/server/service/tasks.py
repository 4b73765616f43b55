"""Questions that need a model, which a request hands to a worker and waits for."""

import hashlib
import time
from typing import IO, Any
from uuid import uuid4

import msgspec

from stopwise import errors
from stopwise.server.service.session import QueueSession
from stopwise.server.store import job_queue, tasks
from stopwise.server.store.blobs import digest_of
from stopwise.server.store.context import AppContext
from stopwise.server.store.tasks import Task


def submit(session: QueueSession, task: Task, file: IO[bytes] | None = None) -> str:
    """The id of a task whose answer covers every label so far."""
    app, task_id = session.app, uuid4().hex
    upload = app.blobs.put_file(task_id, file) if file else None
    version = session.read(lambda dispatcher: dispatcher.state.versions.last(*task.inputs))
    question = msgspec.json.encode([session.id, version, task, upload and digest_of(upload)])
    if upload:
        task = msgspec.structs.replace(task, upload=upload)
    with app.database.write() as connection:
        stored = tasks.add(connection, task_id, session.id, task, hashlib.sha256(question).hexdigest())
    if stored == task_id:
        app.wake("task")
    else:
        app.blobs.delete(task_id)
    return stored


def result(app: AppContext, task_id: str, *, needs_worker: bool) -> dict[str, Any] | None:
    """None until the task has published something; its error is raised."""
    with app.database.read() as connection:
        outcome = tasks.result(connection, task_id)
        is_running = outcome is None or "partial" in outcome
        if is_running and needs_worker and not job_queue.has_live_worker(connection, ["task"]):
            raise errors.Unavailable("no_worker", "This needs a worker, and none is running. Start one.")
    return outcome


class Download:
    """Reads the parts that a task publishes, while it is still writing them."""

    def __init__(self, app: AppContext, task_id: str) -> None:
        self._app = app
        self._task_id = task_id
        self._started = time.monotonic()
        self._sent: list[str] = []

    def read(self) -> bytes | None:
        """The next part; None if it is not there yet, and no bytes at the end."""
        # A worker that is just starting has a moment to show itself.
        outcome = result(self._app, self._task_id, needs_worker=time.monotonic() > self._started + 5)
        if outcome is None:
            return None
        keys, count = outcome["parts"], len(self._sent)
        if len(keys) <= count and outcome.get("partial"):
            return None
        # Keys are hashes, so this shows whether a task that was run again still gives the same file.
        if keys[:count] != self._sent:
            raise errors.Unavailable("download_changed", "A worker restarted and labels changed. Ask again.")
        if len(keys) == count:
            return b""
        self._sent.append(keys[count])
        return self._app.blobs.path(keys[count]).read_bytes()
