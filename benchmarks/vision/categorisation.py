"""Table 1.2 of the thesis on caltech7, and each class's AUC on flowers.

Reference features are clustered from all images without their labels, as the service does for a pool.
"""

import sys
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from benchmarks.vision.sets import Labelled, load, remembered
from stopwise.core import methods
from stopwise.learners._lpboost import voting
from stopwise.learners._lpboost.pairwise import Pairwise
from stopwise.learners._lpboost.regions import PLACE, Regions

_SIFT = 6
_LEARNERS = {"simple": "lpboost", "relations A": "lpboost_relations_a", "relations B": "lpboost_relations_b"}


def word_counts(labelled: Labelled) -> np.ndarray:
    """Csurka et al.'s bag of keypoints, on the same SIFT descriptors and cluster centres."""
    regions = Regions.of(labelled.pool.features)
    words = regions.references[regions.reference_types == _SIFT].astype(np.float32)
    lengths = (words**2).sum(axis=1)
    counts = []
    for start, stop in list(pairwise(regions.region_offsets))[_SIFT :: len(regions.widths)]:
        descriptors = regions.regions[start:stop].reshape(-1, PLACE + words.shape[1])[:, PLACE:]
        counts.append(
            np.bincount((lengths - 2 * (descriptors @ words.T)).argmin(axis=1), minlength=len(words))
        )
    return np.array(counts)


def svm_scores(matrix, labels, train, test) -> list:
    search = GridSearchCV(LinearSVC(dual=True, max_iter=5_000, random_state=0), {"C": [0.3, 1, 3, 10]}, cv=3)
    return (
        search.fit(normalize(matrix[train]), labels[train])
        .decision_function(normalize(matrix[test]))
        .tolist()
    )


def lpboost_scores(labelled: Labelled, name: str, train, test) -> dict:
    """Both kinds of voting share one set of pairwise classifiers."""
    features = labelled.pool.features
    learner = methods.load("learners", name)(features, 0)
    ensembles, ballots = learner.fit_pairs(train, labelled.labels[train], len(labelled.classes))
    models = {
        count.__name__: Pairwise(ballots.pairs, ensembles, count(ballots), learner.directions)
        for count in (voting.majority, voting.weighted)
    }
    return {vote: model.probabilities(features, test).tolist() for vote, model in models.items()}


def cross_validate(data: Path, name: str, folds: int, learners: list[str]) -> dict[str, list]:
    """For each method and fold, the true labels and a score for each class."""
    classic = load(data, name, "classic")
    labels, counts = classic.labels, word_counts(classic)
    matrices = {
        "SVM, bag of keypoints": counts,
        "SVM, square-rooted bag": np.sqrt(counts),
        "SVM, DINOv2": load(data, name, "auto").pool.features.matrix,
    }
    splits = list(StratifiedKFold(folds, shuffle=True, random_state=0).split(labels, labels))
    rows: dict[str, list] = {}
    for method, matrix in matrices.items():
        for fold, (train, test) in enumerate(splits):
            scores = remembered(f"{name}/{method} {fold}", partial(svm_scores, matrix, labels, train, test))
            rows.setdefault(method, []).append((labels[test], np.array(scores)))
    for fold, (train, test) in enumerate(splits):
        for weak in learners:
            compute = partial(lpboost_scores, classic, _LEARNERS[weak], train, test)
            for vote, scores in remembered(f"{name}/{weak} {fold}", compute).items():
                rows.setdefault(f"LPBoost, {weak}, {vote}", []).append((labels[test], np.array(scores)))
    return rows


def main(data: Path) -> None:
    print("flowers, 2-fold: AUC for", ", ".join(load(data, "flowers", "classic").classes))
    for method, folds in cross_validate(data, "flowers", 2, ["simple"]).items():
        areas = [[roc_auc_score(y == c, scores[:, c]) for c in np.unique(y)] for y, scores in folds]
        print(f"{method:32}", *(f"{area:.3f}" for area in np.mean(areas, axis=0)), flush=True)

    print("\ncaltech7, 10-fold: accuracy in % (standard deviation over folds)")
    for method, folds in cross_validate(data, "caltech7", 10, list(_LEARNERS)).items():
        accuracies = [100 * np.mean(scores.argmax(axis=1) == y) for y, scores in folds]
        print(f"{method:32} {np.mean(accuracies):6.2f} ({np.std(accuracies, ddof=1):.2f})")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
