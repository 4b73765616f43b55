"""The peers, which are given the held-out probabilities of Stopwise's own default learner."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from stopwise.core.learning import review
from stopwise.learners.auto import Auto
from tests.peers import peer_python


class Peers:
    def __enter__(self):
        command = [
            peer_python("crowd", "cleanlab", "crowd-kit"),
            "-P",
            Path(__file__).with_name("peer_side.py"),
        ]
        self._folder = TemporaryDirectory()
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        return self

    def __exit__(self, *_):
        self._process.communicate()
        self._folder.cleanup()

    def ask(self, method, votes, predicted=()):
        """`votes` has a row of item, annotator and label for each."""
        path = Path(self._folder.name, "case.npz")
        np.savez(path, votes=votes, predicted=predicted)
        print(method, path, file=self._process.stdin, flush=True)
        assert self._process.stdout.readline(), "The peer has failed."
        with np.load(path) as result:
            return result["found"]


def held_out(crowd, labels):
    if crowd.pool.features.is_blank:
        return np.tile(np.bincount(labels, minlength=len(crowd.classes)) / len(labels), (len(labels), 1))
    learner = Auto(crowd.pool.features, 0)
    return review(learner, np.arange(len(labels)), labels, len(crowd.classes), None).probabilities
