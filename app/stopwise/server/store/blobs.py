"""Large, immutable things. A key is `OWNER/SHA-256`, and a blob goes when its data set or task does."""

import glob
import hashlib
import os
import re
import resource
import shutil
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from stopwise.core.pool import Arrays

KEY = re.compile(r"([0-9a-f]{32})/[0-9a-f]{64}")
_KEEP = b"This belongs to a data set."
_SMALL_BYTES = 16_384
"""Not worth a map and an open file, of which a process can have only so many."""


class BlobsUnreachable(OSError):
    """A remote store failed. Like a fault of the disk, it may pass."""


class Blobs:
    """In a folder, which every process must be able to reach."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def put(self, owner: str, write: Callable[[IO[bytes]], object], digest: str | None = None) -> str:
        """Store what `write` writes. It is whole and on disk before its key is known.

        A passing result can be named by the `digest` of its inputs instead, so that others can look for it.
        """
        home = self._folder / owner
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as scratch, Path(scratch, "blob").open("w+b") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
            file.seek(0)
            digest = digest or hashlib.file_digest(file, "sha256").hexdigest()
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
        return {name: _array(self.path(key)) for name, key in keys.items()}

    def delete(self, owner: str) -> None:
        shutil.rmtree(self._folder / owner, ignore_errors=True)

    def listing(self) -> dict[str, float]:
        """When each blob was written, by key."""
        times = {}
        for path in find(self._folder, "*/*"):
            with suppress(FileNotFoundError):
                if KEY.fullmatch(key := f"{path.parent.name}/{path.name}"):
                    times[key] = path.stat().st_mtime
        return times

    def keep(self, owner: str) -> None:
        """Exempt from `prune`, so that a start with the wrong database cannot destroy a data set."""
        self.put(owner, lambda file: file.write(_KEEP))

    def prune(self, needed: set[str], *, written_before: float) -> None:
        """Delete what crashes and deleted queues have left behind."""
        mark, listing = hashlib.sha256(_KEEP).hexdigest(), self.listing()
        spared = {
            owner_of(key) for key, at in listing.items() if at >= written_before or digest_of(key) == mark
        }
        for owner in set(map(owner_of, listing)) - needed - spared:
            self.delete(owner)
        for draft in find(self._folder, "*/tmp*/blob"):
            with suppress(FileNotFoundError):
                if draft.stat().st_mtime < written_before:
                    shutil.rmtree(draft.parent)
        for home in find(self._folder, "*"):
            with suppress(OSError):  # Only an empty one can go.
                if home.stat().st_mtime < written_before:
                    home.rmdir()


def allow_many_files() -> None:
    """Each mapped array holds a file open, and a hundred queues pass the usual limit of 1,024."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        wanted = 65_536 if most == resource.RLIM_INFINITY else most
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))


def find(folder: Path, pattern: str) -> list[Path]:
    """Unlike `Path.glob`, this does not fail on a folder that is deleted meanwhile."""
    found = glob.glob(pattern, root_dir=folder, recursive=True, include_hidden=True)  # noqa: PTH207
    return [folder / name for name in found]


def owner_of(key: str) -> str:
    return key.partition("/")[0]


def digest_of(key: str) -> str:
    return key.rpartition("/")[2]


def _array(path: Path) -> NDArray[Any]:
    """A large one is mapped, so that processes share it and touch only what they read."""
    # Copy-on-write maps look writable to Numba, which then compiles each kernel only once.
    return np.asarray(np.load(path, mmap_mode="c" if path.stat().st_size > _SMALL_BYTES else None))


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
