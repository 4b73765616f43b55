"""What a queue whose goal is the data set does next: train, audit, or have people label the rest."""

from dataclasses import dataclass

import numpy as np

from stopwise.contract.certificates import Phase
from stopwise.contract.goals import DatasetGoal
from stopwise.core import planner
from stopwise.core.goal import Step
from stopwise.core.learning import Training, predict
from stopwise.core.pool import Indices
from stopwise.core.row_labels import MODEL, RowLabels
from stopwise.core.sampler import Sampler
from stopwise.goals.dataset import bound
from stopwise.goals.dataset.audit_state import AuditState
from stopwise.goals.dataset.doubt import Doubt, chances_wrong
from stopwise.goals.dataset.effort import Effort, stage_shares
from stopwise.queues.events import AuditSnapshot
from stopwise.queues.results import Pick, Plan, Progress
from stopwise.queues.state import QueueState

_FAIR_SAMPLE = 20_000
_LEAST_TRAINING = 0.3
"""As a share of the smallest audit. A model's doubts say little before that."""
_SECOND_AUDIT_MARGIN = 1.25


class Steps:
    def __init__(self) -> None:
        self._doubt = Doubt()

    def next(self, state: QueueState, training: Training, sampler: Sampler, now: float) -> Step:
        assert isinstance(state.spec.goal, DatasetGoal)
        return _Choice(state, training, sampler, RowLabels.of(state), self._doubt).best(state.spec.goal, now)


@dataclass(frozen=True)
class _Choice:
    state: QueueState
    training: Training
    sampler: Sampler
    labels: RowLabels
    doubt: Doubt

    def best(self, limit: DatasetGoal, now: float) -> Step:
        state, labels, trained_on = self.state, self.labels, len(self.training.items)
        audit = (
            AuditState.of(state, state.snapshot, labels) if state.snapshot and _meets(state, limit) else None
        )
        if audit and not len(audit.untrusted):
            if state.certificate:
                return self._plan(audit.untrusted, "certified", 0)
            out = len(state.leases.pending)
            return self._plan(audit.untrusted, "labelling", out) if out else audit.figures(labels, now)

        rows = np.delete(np.arange(len(labels.codes)), state.references())
        unlabelled = self.training.order[labels.sources[self.training.order] == MODEL]
        allowed = limit.allowed_errors(len(labels.codes))
        risk = bound.risk_of_audit(len(state.snapshots), limit.confidence)
        effort, stages = self._effort(rows), stage_shares(allowed, risk)
        at_once = effort.with_audit_now(allowed, stages)
        later = effort.with_more_training(allowed, stages, trained_on) if len(unlabelled) else at_once
        to_go = min(at_once, later)

        if audit:
            sample, to_finish = self._audit_on(audit)
            if to_finish <= _SECOND_AUDIT_MARGIN * to_go + 1:
                if len(sample):
                    return self._plan(sample, "auditing", to_finish)
                # What trains the model comes first, in case a second audit then becomes cheaper.
                new = unlabelled[np.isin(unlabelled, audit.untrusted)]
                return self._plan(new, "labelling", to_finish, then=np.setdiff1d(audit.untrusted, new))
        is_trained = trained_on >= _LEAST_TRAINING * len(rows) * stages[1][0] or not len(unlabelled)
        if len(rows) <= allowed or (is_trained and at_once <= later):
            return self._snapshot(rows, allowed, risk, now)
        return self._plan(unlabelled, "training", round(to_go), then=rows[:0])

    def _effort(self, rows: Indices) -> Effort:
        fair = rows if len(rows) <= _FAIR_SAMPLE else np.random.default_rng(0).choice(rows, _FAIR_SAMPLE)
        _, confidence = self.doubt.predictions(self.state, self.training, self.labels, fair)
        is_check = self.labels.sources[fair] != MODEL
        chances = chances_wrong(self.state, confidence, is_check, len(self.training.items))
        return Effort.of(len(rows), np.sort(chances), np.ones(len(fair)))

    def _audit_on(self, audit: AuditState) -> tuple[Indices, int]:
        """What the next stage lacks, unless labelling the rest is cheaper; and the labels to come."""
        snapshot, items, done = audit.snapshot, audit.ranking.items, audit.audited
        ahead = [stage for stage in snapshot.stages if stage.sampled > done]
        if not ahead:
            return items[:0].astype(np.int64), len(audit.untrusted)
        fair = slice(None, None, len(items) // _FAIR_SAMPLE + 1)
        is_check = (self.labels.sources[items[fair]] != MODEL) & ~np.isin(items[fair], list(self.state.draws))
        chances = chances_wrong(
            self.state, audit.ranking.confidence[fair].astype(float), is_check, snapshot.trained_on
        )
        tolerated = np.array([stage.tolerated for stage in ahead], np.int64)
        shares = np.array([stage.sampled for stage in ahead]) / len(items)
        labels = Effort.of(len(items), chances, np.where(audit.is_answered[items[fair]], 0.0, 1.0)).to_reach(
            tolerated, shares, audit.kept, done / len(items), audit.wrong
        )
        # No stage can vouch for what lies outside the ranking, or inside its top and has changed since.
        labels += len(audit.untrusted) - np.count_nonzero(np.isin(audit.untrusted, items[audit.kept :]))
        lacking = items[snapshot.sample[done : ahead[0].sampled]].astype(np.int64)
        sample = lacking[~audit.is_answered[lacking]]
        if labels.min() >= len(audit.untrusted):
            return sample[:0], len(audit.untrusted)
        return sample, max(round(labels.min()), len(sample))

    def _snapshot(self, rows: Indices, allowed: int, risk: float, now: float) -> AuditSnapshot:
        state = self.state
        codes, confidence = self.doubt.predictions(state, self.training, self.labels, rows)
        is_check = self.labels.sources[rows] != MODEL
        chances = chances_wrong(state, confidence, is_check, len(self.training.items))
        ranks = np.lexsort((rows, -confidence, chances))
        stages = bound.stages(len(rows), allowed, risk)
        random = np.random.default_rng([state.spec.seed, 3, len(state.snapshots)])
        return AuditSnapshot(
            at=now,
            trained_on=len(self.training.items),
            classes=state.spec.classes,
            ranking=rows[ranks].astype("<i4").tobytes(),
            predictions=codes[ranks].astype("<i2").tobytes(),
            confidence=confidence[ranks].astype("<f4").tobytes(),
            sample=random.choice(len(rows), stages[-1].sampled, replace=False).tolist(),
            allowed=allowed,
            stages=stages,
        )

    def _plan(self, asked: Indices, phase: Phase, to_go: int, then: Indices | None = None) -> Plan:
        """Ask about these rows in order or, if there is a `then`, in the sampler's order and then those."""
        state, count = self.state, planner.list_length(self.state)
        asked = asked[~np.isin(asked, list(state.leases.pending))]
        listed, left = asked[:count], len(asked)
        if then is not None:
            if self.training.own and self.training.features.is_blank:
                # There is nothing to learn of the items, and the least sure need a person anyway.
                sure = predict(self.training.model, self.training.metric, self.training.features, asked)[1]
                listed = asked[np.argsort(sure, kind="stable")[:count]]
            elif len(asked) and self.training.classes:
                listed = self.sampler.rank(
                    self.training, planner.window_of(asked, planner.turn_of(state)), count
                )
            then = then[~np.isin(then, list(state.leases.pending))]
            listed = np.append(listed, then[: count - len(listed)] if len(listed) == left else then[:0])
            left += len(then)
        return Plan(
            seen=state.head,
            trained_on=len(self.training.items),
            random_share=0,
            random=[],
            active=self._picks(listed),
            more_random=False,
            more_active=left > len(listed),
            progress=Progress(phase, to_go),
        )

    def _picks(self, rows: Indices) -> list[Pick]:
        picks = planner.picks(self.state, self.training, rows)
        places, names = np.flatnonzero(self.labels.sources[rows] != MODEL), [*self.state.spec.classes, None]
        codes, confidence = self.doubt.predictions(self.state, self.training, self.labels, rows[places])
        for at, code, sure in zip(places.tolist(), codes.tolist(), confidence.tolist(), strict=True):
            picks[at] = Pick(picks[at].item, names[code], round(sure, 6), is_check=True)
        return picks


def _meets(state: QueueState, limit: DatasetGoal) -> bool:
    """Whether the snapshot's guarantee is enough, as the limit may have been tightened since."""
    assert state.snapshot
    risk = bound.risk_of_audit(len(state.snapshots) - 1, limit.confidence)
    is_sure = sum(stage.risk for stage in state.snapshot.stages) <= risk * (1 + 1e-9)
    return is_sure and state.snapshot.allowed <= limit.allowed_errors(state.known.size)
