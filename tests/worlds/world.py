"""A labelling job whose truth is known, made from a labelled table and some of what real teams bring."""

from dataclasses import dataclass

import numpy as np

from stopwise.core.pool import Features, Pool

INGREDIENTS = (
    "copies",
    "hidden column",
    "poor imports",
    "rare class",
    "noise",
    "skips",
    "additions",
    "merges",
    "corrections",
    "undos",
)
TWIN = "twin"
"""With merges, the name under which half of one class is answered until it is merged back."""


@dataclass
class World:
    ingredients: frozenset
    classes: list
    matrix: np.ndarray
    duplicates: np.ndarray
    truth: np.ndarray
    """Each row's class name."""
    sizes: list
    """The pool at first, and after each addition."""
    imports: dict
    test: tuple
    """Features, class names and weights of data like the pool's."""

    def pool(self, size):
        return Pool.unlabelled(Features(self.matrix[:size]), self.duplicates[:size])

    def error_of(self, training, classes):
        features, truth, weights = self.test
        guesses = training.model.probabilities(features, np.arange(len(truth))).argmax(axis=1)
        return float(np.average(np.array(classes)[guesses] != truth, weights=weights))


def make_world(labelled, ingredients, random, size=600, most_tests=2_000):
    rows = random.permutation(np.unique(labelled.duplicates))
    if "rare class" in ingredients:
        rows = _thinned(rows, labelled.known[rows], random)
    size = min(size, len(rows) // 2)
    rows = rows[: size + most_tests]
    matrix, labels = labelled.features.matrix[rows], labelled.known[rows]
    if "noise" in ingredients:
        labels = _spoilt(labels, random.uniform(0.05, 0.25), random)
    if "hidden column" in ingredients:
        # People judge by what no model sees. The little that it does see makes many rows look alike.
        seen = matrix[:, random.permutation(matrix.shape[1])[:4]]
        matrix = (seen > np.median(seen, axis=0)).astype(np.float32)

    pool, test, weights = np.arange(size), np.arange(size, len(rows)), np.ones(len(rows) - size)
    if "copies" in ingredients:
        share = random.uniform(0.4, 0.6)
        distinct = round((1 - share) * size)
        odds = 1 / np.arange(1, 31)
        copies = random.choice(30, size - distinct, p=odds / odds.sum())
        pool = random.permutation(np.append(pool[:distinct], copies))
        # New data repeats the same few items.
        test, weights = (
            np.append(test, np.arange(30)),
            np.append(weights / len(weights) * (1 - share), odds / odds.sum() * share),
        )
    sizes = [size]
    if "additions" in ingredients:
        # What comes later is of another kind: it lies to one side of the rest.
        spread = matrix[pool].std(axis=0) + 1e-9
        pool = pool[np.argsort(matrix[pool] / spread @ random.normal(size=matrix.shape[1]), kind="stable")]
        first = round(size * random.uniform(0.3, 0.7))
        sizes = [first, *([size - 1] if random.random() < 0.5 else []), size]
        pool = np.concatenate([random.permutation(part) for part in np.split(pool, [first])])

    _, first_row, group = np.unique(pool, return_index=True, return_inverse=True)
    duplicates, names = first_row[group], np.array(labelled.known_names)
    imports = {}
    if "poor imports" in ingredients:
        guesses = _guesses(matrix[pool], labels[pool], random)
        known = np.unique(duplicates[: sizes[0]])
        known = random.permutation(known)[: round(len(known) * random.choice([0.2, 0.5, 1]))]
        imports = dict(zip(known.tolist(), names[guesses[known]].tolist(), strict=True))
    return World(
        frozenset(ingredients),
        names[np.unique(labels)].tolist(),
        np.ascontiguousarray(matrix[pool]),
        duplicates,
        names[labels[pool]],
        sizes,
        imports,
        (Features(np.ascontiguousarray(matrix[test])), names[labels[test]], weights),
    )


def _thinned(rows, labels, random):
    """The second commonest class is left with 2% of the rows."""
    is_rare = labels == np.argsort(np.bincount(labels))[-2]
    keep = np.count_nonzero(~is_rare) / 49 / np.count_nonzero(is_rare)
    return rows[~is_rare | (random.random(len(rows)) < keep)]


def _spoilt(labels, share, random):
    present, codes = np.unique(labels, return_inverse=True)
    shift = random.integers(1, len(present), len(labels)) * (random.random(len(labels)) < share)
    return present[(codes + shift) % len(present)]


def _guesses(matrix, labels, random):
    """Labels with slips at random, or those of a weak model, whose mistakes are systematic."""
    if random.random() < 0.5:
        return _spoilt(labels, random.uniform(0.1, 0.35), random)
    points = matrix / (matrix.std(axis=0) + 1e-9)
    examples = np.concatenate(
        [random.permutation(np.flatnonzero(labels == code))[:3] for code in np.unique(labels)]
    )
    return labels[examples[np.square(points[:, None] - points[examples]).sum(axis=2).argmin(axis=1)]]
