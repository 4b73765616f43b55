"""The replies that were paid for, on disk, so that no question is asked twice."""

import sqlite3
import threading
from pathlib import Path
from typing import NamedTuple

from stopwise.errors import Conflict, InvalidInput


class Reply(NamedTuple):
    label: str | None
    confidence: float | None
    input_tokens: int
    output_tokens: int


class Spend(NamedTuple):
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def plus(self, reply: Reply) -> "Spend":
        return Spend(
            self.requests + 1,
            self.input_tokens + reply.input_tokens,
            self.output_tokens + reply.output_tokens,
        )

    def figures(self, per_million: tuple[float, float] | None) -> dict[str, float | None]:
        money = (
            per_million and (self.input_tokens * per_million[0] + self.output_tokens * per_million[1]) / 1e6
        )
        return self._asdict() | {"money": money}

    def words(self, per_million: tuple[float, float] | None) -> str:
        if self.requests and not self.input_tokens:
            return f"{self.requests:,} requests, for which the endpoint reported no tokens"
        tokens = f"{self.requests:,} requests, {self.input_tokens:,} tokens in and {self.output_tokens:,} out"
        return f"{tokens}, costing {self.figures(per_million)['money']:.4f}" if per_million else tokens


class Journal:
    """It holds a digest of each question, and no item. One process at a time may open it."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
            self._database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; CREATE TABLE IF NOT EXISTS replies "
                "(question TEXT PRIMARY KEY, label TEXT, confidence, input_tokens, output_tokens); COMMIT"
            )
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                detail = f"Another connector is using {path}. End it, or raise its --concurrency."
                raise Conflict("already_running", detail) from None
            raise InvalidInput(
                "bad_path", f"Cannot keep replies in {path}: {error}. Set --journal."
            ) from None
        totals = "SELECT count(*), total(input_tokens), total(output_tokens) FROM replies"
        self.spent = Spend(*map(int, self._database.execute(totals).fetchone()))
        """Earlier runs included."""
        self.spent_now = Spend()

    def close(self) -> None:
        self._database.close()

    def get(self, question: str) -> Reply | None:
        with self._lock:
            row = self._database.execute("SELECT * FROM replies WHERE question = ?", [question]).fetchone()
        return Reply(*row[1:]) if row else None

    def add(self, question: str, reply: Reply) -> None:
        with self._lock:
            self._database.execute("INSERT INTO replies VALUES (?, ?, ?, ?, ?)", [question, *reply])
            self.spent, self.spent_now = self.spent.plus(reply), self.spent_now.plus(reply)
