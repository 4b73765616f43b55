"""Where a frozen model stands with its audit. It follows from the current answers, so corrections move it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stopwise.core.events import Frozen
from stopwise.core.ledger import Ledger
from stopwise.core.pool import Indices


@dataclass(frozen=True)
class Ranking:
    items: NDArray[np.int32]
    predictions: NDArray[np.int16]
    confidence: NDArray[np.float32]
    classes: list[str]

    @classmethod
    def of(cls, frozen: Frozen) -> "Ranking":
        items, predictions = np.frombuffer(frozen.ranking, "<i4"), np.frombuffer(frozen.predictions, "<i2")
        return cls(items, predictions, np.frombuffer(frozen.confidence, "<f4"), frozen.classes)

    def names(self, places: slice | list[int]) -> list[str | None]:
        names = [*self.classes, None]
        return [names[code] for code in self.predictions[places].tolist()]


@dataclass(frozen=True)
class Standing:
    ranking: Ranking
    unaudited: list[int]
    """Sampled items without an answer."""
    mistakes: int
    kept: int
    untrusted: Indices
    """Items past the top that is kept, without an answer."""

    @classmethod
    def of(cls, ledger: Ledger, frozen: Frozen) -> "Standing":
        ranking = Ranking.of(frozen)
        sampled = zip(
            frozen.sample, ranking.items[frozen.sample].tolist(), ranking.names(frozen.sample), strict=True
        )
        unaudited, wrong = {}, []
        for place, item, predicted in sampled:
            if item not in ledger.labels:
                unaudited[item] = place
            elif ledger.labels[item].name != predicted:
                wrong.append(place)
        kept = sorted(wrong)[frozen.tolerated] if len(wrong) > frozen.tolerated else len(ranking.items)
        # So few labels are within the limit even if all are wrong.
        kept = max(kept, min(frozen.allowed, len(ranking.items)))
        untrusted = np.setdiff1d(ranking.items[kept:], [*ledger.labels, *unaudited]).astype(np.int64)
        return cls(ranking, list(unaudited), len(wrong), kept, untrusted)

    @property
    def needed(self) -> int:
        return len(self.unaudited) + len(self.untrusted)


def certified(ledger: Ledger) -> Standing | None:
    """The standing, if the data set is certified as the ledger is now."""
    standing = Standing.of(ledger, ledger.frozen) if ledger.frozen and not ledger.pending else None
    return standing if standing and not standing.needed else None
