"""`features: auto`: one pretrained vector for each image."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from safetensors.numpy import load_file

from stopwise.core.pool import Arrays
from stopwise.errors import Conflict
from stopwise.features import hub
from stopwise.features.graph import session
from stopwise.features.vision import dinov2

DEFAULT_MODEL = "facebook/dinov2-small"
_FIT = f"a DINOv2 model, such as {DEFAULT_MODEL}"
_FLOAT_LAYERS = 2
"""In 8 bits, these lose the thin strokes of a page or a drawing."""


class Embedder:
    def __init__(self, config_file: Path, weights_file: Path, float_layers: int) -> None:
        config = json.loads(config_file.read_bytes())
        self._session = session(dinov2.build(config, load_file(weights_file), float_layers))
        self.digest = hub.digest(weights_file)

    def describe(self, image: Image.Image) -> Arrays:
        # Squeezed rather than cropped, so that an object at the edge still counts.
        pixels = np.asarray(image.resize((dinov2.SIDE, dinov2.SIDE), Image.Resampling.BICUBIC))
        vector = self._session.run(None, {dinov2.INPUT: pixels})[0][0]
        return {"matrix": vector / np.linalg.norm(vector)}


def load_embedder(recipe: dict[str, Any]) -> tuple[Embedder, dict[str, Any]]:
    """Also gives the recipe with all that makes the same vectors again. A new one names no `weights` yet."""
    source = hub.Repository(recipe["model"] or DEFAULT_MODEL, recipe.get("revision"))
    float_layers = recipe.get("float_layers", 0 if "weights" in recipe else _FLOAT_LAYERS)

    def fetch() -> tuple[Path, Path]:
        config = source.file("config.json")
        with hub.readable_as(source, _FIT):
            if (kind := json.loads(config.read_bytes())["model_type"]) != "dinov2":
                raise ValueError(f"its type is {kind}")
        return config, source.file("model.safetensors")

    config, weights = hub.in_one_go(fetch)
    with hub.readable_as(source, _FIT):
        embedder = _cached(config, weights, float_layers, weights.stat().st_mtime_ns)
    if embedder.digest != recipe.get("weights", embedder.digest):
        raise Conflict(
            "model_changed",
            f"The weights of {source.model} are not those that prepared this data set. Put the earlier ones "
            "back, or upload the data set again.",
        )
    made = {"model": source.model, "revision": source.revision, "weights": embedder.digest}
    return embedder, recipe | made | {"float_layers": float_layers}


@lru_cache(maxsize=1)
def _cached(config: Path, weights: Path, float_layers: int, modified: int) -> Embedder:
    return Embedder(config, weights, float_layers)
