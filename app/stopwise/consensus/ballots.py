"""A queue's answers as the arrays that the consensus is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from stopwise.consensus.dawid_skene import Votes
from stopwise.core.pool import Indices
from stopwise.queues.votes import Answer, Panel


@dataclass(frozen=True)
class Ballots:
    """Of the items that have a class. An unnameable answer is no vote for or against any."""

    items: Indices
    names: list[str]
    """Of the annotators."""
    classes: Indices
    """Into the queue's classes, those that have a vote, and others until there are two."""
    votes: Votes

    @classmethod
    def of(cls, answers: Mapping[int, Sequence[Answer]], panel: Panel, classes: Sequence[str]) -> "Ballots":
        code_of, names = {name: code for code, name in enumerate(classes)}, dict[str, int]()
        items, rows = list[int](), []
        for item, given in answers.items():
            ruling = panel.ruling(given)
            named = [answer for answer in given if answer.label is not None]
            if ruling.label is None if ruling else 2 * len(named) < len(given):
                continue
            # A lone answer is the label, but says nothing of how often its annotator is right.
            is_overruled = ruling is not None and ruling.role != "sole" and len(named) > 1
            for answer in named:
                annotator = names.setdefault(answer.annotator, len(names))
                rows.append(
                    (len(items), annotator, code_of[answer.label or ""], is_overruled and answer is ruling)
                )
            items.append(item)
        places, annotators, labels, is_sure = np.array(rows, np.int64).reshape(-1, 4).T
        seen = np.unique(labels)
        seen = np.append(seen, np.setdiff1d([0, 1], seen))[: max(len(seen), 2)]
        order = np.argsort(seen)
        votes = Votes(places, annotators, order[np.searchsorted(seen[order], labels)], len(seen), is_sure > 0)
        return cls(np.array(items, np.int64), list(names), seen, votes)
