"""What a queue whose goal is the data set does next: train, audit, or have people label the rest."""

import numpy as np

from stopwise.contract.certificates import Phase
from stopwise.contract.spec import DatasetGoal
from stopwise.core import planner
from stopwise.core.learning import Training
from stopwise.core.pool import Floats, Indices, Pool
from stopwise.core.sampler import Sampler
from stopwise.exports.predictor import Predictor
from stopwise.goals.dataset import bound
from stopwise.goals.dataset.audit_state import AuditState
from stopwise.goals.dataset.effort import Effort, chances_wrong, stage_shares
from stopwise.queues.events import AuditSnapshot
from stopwise.queues.results import Plan, Progress
from stopwise.queues.state import QueueState

_FAIR_SAMPLE = 20_000
_LEAST_TRAINING = 0.3
"""As a share of the smallest audit. A model's doubts say little before that."""
_SECOND_AUDIT_MARGIN = 1.25


def next_step(
    state: QueueState, pool: Pool, training: Training, sampler: Sampler, now: float
) -> Plan | AuditSnapshot:
    """A plan to publish or, once an audit is due, the event to log before planning again."""
    goal = state.spec.goal
    if not isinstance(goal, DatasetGoal):
        return planner.plan(state, training, sampler)

    standing = AuditState.of(state, state.frozen) if state.frozen else None
    if standing and not len(standing.untrusted):
        phase: Phase = "labelling" if state.pending else "certified"
        return _plan(state, training, standing.untrusted, None, Progress(phase, len(state.pending)))

    is_open = np.ones(len(pool.duplicates), np.bool_)
    is_open[training.items] = is_open[training.refused] = False
    unlabelled = training.order[is_open[training.order]]
    rows = pool.duplicates[is_open[pool.duplicates]]
    allowed, risk = (
        goal.allowed_errors(len(pool.duplicates)),
        bound.risk_of_audit(state.freezes, goal.confidence),
    )
    effort = _effort(state, training, rows, len(unlabelled))
    at_once = effort.with_audit_now(allowed, risk)
    later = effort.with_more_training(allowed, risk, len(training.items))
    to_go = min(at_once, later)

    if standing:
        sample, to_finish = _audit_on(state, standing)
        if to_finish <= _SECOND_AUDIT_MARGIN * to_go + 1:
            if len(sample):
                return _plan(state, training, sample, None, Progress("auditing", to_finish))
            asked = unlabelled[np.isin(unlabelled, standing.untrusted)]
            return _plan(state, training, asked, sampler, Progress("labelling", to_finish))
    is_trained = len(training.items) >= _LEAST_TRAINING * len(rows) * stage_shares(allowed, risk)[1][0]
    if len(rows) <= allowed or (is_trained and at_once <= later):
        return _freeze(state, training, rows, allowed, risk, now)
    return _plan(state, training, unlabelled, sampler, Progress("training", round(to_go)))


def _audit_on(state: QueueState, standing: AuditState) -> tuple[Indices, int]:
    """What the next stage lacks, unless labelling the rest is cheaper; and the labels to come."""
    frozen, items, done = state.frozen, standing.ranking.items, standing.audited
    assert frozen
    ahead = [stage for stage in frozen.stages if stage.sampled > done]
    fair = slice(None, None, len(items) // _FAIR_SAMPLE + 1)
    chances = chances_wrong(state, standing.ranking.confidence[fair].astype(float), frozen.trained_on)
    # Copies of an item come free with its label.
    unanswered = ~np.isin(items[fair], list(state.labels)) / np.bincount(items)[items[fair]]
    tolerated = np.array([stage.tolerated for stage in ahead], np.int64)
    shares = np.array([stage.sampled for stage in ahead]) / len(items)
    labels = Effort.of(len(items), chances, unanswered).to_reach(
        tolerated, shares, standing.kept, done / len(items), standing.wrong
    )
    if labels.min(initial=np.inf) >= len(standing.untrusted):
        return np.empty(0, np.int64), len(standing.untrusted)
    lacking = dict.fromkeys(items[frozen.sample[done : ahead[0].sampled]].tolist())
    sample = np.array([item for item in lacking if item not in state.labels])
    return sample, max(round(labels.min()), len(sample))


def _effort(state: QueueState, training: Training, rows: Indices, distinct: int) -> Effort:
    fair = rows if len(rows) <= _FAIR_SAMPLE else np.random.default_rng(0).choice(rows, _FAIR_SAMPLE)
    _, confidence = _likeliest(training, fair)
    chances = np.sort(chances_wrong(state, confidence, len(training.items)))
    return Effort.of(len(rows), chances, np.full(len(fair), distinct / max(len(rows), 1)))


def _likeliest(training: Training, items: Indices) -> tuple[Indices, Floats]:
    """The guarantee counts mistakes, so their weights play no part."""
    found = Predictor(training.model, training.classes, None, None).predict(training.features, items)
    return found["label"], found["confidence"]


def _freeze(
    state: QueueState, training: Training, rows: Indices, allowed: int, risk: float, now: float
) -> AuditSnapshot:
    items, copy_of = np.unique(rows, return_inverse=True)
    codes, confidence = _likeliest(training, items)
    ranks = copy_of[np.lexsort((rows, -confidence[copy_of]))]
    stages = bound.stages(len(rows), allowed, risk)
    random = np.random.default_rng([state.spec.seed, 3, state.freezes])
    return AuditSnapshot(
        at=now,
        trained_on=len(training.items),
        classes=state.spec.classes,
        ranking=items[ranks].astype("<i4").tobytes(),
        predictions=codes[ranks].astype("<i2").tobytes(),
        confidence=confidence[ranks].astype("<f4").tobytes(),
        sample=random.choice(len(rows), stages[-1].sampled, replace=False).tolist(),
        allowed=allowed,
        stages=stages,
    )


def _plan(
    state: QueueState, training: Training, asked: Indices, sampler: Sampler | None, progress: Progress
) -> Plan:
    """Ask about these items, in the sampler's order if there is one."""
    asked = asked[~np.isin(asked, list(state.pending))]
    count = planner.list_length(state)
    listed = asked[:count]
    if sampler and len(asked) and training.classes:
        listed = sampler.rank(training, planner.window_of(asked, state.changes), count)
    return Plan(
        edition=state.edition,
        changes=state.changes,
        trained_on=len(training.items),
        random_share=0,
        random=[],
        active=planner.picks(state, training, listed),
        more_random=False,
        more_active=len(asked) > len(listed),
        progress=progress,
    )
