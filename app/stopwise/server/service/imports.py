"""Imports of known labels, and of people's and machines' past answers. Each is stored whole or not at all."""

import time
from collections import defaultdict

from stopwise.contract.queues import ImportResult, LabelImport
from stopwise.errors import InvalidInput
from stopwise.queues import commands, machine_commands
from stopwise.queues.classes import new_classes
from stopwise.queues.dispatch import Dispatcher
from stopwise.server.service.session import QueueSession

_Given = tuple[dict[int, str], dict[int, float]]
"""Labels and confidences, by row."""


def import_labels(session: QueueSession, request: LabelImport) -> ImportResult:
    found = _by_annotator(session, request)

    def command(dispatcher: Dispatcher) -> int:
        state, now = dispatcher.state, time.time()
        # One annotator's unknown class must be found before another's answers are recorded.
        new_classes(state.spec, map(state.current_name, dict.fromkeys(each.label for each in request.labels)))
        return sum(_record(dispatcher, name, given, now) for name, given in found.items())

    imported = session.write(command)
    return ImportResult(imported=imported, unchanged=len(request.labels) - imported)


def _by_annotator(session: QueueSession, request: LabelImport) -> dict[str | None, _Given]:
    found = defaultdict[str | None, _Given](lambda: ({}, {}))
    seen: dict[tuple[str | None, int], str] = {}
    for place, known in enumerate(request.labels):
        try:
            name, row = known.annotator or request.annotator, session.find(known.item)
            # Identical items share a known label, but an annotator may well have answered them differently.
            item = row if name else int(session.items.duplicates[row])
            if seen.setdefault((name, item), known.label) != known.label:
                detail = (
                    f"This item has two labels from {name!r}."
                    if name
                    else "This item, or one identical to it, has two labels."
                )
                raise InvalidInput("conflicting_labels", detail)
        except InvalidInput as error:
            raise InvalidInput(error.code, f"labels.{place}: {error}") from None
        labels, confidence = found[name]
        labels[row] = known.label
        if known.confidence is not None:
            confidence[row] = known.confidence
    return found


def _record(dispatcher: Dispatcher, name: str | None, given: _Given, now: float) -> int:
    if name is None:
        return commands.import_labels(dispatcher, given[0], now)
    if machine_commands.is_machine(dispatcher.state.spec, name):
        return machine_commands.import_answers(dispatcher, name, *given, now)
    return commands.import_answers(dispatcher, name, *given, now)
