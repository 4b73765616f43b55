"""What annotators and admins may do to a queue. Each checks everything before it records anything."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from stopwise.contract.annotators import annotators_fault, patched
from stopwise.errors import Conflict, Forbidden, InvalidInput, NotFound
from stopwise.queues.classes import check_descriptions, check_new, new_classes, unknown_class
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.events import (
    Answered,
    Cancelled,
    Changed,
    Imported,
    ImportedAnswers,
    Leased,
    Merged,
    Paused,
    Released,
    Skipped,
    Undone,
)
from stopwise.queues.machine_commands import check_kinds
from stopwise.queues.state import QueueState

_INSIST = 'send "force": true to keep both'


def answer(dispatcher: Dispatcher, given: Answered, *, may_review: bool = True) -> bool:
    """Record an answer or a correction; False if it only repeats the last one."""
    state, added = dispatcher.state, []
    if given.label is not None:
        # An answer may have been on its way while its class was renamed or merged.
        given = replace(given, label=(label := state.current_name(given.label)))
        added = new_classes(state.spec, [label])
    if _is_retry(state, given):
        return False
    _require_included(state, given.annotator)
    _require_free(state, given.item, given.at, given.annotator)
    if not may_review and given.settles:
        raise Forbidden("not_yours", "Only a reviewer may settle an item.")
    if not may_review and _is_anothers(state, given.item, given.annotator):
        raise Forbidden(
            "not_yours", "This item has a label from someone else. Only a reviewer may change it."
        )
    if not may_review and state.audit and not state.was_handed_out(given.item):
        raise Conflict("not_held", "An answer to this item would end the audit. Ask for the next one.")
    if state.is_paid(given.item, given.annotator, settles=given.settles):
        _require_budget(state, given.item, given.annotator, given.at)
    _add_classes(dispatcher, added, given.at)
    dispatcher.record(replace(given, revision=state.revision(given.item)))
    return True


def undo(dispatcher: Dispatcher, undone: Undone, *, may_review: bool = True) -> Leased | None:
    """Take back the annotator's answer or, if a reviewer has none, the latest.

    If the item then needs an answer, it is handed to them. Gives their lease, if they still hold it.
    """
    state, item, annotator = dispatcher.state, undone.item, undone.annotator
    if not _is_retry(state, undone):
        _require_included(state, annotator)
        if item not in state.labels:
            raise Conflict("nothing_to_undo", "This item has no answer to undo.")
        own = state.answers.of(item, annotator)
        if not own and not may_review:
            raise Forbidden("not_yours", "An annotator can undo only their own answers.")
        _require_free(state, item, undone.at, annotator)
        if state.budget_left < 0 and (state.takes_votes or len(state.answers.by_item[item]) == 1):
            raise Conflict(
                "over_budget", "The budget has no room to answer this item again. Correct it instead."
            )
        whose = (own or state.answers.by_item[item][-1]).annotator
        dispatcher.record(replace(undone, revision=state.revision(item), whose=whose))
        if item in state.leases.pending:
            dispatcher.lease(item, annotator, undone.at)
    return state.leases.of(item, annotator)


def skip(dispatcher: Dispatcher, skipped: Skipped) -> None:
    leases = dispatcher.state.leases
    passed = dispatcher.state.people.passed.get(skipped.annotator, ())
    is_retry = skipped.annotator in leases.pending.get(skipped.item, ()) or skipped.item in passed
    if leases.of(skipped.item, skipped.annotator) or not is_retry:
        _require_lease(dispatcher.state, skipped.item, skipped.annotator)
        dispatcher.record(skipped)


def renew(dispatcher: Dispatcher, item: int, annotator: str, now: float) -> Leased:
    if _require_lease(dispatcher.state, item, annotator).expires_at <= now:
        _require_budget(dispatcher.state, item, annotator, now)
    return dispatcher.lease(item, annotator, now)


def release(dispatcher: Dispatcher, annotator: str, now: float, item: int | None = None) -> int:
    """Give back one item or all that the annotator holds, and count them."""
    held = dispatcher.state.leases.all()
    items = [lease.item for lease in held if lease.annotator == annotator and item in (None, lease.item)]
    for each in items:
        dispatcher.record(Released(now, each, annotator))
    return len(items)


def hand_over(dispatcher: Dispatcher, item: int, holder: str, to: str, now: float, held_for: float) -> Leased:
    state = dispatcher.state
    if state.spec.annotator(to).kind == "machine":
        raise Conflict("not_a_person", f"{to!r} is a machine, and the item is out for a person's answer.")
    if item not in state.leases.pending:
        raise Conflict("not_held", "This item has not been handed out, or has its answer already.")
    _require_included(state, to)
    if state.has_voted(item, to):
        raise Conflict("already_answered", f"{to!r} has answered this item, and it is out for someone else.")
    _require_free(state, item, now, holder, to)
    held = [
        lease for lease in state.leases.all(now) if lease.item == item and lease.annotator in (holder, to)
    ]
    if not held:
        _require_budget(state, item, to, now)
    lease = Leased(now - held_for, item, to, now + state.spec.lease_seconds)
    dispatcher.record(lease)
    if holder != to and state.leases.of(item, holder):
        dispatcher.record(Released(now, item, holder))
    return lease


def import_labels(dispatcher: Dispatcher, labels: Mapping[int, str], now: float) -> int:
    """Add free training labels, and count those that changed something. A human answer is never replaced."""
    state = dispatcher.state
    names = {name: state.current_name(name) for name in dict.fromkeys(labels.values())}
    added = new_classes(state.spec, names.values())
    fresh = {
        int(state.known.rows.duplicates[row]): names[name]
        for row, name in labels.items()
        if state.answered_for(row) is None and state.known.get(row) != names[name]
    }
    if fresh:
        _add_classes(dispatcher, added, now)
        dispatcher.record(Imported(now, fresh))
    return len(fresh)


def import_answers(
    dispatcher: Dispatcher, name: str, labels: Mapping[int, str], confidence: Mapping[int, float], now: float
) -> int:
    """Add a person's past answers, and count those that changed something. None replaces one given here."""
    state, fresh, sure = dispatcher.state, {}, dict[int, float]()
    names = {label: state.current_name(label) for label in dict.fromkeys(labels.values())}
    added = new_classes(state.spec, names.values())
    # Of their answers to identical rows, the last stands.
    for item, row in {state.item_of(row): row for row in labels}.items():
        own, label = state.answers.of(item, name), names[labels[row]]
        if not own or (
            own.role == "imported" and (own.label, own.confidence) != (label, confidence.get(row))
        ):
            fresh[item] = label
            sure |= {item: confidence[row]} if row in confidence else {}
    if fresh:
        _add_classes(dispatcher, added, now)
        dispatcher.record(ImportedAnswers(now, name, fresh, sure))
    return len(fresh)


def change(dispatcher: Dispatcher, settings: dict[str, Any], now: float) -> None:
    """Each value has been checked by itself already."""
    spec = dispatcher.state.spec
    if "annotators" in settings:
        settings = settings | {"annotators": patched(spec.annotators, settings["annotators"])}
    changed = spec.changed(settings)
    if fault := changed.price_fault() or changed.metric_fault() or annotators_fault(changed.annotators):
        raise InvalidInput("invalid_request", f"{fault}.")
    check_descriptions(changed)
    check_kinds(dispatcher.state, changed)
    if changed != spec:
        dispatcher.record(Changed(now, settings))


def pause(dispatcher: Dispatcher, paused: bool, now: float) -> None:
    if dispatcher.state.paused != paused:
        dispatcher.record(Paused(now, paused))


def declare_class(dispatcher: Dispatcher, name: str, now: float, *, force: bool = False) -> None:
    classes = dispatcher.state.spec.classes
    if name not in classes:
        check_new(name, classes, None if force else _INSIST)
        _add_classes(dispatcher, [name], now)


def merge_classes(dispatcher: Dispatcher, old: str, new: str, now: float, *, force: bool = False) -> None:
    state, spec = dispatcher.state, dispatcher.state.spec
    if old not in spec.classes:
        if old != new and state.current_name(old) == new:
            return
        raise unknown_class(old, spec.classes)
    if old == new:
        return
    if new not in spec.classes:
        check_new(new, [name for name in spec.classes if name != old], None if force else _INSIST)
    elif len(spec.classes) == 2 and not spec.open_classes:
        raise Conflict("too_few_classes", "This merge would leave one class. Add another class first.")
    dispatcher.record(Merged(now, old, new))


def cancel_audit(dispatcher: Dispatcher, now: float) -> None:
    audit, audits = dispatcher.state.audit, dispatcher.state.audits
    if not audits:
        raise NotFound("no_audit", "The queue has no audit.")
    if audit and not audit.unanswered:
        raise Conflict("audit_finished", "The audit is finished, and its result is kept.")
    if audit:
        dispatcher.record(Cancelled(now))


def _add_classes(dispatcher: Dispatcher, names: list[str], now: float) -> None:
    if names:
        dispatcher.record(Changed(now, {"classes": [*dispatcher.state.spec.classes, *names]}))


def _is_retry(state: QueueState, edit: Answered | Undone) -> bool:
    """Whether the edit is already in the log; one that is neither that nor current is refused."""

    def content(edit: Answered | Undone) -> tuple[object, ...]:
        if isinstance(edit, Undone):
            return (edit.annotator,)
        return edit.annotator, edit.label and state.current_name(edit.label), edit.settles

    current, last = state.revision(edit.item), state.last_edit.get(edit.item)
    if edit.revision == current:
        return False
    if state.takes_votes and edit.revision < current:
        # Others' votes move the revision on, but only a reviewer who acts on them needs to have seen them.
        own = state.own_edit.get((edit.item, edit.annotator))
        if own and edit.revision <= own.revision:
            if content(own) == content(edit):
                return True
        elif not edit.settles if isinstance(edit, Answered) else state.answers.of(edit.item, edit.annotator):
            return False
    elif last and (last.revision, content(last)) == (edit.revision, content(edit)):
        return True
    raise Conflict(
        "stale_revision",
        f"The item is at revision {current}, not {edit.revision}. "
        f"To replace its current answer, send revision {current}.",
    )


def _is_anothers(state: QueueState, item: int, annotator: str) -> bool:
    if item in state.leases.pending or (state.takes_votes and item in state.labels):
        return False
    if (answered := state.answered_for(item)) is not None:
        return state.answers.by_item[answered][-1].annotator != annotator
    # An item may have been imported while it was out.
    return state.known.get(item) is not None and not state.was_handed_out(item)


def _require_free(state: QueueState, item: int, now: float, *annotators: str) -> None:
    lease = state.leases.held.get(item)
    if lease and not state.takes_votes and lease.expires_at > now and lease.annotator not in annotators:
        raise Conflict("held_by_another", "Another annotator holds this item now. Ask for the next one.")


def _require_included(state: QueueState, annotator: str) -> None:
    if annotator in state.answers.panel.excluded:
        raise Conflict(
            "excluded", f"This queue takes no more answers from {annotator!r}. An admin can undo that."
        )


def _require_budget(state: QueueState, item: int, annotator: str, now: float) -> None:
    if not state.can_pay(now, item, annotator):
        raise Conflict("over_budget", f"The budget of {state.spec.budget} labels is used up. Raise it.")


def _require_lease(state: QueueState, item: int, annotator: str) -> Leased:
    if not (lease := state.leases.of(item, annotator)):
        raise Conflict("not_held", f"{annotator!r} does not hold this item. Ask for the next one.")
    return lease
