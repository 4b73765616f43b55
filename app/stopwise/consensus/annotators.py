"""What each annotator has done."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from stopwise.consensus.ballots import Ballots
from stopwise.consensus.dawid_skene import Consensus, aggregate
from stopwise.queues.events import DrawRecord, Skill
from stopwise.queues.votes import Answer, Panel


@dataclass
class AnnotatorStats:
    """Of the current answers. A correction of someone else is a review, and any other answer is work."""

    labels: int = 0
    unnameable: int = 0
    reviews: int = 0
    seconds: list[float] = field(default_factory=list)
    upheld: list[float] = field(default_factory=list)
    """For each answer beside others, whether the last reviewer agreed, or what share of voters did."""
    foreseen: list[bool] = field(default_factory=list)
    """For each answer that a model had predicted, whether it was right."""


def annotator_stats(
    answers: Mapping[int, Sequence[Answer]], draws: Mapping[int, DrawRecord]
) -> defaultdict[str, AnnotatorStats]:
    found: defaultdict[str, AnnotatorStats] = defaultdict(AnnotatorStats)
    for item, given in answers.items():
        first = min(given, key=lambda answer: answer.first_seq)
        reviews = [answer for answer in given if answer.role == "correction" and answer is not first]
        work = [answer for answer in given if answer not in reviews]
        for review in reviews:
            found[review.annotator].reviews += 1
        for answer in work:
            stats = found[answer.annotator]
            stats.labels += 1
            stats.unnameable += answer.label is None
            if answer.seconds is not None:
                stats.seconds.append(answer.seconds)
            if judges := reviews[-1:] or [other for other in work if other is not answer]:
                stats.upheld.append(fmean(judge.label == answer.label for judge in judges))
            if answer.label and (draw := draws.get(item)) and draw.trained_on and draw.prediction:
                stats.foreseen.append(draw.prediction == answer.label)
    return found


def skills_of(ballots: Ballots, consensus: Consensus) -> dict[str, Skill]:
    figures = np.column_stack([consensus.accuracy, consensus.quantile(0.05), consensus.quantile(0.95)])
    return {name: Skill(*row) for name, row in zip(ballots.names, figures.round(3).tolist(), strict=True)}


def accuracies(
    answers: Mapping[int, Sequence[Answer]],
    panel: Panel,
    classes: Sequence[str],
    draws: Mapping[int, DrawRecord],
) -> dict[str, Skill]:
    """Where no worker weighs votes: by corrections, and by what the model said as each item was drawn."""
    ballots = Ballots.of(answers, panel, classes)
    if not len(ballots.items) or len(classes) < 2:
        return {}
    place_of = {classes[code]: at for at, code in enumerate(ballots.classes.tolist())}
    predicted = np.full((len(ballots.items), len(place_of)), 1 / len(place_of))
    for row, item in zip(predicted, ballots.items.tolist(), strict=True):
        if (draw := draws.get(item)) and draw.prediction in place_of and draw.confidence > row[0]:
            row[:] = (1 - draw.confidence) / (len(row) - 1) + 1e-6
            row[place_of[draw.prediction]] = draw.confidence
    return skills_of(ballots, aggregate(ballots.votes, predicted))


def is_reviewed(answers: Sequence[Answer]) -> bool:
    """Whether anyone has looked again: another annotator, or the first to say the same once more."""
    return len(answers) > 1 or answers[0].is_confirmed
