"""TF-IDF of words, word pairs and letter groups, reduced to a fixed width by latent semantic analysis."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from stopwise.core.pool import Arrays, Features
from stopwise.errors import InvalidInput

_FITTED_CHARACTERS = 20_000
"""Of one text, so that the sample holds many."""
_MOST_TERMS = 20_000
_SAMPLE_CHARACTERS = 3_000_000
_BUCKETS = 2**20
_CHUNK = 4_000


def fit(texts: Sequence[str], width: int) -> Arrays:
    """The terms worth keeping, their weights and the main directions, from a sample of the distinct texts."""
    distinct = sorted({text[:_FITTED_CHARACTERS] for text in texts})
    counts = _count(distinct[:: sum(map(len, distinct)) // _SAMPLE_CHARACTERS + 1])
    if not counts.nnz:
        raise InvalidInput("no_usable_column", "Every text is blank. Check text_column.")
    terms, spread = np.unique(counts.indices, return_counts=True)
    # A term of one text links it to no other, but in a handful of texts there may be nothing else.
    keep = np.sort(np.argsort(-spread, kind="stable")[: min(_MOST_TERMS, max(np.sum(spread > 1), width))])
    model = {
        "terms": terms[keep],
        "idf": (np.log((1 + counts.shape[0]) / (1 + spread[keep])) + 1).astype(np.float32),
    }
    weighted = _weigh(counts, model)
    *_, directions = randomized_svd(weighted, min(width, *weighted.shape), n_iter=2, random_state=0)
    # Learners scale each feature, which would make the faintest direction as loud as the first.
    # A rotation keeps all distances and gives every feature about the same spread.
    rotation, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(len(directions), len(directions))))
    return model | {"directions": (directions.T @ rotation).astype(np.float16)}


def transform(texts: Sequence[str], model: Arrays, progress: Callable[[float], None]) -> Features:
    """Every word and word pair is kept too, with its count, since a search turns on rare ones."""
    directions = model["directions"].astype(np.float32, order="C")
    matrix = np.empty((len(texts), directions.shape[1]), np.float32)
    words, lengths = [np.empty((0, 2), np.int32)], [np.zeros(1, np.int64)]
    for start in range(0, len(texts), _CHUNK):
        counts = _count(texts[start : start + _CHUNK])
        matrix[start : start + _CHUNK] = normalize(_weigh(counts, model) @ directions)
        counts = counts[:, :_BUCKETS]
        words.append(np.column_stack([counts.indices, counts.data]).astype(np.int32))
        lengths.append(np.diff(counts.indptr))
        progress(min((start + _CHUNK) / len(texts), 1))
    return Features(
        matrix, {"words": np.concatenate(words), "word_offsets": np.concatenate(lengths).cumsum()}
    )


def _count(texts: Sequence[str]) -> Any:
    common = {"n_features": _BUCKETS, "alternate_sign": False, "norm": None, "dtype": np.float32}
    words = HashingVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", **common)
    letters = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 4), **common)
    # Letter groups stay within a word, so each distinct word needs cutting up only once.
    split, numbers = [text.split() for text in texts], defaultdict[str, int](count().__next__)
    used = [numbers[word] for text in split for word in text]
    starts = np.cumsum([0, *map(len, split)])
    uses = sparse.csr_matrix((np.ones(len(used), np.float32), used, starts), (len(texts), len(numbers) + 1))
    groups = (uses @ letters.transform([*numbers, ""])).sorted_indices()
    return sparse.hstack([words.transform(texts), groups], "csr")


def _weigh(counts: Any, model: Arrays) -> Any:
    kept = counts[:, model["terms"]]
    kept.data = (1 + np.log(kept.data)) * model["idf"][kept.indices]
    # Words and letter groups count alike, though a text has many more of the latter.
    split = np.searchsorted(model["terms"], _BUCKETS)
    return sparse.hstack(
        [normalize(part) for part in (kept[:, :split], kept[:, split:]) if part.shape[1]], "csr"
    )
