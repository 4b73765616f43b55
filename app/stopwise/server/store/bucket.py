"""Blobs in an S3-compatible bucket, for processes that share no disk."""

import os
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import IO

from obstore.exceptions import BaseError
from obstore.store import S3Store

from stopwise.server.store.blobs import KEY, Blobs, BlobsUnreachable, owner_of

_MOST_CALLS = 16
"""At once. An API process has more threads than this, so a stalled bucket leaves some for labelling."""
_PATIENCE_SECONDS = 2


class Bucket(Blobs):
    """The folder holds copies, which arrays are mapped from and which may be deleted at any time."""

    def __init__(self, url: str, folder: Path) -> None:
        super().__init__(folder)
        endpoint = os.environ.get("AWS_ENDPOINT_URL", "")
        self._turns, self._moved_at = threading.Semaphore(_MOST_CALLS), time.monotonic()
        with self._reaching():
            self._store = S3Store.from_url(
                url,
                client_options={
                    "allow_http": endpoint.startswith("http:"),
                    # The default limit of 30 s covers a whole download, however large. Limit silence instead.
                    "timeout": timedelta(minutes=15),
                    "read_timeout": timedelta(seconds=30),
                },
                retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
            )

    def check(self) -> None:
        with self._reaching():
            self._store.list_with_delimiter("check")

    def put(self, owner: str, write: Callable[[IO[bytes]], object], digest: str | None = None) -> str:
        key = super().put(owner, write, digest)
        with self._reaching():
            self._store.put(key, self._folder / key, max_concurrency=4)
        return key

    def path(self, key: str) -> Path:
        path = super().path(key)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                draft = Path(scratch, "blob")
                with draft.open("wb") as file, self._reaching():
                    file.writelines(self._store.get(key).stream())
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path)
        return path

    def delete(self, owner: str) -> None:
        super().delete(owner)
        with self._reaching():
            # One by one, since not every store has S3's bulk delete.
            for blob in self._store.list(owner).collect():
                self._store.delete(blob["path"])

    def listing(self) -> dict[str, float]:
        with self._reaching():
            blobs = self._store.list().collect()
        return {
            blob["path"]: blob["last_modified"].timestamp() for blob in blobs if KEY.fullmatch(blob["path"])
        }

    def prune(self, needed: set[str], *, written_before: float) -> None:
        super().prune(needed, written_before=written_before)
        # Copies of what another machine has deleted.
        for key, written in super().listing().items():
            if owner_of(key) not in needed and written < written_before:
                shutil.rmtree(self._folder / owner_of(key), ignore_errors=True)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        """A call waits for its turn only while the line moves."""
        while not self._turns.acquire(timeout=max(self._patience(), 0)):
            if self._patience() <= 0:
                raise BlobsUnreachable("The bucket of STOPWISE_BLOB_URL is not keeping up.")
        self._moved_at = time.monotonic()
        try:
            yield
        except BaseError as error:
            cause = str(error).partition("\n")[0].partition(": <?xml")[0]
            raise BlobsUnreachable(f"The bucket of STOPWISE_BLOB_URL failed: {cause}") from None
        finally:
            self._turns.release()

    def _patience(self) -> float:
        return self._moved_at + _PATIENCE_SECONDS - time.monotonic()
