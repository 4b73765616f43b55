"""From tokens' vectors to a text's, by the names that sentence-transformers gives each way."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtr

Operation = Callable[[NDArray[Any]], NDArray[Any]]

POOLINGS: dict[str, Operation] = {
    "cls": lambda tokens: tokens[:, 0],
    "lasttoken": lambda tokens: tokens[:, -1],
    "max": lambda tokens: tokens.max(axis=1),
    "mean": lambda tokens: tokens.mean(axis=1),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=1) / tokens.shape[1] ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, 1, np.arange(tokens.shape[1]) + 1),
}
"""Each takes texts of one length."""
ACTIVATIONS: dict[str, Operation] = {
    "Identity": lambda values: values,
    "Tanh": np.tanh,
    "ReLU": lambda values: values.clip(0),
    "GELU": lambda values: values * ndtr(values),
    "Sigmoid": expit,
}


def unit(vectors: NDArray[Any]) -> NDArray[Any]:
    scaled: NDArray[Any] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return scaled
