"""A queue kept in memory by one API process. The database stays the truth: every use first catches up."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from sqlalchemy import Connection

from stopwise.core.board import Board
from stopwise.errors import InvalidInput, StopwiseError
from stopwise.store import agenda, log
from stopwise.store.agenda import JobKind
from stopwise.store.prepared import Manifest
from stopwise.store.site import Site

Result = TypeVar("Result")
_Order = tuple[Callable[[Board], Any], Future[Any]]


class Desk:
    def __init__(self, site: Site, queue_id: str, name: str) -> None:
        self.site = site
        self.id = queue_id
        self.name = name
        with site.database.read() as connection:
            self._open_items(connection)
        self.position = log.Position(0, 0)
        self._board: Board | None = None
        self._lock = threading.Lock()
        self._orders: deque[_Order] = deque()

    def find(self, item_id: str) -> int:
        """The position that stands for the item and for all identical to it."""
        position = self.items.find(item_id)
        if position is None:
            position = self.read(lambda _: self.items.find(item_id))  # It may have been added since.
        if position is None:
            raise InvalidInput("unknown_item", f"The queue's data set has no item {item_id!r}.")
        return int(self.items.twins[position])

    def has_results_after(self, published: int) -> bool:
        with self.site.database.read() as connection:
            return log.position(connection, self.id).published > published

    def read(self, view: Callable[[Board], Result], latest: log.Position | None = None) -> Result:
        with self._lock:
            if latest != self.position or not self._board:
                with self.site.database.read() as connection:
                    self._catch_up(connection, log.position(connection, self.id))
            assert self._board
            return view(self._board)

    def write(self, command: Callable[[Board], Result]) -> Result:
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
            if not self._board:
                # A long log is read before the lock is taken, so that it holds up nobody else.
                with self.site.database.read() as connection:
                    self._catch_up(connection, log.position(connection, self.id))
            with self.site.database.write() as connection:
                board = self._catch_up(connection, log.advance(connection, self.id))
                before = (board.ledger.changes, board.ledger.edition)
                for command, _ in orders:
                    outcomes.append(_attempt(command, board))
                due = self._save(connection, board, before)
        except Exception as error:
            if outcomes or (self._board and self._board.unsaved):
                self._board = None  # It may hold events that were never stored.
            outcomes, due = [error] * len(orders), ()
        for kind in due:
            self.site.wake(kind)
        for (_, future), outcome in zip(orders, outcomes, strict=True):
            (future.set_exception if isinstance(outcome, Exception) else future.set_result)(outcome)

    def _save(self, connection: Connection, board: Board, before: tuple[int, int]) -> tuple[JobKind, ...]:
        if board.unsaved:
            self.position = log.append(connection, self.id, board.unsaved)
        due: tuple[JobKind, ...] = ("retrain",) if board.needs_plan else ()
        if before != (board.ledger.changes, board.ledger.edition):
            due = ("retrain", "assess")
        if due:
            agenda.request(connection, due, self.id)
        board.unsaved, board.needs_plan = [], False
        return due

    def _catch_up(self, connection: Connection, latest: log.Position) -> Board:
        if not self._board:
            self._board, self.position = Board(log.empty_ledger(connection, self.id)), log.Position(0, 0)
        if latest.published > self.position.published:
            log.read_results(connection, self.id, self.position.published, self._board)
        if latest.head > self._board.ledger.head:
            log.catch_up(connection, self.id, self._board.ledger)
        if (growth := self._board.ledger.growth) and growth.items > len(self.items):
            self._open_items(connection)
        self.position = latest
        return self._board

    def _open_items(self, connection: Connection) -> None:
        self.manifest = Manifest.of_queue(connection, self.id)
        self.items = self.manifest.open_items(self.site.blobs)


def _attempt(command: Callable[[Board], Result], board: Board) -> Result | StopwiseError:
    try:
        return command(board)
    except StopwiseError as refusal:
        return refusal
