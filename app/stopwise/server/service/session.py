"""A queue kept in memory by one API process. The database stays the truth: every use first catches up."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from stopwise.errors import InvalidInput, StopwiseError
from stopwise.queues import versions
from stopwise.queues.dispatch import Dispatcher
from stopwise.server.store import job_queue, log
from stopwise.server.store.context import AppContext
from stopwise.server.store.database import Connection
from stopwise.server.store.job_queue import JobKind
from stopwise.server.store.manifest import Manifest
from stopwise.server.store.replica import Replica

Result = TypeVar("Result")
_Command = tuple[Callable[[Dispatcher], Any], Future[Any]]


class QueueSession:
    def __init__(self, app: AppContext, queue_id: str, name: str) -> None:
        self.app = app
        self.id = queue_id
        self.name = name
        with app.database.read() as connection:
            self._open_items(Manifest.of_queue(connection, queue_id))
        self.position = log.Position(0, 0)
        self._dispatcher: Dispatcher | None = None
        self._lock = threading.Lock()
        self._commands: deque[_Command] = deque()

    def find(self, item_id: str) -> int:
        """The item's row."""
        position = self.items.find(item_id)
        if position is None:
            position = self.read(lambda _: self.items.find(item_id))  # It may have been added since.
        if position is None:
            raise InvalidInput("unknown_item", f"The queue's data set has no item {item_id!r}.")
        return position

    def has_results_after(self, published: int) -> bool:
        with self.app.database.read() as connection:
            return log.position(connection, self.id).published > published

    def read(self, view: Callable[[Dispatcher], Result], latest: log.Position | None = None) -> Result:
        with self._lock:
            if latest != self.position or not self._dispatcher:
                with self.app.database.read() as connection:
                    self._catch_up(connection, log.position(connection, self.id))
            assert self._dispatcher
            return view(self._dispatcher)

    def write(self, command: Callable[[Dispatcher], Result]) -> Result:
        """Run a command, and return once what it recorded is on disk.

        Commands that arrive during a commit share the next one, run by whichever thread gets there first.
        """
        outcome: Future[Result] = Future()
        self._commands.append((command, outcome))
        with self._lock:
            if not outcome.done():
                self._commit([self._commands.popleft() for _ in range(len(self._commands))])
        return outcome.result()

    def _commit(self, commands: list[_Command]) -> None:
        outcomes: list[Any] = []
        try:
            if not self._dispatcher:
                # A long log is read before the lock is taken, so that it holds up nobody else.
                with self.app.database.read() as connection:
                    self._catch_up(connection, log.position(connection, self.id))
            with self.app.database.write() as connection:
                dispatcher = self._catch_up(connection, log.advance(connection, self.id))
                before = dispatcher.state.head
                for command, _ in commands:
                    outcomes.append(_attempt(command, dispatcher))
                due = self._save(connection, dispatcher, before)
        except Exception as error:
            if outcomes or (self._dispatcher and self._dispatcher.unsaved):
                self._dispatcher = None  # It may hold events that were never stored.
            outcomes, due = [error] * len(commands), ()
        for kind in due:
            self.app.wake(kind)
        for (_, future), outcome in zip(commands, outcomes, strict=True):
            (future.set_exception if isinstance(outcome, Exception) else future.set_result)(outcome)

    def _save(self, connection: Connection, dispatcher: Dispatcher, before: int) -> tuple[JobKind, ...]:
        if dispatcher.unsaved:
            self.position = log.append(connection, self.id, dispatcher.unsaved)
        due: tuple[JobKind, ...] = ("retrain",) if dispatcher.needs_plan else ()
        if dispatcher.state.versions.outdated(before, versions.PLAN):
            due = job_queue.QUEUE_JOBS
        if due:
            job_queue.request(connection, due, self.id)
        dispatcher.unsaved, dispatcher.needs_plan = [], False
        return due

    def _catch_up(self, connection: Connection, latest: log.Position) -> Dispatcher:
        if not self._dispatcher:
            self._replica = Replica(connection, self.app.blobs, self.id)
            self._dispatcher, self.position = Dispatcher(self._replica.state), log.Position(0, 0)
        # Results first, so that none has seen more of the log than the state has.
        if latest.published > self.position.published:
            log.read_results(connection, self.id, self.position.published, self._dispatcher)
        seen = (result.seen for result in (self._dispatcher.plan, self._dispatcher.assessment) if result)
        if max(latest.head, *seen, 0) > self._replica.state.head:
            self._replica.catch_up(connection)
        if self._replica.state.known.size > len(self.items):
            self._open_items(self._replica.manifest)
        self.position = latest
        return self._dispatcher

    def _open_items(self, manifest: Manifest) -> None:
        self.manifest, self.items = manifest, manifest.open_items(self.app.blobs)


def _attempt(command: Callable[[Dispatcher], Result], dispatcher: Dispatcher) -> Result | StopwiseError:
    try:
        return command(dispatcher)
    except StopwiseError as refusal:
        return refusal
