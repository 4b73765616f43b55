"""What the classes' names and descriptions say of each text, as the answers of a machine that is free."""

import re
from collections.abc import Sequence

import numpy as np

from stopwise.core.learning import softmax
from stopwise.core.pool import Features, Floats, Indices
from stopwise.core.space import chunks
from stopwise.queues.suggestions import Suggestions

MOST_TAUGHT = 1_200
"""The student's time grows with them, and the first item waits for it."""
SKILL = 0.5
_LEAST_CLASSES = 5
"""With fewer, a handful of labels says more than the names, and a poor name does harm."""
_MOST_ITEMS = 4_000
_ROUNDS = 4
_SHARPNESS = 30
_ANCHOR = 0.5
"""How firmly a class stays with its own text, beside the items that it wins."""
_WORD = re.compile(r"[^\W\d_]{3}|[^\x00-\u04ff]")


def guesses(features: Features, order: Indices, texts: Sequence[str]) -> Suggestions | None:
    """None unless each class's text has a word of its own, which `0`, `B` and `class 1` lack."""
    texts = [re.sub(r"_+|(?<=[a-z])(?=[A-Z])", " ", text) for text in texts]
    distinct = {re.sub(r"[\W\d]+|\b\w\b", "", text) for text in texts}
    if (
        not features.of_texts
        or len(distinct) < max(len(texts), _LEAST_CLASSES)
        or not all(map(_WORD.search, texts))
    ):
        return None
    described = features.of_texts(texts)
    emphasis = described.extras["emphasis"]
    columns = features.matrix[:, -len(emphasis) :]
    # What all the names share, or all the items, tells no class from another.
    usual = (sample := columns[order[:_MOST_ITEMS]]).mean(axis=0)
    points = _unit((sample - usual) * emphasis)
    centres = anchors = _unit((described.matrix - described.matrix.mean(axis=0)) * emphasis)
    for _ in range(_ROUNDS):
        shares = softmax(_SHARPNESS * (points @ centres.T))
        centres = _unit(_ANCHOR * anchors + _unit(shares.T @ points))

    codes, confidence = np.empty(len(features), np.int64), np.empty(len(features), np.float32)
    for part in chunks(len(features)):
        shares = softmax(_SHARPNESS * (_unit((columns[part] - usual) * emphasis) @ centres.T))
        codes[part], confidence[part] = shares.argmax(axis=1), shares.max(axis=1)
    return Suggestions("", texts, codes, confidence)


def _unit(points: Floats) -> Floats:
    unit: Floats = points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-9)
    return unit
