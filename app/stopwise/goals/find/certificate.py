"""The certificate of recall, which assumes nothing of the ranking.

The unread rows' ranking is frozen, and a uniform sample of them is read. Then the ranking is read from the
top, until all but `tolerated` of the sample's finds lie above that point. As in `dataset.bound`, more than
`allowed` finds lie below it unsampled only by a hypergeometric chance.

`allowed` follows from the finds so far, so each new find shortens the sample. That is sound: whenever the
recall is in fact too low, `allowed` is below a count that the truth alone fixes.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaincinv

from stopwise.contract.goals import FindGoal
from stopwise.core.pool import Floats, Indices
from stopwise.core.row_labels import MODEL, RowLabels
from stopwise.goals.dataset import bound
from stopwise.goals.dataset.audit_state import Ranking
from stopwise.queues.events import AuditSnapshot, Certified, Stage
from stopwise.queues.state import QueueState

_TOLERATED = (0, 1, 2, 4, 8, 16, 32)
_SHAPE = 2
"""Of the negative binomial that finds in a sample are expected to follow."""
_POINTS = 200


@dataclass(frozen=True)
class Design:
    """The cheapest sample, by the chances that the belief gives."""

    tolerated: int
    labels: int
    is_due: bool
    """False while the likeliest row would probably have to be read anyway."""

    @classmethod
    def best(cls, goal: FindGoal, found: int, chances: Floats, audits: int) -> "Design":
        """`chances` has the likeliest row first."""
        risk = bound.risk_of_audit(audits, goal.confidence)
        designs = []
        for tolerated in _TOLERATED:
            allowed = goal.allowed_misses(found + max(chances.sum() - tolerated - 1, 0))
            share = float(betaincinv(tolerated + 1, allowed + 1, 1 - risk))
            needed = _chances_needed(chances, share, np.full(len(chances), tolerated))
            labels = len(chances) * (share + (1 - share) * needed.mean())
            designs.append(cls(tolerated, round(labels), bool(found and needed[0] < 0.5)))
        return min(designs, key=lambda design: design.labels)

    def snapshot(
        self, state: QueueState, goal: FindGoal, rows: Indices, chances: Floats, now: float
    ) -> AuditSnapshot:
        """`rows` and `chances` have the likeliest first."""
        risk = bound.risk_of_audit(len(state.snapshots), goal.confidence)
        allowed = goal.allowed_misses(state.answers.counts[goal.name])
        return AuditSnapshot(
            at=now,
            trained_on=len(state.labels),
            classes=[],
            ranking=rows[::-1].astype("<i4").tobytes(),
            predictions=np.full(len(rows), -1, "<i2").tobytes(),
            confidence=(1 - chances[::-1]).astype("<f4").tobytes(),
            sample=np.random.default_rng([state.spec.seed, 3, len(state.snapshots)])
            .permutation(len(rows))
            .tolist(),
            allowed=allowed,
            stages=[Stage(bound.sample_size(len(rows), allowed, self.tolerated, risk), self.tolerated, risk)],
        )


@dataclass(frozen=True)
class Standing:
    """What a snapshot still needs. It follows from the current answers, so corrections move it."""

    unread: Indices
    """Rows above the cut, the likeliest first."""
    sample: Indices
    labels_to_go: int
    figures: Certified

    @classmethod
    def of(cls, state: QueueState, goal: FindGoal, snapshot: AuditSnapshot, now: float) -> "Standing":
        ranking, labels, tolerated = Ranking.of(snapshot), RowLabels.of(state), snapshot.stages[0].tolerated
        rows, is_read = ranking.items.astype(np.int64), np.zeros(len(labels.codes), np.bool_)
        is_read[state.references()] = True
        is_listed = (labels.codes == state.spec.classes.index(goal.name)) & (labels.sources != MODEL)
        found = int(np.count_nonzero(is_listed & is_read))

        allowed = goal.allowed_misses(found)
        risk = bound.risk_of_audit(len(state.snapshots) - 1, goal.confidence)
        sample = np.array(snapshot.sample[: bound.sample_size(len(rows), allowed, tolerated, risk)], np.int64)
        hits = np.sort(sample[(is_listed & is_read)[rows[sample]]])
        kept = int(min(hits[tolerated:], default=len(rows)))

        is_owed = ~is_read & ~_is_copy_of(state, is_listed & is_read, is_listed)
        is_owed[rows[:kept]] &= is_listed[rows[:kept]]
        above = rows[is_owed[rows]][::-1]
        unread = np.append(np.setdiff1d(np.flatnonzero(is_owed), above), above)
        open_places = sample[~is_read[rows[sample]] & ~is_owed[rows[sample]]]

        # Known finds that are still to be confirmed will shorten the sample.
        likely = goal.allowed_misses(found + int(np.count_nonzero(is_owed & is_listed)))
        to_sample = np.isin(
            open_places, sample[: bound.sample_size(len(rows), likely, tolerated, risk)]
        ).sum()
        rest = np.flatnonzero((~is_read & ~is_owed)[rows[:kept]])[::-1]
        share = to_sample / max(len(rest), 1)
        chances = 1 - ranking.confidence[rest].astype(float)
        needed = _chances_needed(chances, share, tolerated - np.searchsorted(hits, rest))
        further = max(len(rest) - to_sample, 0) * needed.mean() if len(rest) else 0
        figures = Certified(
            at=now,
            items=len(is_read),
            model_labelled=int(np.count_nonzero(labels.sources == MODEL)),
            allowed=allowed,
            ranked=len(rows),
            risk=risk,
            sampled=len(sample),
            tolerated=tolerated,
            kept=kept,
            found=found,
        )
        return cls(unread, rows[open_places], round(len(unread) + to_sample + further), figures)


def _is_copy_of(
    state: QueueState, is_found: NDArray[np.bool_], is_listed: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """A find's copies are exported as finds, so they cannot be missed."""
    duplicates = state.known.rows.duplicates[: len(is_found)]
    return is_listed & np.isin(duplicates, duplicates[is_found])


def _chances_needed(chances: Floats, share: float, tolerated: Indices) -> Floats:
    """At even steps down a ranking, that the sample holds more than `tolerated` finds from there on."""
    steps = np.linspace(0, len(chances) - 1, min(len(chances), _POINTS)).astype(int)
    expected = share * chances[::-1].cumsum()[::-1][steps]
    needed: Floats = betainc(tolerated[steps] + 1, _SHAPE, expected / (expected + _SHAPE))
    return needed
