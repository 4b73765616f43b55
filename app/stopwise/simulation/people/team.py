"""Who answers a simulated queue, and what they say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

_DESK = "replay of the votes"


class Team(Protocol):
    @property
    def askers(self) -> Sequence[str]:
        """Those who ask the queue for items, in turn."""

    def answers(self, asker: str, item: int) -> Sequence[tuple[str, str | None]]:
        """Who might answer the item that was handed out, and what. The first who still may does."""


class Simulated:
    """Each person is right with a fixed chance, and else names any other class."""

    def __init__(self, truth: Sequence[str | None], accuracies: Mapping[str, float], seed: int) -> None:
        self.askers = list(accuracies)
        classes = sorted({name for name in truth if name is not None})
        self._said: dict[str, list[str | None]] = {}
        for number, (name, accuracy) in enumerate(accuracies.items()):
            random = np.random.default_rng([seed, 5, number])
            shifts = (random.random(len(truth)) >= accuracy) * random.integers(1, len(classes), len(truth))
            self._said[name] = [
                label and classes[(classes.index(label) + shift) % len(classes)]
                for label, shift in zip(truth, shifts.tolist(), strict=True)
            ]

    def answers(self, asker: str, item: int) -> Sequence[tuple[str, str | None]]:
        return [(asker, self._said[asker][item])]


@dataclass(frozen=True)
class Recorded:
    """Few people saw each item, so the queue picks the item and one of them, drawn at random, answers."""

    votes: Sequence[Sequence[tuple[str, str | None]]]
    """For each item of the pool."""
    askers = (_DESK,)

    @classmethod
    def shuffled(cls, votes: Sequence[Sequence[tuple[str, str | None]]], seed: int) -> "Recorded":
        random = np.random.default_rng([seed, 6])
        return cls([[given[at] for at in random.permutation(len(given))] for given in votes])

    def answers(self, asker: str, item: int) -> Sequence[tuple[str, str | None]]:
        return self.votes[item]
