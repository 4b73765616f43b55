"""Runs in cleanlab's environment: ranks the labels of a saved case in several of its usual ways."""

import sys
import time
import warnings

import numpy as np
from cleanlab.count import estimate_cv_predicted_probabilities
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

warnings.simplefilter("ignore")
MODELS = {"logistic": LogisticRegression(max_iter=200), "trees": ExtraTreesClassifier(random_state=0)}

for line in sys.stdin:
    case, found = np.load(line.strip()), {}
    matrix, labels = StandardScaler().fit_transform(case["matrix"]), case["labels"]
    for name, model in MODELS.items():
        started = time.process_time()
        chances = estimate_cv_predicted_probabilities(matrix, labels, model, seed=0)
        found[name] = np.argsort(get_label_quality_scores(labels, chances), kind="stable")
        found[f"{name}_seconds"] = time.process_time() - started
        found[f"{name}_flagged"] = find_label_issues(labels, chances, n_jobs=1).sum()
    np.savez(line.strip().replace(".npz", ".cleanlab.npz"), **found)
    print(flush=True)
