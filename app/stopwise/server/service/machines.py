"""What requests do with machines' answers, apart from the labelling loop."""

import time

from stopwise.contract.queues import ImportResult, LabelImport, StopReason
from stopwise.errors import InvalidInput
from stopwise.queues import machine_commands
from stopwise.queues.state import QueueState
from stopwise.server.service.session import QueueSession

_WHY: dict[StopReason, str] = {
    "not_worth_it": "More of this machine's answers are expected to cost more than they would gain.",
    "pool_exhausted": "This machine has been asked about every item.",
    "budget": "The rest of the budget is kept for people. Raise it to go on.",
}


def import_answers(session: QueueSession, machine: str, request: LabelImport) -> ImportResult:
    labels: dict[int, str] = {}
    confidence: dict[int, float] = {}
    for place, known in enumerate(request.labels):
        try:
            row = session.find(known.item)
            if labels.setdefault(row, known.label) != known.label:
                raise InvalidInput("conflicting_labels", "This item has two labels.")
        except InvalidInput as error:
            raise InvalidInput(error.code, f"labels.{place}: {error}") from None
        if known.confidence is not None:
            confidence[row] = known.confidence
    imported = session.write(
        lambda dispatcher: machine_commands.import_answers(
            dispatcher, machine, labels, confidence, time.time()
        )
    )
    return ImportResult(imported=imported, unchanged=len(request.labels) - imported)


def why_stopped(state: QueueState, machine: str, reason: StopReason) -> str | None:
    """None where the queue's own words will do."""
    if reason == "not_worth_it" and state.spec.annotator(machine).excluded:
        return "This machine is excluded, so its answers are not used."
    return _WHY.get(reason)
