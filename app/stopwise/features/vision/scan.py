"""One pass over the files of an upload: decode each, describe it, and spool the results."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from PIL import Image

from stopwise.contract.datasets import Skipped
from stopwise.core.pool import Arrays, Indices
from stopwise.errors import InvalidInput
from stopwise.features.chunks import in_chunks
from stopwise.features.dataset import Context
from stopwise.features.vision.resources import Spool, in_threads
from stopwise.intake.archives import Entry
from stopwise.intake.folders import IMAGES
from stopwise.intake.images import decode, read_file, to_jpeg

Describe = Callable[[Image.Image], Arrays]
"""Gives arrays whose first axis may differ in length from one image to the next."""

_CHUNK = 16


@dataclass
class Scan:
    spool: Spool
    """Holds each array of the description, and `picture` and `digest`, for all images end to end."""
    names: list[str] = field(default_factory=list)
    lengths: dict[str, list[int]] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)

    def offsets(self, array: str) -> Indices:
        return np.cumsum([0, *self.lengths[array]])


def scan(
    entries: list[Entry], describe: Describe, recipe: str, spool: Spool, context: Context, *, strict: bool
) -> Scan:
    """With `strict`, a file that is named as an image and is not one is an error. Otherwise it is listed."""
    found = Scan(spool)
    unread: dict[str, str] = {}

    def contents() -> Iterator[bytes]:
        for entry in entries:
            try:
                yield read_file(entry)
            except InvalidInput as error:
                unread[entry.name] = error.detail
                yield b""

    compute = partial(_describe_chunk, describe)
    chunks = in_chunks(contents(), compute, count=len(entries), size=_CHUNK, recipe=recipe, context=context)
    for number, chunk in enumerate(chunks):
        for entry, fault in zip(entries[number * _CHUNK :][:_CHUNK], chunk["faults"].tolist(), strict=True):
            reason = unread.get(entry.name, fault)
            if not reason:
                found.names.append(entry.name)
            elif strict and entry.suffix in IMAGES:
                raise InvalidInput("broken_image", f"The image {entry.name!r} cannot be used, as {reason}.")
            else:
                found.skipped.append(Skipped(name=entry.name, reason=reason))
        for name in chunk:
            if f"{name}.lengths" in chunk:
                spool.append(name, chunk[name])
                found.lengths.setdefault(name, []).extend(chunk[f"{name}.lengths"].tolist())
    if not found.names:
        causes = "".join(f" {file.name!r} cannot be used, as {file.reason}." for file in found.skipped[:3])
        raise InvalidInput("no_images", f"The upload holds no usable image.{causes}")
    return found


def _describe_chunk(describe: Describe, files: list[bytes]) -> Arrays:
    results = in_threads(partial(_describe_file, describe), files)
    chunk = {"faults": np.array([result if isinstance(result, str) else "" for result in results])}
    described = [result for result in results if not isinstance(result, str)]
    for name in described[0] if described else ():
        chunk[name] = np.concatenate([arrays[name] for arrays in described])
        chunk[f"{name}.lengths"] = np.array([len(arrays[name]) for arrays in described])
    return chunk


def _describe_file(describe: Describe, data: bytes) -> Arrays | str:
    try:
        image = decode(data)
    except InvalidInput as error:
        return error.detail
    digest = hashlib.sha256(b"%d " % image.width + image.tobytes()).digest()
    picture = np.frombuffer(to_jpeg(image), np.uint8)
    return {"picture": picture, "digest": np.frombuffer(digest, np.uint8)[None], **describe(image)}
