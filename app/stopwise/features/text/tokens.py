"""Texts to the runs of tokens that a model reads."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from stopwise.features.text.layout import Layout

_START_CHARACTERS = 5_120


class Splitter:
    def __init__(self, tokenizer_file: Path, layout: Layout) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer_file).compile()
        self._layout = layout
        self.most_characters = _START_CHARACTERS if layout.parts == 1 else None
        # Each run begins with the model's own marks and its prompt, and ends with its marks.
        empty, word, prompt = self._encode(["", "a", layout.prompt.strip()])
        self._tail = max(n for n in range(len(empty) + 1) if empty[::-1][:n] == word[::-1][:n])
        self._head = len(prompt) - self._tail
        self._room = layout.tokens - len(prompt)
        if self._room < 1:
            raise ValueError(f"its {layout.tokens} tokens leave no room for a text")

    def runs(self, texts: list[str]) -> list[list[list[int]]]:
        """For each text: parts of about equal length, spread evenly over it if there are too many."""
        return [self._split(ids) for ids in self._encode([self._layout.prompt + text for text in texts])]

    def _split(self, ids: list[int]) -> list[list[int]]:
        if len(ids) <= self._layout.tokens:
            return [ids or [0]]
        start, end = self._head, len(ids) - self._tail
        if self._layout.parts == 1:
            spans = [(start, start + self._room)]
        else:
            count = -(-(end - start) // self._room)
            spans = list(pairwise(np.linspace(start, end, count + 1).astype(int).tolist()))
            spans = [spans[n] for n in np.linspace(0, count - 1, min(count, self._layout.parts)).astype(int)]
        return [ids[:start] + ids[first:last] + ids[end:] for first, last in spans]

    def _encode(self, texts: list[str]) -> list[list[int]]:
        texts = [text.lower() for text in texts] if self._layout.lower_case else texts
        return [
            list(found.ids) for found in self._tokenizer.encode_batch(texts, padding=None, truncation=None)
        ]
