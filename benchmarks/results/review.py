"""With 5% of labels flipped, how many the review list finds, against cleanlab at the same length.

uv run python -m benchmarks.results.review DATA [--tuning]
"""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.defaults import tables
from stopwise.consensus.suspects import rank
from stopwise.core.pool import Features
from stopwise.learners.auto import Auto
from tests.peers import peer_python

LABELS = 1_000
CASES = Path(__file__).parents[1] / ".results" / "review"
RIVALS = ("logistic", "trees")


def flipped_case(pool):
    """Distinct rows of classes that five folds can hold, with one label in twenty moved to another class."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.unique(pool.duplicates))[:LABELS]
    rows = rows[np.bincount(pool.known[rows])[pool.known[rows]] >= 10]
    classes, truth = np.unique(pool.known[rows], return_inverse=True)
    wrong = rng.permutation(len(rows)) < round(0.05 * len(rows))
    labels = (truth + wrong * rng.integers(1, len(classes), len(rows))) % len(classes)
    return {"matrix": pool.features.matrix[rows], "labels": labels, "wrong": wrong}


def cases(data, tuning):
    CASES.mkdir(parents=True, exist_ok=True)
    command = [peer_python("cleanlab", "cleanlab"), "-P", Path(__file__).with_name("cleanlab_ranks.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        for name in tables.TUNING if tuning else tables.scored_names(data):
            path, ranks = CASES / f"{name}.npz", CASES / f"{name}.cleanlab.npz"
            if not ranks.exists():
                np.savez(path, **flipped_case(tables.tuning(name) if tuning else tables.scored(data, name)))
                print(path, file=peer.stdin, flush=True)
                peer.stdout.readline()
            yield name, dict(np.load(path)), dict(np.load(ranks))


def main(data, tuning):
    print("Flipped labels found in a list as long as their number, then as long as cleanlab's own list")
    print(f"{'':20} flipped  Stopwise logistic trees | Stopwise logistic | Stopwise trees")
    totals, seconds = [], np.zeros(3)
    for name, case, peer in cases(data, tuning):
        labels, wrong, started = case["labels"], case["wrong"], time.process_time()
        ours = rank(Auto(Features(case["matrix"]), 0), np.arange(len(labels)), labels, labels.max() + 1)
        seconds += [time.process_time() - started, *(peer[f"{rival}_seconds"] for rival in RIVALS)]
        lists = [order[: wrong.sum()] for order in (ours["item"], *(peer[rival] for rival in RIVALS))]
        lists += [
            order[: peer[f"{rival}_flagged"]] for rival in RIVALS for order in (ours["item"], peer[rival])
        ]
        totals.append([wrong.sum(), *(wrong[order].sum() for order in lists)])
        print(f"{name:20}", *(f"{count:8}" for count in totals[-1]), flush=True)
    totals = np.array(totals)
    print(f"{'total':20}", *(f"{count:8}" for count in totals.sum(axis=0)))
    rivals = {"logistic": totals[:, 2], "trees": totals[:, 3], "the better": totals[:, 2:4].max(axis=1)}
    for rival, counts in rivals.items():
        print(f"As many as {rival} ({counts.sum()}) on {(totals[:, 1] >= counts).sum()} of {len(totals)}")
    print("Processor seconds: Stopwise {:.1f}, logistic {:.1f}, trees {:.1f}".format(*seconds))


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--tuning" in sys.argv)
