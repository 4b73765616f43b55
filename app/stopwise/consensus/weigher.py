"""Makes the consensus of a queue's answers, and logs how it differs from what the queue has."""

import numpy as np
from msgspec.structs import replace

from stopwise.consensus import worth
from stopwise.consensus.annotators import skills_of
from stopwise.consensus.ballots import Ballots
from stopwise.consensus.dawid_skene import Consensus, aggregate
from stopwise.core.engine import Engine
from stopwise.core.learning import Model, review
from stopwise.core.pool import Floats, Indices
from stopwise.queues.events import Skill, Verdict, Weighed
from stopwise.queues.state import QueueState
from stopwise.queues.versions import Input

_GROWTH = 0.1
"""The share of the answers that may change before the classifier behind the prior is trained again."""
_RECENT = 30
_REPAIR = (0.4, 1.5)
"""What doubt about a label counts for beside a new item's, as labels go from weightless to misleading."""
_SURELY = 0.95
_SURELY_STILL = 0.8
_CHECK_AFTER = 5
"""Answers of one annotator, before which the classifier is left to judge them alone."""
_MOST_CHECKS = 20
_BUSY = 0.25
"""Checking someone who gives this share of the answers comes before anything else."""
_SUSPECT, _MAYBE_USELESS = 0.4, 0.05
_LEAST_WEIGHT = 0.05
_WHOLE = 0.7
"""A label that teaches this share of what a sure one does counts in full."""
_UNRELIABLE = 0.75
"""Only where the votes alone are less sure than this may the consensus be a class that none of them names."""


class Weigher:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._model: Model | None = None
        self._held_out: dict[int, Floats | None] = {}
        """For the items that it trained on."""
        self._seen = self._size = 0

    def weigh(self, state: QueueState, now: float) -> Weighed:
        ballots = Ballots.of(state.answers.by_item, state.answers.panel, state.spec.classes)
        if not len(ballots.items):
            return Weighed(now, state.head, _changed(state, _unnameable(state, ballots)))
        consensus = aggregate(ballots.votes, self._predicted(state, ballots))
        skills, suspects = _skills(state, ballots, consensus)
        counted = np.array([not skills[name].is_poor for name in ballots.names])[ballots.votes.annotators]
        accuracy = float(np.average(consensus.accuracy[ballots.votes.annotators], weights=counted + 1e-9))
        # Where every item is to be labelled, poor annotators had better cover the pool first.
        trust = _weights(np.array([accuracy]), len(ballots.classes)) if state.spec.stopping == "never" else 1
        repair = np.interp(trust, (0, 1), _REPAIR)
        doubts = worth.gains(consensus.probabilities, accuracy) * repair
        doubts = np.maximum(doubts, _checks(ballots, consensus, suspects)).clip(max=1)
        first_gain = worth.gains(consensus.prior[-_RECENT:], accuracy).mean()
        verdicts = _verdicts(state, ballots, consensus, doubts) | _unnameable(state, ballots)
        return Weighed(
            at=now,
            seen=state.head,
            verdicts=_changed(state, verdicts),
            skills={name: each for name, each in skills.items() if each != state.people.skills.get(name)},
            first_gain=round(float(first_gain), 3),
            answers_per_label=_answers_per_label(state),
        )

    def _predicted(self, state: QueueState, ballots: Ballots) -> Floats | None:
        """By a classifier of the votes alone, so that its own say does not come back to it as a label."""
        if len(state.spec.classes) < 2 or self._engine.pool.features.is_blank:
            return None
        count, versions = len(ballots.votes.items), state.versions
        changes = max(versions.lag(self._seen, Input.VOTES), abs(count - self._size))
        if changes > _GROWTH * self._size or versions.outdated(self._seen, (Input.CLASSES, Input.PANEL)):
            self._train(state, ballots)
            self._seen, self._size = state.head, count
        assert self._model
        items = ballots.items.tolist()
        found = np.full((len(items), len(state.spec.classes)), np.nan)
        new = [at for at, item in enumerate(items) if item not in self._held_out]
        if new:
            found[new] = self._model.probabilities(self._engine.pool.features, ballots.items[new])
            self._held_out |= zip(ballots.items[new].tolist(), found[new], strict=True)
        for at, item in enumerate(items):
            if (row := self._held_out[item]) is not None:
                found[at] = row
        found = np.where(np.isnan(found), np.nanmean(found, axis=0), found)[:, ballots.classes]
        # Once one of a class's few items is held out, the classifier cannot know the class.
        found += 0.5 / np.bincount(ballots.votes.labels, minlength=len(ballots.classes)).clip(1) ** 2
        found /= found.sum(axis=1, keepdims=True)
        return found

    def _train(self, state: QueueState, ballots: Ballots) -> None:
        unaided, known = aggregate(ballots.votes).probabilities, state.known.coded(state.spec.classes)
        others = np.setdiff1d(state.known.rows.duplicates[np.flatnonzero(known >= 0)], ballots.items)
        items = np.append(others, ballots.items)
        labels = np.append(known[others], ballots.classes[unaided.argmax(axis=1)])
        weights = np.append(np.ones(len(others)), _weights(unaided.max(axis=1), unaided.shape[1]))
        reviewed = review(self._engine.learner, items, labels, len(state.spec.classes), weights)
        self._model, self._held_out = reviewed.model, dict.fromkeys(items.tolist())
        self._held_out |= zip(items[reviewed.places].tolist(), reviewed.probabilities, strict=True)


def _skills(state: QueueState, ballots: Ballots, consensus: Consensus) -> tuple[dict[str, Skill], Indices]:
    """Also the annotators who need checking."""
    people, names = state.people, ballots.names
    prices = np.array([state.spec.answer_price(name) for name in names])
    poor, useless = worth.chances_poor(
        consensus, prices, np.array([name in people.present for name in names])
    )
    is_judged = np.array([name not in state.answers.panel.trusted for name in names])
    is_poor = is_judged & (poor > [_SURELY_STILL if people.is_poor(name) else _SURELY for name in names])
    figures = skills_of(ballots, consensus)
    skills = {name: replace(figures[name], is_poor=bool(is_poor[at])) for at, name in enumerate(names)}
    is_suspect = is_judged & ~is_poor & ((poor > _SUSPECT) | (useless > _MAYBE_USELESS))
    return skills, np.flatnonzero(is_suspect & [name in people.present for name in names])


def _checks(ballots: Ballots, consensus: Consensus, suspects: Indices) -> Floats:
    """What each item is worth as a check: for each suspect, the lone answer that is hardest to believe."""
    votes, found = ballots.votes, np.zeros(len(ballots.items))
    is_alone = (votes.by_item(np.ones(len(votes.items))) == 1)[votes.items]
    for annotator in suspects.tolist():
        is_own = votes.annotators == annotator
        alone = np.flatnonzero(is_own & is_alone)
        if len(alone) and is_own.sum() >= _CHECK_AFTER and is_own.sum() - len(alone) < _MOST_CHECKS:
            item = votes.items[alone[consensus.prior[votes.items[alone], votes.labels[alone]].argmin()]]
            found[item] = is_own.mean() / _BUSY
    return found


def _verdicts(
    state: QueueState, ballots: Ballots, consensus: Consensus, doubts: Floats
) -> dict[int, Verdict]:
    classes, answers, rows = state.spec.classes, state.answers, np.arange(len(ballots.items))
    place_of = {classes[code]: at for at, code in enumerate(ballots.classes.tolist()) if code < len(classes)}
    votes, is_ruled = ballots.votes, np.zeros(len(rows), np.bool_)
    is_named = votes.by_item(np.eye(votes.classes)[votes.labels]) > 0
    is_open = is_named | (consensus.unaided.max(axis=1, keepdims=True) < _UNRELIABLE)
    chosen = (consensus.probabilities * is_open)[:, : len(place_of)].argmax(axis=1)
    for at, item in enumerate(ballots.items.tolist()):
        if settled := answers.settled_by(item):
            chosen[at] = place_of.get(settled.label or "", chosen[at])
            is_ruled[at] = settled is answers.panel.ruling(answers.by_item[item])
    confidence = np.where(is_ruled, 1, consensus.probabilities[rows, chosen])
    # The classifier has no say in the weights, or it would learn least from the labels that surprise it.
    told = np.where(is_ruled, 1, consensus.unaided[rows, chosen])
    columns = (
        ballots.classes[chosen],
        confidence.round(3),
        _weights(told, len(ballots.classes)),
        np.where(is_ruled, 0, doubts).round(2),
    )
    return {
        item: Verdict(classes[code], *figures)
        for item, code, *figures in zip(
            ballots.items.tolist(), *(part.tolist() for part in columns), strict=True
        )
    }


def _unnameable(state: QueueState, ballots: Ballots) -> dict[int, Verdict]:
    def share(item: int) -> float:
        answers = state.answers.by_item[item]
        is_ruled = state.answers.panel.ruling(answers)
        return 1.0 if is_ruled else round(sum(each.label is None for each in answers) / len(answers), 3)

    return {item: Verdict(None, share(item), 1, 0) for item in state.labels.keys() - ballots.items.tolist()}


def _changed(state: QueueState, verdicts: dict[int, Verdict]) -> dict[int, Verdict]:
    """Small drifts are not logged. Nor is anything that would end an audit or a certificate."""
    found = {}
    for item, verdict in () if state.certificate else verdicts.items():
        label, doubt = state.labels[item], state.people.doubts.of.get(item)
        if state.audit and item not in state.held_out:
            continue
        if state.audit or (abs(verdict.weight - label.weight) < 0.15 and verdict.confidence < 1):
            verdict = replace(verdict, weight=label.weight)
        if (
            doubt is None
            or (verdict.label, verdict.weight) != (label.name, label.weight)
            or abs(verdict.confidence - label.confidence) > 0.002 + 0.1 * (1 - verdict.confidence)
            or abs(verdict.doubt - doubt) > 0.01 + 0.1 * doubt
        ):
            found[item] = verdict
    return found


def _weights(confidence: Floats, classes: int) -> Floats:
    return (worth.skill(confidence, classes) ** 2 / _WHOLE).round(1).clip(_LEAST_WEIGHT, 1)


def _answers_per_label(state: QueueState) -> float:
    """As bought from those who are still asked. It moves in steps, since each makes the stop start again."""
    given = [
        [item for item, answer in state.answers.by_annotator.get(name, {}).items() if answer.price]
        for name in state.people.active
    ]
    ratio = (sum(map(len, given)) + 20) / (len(set().union(*given)) + 20)
    before = state.people.weighed.answers_per_label
    return round(ratio, 2) if abs(ratio / before - 1) > 0.1 else before
