"""One pretrained vector for each text."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
import polars as pl
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation

from stopwise.core.pool import Arrays
from stopwise.errors import InvalidInput
from stopwise.features.chunks import in_chunks
from stopwise.features.dataset import Context
from stopwise.features.hub import model_files
from stopwise.features.text import bert

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MOST_TOKENS = 256
_MOST_CHARACTERS = 20 * MOST_TOKENS
_BATCH_TOKENS = 384
"""Few enough that a batch stays in the processor's cache."""
_VERSION = 1
"""Part of the cache key. Raise it when the vectors change."""


class SentenceEncoder:
    def __init__(
        self, config_file: Path, tokenizer_file: Path, pooling_file: Path, weights_file: Path
    ) -> None:
        config, pooling = (json.loads(file.read_bytes()) for file in (config_file, pooling_file))
        if (config["model_type"], config["hidden_act"]) != ("bert", "gelu"):
            raise ValueError(f"its type is {config['model_type']}")
        weights = {
            name: array.astype(np.float32, copy=False) for name, array in load_file(weights_file).items()
        }
        graph = bert.build(config, weights, bool(pooling.get("pooling_mode_cls_token")))
        options = onnxruntime.SessionOptions()
        # A thread for each batch beats several threads on one.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(tokenizer_file).compile()
        self._truncation = Truncation(min(MOST_TOKENS, config["max_position_embeddings"]))
        self.width: int = config["hidden_size"]
        with weights_file.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()

    def embed(self, texts: Sequence[str], context: Context) -> NDArray[np.float32]:
        """Vectors of length 1. Each distinct text is embedded once."""
        starts = [text[:_MOST_CHARACTERS].encode() for text in texts]
        distinct = {text: position for position, text in enumerate(dict.fromkeys(starts))}
        vectors, done = np.empty((len(distinct), self.width), np.float32), 0
        recipe = f"text {_VERSION} {self.digest}"
        for chunk in in_chunks(
            distinct, self._embed, count=len(distinct), size=1024, recipe=recipe, context=context
        ):
            vectors[done : done + len(chunk["vectors"])] = chunk["vectors"]
            done += len(chunk["vectors"])
        return vectors if len(distinct) == len(starts) else vectors[[distinct[text] for text in starts]]

    def _embed(self, chunk: list[bytes]) -> Arrays:
        texts = [text.decode() for text in chunk]
        tokens = [
            found.ids
            for found in self._tokenizer.encode_batch(texts, padding=None, truncation=self._truncation)
        ]
        lengths = np.array([len(ids) for ids in tokens])
        # A batch holds texts of one length, so no time goes on padding.
        batches = []
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            batches += np.array_split(rows, -(-len(rows) * length // _BATCH_TOKENS))
        vectors = np.empty((len(chunk), self.width), np.float32)

        def run(rows: NDArray[np.intp]) -> None:
            vectors[rows] = self._session.run(None, {bert.INPUT: np.array([tokens[row] for row in rows])})[0]

        with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
            list(threads.map(run, batches))
        return {"vectors": vectors / np.linalg.norm(vectors, axis=1, keepdims=True)}


def load_encoder(model: str) -> SentenceEncoder:
    names = ["config.json", "tokenizer.json", "1_Pooling/config.json", "model.safetensors"]
    files = model_files(model, *names)
    try:
        return _cached(files[-1].stat().st_mtime_ns, *files)
    except (KeyError, TypeError, ValueError, SafetensorError) as error:
        raise InvalidInput(
            "bad_model",
            f"{model} cannot be read as a BERT sentence encoder ({error}). "
            f"Texts need one, such as {DEFAULT_MODEL}.",
        ) from error


@lru_cache(maxsize=1)
def _cached(modified: int, *files: Path) -> SentenceEncoder:
    return SentenceEncoder(*files)
