"""What each annotator has done."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from stopwise.queues.events import DrawRecord
from stopwise.queues.votes import Answer


@dataclass
class AnnotatorStats:
    """Of the current answers. Whoever answered an item first did the work, and anyone later reviewed it."""

    labels: int = 0
    unnameable: int = 0
    reviews: int = 0
    seconds: list[float] = field(default_factory=list)
    upheld: list[bool] = field(default_factory=list)
    """For each answer that was reviewed, whether the last reviewer agreed."""
    foreseen: list[bool] = field(default_factory=list)
    """For each answer that a model had predicted, whether it was right."""


def annotator_stats(
    answers: Mapping[int, Sequence[Answer]], draws: Mapping[int, DrawRecord]
) -> defaultdict[str, AnnotatorStats]:
    found: defaultdict[str, AnnotatorStats] = defaultdict(AnnotatorStats)
    for item, given in answers.items():
        first = min(given, key=lambda answer: answer.first_seq)
        stats, reviews = found[first.annotator], [answer for answer in given if answer is not first]
        stats.labels += 1
        stats.unnameable += first.label is None
        if first.seconds is not None:
            stats.seconds.append(first.seconds)
        if reviews:
            stats.upheld.append(reviews[-1].label == first.label)
        for review in reviews:
            found[review.annotator].reviews += 1
        if first.label and (draw := draws.get(item)) and draw.trained_on and draw.prediction:
            stats.foreseen.append(draw.prediction == first.label)
    return found


def is_reviewed(answers: Sequence[Answer]) -> bool:
    """Whether anyone has looked again: another annotator, or the first to say the same once more."""
    return len(answers) > 1 or answers[0].is_confirmed
