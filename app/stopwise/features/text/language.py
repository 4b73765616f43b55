"""Chooses the sentence encoder from the language of the texts."""

import re
from collections.abc import Sequence

import chardet

from stopwise.features.hub import Repository
from stopwise.features.text.sentences import DEFAULT_MODEL

MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SAMPLE = 500
_CHARACTERS = 500
_FOREIGN_SHARE = 0.15
_FEWEST_LETTERS = 200
_SURE_LETTERS = 1_000
_NOT_WORDS = re.compile(r"\S+[/@]\S+\.\S+|\w+://\S+|<[^<>]*>|[\d!-@\[-`{-~]")


def choose_model(texts: Sequence[str], asked: str | None = None) -> tuple[str, str]:
    """The model, and a sentence for the report."""
    if asked:
        return asked, f"The texts are embedded with {asked}."
    if not (share := foreign_share(texts)):
        return DEFAULT_MODEL, f"The texts are embedded with {DEFAULT_MODEL}, which knows English."
    found = f"About {share:.0%} of the texts are not in English"
    source = Repository(MULTILINGUAL_MODEL)
    if source.folder and not source.has("config.json"):
        return DEFAULT_MODEL, (
            f"{found}, but are embedded with {DEFAULT_MODEL}, which knows only English. For fewer errors, "
            f"put {MULTILINGUAL_MODEL} in STOPWISE_MODEL_DIR and upload again."
        )
    return MULTILINGUAL_MODEL, f"{found}, so they are embedded with {MULTILINGUAL_MODEL}."


def foreign_share(texts: Sequence[str]) -> float:
    """Of texts that are not in English; 0 if they are too few to pay for the larger model."""
    distinct = sorted({text[:_CHARACTERS] for text in texts})
    sample = [_NOT_WORDS.sub(" ", text).lower().split() for text in distinct[:: len(distinct) // _SAMPLE + 1]]
    worded = [text for words in sample if (text := " ".join(w for w in words if any(map(str.isalpha, w))))]
    suspects = [text for text in worded if not _is_english(text)]
    if (share := len(suspects) / max(len(worded), 1)) < _FOREIGN_SHARE:
        return 0
    # A short text is often taken for another language. Enough of them, read together, are English again.
    read = suspects if sum(map(len, suspects)) >= _SURE_LETTERS else worded
    together = " ".join(text[: max(20, 2 * _SURE_LETTERS // len(read))] for text in read)
    is_enough = len(together) >= _FEWEST_LETTERS or not together.isascii()
    return share if is_enough and not _is_english(together) else 0


def _is_english(text: str) -> bool:
    return chardet.detect(text.encode(), include_encodings=["utf-8", "ascii"])["language"] in ("en", None)
