"""Section 3.3: wdbc and spambase, 20 x 3 folds."""

from pathlib import Path

import click

from stopwise.simulation import simulate

GAMMAS = (1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5)
RULES = ("obsv", "map", "naive")
SETUPS = {"adaboost": ("random", "mixed", "active"), "perceptron": ("random",)}
RESULTS = Path(__file__).parents[1] / ".results" / "thesis"


@click.command()
@click.argument("data", type=Path)
@click.option("--shuffles", default=20)
@click.option("--table", "tables", multiple=True, default=("wdbc", "spambase"))
@click.option("--tail-growth", default=0.01, help="0 refits after every label to the end of the pool.")
@click.option("--out", type=Path, default=RESULTS, help="The folder for the reports.")
def uci(data, shuffles, tables, tail_growth, out):
    out.mkdir(parents=True, exist_ok=True)
    print(
        "| table | learner | sampling | gamma | OBSV's stop | oracle's stop | OBSV's cost | over hindsight ",
        end="",
    )
    print("| over the oracle: OBSV | MAP | naive |\n" + "|---" * 11 + "|")
    for table in tables:
        for learner, samplings in SETUPS.items():
            result = simulate(
                data / "tables" / f"{table}.csv.gz",
                label_column="label",
                gamma=GAMMAS,
                learner=learner,
                sampling=samplings,
                stopping=[*RULES, "oracle"],
                runs=shuffles,
                folds=3,
                tail_growth=tail_growth,
            )
            (out / f"{table}-{learner}.html").write_text(result.html(), encoding="utf-8")
            (out / f"{table}-{learner}.json").write_text(result.json(), encoding="utf-8")
            for sampling in samplings:
                for gamma in GAMMAS:
                    print(
                        f"| {table} | {learner} | {sampling} | {gamma:g} | {row(result, sampling, gamma)} |",
                        flush=True,
                    )


def row(result, sampling, gamma):
    oracle, *rules = (
        result.outcome(sampling=sampling, gamma=gamma, stopping=name) for name in ("oracle", *RULES)
    )
    obsv = rules[0]
    cells = [
        f"{obsv.labels.mean:.0f}",
        f"{oracle.labels.mean:.0f}",
        f"{obsv.cost.mean:.4f}",
        f"{obsv.extra_cost:.0%}",
    ]
    return " | ".join(
        cells + [f"{rule.oracle_extra_cost.mean:.0%}{'*' * bool(rule.unstopped)}" for rule in rules]
    )
