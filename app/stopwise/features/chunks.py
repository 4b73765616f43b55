"""Slow featurising, a chunk at a time, with finished chunks kept by content."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from uuid import uuid4

import numpy as np

from stopwise.core.pool import Arrays
from stopwise.features.dataset import Context, ShardDone

_WORTH_SHARING = 4
"""With fewer chunks left, other workers would still be starting when the work is done."""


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
    remaining = iter(inputs)
    for start in range(0, count, size):
        chunk, shard = list(islice(remaining, size)), context.shard
        if shard and not shard.start <= start / count < shard.end:
            continue
        if context.cache is None:
            yield compute(chunk)
        else:
            key = _key(recipe, chunk)
            path = context.cache / f"{key}.npz"
            if context.shards and not path.exists():
                path = context.shards.result(key) or path
                if count - start > _WORTH_SHARING * size:
                    context.shards.start()
            if not path.exists():
                _save(path, compute(chunk))
            if shard:
                shard.hand_in(key, path)
                continue
            with np.load(path) as saved:
                arrays = dict(saved)
            yield arrays
        context.progress((start + len(chunk)) / count)
    if context.shard:
        raise ShardDone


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
