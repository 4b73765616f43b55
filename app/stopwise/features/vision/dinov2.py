"""DINOv2 (Oquab et al. 2023) as an ONNX graph, assembled from the published weights."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from stopwise.core.pool import Arrays
from stopwise.features.graph import RUNTIME, Graph

SIDE = 224
INPUT = "pixels"
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
# With all 8 bits, processors without VNNI overflow their 16-bit sums.
_LARGEST_WEIGHT = 63


class _Graph(Graph):
    in_float = False

    def linear(self, tokens: str, weights: Arrays, name: str, gain: NDArray[Any] | float = 1.0) -> str:
        """In 8-bit integers the input is scaled anew on each run, which is why a run takes one image."""
        matrix, bias = weights[f"{name}.weight"], weights[f"{name}.bias"] * gain
        if self.in_float:
            return self.add("Add", self.add("MatMul", tokens, matrix.T * gain), bias)
        step = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / _LARGEST_WEIGHT
        whole = np.rint(matrix / step[:, None]).astype(np.int8).T
        return self.add("DynamicQuantizeMatMul", tokens, whole, step * gain, "", bias, domain=RUNTIME)


def build(config: dict[str, Any], weights: Arrays, float_layers: int) -> bytes:
    """A model from one image, SIDE x SIDE x 3 bytes, to its class token. The first layers are in float."""
    graph = _Graph()

    def norm(tokens: str, name: str) -> str:
        scale, shift = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return graph.add("LayerNormalization", tokens, scale, shift, epsilon=config["layer_norm_eps"])

    tokens = _embed_patches(graph, weights, config["patch_size"])
    layers = config["num_hidden_layers"]
    for index in range(layers):
        layer, graph.in_float = f"encoder.layer.{index}", index < float_layers
        askers = normed = norm(tokens, f"{layer}.norm1")
        if index == layers - 1:
            # Only the class token is read afterwards.
            start, stop, axis = np.array([[0], [1], [1]])
            askers, tokens = (graph.add("Slice", value, start, stop, axis) for value in (normed, tokens))
        parts = [
            graph.linear(source, weights, f"{layer}.attention.attention.{part}")
            for part, source in (("query", askers), ("key", normed), ("value", normed))
        ]
        seen = graph.add(
            "MultiHeadAttention", *parts, num_heads=config["num_attention_heads"], domain=RUNTIME
        )
        gain = weights[f"{layer}.layer_scale1.lambda1"]
        tokens = graph.add(
            "Add", tokens, graph.linear(seen, weights, f"{layer}.attention.output.dense", gain)
        )
        wide = graph.linear(norm(tokens, f"{layer}.norm2"), weights, f"{layer}.mlp.fc1")
        wide = graph.add("Gelu", wide, domain=RUNTIME)
        gain = weights[f"{layer}.layer_scale2.lambda1"]
        tokens = graph.add("Add", tokens, graph.linear(wide, weights, f"{layer}.mlp.fc2", gain))

    return graph.model(INPUT, np.uint8, [SIDE, SIDE, 3], norm(tokens, "layernorm"))


def _embed_patches(graph: _Graph, weights: Arrays, patch: int) -> str:
    across = SIDE // patch
    patches = graph.add("Reshape", INPUT, np.array([across, patch, across, patch * 3]))
    patches = graph.add("Transpose", patches, perm=[0, 2, 1, 3])
    patches = graph.add("Reshape", patches, np.array([1, across * across, -1]))
    patches = graph.add("Cast", patches, to=TensorProto.FLOAT)

    # The projection also standardises the colours.
    filters = weights["embeddings.patch_embeddings.projection.weight"].transpose(0, 2, 3, 1) / _DEVIATION
    bias = weights["embeddings.patch_embeddings.projection.bias"] - (filters * _MEAN).sum(axis=(1, 2, 3))
    projected = graph.add("MatMul", patches, filters.reshape(len(filters), -1).T / 255)

    positions = weights["embeddings.position_embeddings"][0]
    trained = round((len(positions) - 1) ** 0.5)
    planes = positions[1:].T.reshape(-1, trained, trained)
    grid = np.stack(
        [cv2.resize(p, (across, across), interpolation=cv2.INTER_CUBIC).ravel() for p in planes], 1
    )
    placed = graph.add("Add", projected, grid + bias)
    return graph.add("Concat", weights["embeddings.cls_token"] + positions[0], placed, axis=1)
