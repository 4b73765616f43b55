"""Checks on the labels and the annotators: labels worth a second look, and each annotator's record."""

from copy import deepcopy
from datetime import UTC, datetime
from statistics import fmean, median
from typing import Any

import numpy as np

from stopwise.consensus.annotators import AnnotatorStats, annotator_stats, is_reviewed
from stopwise.contract.results import Annotator, Review, Suspect
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.records import Activity
from stopwise.server.service.labelling import show
from stopwise.server.service.session import QueueSession


def suspects(session: QueueSession, ranked: dict[str, Any], limit: int) -> Review:
    """From a worker's ranking, which a confirmation does not outdate, the labels that nobody has reviewed."""
    ranking, classes = session.app.blobs.arrays(ranked["arrays"]), ranked["classes"]
    answers, known = session.read(
        lambda dispatcher: (dict(dispatcher.state.answers.by_item), dispatcher.state.known)
    )
    # An answer to an item with an imported label is a second look too.
    reviewed = [item for item, given in answers.items() if is_reviewed(given) or known.get(item)]
    rows = np.flatnonzero(~np.isin(ranking["item"], reviewed))
    columns = [ranking[name][rows[:limit]].tolist() for name in ("item", "label", "suggested", "score")]
    shown = [show(session, item) for item in columns[0]]

    def view(dispatcher: Dispatcher) -> list[Suspect]:
        state = dispatcher.state
        return [
            Suspect(
                item=item,
                label=classes[code],
                annotator=state.answers.by_item[row][-1].annotator if row in state.labels else None,
                revision=state.revision(row),
                suggested=classes[suggested],
                score=score,
            )
            for item, row, code, suggested, score in zip(shown, *columns, strict=True)
            if state.name_of(row) == classes[code]
        ]

    return Review(items=session.read(view), total=len(rows), doubtful=int(ranking["doubtful"][rows].sum()))


def annotators(session: QueueSession) -> list[Annotator]:
    def copies(dispatcher: Dispatcher) -> Any:
        state = dispatcher.state
        return dict(state.answers.by_item), dict(state.draws), deepcopy(state.activity)

    # Counted outside the session's lock, which answers need.
    answers, draws, activity = session.read(copies)
    stats = annotator_stats(answers, draws)
    return [_record(name, stats[name], activity[name]) for name in sorted(activity)]


def _record(name: str, stats: AnnotatorStats, activity: Activity) -> Annotator:
    return Annotator(
        name=name,
        labels=stats.labels,
        unnameable=stats.unnameable,
        skips=activity.skips,
        undos=activity.undos,
        reviews=stats.reviews,
        seconds_per_label=round(median(stats.seconds), 3) if stats.seconds else None,
        checked=len(stats.upheld),
        agreement=fmean(stats.upheld) if stats.upheld else None,
        model_agreement=fmean(stats.foreseen) if stats.foreseen else None,
        last_seen=datetime.fromtimestamp(activity.last_seen, UTC),
    )
