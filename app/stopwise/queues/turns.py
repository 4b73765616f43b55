"""Whose turn it is: who is asked for a further answer, and whose answers do not pay."""

from collections import Counter
from collections.abc import Container, Iterator
from typing import Literal

from stopwise.queues.events import Leased
from stopwise.queues.results import Assessment
from stopwise.queues.state import QueueState

Dismissal = Literal["excluded", "inaccurate", "too_dear"]

_LEAST_GAIN = 0.02
"""No second opinion is bought for less, however cheap."""


def dismissal(state: QueueState, assessment: Assessment | None, annotator: str) -> Dismissal | None:
    """Why this person is to stop while others go on."""
    people = state.people
    if annotator in state.answers.panel.excluded:
        return "excluded"
    if state.answers.panel.is_auto and people.is_poor(annotator):
        return "inaccurate"
    price = people.price_through(annotator)
    is_dearer = price > people.label_price * (1 + 1e-9)
    gain = gain_per_label(state, assessment) if is_dearer else None
    return "too_dear" if gain is not None and gain < price else None


def gain_per_label(state: QueueState, assessment: Assessment | None) -> float | None:
    """The drop in error that the next labels are each expected to bring; None if no price is weighed."""
    if not assessment or state.spec.stopping == "never" or not state.spec.goal.needs_price:
        return None
    outlook = assessment.outlook
    return outlook.gain / max(outlook.horizon + outlook.refusals, 1)


def vacancies(state: QueueState, annotator: str, live: list[Leased]) -> Iterator[int]:
    """The items that are asked about, have room for another person, and lack this one's answer."""
    holders, panel = _seats_taken(state, live), state.answers.panel
    answered: Container[int] = state.answers.by_annotator.get(annotator, ())
    # With many people nearly every item is full, which is quick to tell unless it depends on an audit.
    most = 1 if panel.is_auto and not (panel.is_strict or state.audit) else panel.size
    shares = annotator not in panel.trusted
    for item in state.leases.pending:
        held = holders.get(item, 0)
        has_room = not held or (shares and held < state.short.get(item, most) and held < state.wanted(item))
        if has_room and not (item in answered and state.has_voted(item, annotator)):
            yield item


def awaits_others(state: QueueState, annotator: str, live: list[Leased]) -> bool:
    """Whether an item that they have answered needs more people than are working on it."""
    holders = _seats_taken(state, live)
    return any(
        state.has_voted(item, annotator) and holders[item] < more for item, more in state.short.items()
    )


def _seats_taken(state: QueueState, live: list[Leased]) -> Counter[int]:
    """By item. A trusted person takes them all, since any answer beside theirs would be paid for in vain."""
    taken, panel = Counter([lease.item for lease in live]), state.answers.panel
    for lease in live if panel.trusted else ():
        if lease.annotator in panel.trusted:
            taken[lease.item] = panel.size
    return taken


def has_work_left(state: QueueState, assessment: Assessment | None, annotator: str | None) -> bool:
    """For them or, by default, for anyone, once no new item is left."""
    for item, skips in state.leases.pending.items():
        # What was skipped is still on offer, but only to those who have not skipped it.
        if annotator is None:
            is_done = bool(skips)
        else:
            is_done = annotator in skips or (
                state.has_voted(item, annotator) and item not in state.leases.owed
            )
        if not is_done:
            return True
    names = state.people.active if annotator is None else [annotator]
    return any(second_opinion(state, assessment, name, has_rival=False) is not None for name in names)


def second_opinion(
    state: QueueState, assessment: Assessment | None, annotator: str, *, has_rival: bool
) -> int | None:
    """With `auto`, the item where their answer gains most, if that beats a new item or, failing one, pays."""
    panel, people = state.answers.panel, state.people
    if not panel.is_auto or panel.is_strict:
        return None
    least = people.weighed.first_gain
    if not has_rival:
        gain = gain_per_label(state, assessment)
        least *= min(state.spec.answer_price(annotator) / gain, 1) if gain else 0
    answered, passed = state.answers.by_annotator.get(annotator, ()), people.passed.get(annotator, ())
    pending, held_out = state.leases.pending, state.held_out
    for item in people.doubts.above(max(least, _LEAST_GAIN)):
        if item not in answered and item not in passed and item not in pending and item not in held_out:
            return item
    return None
