"""Uses every core, and keeps what grows with the number of images out of memory."""

import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from stopwise.features.cores import cores

Given = TypeVar("Given")
Made = TypeVar("Made")

# Each thread may hold one full-size image.
_MOST_THREADS = 8


def in_threads(function: Callable[[Given], Made], inputs: Iterable[Given]) -> list[Made]:
    """Pillow, OpenCV, ONNX Runtime and the kernels all release the interpreter's lock."""
    with ThreadPoolExecutor(min(cores(), _MOST_THREADS)) as pool:
        return list(pool.map(function, inputs))


class Spool:
    """Named arrays that grow along their first axis, in files that vanish with their last reader."""

    def __init__(self, folder: Path | None) -> None:
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._files: dict[str, tuple[Any, np.dtype[Any], tuple[int, ...]]] = {}

    def __enter__(self) -> "Spool":
        return self

    def __exit__(self, *_: object) -> None:
        for file, _type, _shape in self._files.values():
            file.close()

    def append(self, name: str, rows: NDArray[Any]) -> None:
        if name not in self._files:
            self._files[name] = tempfile.TemporaryFile(dir=self._folder), rows.dtype, rows.shape[1:]  # noqa: SIM115
        self._files[name][0].write(rows.tobytes())

    def mapped(self, name: str) -> NDArray[Any]:
        """All rows so far. Pages that are read count as memory until the result is dropped."""
        file, dtype, shape = self._files[name]
        file.flush()
        return np.asarray(np.memmap(file, dtype, "r")).reshape(-1, *shape)

    def read(self, name: str, start: int, stop: int) -> NDArray[Any]:
        return self.mapped(name)[start:stop].copy()
