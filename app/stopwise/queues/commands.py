"""What annotators and admins may do to a queue. Each checks everything before it records anything."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from stopwise.contract.base import MAX_CLASSES, describe
from stopwise.contract.spec import QueueSpec
from stopwise.errors import Conflict, InvalidInput, TooLarge
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.events import Answered, Changed, Imported, Leased, Merged, Paused, Skipped, Undone
from stopwise.queues.state import QueueState


def answer(dispatcher: Dispatcher, given: Answered) -> bool:
    """Record an answer or a correction; False if it only repeats the last one."""
    state = dispatcher.state
    added = new_classes(state.spec, [] if given.label is None else [given.label])
    if _is_retry(state, given):
        return False
    live = {item: lease for item, lease in state.leases.items() if lease.expires_at > given.at}
    if given.item in live and live[given.item].annotator != given.annotator:
        raise Conflict("held_by_another", "Another annotator holds this item now. Ask for the next one.")
    if state.spec.budget is not None and not _has_answer(state, given.item):
        promised = 0 if given.item in live else len(live)
        if state.paid + promised >= state.spec.budget:
            raise Conflict("over_budget", f"The budget of {state.spec.budget} labels is used up. Raise it.")
    _add_classes(dispatcher, added, given.at)
    dispatcher.record(given)
    return True


def undo(dispatcher: Dispatcher, undone: Undone) -> Leased | None:
    """Take an answer back and hand its item to whoever undid it; gives their lease, if they still hold it."""
    state = dispatcher.state
    if not _is_retry(state, undone):
        if not _has_answer(state, undone.item):
            raise Conflict("nothing_to_undo", "This item has no answer to undo.")
        dispatcher.record(undone)
        dispatcher.lease(undone.item, undone.annotator, undone.at)
    lease = state.leases.get(undone.item)
    return lease if lease and lease.annotator == undone.annotator else None


def skip(dispatcher: Dispatcher, skipped: Skipped) -> None:
    if skipped.annotator not in dispatcher.state.pending.get(skipped.item, ()):
        _require_lease(dispatcher.state, skipped.item, skipped.annotator)
        dispatcher.record(skipped)


def renew(dispatcher: Dispatcher, item: int, annotator: str, now: float) -> Leased:
    _require_lease(dispatcher.state, item, annotator)
    return dispatcher.lease(item, annotator, now)


def import_labels(dispatcher: Dispatcher, labels: Mapping[int, str], now: float) -> int:
    """Add free training labels, and count those that changed something. A human answer is never replaced."""
    state = dispatcher.state
    added = new_classes(state.spec, labels.values())
    fresh = {
        item: name
        for item, name in labels.items()
        if not (known := state.labels.get(item)) or (known.annotator is None and known.name != name)
    }
    if fresh:
        _add_classes(dispatcher, added, now)
        dispatcher.record(Imported(now, fresh))
    return len(fresh)


def change(dispatcher: Dispatcher, settings: dict[str, Any], now: float) -> None:
    spec = dispatcher.state.spec
    try:
        changed = QueueSpec.model_validate(spec.model_dump() | settings)
    except ValidationError as error:
        raise InvalidInput("invalid_request", describe(error.errors())) from None
    if changed != spec:
        dispatcher.record(Changed(now, settings))


def pause(dispatcher: Dispatcher, paused: bool, now: float) -> None:
    if dispatcher.state.paused != paused:
        dispatcher.record(Paused(now, paused))


def declare_class(dispatcher: Dispatcher, name: str, now: float) -> None:
    """Unlike an answer, this may add a name that looks like another."""
    classes = dispatcher.state.spec.classes
    if name not in classes:
        change(dispatcher, {"classes": [*classes, name]}, now)


def merge_classes(dispatcher: Dispatcher, old: str, new: str, now: float) -> None:
    spec = dispatcher.state.spec
    if old not in spec.classes:
        if dispatcher.state.renamed.get(old) == new:
            return
        raise _unknown_class(old, spec.classes)
    if old == new:
        return
    if new in spec.classes and len(spec.classes) == 2 and not spec.open_classes:
        raise Conflict("too_few_classes", "This merge would leave one class. Add another class first.")
    dispatcher.record(Merged(now, old, new))


def new_classes(spec: QueueSpec, names: Iterable[str]) -> list[str]:
    """Those of `names` that must be added to the queue's classes, if it allows that."""
    classes = list(spec.classes)
    for name in dict.fromkeys(names):
        if name in classes:
            continue
        if not spec.open_classes:
            raise _unknown_class(name, classes)
        if not name.strip():
            raise InvalidInput("unknown_class", "A class name cannot be blank.")
        if similar := _lookalike(name, classes):
            raise InvalidInput(
                "similar_class",
                f"{name!r} differs from the class {similar!r} only in case or spacing. "
                f"Answer {similar!r}, or add {name!r} as a class first.",
            )
        if len(classes) == MAX_CLASSES:
            raise TooLarge("too_many_classes", f"A queue holds at most {MAX_CLASSES} classes. Merge some.")
        classes.append(name)
    return classes[len(spec.classes) :]


def _add_classes(dispatcher: Dispatcher, names: list[str], now: float) -> None:
    if names:
        dispatcher.record(Changed(now, {"classes": [*dispatcher.state.spec.classes, *names]}))


def _lookalike(name: str, classes: list[str]) -> str | None:
    def plain(text: str) -> str:
        return "".join(text.split()).casefold()

    return next((known for known in classes if plain(known) == plain(name)), None)


def _unknown_class(name: str, classes: list[str]) -> InvalidInput:
    similar = _lookalike(name, classes) or next(iter(get_close_matches(name, classes, 1)), None)
    hint = f" Did you mean {similar!r}?" if similar else ""
    listed = ", ".join(map(repr, classes[:20])) + (", ..." if len(classes) > 20 else "")
    return InvalidInput("unknown_class", f"The label {name!r} is not one of the classes ({listed}).{hint}")


def _is_retry(state: QueueState, edit: Answered | Undone) -> bool:
    """Whether the edit is already in the log; one that is neither that nor current is refused."""
    current, last = state.revision(edit.item), state.last_edit.get(edit.item)
    if edit.revision == current:
        return False
    if last and _content(last) == _content(edit):
        return True
    raise Conflict(
        "stale_revision",
        f"The item is at revision {current}, not {edit.revision}. "
        f"To replace its current answer, send revision {current}.",
    )


def _content(edit: Answered | Undone) -> tuple[object, ...]:
    return (edit.annotator, edit.revision, *([edit.label] if isinstance(edit, Answered) else []))


def _has_answer(state: QueueState, item: int) -> bool:
    return isinstance(state.last_edit.get(item), Answered)


def _require_lease(state: QueueState, item: int, annotator: str) -> None:
    lease = state.leases.get(item)
    if not lease or lease.annotator != annotator:
        raise Conflict("not_held", f"{annotator!r} does not hold this item. Ask for the next one.")
