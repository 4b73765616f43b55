"""Run in ASReview's environment: prints, as JSON, the order in which its default model reads a review."""

import json
import sys

import numpy as np
import pandas as pd
from asreview.learner import ActiveLearningCycle
from asreview.models.models import get_ai_config

path, seeds, growth = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
records = pd.read_csv(path).fillna("")
labels = (records["label"] == "relevant").to_numpy(int)
cycle = ActiveLearningCycle.from_meta(get_ai_config()["value"])
features = cycle.transform(records)


def order(seed):
    """Random records until it has both classes, and then its own ranking."""
    unread = np.random.default_rng(seed).permutation(len(labels))
    read, unread = np.split(unread, [np.flatnonzero(labels[unread] != labels[unread[0]])[0] + 1])
    while labels[unread].any():
        cycle.fit(features[read], labels[read])
        batch, unread = np.split(unread[cycle.rank(features[unread])], [1 + int(growth * len(read))])
        read = np.append(read, batch)
    return np.append(read, unread).tolist()


print(json.dumps([order(seed) for seed in range(seeds)]))
