"""The default learner and sampling beside random draws, from no classes, with 40% junk."""

import numpy as np

from benchmarks.discovery import sets
from stopwise.simulation.discovery.results import MOST_CLASSES

_SMALL = {"queries": 100}
_SIZES = dict.fromkeys(sets.NAMES, _SMALL) | {"banking77": {"queries": 400, "max_pool": 1_000}}


def run(data, runs):
    print("pool | queries | refused: default, random, ratio | queries to 90%: default, random, ratio | short")
    for name, size in _SIZES.items():
        queries = size["queries"]
        ours = sets.traces(f"defaults/{name}", sets.scenario(data, name, growth=0.1, **size), "auto", runs)
        # Random draws do not depend on the model, so a cheap one that is seldom refitted does.
        whole_pool = sets.scenario(data, name, learner="gp", growth=1, **size | {"queries": 10**6})
        random = sets.traces(f"defaults/{name}", whole_pool, "random", runs)

        refused = [np.mean([trace.refused[queries] for trace in side]) for side in (ours, random)]
        # A run that ends short of 90% is counted as if it had needed the whole pool.
        pool = len(random[0].asked)
        needed = [np.mean([t.queries_to_find(MOST_CLASSES) or pool for t in side]) for side in (ours, random)]
        short = sum(trace.queries_to_find(MOST_CLASSES) is None for trace in ours)
        pairs = (f"{mine:.1f}, {theirs:.1f}, {mine / theirs:.2f}" for mine, theirs in (refused, needed))
        print(name, queries, *pairs, short, sep=" | ", flush=True)
