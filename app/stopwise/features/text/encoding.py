"""Chooses how a data set's texts become features, and repeats it for later texts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from stopwise.contract.datasets import ReadOptions
from stopwise.core.pool import Features
from stopwise.errors import InvalidInput
from stopwise.features.dataset import Context, Encoder

MOST_CHARACTERS = 200_000
"""That are read of one text."""
_FIRST_RELEASE_CHARACTERS = 20_000
_TFIDF_WIDTH = {"tfidf": 256, "auto": 128}
_WORDING_EMPHASIS = 0.4
_EMBEDDING_SHARE = 0.9
"""Of the time that `auto` takes."""


def check_choice(options: ReadOptions) -> None:
    if options.features not in ("auto", "tfidf"):
        detail = f"For tables and texts, features is auto or tfidf, not {options.features!r}."
        raise InvalidInput("unknown_features", detail)
    if options.model and options.features == "tfidf":
        raise InvalidInput("bad_option", "features=tfidf uses no model. Leave out one of the two.")


def fit_texts(texts: Sequence[str], options: ReadOptions) -> tuple[Encoder, list[str]]:
    """Also gives notes for the report."""
    from stopwise.features.text import tfidf

    recipe, notes = {"characters": MOST_CHARACTERS}, []
    if options.features == "auto":
        from stopwise.features.text.language import choose_model
        from stopwise.features.text.sentences import new_recipe

        model, note = choose_model(texts, options.model)
        recipe, notes = recipe | new_recipe(model), [note]
    return Encoder(recipe, tfidf.fit(texts, _TFIDF_WIDTH[options.features])), notes


def encode_texts(texts: Sequence[str], encoder: Encoder, context: Context) -> Features:
    from stopwise.features.text import tfidf

    most = encoder.recipe.get("characters", _FIRST_RELEASE_CHARACTERS)
    texts = [text[:most] for text in texts]
    if "model" not in encoder.recipe:
        return tfidf.transform(texts, encoder.arrays, context.progress)
    from stopwise.features.text.sentences import load_encoder

    meanings = load_encoder(encoder.recipe).embed(
        texts, replace(context, progress=lambda done: context.progress(done * _EMBEDDING_SHARE))
    )
    wordings = tfidf.transform(
        texts, encoder.arrays, lambda done: context.progress(1 - (1 - done) * (1 - _EMBEDDING_SHARE))
    )
    return replace(wordings, matrix=np.hstack([meanings, wordings.matrix]))


def text_features(encoder: Encoder) -> Callable[[Sequence[str]], Features] | None:
    """`Features.of_texts` for a data set with this encoder."""
    if "text" not in encoder.recipe:
        return None
    return partial(_with_emphasis, encoder=Encoder(encoder.recipe["text"], encoder.arrays))


def _with_emphasis(texts: Sequence[str], encoder: Encoder) -> Features:
    """The extra `emphasis` says how much each column counts in the likeness of a description."""
    found = encode_texts(texts, encoder, Context())
    emphasis = np.ones(found.matrix.shape[1], np.float32)
    emphasis[-encoder.arrays["directions"].shape[1] :] = _WORDING_EMPHASIS
    return replace(found, extras={**found.extras, "emphasis": emphasis})
