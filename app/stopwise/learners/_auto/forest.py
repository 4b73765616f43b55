"""Randomised trees. A node tries a whole block of columns in one vector pass over its rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stopwise.core.jit import kernel
from stopwise.core.pool import Floats, Indices
from stopwise.learners._auto.scale import Matrix
from stopwise.learners._stored import require, require_below

Nodes = NDArray[np.uint32]

LANES = 64
_FOLDS = 4
_ABSENT = -2
"""The fold of a row that all trees of a round leave out."""
_NOISE = 4096
_WALKERS = 16


@dataclass(frozen=True)
class Forest:
    nodes: Nodes
    """A row a node: column, threshold's bits, left child, class. A leaf is its own left child."""
    roots: Nodes

    def votes(self, points: Matrix, classes: int) -> Matrix:
        votes = np.zeros((len(points), classes), np.float32)
        _vote(self.nodes, self.roots, points, np.arange(len(points), dtype=np.uint32), votes)
        votes /= len(self.roots)
        return votes

    def check(self, width: int, classes: int) -> None:
        """Every walk must go down, and end at a leaf."""
        column, _, left, label = self.nodes.T
        own, count = np.arange(len(left)), len(left)
        is_leaf = (left == own) & (self.nodes.view(np.float32)[:, 1] == np.inf)
        require(len(self.roots) and (is_leaf | (left > own) & (left < count - 1)).all(), "nodes")
        require_below(self.roots, count, "roots")
        require_below(column, width, "columns in nodes")
        require_below(label, classes, "classes in nodes")


def grow(
    points: Matrix, labels: Indices, weights: Floats, trees: int, tried: float, seed: int
) -> tuple[Forest, Matrix]:
    """A forest whose nodes try about `tried` cuts, and each row's votes from the trees that never saw it.

    A row's weight is its chance to take part in each round of trees. Every class must have a row.
    """
    (count, width), classes = points.shape, labels.max() + 1
    random = np.random.default_rng(seed)
    blocks = -(-width // LANES)
    columns = np.resize(random.permutation(width), (blocks, LANES))
    lanes = np.ascontiguousarray(points[:, columns].transpose(1, 0, 2))
    noise = random.random(_NOISE + LANES, np.float32)
    nodes, roots = np.empty((2 * count * trees, 4), np.uint32), np.empty(trees, np.uint32)
    held_out = np.zeros((count, classes), np.float32)
    chances, lottery = weights.copy(), np.random.default_rng([seed, 1])
    surest_first = np.argsort(-weights, kind="stable")
    chances[surest_first[np.unique(labels[surest_first], return_index=True)[1]]] = 1
    used = 0
    for first in range(0, trees, _FOLDS):
        folds = np.empty(count, np.int64)
        absent = lottery.random(count) >= chances
        folds[np.argsort(labels + random.random(count) + classes * absent)] = np.arange(count) % _FOLDS
        # A class's only example is in every tree.
        folds[np.bincount(labels[~absent])[labels] == 1] = -1
        folds[absent] = _ABSENT
        state = int(random.integers(1, 1 << 62))
        used = _grow_folds(
            lanes, columns, labels, folds, tried, noise, state, nodes, roots[first:], used, points, held_out
        )
    return Forest(nodes[:used].copy(), roots), held_out / held_out.sum(axis=1, keepdims=True).clip(1)


@kernel
def _grow_folds(
    lanes: Matrix,
    columns: Indices,
    labels: Indices,
    folds: Indices,
    tried: float,
    noise: Matrix,
    state: int,
    nodes: Nodes,
    roots: Nodes,
    used: int,
    points: Matrix,
    held_out: Matrix,
) -> int:
    """Add a tree without each fold to `nodes`, and let it vote on that fold. Gives the nodes now used."""
    count, classes = held_out.shape
    thresholds = nodes.view(np.float32)
    rows, spare = np.empty(count, np.uint32), np.empty(count, np.uint32)
    stack = np.empty((count + 1, 3), np.int64)
    scratch = np.empty((6, LANES), np.float32)
    # Rows stay sorted by class, so a node is pure if its ends agree.
    by_class = np.empty(count, np.uint32)
    starts = np.zeros(classes + 1, np.int64)
    for row in range(count):
        starts[labels[row] + 1] += 1
    for label in range(classes):
        starts[label + 1] += starts[label]
    for row in range(count):
        by_class[starts[labels[row]]] = row
        starts[labels[row]] += 1

    for fold in range(_FOLDS):
        kept = left_out = 0
        for at in range(count):
            rows[kept] = by_class[at]
            kept += folds[by_class[at]] != fold and folds[by_class[at]] != _ABSENT
        roots[fold] = used
        stack[0, 0], stack[0, 1], stack[0, 2] = used, 0, kept
        used += 1
        depth = 1
        while depth:
            depth -= 1
            node, start, end = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            state = _next(state)
            block, lane, cut = -1, 0, np.float32(np.inf)
            if labels[rows[start]] != labels[rows[end - 1]]:
                block, lane, cut = _best_cut(lanes, labels, rows, start, end, tried, noise, state, scratch)
            thresholds[node, 1] = cut
            if block < 0:
                nodes[node, 0], nodes[node, 2] = 0, node
                nodes[node, 3] = labels[rows[start + _below(state, end - start)]]
                continue
            middle, above = start, 0
            for at in range(start, end):
                row = rows[np.uint64(at)]
                rows[np.uint64(middle)] = spare[np.uint64(above)] = row
                goes_left = lanes[block, row, lane] <= cut
                middle += goes_left
                above += 1 - goes_left
            for at in range(above):
                rows[np.uint64(middle + at)] = spare[at]
            nodes[node, 0], nodes[node, 2], nodes[node, 3] = columns[block, lane], used, 0
            stack[depth, 0], stack[depth, 1], stack[depth, 2] = used, start, middle
            stack[depth + 1, 0], stack[depth + 1, 1], stack[depth + 1, 2] = used + 1, middle, end
            used += 2
            depth += 2
        for row in range(count):
            spare[left_out] = row
            left_out += folds[row] == fold or folds[row] == _ABSENT
        _vote(nodes, roots[fold : fold + 1], points, spare[:left_out], held_out)
    return used


@kernel
def _best_cut(
    lanes: Matrix,
    labels: Indices,
    rows: Nodes,
    start: int,
    end: int,
    tried: float,
    noise: Matrix,
    state: int,
    scratch: Matrix,
) -> tuple[int, int, np.float32]:
    """The block, lane and threshold of the purest of some random cuts; block -1 if none parts the rows."""
    blocks, size = len(lanes), end - start
    cuts, below, left, left_squares, right_squares, purity = 0, 1, 2, 3, 4, 5
    chance = np.float32(tried / LANES)
    best, best_block, best_lane, best_cut = np.float32(0), -1, 0, np.float32(np.inf)
    first_block = _below(state, blocks)
    for attempt in range(3 * blocks):
        if best > 0 and attempt >= chance:
            break
        block = (first_block + attempt) % blocks
        # Each cut lies between two rows of different classes.
        state = _next(state)
        one = rows[start + _below(state, size)]
        state = _next(state)
        other = start + _below(state, size)
        while labels[rows[other]] == labels[one]:
            other = other + 1 if other + 1 < end else start
        if attempt < 2 * blocks:
            same = other
            while same + 1 < end and labels[rows[same + 1]] == labels[rows[other]]:
                same += 1
            state = _next(state)
            other += _below(state, same - other + 1)
        two = rows[other]
        state = _next(state)
        offset = np.uint64(_below(state, _NOISE))
        for lane in range(LANES):
            low = lanes[block, one, lane]
            scratch[cuts, lane] = low + noise[offset + np.uint64(lane)] * (lanes[block, two, lane] - low)
        for lane in range(LANES):
            scratch[below, lane] = scratch[left, lane] = 0
            scratch[left_squares, lane] = scratch[right_squares, lane] = 0
        run = np.float32(0)
        for at in range(start, end):
            row = rows[np.uint64(at)]
            for lane in range(LANES):
                scratch[below, lane] += np.float32(lanes[block, row, lane] <= scratch[cuts, lane])
            run += np.float32(1)
            if at + 1 == end or labels[rows[np.uint64(at + 1)]] != labels[row]:
                for lane in range(LANES):
                    share = scratch[below, lane]
                    scratch[left, lane] += share
                    scratch[left_squares, lane] += share * share
                    scratch[right_squares, lane] += (run - share) * (run - share)
                    scratch[below, lane] = 0
                run = np.float32(0)
        state = _next(state)
        offset = np.uint64(_below(state, _NOISE))
        for lane in range(LANES):
            small, large = scratch[left, lane], np.float32(size) - scratch[left, lane]
            luck = noise[offset + np.uint64(lane)]
            score = scratch[left_squares, lane] / small + scratch[right_squares, lane] / large
            # Cuts that are not among those tried count only if none of those parts the rows.
            score = score * (np.float32(1) - np.float32(1e-4) * luck)
            score = score if luck < chance else np.float32(1e-3) / (np.float32(1) + luck)
            scratch[purity, lane] = score if small * large > 0 else np.float32(0)
        for lane in range(LANES):
            if scratch[purity, lane] > best:
                best, best_block, best_lane, best_cut = (
                    scratch[purity, lane],
                    block,
                    lane,
                    scratch[cuts, lane],
                )
    return best_block, best_lane, best_cut


@kernel
def _next(state: int) -> int:
    return state * 6364136223846793005 + 1442695040888963407


@kernel
def _below(state: int, limit: int) -> int:
    return (((state >> 33) & 0x7FFFFFFF) * limit) >> 31


@kernel
def _vote(nodes: Nodes, roots: Nodes, points: Matrix, rows: Nodes, votes: Matrix) -> None:
    thresholds = nodes.view(np.float32)
    at, walker = np.empty(_WALKERS, np.uint32), np.empty(_WALKERS, np.uint32)
    # Several rows walk a tree in step, which hides the wait for each one's next node.
    for chunk in range(0, len(rows), 16 * _WALKERS):
        for root in roots:
            for first in range(chunk, min(chunk + 16 * _WALKERS, len(rows)), _WALKERS):
                for lane in range(_WALKERS):
                    at[lane], walker[lane] = root, rows[min(first + lane, len(rows) - 1)]
                moved = np.uint32(1)
                while moved:
                    moved = np.uint32(0)
                    for lane in range(_WALKERS):
                        node = at[lane]
                        above = points[walker[lane], nodes[node, 0]] > thresholds[node, 1]
                        at[lane] = nodes[node, 2] + np.uint32(above)
                        moved |= at[lane] ^ node
                for lane in range(min(_WALKERS, len(rows) - first)):
                    votes[walker[lane], nodes[at[lane], 3]] += 1
