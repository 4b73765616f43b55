"""The `adaboost_*` columns of reference-costs.csv, under the cost protocol."""

import csv
from collections import defaultdict
from pathlib import Path

import click
import numpy as np

from stopwise.simulation import simulate

COLUMNS = ("random_obsv", "mixed_obsv", "random_hindsight")


@click.command()
@click.argument("data", type=Path)
@click.option("--runs", default=8)
@click.option("--seed", default=0)
@click.option("--growth", default=0.12, help="The reference refits at every 12% of growth; 0 is exact.")
@click.option("--table", "tables", multiple=True)
def reference(data, runs, seed, growth, tables):
    expected = defaultdict(dict)
    for row in csv.DictReader((data / "reference-costs.csv").read_text(encoding="utf-8").splitlines()):
        expected[row["table"]][float(row["gamma"])] = row

    logs, noise = [], []
    print("Our cost / the reference's, as geometric means over the gammas\n")
    print(f"| table | {' | '.join(COLUMNS)} |\n" + "|---" * 4 + "|")
    for table in tables or expected:
        result = simulate(
            data / "tables" / f"{table}.csv.gz",
            label_column="label",
            gamma=list(expected[table]),
            learner="adaboost",
            sampling=["random", "mixed"],
            stopping="obsv",
            runs=runs,
            seed=seed,
            growth=growth,
            tail_growth=0.12,
        )
        compared = np.array([compare(result, gamma, row) for gamma, row in expected[table].items()])
        logs.append(compared[..., 0])
        noise.append(compared[..., 1])
        print(f"| {table} | {cells(np.exp(logs[-1].mean(axis=0)))} |", flush=True)

    logs, noise = np.array(logs), np.array(noise)
    print(f"| all | {cells(np.exp(logs.mean(axis=(0, 1))))} |")
    print(f"| standard error of that | {cells(logs.mean(axis=1).std(axis=0) / np.sqrt(len(logs)))} |")
    # The reference gives no standard errors. It has 3 to 8 seeds, so ours are taken for its too.
    within = np.abs(logs) < 2 * np.sqrt(2) * noise
    print(f"| share of single costs within two standard errors | {cells(within.mean(axis=(0, 1)))} |")


def compare(result, gamma, row):
    """For each column, the logarithm of our cost over the reference's, and our relative standard error."""
    compared = []
    for column in COLUMNS:
        sampling, stopping = column.split("_")
        ours = result.outcome(sampling=sampling, stopping=stopping, gamma=gamma)
        ratio = ours.cost.mean / float(row[f"adaboost_{column}"])
        compared.append((np.log(ratio), ours.cost_standard_error / ours.cost.mean))
    return compared


def cells(values):
    return " | ".join(f"{value:.3f}" for value in values)
