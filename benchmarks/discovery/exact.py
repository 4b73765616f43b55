"""EMOC on a working set beside exact EMOC, on 6,000 USPS items with clustered junk."""

import numpy as np
from scipy.stats import sem

from benchmarks.discovery import sets
from stopwise.sampling.emoc import Emoc

_POOL = 6_000


class Exact(Emoc):
    working_set = _POOL


def run(data, runs):
    size = {"max_pool": _POOL, "max_test": 1_000, "queries": 60}
    scenario = sets.scenario(data, "usps-clustered", learner="gp", start_classes=2, **size)
    usual, exact = (
        sets.traces("exact/usps", scenario, *method) for method in (("emoc", runs), ("exact", runs, Exact))
    )
    for title, read in {"along the curve": np.mean, "at the last query": lambda curve: curve[-1]}.items():
        ours, theirs = (100 * np.array([read(trace.accuracy) for trace in side]) for side in (usual, exact))
        gap = f"{np.mean(ours - theirs):+.2f} points, standard error {sem(ours - theirs):.2f}"
        print(f"accuracy {title}: {ours.mean():.2f}% against {theirs.mean():.2f}%, {gap}")
