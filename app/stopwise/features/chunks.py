"""Slow featurising, a chunk at a time, with finished chunks kept by content."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from uuid import uuid4

import numpy as np

from stopwise.core.pool import Arrays
from stopwise.features.prepared import Context


def in_chunks(
    inputs: Iterable[bytes],
    compute: Callable[[list[bytes]], Arrays],
    *,
    count: int,
    size: int,
    recipe: str,
    context: Context,
) -> Iterator[Arrays]:
    """Yield `compute(chunk)` for each `size` of the `count` inputs, in order.

    `recipe` must name everything besides the inputs that the result depends on.
    """
    remaining, done = iter(inputs), 0
    while chunk := list(islice(remaining, size)):
        if context.cache is None:
            yield compute(chunk)
        else:
            path = context.cache / f"{_key(recipe, chunk)}.npz"
            if not path.exists():
                _save(path, compute(chunk))
            with np.load(path) as saved:
                arrays = dict(saved)
            yield arrays
        done += len(chunk)
        context.progress(done / count)


def _key(recipe: str, chunk: list[bytes]) -> str:
    digests = (hashlib.sha256(part).digest() for part in [recipe.encode(), *chunk])
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _save(path: Path, arrays: Arrays) -> None:
    """A crash leaves the whole chunk or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
