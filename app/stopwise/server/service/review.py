"""Checks on the annotators: labels worth a second look, and each one's record."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from statistics import fmean, median
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from stopwise.consensus.annotators import AnnotatorStats, Work
from stopwise.contract.results import Annotator, Review, Suspect
from stopwise.queues.dispatch import Dispatcher
from stopwise.server.service.labelling import show
from stopwise.server.service.session import QueueSession
from stopwise.server.store import log

_EVENTS_AT_ONCE = 10_000
_timesheets: WeakKeyDictionary[QueueSession, tuple[threading.Lock, AnnotatorStats]] = WeakKeyDictionary()


def suspects(session: QueueSession, ranked: dict[str, Any], limit: int) -> Review:
    """From a worker's ranking, which a confirmation does not outdate, the labels that nobody has reviewed."""
    ranking, classes = session.app.blobs.arrays(ranked["arrays"]), ranked["classes"]
    with _timesheet(session) as sheet:
        reviewed = [item for item, work in sheet.work.items() if work.reviewed]
    rows = np.flatnonzero(~np.isin(ranking["item"], reviewed))
    columns = [ranking[name][rows[:limit]].tolist() for name in ("item", "label", "suggested", "score")]
    shown = [show(session, item) for item in columns[0]]

    def view(dispatcher: Dispatcher) -> list[Suspect]:
        return [
            Suspect(
                item=item,
                label=label.name,
                annotator=label.annotator,
                revision=dispatcher.state.revision(position),
                suggested=classes[suggested],
                score=score,
            )
            for item, position, code, suggested, score in zip(shown, *columns, strict=True)
            if (label := dispatcher.state.labels.get(position))
            and label.annotator
            and label.name == classes[code]
        ]

    return Review(items=session.read(view), total=len(rows), doubtful=int(ranking["doubtful"][rows].sum()))


def annotators(session: QueueSession) -> list[Annotator]:
    with _timesheet(session) as sheet:
        reviews = Counter(work.reviewer for work in sheet.work.values())
        done: defaultdict[str, dict[int, Work]] = defaultdict(dict)
        for item, work in sheet.work.items():
            done[work.annotator][item] = work
        return [_record(sheet, name, done[name], reviews[name]) for name in sorted(sheet.activity)]


def _record(sheet: AnnotatorStats, name: str, done: dict[int, Work], reviews: int) -> Annotator:
    activity, predicted = sheet.activity[name], sheet.predictions
    seconds = [work.seconds for work in done.values() if work.seconds is not None]
    upheld = [work.verdict == work.label for work in done.values() if work.reviewer]
    foreseen = [
        predicted[item] == work.label for item, work in done.items() if work.label and item in predicted
    ]
    return Annotator(
        name=name,
        labels=len(done),
        unnameable=sum(work.label is None for work in done.values()),
        skips=activity.skips,
        undos=activity.undos,
        reviews=reviews,
        seconds_per_label=round(median(seconds), 3) if seconds else None,
        checked=len(upheld),
        agreement=fmean(upheld) if upheld else None,
        model_agreement=fmean(foreseen) if foreseen else None,
        last_seen=datetime.fromtimestamp(activity.last_seen, UTC),
    )


@contextmanager
def _timesheet(session: QueueSession) -> Iterator[AnnotatorStats]:
    """Caught up with the log, and kept for as long as the session is."""
    lock, sheet = _timesheets.setdefault(session, (threading.Lock(), AnnotatorStats()))
    with lock:
        with session.app.database.read() as connection:
            while events := log.read(connection, session.id, sheet.head, _EVENTS_AT_ONCE):
                for event in events:
                    sheet.apply(event)
        yield sheet
