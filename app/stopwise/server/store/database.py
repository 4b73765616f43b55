"""Connections and transactions. Everything in which SQLite and PostgreSQL differ is here."""

import fcntl
import os
import select
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

from sqlalchemy import Connection, Engine, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite

from stopwise.server.store.private import close_to_others

__all__ = ["FAILURES", "Connection", "Database", "Refused", "cause", "holds_any_text", "insert"]

FAILURES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, exc.InternalError)
"""What is raised when the database is down, full, read-only or too busy. Trying again may work."""

Refused = exc.IntegrityError
"""A write broke a constraint."""

_POOL_SIZE = 8
# A server that has vanished from the network is noticed within seconds, not a quarter of an hour.
_TIMEOUTS = {"connect_timeout": "5", "tcp_user_timeout": "15000", "keepalives_idle": "10"}
# A process that freezes inside a transaction must not hold a queue's lock for ever.
_SESSION = """
    SET idle_in_transaction_session_timeout = '30s';
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
# It locks no row, and may wait for a download.
_SNAPSHOT = (
    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
    "SET LOCAL idle_in_transaction_session_timeout = 0",
)


class Database:
    """On both, a statement sees what was committed before it began, and a commit waits for the disk."""

    def __init__(self, url: str, *, holds_labels: bool = True) -> None:
        """A worker writes only what can be computed again, so on SQLite it need not wait for the disk."""
        self.is_embedded = url.startswith("sqlite")
        self.engine = _sqlite(url, holds_labels) if self.is_embedded else _postgresql(url)
        # A transaction round a read costs two more round trips, and its rollback the prepared statements.
        self._reader = self.engine if self.is_embedded else _postgresql(url, isolation_level="AUTOCOMMIT")
        self.schema_lock = "BEGIN IMMEDIATE" if self.is_embedded else "SELECT pg_advisory_xact_lock(7807)"
        self._writer: AbstractContextManager[Any] = (
            _Turn(f"{self.engine.url.database}-turn") if self.is_embedded else nullcontext()
        )

    def read(self) -> Connection:
        return self._reader.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._writer, self.engine.connect() as connection, connection.begin():
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Reads that all see one moment, and hold up no writer."""
        with self.engine.connect() as connection:
            for statement in ["BEGIN"] if self.is_embedded else _SNAPSHOT:
                connection.exec_driver_sql(statement)
            yield connection

    def close(self) -> None:
        self.engine.dispose()
        self._reader.dispose()


class _Turn:
    """SQLite makes a second writer sleep and retry. Locks hand over at once."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._lock = threading.Lock()

    @cached_property
    def _file(self) -> IO[bytes]:
        return open(self._path, "ab", opener=partial(os.open, mode=0o600))

    def __enter__(self) -> None:
        file = self._file
        self._lock.acquire()
        fcntl.flock(file, fcntl.LOCK_EX)

    def __exit__(self, *_: object) -> None:
        fcntl.flock(self._file, fcntl.LOCK_UN)
        self._lock.release()


def insert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that can say what to do on a conflict."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def holds_any_text(connection: Connection) -> bool:
    """SQL_ASCII stores bytes as they come."""
    if connection.dialect.name == "sqlite":
        return True
    return connection.exec_driver_sql("SHOW server_encoding").scalar() in ("UTF8", "SQL_ASCII")


def cause(failure: Exception) -> str:
    """The driver's own first line, which quotes neither SQL nor a password."""
    return " ".join(str(getattr(failure, "orig", failure)).partition("\n")[0].split())


def _sqlite(url: str, synced: bool) -> Engine:
    # Python's own SQLite can be old enough to corrupt a write-ahead log that several processes share.
    from pysqlite3 import dbapi2

    arguments = {"timeout": 30, "isolation_level": "IMMEDIATE", "check_same_thread": False}
    engine = create_engine(
        url, module=dbapi2, connect_args=arguments, pool_size=32, max_overflow=-1, hide_parameters=True
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # Before the first write. SQLite gives the files that it adds later the mode of the first.
        for ending in ("", "-wal", "-shm", "-turn"):
            close_to_others(Path(f"{engine.url.database}{ending}"))
        connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA fullfsync = ON;"
            f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'};"
        )

    return engine


def _postgresql(url: str, **options: Any) -> Engine:
    given = make_url(url).set(drivername="postgresql+psycopg")
    engine = create_engine(
        given.set(
            query={**_TIMEOUTS, "application_name": "stopwise", **given.query, "client_encoding": "utf8"}
        ),
        pool_size=_POOL_SIZE,
        max_overflow=0,
        pool_use_lifo=True,
        hide_parameters=True,
        **options,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute(_SESSION)
        connection.commit()

    @event.listens_for(engine, "checkout")
    def drop_if_closed(connection: Any, *_: object) -> None:
        # An idle connection has something to read only if the server has closed it. This costs no round trip.
        socket = select.poll()
        socket.register(connection.fileno(), select.POLLIN)
        if socket.poll(0):
            raise exc.InvalidatePoolError

    return engine
