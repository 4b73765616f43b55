"""Where a search stands: its ranking and belief, and what to ask about next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stopwise.contract.goals import FindGoal
from stopwise.core import planner
from stopwise.core.goal import Step, Unread
from stopwise.core.learning import NO_LABEL, Training
from stopwise.core.pool import Floats, Indices
from stopwise.core.row_labels import MODEL, RowLabels
from stopwise.core.sampler import Sampler
from stopwise.core.space import chunks
from stopwise.goals.find import belief
from stopwise.goals.find.belief import Belief
from stopwise.goals.find.certificate import Design, Standing
from stopwise.goals.find.outlook import Forecast, depths_of
from stopwise.goals.find.ranking import Labels, Ranker
from stopwise.queues.results import Pick, Plan, Progress
from stopwise.queues.state import QueueState


@dataclass(frozen=True)
class Ranked:
    items: Indices
    """Unread ones, the likeliest first."""
    chances: Floats
    belief: Belief


class Search:
    """Of the labels that a state has when this is made."""

    def __init__(self, state: QueueState, goal: FindGoal, training: Training, ranker: Ranker) -> None:
        self._state, self._goal, self._training, self._ranker = state, goal, training, ranker
        self._hints = ranker.hints(state, goal.name)
        self.labels = Labels.of(state, goal.name)
        self._unread = training.order[~np.isin(training.order, self.labels.items)]

    @cached_property
    def ranked(self) -> Ranked:
        """Of a large pool, the likeliest part and a sample of the rest."""
        if not self.labels.found:
            return self._rank(self._unread, np.ones(len(self._unread)))
        is_listed = self._ranker.shortlist(self.labels, self._unread, self._hints)
        rest = self._unread[~is_listed]
        sample = planner.window_of(rest, len(self.labels.items))
        counts = np.append(np.ones(is_listed.sum()), np.full(len(sample), len(rest) / max(len(sample), 1)))
        return self._rank(np.append(self._unread[is_listed], sample), counts)

    def forecast(self) -> Forecast:
        """Reading on does not reach items that were skipped or are held, so they must not keep it going."""
        believed, unread, chances = self.ranked.belief, len(self._unread), self.ranked.chances
        out = np.flatnonzero(np.isin(self.ranked.items, list(self._state.leases.pending)))
        depths, lost = depths_of(unread), np.append(0, chances[out].cumsum())
        passed = np.searchsorted(out - np.arange(len(out)), depths)
        held = chances[np.setdiff1d(out, self._skipped())].max(initial=0)
        finds = (np.interp(depths + passed, believed.depths, believed.finds) - lost[passed]).clip(0)
        return Forecast(
            len(self.labels.items), self.labels.found, unread, np.array(believed.remaining()), finds, held
        )

    def next_step(self, sampler: Sampler, now: float) -> Step:
        state, goal = self._state, self._goal
        if goal.recall is None:
            return self._plan(self._likeliest(sampler), None)
        if state.snapshot:
            standing = Standing.of(state, goal, state.snapshot, now)
            if asked := len(standing.unread) + len(standing.sample):
                phase = Progress("auditing" if len(standing.sample) else "labelling", standing.labels_to_go)
                return self._plan(np.append(standing.unread, standing.sample), phase)
            if not state.certificate and not (asked := len(state.leases.live(now))):
                return standing.figures
            return self._plan(standing.sample, Progress("labelling" if asked else "certified", asked))

        chances = np.zeros(state.known.size - len(state.references()) + 1)
        if len(self._unread):
            places = np.delete(np.arange(len(self._unread)), self._skipped())
            chances[: len(places)] = self.ranked.belief.chances(places.astype(float) + 0.5)
        design = Design.best(goal, self.labels.found, chances, len(state.snapshots))
        if design.is_due:
            return design.snapshot(state, goal, *self._rows_to_freeze(), now)
        progress = Progress("searching", min(design.labels, len(chances) - 1))
        return self._plan(self._likeliest(sampler), progress if len(self._unread) else None)

    def unread(self) -> Unread:
        """For every row that has no label."""
        state, training, ranked = self._state, self._training, self._whole
        wanted, size = state.spec.classes.index(self._goal.name), state.known.size
        found = Unread(np.full(size, NO_LABEL), np.ones(size), np.zeros(size), np.zeros(size, np.int64))
        for part in chunks(len(ranked.items), 16_384):
            items, chances = ranked.items[part], ranked.chances[part]
            shares = np.full((len(items), training.classes), 1e-12)
            if training.classes > 2:
                shares += training.probabilities(items)
            shares[:, wanted] = 0
            shares *= ((1 - chances) / shares.sum(axis=1).clip(1e-300))[:, None]
            shares[:, wanted] = chances
            found.codes[items], found.confidence[items] = shares.argmax(axis=1), shares.max(axis=1)
        found.chances[ranked.items] = ranked.chances
        found.ranks[ranked.items] = np.arange(len(ranked.items)) + 1
        return Unread._make(column[state.known.rows.duplicates[:size]] for column in found)

    @cached_property
    def _whole(self) -> Ranked:
        is_whole = len(self.ranked.items) == len(self._unread)
        return self.ranked if is_whole else self._rank(self._unread, np.ones(len(self._unread)))

    def _rank(self, items: Indices, counts: Floats) -> Ranked:
        labels = self.labels
        if not len(items):
            return Ranked(items, counts, Belief.blind(len(labels.items), 0))
        if not labels.found:
            blind, hinted = Belief.blind(int(labels.is_evidence.sum()), len(items)), self._hints.scores(items)
            order = np.arange(len(items)) if hinted is None else np.argsort(-hinted, kind="stable")
            return Ranked(items[order], np.full(len(items), blind.finds[-1] / len(items)), blind)
        scores = self._ranker.scores(labels, items, self._hints, self._training)
        held_out, scores = np.split(scores, [len(labels.items)])
        judged = ~np.isnan(held_out) & labels.is_evidence
        believed = Belief.of(
            np.append(held_out[judged], scores),
            np.append(np.full(judged.sum(), 1 / judged.mean()), counts),
            labels.is_find[judged],
            belief.TEXTS if self._ranker.reads_words else belief.OTHERS,
        )
        order = np.argsort(-scores, kind="stable")
        return Ranked(items[order], believed.chances(counts[order].cumsum() - counts[order] / 2), believed)

    def _likeliest(self, sampler: Sampler) -> Indices:
        state, pending = self._state, list(self._state.leases.pending)
        unread = self._unread[~np.isin(self._unread, pending)]
        if self.labels.found or not len(unread):
            return self.ranked.items
        count, turn = planner.list_length(state), len(self.labels.items) + len(pending)
        picks = self._hints.first_picks(unread, turn, count, state.spec.seed)
        if picks is None:
            picks = sampler.rank(self._training, planner.window_of(unread, turn), count)
        return np.append(picks, unread)

    def _skipped(self) -> Indices:
        """Their places in the ranking."""
        skipped = [item for item, skips in self._state.leases.pending.items() if skips]
        return np.flatnonzero(np.isin(self.ranked.items, skipped))

    def _rows_to_freeze(self) -> tuple[Indices, Floats]:
        """Every row without a reference label. Those with another label are taken at their word."""
        state, labels, unread = self._state, RowLabels.of(self._state), self.unread()
        rows = np.delete(np.arange(state.known.size), state.references())
        is_listed = labels.codes[rows] == state.spec.classes.index(self._goal.name)
        places = np.where(labels.sources[rows] == MODEL, unread.ranks[rows], np.where(is_listed, 0, np.inf))
        rows = rows[np.argsort(places, kind="stable")]
        return rows, unread.chances[rows]

    def _plan(self, asked: Indices, progress: Progress | None) -> Plan:
        state, count = self._state, planner.list_length(self._state)
        asked = asked[~np.isin(asked, list(state.leases.pending))]
        listed = list(dict.fromkeys(asked[: 2 * count].tolist()))[:count]
        labelled = set(self.labels.items.tolist())
        picks = [
            Pick(row, state.name_of(row), 0.0, is_check=int(state.known.rows.duplicates[row]) in labelled)
            for row in listed
        ]
        more = not np.isin(asked, listed).all()
        return Plan(state.head, len(self.labels.items), 0, [], picks, False, more, progress)
