"""Large, immutable things. A key is `OWNER/SHA-256`, and a blob goes when its data set or task does."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO

import numpy as np

from stopwise.core.pool import Arrays


class Blobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def put(self, owner: str, write: Callable[[IO[bytes]], object]) -> str:
        """Store what `write` writes. It is whole and on disk before its key is known."""
        home = self._folder / owner
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as scratch, Path(scratch, "blob").open("w+b") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            Path(file.name).replace(home / digest)
        for folder in (home, self._folder):
            _sync_folder(folder)
        return f"{owner}/{digest}"

    def put_file(self, owner: str, source: IO[bytes]) -> str:
        return self.put(owner, lambda file: shutil.copyfileobj(source, file, 2**20))

    def put_arrays(self, owner: str, arrays: Arrays) -> dict[str, str]:
        def put(name: str) -> str:
            return self.put(owner, lambda file: np.save(file, arrays[name], allow_pickle=False))

        return {name: put(name) for name in arrays}

    def path(self, key: str) -> Path:
        return self._folder / key

    def arrays(self, keys: Mapping[str, str]) -> Arrays:
        """Mapped, so that processes share them and touch only what they read."""
        # Copy-on-write maps look writable to Numba, which then compiles each kernel only once.
        return {name: np.asarray(np.load(self.path(key), mmap_mode="c")) for name, key in keys.items()}

    def delete(self, owner: str) -> None:
        shutil.rmtree(self._folder / owner, ignore_errors=True)

    def owners(self, *, changed_before: float) -> Iterator[str]:
        for home in self._folder.glob("*"):
            if home.stat().st_mtime < changed_before:
                yield home.name


def digest_of(key: str) -> str:
    return key.rpartition("/")[2]


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
