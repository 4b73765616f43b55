"""A simulation's outcomes as rows of text, for the terminal and the report."""

from stopwise.simulation.settings import Settings
from stopwise.simulation.summary import HINDSIGHT, ORACLE, Outcome, Summary

HEADINGS = (
    "gamma",
    "learner",
    "sampling",
    "stopping",
    "labels",
    "90% of runs",
    "error",
    "cost",
    "s.e.",
    "extra cost",
)
TEXT_COLUMNS = 4
_CONDITIONS = ("budget", "wrong", "max_lag", "annotators", "growth", "observations", "look_ahead")


def cells(outcome: Outcome) -> list[str]:
    labels = outcome.labels
    return [
        f"{outcome.gamma:g}",
        outcome.learner,
        outcome.sampling,
        outcome.stopping + ("*" if outcome.unstopped else ""),
        f"{labels.mean:,.0f}",
        f"{labels.low:,.0f} to {labels.high:,.0f}",
        f"{outcome.error.mean:.4f}",
        f"{outcome.cost.mean:.4f}",
        "" if outcome.cost_standard_error is None else f"{outcome.cost_standard_error:.4f}",
        "" if outcome.extra_cost is None or outcome.stopping == HINDSIGHT else f"{outcome.extra_cost:+.1%}",
    ]


def shown(simulation: Summary) -> list[Outcome]:
    """The oracle is listed only on request."""
    wanted = ORACLE in simulation.settings["stopping"]
    return [outcome for outcome in simulation.outcomes if wanted or outcome.stopping != ORACLE]


def cheapest(simulation: Summary) -> list[Outcome]:
    """For each gamma, the best outcome that a live queue could have had."""
    real = [outcome for outcome in simulation.outcomes if outcome.stopping not in (HINDSIGHT, ORACLE)]
    by_gamma = ([o for o in real if o.gamma == gamma] for gamma in simulation.settings["gamma"])
    return [min(outcomes, key=lambda outcome: outcome.cost.mean) for outcomes in by_gamma if outcomes]


def description(simulation: Summary) -> str:
    usual = Settings()
    changed = [
        f"{n} {simulation.settings[n]}" for n in _CONDITIONS if simulation.settings[n] != getattr(usual, n)
    ]
    parts = [
        f"{len(simulation.classes)} classes",
        f"pool of {simulation.pool:,}",
        f"test set of {simulation.test:,}",
        f"{simulation.runs} run{'s' * (simulation.runs > 1)}",
        *[f"{simulation.unlabelled_rows:,} unlabelled rows left out"] * bool(simulation.unlabelled_rows),
    ]
    return ", ".join(parts + changed)


def notes(simulation: Summary) -> list[str]:
    error = "weighted test error" if simulation.settings["mistake_weights"] else "test error"
    if simulation.settings["metric"] == "macro_f1":
        error = "the error, here 1 - macro-F1 on the test set,"
    lines = [
        f"Cost is {error} + gamma x labels, averaged over the runs.",
        "Extra cost is measured against hindsight, the best fixed number of labels for that set-up.",
    ]
    if any(outcome.unstopped for outcome in simulation.outcomes):
        lines.append("* In some runs the pool or the budget ran out before the rule said stop.")
    return lines + simulation.notes


def as_text(simulation: Summary) -> str:
    outcomes = shown(simulation)
    lines = aligned([list(HEADINGS), *map(cells, outcomes)], TEXT_COLUMNS)
    for at in range(len(outcomes) - 1, 0, -1):
        if outcomes[at].gamma != outcomes[at - 1].gamma:
            lines.insert(at + 1, "")
    return "\n".join([f"{simulation.data}: {description(simulation)}", "", *lines, "", *notes(simulation)])


def aligned(rows: list[list[str]], texts: int) -> list[str]:
    """The first `texts` columns to the left, and the numbers to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = ["<" if at < texts else ">" for at in range(len(widths))]
    return ["  ".join(map("{:{}{}}".format, row, aligns, widths)).rstrip() for row in rows]
