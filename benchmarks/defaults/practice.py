"""The varied labelling runs that the stop's prior is fitted to, all made from the tuning tables."""

from dataclasses import replace

import numpy as np

from benchmarks.defaults import tables
from benchmarks.defaults.runs import Record, recorded, watched
from stopwise.contract.spec import QueueSpec
from stopwise.core.pool import Features, Pool
from stopwise.simulation.replay import Run
from stopwise.simulation.task import Task

NAMES = sorted(tables.TUNING)


def table_of(number: int) -> str:
    return NAMES[number % len(NAMES)]


def practice(number: int) -> Record:
    return recorded("practice", str(number), lambda: _run(number))


def _run(seed: int) -> Run:
    random = np.random.default_rng([seed, 7])
    labelled = varied(tables.tuning(table_of(seed)), random)
    if seed % 12 == 0:
        labelled = blurred(labelled, random)
    task = Task.split(labelled, seed, max_pool=random.choice([600, 1500, 2500, 4000], p=[0.1, 0.3, 0.3, 0.3]))
    classes = list(labelled.known_names)
    learner, sampling = [("auto", "auto"), ("auto", "random"), ("adaboost", "auto"), ("adaboost", "random")][
        random.choice(4, p=[0.7, 0.2, 0.04, 0.06])
    ]
    weights = None
    if random.random() < 0.08:
        rarest = classes[np.bincount(labelled.known).argmin()]
        weight = float(random.choice([3, 10, 30]))
        weights = {rarest: {name: weight for name in classes if name != rarest}}
    if random.random() < 0.08:
        given = np.full(len(task.labels), -1)
        count = int(np.exp(random.uniform(np.log(10), np.log(len(given) / 3))))
        given[:count] = [classes.index(name) for name in task.labels[:count]]
        task = replace(task, pool=replace(task.pool, known=given, known_names=classes))
    spec = QueueSpec(
        dataset="practice",
        classes=classes,
        gamma=0,
        learner=learner,
        sampling=sampling,
        stopping="never",
        mistake_weights=weights,
        seed=seed,
        budget=int(random.choice([450, 1000, 2000], p=[0.55, 0.38, 0.07])),
    )
    return watched(task, spec, wrong=random.choice([0, 0.03, 0.1], p=[0.88, 0.05, 0.07]))


def varied(pool: Pool, random: np.random.Generator) -> Pool:
    """The table as it is, or another problem on its rows."""
    matrix, labels = pool.features.matrix, pool.known
    kinds = {
        "plain": 0.4,
        "few": 0.08,
        "clusters": 0.08,
        "merged": 0.08,
        "rare": 0.13,
        "rules": 0.1,
        "wide": 0.03,
        "narrow": 0.04,
        "noise": 0.06,
    }
    kind = random.choice(list(kinds), p=list(kinds.values()))
    rows = np.arange(len(labels))
    if kind == "few":
        common = np.argsort(-np.bincount(labels))[:8]
        rows = np.flatnonzero(np.isin(labels, random.permutation(common)[: random.integers(2, 5)]))
    elif kind == "clusters":
        return _clusters(random)
    elif kind == "merged":
        labels = (random.permutation(labels.max() + 1) % random.integers(2, 5))[labels]
    elif kind == "rare":
        is_rare = labels == labels[random.integers(len(labels))]
        wanted = max(random.uniform(0.015, 0.15) * np.count_nonzero(~is_rare), 20)
        rows = np.flatnonzero(~is_rare | (random.random(len(labels)) < wanted / is_rare.sum()))
        labels = is_rare.astype(int)
    elif kind == "rules":
        labels = _rules(matrix, random)
    elif kind == "wide":
        # Like an embedding: many dense columns, each of which mixes all the others.
        scores = (matrix - matrix.mean(axis=0)) / (matrix.std(axis=0) + 1e-6)
        matrix = np.tanh(scores @ random.normal(0, matrix.shape[1] ** -0.5, (matrix.shape[1], 256)))
        matrix = (matrix + random.normal(0, 0.3, matrix.shape)).astype(np.float32)
    elif kind == "narrow":
        matrix = matrix * (random.permutation(matrix.shape[1]) % 2 == 0)
    elif kind == "noise":
        labels = random.permutation(labels)
    names, labels = np.unique(labels[rows], return_inverse=True)
    if len(names) < 2 or len(rows) < 150:
        return pool
    return Pool(Features(matrix[rows]), pool.duplicates[rows], labels, [str(name) for name in names])


def blurred(pool: Pool, random: np.random.Generator) -> Pool:
    """Shuffles the labels on one side of a plane, or all: data in which some items tell nothing."""
    matrix, labels = pool.features.matrix, pool.known.copy()
    side = matrix / (matrix.std(axis=0) + 1e-6) @ random.normal(size=matrix.shape[1])
    hidden = np.argsort(side)[: round(min(random.uniform(0.2, 1.4), 1) * len(side))]
    labels[hidden] = random.permutation(labels)[: len(hidden)]
    return replace(pool, known=labels)


def _clusters(random: np.random.Generator) -> Pool:
    """Made-up embeddings: each class is a few clouds, from well apart to overlapping."""
    classes, rows = random.choice([2, 3, 5, 8, 15, 50]), random.choice([800, 2_000, 5_000])
    clouds = classes * random.choice([1, 1, 2, 5])
    cloud = random.choice(clouds, rows, p=random.dirichlet(np.full(clouds, 5.0)))
    centres = random.normal(0, np.exp(random.uniform(-0.9, 0.9)), (clouds, 24))
    hidden = centres[cloud] + random.normal(size=(rows, 24)) * random.lognormal(0, 0.25, (rows, 1))
    matrix = hidden @ random.normal(size=(24, 128)) + random.normal(0, 3, (rows, 128))
    names = [str(code) for code in range(classes)]
    return Pool(Features(matrix.astype(np.float32)), np.arange(rows), cloud % classes, names)


def _rules(matrix: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Labels from a short list of threshold rules on a few columns, as medical data often have."""
    labels, classes = np.zeros(len(matrix), int), random.integers(2, 5)
    for _ in range(random.integers(1, 6)):
        holds = np.ones(len(matrix), bool)
        for _ in range(random.integers(1, 4)):
            column = matrix[:, random.integers(matrix.shape[1])] * random.choice([-1, 1])
            narrower = holds & (column > np.quantile(column[holds], random.uniform(0.2, 0.9)))
            holds = narrower if narrower.mean() > 0.01 else holds
        labels[holds] = random.integers(1, classes) if not holds.all() else labels
    stray = random.random(len(labels)) < random.choice([0, 0, 0.01, 0.05])
    return np.where(stray, random.permutation(labels), labels)
