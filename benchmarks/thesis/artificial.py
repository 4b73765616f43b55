"""Section 3.2: observations drawn along curves of OBSV's own prior."""

import click
import numpy as np

from stopwise.contract.spec import QueueSpec
from stopwise.core import methods
from stopwise.core.rule import Observation, Tally, Terms
from stopwise.features.cores import cores
from stopwise.simulation.parallel import in_parallel
from stopwise.stopping._belief import Belief, Curves

GAMMAS = (2e-2, 6e-3, 2e-3, 6e-4, 2e-4)
RULES = ("obsv", "map", "naive")
LONGEST = 3_000


def targets(curves):
    """Eq. 3.32: for each family and each of ten floors, ten rates spread over those admitted."""
    for family in np.split(np.arange(len(curves.rate)), curves.family_ends[:-1]):
        for floor in np.arange(10) / 20:
            admitted = family[np.isclose(curves.floor[family], floor)]
            if len(admitted):
                yield from admitted[np.unique(np.linspace(0, len(admitted) - 1, 10).round().astype(int))]


def stop_of(name, spec, wrong):
    rule = methods.load("stopping", name)(Terms(spec, round_size=1, pool_size=LONGEST))
    tally = Tally(np.zeros(2, int))
    while tally.size < LONGEST and not rule.should_stop(tally):
        rule.observe(Observation(0, int(wrong[tally.size]), 0.5, tally.size, is_evidence=True))
        tally.size = tally.paid = tally.size + 1
    return tally.size


def follow(job):
    """For each run and rule, the labels bought and the extra cost over the best stop."""
    gamma, target, errors, runs, look_ahead = job
    spec = QueueSpec(dataset="curve", classes=["a", "b"], gamma=gamma, look_ahead=look_ahead)
    costs = errors + gamma * np.arange(len(errors))
    draws = np.random.default_rng([target, round(1 / gamma)]).random((runs, len(errors))) < errors
    stops = np.array([[stop_of(name, spec, wrong) for name in RULES] for wrong in draws])
    return stops, costs[stops] / costs.min() - 1, costs.argmin()


@click.command()
@click.option("--runs", default=10)
@click.option("--look-ahead", default=1)
@click.option("--gamma", "gammas", multiple=True, default=GAMMAS)
def artificial(runs, look_ahead, gammas):
    print(
        "| gamma | best stop | OBSV's stop | OBSV | 95th percentile | by family | MAP | naive |\n"
        + "|---" * 8
        + "|"
    )
    for gamma in gammas:
        curves = Curves.grid(0.5, gamma)
        chosen = np.array(list(targets(curves)))
        errors = curves.take(chosen).error(np.arange(LONGEST + 1.0)[:, None]).T
        jobs = [(gamma, target, row, runs, look_ahead) for target, row in zip(chosen, errors, strict=True)]
        stops, extra, best = map(np.array, zip(*in_parallel(follow, jobs, cores()), strict=True))

        weights = Belief(curves).weights[chosen]  # Eq. 3.35
        weights /= weights.sum()
        obsv, most_probable, naive = weights @ extra.mean(axis=1)
        worst = np.quantile(extra[..., 0].ravel(), 0.95, weights=weights.repeat(runs), method="inverted_cdf")
        family = np.searchsorted(curves.family_ends, chosen, "right")
        by_family = ", ".join(f"{extra[family == number, :, 0].mean():.1%}" for number in range(3))
        print(
            f"| {gamma:g} | {weights @ best:.0f} | {weights @ stops[..., 0].mean(axis=1):.0f} | {obsv:.1%} "
            f"| {worst:.1%} | {by_family} | {most_probable:.1%} | {naive:.1%} |",
            flush=True,
        )
