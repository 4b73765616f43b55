"""From upload to first item beside pandas, embedding texts beside transformers, and text features' errors.

uv run python -m benchmarks.intake DATA [tables] [embedding] [accuracy]
"""

import argparse
import inspect
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas
import polars as pl

from stopwise import Client
from stopwise.contract.datasets import ReadOptions
from stopwise.core import methods
from stopwise.core.pool import Features
from stopwise.features.dataset import Context
from stopwise.features.reading import encode, prepare
from stopwise.features.text.sentences import DEFAULT_MODEL, load_encoder, new_recipe
from tests.helpers import unique_name
from tests.servers import serving

PEERS = Path(__file__).parent / ".peers" / "intake"
SHAPES = [(100, 5), (20_000, 50), (1_000_000, 50), (1_000, 5_000)]

# Batches of 32 texts sorted by length, as sentence-transformers runs the model. One thread is
# torch's best use of CPU time: more of them spin while they wait.
TORCH = f"""
import json, sys, numpy, torch, transformers
torch.set_num_threads(1)
texts = [json.loads(line)["text"] for line in open(sys.argv[1], encoding="utf-8")]
tokenizer = transformers.AutoTokenizer.from_pretrained({DEFAULT_MODEL!r})
model = transformers.AutoModel.from_pretrained({DEFAULT_MODEL!r}).eval()
vectors = torch.empty(len(texts), model.config.hidden_size)
@torch.inference_mode()
def embed():
    order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
    for start in range(0, len(order), 32):
        rows = order[start : start + 32]
        some = [texts[row] for row in rows]
        batch = tokenizer(some, padding=True, truncation=True, max_length=256, return_tensors="pt")
        total = (model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
        vectors[rows] = torch.nn.functional.normalize(total)
print(*best(embed))
numpy.save(sys.argv[2], vectors.numpy())
"""


def best(job):
    """The least seconds of three runs: elapsed, and of CPU over all threads."""
    times = []
    for _ in range(3):
        start = time.perf_counter(), time.process_time()
        job()
        times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    return [min(column) for column in zip(*times, strict=True)]


def peer(script: str, *arguments: Path) -> np.ndarray:
    python = PEERS / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run([python, "-m", "pip", "install", "torch==2.13.0", "transformers"], check=True)
    script = f"import time\n{inspect.getsource(best)}{script}"
    done = subprocess.run([python, "-c", script, *arguments], check=True, capture_output=True)
    return np.array(done.stdout.split(), float)


def made_up_table(rows: int, columns: int, mixed: bool) -> pl.DataFrame:
    """Numbers with six decimals. Mixed: a fifth each of categories, counts and numbers with gaps."""
    random = np.random.default_rng(0)

    def column(position: int) -> pl.Series:
        if mixed and position % 5 == 0:
            return pl.Series([f"level {n}" for n in range(8)]).gather(random.integers(8, size=rows))
        if mixed and position % 5 == 1:
            return pl.Series(random.integers(10_000, size=rows))
        values = random.normal(size=rows).round(6)
        gaps = mixed and position % 5 == 2 and random.random(rows) < 0.05
        return pl.Series(np.where(gaps, np.nan, values), nan_to_null=True)

    return pl.DataFrame({f"x{position}": column(position) for position in range(columns)})


def tables(data: Path, scratch: Path) -> None:
    print("| Table | Stopwise, s | pandas, s | Ratio |\n|---|---|---|---|")
    with serving(scratch / "data") as server, Client(server.url, server.token) as client:

        def first_item(file: Path) -> None:
            client.upload(name := unique_name(), file)
            next(client.create_queue(name, classes=["a", "b"], gamma=1e-3).queries("a"))

        def compare(title: str, file: Path) -> None:
            ours, theirs = best(lambda: first_item(file))[0], best(lambda: pandas.read_csv(file))[0]
            print(f"| {title} | {ours:.2g} | {theirs:.2g} | {ours / theirs:.1f} |", flush=True)

        for rows, columns in SHAPES:
            for mixed in (False, True):
                made_up_table(rows, columns, mixed).write_csv(scratch / "table.csv")
                compare(f"{rows:,} x {columns:,}, {'mixed' if mixed else 'numbers'}", scratch / "table.csv")
        for name in ("adult", "usps"):
            compare(name, data / "tables" / f"{name}.csv.gz")


def text_sets(data: Path) -> dict[str, pl.DataFrame]:
    files = [data / "text" / f"{name}.csv.gz" for name in ("banking77", "sms-spam", "trec")]
    return {
        file.name.split(".")[0]: pl.read_csv(file).sample(fraction=1, shuffle=True, seed=1) for file in files
    }


def embedding(data: Path, scratch: Path) -> None:
    print("| Texts | Stopwise, per CPU s | torch | Ratio | Cosine: mean, least |\n|---|---|---|---|---|")
    samples = {
        name: rows["text"].unique(maintain_order=True)[:400].to_list()
        for name, rows in text_sets(data).items()
    }
    short = next(iter(samples.values()))
    samples["long"] = [" ".join(short[start : start + 14]) for start in range(0, 380, 12)]
    encoder = load_encoder(new_recipe(DEFAULT_MODEL))
    for name, texts in samples.items():
        pl.DataFrame({"text": texts}).write_ndjson(scratch / "texts.jsonl")
        ours = best(lambda texts=texts: encoder.embed(texts, Context()))
        theirs = peer(TORCH, scratch / "texts.jsonl", scratch / "vectors.npy")
        cosines = (encoder.embed(texts, Context()) * np.load(scratch / "vectors.npy")).sum(axis=1)
        speeds = f"{len(texts) / ours[1]:.0f} | {len(texts) / theirs[1]:.0f} | {theirs[1] / ours[1]:.1f}"
        print(f"| {name} | {speeds} | {cosines.mean():.3f}, {cosines.min():.3f} |", flush=True)


def accuracy(data: Path, scratch: Path) -> None:
    """Error of the default learner on 1,500 texts that are not in the pool of 4,000, by random labels."""
    sizes = (50, 250, 1_000)
    print(f"| Texts | Features | {' | '.join(f'{size:,} labels' for size in sizes)} |\n|---|---|---|---|---|")
    for name, rows in text_sets(data).items():
        rows[:4_000].write_csv(scratch / "pool.csv")
        rows[4_000:5_500].write_csv(scratch / "test.csv")
        classes, labels = np.unique(rows["label"][:5_500].to_list(), return_inverse=True)
        matrices = {}
        for features in ("tfidf", "auto"):
            made = prepare(scratch / "pool.csv", "", ReadOptions(label_column="label", features=features))
            matrices[features] = (
                made.pool.features.matrix,
                encode(scratch / "test.csv", "", made.encoder)[1].matrix,
            )
        width = load_encoder(new_recipe(DEFAULT_MODEL)).width
        matrices["encoder alone"] = tuple(matrix[:, :width].copy() for matrix in matrices["auto"])
        for features, (pool, test) in matrices.items():
            learner, errors = methods.load("learners", "auto")(Features(pool), 0), []
            for size in sizes:
                draws = np.arange(4_000).reshape(-1, size)[:8]
                models = (learner.fit(items, labels[items], len(classes)) for items in draws)
                guesses = [
                    m.probabilities(Features(test), np.arange(len(test))).argmax(axis=1) for m in models
                ]
                errors.append(f"{np.mean(guesses != labels[4_000:]):.1%}")
            print(f"| {name} | {features} | {' | '.join(errors)} |", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (tables, embedding, accuracy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: all")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](arguments.data, Path(scratch))


if __name__ == "__main__":
    main()
