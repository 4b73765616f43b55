"""Questions that need a model, which a request hands to a worker and waits for."""

import hashlib
import time
from typing import IO, Any
from uuid import uuid4

import msgspec
from sqlalchemy import delete, select

from stopwise import errors
from stopwise.server.service.session import QueueSession
from stopwise.server.store import job_queue, log
from stopwise.server.store.blobs import digest_of
from stopwise.server.store.context import AppContext
from stopwise.server.store.database import insert
from stopwise.server.store.tables import tasks


def submit(session: QueueSession, kind: str, arguments: dict[str, Any], file: IO[bytes] | None = None) -> str:
    """The id of a task whose answer covers every label so far. `kind` names a module of `jobs.tasks`."""
    app, task_id = session.app, uuid4().hex
    upload = app.blobs.put_file(task_id, file) if file else None
    state = session.read(lambda dispatcher: (dispatcher.state.edition, dispatcher.state.changes))
    question = msgspec.json.encode(
        [session.id, len(session.items), state, kind, arguments, upload and digest_of(upload)]
    )
    row = {
        "id": task_id,
        "queue_id": session.id,
        "question": hashlib.sha256(question).hexdigest(),
        "kind": kind,
        "arguments": arguments | ({"upload": upload} if upload else {}),
        "asked_at": time.time(),
    }
    with app.database.write() as connection:
        log.advance(connection, session.id)
        connection.execute(
            delete(tasks).where(tasks.c.question == row["question"], tasks.c.error.is_not(None))
        )
        statement = insert(connection, tasks).values(row)
        statement = statement.on_conflict_do_update(
            index_elements=["question"], set_={"asked_at": time.time()}
        )
        stored: str = connection.execute(statement.returning(tasks.c.id)).scalar_one()
        if stored == task_id:
            job_queue.add(connection, "task", task_id)
    if stored == task_id:
        app.wake("task")
    else:
        app.blobs.delete(task_id)
    return stored


def result(app: AppContext, task_id: str, *, needs_worker: bool) -> dict[str, Any] | None:
    """None until the task has published something; its error is raised."""
    with app.database.read() as connection:
        row = connection.execute(select(tasks.c.result, tasks.c.error).where(tasks.c.id == task_id)).first()
        if row is None:
            raise log.QueueGone
        if row.error:
            raise errors.StopwiseError.from_json(row.error)
        is_running = row.result is None or "partial" in row.result
        if is_running and needs_worker and not job_queue.has_live_worker(connection, ["task"]):
            raise errors.Unavailable("no_worker", "This needs a worker, and none is running. Start one.")
    outcome: dict[str, Any] | None = row.result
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
