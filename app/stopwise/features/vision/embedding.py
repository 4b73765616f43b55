"""`features: auto`: one pretrained vector for each image."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image
from safetensors import SafetensorError
from safetensors.numpy import load_file

from stopwise.core.pool import Arrays
from stopwise.errors import InvalidInput
from stopwise.features.hub import model_file
from stopwise.features.vision import dinov2

DEFAULT_MODEL = "facebook/dinov2-small"


class Embedder:
    def __init__(self, config_file: Path, weights_file: Path) -> None:
        options = onnxruntime.SessionOptions()
        # A thread for each image beats several threads on one.
        options.intra_op_num_threads = 1
        graph = dinov2.build(json.loads(config_file.read_bytes()), load_file(weights_file))
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        with weights_file.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()

    def describe(self, image: Image.Image) -> Arrays:
        # Squeezed rather than cropped, so that an object at the edge still counts.
        pixels = np.asarray(image.resize((dinov2.SIDE, dinov2.SIDE), Image.Resampling.BICUBIC))
        vector = self._session.run(None, {dinov2.INPUT: pixels})[0][0]
        return {"matrix": vector / np.linalg.norm(vector)}


def load_embedder(model: str) -> Embedder:
    config = model_file(model, "config.json")
    try:
        if json.loads(config.read_bytes())["model_type"] != "dinov2":
            raise ValueError("it is of another type")
        weights = model_file(model, "model.safetensors")
        return _cached(config, weights, weights.stat().st_mtime_ns)
    except (KeyError, ValueError, SafetensorError) as error:
        raise InvalidInput(
            "bad_model",
            f"{model} cannot be read as a DINOv2 model ({error}). Images need one, such as {DEFAULT_MODEL}.",
        ) from error


@lru_cache(maxsize=1)
def _cached(config: Path, weights: Path, modified: int) -> Embedder:
    return Embedder(config, weights)
