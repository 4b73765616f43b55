"""Labels worth a second look."""

from typing import Any

import numpy as np

from stopwise.consensus.annotators import is_reviewed
from stopwise.contract.results import Review, Suspect
from stopwise.queues.dispatch import Dispatcher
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
