"""Section 3.4 of the thesis: OBSV on two pairs of classes, with classic features and AdaBoost."""

import sys
from functools import partial
from pathlib import Path

import msgspec

from benchmarks.vision.sets import load, remembered
from stopwise.simulation.study import simulate

PAIRS = {"flowers": ("daisy", "sunflowers"), "caltech7": ("bonsai", "watch")}
GAMMAS = [1e-2, 3e-3, 1e-3, 3e-4, 4e-5]
RULES = ["obsv", "naive", "oracle"]


def outcomes(data: Path, name: str, sampling: str) -> list:
    pool = load(data, name, "classic").revealed(*PAIRS[name])
    setup = {"learner": "adaboost", "sampling": sampling, "stopping": RULES, "observations": 3}
    # The model is refitted once a round, as in the thesis.
    lag = {"random": 2, "mixed": 5}[sampling]
    found = simulate(pool, gamma=GAMMAS, runs=5, folds=2, max_lag=lag, workers=1, **setup)
    return msgspec.to_builtins(found.outcomes)


def main(data: Path) -> None:
    print("Mean labels / error / cost over the oracle's, for", ", ".join(RULES))
    for name, pair in PAIRS.items():
        for sampling in ("random", "mixed"):
            print(" against ".join(pair), sampling)
            found = remembered(f"stopping/{name} {sampling}", partial(outcomes, data, name, sampling))
            for gamma in GAMMAS:
                by_rule = {outcome["stopping"]: outcome for outcome in found if outcome["gamma"] == gamma}
                cells = [
                    f"{o['labels']['mean']:5.0f} / {o['error']['mean']:.3f}"
                    f" / {o['oracle_extra_cost']['mean']:+5.0%}"
                    for o in map(by_rule.get, RULES)
                ]
                print(f"  {gamma:<7g}", *cells, sep="   ")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
