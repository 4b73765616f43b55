"""What choosing the model by language, and reading whole texts, saves: `python -m benchmarks.texts DATA`."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.defaults import scoring
from benchmarks.defaults.runs import Record, watched
from benchmarks.defaults.tables import RESULTS
from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.features.dataset import Context, Encoder
from stopwise.features.reading import encode, prepare
from stopwise.features.text.sentences import DEFAULT_MODEL
from stopwise.simulation.task import Task
from stopwise.stopping._auto.prior import shipped

GAMMAS = np.array([3e-3, 1e-3, 3e-4])
SEEDS = range(4)


def stops(pool, seed):
    """The labels paid for and the test error, at each gamma."""
    # With numbers for names, so that only the features differ.
    pool = replace(pool, known_names=list(map(str, range(len(pool.known_names)))))
    spec = QueueSpec(dataset="texts", classes=list(pool.known_names), stopping="never", seed=seed)
    record = Record.of(watched(Task.split(pool, seed), spec))
    paid = [stop.paid for stop in scoring.stops(record, "auto", shipped(), GAMMAS)]
    return paid, record.error_at(paid)


def peer_errors(words, labels, seed, counts):
    """Logistic regression on so many random labels, with the same pool and test set."""
    rows = np.random.default_rng(seed).permutation(len(labels))
    test = rows[2 * len(rows) // 3 :]
    models = (LogisticRegression(C=10).fit(words[rows[:count]], labels[rows[:count]]) for count in counts)
    return [1 - model.score(words[test], labels[test]) for model in models]


def compare(path: Path) -> str:
    context = Context(cache=RESULTS / "texts")
    made = prepare(path, path.name, ReadOptions(text_column="text", label_column="label"), context)
    # A recipe that names only its model is one of release 0.1.0.
    first = Encoder(made.encoder.recipe | {"text": {"model": DEFAULT_MODEL}}, made.encoder.arrays)
    pools = [replace(made.pool, features=encode(path, path.name, first, context)[1]), made.pool]
    before, now = (np.array([stops(pool, seed) for seed in SEEDS]) for pool in pools)
    costs = [(runs[:, 1] + GAMMAS * runs[:, 0]).mean(axis=0) for runs in (before, now)]

    texts = pl.read_csv(path)["text"].to_list()
    is_unspaced = sum(text.count(" ") for text in texts) < sum(map(len, texts)) / 20
    terms = {"analyzer": "char", "ngram_range": (1, 2)} if is_unspaced else {"token_pattern": r"[^\s.,]+"}
    words = TfidfVectorizer(sublinear_tf=True, **terms).fit_transform(texts)
    peer = [peer_errors(words, made.pool.known, seed, now[seed, 0].astype(int)) for seed in SEEDS]
    cells = [
        path.name.removesuffix(".csv.gz"),
        *(", ".join(f"{cost:.3f}" for cost in each) for each in costs),
        f"{np.exp(np.log(costs[1] / costs[0]).mean()):.2f}",
        ", ".join(f"{count:.0f}" for count in now[:, 0].mean(axis=0)),
        *(", ".join(f"{error:.1%}" for error in np.mean(each, axis=0)) for each in (now[:, 1], peer)),
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    data = Path(sys.argv[1])
    print("| Texts | Cost before | Cost | Ratio | Labels | Error | TF-IDF |\n" + "|---" * 7 + "|")
    for path in [*sorted(data.glob("languages/*.csv.gz"), reverse=True), data / "text/polarity.csv.gz"]:
        print(compare(path), flush=True)
