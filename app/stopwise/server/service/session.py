"""A queue kept in memory by one API process. The database stays the truth: every use first catches up."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from stopwise.errors import InvalidInput, StopwiseError
from stopwise.queues.dispatch import Dispatcher
from stopwise.server.store import job_queue, log
from stopwise.server.store.context import AppContext
from stopwise.server.store.database import Connection
from stopwise.server.store.job_queue import JobKind
from stopwise.server.store.manifest import Manifest

Result = TypeVar("Result")
_Order = tuple[Callable[[Dispatcher], Any], Future[Any]]


class QueueSession:
    def __init__(self, app: AppContext, queue_id: str, name: str) -> None:
        self.app = app
        self.id = queue_id
        self.name = name
        with app.database.read() as connection:
            self._open_items(connection)
        self.position = log.Position(0, 0)
        self._dispatcher: Dispatcher | None = None
        self._lock = threading.Lock()
        self._orders: deque[_Order] = deque()

    def find(self, item_id: str) -> int:
        """The position that stands for the item and for all identical to it."""
        position = self.items.find(item_id)
        if position is None:
            position = self.read(lambda _: self.items.find(item_id))  # It may have been added since.
        if position is None:
            raise InvalidInput("unknown_item", f"The queue's data set has no item {item_id!r}.")
        return int(self.items.duplicates[position])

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
        self._orders.append((command, outcome))
        with self._lock:
            if not outcome.done():
                self._commit([self._orders.popleft() for _ in range(len(self._orders))])
        return outcome.result()

    def _commit(self, orders: list[_Order]) -> None:
        outcomes: list[Any] = []
        try:
            if not self._dispatcher:
                # A long log is read before the lock is taken, so that it holds up nobody else.
                with self.app.database.read() as connection:
                    self._catch_up(connection, log.position(connection, self.id))
            with self.app.database.write() as connection:
                dispatcher = self._catch_up(connection, log.advance(connection, self.id))
                before = (dispatcher.state.changes, dispatcher.state.edition)
                for command, _ in orders:
                    outcomes.append(_attempt(command, dispatcher))
                due = self._save(connection, dispatcher, before)
        except Exception as error:
            if outcomes or (self._dispatcher and self._dispatcher.unsaved):
                self._dispatcher = None  # It may hold events that were never stored.
            outcomes, due = [error] * len(orders), ()
        for kind in due:
            self.app.wake(kind)
        for (_, future), outcome in zip(orders, outcomes, strict=True):
            (future.set_exception if isinstance(outcome, Exception) else future.set_result)(outcome)

    def _save(
        self, connection: Connection, dispatcher: Dispatcher, before: tuple[int, int]
    ) -> tuple[JobKind, ...]:
        if dispatcher.unsaved:
            self.position = log.append(connection, self.id, dispatcher.unsaved)
        due: tuple[JobKind, ...] = ("retrain",) if dispatcher.needs_plan else ()
        if before != (dispatcher.state.changes, dispatcher.state.edition):
            due = ("retrain", "assess")
        if due:
            job_queue.request(connection, due, self.id)
        dispatcher.unsaved, dispatcher.needs_plan = [], False
        return due

    def _catch_up(self, connection: Connection, latest: log.Position) -> Dispatcher:
        if not self._dispatcher:
            self._dispatcher, self.position = (
                Dispatcher(log.empty_state(connection, self.id)),
                log.Position(0, 0),
            )
        if latest.published > self.position.published:
            log.read_results(connection, self.id, self.position.published, self._dispatcher)
        if latest.head > self._dispatcher.state.head:
            log.catch_up(connection, self.id, self._dispatcher.state)
        if (growth := self._dispatcher.state.growth) and growth.items > len(self.items):
            self._open_items(connection)
        self.position = latest
        return self._dispatcher

    def _open_items(self, connection: Connection) -> None:
        self.manifest = Manifest.of_queue(connection, self.id)
        self.items = self.manifest.open_items(self.app.blobs)


def _attempt(command: Callable[[Dispatcher], Result], dispatcher: Dispatcher) -> Result | StopwiseError:
    try:
        return command(dispatcher)
    except StopwiseError as refusal:
        return refusal
