"""What a machine may do to a queue. It is asked once about an item, and may hold one in each of its slots."""

from collections.abc import Mapping

from msgspec.structs import replace

from stopwise.contract.spec import QueueSettings
from stopwise.errors import Conflict, InvalidInput
from stopwise.queues import versions
from stopwise.queues.classes import new_classes
from stopwise.queues.dispatch import Dispatcher, Stop, Wait
from stopwise.queues.events import (
    MachineAnswered,
    MachineImported,
    MachineLeased,
    MachineReleased,
    MachineSkipped,
)
from stopwise.queues.machines import SKIPPED, UNASKED, price_in_labels
from stopwise.queues.state import QueueState


def next_item(dispatcher: Dispatcher, name: str, slot: int, now: float) -> MachineLeased | Wait | Stop:
    state, plan = dispatcher.state, dispatcher.current_plan
    if state.paused or state.certificate:
        return Stop("paused" if state.paused else "certified")
    if state.spec.annotator(name).excluded:
        return Stop("not_worth_it")
    machine = state.machines.of(name)
    for lease in machine.held.values():
        if lease.slot == slot:
            return lease if lease.expires_at > now else _lease(dispatcher, lease.item, name, slot, now)
    if not plan or name not in plan.machines:
        return Wait("training")
    out, order = {item for item, lease in machine.held.items() if lease.expires_at > now}, plan.machines[name]
    has_room = order.until is None or machine.asked + len(out) < order.until
    for item in order.items if has_room else ():
        if item not in out and machine.answers.codes[item] == UNASKED:
            if item in machine.held or _has_budget(state, name, now):
                return _lease(dispatcher, item, name, slot, now)
            return Stop("budget")
    if state.versions.outdated(plan.seen, versions.PLAN):
        return Wait("ranking")
    if out:
        return Wait("ranking" if order.then == "ranking" else "items_held")
    if order.then == "ranking" or order.then == "needs_people":
        # No more answers will come from people to judge it by.
        stop = dispatcher.stop(now)
        return (stop if dispatcher.is_fresh else Wait("assessing")) if stop else Wait(order.then)
    return Stop(order.then)


def answer(dispatcher: Dispatcher, given: MachineAnswered) -> bool:
    """False if it only repeats the machine's answer."""
    state, name = dispatcher.state, given.annotator
    label = given.label and _class_of(state, given.label)
    machine = state.machines.of(name)
    code, earlier = machine.said(given.item)
    if code not in (UNASKED, SKIPPED):
        if earlier == label:
            return False
        raise Conflict("already_answered", "A machine answers an item once. An import replaces its answers.")
    if given.item not in machine.held and state.spec.annotator(name).excluded:
        raise Conflict("excluded", f"This queue takes no more answers from {name!r}. An admin can undo that.")
    if given.item not in machine.held and not _has_budget(state, name, given.at):
        raise Conflict("over_budget", f"The budget of {state.spec.budget} labels is used up. Raise it.")
    dispatcher.record(replace(given, label=label))
    return True


def skip(dispatcher: Dispatcher, skipped: MachineSkipped) -> None:
    if dispatcher.state.machines.of(skipped.annotator).said(skipped.item)[0] != SKIPPED:
        _held(dispatcher.state, skipped.item, skipped.annotator)
        dispatcher.record(skipped)


def renew(dispatcher: Dispatcher, item: int, name: str, now: float) -> MachineLeased:
    return _lease(dispatcher, item, name, _held(dispatcher.state, item, name).slot, now)


def release(dispatcher: Dispatcher, name: str, now: float, item: int | None = None) -> int:
    items = [each for each in dispatcher.state.machines.of(name).held if item in (None, each)]
    for each in items:
        dispatcher.record(MachineReleased(now, each, name))
    return len(items)


def import_answers(
    dispatcher: Dispatcher, name: str, labels: Mapping[int, str], confidence: Mapping[int, float], now: float
) -> int:
    """In place of the machine's earlier answers to those rows. Counts those that changed something."""
    state, machine = dispatcher.state, dispatcher.state.machines.of(name)
    names = {label: _class_of(state, label) for label in dict.fromkeys(labels.values())}

    def is_new(row: int) -> bool:
        before = float(machine.answers.confidence[row])
        is_as_sure = abs(before - confidence[row]) < 1e-6 if row in confidence else before != before
        return machine.said(row)[1] != names[labels[row]] or not is_as_sure

    if fresh := {row: names[labels[row]] for row in filter(is_new, labels)}:
        sure = {row: confidence[row] for row in fresh if row in confidence}
        dispatcher.record(MachineImported(now, name, fresh, sure))
    return len(fresh)


def item_of(state: QueueState, name: str, row: int) -> int:
    """The first of the row's duplicates, unless the machine has to do with this very row."""
    machine = state.machines.of(name)
    is_apart = row in machine.held or machine.answers.codes[row] != UNASKED
    return row if is_apart else int(state.known.rows.duplicates[row])


def check_kinds(state: QueueState, changed: QueueSettings) -> None:
    """A person's answers are what machines are judged by, so neither may turn into the other."""
    for name in state.spec.annotators.keys() | changed.annotators.keys():
        before = state.spec.annotator(name).kind
        has_begun = (
            name in state.machines.by_name
            or name in state.activity
            or any(lease.annotator == name for lease in state.leases.all())
        )
        if before != changed.annotator(name).kind and has_begun:
            raise Conflict(
                "kind_is_fixed",
                f"{name!r} has worked in this queue as a {before}, and stays one. To set its answers aside, "
                "exclude it, and go on under another name.",
            )


def _class_of(state: QueueState, label: str) -> str:
    """Even with open classes a machine adds none. Its answer counts once a person has named that class."""
    name = state.current_name(label)
    new_classes(state.spec, [name])
    return name


def _has_budget(state: QueueState, name: str, now: float) -> bool:
    """What people hold or are owed comes first."""
    if state.spec.budget is None:
        return True
    machines, spec = state.machines, state.spec
    more = machines.charged(spec, price_in_labels(spec, name)) - machines.charged(spec)
    return not more or more <= state.budget_left - state.promised(now)


def _held(state: QueueState, item: int, name: str) -> MachineLeased:
    if not (lease := state.machines.of(name).held.get(item)):
        raise Conflict("not_held", f"{name!r} does not hold this item. Ask for the next one.")
    return lease


def _lease(dispatcher: Dispatcher, item: int, name: str, slot: int, now: float) -> MachineLeased:
    lease = MachineLeased(now, item, name, now + dispatcher.state.spec.lease_seconds, slot)
    dispatcher.record(lease)
    return lease


def is_machine(spec: QueueSettings, name: str, slot: int = 0) -> bool:
    """A slot is refused to anyone else, so that a program never counts as a person by mistake."""
    found = spec.annotator(name).kind == "machine"
    if slot and not found:
        raise InvalidInput(
            "not_a_machine",
            f'Only a machine has slots. An admin can list {name!r} in annotators, with "kind": "machine".',
        )
    return found
