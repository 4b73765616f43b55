"""A BERT sentence encoder as an ONNX graph in 8-bit integers, assembled from the published weights."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stopwise.core.pool import Arrays
from stopwise.features.graph import RUNTIME, Graph

INPUT = "inputs_embeds"
WORDS = "embeddings.word_embeddings.weight"
"""Looked up outside the graph. It can be most of the weights, and building a graph copies them often."""
_ONE = np.array(1, np.float32)
_ZERO_POINT = np.array(128, np.uint8)


def build(config: dict[str, Any], weights: Arrays) -> bytes:
    """A model from texts of one length, as rows of WORDS, to a vector for each token."""
    graph = Graph()

    def norm(states: str, name: str) -> str:
        scale, shift = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return graph.add("LayerNormalization", states, scale, shift, epsilon=config["layer_norm_eps"])

    def linear(states: str, *names: str) -> list[str]:
        # Each token has its own scale, so that a text's vector does not depend on the rest of its batch.
        largest = graph.add("ReduceMax", graph.add("Abs", states), np.array([-1]))
        step = graph.add("Mul", largest, np.array(1 / 127, np.float32))
        scaled = graph.add("Mul", states, graph.add("Reciprocal", step))
        whole = graph.add("QuantizeLinear", scaled, _ONE, _ZERO_POINT)
        results = []
        for name in names:
            matrix, steps = _quantise(weights[f"{name}.weight"])
            product = graph.add(
                "MatMulIntegerToFloat", whole, matrix, _ONE, steps, _ZERO_POINT, domain=RUNTIME
            )
            results.append(graph.add("Add", graph.add("Mul", product, step), weights[f"{name}.bias"]))
        return results

    places = (
        weights["embeddings.position_embeddings.weight"]
        + weights["embeddings.token_type_embeddings.weight"][0]
    )
    places = graph.add("Slice", places, np.array([0]), graph.add("Shape", INPUT, start=1, end=2))
    states = norm(graph.add("Add", INPUT, places), "embeddings")
    for index in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{index}"
        parts = linear(states, *(f"{layer}.attention.self.{part}" for part in ["query", "key", "value"]))
        seen = graph.add(
            "MultiHeadAttention", *parts, num_heads=config["num_attention_heads"], domain=RUNTIME
        )
        states = graph.add("Add", states, *linear(seen, f"{layer}.attention.output.dense"))
        states = norm(states, f"{layer}.attention.output")
        wide = graph.add("Gelu", *linear(states, f"{layer}.intermediate.dense"), domain=RUNTIME)
        states = norm(graph.add("Add", states, *linear(wide, f"{layer}.output.dense")), f"{layer}.output")
    return graph.model(INPUT, np.float32, ["texts", "length", config["hidden_size"]], states)


def _quantise(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    # With all 8 bits, processors without VNNI overflow their 16-bit sums.
    steps = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / 63
    return np.rint(matrix / steps[:, None]).astype(np.int8).T, steps
