"""Speed beside the peers: `python -m benchmarks.vision.speed DATA [embedding] [lpboost] [classic]`."""

import json
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
from scipy.optimize import linprog

from stopwise.contract.datasets import ReadOptions
from stopwise.features.dataset import Context
from stopwise.features.reading import prepare

_PEER = Path(__file__).parents[1] / ".peers" / "vision"
_PACKAGES = ("torch==2.13.0", "transformers==5.27.1", "pillow")


def copy_images(source: Path, target: Path, chosen: slice, copies: int = 1) -> Path:
    with ZipFile(source) as archive, ZipFile(target, "w") as copy:
        for number in range(copies):
            for name in archive.namelist()[chosen]:
                copy.writestr(f"{number}/{name}", archive.read(name))
    return target


def embedding(data: Path, folder: Path) -> None:
    """From the zip to vectors, in CPU time, best of two. Only our side also makes the pictures to show.

    torch gets one thread, so that waiting for its other threads is not counted against it.
    """
    if not _PEER.exists():
        subprocess.run(["uv", "venv", "-q", "--seed", _PEER], check=True)
        subprocess.run([_PEER / "bin/pip", "install", "-q", *_PACKAGES], check=True)
    for name, step in (("caltech7", 96), ("flowers", 16)):
        path = copy_images(data / "images" / f"{name}.zip", folder / "some.zip", slice(0, 768, step))
        ours = []
        for _ in range(2):
            started = time.process_time()
            vectors = prepare(path, path.name, ReadOptions()).pool.features.matrix
            ours.append(time.process_time() - started)
        command = [_PEER / "bin/python", Path(__file__).with_name("torch_side.py"), path]
        peer = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        cosines = (vectors * peer["vectors"]).sum(axis=1) / np.linalg.norm(peer["vectors"], axis=1)
        print(f"{len(vectors)} of {name}: {len(vectors) / min(ours):.1f} images per CPU second")
        print(f"  cosine to torch's float32 vectors: mean {cosines.mean():.3f}, least {cosines.min():.3f}")
        for precision, seconds in peer["seconds"].items():
            print(f"  torch, {precision}: {len(vectors) / seconds:.1f}; ours is {seconds / min(ours):.1f}x")


class Afresh:
    """The same program, solved from nothing in each round by SciPy's HiGHS."""

    def __init__(self, examples: int) -> None:
        self._examples, self._rows = examples, []

    def cap_weights(self, nu: float) -> None:
        self._bounds = np.array([(0, 1 / nu)] * self._examples + [(0, np.inf)])

    def add(self, wrong: np.ndarray) -> None:
        self._rows.append(np.append(-1.0 * wrong, 1))

    def solve(self) -> tuple[np.ndarray, float]:
        last = np.append(np.zeros(self._examples), 1)
        rows, zeros = np.array(self._rows), np.zeros(len(self._rows))
        self._result = linprog(-last, rows, zeros, [1 - last], [self._examples], self._bounds)
        values = self._result.x / self._examples
        return values[:-1], 1 - 2 * values[-1]

    def votes(self) -> np.ndarray:
        return -self._result.ineqlin.marginals


def lpboost(data: Path, folder: Path) -> None:
    """One classifier, the largest class against the rest, with the same weak learner on both sides."""
    from stopwise.learners._lpboost.boosting import Booster
    from stopwise.learners._lpboost.pairwise import TOLERANCE
    from stopwise.learners._lpboost.program import Program

    paths = sorted((data / "tables").glob("*.csv.gz"))[::3]
    pools = [prepare(path, path.name, ReadOptions(label_column="label")).pool for path in paths]
    for size in (100, 1_000):
        ratios, gaps = [], []
        for pool in (pool for pool in pools if len(pool.known) >= size):
            rows = np.random.default_rng(0).permutation(len(pool.known))[:size]
            positive = pool.known[rows] == np.bincount(pool.known).argmax()
            nu = 0.2 * 2 * min(positive.mean(), 1 - positive.mean())
            seconds, edges = {}, {}
            for program in (Program, Program, Afresh):  # The first run warms up.
                started = time.process_time()
                booster = Booster(pool.features, rows, positive, program=program)
                booster.run(nu, TOLERANCE)
                seconds[program], edges[program] = time.process_time() - started, booster.edge
            ratios.append(seconds[Afresh] / seconds[Program])
            gaps.append(abs(edges[Afresh] - edges[Program]))
        print(
            f"{size} examples, {len(ratios)} tables: {np.exp(np.log(ratios).mean()):.1f}x faster than SciPy "
            f"({min(ratios):.1f}x to {max(ratios):.1f}x); soft margins differ by at most {max(gaps):.3f}"
        )


def classic(data: Path, folder: Path) -> None:
    """The tenfold set repeats the images, so it reuses their descriptors and its time means nothing."""
    source = data / "images" / "caltech7.zip"
    some = copy_images(source, folder / "some.zip", slice(0, 768, 4))
    tenfold = copy_images(some, folder / "tenfold.zip", slice(None), copies=10)
    for path in (some, tenfold, source):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            print(path.name, fresh.submit(_prepare_classic, path, folder / "cache").result(), flush=True)


def _prepare_classic(path: Path, cache: Path) -> str:
    started = time.perf_counter()
    shape = prepare(
        path, path.name, ReadOptions(features="classic"), Context(cache=cache)
    ).pool.features.matrix.shape
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    seconds = time.perf_counter() - started
    return f"{shape}: {seconds:.0f} s, {time.process_time():.0f} s of CPU, peak {peak:.0f} MB"


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (embedding, lpboost, classic)}
    for name in sys.argv[2:] or jobs:
        with TemporaryDirectory() as scratch:
            jobs[name](Path(sys.argv[1]), Path(scratch))
