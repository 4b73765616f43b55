"""The aggregator for one answer an item, where any further answer is a correction."""

from collections.abc import Sequence

from stopwise.queues.answers import Answer, Consensus


def latest(answers: Sequence[Answer]) -> Consensus:
    """The latest answer that stands."""
    return Consensus(answers[-1].label)
