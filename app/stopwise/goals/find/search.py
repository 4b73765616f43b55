"""Where a search stands: its ranking and belief, and what to ask about next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import zscore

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

_PATIENCE = 60
"""After so many labels without a find, a hunch gets every fourth turn in place of every second."""
_NOISE = 0.5
"""Keeps the first picks from being all alike."""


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
        self._description = (state.spec.class_descriptions or {}).get(goal.name)
        self.labels = Labels.of(state, goal.name)
        self._unread = training.order[~np.isin(training.order, self.labels.items)]

    @cached_property
    def ranked(self) -> Ranked:
        """Of a large pool, the likeliest part and a sample of the rest."""
        if not self.labels.found:
            return self._rank(self._unread, np.ones(len(self._unread)))
        is_listed = self._ranker.shortlist(self.labels, self._unread, self._description)
        rest = self._unread[~is_listed]
        sample = planner.window_of(rest, len(self.labels.items))
        counts = np.append(np.ones(is_listed.sum()), np.full(len(sample), len(rest) / max(len(sample), 1)))
        return self._rank(np.append(self._unread[is_listed], sample), counts)

    def forecast(self) -> Forecast:
        believed, unread = self.ranked.belief, len(self._unread)
        finds = np.interp(depths_of(unread), believed.depths, believed.finds)
        return Forecast(
            len(self.labels.items), self.labels.found, unread, np.array(believed.remaining()), finds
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

        labelled = state.known.size - len(state.references()) - len(self._unread)
        chances = np.append(
            self.ranked.belief.chances(np.arange(0.5, len(self._unread), dtype=float)), np.zeros(labelled + 1)
        )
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
            shares = (
                training.probabilities(items)
                if training.classes > 2
                else np.zeros((len(items), training.classes))
            )
            shares += 1e-12
            shares[:, wanted] = 0
            shares *= ((1 - chances) / shares.sum(axis=1).clip(1e-300))[:, None]
            shares[:, wanted] = chances
            found.codes[items], found.confidence[items] = shares.argmax(axis=1), shares.max(axis=1)
        found.chances[ranked.items], found.ranks[ranked.items] = (
            ranked.chances,
            np.arange(len(ranked.items)) + 1,
        )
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
            blind, hunch = (
                Belief.blind(len(labels.items), len(items)),
                self._ranker.hunch(items, self._description),
            )
            order = np.arange(len(items)) if hunch is None else np.argsort(-hunch, kind="stable")
            return Ranked(items[order], np.full(len(items), blind.finds[-1] / len(items)), blind)
        scores = self._ranker.scores(labels, items, self._description, self._training)
        judged = ~np.isnan(scores.labelled)
        believed = Belief.of(
            np.append(scores.labelled[judged], scores.unread),
            np.append(np.full(judged.sum(), 1 / judged.mean()), counts),
            labels.is_find[judged],
            belief.TEXTS if self._ranker.reads_words else belief.OTHERS,
        )
        order = np.argsort(-scores.unread, kind="stable")
        return Ranked(items[order], believed.chances(counts[order].cumsum() - counts[order] / 2), believed)

    def _likeliest(self, sampler: Sampler) -> Indices:
        """Until the first find, a hunch takes turns with random draws, in case it is wrong."""
        state, unread = self._state, self._unread
        if self.labels.found or len(unread) < 2:
            return self.ranked.items
        count = planner.list_length(state) + len(state.leases.pending)
        hunch = self._ranker.hunch(unread, self._description)
        if hunch is None:
            return np.append(
                sampler.rank(self._training, planner.window_of(unread, planner.turn_of(state)), count), unread
            )
        noise = np.random.default_rng([state.spec.seed, 5]).gumbel(0, _NOISE, state.known.size)
        best = unread[np.argsort(-np.nan_to_num(zscore(hunch)) - noise[unread])]
        turns = len(self.labels.items) + len(state.leases.pending) + np.arange(count)
        is_hunch = turns % np.where(turns < _PATIENCE, 2, 4) == 0
        lanes = (
            iter(lane[~np.isin(lane, list(state.leases.pending))].tolist())
            for lane in (unread[: 2 * count], best[: 2 * count])
        )
        drawn, hunches = lanes
        mixed = [next(hunches if turn else drawn, unread[0]) for turn in is_hunch]
        return np.append(np.array(mixed, np.int64), unread)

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
