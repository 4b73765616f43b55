"""ASReview's order of reading, and the two stops that its users choose between."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import hypergeom

from tests.peers import peer_python

RUNS_OF_MISSES = (10, 25, 50, 100, 150, 200, 300, 400, 500, 750, 1_000)


def asreview(path, seeds, growth):
    """For each seed, the rows in the order that it reads them."""
    script = Path(__file__).with_name("asreview_side.py")
    command = [peer_python("asreview", "asreview==3.0.8"), script, path.resolve(), str(seeds), str(growth)]
    with TemporaryDirectory() as folder:  # It leaves a cache in its working folder.
        return np.array(json.loads(subprocess.check_output(command, cwd=folder)))


def after_misses(is_find, misses):
    """The labels until so many misses in a row follow a find."""
    finds = np.flatnonzero(is_find) + 1
    return min(finds[np.argmax(np.diff(finds, append=np.inf) > misses)] + misses, len(is_find))


def after_test(is_find, recall=0.95, risk=0.05):
    """Callaghan and Müller-Hansen's (2020): the latest labels count as a sample of what was unread then."""
    found, size = np.append(0, is_find.cumsum()), len(is_find)
    for labels in range(10, size, 10):
        starts = np.append(0, np.flatnonzero(is_find[: labels - 1]) + 1)
        too_many = np.floor(found[labels] / recall - found[starts] + 1)
        chances = hypergeom.cdf(found[labels] - found[starts], size - starts, too_many, labels - starts)
        if found[labels] and np.nan_to_num(chances).min() < risk:
            return labels
    return size
