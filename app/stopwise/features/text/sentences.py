"""One pretrained vector for each text."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray
from safetensors.numpy import load_file

from stopwise.core.pool import Arrays
from stopwise.errors import Conflict
from stopwise.features import hub
from stopwise.features.chunks import in_chunks
from stopwise.features.dataset import Context
from stopwise.features.graph import session
from stopwise.features.text import bert
from stopwise.features.text.layout import Layout, first_layout, read_layout
from stopwise.features.text.pooling import ACTIVATIONS, POOLINGS, unit
from stopwise.features.text.tokens import Splitter

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MOST_PARTS = 32
_BATCH_TOKENS = 384
"""Few enough that a batch stays in the processor's cache."""
_CHUNK_BYTES = 1_000_000
_VERSION = 2
"""Part of the cache key. Raise it when the vectors change."""
_FIT = f"a sentence encoder, such as {DEFAULT_MODEL}"


class SentenceEncoder:
    def __init__(self, layout: Layout, files: dict[str, Path]) -> None:
        self._layout = layout
        self._splitter = Splitter(files["tokenizer.json"], layout)
        self._words: NDArray[Any] | None = None
        graph: Path | bytes = (weights := files[layout.weights[0]])
        if weights.suffix == ".safetensors":
            tensors = _tensors(weights)
            graph = bert.build(json.loads(files["config.json"].read_bytes()), tensors)
            self._words = tensors[bert.WORDS]
        self._session = session(graph, *(files[name] for name in layout.weights[1:]))
        self._layers = {step.weights: _tensors(files[step.weights]) for step in layout.steps if step.weights}
        self.width: int = self._embed([b"a"])["vectors"].shape[1]
        self.digest = hub.digest(*(path for name, path in files.items() if not name.endswith(".json")))

    def embed(self, texts: Sequence[str], context: Context) -> NDArray[np.float32]:
        """Vectors of length 1. Each distinct text is embedded once."""
        starts = [text[: self._splitter.most_characters].encode() for text in texts]
        distinct = {text: position for position, text in enumerate(dict.fromkeys(starts))}
        vectors, done = np.empty((len(distinct), self.width), np.float32), 0
        recipe = f"text {_VERSION} {self.digest} {msgspec.json.encode(self._layout).decode()}"
        size = min(1024, 1 + _CHUNK_BYTES * len(distinct) // max(sum(map(len, distinct)), 1))
        for chunk in in_chunks(
            distinct, self._embed, count=len(distinct), size=size, recipe=recipe, context=context
        ):
            vectors[done : done + len(chunk["vectors"])] = chunk["vectors"]
            done += len(chunk["vectors"])
        return vectors if len(distinct) == len(starts) else vectors[[distinct[text] for text in starts]]

    def _embed(self, chunk: list[bytes]) -> Arrays:
        """A long text has the mean of its parts' vectors."""
        parts = self._splitter.runs([text.decode() for text in chunk])
        runs = [run for own in parts for run in own]
        lengths = np.array([len(run) for run in runs])
        # A batch holds runs of one length, so no time goes on padding.
        batches = []
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            batches += np.array_split(rows, min(len(rows), -(-len(rows) * length // _BATCH_TOKENS)))
        with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
            found = list(threads.map(self._run, (np.array([runs[row] for row in rows]) for rows in batches)))
        vectors = np.concatenate(found)[np.argsort(np.concatenate(batches))]
        firsts = np.cumsum([0, *map(len, parts[:-1])])
        return {"vectors": unit(np.add.reduceat(vectors, firsts)).astype(np.float32)}

    def _run(self, ids: NDArray[np.int64]) -> NDArray[Any]:
        tokens = self._session.run([self._session.get_outputs()[0].name], self._inputs(ids))[0].astype(
            np.float32
        )
        if tokens.shape[:-1] != ids.shape:
            raise ValueError("its first output is not a vector for each token")
        vectors = np.hstack([POOLINGS[mode](tokens) for mode in self._layout.pooling])
        for step in self._layout.steps:
            if step.weights:
                layer = self._layers[step.weights]
                vectors = vectors @ layer["linear.weight"].T + layer.get("linear.bias", 0)
            vectors = ACTIVATIONS[step.activation](vectors) if step.weights else unit(vectors)
        return unit(vectors[:, : self._layout.width])

    def _inputs(self, ids: NDArray[np.int64]) -> Arrays:
        if self._words is not None:
            return {bert.INPUT: self._words[ids]}
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape)[1],
        }
        return {
            each.name: known[each.name].astype(np.int32 if "int32" in each.type else np.int64)
            for each in self._session.get_inputs()
        }


def new_recipe(model: str) -> dict[str, Any]:
    """All that is needed to make the same vectors again."""
    source = hub.Repository(model)

    def fetch() -> Layout:
        with hub.readable_as(source, _FIT):
            layout = read_layout(source, MOST_PARTS)
        for name in layout.files:
            source.file(name)
        return layout

    layout = hub.in_one_go(fetch)
    recipe = {"model": model, "revision": source.revision, "layout": json.loads(msgspec.json.encode(layout))}
    return recipe | {"weights": load_encoder(recipe).digest}


def load_encoder(recipe: dict[str, Any]) -> SentenceEncoder:
    source = hub.Repository(recipe["model"], recipe.get("revision"))

    def fetch() -> tuple[Layout, list[Path]]:
        with hub.readable_as(source, _FIT):
            layout = msgspec.convert(recipe["layout"], Layout) if "layout" in recipe else first_layout(source)
        return layout, [source.file(name) for name in layout.files]

    layout, files = hub.in_one_go(fetch)
    with hub.readable_as(source, _FIT):
        encoder = _cached(layout, *((path, path.stat().st_mtime_ns) for path in files))
    if encoder.digest != recipe.get("weights", encoder.digest):
        raise Conflict(
            "model_changed",
            f"{source.model} has changed since this data set was made. Restore its earlier files, or make a "
            "new data set.",
        )
    return encoder


@lru_cache(maxsize=1)
def _cached(layout: Layout, *files: tuple[Path, int]) -> SentenceEncoder:
    return SentenceEncoder(layout, {name: path for name, (path, _) in zip(layout.files, files, strict=True)})


def _tensors(path: Path) -> Arrays:
    return {
        name.removeprefix("bert."): array.astype(np.float32, copy=False)
        for name, array in load_file(path).items()
    }
