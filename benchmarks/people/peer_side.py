"""Runs in the peers' environment: Crowd-Kit's Dawid-Skene, and cleanlab's CROWDLAB and ActiveLab."""

import io
import sys
import warnings

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_active_learning_scores, get_label_quality_multiannotator
from crowdkit.aggregation import DawidSkene

warnings.simplefilter("ignore")
replies, sys.stdout = sys.stdout, io.StringIO()

for line in sys.stdin:
    method, path = line.rstrip("\n").split(" ", 1)
    with np.load(path) as case:
        votes, predicted = pd.DataFrame(case["votes"], columns=["task", "worker", "label"]), case["predicted"]
    table = votes.pivot(index="task", columns="worker", values="label").to_numpy(float)
    if method == "dawid_skene":
        found = DawidSkene().fit_predict(votes).sort_index()
    elif method == "crowdlab":
        quality = get_label_quality_multiannotator(
            table, predicted, return_detailed_quality=False, return_annotator_stats=False, verbose=False
        )
        found = quality["label_quality"]["consensus_label"]
    else:
        found = get_active_learning_scores(table, predicted)[0]
    np.savez(path, found=np.asarray(found, float))
    print(file=replies, flush=True)
