"""The figures of docs/defaults.md, a method for each section."""

from collections.abc import Callable, Iterable
from dataclasses import astuple
from functools import cached_property, partial
from itertools import product
from pathlib import Path

import numpy as np
from scipy.stats import gmean
from tqdm import tqdm

from benchmarks.defaults import peer, practice, scoring, setups, tables
from benchmarks.defaults.fit import fit
from benchmarks.defaults.lessons import PRACTICE_RUNS, Lessons, gather
from benchmarks.defaults.runs import Record, kept
from benchmarks.defaults.scoring import GAMMAS
from stopwise.features.cores import cores
from stopwise.simulation.parallel import in_parallel
from stopwise.stopping._auto.prior import Prior, shipped

SEEDS = {
    "defaults": 10,
    "thesis": 10,
    "random": 10,
    "peer": 10,
    "parts": 3,
    "hardships": 3,
    "annotators": 4,
}
_FOLDS = 5
_MIDWAY = 103
_DEAR = slice(4)
"""The gammas that a short run is long enough for."""
PAID, COST, COVERED, CUT_SHORT = range(4)


class Report:
    def __init__(self, data: Path) -> None:
        self.data = data
        self.tables = tables.scored_names(data)

    def record(self) -> None:
        """Makes the long runs on all cores. Any that it leaves out are made when a section needs them."""
        for name in tables.TUNING:
            tables.tuning(name)
        for name in self.tables:
            tables.scored(self.data, name)
        peer.interpreter()
        jobs = [partial(practice.practice, number) for number in range(PRACTICE_RUNS)]
        jobs += [partial(_record_table, self.data, name) for name in self.tables]
        for _ in tqdm(in_parallel(_run, jobs, cores()), "Recording", len(jobs), disable=None):
            pass

    def cost(self) -> None:
        ours = self._stops("defaults", "auto", SEEDS["defaults"])
        costs, best = ours[..., COST].mean(axis=1), self._hindsight("defaults", SEEDS["defaults"])
        theirs = self._stops("thesis", "obsv", SEEDS["thesis"])
        ratios = ours[:, : SEEDS["thesis"], :, COST].mean(axis=1) / theirs[..., COST].mean(axis=1)
        extra, covered = costs / best - 1, ours[..., COVERED].mean(axis=1)
        binary = [len(tables.scored(self.data, name).known_names) == 2 for name in self.tables]
        slices = {name: np.s_[at] for at, name in enumerate(self.tables)}
        slices |= {f"gamma {gamma:g}": np.s_[:, at] for at, gamma in enumerate(GAMMAS)}
        slices |= {"Two classes": np.s_[binary], "All": np.s_[:]}
        print_table(
            ("", "Labels", "Cost", "Cost / thesis", "Extra cost", "Covered"),
            (
                (
                    name,
                    f"{gmean(ours[..., PAID].mean(axis=1)[part], axis=None):.0f}",
                    f"{gmean(costs[part], axis=None):.3f}",
                    f"{gmean(ratios[part], axis=None):.3f}",
                    f"{extra[part].mean():.1%}",
                    f"{covered[part].mean():.0%}",
                )
                for name, part in slices.items()
            ),
        )
        allowed = costs / self._hindsight("defaults", SEEDS["defaults"], scoring.best_allowed) - 1
        single = costs / self._hindsight("defaults", SEEDS["defaults"], scoring.best_of_each) - 1
        gaps = np.array(
            [np.mean(list(map(_gap, self._records("defaults", name, 4)))) for name in self.tables]
        )
        print(f"Over the best stop after two classes: {allowed.mean():.1%}, {self._worst(allowed.mean(1))}")
        print(f"Over the best stop of each run: {single.mean():.1%}")
        print(
            f"Confidence less accuracy at {_MIDWAY} labels: {np.mean(gaps):.3f}, {self._worst(gaps, '.3f')}"
        )
        print(f"Cut short: {ours[..., CUT_SHORT].mean():.1%}; thesis {theirs[..., CUT_SHORT].mean():.1%}")

    def stop(self) -> None:
        best, rows = self._hindsight("random", SEEDS["random"]), []
        for rule in ("auto", "obsv"):
            stops = self._stops("random", rule, SEEDS["random"]).mean(axis=1)
            extra = stops[..., COST] / best - 1
            shares = (extra, stops[..., COVERED], stops[..., CUT_SHORT])
            rows.append((rule, *(f"{share.mean():.1%}" for share in shares), self._worst(extra.mean(axis=1))))
        print_table(("On random sampling", "Extra cost", "Covered", "Cut short", "Worst"), rows)
        floor = self._hindsight("random", SEEDS["random"], scoring.best_allowed) / best - 1
        print(f"The best stop after two classes: {floor.mean():.1%}")

    def peers(self) -> None:
        seeds, costs = range(SEEDS["peer"]), {}
        for learner in peer.LEARNERS:
            for table in self.tables:
                for seed in seeds:
                    run = peer.recorded(learner, table, tables.scored(self.data, table), seed)
                    for rule, paid in peer.stops(run).items():
                        cost = np.interp(paid, run["sizes"], run["errors"]) + GAMMAS * paid
                        costs.setdefault(f"{learner}, {rule}", []).append(cost)
        means = np.reshape(list(costs.values()), (len(costs), -1, len(seeds), len(GAMMAS))).mean(axis=2)
        best = gmean(means, axis=1).argmin(axis=0)
        ours = self._stops("defaults", "auto", len(seeds))[..., COST].mean(axis=1)
        ratios = ours / means[best, :, np.arange(len(GAMMAS))].T
        rows = zip(GAMMAS, np.array(list(costs))[best], gmean(ratios).round(3), strict=True)
        print_table(("Gamma", "Best assembly", "Cost / its cost"), rows)
        print(f"All: {gmean(ratios, axis=None):.3f}, {self._worst(gmean(ratios, axis=1), '.3f')}")

    def parts(self) -> None:
        def cost(name: str) -> np.ndarray:
            return self._hindsight(name, SEEDS["parts"], scoring.best_short)[:, _DEAR]

        whole = cost("defaults")
        ratios = {name: gmean(cost(name) / whole, axis=1) for name in setups.ABLATIONS}
        rows = ((name, f"{gmean(ratio):.3f}", self._worst(ratio, ".2f")) for name, ratio in ratios.items())
        print_table(("", "Cost / the whole's", "Worst"), rows)

    def hardships(self) -> None:
        rows, seeds = [], SEEDS["hardships"]
        some = tables.large_names(self.data)
        for name in ("wrong", "noise"):
            ours, theirs = (
                self._stops(setup, rule, seeds, some).mean(axis=1)[:, _DEAR]
                for setup, rule in ((name, "auto"), (f"{name} thesis", "obsv"))
            )
            best = self._hindsight(name, seeds, names=some)[:, _DEAR]
            rows.append(
                (
                    name,
                    *(np.median(stops[..., PAID], axis=0).astype(int) for stops in (ours, theirs)),
                    f"{gmean(ours[..., COST] / theirs[..., COST], axis=None):.3f}",
                    f"{(ours[..., COST] / best - 1).mean():.1%}",
                    f"{ours[..., COVERED].mean():.0%}",
                )
            )
        print_table(
            (", ".join(some), "Labels", "Thesis's labels", "Cost / thesis", "Extra cost", "Covered"), rows
        )

    def annotators(self) -> None:
        seeds = range(SEEDS["annotators"])
        means = {
            name: np.mean(
                [[setups.paced(self.data, name, table, seed) for table in self.tables] for seed in seeds], 0
            )
            for name in setups.PACES
        }
        first = next(iter(means.values()))
        print_table(
            ("", "Labels", "Cost"), ((name, *gmean(mean / first).round(3)) for name, mean in means.items())
        )

    def _records(self, setup: str, table: str, seeds: int) -> list[Record]:
        return [setups.record(self.data, setup, table, seed) for seed in range(seeds)]

    def _hindsight(self, setup: str, seeds: int, best=scoring.best, names=None) -> np.ndarray:
        return np.array([best(self._records(setup, table, seeds)) for table in names or self.tables])

    def _stops(self, setup: str, rule: str, seeds: int, names=None) -> np.ndarray:
        """By table, seed, gamma and field of a stop."""

        def find(table: str, seed: int) -> dict:
            record = setups.record(self.data, setup, table, seed)
            prior = self._priors.get(table, shipped()) if rule == "auto" else None
            return {"stops": [astuple(stop) for stop in scoring.stops(record, rule, prior)]}

        group = f"stops-{rule}/{setup}"
        return np.array(
            [
                [kept(group, f"{table}-{seed}", find, table, seed)["stops"] for seed in range(seeds)]
                for table in names or self.tables
            ]
        )

    @cached_property
    def _priors(self) -> dict[str, Prior]:
        """For each table, a prior fitted without it and its relatives."""

        def without(held_out: list[str]) -> dict:
            runs = [run for run in gather(self.data) if tables.family(run.table) not in held_out]
            return vars(fit(Lessons.of(runs)))

        families = sorted({tables.family(table) for table in self.tables})
        folds = [
            Prior(**kept("stops-auto", f"prior-{at}", without, families[at::_FOLDS])) for at in range(_FOLDS)
        ]
        return {table: folds[families.index(tables.family(table)) % _FOLDS] for table in self.tables}

    def _worst(self, values: np.ndarray, style: str = ".0%") -> str:
        return f"{values.max():{style}} on {self.tables[values.argmax()]}"


def _run(job: Callable[[], object]) -> None:
    job()


def _record_table(data: Path, table: str) -> None:
    counts = {name: SEEDS[name] for name in ("defaults", "thesis", "random")}
    for setup, seeds in (counts | dict.fromkeys(setups.ABLATIONS, SEEDS["parts"])).items():
        for seed in range(seeds):
            setups.record(data, setup, table, seed)
    for learner, seed in product(peer.LEARNERS, range(SEEDS["peer"])):
        peer.recorded(learner, table, tables.scored(data, table), seed)


def _gap(record: Record) -> float:
    [risk] = {reading["risk"] for reading in record.readings() if reading["size"] == _MIDWAY}
    return record.error_at(_MIDWAY) - np.exp(risk)


def print_table(header: tuple[str, ...], rows: Iterable[tuple]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
