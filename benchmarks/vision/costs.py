"""The defaults on images and texts, beside classic or TF-IDF features with AdaBoost and OBSV."""

import sys
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.vision.sets import IMAGE_SETS, TEXT_SETS, load, remembered
from stopwise.simulation.study import simulate

GAMMAS = [3e-3, 1e-3, 3e-4, 1e-4, 3e-5]
GROWTH = 0.12
BASELINE_RUNS = 3


def outcomes(data: Path, name: str, features: str, runs: int, **setup: str) -> list[dict]:
    """One for each gamma."""

    def run() -> list:
        pool = load(data, name, features).revealed()
        found = simulate(pool, gamma=GAMMAS, runs=runs, growth=GROWTH, workers=1, **setup)
        return msgspec.to_builtins([found.outcome(stopping=setup["stopping"], gamma=g) for g in GAMMAS])

    return remembered(f"costs/{name} {features} {' '.join(setup.values())} x{runs}", run)


def accuracy_after(data: Path, labels: int) -> dict:
    pool = load(data, "caltech7", "auto").revealed()
    found = simulate(pool, gamma=0, stopping="never", budget=labels, runs=30, workers=1)
    error = found.outcome(stopping="never").error
    return {"mean": 1 - error.mean, "5th percentile": 1 - error.high}


def main(data: Path, names: list[str]) -> None:
    print(
        "caltech7 after 25 labels:", remembered("costs/caltech7 auto 25", partial(accuracy_after, data, 25))
    )
    print("For gamma in", GAMMAS)
    ratios, extras = [], []
    for name in names:
        baseline, runs = ("classic", 10) if name in IMAGE_SETS else ("tfidf", 3)
        # Section 3.4 of the thesis found that mixed sampling gains nothing on images.
        sampling = "random" if name in IMAGE_SETS else "mixed"
        setup = {"learner": "adaboost", "sampling": sampling, "stopping": "obsv"}
        theirs = np.array(
            [found["cost"]["mean"] for found in outcomes(data, name, baseline, BASELINE_RUNS, **setup)]
        )
        ours = outcomes(data, name, "auto", runs, stopping="auto")
        costs = np.array([outcome["cost"]["mean"] for outcome in ours])
        ratios.append(np.exp(np.log(costs / theirs).mean()))
        extras.append(np.mean([outcome["extra_cost"] for outcome in ours]))
        print(f"{name}: cost ratio {ratios[-1]:.2f}, the stop's extra cost {extras[-1]:.0%}")
        print("  baseline cost", theirs.round(3), "\n  default cost ", costs.round(3))
        print("  labels", [round(outcome["labels"]["mean"]) for outcome in ours])
        print("  extra cost", [f"{outcome['extra_cost']:.0%}" for outcome in ours], flush=True)
    print(f"All: cost ratio {np.exp(np.log(ratios).mean()):.2f}, the stop's extra cost {np.mean(extras):.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or [*IMAGE_SETS, *TEXT_SETS])
