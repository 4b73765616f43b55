"""Connections and transactions. Everything in which SQLite and PostgreSQL differ is here."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from sqlalchemy import Connection, Engine, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite


class Database:
    """On both, a statement sees what was committed before it began, and a commit waits for the disk."""

    def __init__(self, url: str, *, holds_labels: bool = True) -> None:
        """A worker writes only what can be computed again, so on SQLite it need not wait for the disk."""
        self.is_embedded = make_url(url).get_backend_name() == "sqlite"
        self.engine = _sqlite(url, holds_labels) if self.is_embedded else _postgresql(url)
        self.schema_lock = "BEGIN IMMEDIATE" if self.is_embedded else "SELECT pg_advisory_xact_lock(7807)"
        # SQLite makes a second writer sleep and retry; within a process, a lock hands over at once.
        self._writer: AbstractContextManager[Any] = threading.Lock() if self.is_embedded else nullcontext()

    def read(self) -> Connection:
        return self.engine.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._writer, self.engine.connect() as connection, connection.begin():
            yield connection


def insert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that can say what to do on a conflict."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _sqlite(url: str, synced: bool) -> Engine:
    # Python's own SQLite can be old enough to corrupt a write-ahead log that several processes share.
    from pysqlite3 import dbapi2

    arguments = {"timeout": 30, "isolation_level": "IMMEDIATE", "check_same_thread": False}
    engine = create_engine(url, module=dbapi2, connect_args=arguments, max_overflow=-1, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA fullfsync = ON;"
            f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'};"
        )

    return engine


def _postgresql(url: str) -> Engine:
    # A process that freezes inside a transaction must not hold a queue's lock for ever.
    options = "-c idle_in_transaction_session_timeout=60s -c synchronous_commit=on"
    return create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        connect_args={"connect_timeout": 5, "options": options},
        hide_parameters=True,
    )
